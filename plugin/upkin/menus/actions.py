"""What a host's menu entries do."""

from collections.abc import Sequence
from pathlib import Path

from upkin import Library, PhotoError, Record, UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.progress import Collector
from upkin.hosts.gallery import Gallery
from upkin.hosts.notify import notify
from upkin.hosts.registry import GALLERIES, gallery_named
from upkin.photos.paths import all_canonical

_IN_A_SIDECAR = {
    False: "Turned, in a sidecar, which galleries read. To have it show here too, open Upkin and "
    "write the turns into the files.",
    True: "Turned back.",
}


def run_action(host_name: str, action_id: str, selection: Sequence[Path]) -> str | None:
    """Tells the user, and returns, whatever the result will not say for itself."""
    # A file manager is no gallery: it shows neither matches nor a turn in a sidecar.
    known = {kind.application.name for kind in GALLERIES}
    host = gallery_named(host_name) if host_name in known else None
    try:
        with Library() as library:
            message = _run(library, host_name, host, action_id, selection)
    except (UpkinError, OSError) as error:
        notify(str(error))
        raise
    if message:
        notify(message)
    return message


def _run(
    library: Library, name: str, host: Gallery | None, action_id: str, selection: Sequence[Path]
) -> str | None:
    action = next((each for each in load_manifest().actions if each.id == action_id), None)
    if not action:
        raise UpkinError(f"This menu entry is out of date. Run `upkin install {name}` again.")
    selected = [path.absolute() for path in selection]
    photos = all_canonical(map(host.selected_photo, selected) if host else selected)
    if action.selection == "one":
        photos = photos[:1]
    if action.command == "similar":
        return _show_similar(library, host, photos[0])
    undo = action.command == "undo"
    try:
        return _turn(library, photos, undo) or (None if host else _IN_A_SIDECAR[undo])
    finally:
        if host:
            host.redraw(selection)


def _show_similar(library: Library, host: Gallery | None, photo: Path) -> str | None:
    if not host or not host.shows_photos:
        library.review(similar_to=photo)
        return None
    try:
        matches = library.similar(photo)
    except PhotoError as error:
        raise UpkinError(f"Cannot read {photo.name}: {error}") from error
    if not matches:
        return "There is no other photo in the index yet."
    host.show_photos([photo, *(Path(match.path) for match in matches)])
    return None


def _turn(library: Library, photos: Sequence[Path], undo: bool) -> str | None:
    heard = Collector()
    if undo:
        records = library.undo(photos, progress=heard)
    else:
        # Whoever picks out one photo has looked at it, so there the best guess is worth making.
        alone = len(photos) == 1 and photos[0].is_file()
        records = library.apply(photos, doubtful=alone, progress=heard)
    causes = ((Path(each.path).name, each.error or each.sidecar_error) for each in records)
    if problems := heard.messages + [f"{name}: {cause}" for name, cause in causes if cause]:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise UpkinError(problems[0] + more)
    if owners := {record.pending for record in records if record.pending}:
        return f"{min(owners)} owns these photos, so the change shows there and not here."
    left = [record for record in records if "turn" not in record.changed]
    if not left:
        return None
    turned = len(records) - len(left)
    if undo:
        return None if turned else "Nothing to undo: Upkin has not turned these photos."
    done = f"Turned {turned} of {len(records)} photos." if turned else "Nothing was turned."
    return f"{done} {_reason(left)}".strip()


def _reason(left: Sequence[Record]) -> str:
    if doubtful := sum(record.status == "unsure" and record.turn != 0 for record in left):
        return f"Upkin is in doubt about {doubtful}. Select one alone to take the best guess."
    if any(record.decided in ("turned", "dismissed") for record in left):
        return "Where you have turned a photo or declined a turn, your choice stands."
    return "Upkin sees nothing else to turn."
