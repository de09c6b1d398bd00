"""A picture at its full size and depth, and writing parts of it as files of the same kind."""

import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin
from tifffile import COMPRESSION, PHOTOMETRIC

from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation
from upkin.photos.colour import as_shown, in_srgb
from upkin.photos.decode import opened, read_photo
from upkin.photos.names import is_raw
from upkin.photos.pixels import MAX_SIDE, check_size, exif_orientation, reduce_image, reduced_size

Samples = NDArray[Any]

_QUALITY = 95
_SUM_OF_TABLE = 369
"""Of the luminance table at that quality. A scan with a finer table passes it on."""
_PNG_CHUNKS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"pHYs", b"tEXt", b"zTXt", b"iTXt")
_PNG_HEAD = 33
_PNG_METADATA = (b"XML:com.adobe.xmp", b"Raw profile type")


@dataclass(frozen=True)
class Whole:
    samples: Samples
    """(height, width) or (height, width, channels), as stored, in the file's own colour space."""
    embedded: Orientation
    profile: bytes | None
    suffix: str
    encode: Callable[[Samples], bytes]
    """A part of `samples` as a file with this one's depth, colour profile and resolution."""
    inks: bool = False
    """Whether the channels are CMYK."""

    def reduced(self, short_side: int) -> NDArray[np.uint8]:
        """As sRGB. Each pixel averages 16 samples, which is far quicker than all and as good."""
        width, height = reduced_size(self.samples.shape[1], self.samples.shape[0], short_side)
        small = self.samples
        if small.shape[1] > 2 * width:
            small = cv2.resize(small, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
        if small.dtype != np.uint8:
            white = 65535 if small.dtype == np.uint16 else 1
            small = np.nan_to_num(small * np.float32(255 / white) + 0.5).clip(0, 255).astype("u1")
        if self.inks:
            inks = Image.frombytes("CMYK", (width, height), small.tobytes())
            return np.asarray(in_srgb(inks, self.profile))
        return as_shown(reduce_image(Image.fromarray(small), (width, height)), self.profile)


def read_whole(path: Path) -> Whole:
    """Raises PhotoError. What cannot be written in its own format is written as PNG."""
    with opened(path) as (file, name):
        if name == "RAW" or is_raw(path.name):
            raise PhotoError("a RAW file has no finished pixels to cut; export it as TIFF first")
        reader = {"JPEG": _jpeg, "PNG": _png, "TIFF": _tiff}.get(name)
        return (reader and reader(file, path)) or _other(file, path, name)


def _jpeg(file: BinaryIO, path: Path) -> Whole:
    data = file.read()
    stream = BytesIO(data)
    image = JpegImagePlugin.JpegImageFile(stream)
    check_size(*image.size)
    ends, inks = data.rfind(b"\xff\xd9") > stream.tell(), image.mode == "CMYK"
    samples = np.asarray(image) if inks or not ends else imagecodecs.jpeg8_decode(data)
    if np.all(np.abs(samples[-1, -1].astype(int) - 128) <= 1):
        read_photo(path)  # This tells a grey corner from one that libjpeg has made up.
    finer = sum(image.quantization[0]) < _SUM_OF_TABLE
    options: dict[str, Any] = {"qtables": image.quantization} if finer else {"quality": _QUALITY}
    options |= {key: image.info[key] for key in ("icc_profile", "dpi") if key in image.info}
    if not image.info.get("jfif_unit"):  # Then Pillow has read it from EXIF, or made it up.
        options.pop("dpi", None)
    halved = JpegImagePlugin.get_sampling(image) == 2

    def encode(part: Samples) -> bytes:
        output = BytesIO()
        picture = Image.frombuffer(image.mode, part.shape[1::-1], part, "raw", image.mode, 0, 1)
        picture.save(output, "JPEG", subsampling=2 if halved else 0, **options)
        return output.getvalue()

    return Whole(samples, exif_orientation(image), options.get("icc_profile"), ".jpg", encode, inks)


def _png(file: BinaryIO, path: Path) -> Whole:
    data = file.read()
    image = Image.open(BytesIO(data), formats=["PNG"])
    check_size(*image.size)
    chunks = list(_chunks(data))
    kept = b"".join(
        chunk
        for chunk in chunks
        if chunk[4:8] in _PNG_CHUNKS and not bytes(chunk[8:40]).startswith(_PNG_METADATA)
    )
    if exif := next((chunk for chunk in chunks if chunk[4:8] == b"eXIf"), None):
        image.info["exif"] = bytes(exif[8:-4])
    # PNG's own `getexif` would decode the picture a second time.
    header = Image.new("L", (1, 1))
    header.info = image.info
    profile = image.info.get("icc_profile")
    samples = imagecodecs.png_decode(data)
    return Whole(samples, exif_orientation(header), profile, ".png", _png_writer(kept))


def _chunks(data: bytes) -> Iterator[memoryview]:
    view, position = memoryview(data), 8
    while position < len(data):
        end = position + 12 + int.from_bytes(view[position : position + 4])
        yield view[position:end]
        position = end


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _png_writer(chunks: bytes) -> Callable[[Samples], bytes]:
    def encode(part: Samples) -> bytes:
        data = bytes(imagecodecs.png_encode(part, level=3))
        return data[:_PNG_HEAD] + chunks + data[_PNG_HEAD:]

    return encode


def _tiff(file: BinaryIO, path: Path) -> Whole | None:
    """None for palettes, faxes and other kinds whose samples cannot be mixed as they are."""
    with tifffile.TiffFile(file) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        pages += [page.aspage() for page in pages[0].pages or ()]
        pages = [page for page in pages if not page.is_reduced] or pages[:1]
        if len(pages) > 1:
            raise PhotoError(f"the TIFF has {len(pages)} pages; save each as a file of its own")
        page = pages[0]
        check_size(page.imagewidth, page.imagelength)
        kinds = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
        inks = page.photometric == PHOTOMETRIC.SEPARATED
        if not (inks or page.photometric in kinds) or page.bitspersample < 8:
            return None
        if page.samplesperpixel > 4 or str(page.dtype) not in ("uint8", "uint16", "float32"):
            return None
        samples = page.asarray(maxworkers=1)
        if page.axes.startswith("S"):
            samples = np.ascontiguousarray(np.moveaxis(samples, 0, -1))
        if 8 < page.bitspersample < 16:
            samples <<= 16 - page.bitspersample
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            samples = 1 - samples if samples.dtype.kind == "f" else ~samples
        packed = page.compression != COMPRESSION.NONE
        options: dict[str, Any] = {
            "photometric": max(page.photometric, PHOTOMETRIC.MINISBLACK),
            "extrasamples": page.extrasamples or None,
            "compression": ("lzw" if page.compression == COMPRESSION.LZW else "zlib") * packed
            or None,
            "predictor": packed,
            "iccprofile": page.iccprofile,
        }
        if "XResolution" in page.tags and "YResolution" in page.tags:
            options["resolution"] = [page.tags.valueof(f"{axis}Resolution") for axis in "XY"]
            options["resolutionunit"] = page.resolutionunit
        embedded = Orientation.from_exif(int(page.tags.valueof("Orientation", 1)))

    def encode(part: Samples) -> bytes:
        output = BytesIO()
        tifffile.imwrite(output, part, metadata=None, software=False, maxworkers=1, **options)
        return output.getvalue()

    return Whole(samples, embedded, options["iccprofile"], ".tif", encode, inks)


def _other(file: BinaryIO, path: Path, name: str) -> Whole:
    photo = read_photo(path, MAX_SIDE, exact=True)
    samples = photo.pixels if photo.unconverted is None else photo.unconverted
    file.seek(0)
    deep = _deep_samples(file, name)
    if deep is not None and deep.shape[:2] == samples.shape[:2]:
        samples = deep
    elif deep is not None:
        raise PhotoError(f"the depth of this {name} file cannot be kept; save it as TIFF first")
    chunks = _chunk(b"iCCP", b"ICC\0\0" + zlib.compress(photo.profile)) if photo.profile else b""
    if dpi := _resolution(file, name):
        chunks += _chunk(b"pHYs", struct.pack(">IIB", *(round(each / 0.0254) for each in dpi), 1))
    return Whole(samples, photo.embedded, photo.profile, ".png", _png_writer(chunks))


def _resolution(file: BinaryIO, name: str) -> tuple[float, float] | None:
    file.seek(0)
    if name == "TIFF":
        with tifffile.TiffFile(file) as tiff:
            page = tiff.pages.first
            stated = "XResolution" in page.tags and page.resolutionunit > 1
            return page.get_resolution("inch") if stated else None
    return Image.open(file).info.get("dpi") if name == "BMP" else None


def _deep_samples(file: BinaryIO, name: str) -> Samples | None:
    """The samples, stretched to 16 bits, of a file that has more than 8. Empty if out of reach."""
    if name in ("HEIC", "AVIF"):
        import pillow_heif

        from upkin.photos.formats.boxes import Meta

        container = Meta(file).transformation()
        file.seek(0)
        image = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
        if (bits := image.info["bit_depth"]) <= 8:
            return None
        if name == "HEIC":
            return container.inverse().apply(np.asarray(image))
        file.seek(0)
        return imagecodecs.avif_decode(file.read()) << (16 - bits)
    if name == "JPEG XL":
        from upkin.photos.formats import jpeg_xl

        bits = jpeg_xl.read_header(file).bits
        file.seek(0)
        if 8 < bits <= 16:
            samples = imagecodecs.jpegxl_decode(file.read(), 0, keeporientation=True)
            return samples << (16 - bits) if samples.dtype == np.uint16 else np.empty(0)
    elif name == "JPEG 2000":
        from upkin.photos.formats import jpeg_2000

        bits = jpeg_2000.depth(file)
        file.seek(0)
        if 8 < bits <= 16:
            return imagecodecs.jpeg2k_decode(file.read()) << (16 - bits)
    elif name == "PSD":
        bits = int.from_bytes(file.read(24)[22:])
    elif name == "TIFF":
        with tifffile.TiffFile(file) as tiff:
            bits = tiff.pages.first.bitspersample
    else:
        bits = 8
    return np.empty(0) if bits > 8 else None
