"""After any commands in any order, undoing every run gives each file back byte for byte."""

import itertools
import shutil
from contextlib import ExitStack

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from PIL import Image

import upkin
from tests.album import foreign_sidecar, picture, scratch_album
from upkin.core.orientation import TURNS, Orientation
from upkin.library.index import discard_index

picks = st.integers(0, 5)
some = st.none() | picks
new_photos = st.tuples(
    st.sampled_from(TURNS[::-1]),
    st.sampled_from([None, *Orientation]),
    st.sampled_from(["jpg", "png", "webp", "gif"]),
    st.sampled_from([None, "rated", "with an orientation"]),
)


def pixels_of(path):
    with Image.open(path) as image:
        return image.tobytes()


class Runs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.album = self.cleanup.enter_context(scratch_album())
        self.scratch = self.album.folder.parent
        self.library = upkin.Library(xmp=True)
        self.serial = itertools.count()
        self.photos = []
        self.original = {}

    @initialize(photos=st.lists(new_photos, min_size=2, max_size=4), twin=st.booleans())
    def lay_out(self, photos, twin):
        for seed, (turn, exif, ending, sidecar) in enumerate(photos):
            exif = None if ending == "gif" else exif
            fields = Image.Exif()
            fields.update({274: int(exif)} if exif else {})
            stored = Orientation(exif or 1).turned(turn).inverse().apply(picture(seed))
            self.photos.append(path := self.album.folder / f"{seed}.{ending}")
            Image.fromarray(stored).save(path, **{"exif": fields} if exif else {})
            if sidecar:
                orientation = None if sidecar == "rated" else int(exif or 1)
                self.album.sidecar(path.name).write_text(foreign_sidecar(orientation))
        self.has_twin = twin
        if twin:
            self.photos.append(shutil.copy(self.photos[0], self.photos[0].with_stem("twin")))
        self.library.scan(self.album.folder)
        self.original = self.tree()
        self.pictures = [(pixels_of(path), path.stat().st_mtime_ns) for path in self.photos]

    def teardown(self):
        try:
            if self.original:
                for run in self.library.history():
                    records = self.library.undo_run(run.run)
                    assert [r for r in records if r.error or r.skipped] == [], run
                assert self.tree() == self.original
                assert not any(r.changed or r.decided for r in self.library.scan(self.album.folder))
        finally:
            self.library.close()
            self.cleanup.close()

    def tree(self):
        return {path: path.read_bytes() for path in self.album.folder.rglob("*") if path.is_file()}

    def pick(self, number):
        return self.album.folder if number is None else self.photos[number % len(self.photos)]

    def shown(self, path):
        with Image.open(path) as image:
            declared = image.getexif().get(274, 1)
        return Orientation(self.album.orientation(path.name) or declared)

    def without_changing_a_photo(self, command, *arguments):
        before = [path.read_bytes() for path in self.photos]
        command(*arguments)
        assert [path.read_bytes() for path in self.photos] == before

    @rule(number=some)
    def apply(self, number):
        self.without_changing_a_photo(self.library.apply, self.pick(number))

    @rule(number=some)
    def embed(self, number):
        self.library.apply(self.pick(number))
        before = list(map(self.shown, self.photos))
        self.library.apply(self.pick(number), embed=True)
        assert list(map(self.shown, self.photos)) == before

    @rule(number=some)
    def apply_and_embed(self, number):
        self.library.apply(self.pick(number), embed=True)

    @rule(number=picks, way=st.sampled_from([("right", 6), ("around", 3), ("mirror", 2)]))
    def turn(self, number, way):
        before = self.shown(path := self.pick(number))
        self.without_changing_a_photo(self.library.turn, way[0], path)
        if self.shown(path) == before and self.has_twin:  # it had been turned along with that
            self.without_changing_a_photo(self.library.turn, way[0], path)
        assert self.shown(path) == before.then(Orientation(way[1]))

    @rule(number=some)
    def undo_by_path(self, number):
        self.library.undo(self.pick(number))

    @rule(number=some)
    def reset(self, number):
        self.without_changing_a_photo(self.library.reset, self.pick(number))

    @rule(number=some)
    def undo_a_run(self, number):
        if runs := self.library.history():
            run = None if number is None else runs[number % len(runs)].run
            before, planned = self.tree(), self.library.undo_run(run, dry_run=True)
            assert self.tree() == before
            assert [r.skipped for r in self.library.undo_run(run)] == [r.skipped for r in planned]

    @rule(number=picks)
    def rename(self, number):
        if self.library.groups(old := self.pick(number)):
            return  # its twin's sidecar would name it anew
        new = old.with_stem(f"renamed {next(self.serial)}")
        self.album.move(old.name, new.name)
        self.photos[self.photos.index(old)] = new
        names = {old: new, self.album.sidecar(old.name): self.album.sidecar(new.name)}
        self.original = {names.get(path, path): data for path, data in self.original.items()}

    @rule(index_is_lost=st.booleans())
    def scan(self, index_is_lost):
        if index_is_lost and not self.library.groups():  # or they would get other numbers
            discard_index(self.scratch / "home")
        self.without_changing_a_photo(self.library.scan, self.album.folder)

    @invariant()
    def every_picture_is_there_with_its_time(self):
        if self.original:
            assert [(pixels_of(p), p.stat().st_mtime_ns) for p in self.photos] == self.pictures


TestRuns = Runs.TestCase
TestRuns.settings = settings(max_examples=8, stateful_step_count=15, phases=[Phase.generate])
