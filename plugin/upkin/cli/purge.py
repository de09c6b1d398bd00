"""`upkin purge`."""

import sys

import click

from upkin.cli.hosts import require_hosts_closed, uninstall_everything
from upkin.cli.output import count, say
from upkin.cli.report import Report
from upkin.core.errors import UpkinError


@click.command()
@click.option(
    "--keep-turns/--undo-turns", default=None, help="What becomes of applied turns. Default: ask."
)
@click.option("--yes", is_flag=True, help="Do not ask whether to go ahead.")
def purge(keep_turns: bool | None, yes: bool) -> None:
    """Remove all that Upkin ever wrote: tags, its sidecars, host files, the index and the model.

    Your photos stay, and so does whatever you or other programs put in sidecars.
    """
    from upkin.hosts.darktable.farewell import leave_farewell
    from upkin.hosts.installation import load_installation
    from upkin.library.library import open_library
    from upkin.review.address import remove_review_files
    from upkin.setup import purge as stages

    require_hosts_closed()
    with open_library() as library, Report(False, lambda record: False) as report:
        for folder in stages.missing_folders(library):
            say(f"{folder} is not there. If its drive is unplugged, its sidecars keep our tags.")
        turns = len(library.journal.turns())
        if keep_turns is None:
            keep_turns = not turns or _ask(
                f"Keep the {count(turns, 'turn')} that Upkin applied?", True
            )
        if not (yes or _ask("Remove Upkin's tags, sidecars, index and your decisions?", False)):
            raise UpkinError("Nothing was removed.")

        _stop_watching()
        remove_review_files()
        undoing = {} if keep_turns else stages.undoing_in_hosts(library)
        cleaned = stages.clean_sidecars(library, report, keep_turns=keep_turns)
    say(f"Cleaned or removed {count(cleaned, 'sidecar')}.")
    if report.failed:
        say("The index is kept, so that upkin purge can finish once those sidecars are in order.")
        sys.exit(1)
    darktable = load_installation("darktable")
    for line in (*uninstall_everything(), *leave_farewell(darktable, undoing)):
        say(line)
    stages.remove_own_files()
    say("Removed the index, the journal, the settings and the model.")


def _ask(question: str, default: bool) -> bool:
    try:
        return click.confirm(question, default=default, err=True)
    except click.Abort:
        raise UpkinError(
            "Nothing was removed. Without a prompt, give --yes with --keep-turns or --undo-turns."
        ) from None


def _stop_watching() -> None:
    from upkin.library.watcher_lock import watcher_is_running
    from upkin.setup.service.control import remove_service

    for line in remove_service():
        say(line)
    if watcher_is_running():
        raise UpkinError("A watcher is running, and would write the tags again. Stop it first.")
