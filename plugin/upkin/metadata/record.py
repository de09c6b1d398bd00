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

VERSION = 2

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
    copied: dict[str, str] | None = None
    """In a sidecar that we created, the digest of each field as we copied it."""
    version: int = VERSION

    @property
    def newer(self) -> bool:
        return self.version > VERSION

    @classmethod
    def read(cls, packet: Packet) -> Record:
        """An earlier format is read as it is, and `Sidecar` fills in what that lacks."""
        version = (packet.text("upkin:Version") or str(VERSION)).strip()
        if version not in map(str, range(1, VERSION + 1)):
            return cls(version=VERSION + 1)
        return cls(
            tags=frozenset(packet.items("upkin:Tags")),
            links=tuple(unquote(link, errors=_UNDECODABLE) for link in packet.items("upkin:Links")),
            filled=_pairs(packet, "upkin:Filled"),
            blank=tuple(packet.items("upkin:Blank")),
            created=packet.text("upkin:Created"),
            shared_orientation=packet.text("upkin:SharedOrientation"),
            embedded_orientation=packet.text("upkin:EmbeddedOrientation"),
            copied=_pairs(packet, "upkin:Copied") if packet.text("upkin:Follows") else None,
            version=int(version),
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
            "Follows": None if self.copied is None else "True",
            "Copied": [f"{name}={value}" for name, value in sorted((self.copied or {}).items())],
        }
        packet.add({f"upkin:{name}": value for name, value in values.items() if value}, "Seq")


def digest(values: Iterable[str] | Iterable[tuple[str, str]]) -> str:
    """A short name for a set of values, in whatever order a program wrote them."""
    return hashlib.sha256(json.dumps(sorted(set(values))).encode()).hexdigest()[:16]


def _pairs(packet: Packet, name: str) -> dict[str, str]:
    return {key: value for key, _, value in (item.rpartition("=") for item in packet.items(name))}


def _escaped(link: str) -> str:
    return _UNSAFE.sub(lambda match: quote(match[0], errors=_UNDECODABLE), link)
