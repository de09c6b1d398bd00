"""Two files, from their bytes to whether one is a copy of the other. This is what a worker does."""

from collections.abc import Iterator
from functools import lru_cache

from upkin.core.errors import UnreachableError
from upkin.linking.files import AnalysedFile, is_as_analysed
from upkin.metadata.exposure import Exposure, read_exposure
from upkin.photos.decode import read_photo
from upkin.similarity.alignment import Picture, Warp, align_frames, align_landmarks, scaling
from upkin.similarity.confirmation import Proof, confirm, differences
from upkin.similarity.framing import may_enclose
from upkin.similarity.link import COPY, Difference, Link

FIRST_LOOK = 256
CLOSE_LOOK = 640
"""Short sides. A blink or a changed word shows only in the second, which few pairs come to."""
_LONGEST_CLOSE_LOOK = 2500


def compare_files(first: AnalysedFile, second: AnalysedFile, twins: bool) -> Link | None:
    """The link between two copies, or None. The cheapest way to say no comes first."""
    rough = align_landmarks(first.landmarks, first.frame, second.landmarks, second.frame)
    if not twins and (rough is None or not may_enclose(first.frame, second.frame, rough)):
        return None
    ours, theirs = _exposure(first), _exposure(second)
    if ours and theirs and ours.differs_from(theirs):
        return None
    if not (proof := _prove(first, second)):
        return None
    return Link(
        COPY,
        proof.strength,
        differences(proof, first.as_declared, second.as_declared) | _stripped(ours, theirs),
        differences(proof.reversed(), second.as_declared, first.as_declared)
        | _stripped(theirs, ours),
        proof.enlargement,
    )


def _prove(first: AnalysedFile, second: AnalysedFile) -> Proof | None:
    a, b = _picture(first, FIRST_LOOK), _picture(second, FIRST_LOOK)

    def guesses() -> Iterator[Warp | None]:
        yield align_frames(a, b)
        yield align_landmarks(first.landmarks, a.size, second.landmarks, b.size)

    proof = confirm(a, b, guesses())
    longest = max(*a.size, *b.size)
    side = min(CLOSE_LOOK, FIRST_LOOK * _LONGEST_CLOSE_LOOK // longest)
    if not proof or min(a.reduction, b.reduction, side / FIRST_LOOK) < 1.2:
        return proof
    close_a, close_b = _picture(first, side), _picture(second, side)
    warp = scaling(b.size, close_b.size) @ proof.warp @ scaling(close_a.size, a.size)
    return confirm(close_a, close_b, [warp])


def _stripped(before: Exposure | None, after: Exposure | None) -> Difference:
    return Difference.STRIPPED if before and not after else Difference(0)


@lru_cache(maxsize=64)
def _exposure(file: AnalysedFile) -> Exposure | None:
    _check(file)
    try:
        return read_exposure(file.path)
    except OSError as error:
        raise UnreachableError(f"cannot read the file: {error.strerror}") from error


@lru_cache(maxsize=16)
def _picture(file: AnalysedFile, short_side: int) -> Picture:
    photo = read_photo(file.path, short_side)
    _check(file)
    return Picture(file.analysis.upright.apply(photo.pixels), photo.width * photo.height)


def _check(file: AnalysedFile) -> None:
    if not is_as_analysed(file):
        raise UnreachableError("the file has changed since it was analysed")
