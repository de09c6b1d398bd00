import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.hosts.desktop import AWKWARD_FOLDER, wait_for
from upkin.hosts.geeqie.gallery import Geeqie, write_collection
from upkin.hosts.geeqie.remote import Remote
from upkin.hosts.registry import watched_folders


def grouped(account):
    settings = ElementTree.parse(account.config / "geeqie/geeqierc.xml")
    return settings.find("global").get("sidecar.ext").split(";")


def test_the_pictures_folder_is_the_default_if_there_is_one(account):
    assert "No folder is watched" in account.upkin("install", "geeqie").said
    (account.home / "Pictures").mkdir()
    account.upkin("install", "geeqie")
    assert watched_folders() == [account.home / "Pictures"]


def test_a_master_is_never_grouped_with_its_copy(account):
    account.upkin("install", "geeqie", "--folder", account.home)
    assert grouped(account).index(".tif") < grouped(account).index(".xmp")
    for name in ("scan.TIF", "scan.jpg"):
        (account.home / name).touch()
    assert "sidecar.ext" in account.upkin("doctor").said
    assert "these file types: tif." in account.upkin("install", "geeqie").said
    assert ".tif" not in grouped(account)
    assert ".png" in grouped(account)


def test_damaged_settings_are_left_alone(account):
    (account.config / "geeqie").mkdir(parents=True)
    (account.config / "geeqie/geeqierc.xml").write_text("<gq><global show")
    before = account.files()
    assert "is damaged" in account.upkin("install", "geeqie").said
    assert account.files() == before


def test_a_collection_reaches_every_name(tmp_path):
    names = ["é/图.jpg", f"{AWKWARD_FOLDER}/a.jpg", '"b".jpg', "c\nd.jpg", os.fsdecode(b"\xff.jpg")]
    photos = [tmp_path / name for name in names]
    for photo in photos:
        photo.parent.mkdir(exist_ok=True)
        photo.touch()
    first, *lines, last = write_collection(photos).read_text("utf-8").splitlines()
    assert (first, last) == ("#Geeqie collection", "#end")
    listed = [Path(line.split('"')[1]) for line in lines]
    assert listed[0] == photos[0]
    assert [path.resolve() for path in listed] == photos
    assert [Geeqie(None).selected_photo(path).name for path in listed] == [
        photo.name for photo in photos
    ]


@pytest.mark.parametrize(
    ("usage", "call"),
    [
        ("-r, --remote --File:<FILE>", "--remote --File:/a.gqv"),
        ("-r, --remote --File=<FILE>", "--remote --File=/a.gqv"),
        ("--File=<FILE>", "--File=/a.gqv"),
    ],
    ids=["2.0", "2.5", "2.6"],
)
def test_each_version_gets_its_own_spelling(account, usage, call):
    account.stand_in("geeqie", f"echo '{usage}'")
    Remote(None).open(Path("/a.gqv"))
    assert wait_for(lambda: account.calls("geeqie")[1:], "the call") == [call]
