"""`upkin service install`, `remove` and `status`."""

from pathlib import Path
from typing import Annotated

import typer

from upkin.cli.hosts import fetch_model, show_findings
from upkin.cli.output import show
from upkin.errors import UpkinError
from upkin.photos.names import canonical
from upkin.settings import load_settings, save_settings

app = typer.Typer(no_args_is_help=True, help="Run the watcher in the background, from each login.")


@app.command()
def install(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="Folders to add to the watched ones."),
    ] = None,
    xmp: Annotated[
        bool, typer.Option("--xmp", help="Turn on the setting that writes tags to sidecars.")
    ] = False,
) -> None:
    """Set the service up for your user, and start it."""
    from upkin.watch.service.control import install_service, is_needed

    if strays := [folder for folder in folders or () if not folder.is_dir()]:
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


@app.command()
def remove() -> None:
    """Stop the service and remove it. The settings, the index and all tags stay."""
    from upkin.watch.service.control import remove_service

    for line in remove_service() or ["No service is installed."]:
        show(line)


@app.command()
def status() -> None:
    """Say whether the service is running. Exit status 1 if it should be and is not."""
    from upkin.watch.service.control import service_findings

    show_findings(service_findings())
