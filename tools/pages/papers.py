"""What prints lie on: scanner lids, album pages with their bindings, and tables."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

from tools.pages.canvas import (
    Canvas,
    clouds,
    filled,
    in_colour,
    near,
    paint,
    paste,
    pick,
    rectangle,
)

Shape = Sequence[int]
Texture = Callable[[Generator, Shape], Canvas]

_LIDS = (
    (250, 250, 250),
    (236, 238, 240),
    (205, 205, 205),
    (135, 135, 138),
    (60, 60, 62),
    (12,) * 3,
)
_PAPERS = (
    *((20, 19, 19), (38, 35, 33), (58, 54, 50), (72, 52, 38), (120, 92, 62), (176, 142, 100)),
    *((212, 188, 146), (228, 212, 178), (238, 230, 210), (244, 242, 236), (140, 138, 130)),
    *((52, 66, 54), (44, 52, 74), (92, 40, 38)),
)


def _mottled(random: Generator, shape: Shape) -> Canvas:
    return sum(clouds(random, shape, cells) * random.random() for cells in (7, 25, 110))  # type: ignore[return-value]


def _fibres(random: Generator, shape: Shape) -> Canvas:
    cells = random.permutation([random.integers(4, 60), random.integers(120, 300)])
    return clouds(random, shape, *cells)


def _stripes(random: Generator, shape: Shape) -> Canvas:
    """The glue lines of a self-adhesive album, or ruled paper."""
    y, x = np.indices(shape[:2], np.float32) / max(shape)
    angle = pick(random, (0.0, 1.571, 0.785, random.uniform(0, 3)))
    wave = np.sin((x * float(np.cos(angle)) + y * float(np.sin(angle))) * random.uniform(120, 900))
    return (wave - random.uniform(-1, 0.8)).clip(0) * 2


def _printed(random: Generator, shape: Shape) -> Canvas:
    """A repeated ornament, as on scrapbook paper or a tablecloth."""
    side = max(int(max(shape) * random.uniform(0.02, 0.14)), 4)
    tile = (clouds(random, (side, side), int(random.integers(2, 7))) * 3 - 1).clip(0, 1)
    if random.random() < 0.6:
        tile = np.block([[tile, tile[:, ::-1]], [tile[::-1], tile[::-1, ::-1]]])
    repeated = np.tile(tile, (shape[0] // side + 1, shape[1] // side + 1))
    return repeated[: shape[0], : shape[1]] * random.uniform(-7, 7)


def _wood(random: Generator, shape: Shape) -> Canvas:
    return np.sin(clouds(random, shape, 9, 2) * 7) + clouds(random, shape, 220, 9) * 1.5


def _creased(random: Generator, shape: Shape) -> Canvas:
    return np.asarray(
        np.abs(clouds(random, shape, 6)) + np.abs(clouds(random, shape, 17)) * 0.7 - 1.3, np.float32
    )


def _linen(random: Generator, shape: Shape) -> Canvas:
    return (clouds(random, shape, 400, 25) + clouds(random, shape, 25, 400)) * 0.8


def _marbled(random: Generator, shape: Shape) -> Canvas:
    return np.sin(clouds(random, shape, 5) * 9 + clouds(random, shape, 30)) * 1.2


def _squared(random: Generator, shape: Shape) -> Canvas:
    y, x = np.indices(shape[:2]) % max(int(max(shape) / random.uniform(30, 60)), 4)
    return np.where((y == 0) | (x == 0), -4, 0).astype(np.float32)


def _felt(random: Generator, shape: Shape) -> Canvas:
    """From scikit-image's photographs of grass and gravel."""
    photo = pick(random, (skimage.data.grass, skimage.data.gravel))().astype(np.float32)
    grain = cv2.resize(np.tile(photo, (2, 2)), (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    return (grain - grain.mean()) / grain.std()


TUNING: tuple[Texture, ...] = (_mottled, _mottled, _fibres, _stripes, _printed, _wood, _creased)
REPORTING: tuple[Texture, ...] = (_linen, _marbled, _squared, _felt)


def lid(random: Generator, shape: Shape) -> Canvas:
    colour = near(random, pick(random, _LIDS, (5, 4, 1, 1, 1, 3)), 5)
    light = clouds(random, shape, 3) * random.uniform(0, 4)
    light += clouds(random, shape, 2, 150) * random.uniform(0, 1)
    canvas = filled(shape, colour) + in_colour(light)
    if random.random() < 0.35:  # the rim of the glass
        rim = rectangle(np.divide(shape[1::-1], 2), shape[1], shape[0], random.normal(0, 0.2))
        rim = np.roll(rim, random.integers(4), axis=0)[: random.integers(2, 5)]
        width = max(shape) * random.uniform(0.004, 0.035)
        paint(canvas, [rim], near(random, (random.uniform(0, 200),) * 3), blur=1, stroke=width)
    return canvas


def _paper(random: Generator, shape: Shape, textures: Sequence[Texture]) -> Canvas:
    colour = near(random, pick(random, _PAPERS), 10)
    if random.random() < 0.12:
        colour = random.uniform(40, 250, 3).astype(np.float32)
    relief = pick(random, textures)(random, shape) * pick(random, (1.5, 3, 5, 9))
    relief += clouds(random, shape, 4) * random.uniform(0, 7)
    tint = np.diag(random.normal(1, pick(random, (0.05, 0.05, 0.4)), 3))
    return filled(shape, colour) + cv2.transform(in_colour(relief), tint)


def album(random: Generator, shape: Shape, textures: Sequence[Texture]) -> tuple[Canvas, Canvas]:
    """An album page or an open album, and the box that is free for prints: x, y, x, y."""
    height, width = shape[:2]
    unit, size = max(height, width), np.array([width, height])
    page = _paper(random, shape, textures)
    age(random, page)
    box = np.array([0, 0, width, height], np.float32)
    if random.random() < 0.15:  # a printed or embossed frame
        inset = unit * random.uniform(0.03, 0.08)
        frame = rectangle(size / 2, width - inset, height - inset)[[0, 1, 2, 3, 0]]
        paint(page, [frame], random.uniform(0, 220) * np.array([1, 0.9, 0.6]), stroke=unit / 400)
    if random.random() < 0.65:
        side = int(random.integers(4))
        turned = np.ascontiguousarray(np.rot90(page, side))
        taken = _bind(random, turned)
        page = np.ascontiguousarray(np.rot90(turned, -side))
        box[side] += taken if side < 2 else -taken
    if random.random() < 0.45:
        return page, box
    ground = lid(random, shape) if random.random() < 0.6 else _paper(random, shape, textures)
    scale = random.uniform(0.84, 0.99, 2)
    centre = size / 2 + random.uniform(-0.6, 0.6, 2) * size * (1 - scale)
    corners = rectangle(centre, width * scale[0], height * scale[1], random.normal(0, 0.8))
    if random.random() < 0.5:  # the cover, and the edges of other leaves
        cover = (corners - centre) * random.uniform(1.02, 1.07) + centre
        paint(ground, [cover], near(random, pick(random, _PAPERS)))
    for _ in range(random.integers(3)):
        paint(ground, [corners + random.normal(0, unit / 150, 2)], near(random, page[9, 9], 25))
    paint(ground, [corners + unit / 250], (0, 0, 0), random.uniform(0, 0.6), blur=unit / 250)
    paste(ground, page, np.ones((height, width), np.float32), corners)
    return ground, ((box.reshape(2, 2) - size / 2) * scale + centre).ravel()


def age(random: Generator, page: Canvas) -> None:
    unit, size = max(page.shape), np.array(page.shape[1::-1])
    brown = near(random, (125, 88, 45), 20)
    if random.random() < 0.5:
        y, x = (np.abs(np.linspace(-1, 1, n, dtype=np.float32)) for n in page.shape[:2])
        power = random.uniform(4, 30)
        edge = np.maximum.outer(y**power, x**power) * (1 + 0.4 * clouds(random, page.shape, 14))
        edge = (edge * random.uniform(0.1, 0.6)).clip(0, 1)
        page[:] = cv2.blendLinear(filled(page.shape, brown), page, edge, 1 - edge)
    for _ in range(pick(random, (0, 0, 3, 12))):  # foxing and water stains
        radius = unit * pick(random, (0.003, 0.006, 0.012, 0.07))
        turn = np.linspace(0, 2 * np.pi, 16)
        blot = np.stack([np.cos(turn), np.sin(turn)], 1) * random.normal(1, 0.12, (16, 1))
        blot = blot * radius + random.random(2) * size
        paint(page, [blot], brown, random.uniform(0.1, 0.45), blur=min(radius / 3, unit / 200))


def _bind(random: Generator, page: Canvas) -> float:
    """Bind the page at its left, or down its middle. Gives the width that this takes."""
    height, width = page.shape[:2]
    unit = max(height, width)
    spread = width > height and random.random() < 0.3
    x = width / 2 if spread else unit * random.uniform(0.01, 0.07)
    kind = pick(random, ("fold", "spiral", "holes", "strip"))
    if kind == "strip" and not spread:
        strip = rectangle((0, height / 2), 2 * x, height)
        paint(page, [strip], near(random, pick(random, _PAPERS)))
    shade = np.exp(-np.abs(np.arange(width) - x) / (unit * random.uniform(0.003, 0.03)))
    page *= (1 - shade * random.uniform(0.2, 0.85)).astype(np.float32)[:, None]
    count = {"spiral": random.integers(12, 40), "holes": random.integers(2, 5)}.get(kind, 0)
    places = [(x * (1 if spread else 0.6), y) for y in np.linspace(0, height, count + 2)[1:-1]]
    if places:
        long = unit * (0.05 if kind == "spiral" else 0.018)
        rings = [rectangle(place, long, unit * 0.012, 10) for place in places]
        paint(page, rings, near(random, (pick(random, (15, 120, 235)),) * 3), blur=unit / 600)
    if kind == "holes" and random.random() < 0.6:
        paint(page, [np.array(places)], random.uniform(20, 200, 3), stroke=unit / 130)
    return 0 if spread else x + unit * 0.015
