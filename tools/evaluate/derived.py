"""Files that people and programs make from a photo, each with the role that it should get."""

import shutil
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from tools.evaluate.copy_makers import noisy

Make = Callable[[Sequence[Path], Sequence[Path], Random], None]
"""Writes a derived file for each source."""


class Kind(NamedTuple):
    role: str
    make: Make
    suffix: str = ".jpg"
    needs_camera_data: bool = False


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def _magick(*choices: str) -> Make:
    """Half of the files lose their metadata, and two in three get a quality of their own."""

    def make(sources: Sequence[Path], targets: Sequence[Path], random: Random) -> None:
        for source, target in zip(sources, targets, strict=True):
            words = random.choice(choices).split()
            if "-quality" not in words and target.suffix == ".jpg":
                words += random.choice(([], ["-quality", "92"], ["-quality", "98"]))
            # Stripping drops the orientation and the profile, so the picture gets them first.
            strip = ["-auto-orient", "-strip"] if random.random() < 0.5 else []
            _run("convert", source, *strip, *words, target)

    return make


def _pillow(change: Callable[[Image.Image, Random], Image.Image], *qualities: int) -> Make:
    def make(sources: Sequence[Path], targets: Sequence[Path], random: Random) -> None:
        for source, target in zip(sources, targets, strict=True):
            image = Image.open(source)
            options: dict[str, Any] = {"icc_profile": image.info.get("icc_profile")}
            options |= {"exif": image.info.get("exif", b"")} if random.random() < 0.5 else {}
            quality = random.choice(qualities or (85, 90, 95))
            change(image.convert("RGB"), random).save(target, quality=quality, **options)

    return make


def _exiftool(*arguments: str) -> Make:
    def make(sources: Sequence[Path], targets: Sequence[Path], random: Random) -> None:
        for source, target in zip(sources, targets, strict=True):
            shutil.copyfile(source, target)
        _run("exiftool", "-m", "-overwrite_original", *arguments, *targets)

    return make


def _darktable(share: float = 1, stops: float = 0) -> Make:
    """An export at a share of the first source's size."""

    def make(sources: Sequence[Path], targets: Sequence[Path], random: Random) -> None:
        side = 0 if share == 1 else round(share * min(max(Image.open(s).size) for s in sources))
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "in").mkdir()
            for number, source in enumerate(sources):
                shutil.copyfile(source, copy := folder / "in" / f"{number}{source.suffix}")
                if stops:
                    step = struct.pack("<iffffi", 0, 0, stops, 50, -4, 0).hex()
                    Path(f"{copy}.xmp").write_text(_EXPOSURE.format(step))
            _run(
                *("darktable-cli", folder / "in", folder / "$(FILE_NAME).jpg"),
                *("--width", side, "--height", side, "--core", "--disable-opencl"),
                *("--configdir", folder / "config", "--cachedir", folder / "cache"),
            )
            for number, target in enumerate(targets):
                shutil.move(folder / f"{number}.jpg", target)

    return make


_EXPOSURE = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5"
 darktable:history_end="1" darktable:iop_order_version="2"><darktable:history><rdf:Seq>
<rdf:li darktable:num="0" darktable:operation="exposure" darktable:enabled="1"
 darktable:modversion="6" darktable:params="{}" darktable:multi_name=""
 darktable:multi_priority="0"/></rdf:Seq></darktable:history></rdf:Description></rdf:RDF>
</x:xmpmeta>"""


def _enlarged(picture: Image.Image, random: Random) -> Image.Image:
    factor = random.choice((1.25, 1.5, 2))
    size = round(picture.width * factor), round(picture.height * factor)
    return picture.resize(size, random.choice((Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)))


def _retouched(picture: Image.Image, random: Random) -> Image.Image:
    """The busiest of a few spots is smoothed over: 8 pixels across, or 1% of the height."""
    side = max(8, min(picture.size) // 100)
    corners = [[random.randrange(n - side) for n in picture.size] for _ in range(8)]
    boxes = [(left, top, left + side, top + side) for left, top in corners]
    box = max(boxes, key=lambda box: np.std(np.asarray(picture.crop(box).convert("L"))))
    picture.paste(picture.crop(box).filter(ImageFilter.GaussianBlur(side)), box)
    return picture


def _signed(picture: Image.Image, random: Random) -> Image.Image:
    size = max(8, min(picture.size) // 60)
    place = picture.width - 4 * size, picture.height - 2 * size
    ImageDraw.Draw(picture, "RGBA").text(
        place, "2019", (255, 160, 0, 128), font_size=size, stroke_width=1, stroke_fill=(0, 0, 0, 96)
    )
    return picture


def _slid(picture: Image.Image, random: Random) -> Image.Image:
    """One of an editor's sliders, a little or a long way, up or down."""
    slider = random.choice((ImageEnhance.Contrast, ImageEnhance.Brightness))
    return slider(picture).enhance(random.choice((0.85, 0.94, 1.06, 1.2)))


KINDS = {
    "saved again (Pillow)": Kind("spare", _pillow(lambda picture, _: picture, 70, 90, 95, 100)),
    "saved again (ImageMagick)": Kind("spare", _magick("")),
    "compressed (ImageMagick)": Kind("spare", _magick("-quality 40", "-quality 60")),
    "reduced (ImageMagick)": Kind("spare", _magick("-resize 40%", "-resize 66%", "-resize 90%")),
    "enlarged (ImageMagick)": Kind("spare", _magick("-resize 110%", "-resize 150%")),
    "enlarged (Pillow)": Kind("spare", _pillow(_enlarged)),
    "PNG (ImageMagick)": Kind("spare", _magick("-quality 10"), ".png"),
    "WebP (Pillow)": Kind("spare", _pillow(lambda picture, _: picture, 75, 90), ".webp"),
    "turned (ImageMagick)": Kind("spare", _magick("-rotate 90", "-rotate 180", "-rotate 270")),
    "stripped (exiftool)": Kind(
        "spare", _exiftool("-all=", "--icc_profile:all"), needs_camera_data=True
    ),
    "date and place blanked, padded (exiftool)": Kind(
        "spare", _exiftool("-gps:all=", "-AllDates=", f"-Comment={'.' * 9000}"), ".jpg", True
    ),
    "exported (darktable)": Kind("spare", _darktable()),
    "exported smaller (darktable)": Kind("spare", _darktable(share=0.6)),
    "brightened (darktable)": Kind("version", _darktable(stops=0.4)),
    "saturated (ImageMagick)": Kind("version", _magick("-modulate 100,125", "-modulate 100,160")),
    "toned (Pillow)": Kind("version", _pillow(_slid)),
    "grey (ImageMagick)": Kind("version", _magick("-colorspace Gray")),
    "mirrored (ImageMagick)": Kind("version", _magick("-flop")),
    "sharpened (ImageMagick)": Kind("version", _magick("-unsharp 0x1", "-sharpen 0x1")),
    "softened (ImageMagick)": Kind("version", _magick("-blur 0x1")),
    "grain (Pillow)": Kind("version", _pillow(lambda picture, random: noisy(picture, random, 6))),
    "cropped (ImageMagick)": Kind("version", _magick("-shave 2%x2%", "-crop 80%x85%+9+5 +repage")),
    "border or bars (ImageMagick)": Kind(
        "version", _magick("-bordercolor white -border 4%", "-bordercolor black -border 0x12%")
    ),
    "retouched (Pillow)": Kind("version", _pillow(_retouched)),
    "date stamp (Pillow)": Kind("version", _pillow(_signed)),
}
