"""The network that tells which way up a letter is, trained on rendered text and on photos.

It needs these Debian packages: libgtk-3-common for the text, and fonts-blankenburg, -breip, -bwht,
-comic-neue, -dancingscript, -dejavu, -dkg-handwriting, -ecolier-court, -freefont-ttf, -humor-sans,
-ipafont-mincho, -joscelyn, -kaushanscript, -kristi, -liberation, -linuxlibertine, -nanum,
-noto-core, -open-sans, -sjfonts and -wqy-microhei.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from rich.progress import track
from skl2onnx import to_onnx
from sklearn.neural_network import MLPClassifier

from tools.train.lettering import Lettering, sized
from tools.train.samples import messages, read_upright
from tools.train.versions import saved_as_jpeg
from upkin.features.glyphs import find_marks, mark_windows, stroke_directions, turned_directions
from upkin.features.scaling import Pixels, with_short_side

_PRINT = """DejaVuSans.ttf DejaVuSans-Bold.ttf DejaVuSansMono.ttf DejaVuSerif.ttf
    DejaVuSansCondensed-Bold.ttf LiberationSans-Regular.ttf LiberationSans-Bold.ttf
    LiberationSans-Italic.ttf LiberationSansNarrow-Bold.ttf LiberationSerif-Regular.ttf
    LiberationSerif-Bold.ttf LiberationSerif-Italic.ttf LiberationMono-Regular.ttf FreeMono.ttf
    OpenSans-Regular.ttf OpenSans-Light.ttf OpenSans-ExtraBold.ttf NotoSerif-Regular.ttf
    LinLibertine_R.otf LinLibertine_RI.otf""".split()  # noqa: SIM905
_HAND = """dkg.ttf dkgIt.ttf Breip.ttf Kristi.ttf DancingScript-Regular.otf Ecolier-court.ttf
    Humor-Sans.ttf ComicNeue-Italic.otf Delphine.ttf KaushanScript-Regular.otf Joscelyn-Regular.otf
    BecauseWeBuild-Regular.otf BecauseWeConnect-Regular.otf BecauseWeCreate-Regular.otf
    BecauseWeLearn-Regular.otf Blankenburg_UNZ1A.ttf""".split()  # noqa: SIM905
TRAINING = Lettering(
    "gtk30",
    {
        "print": (40, _PRINT),
        "hand": (30, _HAND),
        "cyrillic": (7, _PRINT),
        "el": (3, _PRINT),
        "ar": (4, ("NotoNaskhArabic-Regular.ttf", "NotoSansArabic-Bold.ttf", "DejaVuSans.ttf")),
        "he": (3, ("NotoSerifHebrew-Regular.ttf", "LiberationSans-Regular.ttf", "DejaVuSans.ttf")),
        "hi": (3, ("NotoSansDevanagari-Regular.ttf", "NotoSerifDevanagari-Bold.ttf")),
        "th": (2, ("NotoSansThai-Regular.ttf", "NotoLoopedThai-Regular.ttf")),
        "zh_CN": (4, ("wqy-microhei.ttc",)),
        "ja": (5, ("wqy-microhei.ttc", "ipam.ttf")),
        "ko": (3, ("NanumGothic.ttf", "NanumMyeongjoBold.ttf")),
    },
)

_SHEETS = 4500
_PHOTOS = 900
_MARKS_A_PICTURE = 70
_CANVAS = 288
_LAYERS = (256, 96)
_RATES = (1.5e-3,) * 9 + (5e-4,) * 4 + (1e-4,) * 2
"""The learning rate of each pass."""


def train_writing(photos: Sequence[Path], seed: int) -> bytes:
    """From rows of `stroke_directions`: an upright letter, one upside down, or anything else?"""
    random = np.random.default_rng(seed)
    found = [_marks(*picture, random) for picture in _pictures(photos, random)]
    directions, written = map(np.concatenate, zip(*found, strict=True))
    messages.print(f"{written.sum():,} letters and {np.sum(~written):,} other marks")
    return _fit(directions, written, seed)


def _fit(directions: NDArray[np.float16], written: NDArray[np.bool_], seed: int) -> bytes:
    random = np.random.default_rng(seed)
    network = MLPClassifier(_LAYERS, batch_size=256, alpha=0.005, random_state=seed)
    for rate in track(_RATES, "Training writing", console=messages):
        if hasattr(network, "_optimizer"):  # it has no schedule of its own for Adam
            network._optimizer.learning_rate_init = rate
        # Top against bottom is the hard question, and gets most of the samples.
        quarters = random.choice(4, len(written), p=[0.42, 0.08, 0.42, 0.08])
        taken = written | (random.random(len(written)) < 0.4)
        parts = [taken & (quarters == count) for count in range(4)]
        rows = [turned_directions(directions[part], count) for count, part in enumerate(parts)]
        labels = np.where(written, np.take([0, 2, 1, 2], quarters), 2)
        network.partial_fit(
            np.concatenate(rows, dtype=np.float32) - 0.3,
            np.concatenate([labels[part] for part in parts]),
            classes=range(3),
        )
    messages.print(f"Loss {network.loss_:.3f}")
    network.intercepts_[0] -= 0.3 * network.coefs_[0].sum(axis=0)  # the centring, folded in
    example = rows[0][:1].astype(np.float32)
    model = to_onnx(network, example, name="writing", options={"zipmap": False}, target_opset=18)
    model.opset_import.sort(key=lambda opset: opset.domain)
    return model.SerializeToString()


def _pictures(photos: Sequence[Path], random: Generator) -> Iterator[tuple[Pixels, Pixels]]:
    """Grey pictures, each with where its ink is."""
    for number in track(range(_SHEETS + _PHOTOS), "Rendering text", console=messages):
        if number < _PHOTOS:
            path = photos[int(random.integers(len(photos)))]
            photo = with_short_side(read_upright(path), _CANVAS)
            grey = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8)
            yield grey, np.zeros_like(grey)
        else:
            yield _sheet(random)


def _marks(grey: Pixels, ink: Pixels, random: Generator) -> tuple[np.ndarray, NDArray[np.bool_]]:
    marks = find_marks(grey)
    chosen = random.permutation(len(marks))[:_MARKS_A_PICTURE]
    written = np.zeros(len(chosen), bool)
    if ink.any():
        sign = np.sign(grey.mean() - grey[ink > ink.max() / 2].mean())
        for place, (left, top, width, height, darker) in enumerate(marks[chosen]):
            written[place] = darker == sign and ink[top:, left:][:height, :width].mean() > 15
    return stroke_directions(mark_windows(grey, marks, chosen)).astype(np.float16), written


def _sheet(random: Generator) -> tuple[Pixels, Pixels]:
    """A piece of a page or a sign as a scanner or a camera gives it."""
    script, font, words = TRAINING.pick(random)
    size = np.exp(random.uniform(np.log(10), np.log(44)))
    ink = _bent(_text(script, font, words, size, random), script == "hand", size, random)
    if size > 18 and random.random() < 0.3:  # a broad pen, or a faint ribbon
        change = cv2.dilate if random.random() < 0.6 else cv2.erode
        changed = change(ink, np.ones((2, 2), np.uint8))
        ink = np.asarray(cv2.addWeighted(ink, 0.3, changed, 0.7, 0), np.uint8)
    cover = ink / np.float32(255)
    for axis in (0, 1):  # ruled paper, or a table
        if random.random() < (0.2, 0.08)[axis]:
            lines = cover.swapaxes(0, axis)[:: round(size * random.uniform(1.3, 4))]
            np.maximum(lines, random.uniform(0.15, 0.9), out=lines)
    paper = random.uniform(150, 255)
    levels: np.ndarray = paper - cover * random.uniform(60, paper)
    levels = cv2.GaussianBlur(levels, (0, 0), random.uniform(0.2, 0.4 + size / 28))
    grain = random.standard_normal(levels.shape, np.float32) * random.uniform(0, 7)
    levels = np.add(levels, grain)
    if size > 18 and random.random() < 0.1:  # a fax
        levels = cv2.GaussianBlur((levels > (paper + levels.min()) / 2) * 255.0, (0, 0), 0.5)
    grey = (255 - levels if random.random() < 0.15 else levels).clip(0, 255).astype(np.uint8)
    # Compression has a top of its own, which must not be the letters'.
    axes = (0, int(random.integers(2)))
    grey = saved_as_jpeg(grey.swapaxes(*axes), int(random.integers(45, 100))).swapaxes(*axes)
    return np.ascontiguousarray(grey), ink


def _text(script: str, font: str, words: list[str], size: float, random: Generator) -> Pixels:
    image = Image.new("L", (_CANVAS, _CANVAS))
    draw, face = ImageDraw.Draw(image), sized(font, size)
    style = random.choice(["running", "capitals", "figures", "sign"], p=[0.68, 0.1, 0.05, 0.17])
    if style == "figures" and script == "print":
        words = [f"{value:.2f}" for value in random.lognormal(4, 2, len(words))]
    pitch = size * random.uniform(*(2, 4) if style == "sign" else (1.1, 2.3))
    columns = script in ("ja", "zh_CN") and random.random() < 0.3
    for line, place in enumerate(np.arange(4, _CANVAS - size, pitch)[:9]):
        some = words[12 * line :][: 1 if style == "sign" else 12]
        text = " ".join(some)[: round(2.4 * _CANVAS / size)]
        if style == "capitals" or (style == "sign" and random.random() < 0.7):
            text = text.upper()
        if columns:
            draw.text((place, 0), text, 255, face, direction="ttb")
        else:
            draw.text((random.uniform(2, 30), place), text, 255, face)
    return np.asarray(image)


def _bent(ink: Pixels, by_hand: bool, size: float, random: Generator) -> Pixels:
    """Tilted, slanted and stretched, and unsteady if it is handwriting."""
    tilt, slant = random.normal(0, 0.05), random.normal(0, 0.18 if by_hand else 0.04)
    y, x = np.indices(ink.shape, np.float32) - _CANVAS / 2
    across = x * np.exp(random.normal(0, 0.13)) + (slant - tilt) * y
    places = np.stack([across, y + tilt * x], axis=-1) + _CANVAS / 2
    if by_hand:
        cells = round(1.6 * _CANVAS / size)
        tremor = random.normal(0, size * random.uniform(0.01, 0.07), (cells, cells, 2))
        places += cv2.resize(tremor, ink.shape, interpolation=cv2.INTER_CUBIC)
    x, y = np.moveaxis(places.astype(np.float32), -1, 0)
    return np.asarray(cv2.remap(ink, x, y, cv2.INTER_LINEAR), np.uint8)
