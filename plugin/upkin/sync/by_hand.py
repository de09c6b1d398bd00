"""`turn`, which is relative: each file must get it once, and identical files with it.

Its step stays open until a command that named the photo has come to its end. So it is open after
a kill, and on a file that was only turned along. A request for the same turn then only closes it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from upkin.core.orientation import Orientation
from upkin.core.progress import Progress
from upkin.core.wording import count
from upkin.library.history import History, Step
from upkin.library.photo import IndexedPhoto
from upkin.sync import steps
from upkin.sync.embed import heading_for
from upkin.sync.rules import TurnBy

if TYPE_CHECKING:
    from upkin.sync.syncer import Syncer

_OPEN, _ALONG = "open", "along"


class Turned(NamedTuple):
    photo: IndexedPhoto
    start: Orientation
    step: Step | None
    """None in a dry run."""
    earlier: bool = False
    """Whether another command made the turn."""

    @property
    def followed(self) -> bool:
        return bool(self.step and self.step.data[_ALONG])

    @property
    def lay_sideways(self) -> bool:
        return bool(self.photo.analysis and self.start.turn_to(self.photo.analysis.upright))


def opening(turn: TurnBy) -> dict[str, object]:
    """What its step holds besides."""
    return {_OPEN: steps.command_of(turn), _ALONG: turn.along}


def made_already(
    history: History, photo: IndexedPhoto, turn: TurnBy, heading: Orientation
) -> Turned | None:
    assert photo.analysis
    for step in [] if turn.along else history.steps_of_file(photo.analysis.content, photo.path)[:1]:
        if step.data.get(_OPEN) == steps.command_of(turn):
            change = steps.restore_of(step.data)
            if change.after.heading == heading:
                return Turned(photo, change.before.heading, step, earlier=True)
    return None


def turn_twins(syncer: Syncer, turn: TurnBy, progress: Progress) -> None:
    """Turn the identical files that lie as the turned ones did. The decision silences them too."""
    named = {each.photo.id for each in syncer.by_hand}
    leaders = [each for each in syncer.by_hand if not each.followed]
    if turn.mirrored:  # A mirrored copy is a version, unless its twin has yet to be turned with it.
        leaders = [each for each in leaders if each.lay_sideways]
    twins = _lying_alike(syncer, leaders)
    made, along = len(syncer.by_hand), replace(turn, along=True)
    for task in syncer.sync_all((twin, along) for twin in twins):
        if task.record and task.record.sidecar_error:
            progress.note(f"An identical file stays as it is. {task.record.sidecar_error}")
        elif task.record:
            (progress.revised if task.photo_id in named else progress.record)(task.record)
    followers = {each.photo.id for each in syncer.by_hand[made:]}
    if others := followers - named:
        progress.note(f"The turn also goes to {count(len(others), 'identical file')}.")
    if earlier := {each.photo.id for each in syncer.by_hand if each.earlier} - followers:
        progress.note(
            f"{count(len(earlier), 'photo')} had this turn already, from a run that was stopped or "
            "along with an identical file. Repeat the command to turn further."
        )
    syncer.by_hand = [each for each in syncer.by_hand if each.photo.id in named]


def close_steps(syncer: Syncer) -> None:
    """From here on, the same turn of these photos is a further one."""
    journal = syncer.library.journal
    with journal.database.transaction():
        for each in () if syncer.dry_run else syncer.by_hand:
            if each.step:
                journal.history.amend(each.step, steps.data_of(steps.restore_of(each.step.data)))


def _lying_alike(syncer: Syncer, leaders: list[Turned]) -> list[int]:
    photos, turned = syncer.library.index.photos, {each.photo.id for each in leaders}
    starts: dict[bytes, set[Orientation]] = {}
    for each in leaders:
        assert each.photo.analysis
        starts.setdefault(each.photo.analysis.content, set()).add(each.start)
    twins = {
        twin.id: ways
        for content, ways in starts.items()
        for twin in photos.with_content(content)
        if twin.id not in turned and twin.matches_file()
    }
    # They may have been turned elsewhere since their last scan.
    list(syncer.sync_all(((twin, None) for twin in twins), in_scope=False))
    return [
        twin.id
        for twin in map(photos.get, twins)
        if heading_for(syncer.library, twin) in twins[twin.id]
        and not syncer.views.view(twin.path).cropped
    ]
