"""Other tools that find copies. Each gives a distance between every two files."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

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
    }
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


def imagededup(folder: Path, out: Path) -> float:
    """Returns the processor time that encoding took."""
    python = os.environ.get(IMAGEDEDUP_PYTHON, sys.executable)
    script = Path(__file__).with_name("imagededup_cnn.py")
    return float(subprocess.check_output([python, "-P", script, folder, out]).split()[-1])
