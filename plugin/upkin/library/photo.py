"""What the index knows about one file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from upkin.core.orientation import Orientation
from upkin.metadata.sidecar_names import SidecarMark


@dataclass(frozen=True)
class Analysis:
    """What follows from a file's bytes and a model."""

    content: bytes
    format: str
    width: int
    height: int
    embedded: Orientation
    """The orientation that the file itself declares."""
    upright: Orientation
    """The absolute answer: the orientation that makes the stored pixels upright."""
    confidence: float
    sure: bool
    sideways: float
    """The first stage's probability that the stored pixels lie on their side."""
    miniature: bytes
    """A tiny picture of the stored pixels, by which a file is known after it is saved again."""
    picture: bytes | None = None
    """A hash of the decoded pixels, which an edit of the metadata leaves as it is."""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The results of further analyses, by name: see `indexing.analyses`."""
    versions: str = ""
    """The version of each analysis that went into this."""

    @property
    def is_page(self) -> bool:
        """Whether it is a scan with prints on it."""
        return bool(self.details.get("prints"))

    evidence: str = ""
    """A packed `Evidence`. `upright` and the three fields after it follow from a folder's."""
    described: Orientation = Orientation.NORMAL
    """How the stored pixels were turned for the descriptor: upright by their own looks."""


class Standing(NamedTuple):
    """The verdict as things stand, given how the photo is shown and what the user has decided."""

    status: str
    turn: int
    confidence: float
    decided: str | None = None
    """`applied` for a turn of Upkin's, `turned` for the user's own, or `dismissed`."""
    pending: str | None = None
    """The host that has yet to carry out a change."""


@dataclass(frozen=True)
class Change:
    """What a host that owns a photo has yet to do to it."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    turns: bool = False
    orientation: Orientation | None = None
    """With `turns`: the absolute orientation to set, or None for "as the file says"."""


class LastSeen(NamedTuple):
    """What Upkin last saw of a photo outside the index."""

    shown: Orientation | None = None
    """None until a new, changed or moved file has been looked at."""
    owner: str | None = None
    """The host that owns the photo; None where its sidecar is the record."""
    tags: frozenset[tuple[str, str]] = frozenset()
    """Our tags that were found in place, as (where, tag). Only these can count as removed."""
    xmp: bool = False
    """Whether the user has ever asked for this photo's sidecar to be written."""
    sidecar: SidecarMark | None = None


@dataclass(frozen=True)
class IndexedPhoto:
    id: int
    path: Path
    size: int
    mtime: int
    present: bool
    model: str
    """The name of the model behind its embedding."""
    error: str | None
    analysis: Analysis | None
    """The last that succeeded: with an error, it describes what the file held before."""
    standing: Standing
    last_seen: LastSeen
    versions: str
    """Of the analyses that were last tried on it, whether or not that failed."""
    inode: int | None
    arriving: bool
    """Whether it may be a file that was moved or changed, whose records have yet to follow it."""

    @property
    def usable(self) -> bool:
        return self.present and self.error is None

    def matches_file(self) -> bool:
        """Whether the analysis is of the file that lies at the path at this moment."""
        return self.usable and is_unchanged(self.path, self.size, self.mtime)

    @property
    def shown(self) -> Orientation:
        declared = self.analysis.embedded if self.analysis else Orientation.NORMAL
        return self.last_seen.shown or declared


def inode_of(stat: os.stat_result) -> int:
    """As SQLite can hold it."""
    return stat.st_ino % 2**63


def is_unchanged(path: Path, size: int, mtime: int) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return (stat.st_size, stat.st_mtime_ns) == (size, mtime)
