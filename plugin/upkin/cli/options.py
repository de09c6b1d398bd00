"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from upkin.orientation.engines import ENGINES

EngineName = StrEnum("EngineName", ENGINES)  # type: ignore[misc]

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders or photos.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per line, for scripts.")]
Xmp = Annotated[bool, typer.Option("--xmp", help="Write tags to XMP sidecars beside the photos.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would change, and write no sidecar or tag.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Workers. Default: one for each core."),
]
Engine = Annotated[
    EngineName | None,
    typer.Option(
        help="full (the default) is the most accurate, and downloads an 88 MB model once. "
        "classic and wavelet need no download.",
    ),
]
Weights = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Read the model from this folder instead of the network."),
]
