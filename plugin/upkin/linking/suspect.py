"""A file that may be a copy of another, as a worker is told of it."""

import os
from dataclasses import dataclass
from pathlib import Path

from upkin.core.orientation import Orientation
from upkin.library.photo import Analysis, is_unchanged
from upkin.similarity.link import Link


@dataclass(frozen=True)
class Suspect:
    path: Path
    size: int
    mtime: int
    analysis: Analysis
    landmarks: bytes

    @property
    def frame(self) -> tuple[int, int]:
        """Width and height, upright."""
        width, height = self.analysis.width, self.analysis.height
        return (height, width) if self.analysis.upright.swaps_sides else (width, height)

    @property
    def as_declared(self) -> Orientation:
        """From upright to the way that the file itself asks to be shown."""
        return self.analysis.upright.inverse().then(self.analysis.embedded)

    def is_as_analysed(self) -> bool:
        return is_as_indexed(self.path, self.size, self.mtime)


@dataclass(frozen=True)
class Question:
    """Whether two files are copies, and what they are if not."""

    first: Suspect
    second: Suspect
    twins: bool
    """Whether to try them frame on frame even if their landmarks give no lead."""
    otherwise: Link | None


def is_as_indexed(path: Path, size: int, mtime: int) -> bool:
    """Whether a file can be read, and is the one that its record describes."""
    return is_unchanged(path, size, mtime) and os.access(path, os.R_OK)


def answer(question: Question) -> Link | None:
    """The link from the first file to the second. Raises PhotoError. Runs in a worker."""
    from upkin.linking.compare import compare_files  # Whoever asks has no need of OpenCV.

    first, second = question.first, question.second
    if first.analysis.content <= second.analysis.content:
        return compare_files(first, second, question.twins) or question.otherwise
    # Always the same way round, so that the answer does not depend on which file came first.
    link = compare_files(second, first, question.twins)
    return link.reversed() if link else question.otherwise
