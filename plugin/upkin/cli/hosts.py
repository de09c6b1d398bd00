"""`upkin install`, `uninstall` and `doctor`, and the command that menu entries run."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.settings import load_settings

if TYPE_CHECKING:
    from upkin.hosts.host import Finding


@click.command()
@click.argument("name", metavar="HOST")
@click.option(
    "--folder",
    "folders",
    type=options.PATH,
    multiple=True,
    metavar="FOLDER",
    help="The import folder; repeat it for several. Default: digiKam's collections, "
    "or your pictures folder for Geeqie.",
)
@click.option(
    "--config-dir",
    type=options.PATH,
    metavar="FOLDER",
    help="Its configuration, if not in a usual place.",
)
@click.option(
    "--library",
    type=options.PATH,
    metavar="FILE",
    help="Its database, if you name one when you start it.",
)
def install(
    name: str, folders: Sequence[Path], config_dir: Path | None, library: Path | None
) -> None:
    """Put Upkin into darktable, geeqie or digikam: tags on import, and entries in its menu.

    Close the gallery first. Run it again after upgrading or moving Upkin.
    """
    from upkin.hosts.installation import load_installation
    from upkin.hosts.registry import host_named, watched
    from upkin.setup import installer
    from upkin.setup.service.control import install_service

    host = host_named(name)
    load_settings()  # a mistake in the file should stop us before the first change
    changes = installer.install(
        host, load_manifest(), config=config_dir, folders=folders, library=library
    )
    _show_all(changes or [f"{host.title}'s files and settings are as they should be."])
    installation = load_installation(host.name)
    assert installation
    _show_all(fetch_model())
    if (host, installation) in watched():
        _show_all([f"Watching {folder}" for folder in host.folders(installation)])
        _show_all(install_service())
    for finding in host.diagnose(installation):
        if finding.level != "ok":
            _show_all([finding.text, *([f"  {finding.remedy}"] if finding.remedy else [])])
    show(f"Upkin is set up in {host.title}.")


@click.command()
@click.argument("name", metavar="HOST")
def uninstall(name: str) -> None:
    """Take Upkin out of a gallery and restore its settings. Tags and turns stay."""
    from upkin.hosts.registry import host_named, watched
    from upkin.setup import installer
    from upkin.setup.service.control import is_needed, remove_service

    host = host_named(name)
    used_watcher = any(each is host for each, _ in watched())
    _show_all(installer.uninstall(host) or [f"Upkin is not installed in {host.title}."])
    if used_watcher and not is_needed():
        _show_all(remove_service())


@click.command()
@options.json
def doctor(as_json: bool) -> None:
    """Check the settings, the model, the index, the service and each gallery.

    It changes nothing. Exit status 1 means that something is wrong; the fix is printed with it.
    """
    from upkin.setup.diagnosis import diagnose_hosts
    from upkin.setup.doctor import own_findings
    from upkin.setup.service.control import service_findings

    findings = own_findings() + diagnose_hosts(load_manifest())
    with contextlib.suppress(UpkinError):  # a damaged install record, which is listed already
        findings += service_findings()
    show_findings(findings, as_json)


@click.command()
@click.argument("action_id")
@options.paths
@click.option("--host", "name", required=True)
def action(action_id: str, paths: Sequence[Path], name: str) -> None:
    """Run one of the manifest's actions for a gallery's menu, which has no terminal."""
    from upkin.hosts.notify import notify
    from upkin.hosts.registry import host_named
    from upkin.menus.actions import run_action
    from upkin.review.launch import open_review

    host = host_named(name)
    try:
        message = run_action(host, action_id, paths, lambda photo: open_review(similar_to=photo))
    except (UpkinError, OSError) as error:
        host.report_failure(str(error))
        raise
    if message:
        say(message)
        notify(message)


def require_hosts_closed() -> None:
    from upkin.hosts.registry import installed
    from upkin.hosts.running import require_closed

    for host, installation in installed():
        require_closed(host, installation.config)


def uninstall_everything() -> list[str]:
    """Remove the service and take Upkin out of every gallery. Returns a line for each change."""
    from upkin.hosts.registry import HOSTS
    from upkin.setup import installer
    from upkin.setup.service.control import remove_service

    require_hosts_closed()
    return remove_service() + [line for host in HOSTS for line in installer.uninstall(host)]


def fetch_model() -> list[str]:
    """Fetch it while there is a terminal for the progress bar, and for a failure."""
    from upkin.orientation.engines import prepare_engine

    settings = load_settings()
    try:
        prepare_engine(settings.engine, settings.weights)
    except UpkinError as error:
        return [f"The model is not here yet; the first photo will try for it again. {error}"]
    return []


def show_findings(findings: "Sequence[Finding]", as_json: bool = False) -> None:
    """Print them, and exit with status 1 if one is a fault."""
    for finding in findings:
        if as_json:
            show_json(vars(finding))
        else:
            show(f"{finding.level:<5} {finding.text}")
            _show_all([f"      {finding.remedy}"] if finding.remedy else [])
    if any(finding.level == "fault" for finding in findings):
        sys.exit(1)


def _show_all(lines: Sequence[str]) -> None:
    for line in lines:
        show(line)
