"""Where prints lie. A layout gives places within a box of that width and height."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from tools.pages.canvas import Points, pick, rectangle

Layout = Callable[[Generator, float, float], list[Points]]
Pair = Sequence[float] | Points

_SHAPES = (1.5, 1.5, 1.4, 1.33, 1.25, 1.0, 1.2, 1.65, 1.8)


def _tilt(random: Generator) -> float:
    """How carelessly the prints of one page were laid, in degrees."""
    return pick(random, (0.1, 0.7, 2, 4, 10), (2, 4, 4, 2, 1))


def _within(random: Generator, centre: Pair, cell: Pair, tilt: float) -> Points:
    """A print of a usual shape that stays inside a cell."""
    width, height = cell
    shape = pick(random, _SHAPES) ** (1 if (width > height) == (random.random() < 0.85) else -1)
    corners = rectangle((0, 0), shape, 1, random.normal(0, tilt))
    corners *= (np.array([width, height]) / np.ptp(corners, axis=0)).min()
    slack = np.array([width, height]) - np.ptp(corners, axis=0)
    return corners + centre + random.uniform(-0.4, 0.4, 2) * slack


def _shared(first: Points, second: Points) -> float:
    """The overlap, as a share of the smaller."""
    one, other = first.astype(np.float32), second.astype(np.float32)
    return cv2.intersectConvexConvex(one, other)[0] / min(map(cv2.contourArea, (one, other)))


def single(random: Generator, width: float, height: float) -> list[Points]:
    size = np.array([width, height]) * random.uniform(0.4, 0.99)
    centre = size / 2 + random.random(2) * ((width, height) - size)
    return [_within(random, centre, size, _tilt(random) * 1.5)]


def cropped(random: Generator, width: float, height: float) -> list[Points]:
    """One print that all but fills the scan."""
    size = np.array([width, height]) - random.uniform(-0.01, 0.07) * min(width, height)
    return [rectangle((width / 2, height / 2), size[0], size[1], random.normal(0, 0.8))]


def _grid(random: Generator, width: float, height: float) -> list[Points]:
    counts = pick(
        random, ((1, 2), (1, 3), (2, 2), (2, 3), (3, 3), (3, 4), (4, 5)), (4, 1, 7, 5, 2, 1, 0.4)
    )
    columns, rows = counts if height > width else counts[::-1]
    fill, tilt = random.uniform(0.8, 1), _tilt(random)
    cell = np.array([width / columns, height / rows])
    return [
        _within(random, cell * (x + 0.5, y + 0.5), cell * fill * random.uniform(0.9, 1), tilt)
        for x in range(columns)
        for y in range(rows)
        if random.random() < 0.92
    ]


def _scattered(random: Generator, width: float, height: float) -> list[Points]:
    places: list[Points] = []
    tilt, overlap = _tilt(random) * 2.5, pick(random, (0, 0, 0.06, 0.14))
    largest, count = random.uniform(0.4, 0.8) * min(width, height), random.integers(2, 10)
    for _ in range(60):
        size = largest * random.uniform(0.5, 1) * random.permutation([1, random.uniform(0.7, 1)])
        centre = size / 2 + random.uniform(-0.02, 1.02, 2) * ((width, height) - size)
        place = _within(random, centre, size, tilt)
        if len(places) < count and all(_shared(place, other) <= overlap for other in places):
            places.append(place)
    return places


def _packed(random: Generator, width: float, height: float) -> list[Points]:
    """Rows pushed into a corner of the glass, touching or nearly so."""
    places, unit = [], max(width, height)
    gap, tilt = unit * pick(random, (0, 0.002, 0.005, 0.012)), pick(random, (0.1, 0.4, 1))
    left, y = random.uniform(-0.003, pick(random, (0.003, 0.05)), 2) * unit
    while (tall := min(unit * random.uniform(0.2, 0.48), height - y)) > unit * 0.16:
        x = left
        for _ in range(8):
            wide = tall * pick(random, _SHAPES) ** pick(random, (1, -1))
            if x + wide < width * 1.01:
                centre = (x + wide / 2, y + tall / 2)
                places.append(rectangle(centre, wide, tall, random.normal(0, tilt)))
                x += wide + gap * random.uniform(0.5, 2)
        y += tall + gap * random.uniform(0.5, 2)
    return places


def _divided(random: Generator, width: float, height: float) -> list[Points]:
    """The page halved again and again, with a print in each part and narrow gaps between."""
    cells = [np.array([0, 0, width, height], float)]
    for _ in range(random.integers(1, 7)):
        cells.sort(key=lambda cell: cell[2] * cell[3])
        first = cells.pop()
        axis, second = int(first[3] > first[2]), first.copy()
        first[2 + axis] *= random.uniform(0.4, 0.6)
        second[axis] += first[2 + axis]
        second[2 + axis] -= first[2 + axis]
        cells += [first, second]
    tilt, gap = _tilt(random), max(width, height) * random.uniform(0.004, 0.04)
    return [
        _within(random, (x + w / 2, y + h / 2), (w - gap, h - gap), tilt) for x, y, w, h in cells
    ]


def _quincunx(random: Generator, width: float, height: float) -> list[Points]:
    """One in the middle, and four around it that lean outwards."""
    lean, size = random.uniform(0, 14), np.array([width, height])
    places = [_within(random, size / 2, size * 0.34, 1)]
    for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
        long = min(width, height) * random.uniform(0.27, 0.33)
        sides = random.permutation([long, long / pick(random, _SHAPES)])
        places.append(
            rectangle(size * (0.5 + 0.3 * np.array([x, y])), sides[0], sides[1], lean * x * y)
        )
    return places


def _stairs(random: Generator, width: float, height: float) -> list[Points]:
    count, tilt = int(random.integers(2, 4)), _tilt(random)
    places = []
    for step in (np.arange(count) + 0.5) / count:
        share = np.array([0.98 / count, 0.6])[:: 1 if width > height else -1]
        centre = np.array([step, 0.2 + 0.6 * step]).clip(share.min() / 2, 1 - share.min() / 2)
        centre[1] = centre[1].clip(0.3, 0.7)
        centre = centre[:: 1 if width > height else -1] * (width, height)
        places.append(_within(random, centre, share * (width, height), tilt))
    return places


def _askew(random: Generator, width: float, height: float) -> list[Points]:
    """One print dropped on the glass."""
    long = min(width, height) * random.uniform(0.45, 0.7)
    centre = np.array([width, height]) * random.uniform(0.47, 0.53, 2)
    return [rectangle(centre, long, long / pick(random, _SHAPES), random.uniform(-30, 30))]


TUNING: tuple[Layout, ...] = (
    single,
    single,
    cropped,
    *[_grid] * 4,
    *[_scattered] * 3,
    _packed,
    _packed,
)
REPORTING: tuple[Layout, ...] = (_divided, _divided, _divided, _quincunx, _stairs, _askew)
