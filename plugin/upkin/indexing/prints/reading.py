"""What a worker does with a page: outline, judge and describe its prints."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from upkin.core.orientation import Orientation
from upkin.features.scaling import Pixels
from upkin.indexing.prints.jobs import DescribeJob, Judged
from upkin.library.prints import Place, Points
from upkin.metadata.derived import was_cut_out
from upkin.orientation.engines import load_engine
from upkin.orientation.provenance import Source
from upkin.photos.decode import Photo, read_photo
from upkin.photos.pixels import reduced_size
from upkin.prints.find import WORKING_SIDE, find_prints, may_be_page
from upkin.prints.geometry import Corners, cut_reduced, size_of
from upkin.prints.upright import turns_of
from upkin.similarity.descriptor import describe

_JUDGED_SIDE = 256


def outline_prints(path: Path, photo: Photo) -> list[tuple[Points, Points]]:
    """The analysis that a scan keeps: the corners of each picture, and of its paper."""
    if photo.format == "RAW" or not may_be_page(photo.pixels) or was_cut_out(path):
        return []
    pixels = read_photo(path, WORKING_SIDE, exact=True).pixels
    return [place[:2] for place in found_places(pixels, photo.width, photo.height)]


def describe_page(job: DescribeJob) -> list[Judged]:
    photo = read_photo(job.path, WORKING_SIDE, exact=True)
    return judge_prints(
        photo.pixels, (photo.width, photo.height), photo.embedded, job.places, job.engine
    )


def upright_corners(corners: Points, place: Place, embedded: Orientation) -> Corners:
    """In the order that cuts the print upright, and mirrored if the page says that it is."""
    return np.array(Orientation.of(place.turn or 0, embedded.mirrored).corners(corners), float)


def reduced_print(pixels: Pixels, page: tuple[int, int], corners: Corners, side: int) -> Pixels:
    """From the reduced pixels of a page of that size, with a short side of at most `side`."""
    scaled = corners * pixels.shape[1::-1] / page
    return cut_reduced(pixels, scaled, reduced_size(*size_of(corners), side))


def found_places(pixels: Pixels, width: int, height: int) -> list[Place]:
    scale = np.array([width, height]) / pixels.shape[1::-1]
    return [
        Place(*(np.round(corners * scale, 1).tolist() for corners in (each.picture, each.sheet)))
        for each in find_prints(pixels)
    ]


def judge_prints(
    pixels: Pixels,
    page: tuple[int, int],
    embedded: Orientation,
    places: Sequence[Place],
    engine: str,
) -> list[Judged]:
    """A print without a turn is first seen the way that the page is shown."""
    starts = [embedded.degrees if place.turn is None else place.turn for place in places]
    views = [
        reduced_print(
            pixels,
            page,
            upright_corners(place.corners, place._replace(turn=start), embedded),
            _JUDGED_SIDE,
        )
        for place, start in zip(places, starts, strict=True)
    ]
    judgements = [load_engine(engine).judge(view, Source.SCANNER) for view in views]
    turns = turns_of([judgement.evidence.likelihoods for judgement in judgements])
    judged = []
    for place, start, view, judgement, turn in zip(
        places, starts, views, judgements, turns, strict=True
    ):
        further = turn if place.turn is None else 0
        descriptor = describe(Orientation.of(further).apply(view), judgement.embedding)
        placed = place._replace(turn=(start + further) % 360)
        judged.append(
            Judged(placed, descriptor, place.turn is not None and judgement.likeliest != 0)
        )
    return judged
