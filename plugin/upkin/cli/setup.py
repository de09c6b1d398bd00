"""`upkin install`, `uninstall`, `doctor`, `service` and `purge`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from upkin import Library, UpkinError
from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.cli.report import Report
from upkin.core.wording import count
from upkin.hosts.setup import Finding


@click.command()
@click.argument("name", metavar="[HOST]", required=False)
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
@click.option("--yes", is_flag=True, help="With no HOST: install into all that are found.")
def install(
    name: str | None,
    folders: Sequence[Path],
    config_dir: Path | None,
    library: Path | None,
    yes: bool,
) -> None:
    """Put Upkin into your galleries, your file manager and your list of applications.

    With no HOST, it offers those that it finds. HOST is darktable, digikam, geeqie, nautilus,
    dolphin, thunar, gthumb, explorer or launcher. Close a gallery first. Run it again after
    moving Upkin.
    """
    upkin = Library()
    if name:
        _show_all(upkin.install(name, folders=folders, config_dir=config_dir, library=library))
        return
    if config_dir or library:
        raise UpkinError("--config-dir and --library are for one gallery. Name it.")
    found, failed = upkin.find_hosts(), False
    show(f"Found {', '.join(found.values()) or 'no gallery or file manager that Upkin knows'}.")
    try:
        chosen = [
            name
            for name, title in found.items()
            if yes or click.confirm(f"Put Upkin into {title}?", default=True, err=True)
        ]
    except click.Abort:
        commands = ", ".join(f"`upkin install {name}`" for name in found)
        raise UpkinError(f"Nothing was installed. Give --yes for all, or run {commands}.") from None
    for name in chosen or ["launcher"]:
        try:
            _show_all(upkin.install(name, folders=folders))
        except UpkinError as error:
            say(str(error))
            failed = True
    if failed:
        sys.exit(1)


@click.command()
@click.argument("name", metavar="HOST")
def uninstall(name: str) -> None:
    """Take Upkin out of a gallery and restore its settings. Tags and turns stay."""
    _show_all(Library().uninstall(name))


@click.command()
@options.json
def doctor(as_json: bool) -> None:
    """Check the settings, the model, the index, the service and each gallery.

    It changes nothing. Exit status 1 means that something is wrong; the fix is printed with it.
    """
    _show_findings(Library().doctor(), as_json)


@click.group()
def service() -> None:
    """Run the watcher in the background, from each login."""


@service.command("install")
@options.folders
@click.option("--xmp", is_flag=True, help="Turn on the setting that writes tags to sidecars.")
def install_service(folders: Sequence[Path], xmp: bool) -> None:
    """Add folders to the watched ones, set the service up, and start it."""
    _show_all(Library().install_service(folders, xmp=xmp))


@service.command()
def remove() -> None:
    """Stop the service and remove it. The settings, the index and all tags stay."""
    _show_all(Library().remove_service() or ["No service is installed."])


@service.command()
def status() -> None:
    """Say whether the service is running. Exit status 1 if it should be and is not."""
    _show_findings(Library().service_status())


@click.command()
@click.option(
    "--keep-turns/--undo-turns", default=None, help="What becomes of applied turns. Default: ask."
)
@click.option("--yes", is_flag=True, help="Do not ask whether to go ahead.")
@click.option("--force", is_flag=True, help="Give up turns and sidecars that are out of reach.")
def purge(keep_turns: bool | None, yes: bool, force: bool) -> None:
    """Remove all that Upkin ever wrote: tags, its sidecars, host files, the index and the model.

    Your photos stay, and so does whatever you or other programs put in sidecars.
    """
    library = Library()
    plan = library.plan_purge()
    for line in plan.out_of_reach if force or not yes else ():
        say(line)
    if keep_turns is None:
        question = f"Keep the {count(plan.turns, 'turn')} that Upkin applied?"
        keep_turns = not plan.turns or _ask(question, True)
    if not (yes or _ask("Remove Upkin's tags, sidecars, index and your decisions?", False)):
        raise UpkinError("Nothing was removed.")
    with Report(False, lambda record: False) as report:
        if not library.purge(keep_turns=keep_turns, force=force, progress=report):
            sys.exit(1)


def _ask(question: str, default: bool) -> bool:
    try:
        return click.confirm(question, default=default, err=True)
    except click.Abort:
        raise UpkinError(
            "Nothing was removed. Without a prompt, give --yes with --keep-turns or --undo-turns."
        ) from None


def _show_findings(findings: Sequence[Finding], as_json: bool = False) -> None:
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
