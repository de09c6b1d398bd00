"""Putting Upkin's tags among a sidecar's keywords, finding them, and taking them out again.

Each host reads the first keyword field that it finds, in an order of its own. So a field that we
start also gets copies of the user's keywords, and loses them again with our tags.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from upkin.metadata.packet import Packet, remembered
from upkin.metadata.record import Record, digest

TAGS_LIST = "digiKam:TagsList"
HIERARCHY = "lr:hierarchicalSubject"
SUBJECT = "dc:subject"
CATEGORIES = "acdsee:categories"
WRITTEN = (TAGS_LIST, HIERARCHY, SUBJECT)
# What digiKam adds when it rewrites a sidecar, besides CATEGORIES.
ECHOES = ("MicrosoftPhoto:LastKeywordXMP", "mediapro:CatalogSets")
FIELDS = (*WRITTEN, *ECHOES, CATEGORIES)

_SLASHED = (TAGS_LIST, "MicrosoftPhoto:LastKeywordXMP")
_CATEGORY = re.compile(r'<Category Assigned="(\d)">([^<]*)|</Category>')


def present_tags(packet: Packet, record: Record, root: str) -> frozenset[str]:
    """Our tags. One that we wrote is gone as soon as it is missing from any field we wrote."""
    strays = {
        tag
        for name in WRITTEN
        for tag in _read(packet, name, record.tags)
        if tag.startswith(f"{root}|") and tag not in record.tags
    }
    listed = set(_read(packet, TAGS_LIST, record.tags)) & set(packet.items(HIERARCHY))
    subjects = packet.items(SUBJECT)

    def has_subject(tag: str) -> bool:
        if tag in subjects:
            return True
        users = _levels_of(_hierarchical(packet, record.tags) - record.tags)
        return _leaf(tag) in subjects and (_echoed(packet, tag) or _leaf(tag) not in users)

    return frozenset(strays | {tag for tag in record.tags & listed if has_subject(tag)})


def add_tags(packet: Packet, record: Record, embedded_keywords: Callable[[], list[str]]) -> Record:
    """Add the record's tags to a packet that has none of ours, and note what else that took."""
    if not record.tags:
        return record
    keywords = user_keywords(packet) or embedded_keywords()
    filled, blank, added = {}, [], {}
    for name in WRITTEN:
        copies = []
        if not packet.items(name):
            copies = list(dict.fromkeys(_in_field(each, name) for each in keywords))
            filled[name] = digest(copies)
            blank += [name] if name in packet.properties else []
        added[name] = copies + [_spelled(tag, name) for tag in sorted(record.tags)]
    present = [name for name in WRITTEN if name in packet.properties]
    # New fields last, since adding one needs no look at the packet.
    for name in sorted(WRITTEN, key=lambda name: name not in present):
        kind = "Seq" if name == TAGS_LIST else "Bag"
        if name in present:
            packet.append(name, added[name], kind)
        else:
            packet.add({name: added[name]}, kind)
    return replace(record, filled=filled, blank=tuple(blank))


@remembered
def without_ours(data: bytes, root: str) -> bytes:
    """Less our record, each tag of ours, and the copies that nobody has edited since."""
    packet = Packet(data)
    record = Record.read(packet)
    everywhere = (tag for name in FIELDS for tag in _read(packet, name, record.tags))
    ours = record.tags | {tag for tag in everywhere if tag.startswith(f"{root}|")}
    leaves = _leaves_left_by_digikam(packet, ours)
    names_before = packet.properties.keys()
    names, entries = packet.names_in("upkin"), []
    for name in (name for name in (*WRITTEN, *ECHOES) if name in packet.properties):
        items = packet.items(name)
        spellings = {_spelled(tag, name) for tag in ours}
        doomed = {position for position, item in enumerate(items) if item in spellings}
        doomed |= leaves if name == SUBJECT else set()
        others = [item for position, item in enumerate(items) if position not in doomed]
        if record.filled.get(name) == digest(others) or (doomed and not others):
            doomed = set(range(len(items)))
            if name not in record.blank:
                names.append(name)
                continue
        entries += [entry for at, entry in enumerate(packet.entries(name)) if at in doomed]
    packet.remove(*names, entries=entries)
    packet.remove_namespace("upkin")
    if CATEGORIES in names_before:
        _remove_categories(packet, ours)
    return packet.data


def user_keywords(packet: Packet) -> list[str]:
    """The keywords that any host would show, as `a|b|c`, in a packet without our tags."""
    if packet.properties.keys().isdisjoint(FIELDS):
        return []
    subjects = packet.items(SUBJECT)
    paths = _hierarchical(packet, frozenset(subjects + packet.items(HIERARCHY)))
    levels = _levels_of(paths)
    flat = [subject for subject in subjects if subject not in levels]
    return [each for each in dict.fromkeys(sorted(paths) + flat) if each.strip()]


def add_keywords(packet: Packet, new: Sequence[str]) -> None:
    """Add keywords of the user's to a packet without our tags, in each field that a host reads."""
    everything = user_keywords(packet) + list(new)
    for name in (*WRITTEN, *(echo for echo in ECHOES if packet.items(echo))):
        present = packet.items(name)
        spellings = (_in_field(each, name) for each in (new if present else everything))
        if missing := [each for each in dict.fromkeys(spellings) if each not in present]:
            packet.append(name, missing, "Seq" if name == TAGS_LIST else "Bag")


def remove_keywords(packet: Packet, doomed: frozenset[str]) -> None:
    staying = [each for each in user_keywords(packet) if each not in doomed]
    for name in (*WRITTEN, *ECHOES):
        spellings = {_in_field(each, name) for each in doomed}
        spellings -= {_in_field(each, name) for each in staying}
        packet.discard(name, [n for n, item in enumerate(packet.items(name)) if item in spellings])
    _remove_categories(packet, doomed)


def _in_field(keyword: str, name: str) -> str:
    return _leaf(keyword) if name == SUBJECT else _spelled(keyword, name)


def _hierarchical(packet: Packet, known: frozenset[str]) -> set[str]:
    return {path for name in FIELDS if name != SUBJECT for path in _read(packet, name, known)}


def _read(packet: Packet, name: str, known: frozenset[str]) -> list[str]:
    """A field's keywords as `a|b|c`. A slash parts levels unless `known` shows that it does not."""
    if name == CATEGORIES:
        return [path for path, assigned, _ in _categories(packet) if assigned]
    if name not in _SLASHED:
        return packet.items(name)
    meant = {_spelled(keyword, name): keyword for keyword in sorted(known)}
    return [meant.get(item, item.replace("/", "|")) for item in packet.items(name)]


def _spelled(keyword: str, name: str) -> str:
    return keyword.replace("|", "/") if name in _SLASHED else keyword


def _leaf(keyword: str) -> str:
    return keyword.rpartition("|")[2]


def _levels_of(paths: set[str]) -> set[str]:
    return {level for path in paths for level in path.split("|")}


def _echoed(packet: Packet, tag: str) -> bool:
    return any(tag in _read(packet, name, frozenset([tag])) for name in (*ECHOES, CATEGORIES))


def _leaves_left_by_digikam(packet: Packet, ours: frozenset[str]) -> set[int]:
    """Where `dc:subject` has only the last level of a tag of ours, and not for the user's sake."""
    subjects = packet.items(SUBJECT)
    shortened = {_leaf(tag) for tag in ours if tag not in subjects and _echoed(packet, tag)}
    users = _levels_of(_hierarchical(packet, ours) - ours)
    found = set()
    for leaf in shortened:
        positions = [position for position, subject in enumerate(subjects) if subject == leaf]
        found |= set(positions[1:] if leaf in users else positions)
    return found


def _categories(packet: Packet) -> Iterator[tuple[str, bool, tuple[int, int]]]:
    """Path, whether it is assigned, and span of each ACDSee category, innermost first.

    The field looks like XML, but digiKam does not escape the names in it.
    """
    unclosed: list[re.Match[str]] = []
    for token in _CATEGORY.finditer(packet.text(CATEGORIES) or ""):
        if token[1]:
            unclosed.append(token)
        elif unclosed:
            path = "|".join(level[2] for level in unclosed)
            opening = unclosed.pop()
            yield path, opening[1] == "1", (opening.start(), token.end())


def _remove_categories(packet: Packet, ours: frozenset[str]) -> None:
    categories = list(_categories(packet))
    kept = [f"{path}|" for path, assigned, _ in categories if assigned and path not in ours]
    doomed = [
        span
        for path, _, span in categories
        if any(f"{tag}|".startswith(f"{path}|") for tag in ours)
        and not any(each.startswith(f"{path}|") for each in kept)
    ]
    if doomed:
        gone = {position for span in doomed for position in range(*span)}
        text = packet.text(CATEGORIES) or ""
        rest = "".join(letter for position, letter in enumerate(text) if position not in gone)
        packet.set_text(CATEGORIES, rest if _CATEGORY.search(rest) else None)
