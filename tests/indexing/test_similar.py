import os
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.album import BrightEdge, jpeg
from tests.systems import NO_SUCH_FILE
from upkin import Library
from upkin.core.errors import PhotoError, UpkinError
from upkin.library.storage import open_storage


class Embedding(BrightEdge):
    """Its embedding is a thumbnail of the upright picture. All are a little alike."""

    shared = 25

    def judge(self, pixels, *more):
        judgement = super().judge(pixels)
        small = cv2.resize(np.rot90(pixels, -judgement.likeliest // 90)[8:], (8, 8), None, 0, 0, 3)
        return replace(judgement, embedding=(small - small.mean() + self.shared).ravel())


@pytest.fixture
def album(album, monkeypatch):
    monkeypatch.setattr("upkin.orientation.engines.prepare_engine", lambda *_: None)
    album.engine = Embedding()
    for seed in range(5):
        album.add(f"{seed}.jpg", seed)
    return album


def find(path, count=12, by="auto"):
    return Library().similar(path, count, by=by)


def names(found):
    return [os.path.basename(match.path) for match in found.matches]


@pytest.mark.parametrize("by", ["auto", "rihog"])
def test_a_turned_copy_ranks_first_and_the_query_is_left_out(album, by):
    album.add("turned.jpg", 3, turn=90, quality=60)
    album.scan()
    judged = album.engine.judged
    found = find(album.folder / "3.jpg", by=by)
    assert names(found)[0] == "turned.jpg"
    assert sorted(names(found)[1:]) == ["0.jpg", "1.jpg", "2.jpg", "4.jpg"]
    assert [match.kind for match in found.matches] == ["copy"] + ["alike"] * 4
    assert "turned" in found.matches[0].differences
    assert not found.fell_back
    assert album.engine.judged == judged
    assert find(album.folder / "3.jpg", 2, by).matches == found.matches[:2]


def test_a_query_from_outside_is_analysed_and_its_copies_confirmed(album, tmp_path):
    album.scan()
    query = tmp_path / "mirrored.jpg"
    ImageOps.mirror(Image.open(album.folder / "2.jpg")).save(query)
    best, *others = find(query).matches
    assert (os.path.basename(best.path), best.kind, best.differences[0]) == (
        "2.jpg",
        "copy",
        "mirrored",
    )
    assert [match.kind for match in others] == ["alike"] * 4
    with open_storage() as library:
        assert library.index.photos.count() == 5


def test_a_query_that_has_changed_is_read_again(album):
    album.scan()
    found = find(album.add("0.jpg", 4, quality=70))
    assert names(found)[0] == "4.jpg"
    assert "0.jpg" not in names(found)


def test_a_match_that_has_changed_is_no_longer_called_a_copy(album):
    shutil.copy(album.folder / "1.jpg", album.folder / "copy.jpg")
    album.scan()
    assert find(album.folder / "1.jpg").matches[0].kind == "copy"
    album.add("copy.jpg", 77)
    assert {match.kind for match in find(album.folder / "1.jpg").matches} == {"alike"}


@pytest.mark.parametrize("rescan", [False, True])
def test_deleted_photos_give_way_to_the_next_best(album, rescan):
    gone = [shutil.copy(album.folder / "1.jpg", album.folder / f"gone {n}.jpg") for n in range(8)]
    album.scan()
    for path in gone:
        os.unlink(path)
    if rescan:
        album.scan()
    found = find(album.folder / "1.jpg", 2)
    assert [os.path.exists(match.path) for match in found.matches] == [True, True]


def test_a_photo_in_several_forms_counts_once(album):
    os.link(album.folder / "2.jpg", album.folder / "2 linked.jpg")
    album.add("3.DNG", 3, quality=80)  # Files are read by content, not by name.
    assert {record.status for record in album.scan().values()} == {"upright"}
    for query in ("2.jpg", "2 linked.jpg", "3.jpg", "3.DNG"):
        others = sorted(name[0] for name in names(find(album.folder / query)))
        assert others == sorted(set("01234") - {query[0]})


def test_the_copies_of_another_shot_count_once_as_their_keeper(album):
    shutil.copy(album.folder / "2.jpg", album.folder / "2 (1).jpg")
    album.add("2 worse.jpg", 2, quality=60)
    album.scan()
    assert sorted(names(find(album.folder / "1.jpg"))) == ["0.jpg", "2.jpg", "3.jpg", "4.jpg"]
    assert len(find(album.folder / "2.jpg").matches) == 6


def test_photos_with_nothing_in_common_are_not_alike(album):
    album.engine.shared = 0
    shutil.copy(album.folder / "2.jpg", album.folder / "copy.jpg")
    album.scan()
    assert names(find(album.folder / "2.jpg")) == ["copy.jpg"]


def test_without_embeddings_rihog_ranks_and_it_is_said(album):
    album.engine = BrightEdge()
    album.add("turned.jpg", 3, turn=180)
    album.scan(engine="classic")
    found = find(album.folder / "3.jpg")
    assert (names(found)[0], found.fell_back) == ("turned.jpg", True)
    assert not find(album.folder / "3.jpg", by="rihog").fell_back


def test_embeddings_of_a_newer_model_are_not_compared_with_the_old(album, tmp_path, monkeypatch):
    album.scan()
    (query := tmp_path / "query.jpg").write_bytes(jpeg(50))
    assert not find(query).fell_back
    album.model = "second"
    assert not find(query).fell_back
    monkeypatch.setattr("upkin.indexing.analyses.EMBEDDING_VERSION", 99)
    assert find(query).fell_back


def test_what_cannot_be_searched_is_an_error_with_its_cause(album):
    with pytest.raises(UpkinError, match="upkin scan"):
        find(album.folder / "0.jpg")
    (album.folder / "empty.jpg").touch()
    album.scan()
    for name, cause in [
        ("empty.jpg", "empty"),
        ("missing.jpg", NO_SUCH_FILE),
        ("", "directory|denied"),
    ]:
        with pytest.raises(PhotoError, match=cause):
            find(album.folder / name)


def test_an_indexed_query_loads_no_decoder_and_no_model(album):
    album.add("turned.jpg", 3, turn=90)
    album.scan()
    command = [sys.executable, "-X", "importtime", "-m", "upkin", "similar", album.folder / "3.jpg"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"cv2", "PIL", "exiv2", "onnxruntime", "rich", "filelock"}
    assert f"copy   {album.folder / 'turned.jpg'}  (turned" in done.stdout.splitlines()[1]
