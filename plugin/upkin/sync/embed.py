"""Writing turns into photo files and taking them out again, with the journal and index in step.

The journal lists a rewrite before the file changes, and until the index knows its new bytes. The
next command finishes or forgets whatever a kill has left on that list.
"""

import contextlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from upkin import hosts
from upkin.core.atomic import clear_temporary
from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation
from upkin.core.workers import TIME_LIMIT, Workers
from upkin.library.history import Step
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.photos.content import content_key
from upkin.similarity.link import SCENE
from upkin.sync.rewrite import (
    Rewrite,
    Trial,
    carry_out,
    check_writable,
    try_out,
)
from upkin.sync.views import Views

KIND = "embed"


def heading_for(library: Storage, photo: IndexedPhoto) -> Orientation:
    """How the photo is shown once its host has done what waits for it."""
    assert photo.analysis
    change = library.index.photos.change(photo.id) if photo.standing.pending else None
    if change and change.turns:
        return change.orientation or photo.analysis.embedded
    return photo.shown


def missing_turn(library: Storage, photo: IndexedPhoto) -> Orientation | None:
    """How Upkin or the user has turned it, if its file does not say so."""
    if photo.analysis and photo.standing.decided in ("applied", "chosen", "turned"):
        heading = heading_for(library, photo)
        return None if heading == photo.analysis.embedded else heading
    return None


def embed_all(
    library: Storage,
    views: Views,
    workers: Workers,
    turns: Iterable[tuple[IndexedPhoto, Orientation]],
    *,
    dry_run: bool,
) -> Iterator[tuple[Path, PhotoError | None]]:
    """Each photo, with why it was not written if so. The caller syncs those that were."""
    with _scratch(library) as scratch:
        trials = (
            Trial(photo.path, photo.analysis.format, orientation, scratch)
            for photo, orientation in turns
            if photo.analysis
        )
        for (path, _, orientation, _), result in workers.map(try_out, trials):
            photo = library.index.photos.at(path)
            try:
                if photo and photo.analysis and photo.analysis.embedded == orientation:
                    pass  # it is a link to a file that has just been written
                elif isinstance(result, PhotoError):
                    raise result
                else:
                    _rewrite(library, views, path, result, step={}, dry_run=dry_run)
            except PhotoError as error:
                yield path, error
            else:
                yield path, None


def take_back_all(library: Storage, views: Views, photo_id: int, *, dry_run: bool) -> bool:
    """Undo each turn that was written into a file, as new steps. Returns whether there was one."""
    photo = library.index.photos.get(photo_id)
    standing: list[Step] = []
    if not photo.analysis:
        return False
    for step in reversed(library.journal.history.steps_of_file(photo.analysis.content, photo.path)):
        if step.kind == KIND:
            standing = standing[:-1] if step.data.get("back") else [*standing, step]
    changed = False
    for step in reversed(standing):
        photo = library.index.photos.get(photo_id)
        if not photo.matches_file() or is_overruled(photo, step):
            break
        changed |= take_back(library, views, photo, step, recorded=True, dry_run=dry_run)
    return changed


def is_overruled(photo: IndexedPhoto, step: Step) -> bool:
    """Whether another orientation has been written into the file since."""
    return bool(photo.analysis and photo.analysis.embedded not in step.data["orientations"])


def take_back(
    library: Storage,
    views: Views,
    photo: IndexedPhoto,
    step: Step,
    *,
    recorded: bool = False,
    dry_run: bool,
) -> bool:
    """Give the file its earlier bytes or, if it has been saved since, its earlier orientation.

    Returns whether that changed it. Raises PhotoError.
    """
    assert photo.analysis
    rewrite = Rewrite.of_data(step.data).inverse()
    if photo.analysis.content != rewrite.old_content:
        if photo.analysis.embedded == rewrite.new:
            return False
        with _scratch(library) as scratch:
            rewrite = try_out(Trial(photo.path, photo.analysis.format, rewrite.new, scratch))
    extra = {"back": True} if recorded else None
    _rewrite(library, views, photo.path, rewrite, step=extra, dry_run=dry_run)
    return True


def finish_interrupted(library: Storage, views: Views) -> None:
    if not library.journal.rewrites.all():
        return
    with library.index.transaction():
        finished = [
            path
            for path, data in library.journal.rewrites.all()
            if _finish(library, views, path, data)
        ]
    for path in finished:
        library.journal.rewrites.remove(path)


def _finish(library: Storage, views: Views, path: Path, data: dict[str, Any]) -> bool:
    """False while the file is out of reach."""
    rewrite = Rewrite.of_data(data)
    try:
        content = content_key(path)
        clear_temporary(path)
        if content == rewrite.new_content and path.stat().st_mtime_ns != data["mtime"]:
            os.utime(path, ns=(path.stat().st_atime_ns, data["mtime"]))
    except (PhotoError, OSError):
        return path.parent.is_dir() and not path.exists()
    if content == rewrite.new_content:
        _follow(library, views, path, rewrite)
    elif content == rewrite.old_content and data["step"]:
        library.journal.history.drop(Step(data["step"], KIND, content, path, data))
    return True


def _rewrite(
    library: Storage,
    views: Views,
    path: Path,
    rewrite: Rewrite,
    step: dict[str, Any] | None,
    dry_run: bool,
) -> None:
    """`step` is what else its step in the history holds; None if it is to be none."""
    index, journal = library.index, library.journal
    try:
        check_writable(path, rewrite)
        if dry_run:
            return
        with index.transaction():
            photo = index.photos.at(path)
            known = photo and photo.analysis and photo.analysis.content == rewrite.old_content
            if not (photo and known and photo.matches_file()):
                raise PhotoError("the file has changed meanwhile")
            data, made = rewrite.as_data(), None
            with journal.database.transaction():
                if step is not None:
                    made = journal.history.record(KIND, path, rewrite.old_content, data | step)
                journal.rewrites.add(path, data | {"mtime": photo.mtime, "step": made and made.id})
            carry_out(path, rewrite)
            _follow(library, views, path, rewrite)
    except PhotoError:
        finish_interrupted(library, views)
        raise
    except OSError as error:
        finish_interrupted(library, views)
        raise PhotoError(f"cannot write the file: {error.strerror}") from error
    journal.rewrites.remove(path)


def _follow(library: Storage, views: Views, path: Path, rewrite: Rewrite) -> None:
    """All that is known of the file, under each of its names, passes to its new bytes."""
    photos, journal = library.index.photos, library.journal
    old, new = rewrite.old_content, rewrite.new_content
    names = [photo for photo in photos.with_content(old) if _is_same_file(photo.path, path)]
    if not names:
        return
    for photo in names:
        hosts.galleries.Galleries.load().rewritten(photo.path, rewrite.old, rewrite.new)
    with journal.database.transaction():
        if not any(photo.present for photo in photos.with_content(new)):
            # These bytes may have been here before, and the user may have decided otherwise since.
            journal.set_decisions(new, journal.decisions(old))
            journal.forget_apart(new)
        journal.carry_decisions(old, new)
        journal.follow_files([((old, photo.path), (new, photo.path)) for photo in names])
        for photo in names:
            if turn := journal.turn(old, photo.path):
                journal.replace_turn(old, turn, None)
                if turn.state != "undoing":  # the sidecar has to take it over, or give it up
                    shown = views.view(photo.path).on_record.shown(rewrite.new, turn)
                    turn = replace(turn, state="wanted", start=shown)
                journal.replace_turn(new, None, turn)
    # Copies are compared again, as they differ in other ways now. Its scene is what it was.
    links = library.index.links
    links.add(
        (new, other, link)
        for other, link in links.links_from(old).items()
        if link.kind == SCENE and other not in (old, new)
    )
    for photo in names:
        assert photo.analysis
        analysis = replace(photo.analysis, content=new, embedded=rewrite.new)
        descriptor = photos.descriptor(photo.id) or b""
        photos.store(photo.path, photo.path.stat(), photo.model, analysis, descriptor)
        shown = views.view(photo.path).on_record.shown(rewrite.new)
        photos.set_last_seen(photo.id, photo.last_seen._replace(shown=shown))


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return False


@contextlib.contextmanager
def _scratch(library: Storage) -> Iterator[Path]:
    """A private folder for trial copies. Those that a kill leaves go with the next use."""
    folder = library.index.derived / "trials"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left_over in folder.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - left_over.stat().st_mtime > TIME_LIMIT:
                shutil.rmtree(left_over)
    yield folder
