"""What a host's menu entries do."""

from collections.abc import Callable, Sequence
from pathlib import Path

from upkin.core.errors import PhotoError, UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.progress import Progress, Record
from upkin.core.settings import load_settings
from upkin.hosts.host import Host
from upkin.hosts.installation import load_installation
from upkin.library.library import open_library
from upkin.photos.paths import all_canonical


def run_action(
    host: Host, action_id: str, selection: Sequence[Path], review: Callable[[Path], None]
) -> str | None:
    """Returns what to tell the user, if the result will not speak for itself.

    `review` shows a photo's matches for a host that cannot.
    """
    action = next((each for each in load_manifest().actions if each.id == action_id), None)
    if not action:
        raise UpkinError(f"This menu entry is out of date. Run `upkin install {host.name}` again.")
    photos = all_canonical(host.selected_photo(path.absolute()) for path in selection)
    if action.selection == "one":
        photos = photos[:1]
    if action.command == "similar":
        return _show_similar(host, photos[0], review)
    try:
        return _turn(photos, undo=action.command == "undo")
    finally:
        if installation := load_installation(host.name):
            host.redraw(installation, selection)


def _show_similar(host: Host, photo: Path, review: Callable[[Path], None]) -> str | None:
    from upkin.indexing.similar import find_similar

    installation = load_installation(host.name)
    if not host.shows_matches or not installation:
        review(photo)
        return None
    settings = load_settings()
    try:
        with open_library() as library:
            found = find_similar(library.index, photo, count=settings.matches, settings=settings)
    except PhotoError as error:
        raise UpkinError(f"Cannot read {photo.name}: {error}") from error
    if not found.matches:
        return "There is no other photo in the index yet."
    host.show_matches(installation, [photo, *(match.path for match in found.matches)])
    return None


class _Results(Progress):
    def __init__(self) -> None:
        self.records: list[Record] = []
        self.problems: list[str] = []

    def record(self, record: Record) -> None:
        self.records.append(record)
        if cause := record.error or record.sidecar_error:
            self.problem(f"{Path(record.path).name}: {cause}")

    def problem(self, message: str) -> None:
        self.problems.append(message)

    note = problem


def _turn(photos: Sequence[Path], undo: bool) -> str | None:
    from upkin.indexing.scan import scan
    from upkin.sync.rules import Ask

    # Whoever picks out one photo has looked at it, so there the best guess is worth making.
    request = Ask.UNDO if undo else Ask.ACCEPT if len(photos) == 1 else Ask.APPLY
    results = _Results()
    with open_library() as library:
        scan(library, photos, load_settings(), results, request=request)
    if problems := results.problems:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise UpkinError(problems[0] + more)
    if owners := {record.pending for record in results.records if record.pending}:
        return f"{min(owners)} owns these photos, so the change shows there and not here."
    left = [record for record in results.records if "turn" not in record.changed]
    if not left:
        return None
    turned = len(results.records) - len(left)
    if undo:
        return None if turned else "Nothing to undo: Upkin has not turned these photos."
    done = f"Turned {turned} of {len(results.records)} photos." if turned else "Nothing was turned."
    return f"{done} {_reason(left)}".strip()


def _reason(left: Sequence[Record]) -> str:
    if doubtful := sum(record.status == "unsure" and record.turn != 0 for record in left):
        return f"Upkin is in doubt about {doubtful}. Select one alone to take the best guess."
    if any(record.decided in ("turned", "dismissed") for record in left):
        return "Where you have turned a photo or declined a turn, your choice stands."
    return "Upkin sees nothing else to turn."
