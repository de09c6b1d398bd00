"""One photo, saved in every usual way, and the measure of how far two pictures differ."""

import subprocess
from functools import cache
from io import BytesIO

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import skimage.data
import tifffile
from PIL import Image

from tests.programs import program_named
from upkin.core.orientation import Orientation


@cache
def scene():
    """A coffee cup, 300 × 200: photographed by Rachel Michetti, CC0."""
    return cv2.resize(skimage.data.coffee(), (300, 200), interpolation=cv2.INTER_AREA)


def grey():
    return np.asarray(Image.fromarray(scene()).convert("L"))


def difference(first, second):
    """Mean absolute difference in levels of 255, at a common small size. The shapes must agree."""
    assert first.shape[0] / first.shape[1] == pytest.approx(
        second.shape[0] / second.shape[1], rel=0.04
    )
    size = min(first.shape[1], second.shape[1], 96), min(first.shape[0], second.shape[0], 96)
    first, second = (cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (first, second))
    return np.abs(np.atleast_3d(first).astype(float) - np.atleast_3d(second)).mean()


def run(program, *arguments, stdin=None):
    command = [*program_named(program), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def exif(orientation):
    fields = Image.Exif()
    fields[274] = int(orientation)
    return fields.tobytes()


def by_pillow(kind, mode="RGB", pixels=None, **options):
    image = Image.fromarray(scene() if pixels is None else pixels)
    image = image.quantize() if mode == "P" else image.convert(mode)
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def two_frames(kind):
    return by_pillow(kind, save_all=True, append_images=[Image.fromarray(scene()[::-1])])


def by_tifffile(pixels, photometric="rgb", **options):
    tifffile.imwrite(file := BytesIO(), pixels, photometric=photometric, **options)
    return file.getvalue()


def by_magick(kind, *options):
    return run("convert", "ppm:-", *options, f"{kind}:-", stdin=by_pillow("PPM"))


def jxl(pixels, **options):
    return bytes(imagecodecs.jpegxl_encode(pixels, effort=2, **options))


def heic(pixels, mode="RGB", **options):
    image = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.save(file := BytesIO(), quality=70, enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


def dng(sensor, orientation=Orientation.NORMAL, preview=None, **options):
    """A Bayer DNG of `sensor`, whose data comes last, after a JPEG of `preview`."""
    linear = (sensor / 255) ** 2.2 * 65535
    rows, columns = np.indices(linear.shape[:2])
    mosaic = linear[rows, columns, rows % 2 + columns % 2].astype(np.uint16)
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Test"), (272, "s", 0, "Test")]
    tags += [(274, "H", 1, int(orientation)), (50728, "2I", 3, (1, 1) * 3)]
    preview = sensor[::8, ::8] if preview is None else preview
    with tifffile.TiffWriter(file := BytesIO()) as tiff:
        tiff.write(preview, compression="jpeg", subfiletype=1, subifds=1, extratags=tags)
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        tiff.write(mosaic, photometric="cfa", extratags=pattern, **options)
    return file.getvalue()


def deep(pixels):
    return pixels.astype(np.uint16) * 257


def linear(pixels):
    values = pixels / 255
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def planes(pixels):
    return pixels.transpose(2, 0, 1)


def with_fourth(value):
    return np.dstack([scene(), np.full(scene().shape[:2], value, np.uint8)])


def thumbnail_first():
    with tifffile.TiffWriter(file := BytesIO()) as tiff:
        tiff.write(scene()[::10, ::10], subfiletype=1)
        tiff.write(scene(), compression="zlib")
    return file.getvalue()


IN_COLOUR = {
    "jpeg": lambda: by_pillow("JPEG"),
    "jpeg progressive": lambda: by_pillow("JPEG", progressive=True),
    "jpeg restarts": lambda: by_pillow("JPEG", restart_marker_rows=1),
    "jpeg rgb": lambda: by_pillow("JPEG", keep_rgb=True),
    "jpeg cmyk": lambda: by_pillow("JPEG", "CMYK"),
    "jpeg ycck": lambda: by_magick("jpeg", "-colorspace", "CMYK"),
    "png": lambda: by_pillow("PNG"),
    "png palette": lambda: by_pillow("PNG", "P"),
    "png alpha": lambda: by_pillow("PNG", "RGBA"),
    "png 16-bit": lambda: cv2.imencode(".png", deep(scene()[..., ::-1]))[1].tobytes(),
    "png interlaced": lambda: by_magick("png", "-interlace", "PNG"),
    "png frames": lambda: two_frames("PNG"),
    "webp": lambda: by_pillow("WEBP"),
    "webp lossless": lambda: by_pillow("WEBP", lossless=True, method=0),
    "webp frames": lambda: two_frames("WEBP"),
    "gif": lambda: by_pillow("GIF"),
    "gif frames": lambda: two_frames("GIF"),
    "bmp": lambda: by_pillow("BMP"),
    "bmp palette": lambda: by_pillow("BMP", "P"),
    "heic": lambda: heic(scene()),
    "heic alpha": lambda: heic(with_fourth(255), "RGBA"),
    "heic 10-bit": lambda: heic(deep(scene()), "RGB;16"),
    "heic tiles": lambda: heic(scene(), tile_size=128),
    "avif": lambda: by_pillow("AVIF", speed=10),
    "jxl": lambda: jxl(scene(), distance=1),
    "jxl boxed lossless": lambda: jxl(scene(), lossless=True, usecontainer=True),
    "jxl 12-bit linear": lambda: jxl(
        np.uint16(linear(scene()) * 4095 + 0.5), bitspersample=12, lossless=True
    ),
    "jxl alpha": lambda: jxl(with_fourth(255), distance=1),
    "jxl repacked jpeg": lambda: bytes(imagecodecs.jpegxl_encode_jpeg(by_pillow("JPEG"))),
    "jxl frames": lambda: jxl(np.stack([scene(), scene()[::-1]]), distance=1),
    "jpeg 2000": lambda: by_pillow("JPEG2000", quality_layers=[8]),
    "jpeg 2000 bare": lambda: by_pillow("JPEG2000", no_jp2=True, quality_layers=[8]),
    "jpeg 2000 16-bit": lambda: by_magick("jp2", "-depth", "16"),
    "psd": lambda: by_magick("psd", "-compress", "RLE"),
    "psd 16-bit": lambda: by_magick("psd", "-depth", "16", "-compress", "None"),
    "psd cmyk": lambda: by_magick("psd", "-colorspace", "CMYK", "-compress", "RLE"),
    "psd palette": lambda: by_magick("psd", "-colors", "255", "-compress", "RLE"),
    "psb": lambda: by_magick("psb", "-compress", "RLE"),
    "tiff": lambda: by_pillow("TIFF"),
    "tiff lzw": lambda: by_pillow("TIFF", compression="tiff_lzw"),
    "tiff packbits": lambda: by_pillow("TIFF", compression="packbits"),
    "tiff jpeg": lambda: by_pillow("TIFF", compression="jpeg"),
    "tiff jpeg ycbcr": lambda: by_pillow("TIFF", "YCbCr", compression="jpeg"),
    "tiff ycbcr": lambda: by_pillow("TIFF", "YCbCr"),
    "tiff palette": lambda: by_pillow("TIFF", "P"),
    "tiff cmyk": lambda: by_pillow("TIFF", "CMYK"),
    "tiff lab": lambda: by_pillow("TIFF", "LAB"),
    "tiff lab 16-bit": lambda: by_magick("tiff", "-colorspace", "Lab", "-depth", "16"),
    "tiff 12-bit": lambda: by_magick("tiff", "-depth", "12"),
    "tiff alpha": lambda: by_pillow("TIFF", "RGBA"),
    "tiff infrared": lambda: by_tifffile(deep(with_fourth(40)), extrasamples=["unspecified"]),
    "tiff pages": lambda: two_frames("TIFF"),
    "tiff thumbnail first": thumbnail_first,
    "tiff 16-bit": lambda: by_tifffile(deep(scene())),
    "tiff 16-bit big-endian": lambda: by_tifffile(deep(scene()) & 0xFF00, byteorder=">"),
    "tiff 16-bit lzw": lambda: by_tifffile(deep(scene()), compression="lzw", predictor=True),
    "tiff planar": lambda: by_tifffile(planes(deep(scene())), planarconfig="separate"),
    "tiff planar zip": lambda: by_tifffile(
        planes(scene()), planarconfig="separate", compression="zlib"
    ),
    "tiff tiles": lambda: by_tifffile(scene(), tile=(64, 64), compression="zlib"),
    "tiff big": lambda: by_tifffile(scene(), bigtiff=True),
    "tiff 32-bit": lambda: by_tifffile(scene().astype(np.uint32) * 0x01010101),
    "tiff half": lambda: by_tifffile(np.float16(scene() / 255)),
    "tiff float": lambda: by_tifffile(np.float32(scene() / 255), compression="zlib", predictor=3),
    "tiff double": lambda: by_tifffile(scene() / 255),
}
IN_GREY = {
    "grey jpeg": lambda: by_pillow("JPEG", "L"),
    "grey png alpha": lambda: by_pillow("PNG", "LA"),
    "grey png 16-bit": lambda: by_pillow("PNG", "I;16", deep(grey())),
    "grey heic": lambda: heic(grey(), "L"),
    "grey heic 10-bit": lambda: heic(deep(grey()), "I;16"),
    "grey avif": lambda: by_pillow("AVIF", "L", speed=10),
    "grey jxl": lambda: jxl(grey(), distance=1),
    "grey jpeg 2000 16-bit": lambda: by_pillow("JPEG2000", "I;16", deep(grey())),
    "grey tiff alpha": lambda: by_pillow("TIFF", "LA"),
    "grey tiff 16-bit": lambda: by_tifffile(deep(grey()), "minisblack"),
    "grey tiff white is zero": lambda: by_tifffile(deep(255 - grey()), "miniswhite"),
    "grey tiff float to 255": lambda: by_pillow("TIFF", "F"),
    "grey tiff int to 255": lambda: by_pillow("TIFF", "I"),
    "grey tiff dithered": lambda: by_pillow("TIFF", "1"),
    "grey tiff fax": lambda: by_pillow("TIFF", "1", compression="group4"),
}


@cache
def saved(way):
    return (IN_COLOUR | IN_GREY)[way]()
