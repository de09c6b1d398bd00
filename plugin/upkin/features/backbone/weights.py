"""Getting the backbone's weights, and building the model in the cache, once.

Only this module uses the network, and only while the cache holds no sound model.
"""

import hashlib
import os
import shutil
import sys
import zlib
from pathlib import Path

from filelock import FileLock

from upkin.atomic import write_atomically
from upkin.errors import UpkinError
from upkin.features.backbone.shape import VERSION
from upkin.locations import cache_folder

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
_OTHER_WAYS = (
    f"Or fetch {_ADDRESS} on another machine and name its folder with --weights FOLDER, "
    "or use --engine classic, which needs no download."
)


def prepare(folder: Path | None = None) -> Path:
    """The built model. If there is none, build it from the weights in `folder` or on the hub."""
    from upkin.features.runtime import accelerators

    quantised = not accelerators()  # accelerators have no kernels for these int8 operators
    name = f"{VERSION}-{'int8' if quantised else 'float'}"
    cache = cache_folder() / "backbone"
    try:
        if model := _sound_model(cache, name):
            return model
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            return _sound_model(cache, name) or _build(cache, name, folder, quantised)
    except OSError as error:
        raise UpkinError(
            f"Cannot keep the model in {cache}: {error.strerror or error}. "
            "Make that folder writable, with 200 MB free, or use --engine classic."
        ) from error


def _sound_model(cache: Path, name: str) -> Path | None:
    """A model's name holds its checksum: damaged weights would load, and give wrong verdicts."""
    for model in cache.glob(f"{name}-*.onnx"):
        if model.name == _file_name(name, model.read_bytes()):
            return model
    return None


def _file_name(name: str, content: bytes) -> str:
    return f"{name}-{zlib.crc32(content):08x}.onnx"


def _build(cache: Path, name: str, folder: Path | None, quantised: bool) -> Path:
    from safetensors.numpy import load

    from upkin.features.backbone.graph import build_model

    weights = _read(folder) if folder else _download(cache / "download")
    content = build_model(load(weights), quantised=quantised).SerializeToString()
    model = cache / _file_name(name, content)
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

    print(f"Downloading {REPOSITORY} (88 MB), for the first run only.", file=sys.stderr)
    try:
        # Offline this fails at once, where the download itself would keep retrying.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION), token=False)
        path = hub.hf_hub_download(
            REPOSITORY, FILE, revision=REVISION, local_dir=scratch, token=False
        )
        weights = Path(path).read_bytes()
    except Exception as error:  # the hub's two transports have no base class in common
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UpkinError(
            f"Cannot download the model: {cause}. Try again when online. {_OTHER_WAYS}"
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if hashlib.sha256(weights).hexdigest() != SHA256:
        raise UpkinError(f"The model was damaged in the download. Try again. {_OTHER_WAYS}")
    return weights
