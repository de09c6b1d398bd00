"""What the galleries' databases hold, and how they follow a file that leaves and returns."""

import pytest

from tests.hosts.darktable.stand_in import CLOCKWISE
from tests.hosts.darktable.stand_in import StandIn as DarktableStandIn
from upkin.core.orientation import Orientation
from upkin.hosts.galleries import Galleries
from upkin.hosts.registry import gallery_named
from upkin.metadata.annotations import Annotations
from upkin.sync.rules import Ask

VALUES = {
    "rating": "4",
    "label": "green",
    "pick": "accepted",
    "title": "Anna's first day",
    "caption": "It rained",
    "creator": "Ben",
    "rights": "© Ben",
    "date": "1975-06-01T12:00:00",
    "place": "-48.500000,20.250000",
}
EVERYTHING = Annotations(VALUES, frozenset({"Places|Zürich"}))
STARS = Annotations({"rating": "5", "caption": "It rained"}, frozenset({"People|Anna"}))


@pytest.fixture
def darktable(album, monkeypatch):
    monkeypatch.setattr("os.nice", lambda increment: 0, raising=False)
    return DarktableStandIn()


def held(path):
    return Galleries.load().held([path]).get(path)


def set_aside(path):
    Galleries.load().leaving([path])
    path.rename(f"{path}.aside")
    for _ in range(2):
        Galleries.load().left([path])


def bring_back(path):
    path.with_name(f"{path.name}.aside").replace(path)
    for _ in range(2):
        Galleries.load().returned([path])


def test_digikam_takes_every_value_and_gives_it_back(album, digikam):
    digikam.add(photo := album.add("a.jpg", 1))
    before = digikam.run("SELECT * FROM ImageInformation")
    assert not held(photo).annotations, "a date from the file's time is nobody's"
    assert Galleries.load().give(photo, EVERYTHING, photo) is False
    assert held(photo) == (EVERYTHING, frozenset(), (), None)
    assert gallery_named("digikam").records(str(album.folder))["a.jpg"].annotated
    Galleries.load().take_back(photo, EVERYTHING)
    assert not held(photo).annotations
    assert digikam.run("SELECT * FROM ImageInformation") == before


def test_digikams_own_values_are_neither_replaced_nor_taken(album, digikam):
    digikam.add(photo := album.add("a.jpg", 1), rating=2)
    Galleries.load().give(photo, STARS, photo)
    Galleries.load().take_back(photo, STARS)
    assert held(photo).annotations == Annotations({"rating": "2"})


def test_a_face_goes_to_the_same_spot_on_a_larger_keeper(album, digikam):
    keeper, spare = (album.add(name, 1) for name in ("a.jpg", "b.jpg"))
    digikam.tag(image := digikam.add(spare), "People|Anna")
    region = '<rect x="{}" y="{}" width="{}" height="{}"/>'.format
    digikam.run(
        "INSERT INTO ImageTagProperties VALUES (?, 2, 'tagRegion', ?)", image, region(1, 2, 3, 4)
    )
    faces = held(spare).annotations
    assert "faces" in Galleries.load().refusal(keeper, faces, spare)
    digikam.run(
        "UPDATE ImageInformation SET width = 360, height = 480 WHERE imageid = ?",
        digikam.add(keeper),
    )
    assert Galleries.load().refusal(keeper, faces, spare) is None
    Galleries.load().give(keeper, faces, spare)
    assert digikam.run("SELECT value FROM ImageTagProperties")[-1] == (region(2, 4, 6, 8),)
    Galleries.load().take_back(keeper, faces)
    assert not held(keeper).annotations


def test_what_cannot_be_handed_on_is_named(account, album, digikam):
    image = digikam.add(photo := album.add("a.jpg", 1))
    digikam.run("INSERT INTO ImageComments VALUES (?, 1, 'de-DE', 'Regen')", image)
    digikam.run("INSERT INTO ImageRelations VALUES (?, 9, 1)", image)
    with account.running("digikam"):
        assert held(photo)[1:] == (
            {"the caption 'Regen' in digiKam"},
            ("has versions in digiKam",),
            "digiKam has to be closed first",
        )


@pytest.mark.parametrize("digikam_is_quicker", [False, True])
def test_a_photo_leaves_digikam_and_returns_as_the_same_row(album, digikam, digikam_is_quicker):
    image = digikam.add(photo := album.add("roll/a.jpg", 1), rating=5)
    Galleries.load().leaving([photo])
    photo.rename(f"{photo}.aside")
    if digikam_is_quicker:
        digikam.run("UPDATE Images SET album = NULL, status = 3")
        digikam.run("DELETE FROM Albums")
    Galleries.load().left([photo])
    assert digikam.run("SELECT album, status FROM Images") == [(None, 2)]
    if digikam_is_quicker:
        digikam.add(album.add("roll/a.jpg", 1))
    bring_back(photo)
    assert digikam.run("SELECT id, status FROM Images WHERE album") == [(image, 1)]
    assert held(photo).annotations.values == {"rating": "5"}


@pytest.mark.parametrize(
    ("shown", "ours", "after_undo"), [(1, False, 1), (6, True, 1), (6, False, 6), (3, False, 3)]
)
def test_digikam_follows_an_embedded_turn_unless_the_user_has_their_own(
    album, digikam, shown, ours, after_undo
):
    image = digikam.add(photo := album.add("a.jpg", 1, 90), orientation=shown)
    if ours:
        digikam.run("INSERT INTO ImageProperties VALUES (?, 'upkinOrientation', 6)", image)
    Galleries.load().rewritten(photo, Orientation.NORMAL, Orientation.TURN_90)
    assert digikam.orientation(image) == (3 if shown == 3 else 6)
    Galleries.load().rewritten(photo, Orientation.TURN_90, Orientation.NORMAL)
    assert digikam.orientation(image) == after_undo
    assert digikam.run("SELECT * FROM ImageProperties") == []


def test_darktable_gets_values_at_its_next_start_unless_the_user_was_quicker(album, darktable):
    image = darktable.add(photo := album.add("a.jpg", 1))
    assert not held(photo).annotations, "the import's one star is nobody's"
    assert Galleries.load().give(photo, STARS, photo) is True
    assert held(photo).annotations == STARS
    darktable.set(image, "rating=3")
    darktable.run("start")
    assert held(photo).annotations == Annotations({"rating": "3"}).over(STARS)
    assert darktable.tags(image) == {"People|Anna"}
    Galleries.load().take_back(photo, STARS)
    darktable.run("refresh")
    assert held(photo).annotations == Annotations({"rating": "3"})
    assert "change" not in darktable.run("start")


def test_a_photo_leaves_darktable_and_returns_with_its_values_and_its_turn(album, darktable):
    darktable.add(photo := album.add("a.jpg", 1, 90))
    Galleries.load().give(photo, STARS, photo)
    album.scan(request=Ask.APPLY)
    darktable.run("start")
    set_aside(photo)
    darktable.run("refresh")
    assert darktable.sql("SELECT * FROM images") == []
    bring_back(photo)
    darktable.run("refresh")
    ((image,),) = darktable.sql("SELECT id FROM images")
    assert (held(photo).annotations, darktable.flips(image)) == (STARS, [CLOCKWISE])


def test_an_undo_before_darktables_next_start_changes_nothing_there(album, darktable):
    darktable.add(photo := album.add("a.jpg", 1))
    Galleries.load().give(photo, STARS, photo)
    set_aside(photo)
    bring_back(photo)
    Galleries.load().take_back(photo, STARS)
    assert "change" not in darktable.run("start")


def test_errands_outlive_an_uninstall(account, album, darktable):
    darktable.add(photo := album.add("a.jpg", 1))
    Galleries.load().give(photo, STARS, photo)
    assert "Start darktable once more" in account.upkin("uninstall", "darktable").said
    assert "=rating=5" in (darktable.config / "lua/upkin_cleanup/orders.txt").read_text()
    assert "upkin install darktable" in held(photo).obstacle


def test_darktable_says_what_makes_a_version_and_what_it_cannot_take(album, darktable):
    image = darktable.add(photo := album.add("a.jpg", 1))
    darktable.step(image, CLOCKWISE)
    assert held(photo).edits == ()
    darktable.step(image, "00", operation="exposure")
    darktable.add(photo, version=1)
    assert held(photo).edits == ("edited in darktable", "has duplicates in darktable")
    assert "pick" in Galleries.load().refusal(photo, EVERYTHING, photo)
