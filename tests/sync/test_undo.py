"""Turning by hand, writing turns into files, and taking whole runs back."""

import os
import sys
from io import BytesIO

import pytest
from PIL import Image

import upkin
from tests.album import RIGHT, foreign_sidecar, jpeg, picture
from tests.photos.samples import run
from upkin.core.orientation import Orientation
from upkin.library.storage import open_storage
from upkin.sync import embed
from upkin.sync.decide import Decider
from upkin.sync.rules import Ask

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")


@pytest.fixture
def library(album):
    with upkin.Library() as library:
        yield library


def tree(album):
    """Each file's bytes, and each photo's time."""
    files = (path for path in album.folder.rglob("*") if path.is_file())
    return {p: (p.read_bytes(), p.suffix == ".xmp" or p.stat().st_mtime_ns) for p in files}


def declared(path):
    with Image.open(path) as image:
        return image.getexif().get(274, 1)


def add_bare(album, name, seed, kind="JPEG"):
    """Without EXIF, and in need of a turn to the right."""
    Image.fromarray(Orientation.TURN_270.apply(picture(seed))).save(file := BytesIO(), kind)
    (album.folder / name).write_bytes(file.getvalue())
    return album.folder / name


def decide(album, name, choice):
    with open_storage() as opened, Decider(opened, upkin.Library().settings()) as decider:
        [record] = decider.decide_all([(opened.index.photos.at(album.folder / name), choice)])
    return record


def runs(library):
    return [(run.command, run.count, run.left) for run in library.history()]


@pytest.mark.parametrize("exif", Orientation)
def test_a_turn_by_hand_starts_from_how_the_photo_is_shown_and_is_final(album, library, exif):
    path = album.add("a.jpg", 1, exif=exif)
    shown = exif.apply(stored := picture(1))
    for direction, expected in [
        ("right", lambda x: x[::-1].swapaxes(0, 1)),
        ("mirror", lambda x: x[:, ::-1]),
        ("around", lambda x: x[::-1, ::-1]),
        ("left", lambda x: x.swapaxes(0, 1)[::-1]),
    ]:
        [record] = library.turn(direction, path)
        shown = expected(shown)
        assert (Orientation(album.orientation("a.jpg") or exif).apply(stored) == shown).all()
        assert record[1:5] == ("upright", 0, 1.0, "turned")
    before = tree(album)
    album.scan(xmp=True, request=Ask.APPLY)
    assert tree(album) == before


def test_turning_full_circle_leaves_no_sidecar(album, library):
    path = album.add("a.jpg", 1)
    for direction in ("right", "left"):
        library.turn(direction, path)
    assert album.sidecars() == []


def test_turns_that_wait_for_darktable_add_up_and_may_mirror(album, library):
    path = album.add("a.jpg", 1)
    owned = foreign_sidecar().replace(
        "xmp:R", 'xmlns:darktable="http://darktable.sf.net/" darktable:a="1" xmp:R'
    )
    album.sidecar("a.jpg").write_text(owned)
    for direction in ("right", "mirror"):
        assert library.turn(direction, path)[0].pending == "darktable"
    with open_storage() as opened:
        [change] = opened.index.photos.pending("darktable").values()
    assert change.orientation == Orientation.TURN_90.then(Orientation.MIRROR)
    assert album.text("a.jpg") == owned


def test_every_run_is_listed_and_undoing_each_gives_back_what_was_before_it(album, library):
    paths = [album.add(f"{n}.jpg", n, 90) for n in range(4)]
    album.sidecar("1.jpg").write_text(foreign_sidecar(1))
    album.scan(xmp=True)
    earlier = []
    for change in (
        lambda: decide(album, "3.jpg", Ask.DISMISS),
        lambda: library.apply(album.folder),
        lambda: library.turn("mirror", paths[0]),
        lambda: library.apply(album.folder, embed=True),
        lambda: library.undo(paths[:2]),
        lambda: library.reset(album.folder),
    ):
        earlier.append((tree(album), album.scan()))
        change()
    library.apply(paths[2])
    assert [each[:2] for each in runs(library)] == [
        *(("reset", 3), ("undo", 2), ("apply --embed", 3)),
        *(("turn mirror", 1), ("apply", 3), ("dismiss", 1)),
    ]
    while earlier:
        before = tree(album)
        planned = library.undo_run(dry_run=True)
        assert tree(album) == before
        assert [r.path for r in library.undo_run()] == [r.path for r in planned] != []
        assert (tree(album), album.scan()) == earlier.pop()
    assert library.undo_run() == [] and album.tags("3.jpg") == {RIGHT}


def test_what_the_user_has_changed_since_stays_and_is_named(album, library):
    paths = [album.add(f"{name}.jpg", n, 90) for n, name in enumerate("abc")]
    library.apply(album.folder)
    album.turn_by_hand("a.jpg", 3)
    library.turn("right", paths[1])
    skipped = [record.skipped for record in library.undo_run(1)]
    assert skipped == [
        "it has been turned since",
        "run 2 has changed it since; undo that first",
        None,
    ]
    assert [album.orientation(path.name) for path in paths] == [3, 3, None]
    library.undo_run()
    assert (library.find_run(), runs(library)[1]) == (None, ("apply", 3, 2))
    library.undo_run(1)
    assert [album.orientation(path.name) for path in paths] == [3, None, None]


def test_an_undo_follows_photos_that_were_moved_and_waits_for_one_that_is_away(
    album, library, tmp_path
):
    originals = [album.add(f"{name}.jpg", n, 90).read_bytes() for n, name in enumerate("abc")]
    library.apply(album.folder, embed=True)
    album.move("a.jpg", "scanned/a.jpg")
    album.scan()
    album.move("b.jpg", "renamed.jpg")
    (album.folder / "c.jpg").rename(tmp_path / "away")
    errors = {os.path.basename(r.path): r.error for r in library.undo_run()}
    assert "is gone" in errors.pop("c.jpg") and errors == {"a.jpg": None, "renamed.jpg": None}
    assert runs(library) == [("apply --embed", 3, 1)]
    (tmp_path / "away").rename(album.folder / "c.jpg")
    library.undo_run()
    assert sorted(data for data, _ in tree(album).values()) == sorted(originals)


def test_a_turn_made_on_import_is_a_run_and_is_not_made_again_once_undone(album, library):
    album.add("a.jpg", 1, 90), album.add("b.jpg", 2, 90)
    album.scan(auto_turn=True)
    assert runs(library) == [("auto_turn", 2, 2)]
    library.undo_run()
    album.move("a.jpg", "c.jpg")
    album.scan(auto_turn=True)
    assert album.sidecars() == []


def test_not_the_same_a_chosen_keeper_and_a_reset_of_them_are_undone(album, library):
    album.add("a.jpg", 1), album.add("b.jpg", 1), album.add("c.jpg", 1, quality=70)
    album.scan(xmp=True)

    def separate(name):
        with open_storage() as opened, Decider(opened, library.settings()) as decider:
            photo = opened.index.photos.at(album.folder / name)
            decider.separate(opened.index.links.groups_of(photo.id)["copy"], photo.id)

    earlier = []
    for change in (
        lambda: library.keep(album.folder / "b.jpg"),
        lambda: separate("c.jpg"),
        lambda: library.reset(album.folder),
        lambda: separate("a.jpg"),
    ):
        earlier.append((tree(album), [group.paths for group in library.groups()]))
        change()
        assert [group.paths for group in library.groups()] != earlier[-1][1]
    assert [each[0] for each in runs(library)] == ["not the same", "reset", "not the same", "keep"]
    while earlier:
        library.undo_run()
        assert (tree(album), [group.paths for group in library.groups()]) == earlier.pop()


@pytest.mark.parametrize("by_path", [False, True])
def test_embedding_takes_earlier_turns_too_and_undo_gives_the_bytes_back(album, library, by_path):
    turned = [
        add_bare(album, f"{kind}.{kind}", n, kind)
        for n, kind in enumerate(["jpeg", "png", "tiff", "webp"])
    ]
    turned.append(album.add("field.jpg", 5, 90))
    gif, upright = add_bare(album, "a.gif", 6, "gif"), album.add("upright.jpg", 7)
    before = tree(album)
    library.apply(turned[0])
    planned = library.apply(album.folder, embed=True, dry_run=True)
    assert [declared(path) for path in turned] == [1] * 5
    records = library.apply(album.folder, embed=True)
    for each in (planned, records):
        assert {r.path for r in each if "file" in r.changed} == set(map(str, turned))
        assert {r.path: r.skipped for r in each if r.skipped} == {
            str(gif): "Upkin does not write to GIF files"
        }
    assert [declared(path) for path in turned] == [6] * 5 and album.sidecars() == ["a.gif.xmp"]
    assert all(tree(album)[path][1] == before[path][1] for path in (*turned, upright))

    judged, embedded = album.engine.judged, tree(album)
    assert not any(record.changed for record in library.apply(album.folder, embed=True))
    assert album.scan(xmp=True)["png.png"][1:5:3] == ("upright", "applied")
    assert (album.engine.judged, tree(album)) == (judged, embedded)
    library.undo(album.folder) if by_path else [library.undo_run(), library.undo_run()]
    assert {path: facts for path, facts in tree(album).items() if path in before} == before
    assert not any(album.orientation(path.name) for path in before)


def test_a_sidecar_that_had_an_orientation_agrees_with_the_file(album, library):
    path = album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar(1))
    library.apply(path, embed=True)
    assert (declared(path), album.orientation("a.jpg")) == (6, 6)
    library.undo(path)
    assert (declared(path), album.text("a.jpg")) == (1, foreign_sidecar(1))


def test_groups_and_not_the_same_stay_with_a_photo_whose_bytes_change(album, library):
    for name, quality in (("a.jpg", 92), ("b.jpg", 80), ("c.jpg", 70)):
        album.add(name, 1, 90, quality=quality)
    album.scan()
    with open_storage() as opened, Decider(opened, library.settings()) as decider:
        decider.separate(library.groups()[0].id, opened.index.photos.at(album.folder / "c.jpg").id)
    library.keep(album.folder / "b.jpg")
    before = [group[:5] for group in library.groups()]
    library.apply(album.folder, embed=True)
    assert [group[:5] for group in library.groups()] == before
    library.undo_run(1)
    assert [len(group.paths) for group in library.groups()] == [3]


def test_a_keyword_added_after_embedding_outlives_the_undo(album, library):
    path = add_bare(album, "a.jpg", 1)
    library.apply(path, embed=True)
    run("exiftool", "-overwrite_original", "-Subject=Anna", path)
    library.undo_run()
    assert (declared(path), b"Anna" in path.read_bytes(), album.sidecars()) == (1, True, [])


def test_a_turn_stays_in_the_file_until_the_run_that_wrote_it_is_undone(album, library):
    path = album.add("a.jpg", 1, 90)
    library.apply(path)
    library.embed_turns()
    assert "run 2" in library.undo_run(1)[0].skipped
    library.undo_run(2)
    assert (declared(path), album.orientation("a.jpg")) == (1, 6)


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_with_two_names_is_turned_once(album, library, link):
    link(path := album.add("a.jpg", 1, 90), album.folder / "b.jpg")
    library.apply(album.folder, embed=True)
    assert (declared(path), path.samefile(album.folder / "b.jpg")) == (6, True)
    assert [r[1:3] for r in album.scan().values()] == [("upright", 0)] * 2
    assert album.sidecars() == []
    library.undo_run()
    assert (path.read_bytes(), album.sidecars()) == (jpeg(1, 90), [])
    assert [r.status for r in album.scan().values()] == ["turn"] * 2


@posix
def test_a_read_only_file_keeps_its_turn_in_the_sidecar(album, library):
    (path := album.add("a.jpg", 1, 90)).chmod(0o444)
    [record] = library.apply(path, embed=True)
    assert (record.skipped, declared(path)) == ("the file is read-only", 1)
    assert album.orientation("a.jpg") == 6


def test_a_turn_is_not_lost_while_its_sidecar_cannot_take_it_back_from_the_file(album, library):
    library.turn("mirror", path := album.add("a.jpg", 1))
    library.apply(path, embed=True)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    album.sidecar("a.jpg").chmod(0o444)
    assert "read-only" in library.undo_run()[0].sidecar_error
    album.sidecar("a.jpg").chmod(0o644)
    album.scan()
    assert (declared(path), album.orientation("a.jpg")) == (1, 2)


def test_a_write_that_was_cut_off_from_the_index_is_finished_by_any_scan(
    album, library, monkeypatch
):
    path = album.add("a.jpg", 1, 90)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(embed, "_follow", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        library.apply(path, embed=True)
    assert album.scan()["a.jpg"][1:5:3] == ("upright", "applied")
    assert (declared(path), album.sidecars()) == (6, [])
    library.undo_run()
    assert path.read_bytes() == jpeg(1, 90)


@pytest.mark.parametrize("same_time", [False, True])
def test_a_scan_passes_a_new_rating_on_to_our_sidecar(album, library, same_time):
    path = album.add("a.jpg", 1, 90)
    run("exiftool", "-overwrite_original", "-Rating=2", path)
    library.apply(path)
    album.scan()
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Rating>2<", b"Rating>5<"))
    if same_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert album.scan()["a.jpg"].decided == "applied"
    assert run("exiftool", "-s3", "-Rating", album.sidecar("a.jpg")) == b"5\n"


def test_a_scan_passes_a_new_rating_on_from_a_shared_sidecar(album, library):
    path = album.add("a.jpg", 1, 90)
    path.with_suffix(".mov").touch()
    path.with_suffix(".xmp").write_text(foreign_sidecar())
    album.scan(xmp=True)
    path.with_suffix(".xmp").write_text(foreign_sidecar().replace('Rating="4"', 'Rating="5"'))
    album.scan()
    assert 'Rating="5"' in album.text("a.jpg") and album.tags("a.jpg") == {RIGHT}


def test_undoing_a_turn_does_not_take_over_the_comparing_of_a_scan_under_way(album):
    photo = album.add("a.jpg", 1, 90)
    album.scan()
    library = upkin.Library()
    library.apply(photo)
    with library.stages() as scanning:
        (added,) = scanning.intake.add([album.add("b.jpg", 2)])
        library.undo_run()
        assert scanning.library.index.links.to_compare(0, 9) == [added.photo]
    assert album.orientation("a.jpg") is None
