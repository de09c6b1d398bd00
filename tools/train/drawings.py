"""Generated upright pictures that are not photographs: pages, screenshots, charts, bare frames."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from upkin.features.scaling import Pixels, resize, with_short_side

Box = tuple[int, int, int, int]
Colour = tuple[int, ...]
Choice = TypeVar("Choice")

_FONTS = (
    *("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSerif.ttf"),
    *("NimbusRoman-Regular.otf", "NimbusSans-Regular.otf", "NimbusMonoPS-Regular.otf"),
    *("Z003-MediumItalic.otf", "Arial.ttf", "Times New Roman.ttf", "times.ttf"),
)
_LETTERS = np.array(list("eeeeeeetttttaaaaooooiiiinnnnssssrrrhhhllddccuumfpgwybvk"))


def drawing(photo: Pixels, random: Generator) -> Pixels:
    """A random drawing with a short side of 256. Screens may show `photo` in a corner."""
    kind = random.choice(
        ["page", "phone", "desktop", "figure", "bare"], p=[0.3, 0.2, 0.26, 0.16, 0.08]
    )
    if kind == "bare":
        return _bare(random)
    sheet = _Sheet(kind, photo, random)
    image = sheet.image
    if kind == "page" and random.random() < 0.6:  # through a scanner
        lid = sheet.paper if random.random() < 0.7 else (60, 60, 60)
        image = image.rotate(random.normal(0, 1), Image.Resampling.BILINEAR, fillcolor=lid)
        small = with_short_side(np.asarray(image), 256)
        shade = 1 - random.uniform(0, 0.3) * _smooth_field(small, 2, random)[..., :1] / 255
        return (small * shade + random.normal(0, 2, shade.shape)).clip(0, 255).astype(np.uint8)
    return with_short_side(np.asarray(image), 256)


def _bare(random: Generator) -> Pixels:
    """Gradients and noise, as from a wallpaper, a lens cap or a fogged film."""
    frame = np.empty((256, 384, 3) if random.random() < 0.5 else (384, 256, 3), np.uint8)
    field = _smooth_field(frame, int(random.choice([1, 2, 3, 8, 40])), random)
    noise = random.normal(0, random.choice([0, 3, 20, 70]), frame.shape)
    return (field * random.uniform(0.1, 1) + noise).clip(0, 255).astype(np.uint8)


def _smooth_field(like: Pixels, cells: int, random: Generator) -> Pixels:
    return resize(random.integers(256, size=(cells, cells, 3), dtype=np.uint8), *like.shape[1::-1])


class _Sheet:
    """Splits a canvas into panes, and fills each with a stack of random blocks."""

    def __init__(self, kind: str, photo: Pixels, random: Generator) -> None:
        self.random, self.photo = random, photo
        sizes = {
            "page": [(620, 877), (638, 825), (620, 877), (420, 900), (877, 620)],
            "phone": [(390, 844), (412, 915), (375, 667), (600, 860)],
            "desktop": [(1280, 720), (1024, 768), (1152, 720), (800, 500)],
            "figure": [(640, 480), (800, 450), (500, 500), (480, 640)],
        }[kind]
        width, height = self._pick(sizes)
        self.dark = kind != "page" and random.random() < 0.35
        self.paper = self._shade()
        self.ink = self._shade(opposite=True)
        self.accent = self.ink if kind == "page" and random.random() < 0.7 else self._colour()
        self.font = self._pick(_fonts())
        self.size = self._between(8, 15) if kind == "page" else self._between(12, 21)
        self.image = Image.new("RGB", (width, height), self.paper)
        self.pen = ImageDraw.Draw(self.image)
        if kind == "page":
            self._page(width, height)
        elif kind == "figure":
            block = self._pick([self._chart, self._chart, self._diagram, self._table, self._text])
            self._heading((50, 10, width - 30, 60))
            block((50, 60, width - 30, height - 40))
        else:
            self._screen(width, height)

    def _page(self, width: int, height: int) -> None:
        margin, columns = self._between(25, 90), self.random.choice([1, 1, 1, 2, 3])
        bottom = height - margin if self.random.random() < 0.6 else self._between(250, height)
        step = (width - 2 * margin) // columns
        blocks = [self._text] * 7 + [self._heading] * 3 + [self._table, self._chart, self._diagram]
        for left in range(margin, margin + step * columns, step):
            self._stack((left, margin, left + step - 12, bottom), blocks)

    def _screen(self, width: int, height: int) -> None:
        top, left = self._between(24, 90), 0
        self.pen.rectangle((0, 0, width, top), self._pick([self._shade, self._colour])())
        self._write(16, top // 4, width // 3, self.size)
        self._write(width - 90, 4, 80, 12)
        if width > height and self.random.random() < 0.6:
            left = self._between(120, 300)
            self.pen.rectangle((0, top, left, height), self._shade())
            self._list((8, top + 10, left - 8, self._between(height // 2, height)))
        blocks = [self._text, self._heading, self._list, self._bubbles, self._table, self._tiles]
        blocks += [self._picture, self._chart, self._text]
        chosen = list(self.random.choice(np.array(blocks), self._between(1, 5)))
        margin = self._between(8, width // 8)
        bottom = height if self.random.random() < 0.7 else self._between(height // 2, height)
        self._stack((left + margin, top + 12, width - margin, bottom), chosen)
        if self.random.random() < 0.5:
            self.pen.rectangle((0, height - 50, width, height), self._shade())
            self._tiles((10, height - 44, min(width, 420), height - 4))

    def _stack(self, box: Box, blocks: Sequence[Callable[[Box], None]]) -> None:
        left, top, right, bottom = box
        while bottom - top > 40:
            block = self._pick(blocks)
            tall = 2 * self.size if block == self._heading else self._between(60, 280)
            block((left, top, right, min(top + tall, bottom)))
            top += tall + self._between(4, 24)

    def _heading(self, box: Box) -> None:
        indent = int(self.random.choice([0, 0, (box[2] - box[0]) // 4]))
        self._write(
            box[0] + indent, box[1], (box[2] - box[0]) // 2, self.size * 3 // 2, self.accent
        )

    def _text(self, box: Box) -> None:
        left, top, right, bottom = box
        code, step = self.random.random() < 0.25, int(self.size * self.random.uniform(1.2, 1.8))
        for y in range(top, bottom - self.size, step):
            indent = self._between(0, 4) * self.size if code else 0
            share = self.random.uniform(0.15, 0.9) if code or y + 2 * step > bottom else 1
            ink = self.accent if code and self.random.random() < 0.4 else self.ink
            self._write(left + indent, y, int((right - left - indent) * share), self.size, ink)

    def _list(self, box: Box) -> None:
        left, top, right, bottom = box
        step, ruled = self._between(26, 70), self.random.random() < 0.5
        for y in range(top, bottom - step, step):
            self.pen.ellipse((left, y, left + step * 0.6, y + step * 0.6), self._colour())
            self._write(left + step, y, self._between(20, max(right - left - step, 21)), self.size)
            if ruled:
                self.pen.line((left, y + step - 4, right, y + step - 4), (150, 150, 150))

    def _bubbles(self, box: Box) -> None:
        left, top, right, bottom = box
        for y in range(top, bottom - 50, 58):
            wide, mine = self._between(60, (right - left) * 3 // 4), self.random.random() < 0.5
            x = right - wide if mine else left
            fill = self.accent if mine else self._shade()
            self.pen.rounded_rectangle((x, y, x + wide, y + 46), 14, fill)
            self._write(x + 10, y + 12, wide - 20, self.size)

    def _table(self, box: Box) -> None:
        left, top, right, bottom = box
        wide, tall = self._between(50, 140), self.size * 2
        line = (150, 150, 150) if self.random.random() < 0.7 else None
        for y in range(top, bottom - tall, tall):
            for x in range(left, right - wide, wide):
                if line:
                    self.pen.rectangle((x, y, x + wide, y + tall), outline=line)
                self._write(x + 4, y + 4, self._between(0, wide - 8), self.size)

    def _tiles(self, box: Box) -> None:
        left, top, right, bottom = box
        step = min(self._between(50, 160), bottom - top - 1)
        for y in range(top, bottom - step, step):
            for x in range(left, right - step, step):
                tile = (x, y, x + step * 0.7, y + step * 0.7)
                self.pen.rounded_rectangle(tile, step // 8, self._colour())
                self._write(x, y + step * 3 // 4, step * 2 // 3, 10)

    def _picture(self, box: Box) -> None:
        shown = Image.fromarray(self.photo)
        shown.thumbnail((box[2] - box[0], box[3] - box[1]))
        self.image.paste(shown, box[:2])
        self._text((box[0] + shown.width + 12, *box[1:]))

    def _chart(self, box: Box) -> None:
        left, top, right, bottom = box
        self.pen.line((left, top, left, bottom, right, bottom), self.ink, 2)
        xs = np.linspace(left + 10, right - 30, self._between(5, 30))
        style = self.random.integers(3)
        for colour in [self._colour() for _ in range(self._between(1, 4))]:
            points = list(zip(xs, self.random.uniform(top, bottom - 6, len(xs)), strict=True))
            if style == 0:
                self.pen.line(points, colour, 2)
            for x, y in points:
                foot = bottom if style == 1 else y + 6
                self.pen.rectangle(
                    (x, y, x + (xs[1] - xs[0]) * 0.6 if style == 1 else x + 6, foot), colour
                )
        for x in range(left, right - 30, 70):
            self._write(x, bottom + 3, 30, 11)

    def _diagram(self, box: Box) -> None:
        corners = self.random.uniform(box[:2], box[2:], (self._between(3, 9), 2)) * 0.85
        self.pen.line([(x + 45, y + 18) for x, y in corners], self.ink, 2)
        for x, y in corners.astype(int).tolist():
            shape = self._pick([self.pen.rectangle, self.pen.ellipse])
            shape((x, y, x + 90, y + 36), self._shade(), self.accent, 2)
            self._write(x + 12, y + 10, 66, 13)

    def _write(self, x: int, y: int, width: int, size: int, ink: Colour | None = None) -> None:
        font = _font(self.font, size)
        count = int(width / font.getlength("neat sort") * 9)
        letters = self.random.choice(_LETTERS, max(count, 0))
        letters[1:][self.random.random(len(letters[1:])) < 0.17] = " "
        self.pen.text((x, y), "".join(letters).capitalize(), ink or self.ink, font)

    def _shade(self, opposite: bool = False) -> Colour:
        offsets = self.random.integers(0, 14, 3) + self._between(0, 40)
        offsets *= self.random.random() < 0.7
        return tuple((offsets if self.dark != opposite else 255 - offsets).tolist())

    def _colour(self) -> Colour:
        return tuple(self.random.integers(20, 240, 3).tolist())

    def _pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[self._between(0, len(choices))]

    def _between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high))


@functools.cache
def _fonts() -> list[str]:
    """Those that this machine has. The empty name is Pillow's own."""
    found = [""]
    for name in _FONTS:
        with contextlib.suppress(OSError):
            found.append(str(ImageFont.truetype(name).path))
    return found


@functools.cache
def _font(path: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if not path:
        return ImageFont.load_default(size)
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
