"""Faults while `tidy`, its undo and `tidy --empty` move photos.

No file may be lost or overwritten at any point. After any next command, each photo must lie with
its sidecar. Then repeating must end as an unbroken run does, and undoing must give the tree back.
"""

import shutil
import signal
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image

from tools.faults import victim
from upkin.metadata.annotating import users_part

Tree = dict[str, bytes]

_TIDY, _UNDO, _SCAN = (
    ("tidy", "photos", "--yes"),
    ("undo", "--run", "4"),
    ("scan", "photos", "--xmp"),
)
"""The three runs before it choose the keepers."""
COMMANDS = {"tidy": _TIDY, "undo of tidy": _UNDO, "tidy --empty": ("tidy", "--empty", "--yes")}

_RATED = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:{}/></rdf:RDF></x:xmpmeta>"""


class MovingTrials:
    """One command on a small library, which is put back as it was before each trial."""

    kinds: tuple[str, ...] = victim.FAULTS

    def __init__(self, command: tuple[str, ...], sources: Sequence[Path], scratch: Path) -> None:
        self._command = command
        self._folder, self._start = scratch.resolve() / "trial", scratch / "start"
        _lay_out(sources, self._folder / "photos")
        self._run(_SCAN, *(("keep", f"photos/{number}.jpg") for number in range(3)))
        self._untidy = self._tree()
        self._run(*[_TIDY] * (command != _TIDY))
        self._folder.rename(self._start)
        self._reset()
        self.steps = victim.run(command, self._folder).steps
        self._expected = self._tree()
        if sum("photos/Backup" in name for name in self._expected) != 8 * (command == _UNDO):
            raise RuntimeError(f"these photos do not give four spares: {sorted(self._expected)}")

    def faults(self, fault: str, point: int) -> list[str]:
        """What is wrong after a fault at this step. Every other `tidy` is then undone."""
        self._reset()
        outcome = victim.run(self._command, self._folder, point, fault)
        expected = (-signal.SIGKILL,) if fault == victim.KILL else (0, 1, 2)
        wrong = self._lost() + [f"exit status {outcome.status}"] * (outcome.status not in expected)
        if (note := self._folder / "taken").exists():
            taken = Path(note.read_text())
            wrong += ["overwritten"] * (not taken.exists() or taken.read_bytes() != victim.STRANGER)
            taken.unlink(missing_ok=True)
        self._run(("history",))
        wrong += self._parted() if "--empty" not in self._command else []
        undone = self._command == _UNDO or (self._command == _TIDY and point % 2 == 0)
        self._run(_UNDO if undone else self._command, _SCAN)
        found, wanted = self._tree(), self._untidy if undone else self._expected
        # Out of their order, two spares of one keeper give back its values and not its bytes.
        if not undone or (self._command == _UNDO and fault == victim.NAME_TAKEN):
            found, wanted = _by_meaning(found), _by_meaning(wanted)
        return wrong + sorted(key for key in found | wanted if found.get(key) != wanted.get(key))

    def _run(self, *commands: tuple[str, ...]) -> None:
        for command in commands:
            victim.run(command, self._folder)

    def _reset(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        shutil.copytree(self._start, self._folder)

    def _tree(self) -> Tree:
        files = (*self._folder.glob("photos/**/*"), *self._folder.glob("trash/*"))
        return {str(p.relative_to(self._folder)): p.read_bytes() for p in files if p.is_file()}

    def _lost(self) -> list[str]:
        """Even before any command has run, every file of a spare is somewhere."""
        there = list(_by_meaning(self._tree()).values())
        files = {name: data for name, data in _by_meaning(self._untidy).items() if "Backup" in name}
        return [f"{name} is lost" for name, data in files.items() if data not in there]

    def _parted(self) -> list[str]:
        tree = self._tree()
        sidecars = (name for name in tree if name.endswith(".xmp"))
        return [f"{name} is alone" for name in sidecars if name.removesuffix(".xmp") not in tree]


def _by_meaning(tree: Tree) -> Tree:
    """Of sidecars only the user's values, since our links name the copies that were left then."""

    def values(data: bytes) -> bytes:
        packet = users_part(data, "Upkin")
        return repr(sorted(packet.leaves(packet.properties))).encode()

    meant = {
        name: values(data) if name.endswith(".xmp") and data != victim.STRANGER else data
        for name, data in tree.items()
    }
    return {name: data for name, data in meant.items() if data != b"[]"}


def _lay_out(sources: Sequence[Path], photos: Path) -> None:
    """Twins and a resaved copy, of which some have a rating or label that their keeper lacks."""
    (backup := photos / "Backup").mkdir(parents=True)
    for number, source in enumerate(sources[:3]):
        image = Image.open(source).convert("RGB")
        image.save(photos / f"{number}.jpg", quality=92)
        image.save(file := BytesIO(), "JPEG", quality=92, optimize=number == 2)
        (backup / f"{number}.jpg").write_bytes(file.getvalue())
    shutil.copy(photos / "0.jpg", backup / "again.jpg")
    (backup / "0.jpg.xmp").write_text(_RATED.format('Rating="4"'))
    (backup / "again.jpg.xmp").write_text(_RATED.format('Label="Red"'))
    (backup / "1.jpg.xmp").write_text(_RATED.format('Rating="2"'))
    (photos / "1.jpg.xmp").write_text(_RATED.format('Label="Blue"'))
