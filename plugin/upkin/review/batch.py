"""Accepting every confident turn, and taking that back, while the page stays free."""

import threading
from dataclasses import dataclass, field

from upkin.core.errors import UpkinError
from upkin.core.settings import load_settings
from upkin.library.library import open_library
from upkin.library.shortlists import turn_list
from upkin.sync.decide import Decider
from upkin.sync.rules import Ask

_PAUSE = 0.002
"""Seconds between photos, in which a watcher or a key press can have the index."""
_MOST_PROBLEMS = 5


@dataclass
class BatchProgress:
    undoing: bool = False
    running: bool = False
    total: int = 0
    done: int = 0
    changed: int = 0
    """Turned or taken back, those that wait for their host included."""
    waiting: dict[str, int] = field(default_factory=dict)
    failed: int = 0
    problems: list[str] = field(default_factory=list)
    """The first few."""


class Batch:
    """One at a time. It carries on when the page is closed."""

    def __init__(self) -> None:
        self.progress = BatchProgress()
        self._turned: dict[int, bytes] = {}
        """What the last "accept all" turned: each photo's id and content."""
        self._stop = threading.Event()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    @property
    def undoable(self) -> int:
        return len(self._turned)

    def start(self, *, undoing: bool) -> None:
        with self._starting:
            if self.progress.running:
                raise UpkinError("Photos are still being turned. Wait, or stop that first.")
            self.progress = BatchProgress(undoing, running=True)
            self._stop.clear()
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """After the photo in hand."""
        self._stop.set()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        try:
            with open_library() as library, Decider(library, load_settings()) as decider:
                if self.progress.undoing:
                    photos = list(self._turned)
                else:
                    photos, self._turned = turn_list(library.index, "confident").ids(), {}
                self.progress.total = len(photos)
                for photo in photos:
                    self._decide(decider, photo)
                    self.progress.done += 1
                    if self._stop.wait(_PAUSE):
                        break
        except (UpkinError, OSError) as error:
            self.progress.problems.insert(0, str(error))
        finally:
            self.progress.running = False

    def _decide(self, decider: Decider, photo_id: int) -> None:
        progress = self.progress
        found = decider.library.index.photos.select("id = ? AND usable", (photo_id,))
        if not found or not (analysis := found[0].analysis):
            self._turned.pop(photo_id, None)
            return
        photo = found[0]
        if progress.undoing:
            # A decision that the user has made on this photo since then stands.
            decided = decider.library.journal.decisions(analysis.content).decided
            if decided or self._turned[photo_id] != analysis.content:
                del self._turned[photo_id]
                return
        elif photo.standing.decided:
            return
        try:
            record, _ = decider.decide(photo, Ask.REOPEN if progress.undoing else Ask.APPLY)
        except UpkinError as error:
            self._fail(f"{photo.path}: {error}")
            return
        if record.sidecar_error:
            self._fail(record.sidecar_error)
            return
        if progress.undoing:
            del self._turned[photo_id]
        elif record.decided == "applied":
            self._turned[photo_id] = analysis.content
        else:
            return
        progress.changed += 1
        if record.pending and "turn" in record.changed:
            progress.waiting[record.pending] = progress.waiting.get(record.pending, 0) + 1

    def _fail(self, problem: str) -> None:
        self.progress.failed += 1
        if len(self.progress.problems) < _MOST_PROBLEMS:
            self.progress.problems.append(problem)
