"""Upkin's own XMP namespace: what it put into a sidecar, and what taking that out needs."""

from __future__ import annotations

import hashlib
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from upkin.metadata.packet import Packet

VERSION = 1

# What XML cannot hold or a program might trim, and the escape character itself.
_UNSAFE = re.compile(r"[%\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|^\s|\s$")
_UNDECODABLE = sys.getfilesystemencodeerrors()


@dataclass(frozen=True)
class Record:
    tags: frozenset[str] = frozenset()
    links: tuple[str, ...] = ()
    filled: dict[str, str] = field(default_factory=dict)
    """Each keyword field that had no keywords, with the digest of those we copied into it."""
    blank: tuple[str, ...] = ()
    """Those of them that were there but empty."""
    created: str | None = None
    """In a sidecar that we created, the digest of all that is not ours."""
    shared_orientation: str | None = None
    """The `tiff:Orientation` of the shared sidecar that this one began as a copy of."""
    embedded_orientation: str | None = None
    """The `tiff:Orientation` that was carried in from the photo's own XMP."""
    newer: bool = False

    @classmethod
    def read(cls, packet: Packet) -> Record:
        if (packet.text("upkin:Version") or str(VERSION)).strip() != str(VERSION):
            return cls(newer=True)
        filled = (item.partition("=") for item in packet.items("upkin:Filled"))
        return cls(
            tags=frozenset(packet.items("upkin:Tags")),
            links=tuple(unquote(link, errors=_UNDECODABLE) for link in packet.items("upkin:Links")),
            filled={name: copies for name, _, copies in filled},
            blank=tuple(packet.items("upkin:Blank")),
            created=packet.text("upkin:Created"),
            shared_orientation=packet.text("upkin:SharedOrientation"),
            embedded_orientation=packet.text("upkin:EmbeddedOrientation"),
        )

    def add_to(self, packet: Packet) -> None:
        values: dict[str, str | list[str] | None] = {
            "Version": str(VERSION),
            "Tags": sorted(self.tags),
            "Links": [_escaped(link) for link in self.links],
            "Filled": [f"{name}={copies}" for name, copies in self.filled.items()],
            "Blank": list(self.blank),
            "Created": self.created,
            "SharedOrientation": self.shared_orientation,
            "EmbeddedOrientation": self.embedded_orientation,
        }
        packet.add({f"upkin:{name}": value for name, value in values.items() if value}, "Seq")


def digest(values: Iterable[str] | Iterable[tuple[str, str]]) -> str:
    """A short name for a set of values, in whatever order a program wrote them."""
    return hashlib.sha256(json.dumps(sorted(set(values))).encode()).hexdigest()[:16]


def _escaped(link: str) -> str:
    return _UNSAFE.sub(lambda match: quote(match[0], errors=_UNDECODABLE), link)
