"""What tidying tells its callers."""

from typing import NamedTuple

TRASH = "trash"


class Spare(NamedTuple):
    """What has become of a spare copy, or in a plan what would."""

    path: str
    keeper: str | None
    reason: str
    """Why it is spare, or why it stays."""
    moved_to: str | None
    """None if it stays. `trash` after emptying."""
    size: int = 0
    """The bytes that it frees, once it has left the trash too."""
    carried: tuple[str, ...] = ()
    """What goes to the keeper first, such as `rating` or `keywords`."""
    failed: bool = False
    """Whether it stays because something went wrong, and not by a rule."""


class Tidied(NamedTuple):
    spares: list[Spare]
    run: int | None = None
    """The number by which it can be undone. None if nothing has changed."""

    @property
    def moved(self) -> list[Spare]:
        return [spare for spare in self.spares if spare.moved_to]

    @property
    def stayed(self) -> list[Spare]:
        return [spare for spare in self.spares if not spare.moved_to]

    @property
    def bytes(self) -> int:
        return sum(spare.size for spare in self.moved)


class SetAside(NamedTuple):
    """All that waits in `.upkin-aside` folders."""

    files: int
    bytes: int


class Stays(Exception):
    """A spare must not move. The message says why, in plain words."""

    def __init__(self, reason: str, *, failed: bool = False) -> None:
        super().__init__(reason)
        self.failed = failed
