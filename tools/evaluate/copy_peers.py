"""Other tools that find copies. Each gives a distance between every two files."""

import base64
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import czkawka
import imagehash
import numpy as np
import pdqhash
from numpy.typing import NDArray
from PIL import Image

IMAGEDEDUP_PYTHON = "IMAGEDEDUP_PYTHON"
"""The variable that names a Python with imagededup and timm, if this one lacks them."""

Encoder = Callable[[Path, Path], object]
"""Saves, for the files of a folder in the order of their names, (files, variants, values)."""


def peers() -> dict[str, Encoder]:
    found = {
        "pdqhash, 8 hashes": _hashes(lambda i: pdqhash.compute_dihedral(np.asarray(i))[0]),
        "imagehash pHash": _hashes(lambda image: [imagehash.phash(image).hash.ravel()]),
        "imagehash dHash": _hashes(lambda image: [imagehash.dhash(image).hash.ravel()]),
        "czkawka": _czkawka,
    }
    if shutil.which("findimagedupes"):
        found["findimagedupes"] = _findimagedupes
    else:
        print("findimagedupes is left out, as it is not installed.", file=sys.stderr)
    return found | {"imagededup CNN": imagededup} if has_imagededup() else found


def has_imagededup() -> bool:
    if IMAGEDEDUP_PYTHON in os.environ or find_spec("imagededup"):
        return True
    print(f"imagededup is left out. To include it, set {IMAGEDEDUP_PYTHON}.", file=sys.stderr)
    return False


def distances(name: str, encode: Encoder, folders: Sequence[Path], cache: Path) -> NDArray[Any]:
    """(files, files): one less the cosine, which for hashes goes with the Hamming distance."""
    parts = []
    for folder in folders:
        if not (saved := cache / f"{name}, {folder.name}.npy").exists():
            encode(folder, saved)
        rows = np.load(saved).astype(np.float32)
        parts.append(rows.reshape(len(rows), -1, rows.shape[-1]))
    vectors = np.concatenate(parts)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    cosines = np.max([vectors[:, 0] @ variant.T for variant in vectors.swapaxes(0, 1)], axis=0)
    return (1 - np.maximum(cosines, cosines.T)).round(6)


def _hashes(bits_of: Callable[[Image.Image], Any]) -> Encoder:
    def encode(folder: Path, out: Path) -> None:
        bits = [bits_of(Image.open(file).convert("RGB")) for file in sorted(folder.iterdir())]
        np.save(out, np.where(bits, 1, -1).astype(np.int8))

    return encode


def _czkawka(folder: Path, out: Path) -> None:
    finder = czkawka.ImageSimilarity()
    _save_base64([finder.hash_image(file) for file in sorted(folder.iterdir())], out)


def _findimagedupes(folder: Path, out: Path) -> None:
    files = sorted(map(str, folder.iterdir()))
    command = ["findimagedupes", "--no-compare", "--verbosity=fingerprint", *files]
    lines = subprocess.check_output(command, text=True).splitlines()
    found = {file: code for code, file in (line.split(maxsplit=1) for line in lines)}
    _save_base64([found[file] for file in files], out)


def _save_base64(hashes: Sequence[str], out: Path) -> None:
    data = [np.frombuffer(base64.b64decode(f"{each}=="), np.uint8) for each in hashes]
    np.save(out, np.where(np.unpackbits(data, axis=1), 1, -1).astype(np.int8))


def imagededup(folder: Path, out: Path) -> float:
    """Returns the processor time that encoding took."""
    python = os.environ.get(IMAGEDEDUP_PYTHON, sys.executable)
    script = Path(__file__).with_name("imagededup_cnn.py")
    return float(subprocess.check_output([python, "-P", script, folder, out]).split()[-1])
