"""Taking a split back. Its prints are set aside like spare copies, as no photo is deleted."""

from collections.abc import Iterator, Sequence

from upkin.core.errors import PhotoError, SidecarError
from upkin.core.progress import Record
from upkin.library.history import Step
from upkin.metadata.sidecar import open_sidecar
from upkin.metadata.sidecar_names import find_sidecar
from upkin.photos.content import content_key
from upkin.splitting.pages import Cuts
from upkin.sync.undo import Undoing, Undone
from upkin.tidying.moves import Mover, moving, set_file_aside
from upkin.tidying.results import Stays


def undo_split(context: Undoing, steps: Sequence[Step]) -> Iterator[Undone]:
    cuts = Cuts(context.library)
    with moving(context.library, context.settings) as mover:
        for step in steps:
            try:
                outcome = _undo(context, cuts, mover, step)
            except (OSError, PhotoError, SidecarError, Stays) as error:
                outcome = Undone(step, failed=str(getattr(error, "strerror", None) or error))
            yield outcome


def _undo(context: Undoing, cuts: Cuts, mover: Mover, step: Step) -> Undone:
    if not (path := cuts.locate(step)):
        return Undone(step) if step.path.parent.is_dir() else context.missing(step)
    if content_key(path).hex() != step.data["written"]:
        return Undone(step, left="it has been changed since")
    if find_sidecar(path).read and not open_sidecar(path).only_ours:
        return Undone(step, left="it has a sidecar of yours")
    if not context.dry_run:
        set_file_aside(mover, path, step.content)
    return Undone(step, Record(str(path), "upright", 0, 1.0, changed=("file", "aside")))
