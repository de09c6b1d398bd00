"""Decoding formats other than camera JPEG to 256 pixels, and analysing them, beside peers."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import imagehash
import numpy as np
import pillow_heif
import rawpy
import tifffile
from PIL import Image

from tools.options import Options
from tools.tables import print_table
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.photos.decode import read_photo

_ROUNDS = 5
_SCAN = (4700, 3500)  # 8 × 6 inches at about 600 dpi


def run(options: Options) -> None:
    cv2.setNumThreads(1)
    pillow_heif.register_heif_opener()
    formats, made = options.data / "formats", _made_files(options)
    cases: list[tuple[str, Path, str, Callable[[Path], object]]] = [
        ("iPhone HEIC", formats / "heif/IMG_2682.heic", "pillow-heif", _by_libheif),
        ("HEIC without a thumbnail", formats / "heif/iphone_7.heic", "pillow-heif", _by_libheif),
        ("DNG", formats / "raw/canon_eos_6d.dng", "rawpy at half size", _by_rawpy),
        ("16-bit TIFF scan", made / "plain.tif", "tifffile and OpenCV", _by_tifffile),
        ("the same with LZW", made / "lzw.tif", "tifffile and OpenCV", _by_tifffile),
        ("Messenger JPEG", made / "message.jpg", "Pillow's `thumbnail`", _by_pillow),
        ("Messenger WebP", made / "message.webp", "Pillow's `thumbnail`", _by_pillow),
        ("PNG", made / "message.png", "Pillow's `thumbnail`", _by_pillow),
    ]
    rows = []
    for name, path, peer_name, peer in cases:
        ours, theirs = _least_time(read_photo, path), _least_time(peer, path)
        whole, hashing = _least_time(_analyse, path), _least_time(_phash, path)
        decoding = f"{ours * 1e3:.1f}", f"{ours / theirs:.2f}× {peer_name}"
        rows.append((name, *decoding, f"{whole * 1e3:.0f}", f"{whole / hashing:.2f}×"))
    print_table(
        f"One file on one core, least processor time of {_ROUNDS}",
        ("File", "Decoding, ms", "Against", "Analysis, ms", "Against pHash"),
        rows,
    )


def _made_files(options: Options) -> Path:
    folder = options.cache / "decoding"
    if not (folder / "message.png").exists():
        folder.mkdir(exist_ok=True)
        photo = Image.open(min((options.data / "photos/camera").glob("*.jpg")))
        noise = np.random.default_rng(0).integers(0, 256, (*_SCAN[::-1], 3), np.uint16)
        scan = np.asarray(photo.resize(_SCAN), np.uint16) * 256 + noise
        tifffile.imwrite(folder / "plain.tif", scan)
        tifffile.imwrite(
            folder / "lzw.tif", scan, compression="lzw", predictor=True, rowsperstrip=2
        )
        photo.thumbnail((1280, 1280))
        for ending in ("jpg", "webp", "png"):
            photo.save(folder / f"message.{ending}", quality=75)
    return folder


def _least_time(decode: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(_ROUNDS):
        start = time.process_time()
        decode(path)
        times.append(time.process_time() - start)
    return min(times)


def _analyse(path: Path) -> object:
    return analyse(AnalysisJob(path, "full"))


def _phash(path: Path) -> object:
    if path.suffix != ".dng":
        return imagehash.phash(Image.open(path))
    with rawpy.imread(str(path)) as raw:
        return imagehash.phash(Image.fromarray(raw.postprocess(half_size=True)))


def _reduced(pixels: np.ndarray) -> np.ndarray:
    scale = 256 / min(pixels.shape[:2])
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _by_libheif(path: Path) -> object:
    return _reduced(np.asarray(pillow_heif.open_heif(path)))


def _by_rawpy(path: Path) -> object:
    with rawpy.imread(str(path)) as raw:
        return _reduced(raw.postprocess(half_size=True))


def _by_tifffile(path: Path) -> object:
    return _reduced(tifffile.imread(path, maxworkers=1))


def _by_pillow(path: Path) -> object:
    with Image.open(path) as image:
        scale = 256 / min(image.size)
        image.thumbnail((image.width * scale, image.height * scale), Image.Resampling.BOX, 1)
        return np.asarray(image)
