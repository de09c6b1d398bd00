import os
import shutil
import time

import numpy as np
import pytest

import upkin
from tests.album import BrightEdge
from upkin.core.orientation import Orientation
from upkin.indexing.weighing import by_folder, weigh_folders
from upkin.library.storage import open_storage
from upkin.metadata.origin import Origin, read_origin
from upkin.orientation.engine import Judgement
from upkin.orientation.provenance import Source
from upkin.sync.rules import Ask


class Lukewarm(BrightEdge):
    """Gives a doubtful photo odds of four to one, which only a jumbled folder makes much of."""

    def judge(self, pixels, source=None, closer=None):
        evidence, turn, _ = vars(super().judge(pixels)).values()
        odds = np.exp(evidence.likelihoods)
        if odds.max() < 0.9:
            odds = np.where(odds == odds.max(), 0.8, [0.2, 1e-6, 1e-6, 1e-6])
        likelihoods = tuple(np.log(odds).tolist())
        evidence = evidence._replace(likelihoods=likelihoods, source=Source.UNKNOWN)
        return Judgement(evidence, turn, None)


@pytest.fixture
def box(album):
    """One doubtful photo, scanned by itself, and then joined by six that lie every way."""
    album.engine = Lukewarm()
    album.add("a.jpg", 0, 90, doubtful=True)
    assert album.scan()["a.jpg"].turn == 0
    for seed, turn in enumerate((90, 180, 270) * 2, 1):
        album.add(f"{seed}.jpg", seed, turn)
    return album


def test_new_photos_change_an_old_verdict_without_a_new_look(box):
    record = box.scan()["a.jpg"]
    assert (record.status, record.turn, box.engine.judged) == ("unsure", 90, 7)


def test_the_verdict_goes_back_when_they_leave(box):
    box.scan()
    for path in box.folder.glob("[1-6].jpg"):
        path.unlink()
    assert box.scan()["a.jpg"].turn == 0


def test_a_copy_in_another_folder_is_judged_by_that_folder(box):
    box.scan()
    (box.folder / "alone").mkdir()
    shutil.copy(box.folder / "a.jpg", box.folder / "alone")
    records = box.scan()
    assert (records["a.jpg"].turn, records["alone/a.jpg"].turn) == (90, 0)


def test_dismissals_teach_the_folder_and_upkins_own_turns_do_not(box):
    others = [f"{seed}.jpg" for seed in range(1, 7)]
    box.scan(request=Ask.APPLY)
    assert box.scan()["a.jpg"].turn == 90
    box.scan(*others, request=Ask.UNDO)
    assert box.scan()["a.jpg"].turn == 0


def test_orient_says_of_a_folder_what_a_scan_says(box):
    with upkin.Library() as library:
        said = {record.path: record[1:4] for record in library.orient(box.folder)}
    assert said == {record.path: record[1:4] for record in box.scan().values()}


def test_a_folder_that_is_still_filling_keeps_its_verdicts(box):
    box.scan()
    with open_storage() as library:
        index = library.index
        index.photos.mark_absent(index.photos.at(box.folder / f"{n}.jpg").id for n in range(1, 7))
        weigh_folders(index, quiet=600)
        assert index.photos.at(box.folder / "a.jpg").analysis.upright == Orientation.TURN_90
        os.utime(box.folder, (time.time() - 3600,) * 2)
        weigh_folders(index, quiet=600)
        assert index.photos.at(box.folder / "a.jpg").analysis.upright == Orientation.NORMAL


def test_results_wait_for_their_folder_and_no_longer():
    paths = ["a/1", "b/1", "a/2", "b/2", "c/1"]
    results = iter((path, path) for path in paths)
    folders = by_folder(results, paths)
    assert next(folders) == ("a", ["a/1", "a/2"])
    assert list(results) == [("b/2", "b/2"), ("c/1", "c/1")]
    assert list(folders) == [("b", ["b/1"])]


def test_a_camera_file_names_its_origin(shared):
    origin = read_origin(shared / "photos/camera/Nikon D90.jpg")
    assert origin == Origin("NIKON CORPORATION", "NIKON D90", "Ver.1.00", 2011)


def test_the_sideways_camera_files_are_caught_in_spite_of_their_camera_data(shared):
    with upkin.Library(jobs=1) as library:
        records = library.orient(shared / "photos/camera")
    turns = {os.path.basename(record.path)[:13]: record.turn for record in records if record.turn}
    assert turns == dict.fromkeys(("Canon EOS 20D", "Canon EOS-1DS", "Nikon D90.jpg"), 270)
