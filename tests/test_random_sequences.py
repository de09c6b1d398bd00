"""Whatever the user does, in whatever order, the five rules of the design hold."""

import itertools
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.album import TAG_FOR, Album
from upkin.core.orientation import TURNS, Orientation
from upkin.library.index import discard_index
from upkin.sync.rules import Ask


@dataclass
class Photo:
    """What should be true of one file, worked out without Upkin."""

    seed: int
    exif: Orientation
    needs: int
    shown: Orientation
    state: tuple = ()
    quality: int = 92
    final: bool = False
    """The user has had the last word."""
    undo_to: Orientation | None = None
    foreign: bool = False
    scanned: bool = False

    @property
    def suggestion(self):
        return 0 if self.final or self.undo_to else self.shown.turn_to(self.exif.turned(self.needs))


new_photos = st.tuples(st.sampled_from(TURNS[::-1]), st.sampled_from(Orientation))
picks = st.integers(0, 5)
has_photos = precondition(lambda self: self.photos)


class Library(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.patch = pytest.MonkeyPatch()
        self.patch.setenv("UPKIN_HOME", str(self.scratch / "home"))
        self.album = Album(self.scratch / "album", self.patch)
        self.photos = {}
        self.serial = itertools.count()

    def teardown(self):
        try:
            self.rescan()
        finally:
            self.patch.undo()
            shutil.rmtree(self.scratch)

    def pick(self, number):
        return list(self.photos.items())[number % len(self.photos)]

    def known(self, number):
        """Upkin can only take for a decision what happens to a photo that it has seen."""
        name, photo = self.pick(number)
        if not photo.scanned:
            self.rescan()
        return name, photo

    def save(self, name, photo):
        path = self.album.add(name, photo.seed, photo.needs, photo.exif, quality=photo.quality)
        photo.state = path.read_bytes(), path.stat().st_mtime_ns

    @initialize(first=new_photos, second=new_photos)
    def start(self, first, second):
        self.add(first)
        self.add(second)

    @rule(new=new_photos)
    def add(self, new):
        seed = next(self.serial)
        self.photos[f"{seed}.jpg"] = photo = Photo(seed, new[1], new[0], new[1])
        self.save(f"{seed}.jpg", photo)

    @has_photos
    @rule(number=picks)
    def edit(self, number):
        name, photo = self.known(number)
        self.rescan()
        photo.quality -= 1
        self.save(name, photo)
        photo.scanned = False

    @has_photos
    @rule(number=picks, with_sidecar=st.booleans())
    def move(self, number, with_sidecar):
        name, photo = self.known(number)
        self.rescan()
        new = f"{next(self.serial)}/moved.jpg"
        self.album.move(name, new, with_sidecar=with_sidecar or photo.foreign)
        self.photos[new] = self.photos.pop(name)
        photo.scanned = False

    @has_photos
    @rule(number=picks)
    def delete(self, number):
        name, photo = self.known(number)
        (self.album.folder / name).unlink()
        if photo.foreign or photo.undo_to:
            self.album.sidecar(name).unlink(missing_ok=True)
        self.rescan(without=name)

    @has_photos
    @rule(number=picks, degrees=st.sampled_from(TURNS[1:]))
    def turn_by_hand(self, number, degrees):
        name, photo = self.known(number)
        photo.shown = photo.shown.turned(degrees)
        self.album.turn_by_hand(name, photo.shown.value)
        photo.final, photo.foreign, photo.undo_to = True, True, None
        photo.scanned = False

    @has_photos
    @rule(number=picks)
    def remove_tag(self, number):
        name, photo = self.known(number)
        for tag in self.album.tags(name):
            self.album.remove_tag(name, tag)
            photo.final = True
            photo.scanned = False

    @has_photos
    @rule(number=picks)
    def apply(self, number):
        name, photo = self.known(number)
        self.album.scan(name, request=Ask.APPLY)
        if degrees := photo.suggestion:
            photo.undo_to, photo.shown = photo.shown, photo.shown.turned(degrees)
        self.check_shown(name, photo)

    @has_photos
    @rule(number=picks)
    def undo(self, number):
        name, photo = self.pick(number)
        self.album.scan(name, request=Ask.UNDO)
        if photo.undo_to:
            photo.shown, photo.undo_to, photo.final = photo.undo_to, None, True
        self.check_shown(name, photo)

    @has_photos
    @rule(number=picks)
    def reset(self, number):
        name, photo = self.pick(number)
        self.album.scan(name, request=Ask.RESET)
        photo.final = False

    @rule()
    def upgrade_the_model(self):
        self.album.model += "+"

    @rule()
    def lose_the_index(self):
        self.rescan()
        discard_index(self.scratch / "home")
        for photo in self.photos.values():
            photo.scanned = False

    @rule()
    def rescan(self, without=None):
        self.photos.pop(without, None)
        records = self.album.scan(xmp=True)
        assert records.keys() == self.photos.keys()
        for name, photo in self.photos.items():
            photo.scanned = True
            turn = photo.suggestion
            assert (records[name].status, records[name].turn) == (
                "turn" if turn else "upright",
                turn,
            )
            assert self.album.tags(name) == ({TAG_FOR[turn]} if turn else set())
            self.check_shown(name, photo)
        expected = [n for n, p in self.photos.items() if p.suggestion or p.undo_to or p.foreign]
        needed = [name for name in expected if not self.is_plain(self.photos[name])]
        assert set(needed) <= {name[:-4] for name in self.album.sidecars()} <= set(expected)

    def is_plain(self, photo):
        """Turned by hand all the way round: its sidecar says nothing, and may stay or go."""
        return photo.shown == photo.exif and not photo.suggestion

    def check_shown(self, name, photo):
        assert (self.album.orientation(name) or photo.exif) == photo.shown

    @invariant()
    def photo_files_are_untouched(self):
        for name, photo in self.photos.items():
            path = self.album.folder / name
            assert (path.read_bytes(), path.stat().st_mtime_ns) == photo.state


TestLibrary = Library.TestCase
# Shrinking a failure takes many minutes, and the steps that it prints are few enough to read.
TestLibrary.settings = settings(max_examples=30, stateful_step_count=25, phases=[Phase.generate])
