import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.hosts.desktop import AWKWARD_FOLDER, wait_for
from tests.systems import windows_lacks
from upkin.hosts.geeqie.gallery import Geeqie, write_collection
from upkin.hosts.geeqie.remote import Remote
from upkin.hosts.geeqie.settings import read
from upkin.hosts.registry import watched_folders


def setting(account, key):
    return read((account.config / "geeqie/geeqierc.xml").read_text(), key)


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
    (account.home / "scan.TIF.xmp").write_text("a comment")
    assert "sidecar.ext" in account.upkin("doctor").said
    assert "these file types: tif, tiff." in account.upkin("install", "geeqie").said
    assert ".tif" not in grouped(account)
    assert ".png" in grouped(account)
    assert setting(account, "tiff/allow_sidecar") == "false", "or it writes what it cannot read"
    assert Geeqie(None).private_file(account.home / "scan.TIF").read_text() == "a comment"


@pytest.mark.parametrize(("sidecar", "long_names"), [("a.jpg.xmp", "true"), ("a.xmp", None)])
def test_long_sidecar_names_are_chosen_unless_that_hides_some(account, sidecar, long_names):
    for name in ("a.jpg", sidecar):
        (account.home / name).touch()
    said = account.upkin("install", "geeqie", "--folder", account.home).said
    assert setting(account, "global/metadata.sidecar_extended_name") == long_names
    assert ("named IMG.xmp" in said) == (not long_names)


@pytest.mark.parametrize(
    ("folder", "visits", "stays"),
    [("watched", 0, True), ("visited", 1, True), ("other", 1, False), ("other", 10, True)],
)
def test_sidecars_stay_in_use_if_the_user_may_have_filled_one(account, folder, visits, stays):
    for name in ("watched", "visited", "other"):
        (account.home / name).mkdir()
    (account.config / "geeqie").mkdir(parents=True)
    (account.config / "geeqie/geeqierc.xml").write_text("<gq><global></global></gq>")
    account.upkin("install", "geeqie", "--folder", account.home / "watched")
    history = f'"{account.home}/visited"\n' * visits
    (account.config / "geeqie/history").write_text(f"[path_list]\n{history}\n#end\n")
    (account.home / folder / "a.jpg.xmp").touch()
    assert ("stays set to read sidecars" in account.upkin("uninstall", "geeqie").said) == stays
    assert setting(account, "jpeg/allow_sidecar") == ("true" if stays else None)


def test_damaged_settings_are_left_alone(account):
    (account.config / "geeqie").mkdir(parents=True)
    (account.config / "geeqie/geeqierc.xml").write_text("<gq><global show")
    before = account.files()
    assert "is damaged" in account.upkin("install", "geeqie").said
    assert account.files() == before


@windows_lacks("names with quotes, line breaks or stray bytes")
def test_a_collection_reaches_every_name(tmp_path):
    names = ["é/图.jpg", f"{AWKWARD_FOLDER}/a.jpg", '"b".jpg', "c\nd.jpg", os.fsdecode(b"\xff.jpg")]
    photos = [tmp_path / name for name in names]
    for photo in photos:
        photo.parent.mkdir(exist_ok=True)
        photo.touch()
    first, *lines, last = write_collection("Similar", photos).read_text("utf-8").splitlines()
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
        ("-r, --remote --File:FILE", "--remote --File:/a.gqv"),
        ("-r, --remote --File=FILE", "--remote --File=/a.gqv"),
        ("--File=FILE", "--File=/a.gqv"),
    ],
    ids=["2.0", "2.5", "2.6"],
)
def test_each_version_gets_its_own_spelling(account, usage, call):
    account.stand_in("geeqie", f"echo '{usage}'")
    Remote(None).open(Path("/a.gqv"))
    assert wait_for(lambda: account.calls("geeqie")[1:], "the call") == [call.replace("/", os.sep)]
