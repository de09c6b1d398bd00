"""The three engines by name. Light to import: numpy and the models load with an engine."""

from __future__ import annotations

import functools
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from upkin.core.errors import UpkinError
from upkin.core.locations import bundled
from upkin.features.backbone.shape import VERSION as BACKBONE_VERSION

if TYPE_CHECKING:
    from upkin.orientation.engine import Engine

ENGINES = ("full", "classic", "wavelet")
WRITING = "writing.onnx"
"""The model that all of them share."""


@functools.cache
def model_version(engine: str) -> str:
    """Changes whenever the engine's models do."""
    _check_name(engine)
    checksum = zlib.crc32(BACKBONE_VERSION.encode()) if engine == "full" else 0
    for file in [*sorted(bundled("models").glob(f"{engine}*")), bundled("models") / WRITING]:
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return f"{checksum:08x}"


def prepare_engine(engine: str, weights_folder: Path | None = None) -> None:
    """Fetch and build what the engine lacks. Call it before workers start, to fail only once."""
    _check_name(engine)
    if engine == "full":
        from upkin.features.backbone.weights import prepare

        prepare(weights_folder)


@functools.cache
def load_engine(engine: str) -> Engine:
    from upkin.features.backbone.network import Backbone
    from upkin.features.backbone.weights import prepare
    from upkin.orientation.engine import Engine

    _check_name(engine)
    return Engine(engine, bundled("models"), Backbone(prepare()) if engine == "full" else None)


def _check_name(engine: str) -> None:
    if engine not in ENGINES:
        raise UpkinError(f"There is no engine {engine!r}. Choose one of {', '.join(ENGINES)}.")
