"""Faults while photos are turned by hand, their turns are written into them, and that is undone.

At every point each photo must have its old bytes or its new. Repeating must end as an unbroken run
does, and undoing every run must give back the tree, with the photos' times.
"""

import signal
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from tools.faults import victim
from tools.faults.tidying import MovingTrials

_SCAN, _EMBED = ("scan", "photos", "--xmp"), ("apply", "photos", "--embed")
_TURN = ("turn", "mirror", "photos")
COMMANDS = {
    "turn": _TURN,
    "embed": _EMBED,
    "undo of embed": ("undo", "--run", "1"),
    "undo of embed by path": ("undo", "photos"),
}


class TurningTrials(MovingTrials):
    kinds = (victim.KILL, victim.FULL_DISK, victim.READ_ONLY)

    def __init__(self, command: tuple[str, ...], sources: Sequence[Path], scratch: Path) -> None:
        self._command = command
        self._folder, self._start = scratch.resolve() / "trial", scratch / "start"
        _lay_out(sources, self._folder / "photos")
        self._run(_SCAN)
        self._original, self._original_times = self._tree(), self._times()
        self._run(*[_EMBED] * (command[0] == "undo"))
        self._before = self._tree()
        self._folder.rename(self._start)
        self._reset()
        self.steps = victim.run(command, self._folder).steps
        self._run(_SCAN)
        self._expected = self._tree()
        changed = [name for name, data in self._before.items() if self._expected.get(name) != data]
        if sum(name.endswith(".xmp" if command == _TURN else ".jpg") for name in changed) < 2:
            raise RuntimeError("the command changes too little with these photos")

    def faults(self, fault: str, point: int) -> list[str]:
        """What is wrong after a fault at this step. Every other time, it is not run again."""
        self._reset()
        outcome = victim.run(self._command, self._folder, point, fault)
        expected = (-signal.SIGKILL,) if fault == victim.KILL else (0, 1, 2)
        wrong = [f"exit status {outcome.status}"] * (outcome.status not in expected)
        found = self._tree()
        wrong += [
            f"{name} is torn"
            for name in self._original_times
            if found.get(name) not in (self._before[name], self._expected[name])
        ]
        # A turn that got through all its photos, if with failures, would be made a second time.
        stopped = fault == victim.KILL and not self._expected.items() <= found.items()
        if point % 2 and (self._command != _TURN or stopped):
            self._run(self._command, _SCAN)
            wrong += self._differing(self._expected, "repeating")
        self._run(*(("undo", "--run", number) for number in "321"), _SCAN)  # there are no more
        wrong += ["a photo's time"] * (self._times() != self._original_times)
        return wrong + self._differing(self._original, "undoing")

    def _differing(self, wanted: dict[str, bytes], doing: str) -> list[str]:
        found = self._tree()
        names = sorted(name for name in found | wanted if found.get(name) != wanted.get(name))
        return [f"{name} after {doing}" for name in names]

    def _times(self) -> dict[str, int]:
        photos = self._folder.glob("photos/*.jpg")
        return {str(path.relative_to(self._folder)): path.stat().st_mtime_ns for path in photos}


def _lay_out(sources: Sequence[Path], photos: Path) -> None:
    """Sideways photos. Every other has the field already, and so is changed in place."""
    photos.mkdir(parents=True)
    for number, source in enumerate(sources):
        fields = Image.Exif()
        fields.update({274: 1} if number % 2 else {})
        image = Image.open(source).convert("RGB").rotate(90, expand=True)
        image.save(photos / f"{number}.jpg", quality=92, exif=fields)
