"""Progress as a job in darktable, and the failures that its user should hear of."""

from pathlib import Path

from upkin.core.progress import Progress, Record
from upkin.hosts.darktable.mailbox import Conversation


class Job(Progress):
    """Each step also notices a cancel, by raising from `Conversation.listen`."""

    def __init__(self, conversation: Conversation) -> None:
        self.records: list[Record] = []
        """Those that were passed to `record`."""
        self._conversation = conversation
        self._label, self._total, self._done, self._shown = "", 0, 0, -1

    def stage(self, label: str, total: int | None = None) -> None:
        self.resume(label, total or 0, 0)

    def resume(self, label: str, total: int, done: int) -> None:
        self._label, self._total, self._done, self._shown = label, total, done, -1
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self._conversation.listen()
        self._done += steps
        if self._total and (percent := min(100, 100 * self._done // self._total)) != self._shown:
            self._shown = percent
            self._conversation.send("progress", self._label, percent)

    def record(self, record: Record) -> None:
        self.records.append(record)

    def problem(self, message: str) -> None:
        self._conversation.send("failure", message)

    def report_errors(self) -> None:
        """One message, however many photos failed."""
        if failed := [record for record in self.records if record.error]:
            others = f" Nor could {len(failed) - 1:,} more be read." if failed[1:] else ""
            self.problem(f"Cannot read {Path(failed[0].path).name}: {failed[0].error}.{others}")
