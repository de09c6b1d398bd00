"""The only change that Upkin makes to a photo file: its orientation field, and back again.

A rewrite is first tried on a copy, which the decoder and exiv2 have to accept. The photo itself
then gets exactly those bytes, in one step that a kill cannot split.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from upkin.core import splices
from upkin.core.atomic import copy_access, replacing
from upkin.core.errors import PhotoError
from upkin.core.moving import is_read_only
from upkin.core.orientation import Orientation
from upkin.core.splices import Splice
from upkin.photos.content import content_key, open_photo

_SECTOR = 512
# The field, and what holds it or lists the length of the picture that holds it.
_MAY_DIFFER = re.compile(r".*\.Orientation|Exif\.Image\.XMLPacket|Exif\.MpfInfo\..*")


class UnsuitableError(PhotoError):
    """The file cannot take the field without harm, so its turn stays in the sidecar."""


@dataclass(frozen=True)
class Rewrite:
    old_content: bytes
    new_content: bytes
    old: Orientation
    """What the file declares before."""
    new: Orientation
    edits: list[Splice]

    def inverse(self) -> "Rewrite":
        edits = splices.inverse(self.edits)
        return Rewrite(self.new_content, self.old_content, self.new, self.old, edits)

    def as_data(self) -> dict[str, Any]:
        """As the journal stores it."""
        return {
            "contents": [self.old_content.hex(), self.new_content.hex()],
            "orientations": [self.old, self.new],
            "edits": [(offset, old.hex(), new.hex()) for offset, old, new in self.edits],
        }

    @classmethod
    def of_data(cls, data: Mapping[str, Any]) -> Self:
        old_content, new_content = map(bytes.fromhex, data["contents"])
        old, new = map(Orientation, data["orientations"])
        edits = [Splice(at, bytes.fromhex(a), bytes.fromhex(b)) for at, a, b in data["edits"]]
        return cls(old_content, new_content, old, new, edits)


class Trial(NamedTuple):
    path: Path
    format: str
    orientation: Orientation
    scratch: Path
    """A folder for the copy."""


def try_out(trial: Trial) -> Rewrite:
    """Work out and verify a rewrite, without touching the photo. This is what a worker does."""
    # The process that hands out the trials has no need of the decoders.
    from upkin.metadata.embedded import all_values
    from upkin.metadata.orientation_field import FORMATS, orientation_edits
    from upkin.photos.decode import read_photo

    path, format, orientation, scratch = trial
    if format not in FORMATS:
        raise UnsuitableError(f"Upkin does not write to {format} files")
    old_content, old = content_key(path), read_photo(path, 64)
    with open_photo(path) as file:
        data = file.read()
    try:
        edits = orientation_edits(data, format, orientation)
    except ValueError as error:
        raise UnsuitableError(error) from error
    if not edits:
        raise UnsuitableError("its orientation field says so already")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = Path(folder, f"copy{path.suffix}")
        with open(copy, "wb") as written:
            written.writelines(splices.pieces(data, edits))
        try:
            new = read_photo(copy, 64)
        except PhotoError as error:
            raise UnsuitableError("its picture would not survive the change") from error
        values, new_content = all_values(copy), content_key(copy)

    def unchanging(values: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return [(key, value) for key, value in values if not _MAY_DIFFER.fullmatch(key)]

    before, after = ((x.format, x.width, x.height, x.pixels.tobytes()) for x in (old, new))
    if before != after or old.format != format:
        raise UnsuitableError("its picture would not survive the change")
    if unchanging(values) != unchanging(all_values(path)):
        raise UnsuitableError("the change would disturb its other metadata")
    fields = dict(values)
    in_exif = fields.get("Exif.Image.Orientation")
    said = {in_exif, fields.get("Xmp.tiff.Orientation", in_exif), str(new.embedded.value)}
    if said != {str(orientation.value)}:
        raise UnsuitableError("not every program would read the new orientation from it")
    return Rewrite(old_content, new_content, old.embedded, orientation, edits)


def check_writable(path: Path, rewrite: Rewrite) -> None:
    """Replacing a file would get round its permissions, and root would get round any."""
    real = Path(os.path.realpath(path))
    for each, what in ((real.parent, "its folder"), (real, "the file")):
        if is_read_only(each):
            raise PhotoError(f"{what} is read-only")
    if real.stat().st_nlink > 1 and not _fits_a_sector(rewrite):
        raise UnsuitableError("it has hard links, which this change would part from it")


def carry_out(path: Path, rewrite: Rewrite) -> None:
    """Raises PhotoError or OSError, and then the file has its old bytes."""
    before = path.stat()
    if content_key(path) != rewrite.old_content:
        raise PhotoError("the file has changed meanwhile")
    if _fits_a_sector(rewrite):
        _patch(path, rewrite, before)
    else:
        _replace(path, rewrite, before)


def _fits_a_sector(rewrite: Rewrite) -> bool:
    """A disk writes a sector whole or not at all, so then the file need not be replaced."""
    first, last = rewrite.edits[0], rewrite.edits[-1]
    same_length = all(len(edit.old) == len(edit.new) for edit in rewrite.edits)
    return same_length and first.offset // _SECTOR == (last.offset + len(last.old) - 1) // _SECTOR


def _patch(path: Path, rewrite: Rewrite, before: os.stat_result) -> None:
    start = rewrite.edits[0].offset
    edits = [edit.moved(-start) for edit in rewrite.edits]
    times = (before.st_atime_ns, before.st_mtime_ns)
    _require_unchanged(path, before)
    os.utime(path, ns=times)  # only its owner may, and that has to show before the write
    with open(path, "r+b", buffering=0) as file:
        file.seek(start)
        old = file.read(edits[-1].offset + len(edits[-1].old))
        try:
            file.seek(start)
            file.write(b"".join(splices.pieces(old, edits)))
            os.fsync(file.fileno())
            if content_key(path) != rewrite.new_content:
                raise PhotoError("the file did not read back as it was written")
        except (OSError, PhotoError):
            file.seek(start)
            file.write(old)
            raise
        finally:
            file.close()
            os.utime(path, ns=times)


def _replace(path: Path, rewrite: Rewrite, before: os.stat_result) -> None:
    with replacing(path, before_replace=lambda: _require_unchanged(path, before)) as temporary:
        if sys.platform == "darwin":  # Python cannot copy the Finder's tags and comments
            subprocess.run(["/bin/cp", "-p", path, temporary], check=False)
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(splices.pieces(path.read_bytes(), rewrite.edits))
            file.flush()
            os.fsync(file.fileno())
        if content_key(temporary) != rewrite.new_content:
            raise PhotoError("the file did not read back as it was written")
        copy_access(before, temporary)
        shutil.copystat(path, temporary)
        if temporary.stat().st_uid != before.st_uid:
            raise PhotoError("the file belongs to another user")


def _require_unchanged(path: Path, before: os.stat_result) -> None:
    now = path.stat()
    facts = ("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
    if any(getattr(now, fact) != getattr(before, fact) for fact in facts):
        raise PhotoError("the file has changed meanwhile")
