"""Which way up writing is. A small network judges each letter, and the letters vote."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import TURNS
from upkin.features.glyphs import find_marks, mark_windows, stroke_directions, turned_directions
from upkin.features.runtime import open_session
from upkin.features.scaling import Pixels
from upkin.orientation.hierarchy import Odds

PAGE_SIZE = 1024
"""The short side at which a page is read: 124 dpi for A4, which is enough for small print."""

_BATCH = 96
_MOST_MARKS = 5 * _BATCH
_LETTER, _PLAIN = 0.7, 0.9
_FEWEST_PLAIN = 4
_TRUST = 0.35
"""Letters in one hand err together, so their vote is worth less than independent ones would be."""
_LEGIBLE = 5.0
_BEYOND_DOUBT = 12.0
"""Log odds between the best turn and the next."""

_A_LETTER_IN_A_PHOTO = 1.2
"""In log odds."""
_IN_PHOTOS = np.array([np.roll((0.92, 0.03, 0.02, 0.03), quarters) for quarters in range(4)])
"""How writing lies in a photo: mostly as the photo does, but not on a book's spine or on a desk."""


@dataclass(frozen=True)
class Reading:
    votes: Odds
    """(letters, 4): for each, the probability that it needs each of `TURNS`."""

    @property
    def log_odds(self) -> Odds:
        """Of each turn against the best, from a sign test on the letters."""
        lead = self.votes[:, self.votes.sum(axis=0).argmax(), None] - self.votes
        squared_scores = lead.sum(axis=0) ** 2 / ((lead**2).sum(axis=0) + 1)
        return -np.minimum(_TRUST * squared_scores, _BEYOND_DOUBT)

    @property
    def margin(self) -> float:
        return -float(np.sort(self.log_odds)[-2])

    @property
    def plain_letters(self) -> NDArray[np.intp]:
        """How many letters leave no doubt of each turn. Other marks are seldom so clear."""
        return np.count_nonzero(self.votes > _PLAIN, axis=0)

    @property
    def is_text(self) -> bool:
        return bool(self.plain_letters.max() >= _FEWEST_PLAIN)

    @property
    def legible(self) -> bool:
        """Whether it can settle a page by itself."""
        return self.is_text and self.margin >= _LEGIBLE

    @property
    def lies_wrong(self) -> bool:
        return self.is_text and bool(self.log_odds[0] <= -_BEYOND_DOUBT)

    def in_a_photo(self) -> Odds:
        """The likelihood of each turn of a photo, where most marks are clutter."""
        beyond_chance = np.maximum(self.plain_letters - 1, 0)
        return np.exp(_A_LETTER_IN_A_PHOTO * (beyond_chance - beyond_chance.max())) @ _IN_PHOTOS


class Reader:
    def __init__(self, model: Path | bytes) -> None:
        self._session = open_session(model)

    def read(self, pixels: Pixels) -> Reading:
        """Samples the marks of an RGB picture until their vote is beyond doubt."""
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        marks = find_marks(grey)
        order = np.random.default_rng(0).permutation(len(marks))[:_MOST_MARKS]
        reading = Reading(np.empty((0, len(TURNS))))
        for start in range(0, len(order), _BATCH):
            votes = self._votes(mark_windows(grey, marks, order[start : start + _BATCH]))
            reading = Reading(np.concatenate([reading.votes, votes]))
            if reading.margin >= _BEYOND_DOUBT:
                break
        return reading

    def _votes(self, windows: NDArray[np.float32]) -> Odds:
        """Each window is shown in all four turns, so that the network's own leanings cancel."""
        directions = stroke_directions(windows)
        rows = np.concatenate([turned_directions(directions, count) for count in range(len(TURNS))])
        answers = self._session.run(["probabilities"], {"X": rows})[0]
        upright, upside_down, _ = answers.reshape(len(TURNS), len(windows), -1).T
        votes = (upright + np.roll(upside_down, 2, axis=1)).astype(np.float64) / 2
        return votes[votes.sum(axis=1) > _LETTER]
