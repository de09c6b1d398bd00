"""Whole scans: prints on a ground, with handwriting, clutter, glare and the scanner's faults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tools.pages import layouts, papers
from tools.pages.canvas import (
    Canvas,
    Points,
    clouds,
    handwriting,
    in_colour,
    near,
    paint,
    paste,
    pick,
    rectangle,
)
from tools.pages.mounts import Style, hold, lay, toned
from upkin.features.scaling import Pixels, resize


@dataclass(frozen=True)
class Stock:
    """What pages are made of. Tuning and reporting share no photo, paper or layout."""

    photos: Sequence[Path | Pixels]
    papers: Sequence[papers.Texture]
    layouts: Sequence[layouts.Layout]

    @classmethod
    def tuning(cls, photos: Sequence[Path | Pixels]) -> "Stock":
        return cls(photos, papers.TUNING, layouts.TUNING)

    @classmethod
    def reporting(cls, photos: Sequence[Path | Pixels]) -> "Stock":
        return cls(photos, papers.REPORTING, layouts.REPORTING)

    def photo(self, random: Generator) -> Pixels:
        photo = self.photos[int(random.integers(len(self.photos)))]
        return (
            np.asarray(cv2.imread(photo, cv2.IMREAD_COLOR_RGB))
            if isinstance(photo, Path)
            else photo
        )


@dataclass(frozen=True)
class Page:
    pixels: Pixels
    pictures: list[Points]
    """The corners of each picture, clockwise from the top left of the upright photo."""
    sheets: list[Points]
    """The same with the border. A later print lies on top of an earlier one."""
    kind: str


def page(random: Generator, stock: Stock, long_side: int) -> Page:
    layout = pick(random, stock.layouts)
    sides = [long_side, round(long_side / random.uniform(1.0, 1.55))]
    height, width = sides[:: pick(random, (1, -1))]
    album = layout is not layouts.cropped and random.random() < 0.65
    if album:
        canvas, box = papers.album(random, (height, width), stock.papers)
        box += np.array([1, 1, -1, -1]) * long_side * random.uniform(0, 0.04)
    else:
        canvas, box = papers.lid(random, (height, width)), np.array([0, 0, width, height])
    places = [place + box[:2] for place in layout(random, *(box[2:] - box[:2]))]
    style, mixed = Style.chosen(random, album=album), random.random() < 0.4
    if album:
        _clutter(random, canvas, places)
    pictures, sheets, lying = [], [], int(random.integers(4)) * (random.random() < 0.3)
    for place in places:
        if mixed:
            style = replace(Style.chosen(random, album=album), holder=style.holder)
        if layout is layouts.cropped and style.border in ("none", "thin"):
            style = replace(style, border=pick(random, ("deckled", "wide")))
        if album and random.random() < 0.04:  # a print that has fallen out
            paint(canvas, [place], near(random, (130, 110, 80), 60), random.uniform(0.05, 0.2))
            hold(random, canvas, place, style)
            continue
        sheets.append(np.roll(place, lying if album else random.integers(4), axis=0))
        pictures.append(lay(random, canvas, stock.photo(random), sheets[-1], style))
    if album and random.random() < 0.2:
        papers.age(random, canvas)
    if style.holder == "sleeve" or (album and random.random() < 0.1):
        _glare(random, canvas)
    return Page(_scanned(random, canvas), pictures, sheets, "album" if album else "lid")


def ordinary(random: Generator, stock: Stock, long_side: int) -> Page:
    """A photo that holds no print, though it may be faded, or show pictures on its walls."""
    photo = stock.photo(random)
    scale = long_side / max(photo.shape)
    scaled = resize(photo, round(photo.shape[1] * scale), round(photo.shape[0] * scale))
    canvas, size = scaled.astype(np.float32), np.array(scaled.shape[1::-1])
    for _ in range(pick(random, (0, 1, 3), (10, 1, 1))):
        sides = size * random.uniform(0.1, 0.35, 2)
        frame = rectangle(size * random.uniform(0.15, 0.85, 2), sides[0], sides[1])
        frame += random.normal(0, sides.min() * 0.05, (4, 2))
        shown = resize(stock.photo(random), *np.maximum(sides, 2).astype(int)).astype(np.float32)
        paste(canvas, shown, np.ones(shown.shape[:2], np.float32), frame)
        wood = near(random, (random.uniform(0, 230),) * 3, 30)
        paint(
            canvas, [frame[[0, 1, 2, 3, 0]]], wood, stroke=sides.min() * random.uniform(0.03, 0.15)
        )
    if random.random() < 0.1:  # a thing on a plain ground
        turn = np.linspace(0, 2 * np.pi, random.integers(9, 30))[1:]
        outline = np.stack([np.cos(turn), np.sin(turn)], 1) * random.normal(1, 0.17, (len(turn), 1))
        cover = np.zeros_like(canvas)
        paint(
            cover, [size / 2 + outline * size * random.uniform(0.12, 0.4, 2)], (1, 1, 1), blur=0.6
        )
        ground = papers.lid(random, canvas.shape)
        canvas = ground + (canvas - ground) * cover
    if random.random() < 0.6:
        return Page(canvas.clip(0, 255).astype(np.uint8), [], [], "ordinary")
    style = Style.chosen(random, album=True)
    canvas = toned(random, canvas, style.tone, style.white)
    return Page(_scanned(random, canvas), [], [], "ordinary")


def _clutter(random: Generator, canvas: Canvas, places: list[Points]) -> None:
    """Captions, some on slips of paper, and tickets, stickers and pressed flowers."""
    unit, size = max(canvas.shape), np.array(canvas.shape[1::-1])
    dark = canvas[size[1] // 2, size[0] // 3].mean() < 110
    ink = near(random, (225, 222, 210) if dark else (45, 40, 60), 15)
    slips, written = random.random() < 0.25, pick(random, (0, 0.7, 1))
    typed = random.random() < 0.25
    starts = [np.array([place[:, 0].min(), place[:, 1].max() + unit * 0.025]) for place in places]
    for start in [*starts, *(random.random((2, 2)) * size * 0.9)]:
        if random.random() >= written:
            continue
        length, height = unit * random.uniform(0.06, 0.22), unit * random.uniform(0.01, 0.022)
        lines = pick(random, (1, 1, 2, 5))
        if slips:
            centre = np.add(start, (length * 0.65, height * (lines - 1) * 0.8))
            slip = rectangle(centre, length * 1.5, height * (lines * 1.6 + 1), random.normal(0, 2))
            paint(canvas, [slip], near(random, (232, 222, 198), 14))
            ink = near(random, (45, 40, 60), 15)
        rows = [start + np.array([0, line * height * 1.6]) for line in range(lines)]
        if typed:
            letters = np.zeros(canvas.shape[:2], np.uint8)
            for x, y in rows:
                text = "".join(random.choice(list("aeinorstl MB19"), int(length / height * 1.8)))
                cv2.putText(letters, text, (int(x), int(y + height / 2)), 0, height / 22, (255,))
            canvas[letters > 100] = ink
            continue
        words = [word for row in rows for word in handwriting(random, row, length, height)]
        paint(
            canvas, words, ink, random.uniform(0.6, 1), stroke=unit * random.uniform(0.001, 0.003)
        )
    for _ in range(pick(random, (0, 0, 0, 1, 3))):
        centre, radius = random.random(2) * size, unit * random.uniform(0.02, 0.07)
        colour = random.uniform(50, 245, 3)
        if random.random() < 0.5:
            turn = np.linspace(0, 2 * np.pi, 60)
            petals = 1 + random.uniform(0, 0.6) * np.sin(turn * random.integers(2, 9))
            flower = np.stack([np.cos(turn), np.sin(turn)], 1) * petals[:, None] * radius * 0.7
            paint(canvas, [flower + centre], colour)
        else:
            paint(canvas, [rectangle(centre, radius * 3, radius * 1.6)], colour / 2 + 115)
            rows = [centre + radius * np.array([-1.3, y]) for y in (-0.45, 0, 0.45)]
            words = [w for row in rows for w in handwriting(random, row, radius * 1.7, radius / 5)]
            paint(canvas, words, colour / 4, stroke=unit / 400)


def _glare(random: Generator, canvas: Canvas) -> None:
    """Light on wrinkled plastic."""
    cells = random.permutation([random.integers(2, 5), random.integers(5, 22)])
    shine = (clouds(random, canvas.shape, *cells) - random.uniform(0.6, 1.4)).clip(0, 1)
    canvas += (255 - canvas) * in_colour(shine * random.uniform(0.15, 0.7))


def _scanned(random: Generator, canvas: Canvas) -> Pixels:
    unit, size = max(canvas.shape), np.array(canvas.shape[1::-1])
    for _ in range(pick(random, (0, 2, 6))):  # dust and hairs
        hair = random.random(2) * size + random.normal(0, unit / 300, (4, 2)).cumsum(axis=0)
        paint(canvas, [hair], (pick(random, (30, 220)),) * 3, 0.6, stroke=unit / 700)
    if random.random() < 0.4:
        canvas *= in_colour(1 + clouds(random, canvas.shape, 3) * random.uniform(0, 0.08))
    canvas = np.asarray(cv2.GaussianBlur(canvas, (0, 0), random.uniform(0.3, 0.5 + unit / 2000)))
    canvas += in_colour(random.standard_normal(canvas.shape[:2], np.float32) * random.uniform(0, 4))
    return canvas.clip(0, 255).astype(np.uint8)
