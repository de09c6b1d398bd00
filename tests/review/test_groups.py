import shutil

import pytest
from playwright.sync_api import expect

from tests.album import foreign_sidecar, picture
from tests.linking.linked import Linked
from tests.metadata.sidecars import xmp
from tests.review.visitor import key_of
from upkin.library.links import Seat
from upkin.library.storage import open_storage
from upkin.review import tickets
from upkin.review.server import ReviewServer

ALL = {"best.png", "mail/small.jpg", "mirror.jpg"}
COPIES = "groups/copy"


@pytest.fixture
def linked(album):
    linked = Linked(album)
    linked.save("best.png", picture(1))
    linked.save("mail/small.jpg", picture(1), (160, 120))
    linked.save("mirror.jpg", picture(1)[:, ::-1])
    linked.save("other.jpg", picture(2))
    assert linked.scan(xmp=True) == {1: ALL}
    return linked


@pytest.fixture
def backed_up(album):
    """Three photos with a backup, and one with a copy in Downloads. The first takes most room."""
    for seed, name in enumerate(("2019/Zürich/a", "2019/Zürich/b", "2020/c", "2020/d")):
        photo = album.add(f"Pictures/{name}.jpg", seed, quality=95 - 10 * seed)
        copy = "Downloads/d (1).jpg" if seed == 3 else f"Backup/{name} old.jpg"
        (album.folder / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, album.folder / copy)
    album.scan()
    return album


def in_sight(album):
    """The names of the photos that have not been set aside."""
    return sorted(path.stem for path in album.folder.rglob("*.jpg") if ".upkin" not in str(path))


def test_copies_stand_side_by_side_with_role_reason_and_facts(linked, tab):
    keywords = "<dc:subject><rdf:Bag><rdf:li>&lt;b&gt;Gran</rdf:li></rdf:Bag></dc:subject>"
    linked.album.sidecar("mirror.jpg").write_bytes(xmp(keywords, attributes='xmp:Rating="3"'))
    tab.open(COPIES)
    expect(tab.names.first).to_have_text("best.png")
    expect(tab.card("best.png").locator(".chip")).to_have_text("Keep")
    expect(tab.card("best.png").locator(".reason")).not_to_be_empty()
    for fact in ("Version", "Mirrored", "★★★", "<b>Gran"):
        expect(tab.card("mirror.jpg")).to_contain_text(fact)
    kilobytes = linked.path("mail/small.jpg").stat().st_size / 1000
    differing = tab.card("small.jpg").locator(".folder b, .differs")
    expect(differing).to_have_text(["mail", "160 × 120", "JPEG", f"{kilobytes:.1f} kB"])


def test_not_the_same_is_remembered_and_undone_after_a_restart(linked, tab, server):
    album = linked.album
    tab.open(COPIES)
    tab.card("mirror.jpg").get_by_role("button", name="Not the same").click()
    expect(tab.names).to_have_count(2)
    assert album.tags("mirror.jpg") == set() != album.tags("best.png")
    tab.press("Home", "x")
    expect(tab.find("main")).to_contain_text("No copies")
    assert (linked.groups(), album.sidecars()) == ({}, [])
    tab.press("u")
    expect(tab.names).to_have_count(2)
    album.model = "second"
    assert linked.scan() == {1: ALL - {"mirror.jpg"}}

    tab.settle()
    server.__exit__()
    with ReviewServer() as restarted:
        tab.move_to(restarted.address)
        tab.open("history")
        expect(tab.find(".row h3")).to_contain_text(["Not the same"] * 2)
        tab.click("Undo")
        expect(tab.find(".row.undone")).to_have_count(2)
        assert linked.groups() == {1: ALL}
        tab.open(COPIES)
        tab.press("Shift+X")
        expect(tab.find("main")).to_contain_text("No copies")


def test_not_the_same_takes_out_the_very_file_among_identical_ones(linked, tab):
    shutil.copy(linked.path("best.png"), linked.path("twin.png"))
    linked.scan()
    tab.open(COPIES)
    tab.card("twin.png").get_by_role("button", name="Not the same").click()
    expect(tab.toast).to_contain_text("Took twin.png out")
    assert linked.groups() == {1: ALL}


def test_delete_sets_a_spare_aside_and_does_nothing_to_a_keeper(backed_up, tab):
    tab.open(COPIES)
    tab.press("Delete")
    expect(tab.toast).to_contain_text("No key deletes a photo")
    expect(tab.find(".group")).to_have_count(4)
    tab.press("ArrowRight", "Delete")
    expect(tab.find(".group")).to_have_count(3)
    assert "a old" not in in_sight(backed_up)


def test_groups_are_set_aside_one_after_another_past_the_page(backed_up, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.groups.PAGE_SIZE", 2)
    before = in_sight(backed_up)
    tab.open(COPIES)
    expect(tab.find("#sections .tally")).to_have_text("4")
    tab.press("a", "a", "a")
    expect(tab.names).to_have_text(["d.jpg", "d (1).jpg"])
    expect(tab.find("#sections .tally")).to_have_text("1")
    assert in_sight(backed_up) == ["a", "b", "c", "d", "d (1)"]
    tab.press("u", "u", "u")
    expect(tab.find("#sections .tally")).to_have_text("4")
    expect(tab.current).to_have_text("a.jpg")
    assert in_sight(backed_up) == before


def test_another_keeper_is_chosen_and_the_first_set_aside_with_its_stars(backed_up, tab):
    backed_up.sidecar("Pictures/2020/d.jpg").write_text(foreign_sidecar())
    tab.open(COPIES)
    tab.card("d (1).jpg").get_by_role("button", name="Keep this").click()
    expect(tab.card("d.jpg").locator(".chip")).to_have_text("Spare")
    tab.find(".group").last.get_by_role("button", name="Set 1 spare aside").click()
    expect(tab.find(".group")).to_have_count(3)
    assert "d" not in in_sight(backed_up)
    assert "Rating" in backed_up.text("Downloads/d (1).jpg")


def test_all_that_two_folders_share_is_set_aside_and_then_the_rest(backed_up, tab):
    tab.open(COPIES)
    tab.go_by("v")
    expect(tab.find(".row h3")).to_have_text(
        [f"{backed_up.folder}/{f}" for f in ("Backup", "Downloads")]
    )
    expect(tab.find(".row").first).to_contain_text(f"kept in {backed_up.folder}/Pictures")
    tab.go_by("Enter")
    expect(tab.find(".group")).to_have_count(3)
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Set 3 files aside")
    assert in_sight(backed_up) == ["a", "b", "c", "d", "d (1)"]

    tab.go_by("0")
    tab.click("Set all aside")
    expect(tab.find("#sheet")).to_contain_text("Set 1 spare copy aside?")
    tab.find("#sheet .primary").click()
    expect(tab.find("#task-aside")).to_contain_text("4 files set aside")
    expect(tab.find("h1")).to_have_text("Your library is in order")
    assert in_sight(backed_up) == ["a", "b", "c", "d"]


def test_what_was_set_aside_goes_to_the_trash_on_request(backed_up, tab, monkeypatch, tmp_path):
    monkeypatch.setattr("upkin.tidying.trash.send2trash", lambda path: shutil.move(path, tmp_path))
    tab.open()
    tab.confirm("a")
    tab.find("#task-aside").get_by_role("button").click()
    tab.find("#sheet .primary").click()
    expect(tab.toast).to_contain_text("Moved 4 files to the trash")
    expect(tab.find("#task-aside")).to_have_count(0)
    assert len(list(backed_up.folder.rglob("*.jpg"))) == 4


def test_a_spare_that_must_stay_says_why(backed_up, tab):
    for name, stars in (("Pictures/2020/d.jpg", 2), ("Downloads/d (1).jpg", 5)):
        backed_up.sidecar(name).write_bytes(xmp(attributes=f'xmp:Rating="{stars}"'))
    tab.open(COPIES)
    expect(tab.card("d (1).jpg")).to_contain_text("The keeper has another rating")
    tab.confirm("Shift+A")
    expect(tab.report).to_contain_text("Set 3 files aside")
    expect(tab.report.locator("li")).to_contain_text("rating")
    assert "d (1)" in in_sight(backed_up)


def test_no_more_is_set_aside_than_the_user_was_told(backed_up, client):
    before = in_sight(backed_up)
    assert "changed" in client.finish(f"{COPIES}/aside?at_most=3")["problems"][0]
    client.post(f"{COPIES}/1/aside", status=409)
    client.post(f"photos/{key_of(backed_up.folder / 'Pictures/2020/c.jpg')}/aside", status=409)
    assert in_sight(backed_up) == before


def test_groups_are_sorted_by_space_and_filtered_by_folder(backed_up, tab):
    keepers = tab.find("[data-role=keep] .name")
    tab.open(COPIES)
    expect(keepers).to_have_text(["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
    expect(tab.card("a old.jpg").locator(".folder b")).to_have_text("Backup")
    tab.press("f")
    tab.page.keyboard.type("zurich")
    tab.go_by("Enter")
    expect(keepers).to_have_text(["a.jpg", "b.jpg"])
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Set 2 files aside")
    assert in_sight(backed_up) == ["a", "b", "c", "c old", "d", "d (1)"]


def test_counts_and_groups_follow_files_that_are_deleted_and_restored(linked, tab, tmp_path):
    tab.open(COPIES)
    linked.path("best.png").rename(tmp_path / "trashed")
    expect(tab.names).to_have_count(2)
    expect(tab.find(".group h2")).to_contain_text("2 files")
    (tmp_path / "trashed").rename(linked.path("best.png"))
    expect(tab.names).to_have_count(3)
    shutil.rmtree(linked.path("mail"))
    linked.path("mirror.jpg").unlink()
    expect(tab.find("main")).to_contain_text("No copies")
    tab.go_by("0")
    expect(tab.find(".totals dd")).to_contain_text(["2", "0", "0"])


def test_a_large_group_shows_a_few_and_has_a_page_of_its_own(linked, client, monkeypatch):
    monkeypatch.setattr("upkin.review.groups.MEMBERS_IN_A_LIST", 2)
    assert len(client.paths(COPIES)) == 2
    assert "1 more" in client.get(COPIES).text
    assert len(client.paths(f"{COPIES}/1")) == 3
    assert client.paths("groups/scene/1") == client.paths(f"{COPIES}/2") == []


def test_a_gallery_opens_a_photo_s_copies(linked, tab):
    for name, count in (("mirror.jpg", 3), ("other.jpg", 0)):
        tab.page.goto(f"{tab.address.origin}/open/{tickets.issue(linked.path(name), 'copies')}")
        expect(tab.names).to_have_count(count)
        expect(tab.current if count else tab.find("main")).to_contain_text(name)


def test_a_scene_is_in_shooting_order_with_its_best_frame_marked(album, tab):
    paths = [album.add(f"{name}.jpg", seed) for seed, name in enumerate("abc")]
    album.scan()
    with open_storage() as library:
        a, b, c = (library.index.photos.at(path).id for path in paths)
        seats = [Seat(c, "frame", "blurred"), Seat(b, "best", "sharpest"), Seat(a, "frame", "dark")]
        library.index.links.set_members("scene", library.index.links.new_group("scene"), seats)
    tab.open("groups/scene")
    expect(tab.names).to_have_text(["c.jpg", "b.jpg", "a.jpg"])
    expect(tab.find(".card:has(.chip) .name")).to_have_text(["b.jpg"])
    expect(tab.card("b.jpg")).to_contain_text("Best frame")
    expect(tab.card("c.jpg")).to_contain_text("Blurred")
    assert len({card.bounding_box()["height"] for card in tab.find(".card").all()}) == 1
