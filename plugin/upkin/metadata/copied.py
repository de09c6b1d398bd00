"""Keeping what a sidecar of ours has copied in step with where it came from.

The record holds a digest of each field as it was copied. A field that still has that digest follows
its source; any other has been edited in the sidecar, and is the user's.
"""

from collections.abc import Mapping

from upkin.metadata import keywords
from upkin.metadata.embedded import CAPTURE_DATES
from upkin.metadata.packet import Packet
from upkin.metadata.rdf import full_name
from upkin.metadata.record import digest

ORIENTATION = "tiff:Orientation"
_KEYWORDS = "keywords"


def digests(packet: Packet) -> dict[str, str]:
    """Of each field with a value, in a packet that has nothing of ours."""
    found = {}
    for field, names in _fields(packet).items():
        # A gallery spells the same keywords in its own set of properties whenever it saves.
        values = keywords.user_keywords(packet) if field == _KEYWORDS else packet.leaves(names)
        if values:
            found[field] = digest(values)
    return found


def follow(packet: Packet, copied: Mapping[str, str], source: Packet) -> dict[str, str]:
    """Bring the fields that nobody has edited up to date, and return the new digests."""
    here, there = digests(packet), digests(source)
    edited = {
        field
        for field in {*here, *copied}
        if here.get(field) not in (copied.get(field), there.get(field))
    }
    outdated = {f for f in {*here, *there} - edited if here.get(f) != there.get(f)}
    _take(packet, source, outdated)
    kept = {field: copied[field] for field in edited if field in copied}
    return {field: value for field, value in there.items() if field not in edited} | kept


def is_followed(packet: Packet, copied: Mapping[str, str]) -> bool:
    """Whether any field is still a copy."""
    return bool(copied and copied.items() & digests(packet).items())


def complete(packet: Packet, source: Packet) -> None:
    """Add the fields that only `source` has."""
    _take(packet, source, digests(source).keys() - digests(packet).keys())


def _take(packet: Packet, source: Packet, fields: set[str]) -> None:
    if fields:
        here, there = _fields(packet), _fields(source)
        packet.remove(*(name for field in fields for name in here.get(field, ())))
        packet.take(source, [name for field in sorted(fields) for name in there.get(field, ())])


def _fields(packet: Packet) -> dict[str, list[str]]:
    """The properties of each field. Those that say one thing together follow together."""
    fields: dict[str, list[str]] = {}
    for name in packet.properties:
        if name in keywords.FIELDS:
            field = _KEYWORDS
        elif name in CAPTURE_DATES:
            field = "date"
        elif name.startswith("exif:GPS"):
            field = "place"
        else:
            field = full_name(name)
        if name != ORIENTATION:
            fields.setdefault(field, []).append(name)
    return fields
