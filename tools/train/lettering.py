"""Text in many scripts and fonts, from what Debian's packages put on the machine."""

import functools
import gettext
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import ImageFont

from upkin.core.errors import UpkinError

_LATIN = ("en", "en", "en", "de", "fr", "es", "pl", "it", "nl", "cs", "tr", "sv")
_PLAIN_LATIN = ("en", "en", "nl", "it")  # for fonts without accents
LANGUAGES = {"print": _LATIN, "hand": _PLAIN_LATIN, "cyrillic": ("ru", "uk")}
"""Any other script is named for its one language."""


@dataclass(frozen=True)
class Lettering:
    catalogue: str
    """The program whose translated messages are the text."""
    fonts: dict[str, tuple[float, Sequence[str]]]
    """For each script, its share and its font files."""

    def pick(self, random: Generator) -> tuple[str, str, list[str]]:
        """A script, a font for it, and words in their order."""
        shares = np.array([share for share, _ in self.fonts.values()])
        script = str(random.choice(list(self.fonts), p=shares / shares.sum()))
        words = _words(self.catalogue, str(random.choice(LANGUAGES.get(script, [script]))))
        start = random.integers(len(words))
        chosen = [words[place % len(words)] for place in range(start, start + 900)]
        return script, str(random.choice(self.fonts[script][1])), chosen


def sized(font: str, size: float) -> ImageFont.FreeTypeFont:
    """At the size that makes its letters about as tall as those of a usual font of `size`."""
    path, scale = _measured(font)
    return ImageFont.truetype(path, size * scale)


@functools.cache
def _measured(font: str) -> tuple[str, float]:
    try:
        face = ImageFont.truetype(font, 100)
    except OSError as error:
        raise UpkinError(f"The font {font} is missing: see tools/train/writing.py.") from error
    _, top, _, bottom = face.getbbox("xenoa")
    return str(face.path), float(np.clip(50 / (bottom - top), 0.9, 1.7))


@functools.cache
def _words(catalogue: str, language: str) -> list[str]:
    translated = "de" if language == "en" else language
    try:
        messages = vars(gettext.translation(catalogue, "/usr/share/locale", [translated]))
    except OSError as error:
        raise UpkinError(f"{catalogue} has no translation: see tools/train/writing.py.") from error
    texts = messages["_catalog"].keys() if language == "en" else messages["_catalog"].values()
    text = " ".join(each for each in texts if isinstance(each, str) and len(each) > 20)
    if language not in _LATIN:
        text = re.sub(r"[!-~]+", "", text)
    return re.findall(r"\S{1,16}", re.sub(r"%\S+|<[^>]*>|[_&\x04]", "", text))
