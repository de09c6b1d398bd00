"""Whatever the user does, in whatever order, no decision is lost or reaches another photo."""

import itertools
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.album import TAG_FOR, scratch_album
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
    data: bytes = b""
    mtime: int = 0
    quality: int = 92
    final: bool = False
    """The user has had the last word, on this file or an identical one."""
    undo_to: Orientation | None = None
    foreign: bool = False
    """Its sidecar holds an orientation that Upkin did not put there."""
    indexed: bool = False
    scanned: bool = False
    """Whether Upkin has seen it as it is now."""

    @property
    def suggestion(self):
        return 0 if self.final or self.undo_to else self.shown.turn_to(self.exif.turned(self.needs))


new_photos = st.tuples(st.sampled_from(TURNS[::-1]), st.sampled_from(Orientation))
picks = st.integers(0, 7)
folders = st.sampled_from(["roll", "drive", "new folder"])
has_photos = precondition(lambda self: self.photos)


class Library(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.album = self.cleanup.enter_context(scratch_album())
        self.scratch = self.album.folder.parent
        for folder in ("roll", "drive"):
            self.make_folder(folder)
        self.photos = {}
        self.away = None
        """The photos on the drive, while that is unplugged."""
        self.old_names = []
        self.orphans = set()
        """The names of deleted photos, whose sidecars may stay."""
        self.sidecars_lag = False
        self.serial = itertools.count()

    def teardown(self):
        try:
            self.plug_in()
            self.rescan()
            self.album.scan(request=Ask.UNDO)
            for name, photo in self.photos.items():
                assert (self.album.orientation(name) or photo.exif) == (
                    photo.undo_to or photo.shown
                )
        finally:
            self.cleanup.close()

    def make_folder(self, folder):
        (self.album.folder / folder).mkdir()
        (self.album.folder / folder / "notes.txt").touch()

    def new_name(self, folder, reuse=False):
        free = [n for n in self.old_names if n not in self.photos and self.is_in_reach(n)]
        if reuse and free:
            return free[-1]
        if folder == "new folder" or not self.is_in_reach(folder):
            self.make_folder(folder := f"folder {next(self.serial)}")
        return f"{folder}/{next(self.serial)}.jpg"

    def is_in_reach(self, name):
        return self.away is None or not name.startswith("drive")

    def pick(self, number):
        return list(self.photos.items())[number % len(self.photos)]

    def known(self, number):
        """Upkin can only take for a decision what happens to a photo that it has seen."""
        name, photo = self.pick(number)
        if not photo.scanned or self.sidecars_lag or self.copies_of(photo):
            self.rescan()
        return name, photo

    def indexed(self, number):
        name, photo = self.pick(number)
        if not photo.indexed:
            self.rescan()
        return name, photo

    def copies_of(self, photo):
        everywhere = (*self.photos.values(), *(self.away or {}).values())
        return [other for other in everywhere if other.seed == photo.seed and other is not photo]

    def decide(self, photo, final):
        """Decisions hold for identical files, from the scan that notices them."""
        for each in (photo, *self.copies_of(photo)):
            if each.data == photo.data:
                each.final = final
        if self.copies_of(photo):
            self.album.scan(xmp=True)  # which may report a copy before it meets the decision
            self.rescan()

    def note_file(self, name, photo):
        path = self.album.folder / name
        photo.data, photo.mtime, photo.scanned = path.read_bytes(), path.stat().st_mtime_ns, False

    def rename(self, names, with_sidecars):
        photos = {old: self.photos[old] for old in names}
        with_sidecars |= any(photo.foreign for photo in photos.values())
        # A sidecar that is left in a folder which its photo only passed through cannot be found.
        passing = not with_sidecars and not all(
            self.photos[n].scanned or n.startswith("roll") for n in names
        )
        takes_anothers = with_sidecars and self.sidecars_lag
        # Back at its name without its sidecar, it looks as if the user had deleted that.
        returns = not with_sidecars and any(
            new in self.old_names and not photos[old].scanned for old, new in names.items()
        )
        if (
            passing
            or returns
            or takes_anothers
            or not all(photo.indexed for photo in photos.values())
        ):
            self.rescan()
        self.album.rename_all(names, with_sidecars=with_sidecars)
        self.sidecars_lag |= not with_sidecars or not set(self.old_names).isdisjoint(names.values())
        self.old_names += names
        for old, photo in photos.items():
            photo.scanned = False
            del self.photos[old]
        self.photos |= {names[old]: photo for old, photo in photos.items()}

    @initialize(first=st.lists(new_photos, min_size=3, max_size=3))
    def start(self, first):
        for new, folder in zip(first, ("roll", "roll", "drive"), strict=True):
            self.add(new, folder, False)
        self.apply(0)
        self.apply(2)

    @rule(new=new_photos, folder=folders, reuse=st.booleans())
    def add(self, new, folder, reuse):
        name, photo = self.new_name(folder, reuse), Photo(next(self.serial), new[1], new[0], new[1])
        self.album.add(name, photo.seed, photo.needs, photo.exif)
        self.photos[name] = photo
        self.sidecars_lag |= reuse
        self.note_file(name, photo)

    @has_photos
    @rule(number=picks)
    def save_again(self, number):
        name, photo = self.known(number)
        photo.quality -= 1
        self.album.add(name, photo.seed, photo.needs, photo.exif, quality=photo.quality)
        self.album.edit_metadata(name, f"saved {next(self.serial)}")
        self.note_file(name, photo)
        photo.indexed = False

    @has_photos
    @rule(number=picks)
    def edit_metadata(self, number):
        name, photo = self.pick(number)
        if self.copies_of(photo):
            self.rescan()
        self.album.edit_metadata(name, f"edit {next(self.serial)}")
        self.note_file(name, photo)
        # Once two files of one picture are both edited and moved, nothing tells which is which.
        photo.indexed &= not self.copies_of(photo)

    @has_photos
    @rule(number=picks, folder=folders, reuse=st.booleans(), with_sidecar=st.booleans())
    def move(self, number, folder, reuse, with_sidecar):
        name, _ = self.indexed(number)
        self.rename({name: self.new_name(folder, reuse)}, with_sidecar)

    @has_photos
    @rule(data=st.data(), chain=st.booleans(), with_sidecars=st.booleans())
    def rename_in_a_batch(self, data, chain, with_sidecars):
        old = data.draw(st.permutations(list(self.photos)))[:5]
        new = [*old[1:], self.new_name("roll") if chain else old[0]]
        self.rename(dict(zip(old, new, strict=True)), with_sidecars)

    @has_photos
    @rule(number=picks, with_sidecar=st.booleans(), then_unplug=st.booleans())
    def copy(self, number, with_sidecar, then_unplug):
        self.rescan()
        (name, photo), new = self.pick(number), self.new_name("roll")
        with_sidecar &= not then_unplug
        self.album.copy(name, new, with_sidecar=with_sidecar)
        shown = photo.shown if with_sidecar else photo.exif
        foreign = with_sidecar and bool(self.album.orientation(new))
        self.photos[new] = replace(photo, shown=shown, undo_to=None, foreign=foreign)
        if then_unplug:
            self.pull_out()
        self.rescan()

    @precondition(lambda self: self.away is None)
    @rule()
    def unplug(self):
        self.rescan()
        self.pull_out()

    def pull_out(self):
        if self.away is None:
            self.away = {n: self.photos.pop(n) for n in list(self.photos) if n.startswith("drive")}
            (self.album.folder / "drive").rename(self.scratch / "drive")
            (self.album.folder / "drive").mkdir()

    @precondition(lambda self: self.away is not None)
    @rule()
    def plug_in(self):
        if self.away is not None:
            (self.album.folder / "drive").rmdir()
            (self.scratch / "drive").rename(self.album.folder / "drive")
            for photo in self.away.values():
                photo.scanned = False
            self.photos, self.away = self.photos | self.away, None

    @has_photos
    @rule(number=picks)
    def delete(self, number):
        name, photo = self.known(number)
        (self.album.folder / name).unlink()
        if photo.foreign:
            self.album.sidecar(name).unlink(missing_ok=True)
        del self.photos[name]
        self.old_names.append(name)
        if photo.undo_to:
            self.orphans.add(name)
        if self.copies_of(photo):
            self.rescan()

    @has_photos
    @rule(number=picks, degrees=st.sampled_from(TURNS[1:]))
    def turn_by_hand(self, number, degrees):
        name, photo = self.known(number)
        photo.shown = photo.shown.turned(degrees)
        self.album.turn_by_hand(name, photo.shown.value)
        photo.foreign, photo.undo_to, photo.scanned = True, None, False
        self.decide(photo, True)

    @has_photos
    @rule(number=picks)
    def remove_tag(self, number):
        name, photo = self.known(number)
        for tag in self.turn_tags(name):
            self.album.remove_tag(name, tag)
            photo.scanned = False
            self.decide(photo, True)

    @has_photos
    @rule(number=picks)
    def apply(self, number):
        name, photo = self.known(number)
        self.album.scan(name, request=Ask.APPLY)
        if degrees := photo.suggestion:
            photo.undo_to, photo.shown = photo.shown, photo.shown.turned(degrees)
        self.check_shown(name, photo)

    @has_photos
    @rule(number=picks, request=st.sampled_from([Ask.UNDO, Ask.RESET]))
    def undo_or_reset(self, number, request):
        name, photo = self.pick(number)
        if self.copies_of(photo):
            self.rescan()
        self.album.scan(name, request=request)
        if request is Ask.RESET:
            self.decide(photo, False)
        elif photo.undo_to:
            photo.shown, photo.undo_to = photo.undo_to, None
            self.decide(photo, True)
        self.check_shown(name, photo)

    @rule()
    def upgrade_the_model(self):
        self.album.model += "+"

    @rule()
    def lose_the_index(self):
        # A copy with the sidecar of a turned photo that is away would get a turn of its own.
        away = (self.away or {}).values()
        if any(copy.foreign for each in away if each.undo_to for copy in self.copies_of(each)):
            return
        self.rescan()
        discard_index(self.scratch / "home")
        for photo in (*self.photos.values(), *(self.away or {}).values()):
            photo.indexed = photo.scanned = False

    @rule()
    def rescan(self):
        records = self.album.scan(xmp=True)
        self.sidecars_lag = False
        assert records.keys() == self.photos.keys()
        for name, photo in self.photos.items():
            photo.indexed = photo.scanned = True
            record, turn = records[name], photo.suggestion
            assert (record.status, record.turn) == ("turn" if turn else "upright", turn), name
            ours = {"applied", "turned"} if photo.final and photo.undo_to else {"applied"}
            assert (record.decided in ours) == bool(photo.undo_to), name
            assert self.turn_tags(name) == ({TAG_FOR[turn]} if turn else set()), name
            self.check_shown(name, photo)
        with_news = {
            name
            for name, photo in self.photos.items()
            if photo.suggestion or photo.undo_to or photo.foreign or self.copies_of(photo)
        }
        assert {name[:-4] for name in self.album.sidecars()} <= with_news | self.orphans

    def turn_tags(self, name):
        return self.album.tags(name) & set(TAG_FOR.values())

    def check_shown(self, name, photo):
        assert (self.album.orientation(name) or photo.exif) == photo.shown, name

    @invariant()
    def photo_files_are_untouched(self):
        for name, photo in self.photos.items():
            path = self.album.folder / name
            assert (path.read_bytes(), path.stat().st_mtime_ns) == (photo.data, photo.mtime)


TestLibrary = Library.TestCase
# Shrinking a failure takes many minutes, and the steps that it prints are few enough to read.
TestLibrary.settings = settings(
    max_examples=int(os.environ.get("UPKIN_SEQUENCES", 30)),
    stateful_step_count=25,
    phases=[Phase.generate],
)
