"""A photo as a print: its tones and wear, its border, and what holds it on the page."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tools.pages.canvas import (
    Canvas,
    Points,
    clouds,
    filled,
    handwriting,
    in_colour,
    near,
    paint,
    paste,
    pick,
    rectangle,
)
from upkin.features.scaling import Pixels

_WHITES = ((250, 250, 248), (242, 238, 226), (232, 220, 192), (215, 198, 165), (200, 192, 184))
_CORNERS = ((18, 18, 18), (18, 18, 18), (238, 234, 220), (170, 135, 70), (90, 55, 35))


@dataclass(frozen=True)
class Style:
    """What the prints of a page tend to share."""

    tone: str
    border: str
    holder: str
    white: Canvas
    holder_colour: Canvas

    @classmethod
    def chosen(cls, random: Generator, *, album: bool) -> "Style":
        borders = ("none", "thin", "wide", "deckled", "instant", "card")
        holders = ("none", "corners", "clear corners", "tape", "sleeve", "mat", "line")
        return cls(
            pick(
                random,
                ("colour", "faded", "grey", "sepia"),
                (3, 2, 2, 3) if album else (5, 2, 2, 2),
            ),
            pick(random, borders, (4, 4, 2, 3, 0.6, 0.6) if album else (9, 3, 2, 2, 1, 0.5)),
            pick(random, holders, (5, 5, 1, 2, 1.5, 0.7, 0.7)) if album else "none",
            near(random, pick(random, _WHITES), 5),
            near(random, pick(random, _CORNERS)),
        )


def toned(random: Generator, picture: Canvas, tone: str, white: Canvas) -> Canvas:
    """The picture as time has left it, on paper of that white."""
    level: NDArray[Any] = picture / 255
    if tone in ("grey", "sepia"):
        level = in_colour(np.asarray(cv2.cvtColor(level, cv2.COLOR_RGB2GRAY)))
    elif tone == "faded":
        level = cv2.transform(level, np.eye(3) * 0.55 + 0.15)
    exposure = pick(random, ("even", "bright", "dark", "sky"), (6, 1, 0.7, 1.3))
    if exposure == "bright":
        level = np.minimum(level * random.uniform(1.2, 1.9), 1)
    elif exposure == "dark":
        level = level * level * random.uniform(0.5, 1)
    elif exposure == "sky":  # or snow, which melts into the border
        ramp = np.linspace(1, -1, len(level), dtype=np.float32)[:: pick(random, (1, 1, -1)), None]
        glow = ((ramp + 0.2 * clouds(random, level.shape, 5) - 0.25) * 4).clip(0, 1)
        level = level + (random.uniform(0.93, 1) - level) * in_colour(glow)
    black = {
        "colour": near(random, (10, 10, 10), 6),
        "faded": near(random, pick(random, ((95, 45, 40), (80, 65, 35), (45, 60, 80))), 20),
        "grey": near(random, (28, 28, 28), 14),
        "sepia": near(random, (62, 42, 26), 16),
    }[tone]
    if tone != "colour" and random.random() < 0.15:  # faded or silvered from the edges inwards
        y, x = (np.abs(np.linspace(-1, 1, n, dtype=np.float32)) ** 5 for n in level.shape[:2])
        rim = np.maximum.outer(y, x) * random.uniform(0.2, 0.7)
        level = level + (pick(random, (1, 0.5, 0)) - level) * in_colour(rim)
    if random.random() < 0.15:
        black += (white - black) * random.uniform(0.2, 0.6)
    top = white * pick(random, (1, 1, 0.97, 0.9))
    return np.asarray(cv2.transform(level, np.column_stack([np.diag(top - black), black])))


def _framed(random: Generator, photo: Pixels, width: int, height: int) -> Canvas:
    scale = min(photo.shape[1] / width, photo.shape[0] / height) * random.uniform(0.85, 1)
    wide, tall = max(int(width * scale), 1), max(int(height * scale), 1)
    left, top = (photo.shape[1] - wide) // 2, (photo.shape[0] - tall) // 2
    method = cv2.INTER_AREA if scale > 1.4 else cv2.INTER_LINEAR
    part = photo[top : top + tall, left : left + wide]
    return cv2.resize(part, (width, height), interpolation=method).astype(np.float32)


def _margins(random: Generator, border: str, short: float) -> list[int]:
    """Left, top, right and bottom."""
    low, high = {"none": (0, 0), "thin": (0.018, 0.05), "wide": (0.06, 0.13)}.get(
        border, (0.04, 0.09)
    )
    margins = np.full(4, random.uniform(low, high))
    if random.random() < 0.3:
        margins *= random.uniform(0.6, 1.4, 4)
    if border in ("instant", "card"):
        margins[3] = random.uniform(0.15, 0.27)
    return [int(margin) for margin in np.ceil(margins * short)]


def _outline(random: Generator, width: int, height: int, border: str) -> Canvas:
    """Where there is paper."""
    short = min(width, height)
    x, y = (
        np.minimum(np.arange(n), np.arange(n)[::-1]).astype(np.float32) for n in (width, height)
    )
    if border == "deckled":
        depth, teeth = short * random.uniform(0.008, 0.02), int(random.integers(25, 70))
        across = np.abs(clouds(random, (1, width), 2, teeth * width // short)) * depth
        down = np.abs(clouds(random, (height, 1), teeth * height // short, 2)) * depth
        return np.minimum(y[:, None] - across + 1, x - down + 1).clip(0, 1)
    radius = short * random.uniform(0.02, 0.07) if random.random() < 0.15 else 0
    return (radius + 1 - np.hypot((radius - y).clip(0)[:, None], (radius - x).clip(0))).clip(0, 1)


def lay(random: Generator, canvas: Canvas, photo: Pixels, sheet: Points, style: Style) -> Points:
    """Put a print on the corners `sheet`, the first its top left. Gives the picture's corners."""
    width, height = (max(round(float(np.hypot(*(sheet[i] - sheet[0])))), 12) for i in (1, 3))
    short, unit = min(width, height), max(canvas.shape)
    left, top, right, bottom = _margins(random, style.border, short)
    white = near(random, style.white, 3)
    card = near(random, (random.uniform(40, 220) * np.array([1, 0.93, 0.8])))
    paper = filled((height, width), card if style.border == "card" else white)
    picture = _framed(random, photo, width - left - right, height - top - bottom)
    paper[top : height - bottom, left : width - right] = toned(random, picture, style.tone, white)
    inner = np.array(
        [
            [left, top],
            [width - right, top],
            [width - right, height - bottom],
            [left, height - bottom],
        ],
        float,
    )
    if left and random.random() < 0.12:  # a keyline, or the step of an embossed border
        line = (inner - inner.mean(axis=0)) * random.uniform(1, 1.04) + inner.mean(axis=0)
        paint(
            paper, [line[[0, 1, 2, 3, 0]]], (40, 30, 20), random.uniform(0.2, 1), stroke=unit / 600
        )
    if bottom > short * 0.1 and random.random() < 0.5:
        words = handwriting(
            random, np.array([width * 0.15, height - bottom / 2]), width * 0.45, bottom * 0.3
        )
        paint(paper, words, near(random, (40, 40, 70), 20), stroke=unit / 500)
    if random.random() < 0.2:  # a crease or a scratch
        crease = random.random((2, 2)) * (width, height)
        paint(paper, [crease], white, random.uniform(0.3, 0.9), stroke=unit / 600)
    paper += in_colour(clouds(random, paper.shape, 4) * random.uniform(0, 4))
    alpha = _outline(random, width, height, style.border).astype(np.float32)

    centre = sheet.mean(axis=0)
    outwards = (sheet - centre) / np.hypot(*(sheet - centre).T)[:, None]
    around = sheet + outwards * short * random.uniform(0.04, 0.1)
    if style.holder == "mat":
        paint(canvas, [around], style.holder_colour)
    elif style.holder == "line":
        paint(canvas, [around[[0, 1, 2, 3, 0]]], style.holder_colour, stroke=unit / 450)
    if random.random() < 0.8:
        shadow = sheet + random.normal(0, unit / 500, 2)
        paint(
            canvas,
            [shadow],
            (10, 8, 5),
            random.uniform(0.05, 0.55),
            blur=unit * random.uniform(0.001, 0.004),
        )
    paste(canvas, paper, alpha, sheet)
    hold(random, canvas, sheet, style)
    along, down = (sheet[1] - sheet[0]) / width, (sheet[3] - sheet[0]) / height
    return sheet[0] + inner[:, :1] * along + inner[:, 1:] * down


def hold(random: Generator, canvas: Canvas, sheet: Points, style: Style) -> None:
    """Photo corners, tape or a sleeve."""
    sides = np.roll(sheet, -1, axis=0) - sheet
    short = float(np.hypot(*sides.T).min())
    forward = sides / np.hypot(*sides.T)[:, None]
    backward = -np.roll(forward, 1, axis=0)
    if style.holder in ("corners", "clear corners"):
        leg, out = short * random.uniform(0.1, 0.23), short * random.uniform(0.005, 0.03)
        notch = pick(random, (0.5, 0.5, 0.33))
        shapes = [
            corner - (a + b) * out + np.array([a * 0, a, (a + b) * notch, b]) * leg
            for corner, a, b in zip(sheet, forward, backward, strict=True)
            if random.random() < 0.93
        ]
        clear = style.holder == "clear corners"
        for shape in shapes:
            paint(
                canvas,
                [shape],
                (235, 230, 210) if clear else style.holder_colour,
                0.35 if clear else 1,
            )
    elif style.holder == "tape":
        colour = near(random, pick(random, ((215, 185, 115), (235, 228, 205), (170, 120, 60))))
        at_corners, opacity = random.random() < 0.6, random.uniform(0.3, 0.95)
        for side in random.permutation(4)[: random.integers(1, 5)]:
            degrees = np.degrees(np.arctan2(*forward[side, ::-1])) + random.normal(0, 8)
            centre = sheet[side] + (0 if at_corners else sides[side] / 2)
            size = short * random.uniform(0.22, 0.4), short * random.uniform(0.08, 0.14)
            paint(canvas, [rectangle(centre, *size, degrees - 45 * at_corners)], colour, opacity)
    elif style.holder == "sleeve":
        pocket = sheet - (forward + backward) * short * random.uniform(0.01, 0.06)
        paint(canvas, [pocket], (235, 238, 240), random.uniform(0.03, 0.16))
        paint(
            canvas,
            [pocket[[0, 1, 2, 3, 0]]],
            (random.uniform(120, 255),) * 3,
            0.6,
            stroke=short / 110,
        )
