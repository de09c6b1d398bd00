"""What we do around a sidecar change. The real digiKam's side of it is in test_application.py."""

import os
import time

import exiv2
import pytest

from tests.album import RIGHT, foreign_sidecar
from upkin.hosts.registry import catch_up
from upkin.sync.rules import Ask

CAMERA = {
    "Xmp.xmp.Rating": "0",
    "Xmp.xmp.Label": "Red",
    "Exif.Photo.DateTimeOriginal": "2020:01:02 03:04:05",
    "Exif.Image.ImageDescription": "Scan 12",
    "Exif.GPSInfo.GPSLatitude": "10/1 30/1 0/1",
    "Exif.GPSInfo.GPSLatitudeRef": "N",
    "Exif.GPSInfo.GPSLongitude": "20/1 15/1 0/1",
    "Exif.GPSInfo.GPSLongitudeRef": "W",
}


@pytest.fixture
def installed(account, digikam):
    account.upkin("install", "digikam")
    return digikam


@pytest.fixture
def photo(album):
    path = album.add("a.jpg", 1, 90)
    image = exiv2.ImageFactory.open(str(path))
    image.readMetadata()
    for key, value in CAMERA.items():
        (image.xmpData() if key.startswith("Xmp") else image.exifData())[key] = value
    image.writeMetadata()
    return path


def add_as_read(digikam, photo):
    image = digikam.add(photo, rating=0, orientation=1, date="2020-01-02T03:04:05.000")
    digikam.run("INSERT INTO ImageComments VALUES (?, 1, 'x-default', 'Scan 12')", image)
    digikam.run("INSERT INTO ImagePositions VALUES (?, '10,30.000N', '20,15.000W')", image)
    digikam.tag(image, "_Digikam_Internal_Tags_|Color Label Red")
    return image


def tag_and_dismiss(album, digikam):
    assert album.scan()["a.jpg"].sidecar_error is None
    assert album.tags("a.jpg") == {RIGHT}
    digikam.look_at(album.folder / "a.jpg")
    album.scan(request=Ask.DISMISS)


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ("ImageInformation SET rating = 5", "Rating>5<"),
        ("ImageInformation SET creationDate = '1975-06-01T12:00:00.123'", ">1975-06-01T12:00:00<"),
        ("ImageComments SET comment = 'Scan'", ">Scan<"),
        ("ImagePositions SET longitude = '20,15.000E'", ">20,15.000E<"),
        ("Tags SET name = 'Color Label Green' WHERE pid", "ColorLabel>4<"),
    ],
)
def test_what_only_the_database_holds_goes_into_the_sidecar_for_good(
    album, installed, photo, edit, kept
):
    add_as_read(installed, photo)
    installed.run(f"UPDATE {edit}")
    tag_and_dismiss(album, installed)
    assert kept in album.text("a.jpg")


def test_values_that_came_from_the_photo_leave_no_sidecar(album, installed, photo):
    add_as_read(installed, photo)
    tag_and_dismiss(album, installed)
    assert album.sidecars() == []


@pytest.mark.parametrize(("version", "sidecars"), [("15", []), ("16", ["a.jpg.xmp"])])
def test_a_rating_is_at_stake_without_one_in_the_photo_only_in_digikam_8(
    album, installed, version, sidecars
):
    installed.add(album.add("a.jpg", 1, 90), rating=5)
    installed.configure("Save Rating=true")
    installed.run("UPDATE Settings SET value = ? WHERE keyword = 'DBVersion'", version)
    tag_and_dismiss(album, installed)
    assert album.sidecars() == sidecars


def test_keywords_that_digikam_8_would_forget_hold_the_tag_back(album, installed):
    installed.tag(installed.add(album.add("a.jpg", 1, 90)), "People|Anna")
    installed.configure("Save Tags=true")
    installed.run("UPDATE Settings SET value = '16' WHERE keyword = 'DBVersion'")
    assert "lose the keyword People|Anna" in album.scan()["a.jpg"].sidecar_error
    assert album.sidecars() == []


def test_a_rating_that_digikam_has_yet_to_read_is_not_overwritten(album, installed):
    installed.add(photo := album.add("a.jpg", 1, 90), rating=2)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    os.utime(album.sidecar("a.jpg"), (0, photo.stat().st_mtime + 60))
    album.scan()
    assert album.tags("a.jpg") == {RIGHT}
    assert 'Rating="4"' in album.text("a.jpg")


@pytest.mark.parametrize("ahead", [0, 7200], ids=["just copied", "camera clock ahead"])
def test_each_sidecar_is_dated_so_that_digikam_notices_it(album, installed, ahead):
    photo = album.add("a.jpg", 1, 90)
    os.utime(photo, (0, time.time() + ahead))
    times = [photo.stat().st_mtime]
    for request in (None, Ask.APPLY):
        album.scan(request=request)
        times.append(album.sidecar("a.jpg").stat().st_mtime)
        assert times[-1] - times[-2] >= 2
    assert photo.stat().st_mtime == times[0]


def test_install_refuses_where_reading_sidecars_would_cost_a_rating(account, album, digikam):
    digikam.add(photo := album.add("a.jpg", 1), rating=5)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    os.utime(album.sidecar("a.jpg"), (0, photo.stat().st_mtime + 60))
    before = account.files()
    assert f"lose the rating of {photo}" in account.upkin("install", "digikam").said
    assert account.files() == before
    digikam.run("UPDATE ImageInformation SET rating = -1")
    assert "Kept a copy of digiKam's database" in account.upkin("install", "digikam").said


def test_a_withdrawn_tag_leaves_the_database_once_digikam_is_closed(account, album, installed):
    first, second = (installed.add(album.add(f"{n}.jpg", n, 90)) for n in (1, 2))
    album.scan()
    for image in (first, second):
        installed.tag(image, RIGHT)
    installed.tag(first, "Sides|Right")
    with account.running("digikam"):
        album.scan("1.jpg", request=Ask.APPLY)
        assert len(installed.run("SELECT * FROM ImageTags")) == 3
    catch_up()
    assert len(installed.run("SELECT * FROM ImageTags")) == 2
    assert installed.leaves(first) == installed.leaves(second) == {"Right"}
    album.scan(request=Ask.APPLY)
    assert installed.run("SELECT name FROM Tags ORDER BY name") == [("Right",), ("Sides",)]


def test_a_purge_takes_tags_and_turns_out_of_the_database_too(account, album, installed):
    turned, tagged = (album.add(f"{n}.jpg", n, 90, exif=3) for n in (1, 2))
    images = [installed.add(photo, orientation=3) for photo in (turned, tagged)]
    album.scan()
    album.scan("1.jpg", request=Ask.APPLY)
    installed.run("UPDATE ImageInformation SET orientation = 8 WHERE imageid = ?", images[0])
    installed.tag(images[1], RIGHT)
    for photo in (turned, tagged):
        installed.look_at(photo)
    assert account.upkin("purge", "--undo-turns", "--yes").status == 0
    assert installed.run("SELECT orientation FROM ImageInformation") == [(3,), (3,)]
    assert installed.run("SELECT * FROM Tags") == album.sidecars() == []
    assert set(account.files()) == {installed.path, installed.settings}
