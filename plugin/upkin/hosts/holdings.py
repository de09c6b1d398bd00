"""What a gallery's database alone holds, and keeping it right when a file leaves or returns."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.metadata.annotations import Annotations


class Held(NamedTuple):
    annotations: Annotations
    """Without what a gallery makes up, such as a first star or a date from the file's time."""
    extras: frozenset[str] = frozenset()
    """Values that cannot be handed on, in words. A keeper that has the same makes them safe."""
    edits: tuple[str, ...] = ()
    """What makes it a version there, in words."""
    obstacle: str | None = None
    """Why the gallery cannot let it go now."""


class Holdings(ABC):
    """Each method passes over photos that the gallery does not have, and is safe to repeat."""

    @abstractmethod
    def held(self, paths: Sequence[Path]) -> dict[Path, Held]: ...

    @abstractmethod
    def refusal(self, keeper: Path, annotations: Annotations, spare: Path) -> str | None:
        """Why `give` would lose some of these."""

    @abstractmethod
    def give(self, keeper: Path, annotations: Annotations, spare: Path) -> bool:
        """Fill in what is empty. True if the keeper's sidecar must be left alone.

        Faces go where they are on `spare`, which must show the same way up.
        """

    @abstractmethod
    def take_back(self, keeper: Path, annotations: Annotations) -> bool:
        """Empty what still has these values. Returns as `give` does."""

    def leaving(self, paths: Sequence[Path]) -> None:
        """These files are about to be set aside."""
        return

    @abstractmethod
    def left(self, paths: Sequence[Path]) -> None:
        """Stop showing those that are gone, but keep their values."""

    @abstractmethod
    def returned(self, paths: Sequence[Path]) -> None:
        """Show them again, with all their values."""

    def rewritten(self, path: Path, before: Orientation, after: Orientation) -> None:
        """The orientation in the file itself has changed, and its time has not."""
        return


def place_text(latitude: float, longitude: float) -> str:
    return f"{latitude:.6f},{longitude:.6f}"


def as_stored(name: str, value: str) -> str:
    """A value as it comes back from a gallery, which knows only whole dates."""
    if name == "date":
        return value[:19] + "0001-01-01T00:00:00"[len(value) :]
    return place_text(*map(float, value.split(","))) if name == "place" else value.strip()


def by_folder(paths: Iterable[Path]) -> dict[str, list[Path]]:
    folders = defaultdict(list)
    for path in paths:
        folders[str(path.parent)].append(path)
    return folders
