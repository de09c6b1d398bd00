"""Parsing XMP into a tree whose nodes know where they lie among the bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from xml.parsers import expat

NAMESPACES = {
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "darktable": "http://darktable.sf.net/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "upkin": "urn:upkin:xmp/",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
MAX_ELEMENTS = 200_000
MAX_DEPTH = 100

_PREFIXES = {uri: prefix for prefix, uri in NAMESPACES.items()}
_SEPARATOR = "\x1f"
_START_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(rb"""\s++([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")


@dataclass
class Node:
    """An element, or an attribute as a child of its element, with its place among the bytes."""

    name: str
    """`prefix:name` with the prefix from NAMESPACES, else `{uri}name`."""
    spelling: str
    span: tuple[int, int]
    inside: tuple[int, int]
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def find(self, *names: str) -> list["Node"]:
        return [child for child in self.children if child.name in names]

    def prefixes(self) -> dict[str, str]:
        """The namespace of each prefix that it and the nodes below it are spelled with."""
        below = {prefix: uri for child in self.children for prefix, uri in child.prefixes().items()}
        if ":" not in self.spelling and self.name.startswith("rdf:"):
            return below
        uri = full_name(self.name)[1:].rpartition("}")[0]
        return below | {self.spelling.rpartition(":")[0]: uri}

    def leaves(self) -> Iterator[tuple[str, str]]:
        """Each value below with its path, whichever prefixes and RDF notation the writer chose."""
        name = "" if self.name.startswith("rdf:") else self.spelling.rpartition(":")[2] + "/"
        if self.text.strip():
            yield name, self.text
        for child in self.children:
            if child.name != "rdf:parseType":
                yield from ((name + path, value) for path, value in child.leaves())


def full_name(name: str) -> str:
    """A node's name with its namespace spelled out, which does not depend on NAMESPACES."""
    prefix, _, local = name.partition(":")
    return name if name.startswith("{") else f"{{{NAMESPACES[prefix]}}}{local}"


def parse(data: bytes) -> Node:
    """The `rdf:RDF` element of a UTF-8 document. Raises ValueError with the cause."""
    parser = expat.ParserCreate("utf-8", _SEPARATOR)
    parser.namespace_prefixes = True
    parser.buffer_text = True
    elements: list[Node] = []
    unclosed: list[tuple[Node, list[str]]] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(elements) >= MAX_ELEMENTS or len(unclosed) >= MAX_DEPTH:
            raise ValueError(f"it has over {MAX_ELEMENTS:,} elements or {MAX_DEPTH} levels")
        node = _element(data, parser.CurrentByteIndex, name, attributes)
        if unclosed:
            unclosed[-1][0].children.append(node)
        elements.append(node)
        unclosed.append((node, []))

    def end(_name: str) -> None:
        node, texts = unclosed.pop()
        node.text = "".join(texts)
        if not data.endswith(b"/>", *node.span):
            node.inside = node.inside[0], parser.CurrentByteIndex
            node.span = node.span[0], data.index(b">", parser.CurrentByteIndex) + 1

    def doctype(*_: object) -> None:
        raise ValueError("it has a DOCTYPE, which XMP forbids")

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: unclosed[-1][1].append(text)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data.rstrip(b"\0"), True)  # some programs write the C string's terminator
    except expat.ExpatError as error:
        raise ValueError(f"it is not well-formed XML: {error}") from error
    for element in elements:
        if element.name == "rdf:RDF":
            return element
    raise ValueError("it is XML but not XMP")


def _element(data: bytes, position: int, name: str, attributes: dict[str, str]) -> Node:
    """The node of the start tag at `position`, which expat has found well-formed."""
    tag = _START_TAG.match(data, position)
    assert tag
    node = Node(*_names(name), tag.span(), (tag.end(), tag.end()))
    if not attributes:
        return node
    written = {found[1].decode(): found for found in _ATTRIBUTE.finditer(data, *tag.span())}
    for key, value in attributes.items():
        known, spelling = _names(key)
        found = written[spelling]
        inside = found.span(2 if found[2] is not None else 3)
        node.children.append(Node(known, spelling, found.span(), inside, value))
    return node


@lru_cache(maxsize=1000)
def _names(expanded: str) -> tuple[str, str]:
    """What we call a name, and how the file spells it."""
    if _SEPARATOR not in expanded:
        # Early Adobe programs left the prefix off rdf:about.
        return f"rdf:{expanded}", expanded
    uri, local, *prefix = expanded.split(_SEPARATOR)
    known = f"{_PREFIXES[uri]}:{local}" if uri in _PREFIXES else f"{{{uri}}}{local}"
    return known, ":".join([*prefix, local])
