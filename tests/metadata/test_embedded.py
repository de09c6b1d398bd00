"""A new sidecar hides nothing that the photo itself says."""

import os
import struct
import sys

import pytest

from tests.metadata.sidecars import RIGHT, TAGGED, array, beside, edit, opened, read_all, xmp
from tests.photos.samples import by_pillow, exif, saved
from upkin.metadata.packet import Packet
from upkin.metadata.sidecar import Fields


def with_iptc(*datasets):
    iptc = b"".join(struct.pack(">3BH", 0x1C, *key, len(data)) + data for key, data in datasets)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc
    block += bytes(len(iptc) % 2)
    return b"\xff\xd8\xff\xed" + struct.pack(">H", len(block) + 2) + block + saved("jpeg")[2:]


def tagged(photo):
    opened(photo).write(TAGGED)
    return Packet(beside(photo).read_bytes())


@pytest.mark.parametrize("way", ["jpeg", "png", "tiff", "webp", "heic"])
def test_keywords_ratings_and_faces_are_carried(photo, way):
    photo = photo.with_suffix(f".{way}")
    photo.write_bytes(saved(way))
    face = "{RegionList=[{Name=Anna,Type=Face,Area={X=0.5,Y=0.5,W=0.1,H=0.1}}]}"
    edit(
        photo, "-Subject=Röm", "-HierarchicalSubject=Places|Röm", "-Rating=4", f"-RegionInfo={face}"
    )
    opened(photo).write(TAGGED)
    inside, outside = read_all(photo, beside(photo))
    assert outside["digiKam:TagsList"] == ["Places/Röm", "Upkin/Turn/Right"]
    assert (outside["dc:Subject"], outside["xmp:Rating"]) == (["Röm", RIGHT], 4)
    assert outside["mwg-rs:RegionInfo"] == inside["mwg-rs:RegionInfo"]
    opened(photo).write(Fields())
    assert not beside(photo).exists()


def test_iptc_and_exif_are_carried_and_xmp_wins(photo):
    edit(
        photo,
        *("-XMP:Subject=one", "-IPTC:Keywords=one", "-IPTC:Keywords=two", "-XPKeywords=drei;vïer"),
        *("-XMP:City=Rome", "-IPTC:City=Roma", "-IPTC:Caption-Abstract=A walk"),
        *("-EXIF:Artist=Änne", "-EXIF:UserComment=Grüße", "-EXIF:Copyright=Ours"),
    )
    opened(photo).write(TAGGED)
    [fields] = read_all(beside(photo))
    assert fields["lr:HierarchicalSubject"] == ["one", "two", "drei", "vïer", RIGHT]
    assert (fields["photoshop:City"], fields["dc:Description"]) == ("Rome", "A walk")
    assert (fields["dc:Creator"], fields["dc:Rights"]) == (["Änne"], "Ours")
    assert fields["exif:UserComment"] == "Grüße"


@pytest.mark.parametrize(
    ("escape", "encoding", "word"),
    [
        (b"\x1b%G", "utf-8", "图 é"),
        (None, "utf-8", "Müller"),
        (None, "cp1252", "Müller’s"),
        (b"\x1b%G", "latin-1", "Müller"),
    ],
)
def test_iptc_keywords_in_utf_8_or_a_western_character_set(photo, escape, encoding, word):
    declaration = [((1, 90), escape)] if escape else []
    photo.write_bytes(with_iptc(*declaration, ((2, 25), word.encode(encoding) + b"\0")))
    assert tagged(photo).items("dc:subject") == [word, RIGHT]


def test_a_sidecar_without_keywords_gets_the_photos_for_as_long_as_it_has_our_tags(photo):
    photo.write_bytes(with_iptc(((2, 25), b"Anna")))
    beside(photo).write_bytes(before := xmp(attributes='tiff:Make="x"'))
    assert tagged(photo).items("digiKam:TagsList") == ["Anna", "Upkin/Turn/Right"]
    opened(photo).write(Fields())
    assert beside(photo).read_bytes() == before


def test_an_export_passes_on_neither_its_history_nor_our_old_tags(photo):
    body = array("dc:subject", "Anna", "Upkin|Turn|Left")
    photo.write_bytes(by_pillow("JPEG", xmp=xmp(body, 'darktable:history_end="3"')))
    assert tagged(photo).items("dc:subject") == ["Anna", RIGHT]
    assert not opened(photo).darktable


def test_a_cameras_filler_does_not_become_a_caption(photo):
    edit(photo, "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA  ", "-EXIF:UserComment=  ")
    assert not any("escription" in name or "Comment" in name for name in tagged(photo).properties)


def test_an_orientation_that_only_the_photos_xmp_has_stays_in_force(photo):
    photo.write_bytes(by_pillow("JPEG", xmp=xmp(attributes='tiff:Orientation="6"')))
    opened(photo).write(Fields(orientation="3"))
    assert tagged(photo).text("tiff:Orientation") == "6"
    assert opened(photo).fields == TAGGED

    opened(photo).write(Fields())
    photo.write_bytes(by_pillow("JPEG", xmp=xmp(attributes='tiff:Orientation="6"'), exif=exif(1)))
    assert tagged(photo).text("tiff:Orientation") is None


@pytest.mark.parametrize("way", ["gif", "bmp", "avif"])
def test_formats_without_metadata_get_a_sidecar_too(photo, way):
    photo.write_bytes(saved(way))
    assert tagged(photo).items("dc:subject") == [RIGHT]


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_keywords_are_carried_whatever_the_name(tmp_path):
    photo = tmp_path / os.fsdecode(b"-'$(a)\"\n\xff.jpg")
    photo.write_bytes(with_iptc(((2, 25), b"Anna")))
    assert tagged(photo).items("dc:subject") == ["Anna", RIGHT]
