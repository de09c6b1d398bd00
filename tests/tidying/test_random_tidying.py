"""Whichever commands move and rewrite photos, no picture is lost, and undoing gives all back."""

import os
import shutil
import tempfile
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from PIL import Image

import upkin
from tests.album import FOREIGN, Album, jpeg
from upkin.core.orientation import TURNS
from upkin.library.index import discard_index

FOLDERS = ("Photos", "Photos/2020", "Backup", "Downloads")
VALUES = ("", 'xmp:Rating="4"', 'xmp:Rating="2"', 'xmp:Label="Red"', 'tiff:Orientation="6"')

files = st.tuples(
    st.integers(0, 2),
    st.sampled_from(FOLDERS),
    st.sampled_from([92, 92, 60]),
    st.sampled_from(VALUES),
)
folders = st.sampled_from([".", ".", *FOLDERS])
picks = st.integers(0, 9)


def pixels(data):
    return Image.open(BytesIO(data)).tobytes()


class Runs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.patch = pytest.MonkeyPatch()
        self.patch.setenv("UPKIN_HOME", str(self.scratch / "home"))
        self.folder = Album(self.scratch / "album", self.patch).folder
        self.library = upkin.Library()
        self.before = None

    @initialize(chosen=st.lists(files, min_size=5, max_size=8), tags=st.booleans())
    def lay_out(self, chosen, tags):
        for folder in FOLDERS:
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        self.seeds = {}
        for number, (seed, folder, quality, value) in enumerate(chosen):
            path = self.folder / folder / f"{number}.jpg"
            path.write_bytes(data := jpeg(seed, TURNS[seed], quality=quality))
            self.seeds[pixels(data)] = seed
            if value:
                Path(f"{path}.xmp").write_text(FOREIGN.replace('xmp:Rating="4"{}', value))
        self.tags = tags
        self.library.scan(self.folder, xmp=tags)
        self.before, self.pictures, self.values = self.tree(), self.stored(), self.shown_values()

    def teardown(self):
        try:
            if self.before is not None:
                for run in self.library.history():
                    self.library.undo_run(run.run)
                self.library.scan(self.folder, xmp=self.tags)
                assert self.tree() == self.before
        finally:
            self.patch.undo()
            shutil.rmtree(self.scratch)

    def tree(self):
        return {str(p): p.is_file() and p.read_bytes() for p in self.folder.rglob("*")}

    def stored(self):
        return sorted(pixels(path.read_bytes()) for path in self.folder.rglob("*.jpg"))

    def in_sight(self):
        return sorted(
            path for path in self.folder.rglob("*.jpg") if ".upkin-aside" not in path.parts
        )

    def shown_values(self):
        """Each picture, and each rating and label that some file of it has."""
        found = set()
        for path in self.in_sight():
            seed, sidecar = self.seeds[pixels(path.read_bytes())], Path(f"{path}.xmp")
            text = sidecar.read_text().replace('="', ">") if sidecar.exists() else ""
            found |= {(seed, v) for v in ("", "Rating>4", "Rating>2", "Label>Red") if v in text}
        return found

    def pick(self, number):
        return self.in_sight()[number % len(self.in_sight())]

    @rule(folder=folders, keep=st.lists(st.sampled_from(FOLDERS), max_size=1), same=st.booleans())
    def tidy(self, folder, keep, same):
        kept = [self.folder / each for each in keep]
        for spare in self.library.tidy(self.folder / folder, keep=kept, identical=same).spares:
            assert not spare.failed, spare
            assert Path(spare.path).is_relative_to(self.folder / folder)
            assert not any(map(Path(spare.path).is_relative_to, kept))

    @rule(folder=folders)
    def set_aside(self, folder):
        self.library.set_aside(self.folder / folder)

    @rule(number=picks)
    def keep(self, number):
        self.library.scan(self.folder)
        if self.library.groups(self.pick(number), kind="copy"):
            self.library.keep(self.pick(number))

    @rule(number=picks, direction=st.sampled_from(["right", "left", "mirror"]))
    def turn(self, number, direction):
        self.library.turn(direction, self.pick(number))

    @rule(folder=folders, embed=st.booleans())
    def apply(self, folder, embed):
        self.library.apply(self.folder / folder, embed=embed)

    @precondition(lambda self: self.library.find_run(None))
    @rule()
    def undo_last(self):
        assert [record.error for record in self.library.undo_run() if record.error] == []

    @rule()
    def lose_the_index(self):
        if self.tags:
            return  # the groups would get other numbers
        discard_index(self.scratch / "home")
        self.library.scan(self.folder, xmp=self.tags)

    @invariant()
    def every_picture_is_on_disk_and_one_of_each_in_sight_with_all_its_values(self):
        assert self.stored() == self.pictures
        assert self.shown_values() == self.values


TestRuns = Runs.TestCase
TestRuns.settings = settings(
    max_examples=int(os.environ.get("UPKIN_SEQUENCES", 8)),
    stateful_step_count=10,
    phases=[Phase.generate],
)
