"""A turn by hand reaches identical files, and no file twice."""

import pytest

import upkin
from tests.album import Heard, foreign_sidecar
from upkin.sync.syncer import Task


@pytest.fixture
def library(album):
    with upkin.Library() as library:
        yield library


@pytest.fixture
def twins(album, library):
    paths = [album.add(name, 1, 90) for name in ("a.jpg", "backup/a.jpg")]
    library.scan(album.folder)
    return paths


def shown(album):
    return [album.orientation(name) for name in ("a.jpg", "backup/a.jpg")]


def test_an_identical_file_is_turned_along_and_back(album, library, twins):
    planned = library.turn("right", twins[0], dry_run=True)
    assert album.sidecars() == []
    done = library.turn("right", twins[0])
    assert [r.path for r in done] == [r.path for r in planned] == list(map(str, twins))
    assert shown(album) == [6, 6]
    library.turn("right", twins[0])
    assert shown(album) == [3, 3]
    library.undo_run()
    library.undo_run()
    assert album.sidecars() == []
    assert {record.status for record in library.scan(album.folder)} == {"turn"}


def test_identical_files_get_a_turn_once_however_they_are_named(album, library, twins):
    library.turn("right", twins)
    assert shown(album) == [6, 6]
    for path in twins:
        library.turn("right", path, progress=(heard := Heard()))
    assert shown(album) == [3, 3]
    assert "had this turn already" in heard.notes[0]
    library.turn("right", twins[1])
    assert shown(album) == [8, 8]
    assert len(library.turn("right", album.folder)) == 2
    assert album.sidecars() == []
    library.turn("right", album.folder)
    assert shown(album) == [6, 6]


def test_an_identical_file_that_lies_another_way_stays(album, library, twins):
    album.sidecar("backup/a.jpg").write_text(foreign_sidecar(8))
    library.turn("right", twins[0])
    assert shown(album) == [6, 8]


@pytest.mark.parametrize(("turn", "twin"), [(0, None), (90, 2)])
def test_a_mirror_goes_along_only_while_a_turn_is_due(album, library, turn, twin):
    paths = [album.add(name, 1, turn) for name in ("a.jpg", "backup/a.jpg")]
    library.scan(album.folder)
    library.turn("mirror", paths[0])
    assert shown(album) == [2, twin]


@pytest.mark.parametrize("written", range(4))
def test_repeating_a_stopped_turn_turns_each_photo_once(album, library, monkeypatch, written):
    monkeypatch.setattr("upkin.sync.syncer._BATCH", 2)
    names = [f"{seed}.jpg" for seed in range(3)]
    paths = [album.add(name, seed) for seed, name in enumerate(names)]
    album.copy("0.jpg", "backup/0.jpg")
    library.scan(album.folder)
    carry_out, left = Task.carry_out, iter(range(written))

    def stopping(task):
        if next(left, None) is None:
            raise KeyboardInterrupt
        carry_out(task)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Task, "carry_out", stopping)
        library.turn("right", paths)
    for orientation in (6, 3):  # the second is meant
        library.turn("right", paths)
        assert {album.orientation(name) for name in [*names, "backup/0.jpg"]} == {orientation}
