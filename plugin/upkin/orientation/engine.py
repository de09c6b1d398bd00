"""An engine at work: the features that it takes from a picture, and its judgement."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from upkin.features.backbone.network import Backbone, Look
from upkin.features.backbone.shape import EMBEDDING_SIZE, FINE_SIZE
from upkin.features.colour import colour_moments
from upkin.features.detail import is_featureless
from upkin.features.edges import edge_directions
from upkin.features.scaling import Pixels
from upkin.features.wavelet import wavelet_statistics
from upkin.orientation.cascade import NO_OPINION, Rules, View, conclude, deliberate
from upkin.orientation.hierarchy import Hierarchy, Odds, combine_stages
from upkin.orientation.verdict import Verdict
from upkin.orientation.vote import ballot

Features = NDArray[np.float32]

MEASURES = {"wavelet": wavelet_statistics, "colour": colour_moments, "edges": edge_directions}

INPUTS = {
    "full": ("wavelet", "layout"),
    "classic": ("wavelet", "colour", "edges"),
    "wavelet": ("wavelet",),
}
"""What each engine's SVMs take, end to end: `MEASURES`, and the backbone's `Look.layout`."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    embedding: Features | None
    """Of the picture turned by `verdict.turn`. None from an engine without the backbone."""


class Subject:
    """One picture and the features of its views, so that no work is repeated."""

    def __init__(self, pixels: Pixels, backbone: Backbone | None) -> None:
        self._pixels = pixels
        self._backbone = backbone
        self._measures: dict[tuple[str, int], Features] = {}
        self._looks: dict[View, Look] = {}

    def features(self, name: str, view: View) -> Features:
        if name == "layout":
            return self.look(view).layout
        # A fine view borrows these from the plain one: a mirror hardly moves wavelet statistics.
        if (name, view.turn) not in self._measures:
            turned = View(view.turn).orientation.apply(self._pixels)
            self._measures[name, view.turn] = MEASURES[name](turned)
        return self._measures[name, view.turn]

    def look(self, view: View) -> Look:
        assert self._backbone is not None
        if view not in self._looks:
            size = FINE_SIZE if view.fine else EMBEDDING_SIZE
            self._looks[view] = self._backbone.look(view.orientation.apply(self._pixels), size)
        return self._looks[view]


class Engine:
    def __init__(self, name: str, folder: Path, backbone: Backbone | None) -> None:
        self._inputs = INPUTS[name]
        self._look = Hierarchy(folder / f"{name}.onnx")
        self._vote = Hierarchy(folder / f"{name}-vote.onnx") if backbone else None
        self._rules = Rules.read(folder / f"{name}.json")
        self._backbone = backbone

    def judge(self, pixels: Pixels) -> Judgement:
        """Which way is up in an RGB picture, (height, width, 3), as it is shown now?"""
        subject = Subject(pixels, self._backbone)
        verdict = NO_OPINION if is_featureless(pixels) else self._verdict(subject)
        embedding = subject.look(View(verdict.turn)).embedding if self._backbone else None
        return Judgement(verdict, embedding)

    def _verdict(self, subject: Subject) -> Verdict:
        @functools.cache
        def features(view: View) -> Features:
            return np.concatenate([subject.features(name, view) for name in self._inputs])

        @functools.cache
        def log_odds(view: View) -> Odds:
            return self._look.log_odds(features(view))

        def look(view: View) -> Odds:
            return combine_stages(log_odds(view))

        def vote(view: View) -> Odds:
            assert self._vote is not None
            views = np.stack([features(turned) for turned in view.in_every_turn()])
            return combine_stages(self._vote.log_odds(ballot(views)))

        odds = deliberate(look, vote, self._rules)[-1]
        return conclude(odds, drawn=log_odds(View(0))[-1] > 0, rules=self._rules)
