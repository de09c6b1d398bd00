"""Getting the backbone's weights, and building the model in the cache, once.

Only this module uses the network, and only while the cache holds no sound model.
"""

import contextlib
import errno
import hashlib
import os
import shutil
import sys
import warnings
import zlib
from collections.abc import Iterable
from functools import partial, reduce
from pathlib import Path

from filelock import FileLock

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.locations import cache_folder
from upkin.features.backbone.shape import REPOSITORY, REVISION, VERSION

FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
_OTHER_WAYS = (
    f"Or fetch {_ADDRESS} on another machine and name its folder with --weights FOLDER, "
    "or use --engine classic, which needs no download."
)


def prepare(folder: Path | None = None) -> Path:
    """The built model. If there is none, build it from the weights in `folder` or on the hub."""
    if model := built_model():
        return model
    cache = _cache()
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            return built_model() or _build(
                _read(folder) if folder else _download(cache / "download")
            )
    except OSError as error:
        raise UpkinError(
            f"Cannot keep the model in {cache}: {error.strerror or error}. "
            "Make that folder writable, with 200 MB free, or use --engine classic."
        ) from error


def built_model() -> Path | None:
    """The model in the cache, if it is there and sound. Damaged weights would load, and mislead."""
    with contextlib.suppress(OSError):
        for model in _cache().glob(f"{VERSION}-*.onnx"):
            with model.open("rb") as file:
                if model.name == _file_name(iter(partial(file.read, 2**18), b"")):
                    return model
    return None


def _cache() -> Path:
    return cache_folder() / "backbone"


def _quantised() -> bool:
    """Accelerators have no kernels for the int8 operators, and get the model in float."""
    from upkin.features.runtime import accelerators

    return not accelerators()


def _file_name(parts: Iterable[bytes]) -> str:
    checksum = reduce(lambda so_far, part: zlib.crc32(part, so_far), parts, 0)
    return f"{VERSION}-{'int8' if _quantised() else 'float'}-{checksum:08x}.onnx"


def _build(weights: bytes) -> Path:
    from safetensors.numpy import load

    from upkin.features.backbone.graph import build_model

    content = build_model(load(weights), quantised=_quantised()).SerializeToString()
    model = _cache() / _file_name([content])
    write_atomically(model, content)
    return model


def _read(folder: Path) -> bytes:
    path = folder if folder.is_file() else folder / FILE
    try:
        weights = path.read_bytes()
    except OSError as error:
        raise UpkinError(
            f"Cannot read {path}: {error.strerror}. --weights needs a folder with {_ADDRESS} in it."
        ) from error
    if hashlib.sha256(weights).hexdigest() != SHA256:
        raise UpkinError(f"{path} is damaged or is another model. Replace it with {_ADDRESS}")
    return weights


def _download(scratch: Path) -> bytes:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    warnings.filterwarnings("ignore", "Not enough free disk space")
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed download has left
    print(f"Downloading {REPOSITORY} (88 MB), for the first run only.", file=sys.stderr)
    try:
        # Offline this fails at once, where the download itself would keep retrying.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION), token=False)
        path = hub.hf_hub_download(
            REPOSITORY, FILE, revision=REVISION, local_dir=scratch, token=False
        )
        weights = Path(path).read_bytes()
    except Exception as error:  # the hub's two transports have no base class in common
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UpkinError(
            f"Cannot download the model: {cause}. Try again when online. {_OTHER_WAYS}"
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if hashlib.sha256(weights).hexdigest() != SHA256:
        raise UpkinError(f"The model was damaged in the download. Try again. {_OTHER_WAYS}")
    return weights
