"""Batches for training: views of generated pages and ordinary photos, with the right answers."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tools.pages.canvas import Points, pick, rectangle
from tools.pages.page import Page, Stock, ordinary, page
from tools.train.drawings import drawing
from upkin.features.scaling import Pixels
from upkin.prints.geometry import area, shared_area
from upkin.prints.views import CLOSE_UP, CORE_INSET, MAPS, MARGIN


@dataclass(frozen=True)
class Example:
    jpeg: NDArray[np.uint8]
    pictures: list[Points]
    sheets: list[Points]


def examples(stock: Stock, kind: str, count: int, seed: int, cache: Path) -> list[Example]:
    """`kind` is "pages" or "ordinary". They are made once."""
    file = cache / f"{kind}-{len(stock.photos)}-{count}-{seed}.pickle"
    if not file.exists():
        made = []
        for number in range(count):
            random = np.random.default_rng([seed, number, kind == "pages"])
            if kind == "pages":
                one = page(random, stock, pick(random, (416, 640), (3, 1)))
            elif random.random() < 0.06:
                one = Page(drawing(stock.photo(random), random), [], [], "drawing")
            else:
                one = ordinary(random, stock, 352)
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(75, 98))]
            jpeg = cv2.imencode(".jpg", one.pixels[..., ::-1], quality)[1]
            made.append(Example(jpeg, one.pictures, one.sheets))
        file.write_bytes(pickle.dumps(made))
    return list(pickle.loads(file.read_bytes()))


def overview(random: Generator, example: Example, side: int) -> tuple[Pixels, Pixels]:
    pixels = np.asarray(cv2.imdecode(example.jpeg, cv2.IMREAD_COLOR_RGB))
    size = np.array(pixels.shape[1::-1])
    cut = pick(random, (0, 0.04, 0.15)) * (len(example.pictures) != 1)
    start, end = (random.uniform(0, cut, (2, 2)) * size).astype(int)
    end = size - end
    part = pixels[start[1] : end[1], start[0] : end[0]]
    view = cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)
    scale = side / (end - start)
    maps = np.zeros((len(MAPS), side, side), np.uint8)
    for picture, sheet in zip(example.pictures, example.sheets, strict=True):
        inset = np.hypot(*(picture - np.roll(picture, 1, axis=0)).T).min() * CORE_INSET
        _fill(maps[0], (sheet - start) * scale, 0)
        _fill(maps[0], (picture - start) * scale, 255)
        _fill(maps[1], (_grown(sheet, inset / 2) - start) * scale, 0)
        _fill(maps[1], (_grown(picture, -inset) - start) * scale, 255)
    return _varied(random, view, maps)


def close_up(random: Generator, example: Example, of_print: bool) -> tuple[Pixels, Pixels]:
    pixels = np.asarray(cv2.imdecode(example.jpeg, cv2.IMREAD_COLOR_RGB))
    if of_print:
        number = random.integers(len(example.pictures))
        picture, sheet = example.pictures[number], example.sheets[number]
    else:
        picture = sheet = _elsewhere(random, example, np.array(pixels.shape[1::-1]))
    inner = CLOSE_UP - 2 * MARGIN
    error = pick(random, (0.015, 0.04, 0.075))
    target = rectangle((0, 0), inner, inner, random.normal(0, error * 30))
    left, top, right, bottom = random.normal(0, error * inner, 4).clip(-MARGIN + 3, MARGIN)
    target += np.array([[left, top], [-right, top], [-right, -bottom], [left, -bottom]])
    target += CLOSE_UP / 2
    start, end = ((corners[:3] - 0.5).astype(np.float32) for corners in (picture, target))
    matrix = cv2.getAffineTransform(start, end)
    larger = matrix * 2 + [0, 0, 0.5]
    view = cv2.warpAffine(pixels, larger, (CLOSE_UP * 2,) * 2, borderMode=cv2.BORDER_REPLICATE)
    view = cv2.resize(view, (CLOSE_UP, CLOSE_UP), interpolation=cv2.INTER_AREA)
    maps = np.zeros((len(MAPS), CLOSE_UP, CLOSE_UP), np.uint8)
    _fill(maps[2], target, 255)
    _fill(maps[3], (sheet - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5, 255)
    return _varied(random, view, maps)


def _elsewhere(random: Generator, example: Example, size: NDArray) -> Points:
    """A place that holds no print, or if none is found, one too small for that."""
    for attempt in range(30):
        sides = size.min() * random.uniform(0.5, 1, 2) * random.uniform(0.2, 0.8) * 0.93**attempt
        place = rectangle(
            sides / 2 + random.random(2) * (size - sides), sides[0], sides[1], random.normal(0, 5)
        )
        if sum(shared_area(place, other) for other in example.pictures) < 0.1 * area(place):
            break
    return place


def _grown(corners: Points, by: float) -> Points:
    forward = np.roll(corners, -1, axis=0) - corners
    forward /= np.hypot(*forward.T)[:, None]
    return corners - (forward - np.roll(forward, 1, axis=0)) * by


def _fill(mask: Pixels, corners: Points, value: int) -> None:
    # OpenCV fills every pixel that the outline touches: half a pixel too much.
    fixed = np.round((_grown(corners, -0.5) - 0.5) * 16).astype(np.int32)
    cv2.fillConvexPoly(mask, fixed, value, cv2.LINE_8, 4)


def _varied(random: Generator, view: NDArray, maps: Pixels) -> tuple[Pixels, Pixels]:
    """In other colours, turned and mirrored, and the maps at half size."""
    saturation = pick(random, (1, random.uniform(0.5, 1.4), 0), (4, 4, 1))
    colours = np.eye(3) * saturation + (1 - saturation) / 3
    colours *= random.normal(1, 0.04, (3, 1)) * random.uniform(0.8, 1.12)
    view = cv2.transform(view, np.column_stack([colours, np.full(3, random.normal(0, 8))]))
    curve = (np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.18)) * 255).astype(np.uint8)
    view = cv2.LUT(view, curve)
    if random.random() < 0.4:  # sharpened, or reduced without averaging
        more = random.uniform(0.2, 1.3)
        view = cv2.addWeighted(view, 1 + more, cv2.blur(view, (3, 3)), -more, 0)
    half = cv2.resize(cv2.merge(list(maps)), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    turns, mirror = pick(random, (0, 0, 0, 1, 2, 3)), pick(random, (1, -1))
    return np.rot90(np.asarray(view, np.uint8), turns)[:, ::mirror], np.rot90(
        np.asarray(half, np.uint8), turns
    )[:, ::mirror]
