"""Arguments and options that several commands share."""

from pathlib import Path

import click

from upkin.orientation.engines import ENGINES

PATH = click.Path(path_type=Path, readable=False)
"""Unchecked, so that one bad path among several is that photo's error alone."""

paths = click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
folders = click.argument("folders", metavar="[FOLDER]...", type=PATH, nargs=-1)
json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object per line, for scripts."
)
xmp = click.option("--xmp", is_flag=True, help="Write tags to XMP sidecars beside the photos.")
dry_run = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and touch no file or tag."
)
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Workers. Default: one for each core."
)
engine = click.option(
    "--engine",
    type=click.Choice(ENGINES),
    help="full (the default) is the most accurate, and downloads an 88 MB model once. "
    "classic and wavelet need no download.",
)
weights = click.option(
    "--weights",
    type=PATH,
    metavar="FOLDER",
    help="Read the model from this folder instead of the network.",
)
