"""A link that only one of its two photos would find outlasts new bytes in the other."""

import pytest

from tests.album import picture
from tests.linking.linked import Linked
from tests.similarity.scenes import with_visitor
from upkin import Library
from upkin.linking import pairs

SCENE = [{"1.jpg", "2.jpg"}]


@pytest.fixture
def linked(album, monkeypatch):
    """2.jpg has nearer neighbours, as in a large library, and so finds none of these."""
    linked, candidate_pairs = Linked(album), pairs.candidate_pairs

    def one_sided(index, photos):
        return candidate_pairs(index, [p for p in photos if index.photos.get(p).path.stem != "2"])

    monkeypatch.setattr(pairs, "candidate_pairs", one_sided)
    linked.save("1.jpg", with_visitor(picture(1), 60))
    linked.save("2.jpg", with_visitor(picture(1), 68))
    album.scan()
    assert scenes(linked) == SCENE
    return linked


def scenes(linked):
    return list(linked.groups("scene").values())


def test_a_scene_outlasts_an_edit_of_metadata(album, linked):
    album.edit_metadata("2.jpg")
    album.scan()
    assert scenes(linked) == SCENE


def test_a_scene_outlasts_a_turn_that_is_written_into_a_file_and_undone(linked, monkeypatch):
    finding = pairs.candidate_pairs
    monkeypatch.setattr(pairs, "candidate_pairs", lambda index, _: finding(index, []))
    library = Library()
    library.turn("right", linked.path("2.jpg"))
    assert "file" in library.apply(linked.path("2.jpg"), embed=True)[0].changed
    assert scenes(linked) == SCENE
    library.undo_run()
    assert scenes(linked) == SCENE
