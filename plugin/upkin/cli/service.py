"""`upkin service install`, `remove` and `status`."""

from collections.abc import Sequence
from pathlib import Path

import click

from upkin.cli import options
from upkin.cli.hosts import fetch_model, show_findings
from upkin.cli.output import show
from upkin.core.errors import UpkinError
from upkin.core.settings import load_settings, save_settings
from upkin.photos.paths import canonical


@click.group()
def service() -> None:
    """Run the watcher in the background, from each login."""


@service.command()
@options.folders
@click.option("--xmp", is_flag=True, help="Turn on the setting that writes tags to sidecars.")
def install(folders: Sequence[Path], xmp: bool) -> None:
    """Add folders to the watched ones, set the service up, and start it."""
    from upkin.setup.service.control import install_service, is_needed

    if strays := [folder for folder in folders if not folder.is_dir()]:
        raise UpkinError(f"{strays[0]} is not a folder.")
    if folders:
        together = dict.fromkeys([*load_settings().folders, *map(canonical, folders)])
        save_settings({"folders": list(map(str, together))})
    if not is_needed():
        raise UpkinError("There is no folder to watch. Name one: upkin service install FOLDER")
    if xmp:
        save_settings({"xmp": True})
    for line in [*fetch_model(), *install_service()]:
        show(line)


@service.command()
def remove() -> None:
    """Stop the service and remove it. The settings, the index and all tags stay."""
    from upkin.setup.service.control import remove_service

    for line in remove_service() or ["No service is installed."]:
        show(line)


@service.command()
def status() -> None:
    """Say whether the service is running. Exit status 1 if it should be and is not."""
    from upkin.setup.service.control import service_findings

    show_findings(service_findings())
