"""Creating, changing and removing sidecars, and leaving alone what is not ours to change."""

import errno
import os
import sys
from dataclasses import replace

import exiv2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.album import foreign_sidecar, jpeg
from tests.metadata.sidecars import (
    COPIES,
    RIGHT,
    TAGGED,
    array,
    beside,
    edit,
    opened,
    read_all,
    xmp,
)
from tests.systems import legal
from upkin.core.errors import SidecarChangedError, SidecarError
from upkin.metadata.sidecar import MAX_SIDECAR_BYTES, Fields, Sidecar, open_sidecar

EVERYTHING = Fields(frozenset([RIGHT, COPIES]), ("../b.jpg",), "8")
FOREIGN = xmp(
    """
   <!-- a comment -->
   <xmpMM:DerivedFrom rdf:parseType="Resource">
    <stRef:documentID>d1</stRef:documentID></xmpMM:DerivedFrom>
   <own:Steps><rdf:Seq>
    <rdf:li rdf:parseType="Resource"><own:In><rdf:Bag/></own:In></rdf:li></rdf:Seq></own:Steps>
   <own:Page rdf:resource="urn:page"/>
   <dc:title><rdf:Alt><rdf:li><![CDATA[a < b]]> é</rdf:li></rdf:Alt></dc:title>
   """,
    """xmlns:xmpMM="http://ns.adobe.com/xap/1.0/mm/" xmlns:xap='http://ns.adobe.com/xap/1.0/'
   xmlns:stRef="http://ns.adobe.com/xap/1.0/sType/ResourceRef#" xmlns:own="urn:other/"
   xap:Rating='4' own:Note="one&#xA;two tiff:Orientation='3'" tiff:Orientation = '1'""",
)
SPELLINGS = {
    "plain": FOREIGN,
    "bom": b"\xef\xbb\xbf" + FOREIGN,
    "crlf": FOREIGN.replace(b"\n", b"\r\n"),
    "bracket in a value": FOREIGN.replace(b"two", b"two />"),
    "one line": FOREIGN.replace(b"\n", b""),
    "no xpacket": FOREIGN[FOREIGN.index(b"<x:") : FOREIGN.rindex(b"<?")],
    "no xmpmeta": FOREIGN[FOREIGN.index(b"<rdf:RDF") : FOREIGN.index(b"</x:")],
    "terminated": FOREIGN + b"\0",
    "named": FOREIGN.replace(b'about=""', b'about="uuid:1"'),
    "other prefixes": FOREIGN.replace(b"tiff:O", b"t:O").replace(b"xmlns:tiff", b"xmlns:t"),
    "our prefix taken": FOREIGN.replace(b"own:", b"upkin:").replace(b":own=", b":upkin="),
}
BROKEN = {
    "empty": b"",
    "well-formed": FOREIGN[:400],
    "UTF-16": FOREIGN.decode().encode("utf-16"),
    "not XMP": b"<svg/>",
    "invalid token": FOREIGN.replace("é".encode(), b"\xe9"),
    "DOCTYPE": b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "not valid XMP": xmp(array("dc:subject", "a") + array("dc:subject", "b")),
    "levels": b"<a>" * 5000 + b"</a>" * 5000,
}


def test_a_new_sidecar_has_the_fields_that_each_host_reads(photo):
    opened(photo).write(EVERYTHING)
    [fields] = read_all(beside(photo))
    assert fields["digiKam:TagsList"] == ["Upkin/Copies/7", "Upkin/Turn/Right"]
    assert fields["lr:HierarchicalSubject"] == fields["dc:Subject"] == [COPIES, RIGHT]
    assert (fields["tiff:Orientation"], fields["upkin:Links"]) == (8, ["../b.jpg"])
    sidecar = opened(photo)
    assert (sidecar.fields, sidecar.written) == (EVERYTHING, EVERYTHING.tags)


def test_nothing_to_report_leaves_no_file_and_the_photo_untouched(photo):
    before = photo.read_bytes(), photo.stat().st_mtime_ns
    sidecar = opened(photo)
    for fields in (Fields(), EVERYTHING, Fields(orientation="6"), Fields()):
        sidecar.write(fields)
        assert beside(photo).exists() == opened(photo).only_ours == (fields != Fields())
    assert os.listdir(photo.parent) == [photo.name]
    assert (photo.read_bytes(), photo.stat().st_mtime_ns) == before


def test_writing_what_is_there_does_not_touch_the_file(photo):
    opened(photo).write(EVERYTHING)
    os.utime(beside(photo), (1, 1))
    opened(photo).write(EVERYTHING)
    assert beside(photo).stat().st_mtime == 1


@pytest.mark.parametrize("change", ["-Rating=3", "-Orientation#=3", "-Subject+=Anna"])
def test_our_sidecar_stays_once_someone_has_added_to_it(photo, change):
    opened(photo).write(TAGGED)
    edit(beside(photo), change)
    sidecar = opened(photo)
    assert not sidecar.only_ours
    sidecar.write(Fields(orientation=sidecar.fields.orientation))
    assert b"pkin" not in beside(photo).read_bytes()
    assert len(read_all(beside(photo))[0].keys() - {"x:XMPToolkit"}) == 1


def test_a_host_saving_it_again_through_exiv2_changes_nothing_for_us(photo):
    edit(photo, "-Subject=Anna", "-Rating=2", "-Title=A walk")
    opened(photo).write(EVERYTHING)
    image = exiv2.ImageFactory.create(exiv2.ImageType.xmp)
    image.setXmpPacket(beside(photo).read_text("utf-8"))
    beside(photo).write_text(exiv2.XmpParser.encode(image.xmpData())[1], "utf-8")
    assert b'upkin:Version="2"' in beside(photo).read_bytes()
    assert (opened(photo).fields, opened(photo).only_ours) == (EVERYTHING, True)
    opened(photo).release("8")
    assert b"pkin" not in beside(photo).read_bytes()
    assert read_all(beside(photo))[0]["dc:Subject"] == ["Anna"]


def test_the_sidecar_of_a_photo_that_is_gone_can_be_removed(photo):
    opened(photo).write(TAGGED)
    photo.unlink()
    opened(photo).write(Fields())
    assert not beside(photo).exists()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_foreign_sidecar_keeps_everything(photo, spelling):
    beside(photo).write_bytes(SPELLINGS[spelling])
    original = opened(photo).fields
    assert original == Fields(orientation="1")
    opened(photo).write(EVERYTHING)
    assert opened(photo).fields == EVERYTHING
    assert b"<stRef:documentID>d1<" in beside(photo).read_bytes()
    opened(photo).write(original)
    assert beside(photo).read_bytes() == SPELLINGS[spelling]


def test_public_sidecars_keep_their_fields_through_tag_apply_and_undo(shared, tmp_path):
    sources, steps = sorted(shared.glob("formats/**/*.xmp")), {}
    for number, source in enumerate(sources):
        photo = tmp_path / f"{number}.jpg"
        beside(photo).write_bytes(source.read_bytes())
        original = opened(photo).fields
        if "darktable" in source.parts:
            with pytest.raises(SidecarError, match="darktable owns"):
                opened(photo).write(TAGGED)
        else:
            for step, fields in enumerate([replace(original, tags=TAGGED.tags), EVERYTHING]):
                opened(photo).write(fields)
                kept = tmp_path / f"{number}-{step}.xmp"
                kept.write_bytes(beside(photo).read_bytes())
                steps[kept] = source
            opened(photo).write(original)
        assert beside(photo).read_bytes() == source.read_bytes(), source.name

    assert len(steps) > 40
    for before, after in zip(read_all(*steps.values()), read_all(*steps), strict=True):
        assert RIGHT in after["lr:HierarchicalSubject"]
        for name in before.keys() - {"tiff:Orientation"}:
            if isinstance(before[name], list):
                after[name] = [item for item in after[name] if "Upkin" not in str(item)]
            assert after[name] == before[name]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1) | st.binary(min_size=1).map(legal).filter(bool), max_size=3))
def test_links_may_hold_any_file_name(photo, links):
    beside(photo).write_bytes(FOREIGN)
    opened(photo).write(Fields(links=tuple(links)))
    assert opened(photo).fields.links == tuple(links)


@pytest.mark.parametrize("orientation", [None, "8"])
def test_a_released_sidecar_keeps_its_orientation_and_no_trace_of_us(photo, orientation):
    opened(photo).write(EVERYTHING)
    assert opened(photo).is_marked
    opened(photo).release(orientation)
    assert (opened(photo).fields, opened(photo).is_marked) == (
        Fields(orientation=orientation),
        False,
    )
    assert b"pkin" not in beside(photo).read_bytes() if orientation else not beside(photo).exists()


def test_values_kept_for_the_user_outlast_our_tags(photo):
    opened(photo).write(TAGGED)
    edit(beside(photo), "-Title=Old", "-Title-de=Alt")

    def change(packet):
        packet.set_text("xmp:Rating", "3")
        packet.set_default_language("dc:title", "A\n<b>")
        packet.set_default_language("dc:description", "C")

    opened(photo).edit_for_user(change)
    assert opened(photo).fields == TAGGED
    opened(photo).write(Fields())
    [fields] = read_all(beside(photo))
    del fields["x:XMPToolkit"]
    expected = {"xmp:Rating": 3, "dc:Title": "A\n<b>", "dc:Title-de": "Alt", "dc:Description": "C"}
    assert fields == expected


def test_a_sidecar_made_for_the_users_values_is_not_ours(photo):
    opened(photo).edit_for_user(lambda packet: packet.set_text("tiff:Orientation", "6"))
    assert (opened(photo).fields, opened(photo).only_ours) == (Fields(orientation="6"), False)


def test_a_short_name_is_updated_in_place(photo):
    photo.with_suffix(".xmp").write_bytes(FOREIGN)
    opened(photo).write(EVERYTHING)
    assert RIGHT.encode() in photo.with_suffix(".xmp").read_bytes()
    assert not beside(photo).exists()


def test_a_sidecar_shared_with_a_raw_file_is_copied_and_never_written(photo):
    photo.with_suffix(".dng").touch()
    photo.with_suffix(".xmp").write_bytes(FOREIGN)
    original = opened(photo).fields
    opened(photo).write(EVERYTHING)
    [copy] = read_all(beside(photo))
    assert (copy["xmp:Rating"], copy["tiff:Orientation"]) == (4, 8)
    opened(photo).write(original)
    assert not beside(photo).exists()
    assert photo.with_suffix(".xmp").read_bytes() == FOREIGN


def test_our_tags_in_a_sidecar_that_became_shared_can_still_be_withdrawn(photo):
    photo.with_suffix(".xmp").write_bytes(xmp(array("dc:subject", RIGHT)))
    photo.with_suffix(".dng").touch()
    opened(photo).write(Fields())
    assert opened(photo).fields == Fields()


@pytest.mark.parametrize("cause", BROKEN)
def test_a_sidecar_that_cannot_be_parsed_is_reported_with_the_cause(photo, cause):
    beside(photo).write_bytes(BROKEN[cause])
    with pytest.raises(SidecarError, match=f"IMG.jpg.xmp: .*{cause}"):
        opened(photo)


def test_a_sidecar_past_the_limit_is_not_read(photo):
    with open(beside(photo), "wb") as file:
        file.truncate(MAX_SIDECAR_BYTES + 1)
    with pytest.raises(SidecarError, match="limit of 32 MB"):
        opened(photo)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_place_of_a_sidecar_does_not_block(photo):
    os.mkfifo(beside(photo))
    with pytest.raises(SidecarError, match="not a regular file"):
        opened(photo)


def test_a_sidecar_of_a_newer_release_is_left_alone(photo):
    newer = xmp(array("upkin:Tags", RIGHT), 'upkin:Version="3" tiff:Orientation="6"')
    beside(photo).write_bytes(newer)
    sidecar = opened(photo)
    assert (sidecar.fields.orientation, sidecar.written) == ("6", frozenset())
    with pytest.raises(SidecarError, match="newer"):
        sidecar.write(Fields())
    assert beside(photo).read_bytes() == newer


@pytest.mark.parametrize("fields", [EVERYTHING, Fields()], ids=["write", "remove"])
@pytest.mark.parametrize("event", ["edited", "removed"])
def test_a_change_made_meanwhile_is_not_overwritten(photo, fields, event):
    opened(photo).write(TAGGED)
    sidecar = opened(photo)
    beside(photo).unlink()
    if event == "edited":
        beside(photo).write_bytes(FOREIGN)
    with pytest.raises(SidecarChangedError):
        sidecar.write(fields)
    others = [path.read_bytes() for path in photo.parent.iterdir() if path != photo]
    assert others == ([FOREIGN] if event == "edited" else [])


@pytest.mark.parametrize("name", ["IMG.jpg.xmp", "IMG.xmp"])
def test_a_sidecar_that_appeared_meanwhile_is_neither_overwritten_nor_hidden(photo, name):
    sidecar = opened(photo)
    photo.with_name(name).write_bytes(FOREIGN)
    with pytest.raises(SidecarChangedError):
        sidecar.write(TAGGED)
    assert opened(photo).fields == Fields(orientation="1")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("locked", ["file", "folder"])
def test_what_is_read_only_is_left_alone(photo, locked):
    beside(photo).write_bytes(FOREIGN)
    path = beside(photo) if locked == "file" else photo.parent
    path.chmod(0o555)
    with pytest.raises(SidecarError, match="read-only"):
        opened(photo).write(TAGGED)
    path.chmod(0o755)
    assert beside(photo).read_bytes() == FOREIGN


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_sidecar_is_as_private_as_its_photo_and_keeps_its_permissions(photo):
    photo.chmod(0o400)
    opened(photo).write(TAGGED)
    assert beside(photo).stat().st_mode & 0o777 == 0o600
    beside(photo).chmod(0o664)
    opened(photo).write(EVERYTHING)
    assert beside(photo).stat().st_mode & 0o777 == 0o664


def test_a_full_disk_leaves_the_old_sidecar(photo, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    beside(photo).write_bytes(FOREIGN)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SidecarError, match="No space"):
        opened(photo).write(TAGGED)
    assert [path.read_bytes() for path in photo.parent.iterdir() if path != photo] == [FOREIGN]


@pytest.mark.parametrize("step", ["creating", "replacing", "removing"])
def test_a_save_in_the_instant_after_our_last_look_is_kept(tmp_path, monkeypatch, step):
    photo, path = tmp_path / "a.jpg", tmp_path / "a.jpg.xmp"
    photo.write_bytes(jpeg(1))
    if step != "creating":
        open_sidecar(photo).write(Fields(orientation="6"))
    look = Sidecar._check_unchanged

    def look_and_be_overtaken(sidecar):
        look(sidecar)
        path.write_text(foreign_sidecar())

    monkeypatch.setattr(Sidecar, "_check_unchanged", look_and_be_overtaken)
    with pytest.raises(SidecarChangedError):
        open_sidecar(photo).write(Fields(orientation=None if step == "removing" else "8"))
    assert path.read_text() == foreign_sidecar()
    assert sorted(tmp_path.iterdir()) == [photo, path]
