"""An engine at work: the features that it takes from a picture, and its judgement."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import TURNS
from upkin.features.backbone.network import Backbone, Look
from upkin.features.backbone.shape import EMBEDDING_SIZE, FINE_SIZE
from upkin.features.colour import colour_moments
from upkin.features.detail import is_featureless
from upkin.features.edges import edge_directions
from upkin.features.glyphs import looks_like_paper
from upkin.features.scaling import Pixels, with_short_side
from upkin.features.wavelet import SIDE, on_its_side, wavelet_statistics
from upkin.orientation.cascade import Rules, View, calibrated, deliberate
from upkin.orientation.engines import WRITING
from upkin.orientation.hierarchy import Hierarchy, Odds, combine_stages
from upkin.orientation.prior import believed, conclude, likeliest
from upkin.orientation.provenance import Source
from upkin.orientation.verdict import Evidence, Verdict
from upkin.orientation.vote import ballot
from upkin.orientation.writing import PAGE_SIZE, Reader

Features = NDArray[np.float32]

MEASURES = {"wavelet": wavelet_statistics, "colour": colour_moments, "edges": edge_directions}

INPUTS = {
    "full": ("wavelet", "layout"),
    "classic": ("wavelet", "colour", "edges"),
    "wavelet": ("wavelet",),
}
"""What each engine's SVMs take, end to end: `MEASURES`, and the backbone's `Look.layout`."""


Closer = Callable[[int], Pixels]
"""Gives the same picture with a short side of up to so many pixels."""

_UPRIGHT_ENOUGH, _BEYOND_DOUBT = 0.25, 0.999


@dataclass(frozen=True)
class Judgement:
    evidence: Evidence
    likeliest: int
    """The turn that the picture's looks favour, whatever its folder may come to suggest."""
    embedding: Features | None
    """Of the picture turned by `likeliest`. None from an engine without the backbone."""

    @property
    def verdict(self) -> Verdict:
        """On the picture by itself."""
        return conclude(self.evidence)


class Subject:
    """One picture and the features of its views, so that no work is repeated."""

    def __init__(self, pixels: Pixels, backbone: Backbone | None) -> None:
        self.pixels = pixels
        self._backbone = backbone
        self._looks: dict[View, Look] = {}

    def features(self, name: str, view: View) -> Features:
        if name == "layout":
            return self.look(view).layout
        if name == "wavelet":
            return on_its_side(self._wavelet) if view.orientation.swaps_sides else self._wavelet
        return MEASURES[name](view.orientation.apply(self.pixels))

    @functools.cached_property
    def _wavelet(self) -> Features:
        return wavelet_statistics(self.pixels)

    def look(self, view: View) -> Look:
        assert self._backbone is not None
        if view not in self._looks:
            size = FINE_SIZE if view.fine else EMBEDDING_SIZE
            self._looks[view] = self._backbone.look(view.orientation.apply(self.pixels), size)
        return self._looks[view]


class Engine:
    def __init__(self, name: str, folder: Path, backbone: Backbone | None) -> None:
        self._name, self._folder, self._backbone = name, folder, backbone
        self._look = Hierarchy(folder / f"{name}.onnx")
        self._rules = Rules.read(folder / f"{name}.json")

    @functools.cached_property
    def _vote(self) -> Hierarchy:
        return Hierarchy(self._folder / f"{self._name}-vote.onnx")

    @functools.cached_property
    def _reader(self) -> Reader:
        return Reader(self._folder / WRITING)

    def judge(
        self, pixels: Pixels, source: Source = Source.UNKNOWN, closer: Closer | None = None
    ) -> Judgement:
        """Which way is up in an RGB picture, (height, width, 3), as it is shown now?

        A page is read from `closer`. Without it, pass a picture that is large enough to read.
        """
        source = Source.IGNORED if self._name == "wavelet" else source
        subject = Subject(_at_most(pixels, SIDE), self._backbone)
        odds, source = self._weigh(subject, source, closer or functools.partial(_at_most, pixels))
        evidence = self._rules.evidence(odds, source)
        # Not the verdict's turn: a photo and its copy must be described alike in any folders.
        turn = conclude(evidence).turn if source == Source.DRAWING else likeliest(odds)
        embedding = subject.look(View(turn)).embedding if self._backbone else None
        return Judgement(evidence, turn, embedding)

    def _weigh(self, subject: Subject, source: Source, closer: Closer) -> tuple[Odds, Source]:
        """The probability of each turn under even odds, and the kind of picture that it is."""

        @functools.cache
        def features(view: View) -> Features:
            return np.concatenate([subject.features(name, view) for name in INPUTS[self._name]])

        @functools.cache
        def log_odds(view: View) -> Odds:
            return self._look.log_odds(features(view))

        def look(view: View) -> Odds:
            return combine_stages(log_odds(view))

        def vote(view: View) -> Odds:
            views = np.stack([features(turned) for turned in view.in_every_turn()])
            return combine_stages(self._vote.log_odds(ballot(views)))

        drawn = log_odds(View(0))[-1] > 0
        reading = None
        if drawn or looks_like_paper(subject.pixels):
            reading = self._reader.read(closer(PAGE_SIZE))
            if reading.legible or reading.lies_wrong:
                # Lines that run the wrong way earn a check, but not a turn.
                return calibrated(reading.log_odds, 1 if reading.legible else 0.5), Source.PAGE
        if is_featureless(subject.pixels):  # as a page with a line or two is, at this size
            return calibrated(np.zeros(len(TURNS)), 1), Source.BLANK
        if drawn:  # More looks could not outweigh the odds on a screenshot being upright.
            return calibrated(look(View(0)), self._rules.sharpness[0]), Source.DRAWING
        opinions = deliberate(look, vote, self._rules, source)
        odds = opinions[-1]
        # Only where a vote was needed, and may lead to a tag, is a photo searched for signs.
        if len(opinions) > 2 and odds[0] < _UPRIGHT_ENOUGH and odds.max() < _BEYOND_DOUBT:
            reading = reading or self._reader.read(subject.pixels)
        return (believed(odds, reading.in_a_photo()) if reading else odds), source


def _at_most(pixels: Pixels, side: int) -> Pixels:
    return with_short_side(pixels, side) if min(pixels.shape[:2]) > side else pixels
