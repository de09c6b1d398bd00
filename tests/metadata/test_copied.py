"""What a sidecar of ours has copied follows its source, and never gives another capture time."""

import json
import os
from pathlib import Path

import exiv2
import pytest

from tests.metadata.sidecars import RIGHT, TAGGED, array, beside, edit, opened, read_all, xmp
from upkin.metadata.packet import Packet
from upkin.metadata.sidecar import Fields

FORMAT_1 = Path(__file__).parents[1] / "stored" / "1" / "rated.jpg.xmp"
"""As 0.1 wrote it for a photo with AS_IN_FORMAT_1."""
AS_IN_FORMAT_1 = (
    *("-XMP:Rating=2", "-XMP:Title=A walk", "-XMP:CreateDate=2023:01:01 01:01:01"),
    *("-EXIF:DateTimeOriginal=2020:05:01 10:00:00", "-OffsetTimeOriginal=+09:00"),
)


def renewed(photo):
    """The sidecar's fields after what a scan does for a photo that has changed."""
    sidecar = opened(photo)
    assert sidecar.stale
    sidecar.write(sidecar.fields)
    assert not opened(photo).stale
    return read_all(beside(photo))[0]


def dates(fields):
    return {name: value for name, value in fields.items() if "Date" in name}


@pytest.mark.parametrize("fields", [TAGGED, Fields(orientation="6")], ids=["tagged", "turned"])
def test_values_that_change_come_or_go_in_the_photo_do_so_in_the_copy(photo, fields):
    edit(photo, "-Rating=2", "-Title=Old", "-Subject=Anna")
    opened(photo).write(fields)
    assert not opened(photo).stale
    edit(photo, "-Rating=5", "-Title=", "-Subject=Ben", "-IPTC:Caption-Abstract=New")
    now = renewed(photo)
    assert (now["xmp:Rating"], now["dc:Description"], "dc:Title" in now) == (5, "New", False)
    assert "Ben" in now["dc:Subject"] and "Anna" not in str(now)
    assert opened(photo).fields == fields
    opened(photo).write(Fields())
    assert not beside(photo).exists()


def test_only_the_fields_that_the_user_has_edited_stop_following(photo):
    face = "{RegionList=[{Name=%s,Type=Face}]}"
    edit(photo, "-Rating=2", "-Title=Old", "-Label=Red", f"-RegionInfo={face % 'Anna'}")
    opened(photo).write(TAGGED)
    edit(beside(photo), "-Rating=4", "-Label=", "-City=Rome")
    assert not opened(photo).stale
    edit(photo, "-Rating=5", "-Title=New", "-Label=Blue", f"-RegionInfo={face % 'Ben'}")
    edit(photo, "-XMP:City=Oslo", "-XMP:Country=Norway")
    now = renewed(photo)
    assert (now["xmp:Rating"], now["photoshop:City"], "xmp:Label" in now) == (4, "Rome", False)
    assert (now["dc:Title"], now["photoshop:Country"]) == ("New", "Norway")
    assert now["mwg-rs:RegionInfo"]["RegionList"][0]["Name"] == "Ben"

    opened(photo).write(Fields())
    edit(photo, "-Title=Newer")
    assert renewed(photo)["dc:Title"] == "Newer"
    opened(photo).release(None)
    assert b"pkin" not in beside(photo).read_bytes()


def test_keywords_follow_though_a_gallery_has_spelled_them_its_own_way(photo):
    edit(photo, "-Subject=Anna")
    opened(photo).write(TAGGED)
    edit(beside(photo), "-Rating=3", "-CatalogSets=Anna", f"-CatalogSets={RIGHT}")
    edit(photo, "-Subject=Ben")
    now = renewed(photo)
    assert now["digiKam:TagsList"] == ["Ben", "Upkin/Turn/Right"] and "Anna" not in str(now)


def test_keywords_that_the_user_has_taken_out_of_the_copy_stay_out(photo):
    edit(photo, "-Subject=Anna")
    opened(photo).write(TAGGED)
    edit(beside(photo), "-Subject-=Anna", "-TagsList-=Anna", "-HierarchicalSubject-=Anna")
    opened(photo).write(Fields(TAGGED.tags, orientation="6"))
    assert b"Anna" not in beside(photo).read_bytes()


def test_keywords_lent_to_another_programs_sidecar_follow_and_nothing_else_is_copied(photo):
    edit(photo, "-Subject=Anna")
    beside(photo).write_bytes(xmp(attributes='tiff:Make="x"'))
    opened(photo).write(TAGGED)
    edit(photo, "-Subject=Ben", "-Rating=5")
    now = renewed(photo)
    assert (now["dc:Subject"], "xmp:Rating" in now) == (["Ben", RIGHT], False)


@pytest.mark.parametrize("edited", [False, True])
def test_the_copy_of_a_shared_sidecar_follows_it(photo, edited):
    shared = photo.with_suffix(".xmp")
    photo.with_suffix(".dng").touch()
    edit(photo, "-Title=Only in the photo", "-Rating=1")
    shared.write_bytes(xmp(attributes='xmp:Rating="2" tiff:Orientation="1"'))
    opened(photo).write(Fields(TAGGED.tags, orientation="1"))
    if edited:
        edit(beside(photo), "-Label=Red")
    shared.write_bytes(xmp(array("dc:subject", "Ben"), 'xmp:Rating="5" tiff:Orientation="8"'))
    assert opened(photo).fields.orientation == "8"
    now = renewed(photo)
    assert (now["xmp:Rating"], now["tiff:Orientation"]) == (5, 8)
    assert (now["dc:Title"], now["dc:Subject"]) == ("Only in the photo", ["Ben", RIGHT])
    opened(photo).write(Fields(orientation="8"))
    assert beside(photo).exists() == edited


def test_a_short_sidecar_that_comes_later_is_not_hidden_and_one_half_written_is_waited_for(photo):
    opened(photo).write(TAGGED)
    photo.with_suffix(".xmp").write_bytes(xmp(attributes='xmp:Rating="5"'))
    assert renewed(photo)["xmp:Rating"] == 5
    photo.with_suffix(".xmp").write_bytes(b"")
    assert not opened(photo).stale
    opened(photo).write(Fields(orientation="6"))
    assert read_all(beside(photo))[0]["xmp:Rating"] == 5


@pytest.mark.parametrize("date", ["2020:05:01 10:00:00", "2023:01:01 01:01:01+01:00"])
def test_no_date_in_the_sidecar_competes_with_the_capture_time_in_exif(photo, date):
    names = ("CreateDate", "ModifyDate", "MetadataDate", "DateCreated", "DateTimeOriginal")
    edit(photo, *AS_IN_FORMAT_1, *(f"-XMP:{name}={date}" for name in names))
    opened(photo).write(TAGGED)
    assert dates(read_all(beside(photo))[0]) == {}


@pytest.mark.parametrize(
    "written",
    [
        ["-XMP:CreateDate=1975:01:02 10:00:00+09:00"],
        ["-XMP:DateCreated=1975:01:02 10:00:00+09:00", "-EXIF:CreateDate=2020:01:01 00:00:00"],
        ["-IPTC:DateCreated=1975:01:02", "-IPTC:TimeCreated=10:00:00+09:00"],
    ],
)
def test_a_capture_time_that_exif_lacks_is_copied_so_that_no_reader_shifts_it(photo, written):
    edit(photo, *written)
    opened(photo).write(TAGGED)
    assert read_all(beside(photo))[0]["exif:DateTimeOriginal"] == "1975:01:02 10:00:00+09:00"
    image = exiv2.ImageFactory.open(beside(photo).read_bytes())
    image.readMetadata()
    assert {datum.toString() for datum in image.exifData()} == {"1975:01:02 10:00:00"}


@pytest.mark.parametrize("edited", [False, True])
def test_a_sidecar_of_format_1_loses_its_false_date_and_follows_from_then_on(photo, home, edited):
    edit(photo, *AS_IN_FORMAT_1)
    beside(photo).write_bytes(FORMAT_1.read_bytes())
    edit(beside(photo) if edited else photo, "-Rating=5")
    before, fields = beside(photo).read_text("utf-8"), opened(photo).fields
    now = renewed(photo)
    assert (now["upkin:Version"], now["xmp:Rating"], dates(now)) == (2, 5, {})
    assert (opened(photo).fields, opened(photo).only_ours) == (fields, not edited)
    assert json.loads((home / "sidecars.format-1.jsonl").read_text())["xmp"] == before
    edit(photo, "-Title=New", "-Rating=1")
    now = renewed(photo)
    assert (now["dc:Title"], now["xmp:Rating"]) == ("New", 5 if edited else 1)


def test_a_quiet_write_leaves_the_time_that_a_gallery_goes_by_unless_it_has_news(photo):
    os.utime(photo, (1000, 1000))
    for fields in (TAGGED, Fields(orientation="6")):
        opened(photo).write(fields, quiet=True)
        assert beside(photo).stat().st_mtime == 1000
    edit(photo, "-P", "-Rating=5")
    opened(photo).write(TAGGED, quiet=True)
    assert (renewed_at := beside(photo).stat().st_mtime_ns) > photo.stat().st_mtime_ns
    opened(photo).write(Fields(), quiet=True)
    assert (beside(photo).stat().st_mtime_ns, opened(photo).fields) == (renewed_at, Fields())


def test_every_property_of_the_public_sidecars_can_be_copied_into_another(shared, tmp_path):
    sources = sorted(shared.glob("formats/**/*.xmp"))
    copies = [tmp_path / f"{number}.xmp" for number in range(len(sources))]
    for source, copy in zip(sources, copies, strict=True):
        original, packet = Packet(source.read_bytes()), Packet(xmp())
        packet.take(original, original.properties)
        copy.write_bytes(packet.data)
    for original, copy in zip(read_all(*sources), read_all(*copies), strict=True):
        assert copy == {k: v for k, v in original.items() if not k.startswith(("x:", "rdf:"))}
