import os
import shutil

import exiv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps

from tests.cli.command import lines, upkin
from tests.pages import BORDER, PLACES, likeness, photo, scan
from upkin import Library, Print, UpkinError
from upkin.core.orientation import Orientation
from upkin.core.workers import IN_THIS_PROCESS
from upkin.metadata.embedded import read_metadata

PAGE_TAG = "Upkin|Page of prints"


@pytest.fixture
def library():
    with Library(jobs=IN_THIS_PROCESS) as library:
        yield library


@pytest.fixture
def page(tmp_path):
    scan()[0].save(tmp_path / "page.jpg", quality=95)
    return tmp_path / "page.jpg"


def names(folder):
    return sorted(os.listdir(folder))


def test_the_command_cuts_upright_prints_once_and_can_be_undone(tmp_path):
    picture, truth = scan(turns=(90, 0, 180))
    picture.save(page := tmp_path / "page.jpg", quality=95)
    photo("rocket").save(tmp_path / "rocket.jpg")
    before = page.read_bytes(), page.stat().st_mtime_ns
    result, ordinary = lines("split", tmp_path)
    assert ordinary == {"path": str(tmp_path / "rocket.jpg"), "prints": []}
    assert [each["turn"] for each in result["prints"]] == [90, 0, 180]
    for each, corners, name in zip(result["prints"], truth, PLACES, strict=True):
        assert np.abs(each["corners"] - corners).max() < 2
        assert likeness(each["file"], name) > 0.98
        assert Image.open(each["file"]).size == pytest.approx(photo(name).size, abs=3)
    written = names(tmp_path)
    assert len(written) == 5
    assert "Wrote 0 files" in upkin("split", tmp_path).stderr
    assert names(tmp_path) == written
    assert [(run["command"], run["count"]) for run in lines("history")] == [("split", 3)]
    upkin("undo", "--last")
    assert [name for name in names(tmp_path) if name.endswith(".jpg")] == ["page.jpg", "rocket.jpg"]
    assert len(list(tmp_path.rglob("page-print-*.jpg"))) == 3  # set aside, not deleted
    assert (page.read_bytes(), page.stat().st_mtime_ns) == before


def test_a_dry_run_names_the_files_and_writes_nothing(library, page):
    (promised,) = library.split(page, to=page.parent / "out", dry_run=True)
    assert names(page.parent) == ["page.jpg"] and not library.history()
    assert library.split(page, to=page.parent / "out") == [promised]


def test_no_file_is_overwritten_and_no_sidecar_inherited(library, page):
    (page.parent / "page-print-1.jpg").write_text("mine")
    (page.parent / "page-print-2.jpg.xmp").write_text("another's")
    files = [os.path.basename(each.file) for each in library.split(page)[0].prints]
    assert files == ["page-print-1-2.jpg", "page-print-2-2.jpg", "page-print-3.jpg"]
    assert (page.parent / "page-print-1.jpg").read_text() == "mine"


def test_a_print_with_its_border_is_no_page(library, page):
    first = library.split(page, keep_border=True)[0].prints[0]
    assert Image.open(first.file).size == pytest.approx(
        np.add(photo("astronaut").size, 2 * BORDER), abs=8
    )
    assert [len(each.prints) for each in library.split(page.parent, keep_border=True)] == [
        0,
        0,
        0,
        3,
    ]
    library.scan(page.parent)
    assert [each.path for each in library.pages()] == [str(page)]


def test_twice_adds_nothing_after_moves_edits_or_a_lost_journal(
    library, page, tmp_path_factory, monkeypatch
):
    prints = library.split(page)[0].prints
    shutil.copytree(page.parent, copy := tmp_path_factory.mktemp("copy") / "scans")
    os.rename(prints[0].file, page.with_name("Eileen.jpg"))
    page.write_bytes(page.read_bytes().replace(b"\xff\xdb", b"\xff\xfe\0\x04hi\xff\xdb", 1))
    library.scan(page.parent)
    again = library.split(page)[0].prints
    assert again[0].file == str(page.with_name("Eileen.jpg")) and not any(
        each.new for each in again
    )
    monkeypatch.setenv("UPKIN_HOME", str(tmp_path_factory.mktemp("other")))
    assert [each.new for each in library.split(copy / "page.jpg")[0].prints] == [False] * 3


@pytest.mark.parametrize("orientation", [Orientation.TURN_90, Orientation.MIRROR_270])
def test_corners_are_in_stored_pixels_whatever_the_exif(library, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = int(orientation)
    stored = orientation.inverse().apply(np.asarray(scan()[0]))
    Image.fromarray(stored).save(tmp_path / "page.jpg", exif=exif, quality=95)
    prints = library.split(tmp_path)[0].prints
    assert [each.turn for each in prints] == [orientation.degrees] * 3
    assert all(max(likeness(each.file, name) for each in prints) > 0.98 for name in PLACES)
    assert Image.open(prints[0].file).getexif()[0x0112] == 1


@pytest.mark.parametrize("name", ["page.jpg", "page.png", "page.tif"])
def test_metadata_is_passed_on_but_not_our_tags(library, tmp_path, name):
    page, pixels = tmp_path / name, np.asarray(scan()[0])
    if name == "page.tif":
        tifffile.imwrite(
            page, pixels * np.uint16(257), resolution=(600, 600), resolutionunit="inch"
        )
    else:
        Image.fromarray(pixels).save(page, dpi=(600, 600))
    image = exiv2.ImageFactory.open(str(page))
    image.readMetadata()
    image.exifData()["Exif.Image.Artist"] = "Grandmother"
    image.exifData()["Exif.Photo.DateTimeOriginal"] = "1962:07:01 12:00:00"
    image.iptcData()["Iptc.Application2.City"] = "Bergen"
    image.xmpData()["Xmp.dc.subject"] = "holiday"
    image.writeMetadata()
    library.scan(page, xmp=True)
    sidecar = page.with_name(f"{name}.xmp")
    assert PAGE_TAG in sidecar.read_text()
    sidecar.write_text(sidecar.read_text().replace(">holiday<", ">summer<"))
    file = tmp_path / library.split(page)[0].prints[0].file
    image = read_metadata(file)
    assert image.exifData()["Exif.Image.Artist"].toString() == "Grandmother"
    assert image.exifData()["Exif.Photo.DateTimeOriginal"].toString().startswith("1962")
    assert image.iptcData()["Iptc.Application2.City"].toString() == "Bergen"
    assert image.xmpData()["Xmp.dc.subject"].toString() == "summer"
    assert "Page of prints" not in image.xmpPacket()
    assert Image.open(file).info["dpi"] == pytest.approx((600, 600), abs=0.1)
    assert name != "page.tif" or tifffile.imread(file).dtype == np.uint16


def test_one_bad_file_or_folder_is_that_scan_s_error(library, page):
    (page.parent / "cut.jpg").write_bytes(page.read_bytes()[:30000])
    cut, whole = library.split(page.parent)
    assert cut.error and not cut.prints and len(whole.prints) == 3
    with pytest.raises(UpkinError, match="not a folder"):
        library.split(page, to=page)
    assert "cannot write" in library.split(page, to=page / "below")[0].error


@pytest.mark.parametrize("first", ["page.jpg", "coffee.png"])
def test_a_print_and_its_copy_find_each_other_whichever_came_first(library, page, first):
    photo("coffee").save(coffee := page.with_name("coffee.png"))
    photo("rocket").save(page.with_name("rocket.png"))
    library.scan(page.with_name(first))
    other = page if first == "coffee.png" else coffee
    assert library.similar(other)[0].kind == "copy"  # which is not indexed yet
    library.scan(page.parent)
    for asked, found, words in ((coffee, page, "on a page"), (page, coffee, "one of its prints")):
        best, *rest = library.similar(asked)
        assert (best.path, best.kind, best.differences) == (str(found), "copy", (words,))
        assert all(other.kind == "alike" for other in rest)
    for prints in (library.pages()[0].prints, library.split(page)[0].prints):
        assert [list(each.copies) for each in prints] == [[], [str(coffee)], []]


def test_a_print_on_two_pages_links_them(library, page):
    scan(ground="white", places={"chelsea": (400, 400, -5)})[0].save(
        other := page.with_name("other.jpg")
    )
    library.scan(page.parent)
    assert [list(each.copies) for each in library.page(page).prints] == [[], [], [str(other)]]


def test_neither_a_page_nor_its_print_is_a_spare(library, tmp_path):
    one = scan(places={"astronaut": (230, 230, 1)})[0].crop((0, 0, 460, 460))
    one.save(tmp_path / "page.png")
    shutil.copy(tmp_path / "page.png", tmp_path / "same.png")
    assert library.split(tmp_path / "page.png")[0].prints
    library.scan(tmp_path)
    (group,) = library.groups(kind="copy")
    assert len(group.paths) >= 2 and "spare" not in group.roles


def test_the_user_s_outlines_outlast_a_rescan_and_are_what_is_cut(library, page):
    library.scan(page)
    found = library.page(page).prints
    library.outline(
        page, [found[1]._replace(turn=90), Print([[0, 0], [90, 0], [90, 60], [0, 60]], 0)]
    )
    page.rename(page := page.with_name("renamed.jpg"))
    library.scan(page.parent)
    turned, drawn = library.split(page)[0].prints
    assert Image.open(turned.file).size == pytest.approx(photo("coffee").size[::-1], abs=3)
    assert Image.open(drawn.file).size == (90, 60)
    assert library.scan(turned.file)[0].decided == "dismissed"
    library.outline(page, None)
    assert [bool(each.file) for each in library.page(page).prints] == [False, True, False]


@pytest.mark.parametrize(
    "corners",
    [[[0, 0], [90, 0], [0, 60], [90, 60]], [[0, 0], [0, 60], [90, 60], [90, 0]], [[0, 0]] * 4,
     [[0, 0]], [[0, 0], [9e9, 0], [90, 60], [0, 60]], [[0, 0], [90, "nan"], [90, 60], [0, 60]],
     [None] * 4],
)  # fmt: skip
def test_an_outline_that_is_none_is_refused(library, page, corners):
    library.scan(page, engine="wavelet")
    with pytest.raises(UpkinError, match="corners"):
        library.outline(page, [Print(corners)])


def test_a_worn_print_is_still_a_copy(library, tmp_path):
    faded = ImageOps.colorize(scan()[0].convert("L"), (80, 55, 35), (240, 228, 200))
    ImageDraw.Draw(faded).line([(640, 130), (930, 380)], "white", 2)
    ImageDraw.Draw(faded).polygon([(575, 125), (650, 121), (579, 200)], "black")
    faded.save(tmp_path / "page.jpg")
    photo("coffee").save(tmp_path / "coffee.png")
    library.scan(tmp_path)
    assert [len(each.copies) for each in library.page(tmp_path / "page.jpg").prints] == [0, 1, 0]


@pytest.mark.parametrize("embedded", [False, True])
def test_a_print_that_was_renamed_since_the_last_scan_is_not_cut_again(library, page, embedded):
    first = library.split(page)[0].prints[0].file
    if embedded:
        library.turn("left", first)
        assert "file" in library.apply(first, embed=True)[0].changed
    os.rename(first, renamed := page.with_name("Eileen.jpg"))
    before = names(page.parent)
    assert library.split(page)[0].prints[0].file == str(renamed)
    assert names(page.parent) == before
    renamed.unlink()
    assert library.split(page)[0].prints[0].new


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_an_undo_waits_for_a_folder_that_is_read_only(library, page):
    library.split(page)
    page.parent.chmod(0o555)
    assert {record.error for record in library.undo_run()} == {"its folder is read-only"}
    page.parent.chmod(0o755)
    assert [record.error for record in library.undo_run()] == [None] * 3
    assert not list(page.parent.glob("*print*"))
