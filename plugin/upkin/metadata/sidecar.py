"""Reading and writing Upkin's part of a photo's XMP sidecar, and nothing else in it."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.errors import SidecarChangedError, SidecarError
from upkin.core.orientation import Orientation
from upkin.metadata import keywords
from upkin.metadata.darktable import last_flip, written_by_darktable
from upkin.metadata.embedded import check_readable, embedded_packet
from upkin.metadata.packet import Packet
from upkin.metadata.record import Record, digest
from upkin.metadata.sidecar_names import SidecarPlace, sidecar_names

MAX_SIDECAR_BYTES = 32_000_000
ORIENTATION = "tiff:Orientation"

_TRANSLATED = ("dc:description", "dc:title")


@dataclass(frozen=True)
class Fields:
    tags: frozenset[str] = frozenset()
    """Upkin's tags, like `Upkin|Turn|Right`."""
    links: tuple[str, ...] = ()
    """Linked files, by relative path."""
    orientation: str | None = None
    """The raw text of `tiff:Orientation`, or None without that field."""


class Sidecar:
    """A photo's sidecar as it was when opened, whether or not it exists."""

    fields: Fields
    written: frozenset[str]
    """The tags that we wrote. Those missing from `fields.tags` the user has removed."""
    darktable: bool
    """Whether darktable wrote it, in which case we never do."""
    flip: Orientation | None
    """The orientation that darktable's history puts in place of EXIF's."""

    def __init__(self, photo: Path, place: SidecarPlace, root: str) -> None:
        self._photo, self._place, self._root = photo, place, root

    @classmethod
    def open(cls, photo: Path, place: SidecarPlace, root: str) -> Sidecar:
        """`root` is the first level of Upkin's tags. The photo need not exist."""
        sidecar = cls(photo, place, root)
        try:
            sidecar._load(_read(place.read) if place.read else None)
        except FileNotFoundError as error:
            raise SidecarChangedError(f"the sidecar {place.read} has just vanished") from error
        except OSError as error:
            raise SidecarError(f"cannot read {place.read}: {error.strerror}") from error
        except ValueError as error:
            raise SidecarError(
                f"cannot read {place.read}: {error}; repair the sidecar or move it away"
            ) from error
        return sidecar

    @property
    def only_ours(self) -> bool:
        """Whether we created it, and nobody has added to or changed what we carried in."""
        if self._data is None or not self._record.created or self._place.read != self._place.write:
            return False
        return self._record.created == _digest_of(self._without_ours(self._data))

    @property
    def is_marked(self) -> bool:
        """Whether it holds a tag of ours or our namespace."""
        return self._data is not None and self._without_ours(self._data).data != self._data

    def write(self, fields: Fields) -> None:
        """Make the sidecar hold `fields`, creating or removing the file as that requires."""
        if fields == self.fields and (self.written == fields.tags or self._reason_to_keep_off()):
            return
        self._save(lambda: self._edited(fields))

    def release(self, orientation: str | None) -> None:
        """Take out all that is ours and leave this orientation, with no record for an undo."""
        self._save(lambda: self._edited(Fields(orientation=orientation), remember=False))

    def keep_for_user(self, values: dict[str, str]) -> None:
        """Set properties such as `xmp:Rating` as the user's own, which no later write takes out."""
        self._save(lambda: self._with_values(values))

    def _save(self, edit: Callable[[], bytes | None]) -> None:
        """Replace the file by what `edit` returns, or remove it for None."""
        target = self._place.write
        try:
            if reason := self._reason_to_keep_off():
                raise ValueError(reason)
            data = edit()
            if data is None and self._place.read != target:
                return
            _check_writable(target)
            if data is None:
                self._check_unchanged()
                target.unlink()
            else:
                check_readable(data)
                write_atomically(
                    target, data, mode=self._new_mode(), before_replace=self._check_unchanged
                )
        except OSError as error:
            raise SidecarError(f"cannot write {target}: {error.strerror}") from error
        except ValueError as error:
            raise SidecarError(f"will not write {target}: {error}") from error
        self._place = SidecarPlace(None if data is None else target, target)
        self._load(data)

    def _load(self, data: bytes | None) -> None:
        self._data, self._record = data, Record()
        self.fields, self.written, self.darktable, self.flip = Fields(), frozenset(), False, None
        if data is not None:
            packet = Packet(data)
            check_readable(data)
            self._record = Record.read(packet)
            self.fields, self.written = self._fields_of(packet), self._record.tags
            self.darktable, self.flip = written_by_darktable(packet), last_flip(packet)

    def _fields_of(self, packet: Packet) -> Fields:
        record, orientation = self._record, packet.text(ORIENTATION)
        return Fields(
            keywords.present_tags(packet, record, self._root),
            record.links,
            None if orientation == record.embedded_orientation else orientation,
        )

    def _reason_to_keep_off(self) -> str | None:
        if self.darktable:
            return "darktable owns this photo; run `upkin install darktable` to reach it there"
        if self._record.newer:
            return "a newer Upkin wrote it; upgrade Upkin"
        return None

    def _edited(self, fields: Fields, remember: bool = True) -> bytes | None:
        """The new file, or None if there should be none."""
        packet, record, only_ours = self._starting_point()
        reports = bool(fields.tags or fields.links)
        if only_ours and not reports and fields.orientation in (None, record.shared_orientation):
            return None
        orientation = fields.orientation
        if orientation is None:
            orientation = record.embedded_orientation
        if orientation != packet.text(ORIENTATION):
            packet.set_text(ORIENTATION, orientation)
        foreign = _digest_of(packet)
        created = foreign if only_ours else None
        record = replace(record, tags=fields.tags, links=fields.links, created=created)
        record = keywords.add_tags(packet, record, self._embedded_keywords)
        if reports or (only_ours and remember):
            record.add_to(packet)
        return packet.data

    def _with_values(self, values: dict[str, str]) -> bytes:
        packet = self._embedded() if self._data is None else Packet(self._data)
        for name, value in values.items():
            (packet.set_default_language if name in _TRANSLATED else packet.set_text)(name, value)
        packet.remove("upkin:Created")
        if not (self.written or self.fields.links):
            packet.remove_namespace("upkin")
        return packet.data

    def _starting_point(self) -> tuple[Packet, Record, bool]:
        """A packet without anything of ours, where it came from, and whether it may be deleted."""
        if self._data is None:
            packet = self._embedded()
            return packet, Record(embedded_orientation=packet.text(ORIENTATION)), True
        packet = self._without_ours(self._data)
        if self._place.read == self._place.write:
            return packet, replace(self._record, filled={}, blank=()), self.only_ours
        # Deleting the copy of a shared sidecar that has tags of ours would bring those back.
        return packet, Record(shared_orientation=self.fields.orientation), packet.data == self._data

    def _without_ours(self, data: bytes) -> Packet:
        packet = Packet(data)
        keywords.remove_tags(packet, self._record, self._root)
        packet.remove_namespace("upkin")
        return packet

    def _embedded(self) -> Packet:
        packet = embedded_packet(self._photo)
        keywords.remove_tags(packet, Record(), self._root)
        return packet

    def _embedded_keywords(self) -> list[str]:
        began_as_embedded = self._data is None
        return [] if began_as_embedded else keywords.user_keywords(self._embedded())

    def _new_mode(self) -> int:
        """A new sidecar repeats captions and places, so it is no more public than its photo."""
        return (self._photo.stat().st_mode & 0o666 if self._photo.exists() else 0) | 0o600

    def _check_unchanged(self) -> None:
        read, write = self._place
        rivals = [write] if read else map(self._photo.with_name, sidecar_names(self._photo.name))
        appeared = any(path != read and os.path.exists(path) for path in rivals)
        try:
            changed = read is not None and _read(read) != self._data
        except (FileNotFoundError, ValueError):
            changed = True
        if appeared or changed:
            raise SidecarChangedError(f"another program has just changed {read or write}")


def _read(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    if status.st_size > MAX_SIDECAR_BYTES:
        raise ValueError(f"it is over the limit of {MAX_SIDECAR_BYTES // 10**6} MB")
    data = path.read_bytes()
    # Also how a sidecar looks for a moment while a host saves it: not a sign of removed tags.
    if not data.strip():
        raise ValueError("it is empty")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0", b"\0<")):
        raise ValueError("it is in UTF-16, and the hosts read only UTF-8")
    return data


def _check_writable(target: Path) -> None:
    """Replacing a file would get round its permissions, and root would get round a folder's."""
    if target.is_symlink() and not target.exists():
        raise ValueError("it is a link to a missing file; repair the link or remove it")
    for path, what in ((target.parent, "its folder"), (target, "it")):
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise ValueError(f"{what} is read-only")


def _digest_of(packet: Packet) -> str:
    return digest(leaf for node in packet.properties.values() for leaf in node.leaves())
