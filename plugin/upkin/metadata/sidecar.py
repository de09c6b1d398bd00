"""Reading and writing Upkin's part of a photo's XMP sidecar, and nothing else in it."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import stat
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from upkin.core.atomic import unless_changed, write_atomically
from upkin.core.errors import SidecarChangedError, SidecarError
from upkin.core.locations import private_folder
from upkin.core.manifest import load_manifest
from upkin.core.moving import is_read_only
from upkin.core.orientation import Orientation
from upkin.metadata import copied, keywords
from upkin.metadata.copied import ORIENTATION
from upkin.metadata.darktable import last_flip, written_by_darktable
from upkin.metadata.embedded import check_readable, embedded_packet
from upkin.metadata.packet import Packet, remembered
from upkin.metadata.record import VERSION, Record, digest
from upkin.metadata.sidecar_names import (
    SidecarPlace,
    exists,
    find_sidecar,
    sidecar_names,
    sidecar_paths,
)

MAX_SIDECAR_BYTES = 32_000_000


@dataclass(frozen=True)
class Fields:
    tags: frozenset[str] = frozenset()
    """Upkin's tags, like `Upkin|Turn|Right`."""
    links: tuple[str, ...] = ()
    """Linked files, by relative path."""
    orientation: str | None = None
    """The raw text of `tiff:Orientation`, or None without that field."""


class _Draft(NamedTuple):
    """A sidecar without anything of ours, and with what it has copied up to date."""

    packet: Packet
    record: Record
    only_ours: bool
    """Whether it may be deleted."""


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
        if not self._record.created or not self._is_own:
            return False
        return self._record.created == _digest_of(self._without_ours().data)

    @property
    def users_packet(self) -> Packet | None:
        """What it holds besides ours. None without a file, or if all is ours or copied by us."""
        return None if self._data is None or self.only_ours else self._without_ours()

    @property
    def is_marked(self) -> bool:
        """Whether it holds a tag of ours or our namespace."""
        return self._data is not None and self._without_ours().data != self._data

    @property
    def stale(self) -> bool:
        """Whether the source of something that it has copied has changed. `write` renews it."""
        old = self._record
        copies = old.copied is not None or old.filled or old.created
        if not (copies and self._is_own) or self._reason_to_keep_off():
            return False
        try:
            packet, new, _ = self._draft()
            new = keywords.add_tags(packet, replace(new, tags=old.tags), self._embedded_keywords)
            if old.version < VERSION:
                return bool(new.copied or self._record_in_format_2().copied) or (
                    new.filled != old.filled
                )
        except (OSError, ValueError):
            return False
        return new != old

    def write(self, fields: Fields, *, quiet: bool = False) -> None:
        """Make the sidecar hold `fields`, creating or removing the file as that requires.

        With `quiet`, a gallery that goes by the time of the photo and its sidecar will not notice
        a change that is only to our fields.
        """
        same = fields == self.fields and (self.written == fields.tags or self._reason_to_keep_off())
        if not same or self.stale:
            self._save(lambda: self._edited(fields, quiet), quiet and not self.stale)

    def release(self, orientation: str | None, *, quiet: bool = False) -> None:
        """Take out all that is ours and leave this orientation, with no record for an undo."""
        fields = Fields(orientation=orientation)
        self._save(lambda: self._edited(fields, quiet, remember=False), quiet and not self.stale)

    def edit_for_user(self, change: Callable[[Packet], None]) -> None:
        """Make a change as the user's own, which no later write takes out.

        `change` gets the packet without anything of ours.
        """

        def edited() -> bytes:
            packet, record, _ = self._draft()
            change(packet)
            fields = self.fields
            record = replace(record, tags=fields.tags, links=fields.links, created=None)
            needed = bool(fields.tags or fields.links) or _has_copies(packet, record)
            return self._with_ours(packet, record, needed)

        self._save(edited)

    @property
    def _is_own(self) -> bool:
        """Whether it exists, and no other photo shares it."""
        return self._place.read == self._place.write

    def _save(self, edit: Callable[[], bytes | None], quiet: bool = False) -> None:
        """Replace the file by what `edit` returns, or remove it for None."""
        target = self._place.write
        try:
            if reason := self._reason_to_keep_off():
                raise ValueError(reason)
            data = edit()
            if data is None and not self._is_own:
                return
            _check_writable(target)
            if self._record.version < VERSION:
                self._back_up()
            if data is not None:
                check_readable(data)
            # No lock is shared with the galleries, so one may save after our last look.
            with unless_changed(target, self._data or b"") if self._is_own else nullcontext():
                if data is None:
                    self._check_unchanged()
                    target.unlink()
                else:
                    write_atomically(
                        target,
                        data,
                        mode=self._new_mode(),
                        mtime_ns=_mtime(self._place.read or self._photo) if quiet else None,
                        before_replace=self._check_unchanged,
                        new=not self._is_own,
                    )
        except FileExistsError as error:
            raise SidecarChangedError(f"another program has just changed {target}") from error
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
            self._record, fields, self.darktable, self.flip = _contents(data, self._root)
            self.fields, self.written = self._with_shared_turn(fields), self._record.tags

    def _with_shared_turn(self, fields: Fields) -> Fields:
        """A turn in the shared sidecar is the user's, and counts before our copy has it."""
        record, orientation = self._record, fields.orientation
        if orientation == record.shared_orientation and (
            record.copied is not None or record.created
        ):
            with contextlib.suppress(OSError, ValueError):
                orientation = self._shared.text(ORIENTATION) if self._shared else None
        return Fields(fields.tags, fields.links, orientation)

    def _reason_to_keep_off(self) -> str | None:
        if self.darktable:
            return "darktable owns this photo; run `upkin install darktable` to reach it there"
        if self._record.newer:
            return "a newer Upkin wrote it; upgrade Upkin"
        return None

    def _edited(self, fields: Fields, quiet: bool, remember: bool = True) -> bytes | None:
        """The new file, or None if there should be none."""
        packet, record, only_ours = self._draft()
        reports = bool(fields.tags or fields.links)
        needless = not reports and fields.orientation in (None, record.shared_orientation)
        if only_ours and needless and not (quiet and self._is_own and self._is_newer_than_photo()):
            return None
        orientation = fields.orientation
        if orientation is None:
            orientation = record.embedded_orientation
        if orientation != packet.text(ORIENTATION):
            packet.set_text(ORIENTATION, orientation)
        created = _digest_of(packet.data) if only_ours else None
        record = replace(record, tags=fields.tags, links=fields.links, created=created)
        turns = fields.orientation not in (None, self.fields.orientation)
        follows = record.copied is not None and (turns or _has_copies(packet, record))
        return self._with_ours(packet, record, reports or (remember and (only_ours or follows)))

    def _with_ours(self, packet: Packet, record: Record, needs_record: bool) -> bytes:
        record = keywords.add_tags(packet, record, self._embedded_keywords)
        if needs_record:
            record.add_to(packet)
        return packet.data

    def _draft(self) -> _Draft:
        if self._data is None:
            return self._fresh_copy()
        if not self._is_own:
            # Deleting the copy of a shared sidecar that has tags of ours would bring those back.
            return self._fresh_copy()._replace(only_ours=not self.is_marked)
        packet, only_ours = self._without_ours(), self.only_ours
        old = replace(self._record, filled={}, blank=())
        if (old.copied is None and not old.created) or not self._source_is_readable():
            if old.version < VERSION and old.created:
                old = replace(old, copied=copied.digests(packet) if only_ours else {})
            return _Draft(packet, replace(old, version=VERSION), only_ours)
        if old.version < VERSION:
            old = replace(self._record_in_format_2(), filled={}, blank=())
        source, new, _ = self._fresh_copy()
        orientation = packet.text(ORIENTATION)
        if orientation == (old.shared_orientation or old.embedded_orientation):
            orientation = source.text(ORIENTATION)
        elif new.embedded_orientation == orientation:
            new = replace(new, embedded_orientation=None)  # it stays a turn, and not a copy
        if only_ours:
            packet = source
        else:
            new = replace(new, copied=copied.follow(packet, old.copied or {}, source))
        if orientation != packet.text(ORIENTATION):
            packet.set_text(ORIENTATION, orientation)
        return _Draft(packet, replace(new, links=old.links, created=old.created), only_ours)

    def _fresh_copy(self) -> _Draft:
        """What a gallery would show without our sidecar: a shared one, and the photo's own."""
        packet = Packet(self._embedded.data)
        record = Record(embedded_orientation=packet.text(ORIENTATION))
        if self._shared:
            packet = Packet(self._shared.data)
            copied.complete(packet, self._embedded)
            if orientation := packet.text(ORIENTATION):
                record = Record(shared_orientation=orientation)
            elif record.embedded_orientation:
                packet.set_text(ORIENTATION, record.embedded_orientation)
        return _Draft(packet, replace(record, copied=copied.digests(packet)), True)

    def _record_in_format_2(self) -> Record:
        """Format 1 did not note what it copied: all, if unedited, else what matches the source."""
        here = copied.digests(self._without_ours())
        if self._record.created and not self.only_ours:
            source = self._shared or embedded_packet(self._photo, all_dates=True)
            here = dict(here.items() & copied.digests(source).items())
        return replace(self._record, copied=here if self._record.created else None, version=VERSION)

    def _back_up(self) -> None:
        """Keep the sidecar as an earlier format had it, in the state folder and not beside it."""
        backup = private_folder() / f"sidecars.format-{self._record.version}.jsonl"
        line = {"path": str(self._place.read), "xmp": (self._data or b"").decode()}
        with open(backup, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{json.dumps(line)}\n")

    def _without_ours(self) -> Packet:
        assert self._data is not None
        return Packet(keywords.without_ours(self._data, self._root))

    def _source_is_readable(self) -> bool:
        """A copy stays as it is while the photo is away or the shared sidecar is half written."""
        try:
            self._shared, self._embedded  # noqa: B018
        except (OSError, ValueError):
            return False
        return self._photo.is_file()

    @cached_property
    def _embedded(self) -> Packet:
        return Packet(keywords.without_ours(embedded_packet(self._photo).data, self._root))

    @cached_property
    def _shared(self) -> Packet | None:
        """The `IMG.xmp` that an `IMG.jpg.xmp` hides, without anything of ours."""
        if self._place.write.name in sidecar_names(self._photo.name)[2:]:
            return None
        for path in sidecar_paths(self._photo)[2:]:
            if exists(path):
                packet = Packet(keywords.without_ours(_read(Path(path)), self._root))
                return None if written_by_darktable(packet) else packet
        return None

    def _embedded_keywords(self) -> list[str]:
        """For a sidecar without keywords. In a copy, it is the user who has taken them out."""
        is_copy = not self._is_own or self._record.copied is not None or self._record.created
        return [] if is_copy else keywords.user_keywords(self._embedded)

    def _is_newer_than_photo(self) -> bool:
        photo = _mtime(self._photo)
        return photo is not None and (_mtime(self._place.write) or 0) > photo

    def _new_mode(self) -> int:
        """A new sidecar repeats captions and places, so it is no more public than its photo."""
        try:
            return self._photo.stat().st_mode & 0o666 | 0o600
        except FileNotFoundError:
            return 0o600

    def _check_unchanged(self) -> None:
        read, write = self._place
        rivals = [str(write)] if read else sidecar_paths(self._photo)
        appeared = not self._is_own and any(map(exists, rivals))
        try:
            changed = read is not None and _read(read) != self._data
        except (FileNotFoundError, ValueError):
            changed = True
        if appeared or changed:
            raise SidecarChangedError(f"another program has just changed {read or write}")


def open_sidecar(photo: Path) -> Sidecar:
    return Sidecar.open(photo, find_sidecar(photo), load_manifest().tags.root)


def _read(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    if status.st_size > MAX_SIDECAR_BYTES:
        raise ValueError(f"it is over the limit of {MAX_SIDECAR_BYTES // 10**6} MB")
    with open(path, "rb", buffering=0) as file:
        data = file.readall()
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
        if path.exists() and is_read_only(path):
            raise ValueError(f"{what} is read-only")


@remembered
def _contents(data: bytes, root: str) -> tuple[Record, Fields, bool, Orientation | None]:
    packet = Packet(data)
    check_readable(data)
    record, orientation = Record.read(packet), packet.text(ORIENTATION)
    if orientation == record.embedded_orientation:
        orientation = None
    fields = Fields(keywords.present_tags(packet, record, root), record.links, orientation)
    return record, fields, written_by_darktable(packet), last_flip(packet)


def _has_copies(packet: Packet, record: Record) -> bool:
    return copied.is_followed(packet, record.copied or {})


@remembered
def _digest_of(data: bytes) -> str:
    packet = Packet(data)
    return digest(packet.leaves(packet.properties))


def _mtime(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
