"""A small JPEG of a photo. This runs in a worker, like every decoder."""

import io
from dataclasses import dataclass
from pathlib import Path

from upkin.core.orientation import Orientation

_WIDEST = 3
"""A panorama's long side is cut down to this many times the short side that was asked for."""


@dataclass(frozen=True)
class ThumbnailJob:
    path: Path
    shown: Orientation | None
    """None for the way that the file declares."""
    short_side: int
    fine: bool = False
    """Whether the encoding must add no flaw that could be taken for the file's own."""


def make_thumbnail(job: ThumbnailJob) -> bytes:
    """Pixels alone, with none of the file's metadata. Raises PhotoError."""
    from PIL import Image

    from upkin.photos.decode import read_photo

    photo = read_photo(job.path, job.short_side)
    image = Image.fromarray((job.shown or photo.embedded).apply(photo.pixels))
    image.thumbnail((_WIDEST * job.short_side,) * 2)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=98 if job.fine else 85, subsampling=0 if job.fine else 2)
    return encoded.getvalue()
