import pytest
from playwright.sync_api import expect

from tests.album import picture
from tests.linking.linked import Linked
from upkin.library.library import open_library
from upkin.linking.regroup import regroup_around
from upkin.similarity.link import SCENE, Link

ALL = {"best.png", "mail/small.jpg", "mirror.jpg"}


@pytest.fixture
def linked(album):
    linked = Linked(album)
    linked.save("best.png", picture(1))
    linked.save("mail/small.jpg", picture(1), (160, 120))
    linked.save("mirror.jpg", picture(1)[:, ::-1])
    linked.save("other.jpg", picture(2))
    assert linked.scan(xmp=True) == {1: ALL}
    return linked


def test_copies_stand_side_by_side_with_their_facts(linked, tab):
    tab.open("groups/copy")
    expect(tab.names.first).to_have_text("best.png")
    expect(tab.card("best.png")).to_contain_text("Best version")
    expect(tab.card("mirror.jpg")).to_contain_text("Mirrored")
    kilobytes = linked.path("mail/small.jpg").stat().st_size / 1000
    for fact in ("Smaller", "160 × 120", "JPEG", f"{kilobytes:.1f} kB", "album/mail"):
        expect(tab.card("small.jpg")).to_contain_text(fact)
    assert len({card.bounding_box()["y"] for card in tab.find(".card").all()}) == 1


def test_not_the_same_is_remembered_and_can_be_undone(linked, tab):
    album, tag = linked.album, "Upkin|Copies|1"
    tab.open("groups/copy")
    tab.card("mirror.jpg").get_by_role("button", name="Not the same").click()
    expect(tab.find(".card.apart .name")).to_have_text(["mirror.jpg"])
    assert (album.tags("mirror.jpg"), album.tags("best.png")) == (set(), {tag})
    tab.press("Home", "x")
    expect(tab.find(".card.apart")).to_have_count(3)
    assert (linked.groups(), album.sidecars()) == ({}, [])

    tab.press("u")
    expect(tab.find(".card.apart .name")).to_have_text(["mirror.jpg"])
    album.model = "second"
    assert linked.scan() == {1: ALL - {"mirror.jpg"}}
    tab.press("u")
    expect(tab.find(".card.apart")).to_have_count(0)
    assert linked.groups() == {1: ALL}

    tab.press("Shift+X")
    expect(tab.find(".card.apart")).to_have_count(3)
    tab.page.reload()
    expect(tab.find("main")).to_contain_text("No copies")


def test_a_large_group_shows_a_few_and_has_a_page_of_its_own(linked, client, monkeypatch):
    monkeypatch.setattr("upkin.review.groups.MEMBERS_IN_A_LIST", 2)
    assert len(client.paths("groups/copy")) == 2
    assert "1 more" in client.get("groups/copy").text
    assert len(client.paths("groups/copy/1")) == 3
    assert client.get("groups/scene/1").status == client.get("groups/copy/2").status == 404


def test_files_that_were_deleted_since_the_scan_are_not_shown(linked, client):
    linked.path("mirror.jpg").unlink()
    assert len(client.paths("groups/copy")) == 2
    assert "1 more" not in client.get("groups/copy").text
    linked.path("best.png").unlink()
    assert client.paths("groups/copy") == []
    assert "changed or gone" in client.get("groups/copy").text


def test_scenes_have_their_own_page_and_no_best_version(album, client):
    paths = [album.add(f"{seed}.jpg", seed) for seed in range(3)]
    album.scan()
    with open_library() as library:
        shots = [library.index.photos.at(path) for path in paths[:2]]
        library.index.links.add([(*(shot.analysis.content for shot in shots), Link(SCENE, 0.9))])
        regroup_around(library, [shot.id for shot in shots])
    assert sorted(client.paths("groups/scene")) == [str(path) for path in paths[:2]]
    assert "Best version" not in client.get("groups/scene").text
    assert client.paths("groups/copy") == []
