"""Taking back turns, dismissals, turns written into files, and what was said about groups."""

from collections.abc import Iterator, Sequence

from upkin import linking
from upkin.core.errors import PhotoError
from upkin.core.progress import Record
from upkin.library.history import Step
from upkin.library.photo import IndexedPhoto
from upkin.sync import embed
from upkin.sync.steps import restore_of
from upkin.sync.syncer import UNSTEADY, Syncer
from upkin.sync.undo import Undoing, Undone


def undo_turns(context: Undoing, steps: Sequence[Step]) -> Iterator[Undone]:
    syncer, found = _syncer(context), []
    for step in steps:
        if outcome := context.superseded(step, "turn", "embed", "tidy"):
            yield outcome
        elif photo := context.locate(step):
            found.append((step, photo.id))
        else:
            yield context.missing(step)
    tasks = syncer.sync_all((photo, restore_of(step.data)) for step, photo in found)
    for (step, _), task in zip(found, tasks, strict=True):
        yield _outcome(step, task.record)._replace(left=task.left)
    syncer.notify_hosts()


def undo_embeds(context: Undoing, steps: Sequence[Step]) -> Iterator[Undone]:
    syncer = _syncer(context)
    for step in steps:
        if outcome := context.superseded(step, "embed", "tidy"):
            yield outcome
        elif not (photo := context.locate(step)):
            yield context.missing(step)
        elif embed.is_overruled(photo, step):
            left = "another orientation has been written into the file since"
            yield Undone(step, syncer.sync(photo.id), left=left)
        else:
            yield _unembed(context, syncer, photo, step)
    syncer.notify_hosts()


def undo_choices(context: Undoing, steps: Sequence[Step]) -> Iterator[Undone]:
    """These are about pictures, so they are taken back also while a file is out of reach."""
    if not context.dry_run:
        linking.groups.take_back(context.library, steps)
    syncer = _syncer(context)
    for step in steps:
        photo = context.library.index.photos.at(step.path)
        yield Undone(step, syncer.sync(photo.id, in_scope=False) if photo else None)
    syncer.notify_hosts()


def _unembed(context: Undoing, syncer: Syncer, photo: IndexedPhoto, step: Step) -> Undone:
    try:
        written = embed.take_back(
            context.library, syncer.views, photo, step, dry_run=context.dry_run
        )
    except PhotoError as error:
        return Undone(step, failed=str(error))
    record = syncer.sync(photo.id)
    if record and written:
        record = record._replace(changed=(*record.changed, "file"))
    return _outcome(step, record)


def _outcome(step: Step, record: Record | None) -> Undone:
    return Undone(step, record, failed=record.sidecar_error if record else UNSTEADY)


def _syncer(context: Undoing) -> Syncer:
    return Syncer(context.library, context.settings, dry_run=context.dry_run, deciding=True)
