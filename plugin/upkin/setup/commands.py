"""Install and uninstall from start to end: the gallery, the model and the service."""

from collections.abc import Sequence
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.settings import Settings, save_settings
from upkin.hosts.desktop.launcher import LAUNCHER
from upkin.hosts.installation import load_installation
from upkin.hosts.registry import watched
from upkin.orientation import engines
from upkin.photos.paths import canonical
from upkin.setup import installer
from upkin.setup.service.control import install_service, is_needed, remove_service


def find_hosts() -> dict[str, str]:
    """The galleries and file managers that this computer has: their titles, by name."""
    return {host.name: host.title for host in installer.SETUPS if host.application.is_present()}


def install(
    name: str,
    settings: Settings,
    *,
    folders: Sequence[Path],
    config: Path | None,
    library: Path | None,
) -> list[str]:
    host = installer.setup_named(name)
    lines = installer.install(
        host, load_manifest(), config=config, folders=folders, library=library
    ) or [f"{host.title}'s files and settings are as they should be."]
    installation = load_installation(host.name)
    assert installation
    if host is not LAUNCHER:
        lines += installer.install(LAUNCHER, load_manifest())
    lines += _fetch_model(settings)
    for gallery in watched():
        if gallery.name == host.name:
            lines += [f"Watching {folder}" for folder in gallery.folders] + install_service()
    for finding in host.diagnose(installation):
        if finding.level != "ok":
            lines += [finding.text, *([f"  {finding.remedy}"] if finding.remedy else [])]
    return [*lines, f"Upkin is set up in {host.title}."]


def uninstall(name: str) -> list[str]:
    host = installer.setup_named(name)
    was_installed = load_installation(host.name) is not None
    used_watcher = any(gallery.name == host.name for gallery in watched())
    lines = installer.uninstall(host) or [f"Upkin is not installed in {host.title}."]
    if [each for each in installer.SETUPS if load_installation(each.name)] == [
        LAUNCHER
    ] and was_installed:
        lines += installer.uninstall(LAUNCHER)
    return lines + remove_service() if used_watcher and not is_needed() else lines


def start_watching(folders: Sequence[Path], settings: Settings, *, xmp: bool) -> list[str]:
    if strays := [folder for folder in folders if not folder.is_dir()]:
        raise UpkinError(f"{strays[0]} is not a folder.")
    if folders:
        together = dict.fromkeys([*settings.folders, *map(canonical, folders)])
        save_settings({"folders": list(map(str, together))})
    if not is_needed():
        raise UpkinError("There is no folder to watch. Name one: upkin service install FOLDER")
    if xmp:
        save_settings({"xmp": True})
    return _fetch_model(settings) + install_service()


def _fetch_model(settings: Settings) -> list[str]:
    """Fetch it while there is a terminal for the progress bar, and for a failure."""
    try:
        engines.prepare_engine(settings.engine, settings.weights)
    except UpkinError as error:
        return [f"The model is not here yet; the first photo will try for it again. {error}"]
    return []
