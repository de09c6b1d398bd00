"""How a stage tells whoever runs it what is going on."""

from upkin.pipeline.record import Record


class Progress:
    """Hears everything and does nothing. A caller overrides what it cares about."""

    def stage(self, label: str, total: int | None = None) -> None:
        """A stage of `total` steps begins."""

    def advance(self, steps: int = 1) -> None:
        """Steps of the stage are done."""

    def record(self, record: Record) -> None:
        """A photo has been dealt with."""

    def revised(self, record: Record) -> None:
        """A photo's tags have been looked at again, because its group changed."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def problem(self, message: str) -> None:
        """A failure that no photo's record tells of."""
