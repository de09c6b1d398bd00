"""What only a spare has goes to its keeper first. exiftool writes it, and reads it back."""

import json

import pytest

from tests.album import foreign_sidecar, jpeg
from tests.photos.samples import run
from tests.systems import windows_lacks
from upkin.metadata.annotating import annotations_in, annotations_of_file, users_part

FACE = (
    "{AppliedToDimensions={W=240,H=180,Unit=pixel},"
    "RegionList=[{Area={W=0.1,H=0.2,X=0.3,Y=0.4,Unit=normalized},Name=%s,Type=Face}]}"
)
EVERYTHING = {
    "Rating": 4,
    "Label": "Green",
    "HierarchicalSubject": "Places|Zürich",
    "Description": "Harbour & <boats>",
    "Title": "Summer",
    "City": "Zürich",
    "DateTimeOriginal": "2019:07:01 12:30:05",
    "GPSLatitude": -33.5,
    "GPSLongitude": 151.25,
}


def write(path, group="XMP", **values):
    settings = (f"-{group}:{name}={value}" for name, value in values.items())
    run("exiftool", "-q", "-overwrite_original", "-n", *settings, path)


def read(path):
    return json.loads(run("exiftool", "-j", "-n", path))[0]


def sidecar(photo):
    return photo.with_name(f"{photo.name}.xmp")


@pytest.mark.parametrize("place", ["sidecar", "file"])
def test_all_that_only_the_spare_has_goes_to_the_keeper_and_back(shelf, place):
    holder = sidecar(shelf.spare) if place == "sidecar" else shelf.spare
    write(holder, **EVERYTHING, RegionInfo=FACE % "Grandma")
    before = shelf.tree()
    plan = shelf.tidy(dry_run=True)
    assert shelf.tree() == before
    done = shelf.tidy()
    assert done.spares == plan.spares
    assert {"rating", "keywords", "faces", "date", "place"} < set(done.moved[0].carried)
    shown = read(sidecar(shelf.keeper))
    assert {name: shown[name] for name in EVERYTHING} == EVERYTHING
    assert (shown["RegionName"], shown["RegionAreaX"]) == ("Grandma", 0.3)
    assert shelf.keeper.read_bytes() == before["Photos/a.jpg"]
    shelf.library.undo_run(done.run)
    assert shelf.tree() == before


def test_exif_and_iptc_count_too(shelf):
    place = {"GPSLatitude": 1.5, "GPSLatitudeRef": "S", "GPSLongitude": 2, "GPSLongitudeRef": "W"}
    write(shelf.spare, "EXIF", DateTimeOriginal="2001:02:03 04:05:06", Rating=3, **place)
    write(shelf.spare, "IPTC", Keywords="boat", **{"Caption-Abstract": "At sea"})
    found = annotations_of_file(shelf.spare, "Upkin")[0]
    assert found.keywords == {"boat"}
    assert found.values == {
        "date": "2001-02-03T04:05:06",
        "place": "-1.500000,-2.000000",
        "rating": "3",
        "caption": "At sea",
    }


@pytest.mark.parametrize("tags", [False, True])
@pytest.mark.parametrize("has_sidecar", [False, True])
def test_undo_gives_the_keepers_sidecar_its_bytes_back(shelf, has_sidecar, tags):
    if has_sidecar:
        sidecar(shelf.keeper).write_text(foreign_sidecar())
    write(sidecar(shelf.spare), Subject="one", Title="Summer")
    write(sidecar(shelf.copy(shelf.keeper, "Backup/b.jpg")), Subject="two", Title="Summer")
    shelf.scan(xmp=tags)
    before = shelf.tree()
    done = shelf.tidy()
    assert sorted(read(sidecar(shelf.keeper))["Subject"]) == ["one", "two"]
    shelf.library.undo_run(done.run)
    assert shelf.tree() == before


def test_undo_leaves_what_the_user_has_changed_on_the_keeper_since(shelf):
    write(sidecar(shelf.spare), Rating=2, Subject="boat", Title="Summer")
    done = shelf.tidy()
    write(sidecar(shelf.keeper), Rating=5, **{"Subject+": "sea"})
    shelf.library.undo_run(done.run)
    shown = read(sidecar(shelf.keeper))
    assert (shown["Rating"], shown["Subject"], shown.get("Title")) == (5, "sea", None)


def test_new_keywords_do_not_hide_the_keepers_own(shelf):
    write(shelf.keeper, Subject="inside")
    shelf.copy(shelf.keeper, "Backup/a.jpg")
    sidecar(shelf.keeper).write_text(foreign_sidecar())
    write(sidecar(shelf.spare), HierarchicalSubject="People|Ann")
    assert shelf.tidy().moved
    shown = read(sidecar(shelf.keeper))
    assert sorted(shown["Subject"]) == ["Ann", "inside"]
    assert sorted(shown["TagsList"]) == ["People/Ann", "inside"]


@pytest.mark.parametrize(
    ("ours", "theirs", "word"),
    [
        ({"Rating": 3}, {"Rating": 5}, "the rating “3” and its keeper “5”"),
        ({"Label": "Red"}, {"Label": "Blue"}, "label"),
        ({"Description": "a"}, {"Description": "b"}, "caption"),
        (
            {"DateTimeOriginal": "2001:01:01 01:00:00"},
            {"DateTimeOriginal": "2001:01:01 02:00:00"},
            "date",
        ),
        ({"GPSLatitude": 1, "GPSLongitude": 1}, {"GPSLatitude": 1, "GPSLongitude": 2}, "place"),
        ({"RegionInfo": FACE % "Ann"}, {"RegionInfo": FACE % "Bo"}, "faces"),
        ({"Description": "a", "Description-de": "b"}, {"Description": "a"}, "caption in de"),
        ({"Event": "Wedding"}, {"Rating": 1}, "IPTC Event"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_where_they_conflict_the_spare_stays_and_the_plan_says_why(shelf, ours, theirs, word):
    write(sidecar(shelf.spare), **ours)
    write(sidecar(shelf.keeper), **theirs)
    assert word in shelf.why()


def test_two_spares_that_disagree_do_not_both_go(shelf):
    write(sidecar(shelf.spare), Rating=3)
    write(sidecar(shelf.copy(shelf.keeper, "Backup/b.jpg")), Rating=5)
    plan = shelf.tidy(dry_run=True)
    assert shelf.tidy().spares == plan.spares
    assert (len(plan.moved), read(sidecar(shelf.keeper))["Rating"]) == (1, 3)


def test_a_value_in_both_files_that_the_user_has_overruled_is_no_conflict(shelf):
    write(shelf.keeper, Rating=2)
    shelf.copy(shelf.keeper, "Backup/a.jpg")
    write(sidecar(shelf.keeper), Rating=5)
    write(sidecar(shelf.spare), Rating=2)
    assert shelf.tidy().moved[0].carried == ()


def test_faces_are_not_put_on_a_keeper_that_lies_another_way(shelf):
    shelf.spare.write_bytes(jpeg(1, exif=6, quality=70))
    write(sidecar(shelf.spare), RegionInfo=FACE % "Ann")
    assert "faces" in shelf.why()


@windows_lacks("folder that is read-only by its mode")
def test_a_spare_stays_if_the_keeper_cannot_take_its_values(shelf):
    sidecar(shelf.spare).write_text(foreign_sidecar())
    shelf.keeper.parent.chmod(0o555)
    assert "read-only" in shelf.why()


def test_a_sidecar_that_breaks_after_the_scan_keeps_its_photo(shelf):
    shelf.scan()
    sidecar(shelf.spare).write_text("<x:xmpmeta")
    assert shelf.library.set_aside(shelf.folder).moved == []


def test_every_public_sidecar_is_handed_on_whole_or_keeps_its_photo(shelf, shared):
    shelf.scan()
    moved = 0
    for source in sorted(shared.glob("formats/**/*.xmp")):
        sidecar(shelf.spare).write_bytes(source.read_bytes())
        before, done = shelf.tree(), shelf.library.set_aside(shelf.spare)
        if done.moved and done.moved[0].carried:
            own, given = (
                annotations_in(users_part(path.read_bytes(), "Upkin"))
                for path in (source, sidecar(shelf.keeper))
            )
            assert not own.beyond(given), source.name
            moved += 1
        if done.run:
            shelf.library.undo_run(done.run)
        assert shelf.tree() == before, source.name
        sidecar(shelf.spare).unlink()
        shelf.scan()
    assert moved > 8
