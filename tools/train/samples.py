"""Training pictures in every turn, and their features, which are extracted once and cached."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from tools.train.drawings import drawing
from tools.train.versions import Version, saved_as_jpeg, training_version
from upkin.core.atomic import write_atomically
from upkin.core.errors import PhotoError
from upkin.core.orientation import TURNS, Orientation
from upkin.features.backbone.network import Backbone
from upkin.features.backbone.shape import VERSION
from upkin.features.backbone.weights import prepare
from upkin.features.scaling import Pixels
from upkin.orientation.cascade import View
from upkin.orientation.engine import Features, Subject
from upkin.orientation.vote import ballot
from upkin.photos.decode import read_photo
from upkin.photos.walk import Excludes, walk

_CHUNK = 100
_DRAWINGS_A_CHUNK = 8
_QUALITIES = (60, 75, 85, 90, 95, 98, 100, 100)

messages = Console(stderr=True, markup=False, soft_wrap=True, highlight=False)


@dataclass(frozen=True)
class Samples:
    """A row is one picture in all its views, so a split by rows never divides a photo."""

    features: Features
    """(pictures, views, values)"""
    turns: NDArray[np.int64]
    """(views,): the turn that each view needs. The first four are `TURNS`, any others are fine."""
    drawn: NDArray[np.bool_]
    """(pictures,): generated, not photographed."""

    def ballots(self) -> "Samples":
        """The same pictures and views, as a vote sees them."""
        index = {(int(turn), view >= len(TURNS)): view for view, turn in enumerate(self.turns)}
        columns = []
        for turn, fine in index:
            members = [index[still_needed(turn, further), fine] for further in TURNS]
            columns.append(ballot(self.features[:, members]))
        return Samples(np.stack(columns, axis=1), self.turns, self.drawn)


def photos_under(folder: Path) -> list[Path]:
    listings = walk(folder, Excludes([]))
    return [Path(listing.folder, name) for listing in listings for name in sorted(listing.photos)]


def read_upright(path: Path) -> Pixels:
    photo = read_photo(path)
    return photo.embedded.apply(photo.pixels)


def needing(turn: int, upright: Pixels) -> Pixels:
    """The picture as it lies when that turn would put it right."""
    return Orientation.of(turn).inverse().apply(upright)


def still_needed(turn: int, made: int) -> int:
    return Orientation.of(made).turn_to(Orientation.of(turn))


class TrainingSet:
    """One random version of each photo under a folder, and some drawings.

    The cache does not notice a change to the code of the features. Delete it after one.
    """

    def __init__(
        self, folder: Path, cache: Path, seed: int = 0, version: Version = training_version
    ) -> None:
        self.paths = photos_under(folder)
        self._seed, self._version = seed, version
        self._order = np.random.default_rng(seed).permutation(len(self.paths))
        listing = [(os.path.relpath(path, folder), path.stat().st_size) for path in self.paths]
        key = hashlib.sha256(ascii((listing, seed, VERSION)).encode()).hexdigest()
        self.cache = cache / f"{version.__name__}-{key[:12]}"

    def samples(self, inputs: Sequence[str], most: int | None = None) -> Samples:
        """With the backbone among the inputs there are eight views of a picture, else four.

        `most` takes that many of the photos at random, rounded up to a hundred.
        """
        self.cache.mkdir(parents=True, exist_ok=True)
        starts = range(0, len(self.paths[:most]), _CHUNK)
        for start in track(starts, f"Features: {', '.join(inputs)}", console=messages):
            if missing := [name for name in inputs if not self._file(name, start).exists()]:
                self._extract(missing, start)
        views = [View(0), View(0, fine=True)] if "layout" in inputs else [View(0)]
        turns = [v.orientation.turn_to(Orientation.of(turn)) for v in views for turn in TURNS]
        chunks = []
        for start in starts:
            parts = [np.load(self._file(name, start)) for name in inputs]
            parts = [np.tile(part, (1, len(turns) // part.shape[1], 1)) for part in parts]
            chunks.append(np.concatenate(parts, axis=2, dtype=np.float32))
        drawn = [np.load(self._file("drawn", start)) for start in starts]
        return Samples(np.concatenate(chunks), np.array(turns), np.concatenate(drawn))

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone(prepare())

    def _extract(self, names: list[str], start: int) -> None:
        backbone = self._backbone if "layout" in names else None
        rows: dict[str, list] = {name: [] for name in ("drawn", *names)}
        for upright, quality, drawn in self._pictures(start):
            turned = [Subject(saved_as_jpeg(needing(t, upright), quality), backbone) for t in TURNS]
            rows["drawn"].append(drawn)
            for name in names:
                views = [View(0), View(0, fine=True)] if name == "layout" else [View(0)]
                values = [subject.features(name, view) for view in views for subject in turned]
                rows[name].append(np.array(values, np.float16 if name == "layout" else np.float32))
        for name, row in rows.items():
            content = io.BytesIO()
            np.save(content, np.array(row))
            write_atomically(self._file(name, start), content.getvalue())

    def _pictures(self, start: int) -> Iterator[tuple[Pixels, int, bool]]:
        """Upright pictures, each with its JPEG quality and whether it is drawn."""
        for place, number in enumerate(self._order[start : start + _CHUNK]):
            try:
                upright = read_upright(self.paths[number])
            except PhotoError as error:
                messages.print(f"Passing over {self.paths[number]}: {error}")
                continue
            random = np.random.default_rng([self._seed, number])
            yield self._version(upright, random), int(random.choice(_QUALITIES)), False
            if place < _DRAWINGS_A_CHUNK:
                yield drawing(upright, random), int(random.choice(_QUALITIES)), True

    def _file(self, name: str, start: int) -> Path:
        return self.cache / f"{name}-{start:06}.npy"
