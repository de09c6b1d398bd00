"""An XMP packet that is edited in place, so that every byte outside an edit stays as it was.

exiv2 can only write a packet anew from its own data model, which renames prefixes, rewrites
language tags and drops what the model has no place for. Other programs' fields deserve better.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar

from upkin.metadata.rdf import NAMESPACES, Node, parse

_ARRAYS = ("rdf:Bag", "rdf:Seq", "rdf:Alt")
_ESCAPES: dict[int, str | None] = {
    **dict.fromkeys((*range(0x20), 0xFFFE, 0xFFFF)),  # XML cannot hold these
    **{ord(character): f"&#{ord(character)};" for character in "&<>\"'\t\n\r"},
}


_Result = TypeVar("_Result")


def remembered(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """For a pure function of a packet's bytes. A write reads each version of a sidecar several
    times, and the sidecars of photos without metadata are all alike."""
    cached = lru_cache(maxsize=64)(function)

    @wraps(function)
    def call(data: bytes, *arguments: object) -> _Result:
        return (cached if len(data) < 20_000 else function)(data, *arguments)

    return call


class _Tree(NamedTuple):
    rdf: Node
    descriptions: list[Node]
    properties: dict[str, Node]


@remembered
def _tree_of(data: bytes) -> _Tree:
    rdf = parse(data)
    descriptions = rdf.find("rdf:Description")
    return _Tree(rdf, descriptions, {n.name: n for d in descriptions for n in _properties_of(d)})


class Packet:
    """Properties go by names such as `dc:subject`. Raises ValueError for what is not XMP."""

    _parsed: _Tree | None

    def __init__(self, data: bytes) -> None:
        self._load(data)
        rdf, descriptions, _ = self._tree
        self._rdf = rdf.spelling.removesuffix("RDF")
        self._about = next((n.text for d in descriptions for n in d.find("rdf:about")), "")
        # Bytes after the last description, which no edit changes. None while there is no end tag.
        self._tail = len(data) - rdf.inside[1] if rdf.inside[1] < rdf.span[1] else None

    @property
    def properties(self) -> dict[str, Node]:
        return self._tree.properties

    def text(self, name: str) -> str | None:
        node = self.properties.get(name)
        return node.text if node else None

    def entries(self, name: str) -> list[Node]:
        """An array's entries. A plain value where an array belongs counts as its only entry."""
        if name not in self.properties:
            return []
        if array := self._array(name):
            return array.find("rdf:li")
        return [self.properties[name]] if (self.text(name) or "").strip() else []

    def items(self, name: str) -> list[str]:
        return [entry.text for entry in self.entries(name)]

    def leaves(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Each value in these properties, with its path."""
        return [leaf for name in names for leaf in self.properties[name].leaves()]

    def set_text(self, name: str, value: str | None) -> None:
        node = self.properties.get(name)
        if value is None:
            self.remove(name)
        elif node and not node.children and node.inside[1] < node.span[1]:
            self._splice(node.inside, _escaped(value))
        else:
            self.remove(name)
            self.add({name: value})

    def set_default_language(self, name: str, value: str) -> None:
        """Set the `x-default` text of a caption or title, and keep its translations."""
        if not self._array(name):
            self.remove(name)
            self.add({name: []}, "Alt")
        defaults = [e for e in self.entries(name) if _language(e) in ("x-default", None)]
        self._cut(defaults)
        array = self._array(name)
        assert array
        entry = f"{array.spelling[: -len('Alt')]}li"
        self._insert(array, f'\n     <{entry} xml:lang="x-default">{_escaped(value)}</{entry}>')

    def add(self, values: dict[str, str | list[str]], array: str = "Bag") -> None:
        """Add new properties of one namespace, in a description of their own."""
        rdf = self._rdf
        prefix = next(iter(values)).partition(":")[0]
        xml = self._opening({prefix: NAMESPACES[prefix]}) + ">"
        for name, value in values.items():
            if isinstance(value, str):
                xml += f"\n   <{name}>{_escaped(value)}</{name}>"
            else:
                xml += f"\n   <{name}>\n    <{rdf}{array}>{_listed(value, rdf)}"
                xml += f"\n    </{rdf}{array}>\n   </{name}>"
        self._add_descriptions(f"{xml}\n  </{rdf}Description>")

    def take(self, source: "Packet", names: Iterable[str]) -> None:
        """Add properties that it does not have, as `source` spells them."""
        xml = ""
        for node in (source.properties[name] for name in names):
            text = source.data[slice(*node.span)].decode()
            inside = f">\n   {text}" if text.startswith("<") else f"{text}>"
            xml += f"{self._opening(node.prefixes())}{inside}"
            xml += f"\n  </{self._rdf}Description>"
        if xml:
            self._add_descriptions(xml)

    def append(self, name: str, items: list[str], array: str = "Bag") -> None:
        if node := self._array(name):
            self._insert(node, _listed(items, node.spelling[: -len("Bag")]))
        else:
            items = self.items(name) + items
            self.remove(name)
            self.add({name: items}, array)

    def discard(self, name: str, positions: Iterable[int]) -> None:
        entries = self.entries(name)
        self._cut([entries[position] for position in positions])

    def remove(self, *names: str, entries: Iterable[Node] = ()) -> None:
        """Take out properties, and entries of other properties."""
        doomed = list(entries)
        if not self.properties.keys().isdisjoint(names):
            for description in self._tree.descriptions:
                if found := description.find(*names):
                    emptied = len(found) == len(_properties_of(description))
                    doomed += [description] if emptied else found
        self._cut(doomed)

    def names_in(self, prefix: str) -> list[str]:
        return [name for name in self.properties if name.startswith(f"{prefix}:")]

    def remove_namespace(self, prefix: str) -> None:
        if NAMESPACES[prefix].encode() in self.data:
            self.remove(*self.names_in(prefix))
            declaration = rf"""\s++xmlns:{prefix}=["']{re.escape(NAMESPACES[prefix])}["']"""
            self._load(re.sub(declaration.encode(), b"", self.data))

    @property
    def _tree(self) -> _Tree:
        if self._parsed is None:
            self._parsed = _tree_of(self.data)
        return self._parsed

    def _opening(self, prefixes: dict[str, str]) -> str:
        """The start tag of a new description, without its last bracket."""
        declarations = "".join(
            f' xmlns{prefix and ":"}{prefix}="{_escaped(uri)}"' for prefix, uri in prefixes.items()
        )
        rdf = self._rdf
        return f'\n  <{rdf}Description {rdf}about="{_escaped(self._about)}"{declarations}'

    def _add_descriptions(self, xml: str) -> None:
        if self._tail is None:
            self._insert(self._tree.rdf, xml)
        else:
            last = len(self.data[: -self._tail].rstrip())
            self._splice((last, last), xml)

    def _array(self, name: str) -> Node | None:
        arrays = self.properties[name].find(*_ARRAYS) if name in self.properties else []
        return arrays[0] if arrays else None

    def _insert(self, parent: Node, xml: str) -> None:
        start, end = parent.inside
        if end == parent.span[1]:
            self._splice((end - len("/>"), end), f">{xml}</{parent.spelling}>")
        else:
            last = start + len(self.data[start:end].rstrip())
            self._splice((last, last), xml)

    def _cut(self, nodes: list[Node]) -> None:
        """Take nodes out with the white space before them, which is the reverse of `_insert`."""
        kept, position = [], 0
        for start, end in sorted(node.span for node in nodes):
            kept.append(self.data[position:start].rstrip())
            position = end
        if kept:
            self._load(b"".join(kept) + self.data[position:])

    def _splice(self, span: tuple[int, int], xml: str) -> None:
        self._load(self.data[: span[0]] + xml.encode() + self.data[span[1] :])

    def _load(self, data: bytes) -> None:
        self.data = data
        self._parsed = None


def _properties_of(description: Node) -> list[Node]:
    return [child for child in description.children if not child.name.startswith("rdf:")]


def _language(entry: Node) -> str | None:
    return next((attribute.text for attribute in entry.find("xml:lang")), None)


def _listed(items: list[str], rdf: str) -> str:
    return "".join(f"\n     <{rdf}li>{_escaped(item)}</{rdf}li>" for item in items)


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
