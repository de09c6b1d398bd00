"""Upkin in the real darktable. Starting it takes seconds, so each test tells a whole story."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests import pages
from tests.hosts.darktable.application import Application, literal
from tests.hosts.desktop import AWKWARD_FOLDER, Desktop, wait_for
from upkin.core.locations import settings_file
from upkin.core.orientation import Orientation

pytestmark = pytest.mark.host

RIGHT, LEFT, UPSIDE_DOWN = (f"Upkin|Turn|{way}" for way in ("Right", "Left", "Upside down"))
ROTATE = "lib/image/rotate selected images 90 degrees CW"
BRIGHTER = """<?xml version="1.0" encoding="UTF-8"?>
<darktable_style version="1.0"><info><name>brighter</name><description></description></info>
<style><plugin><num>0</num><module>6</module><operation>exposure</operation>
<op_params>00000000000000000000003f00004842000080c000000000</op_params><enabled>1</enabled>
<blendop_params></blendop_params><blendop_version>0</blendop_version>
<multi_priority>0</multi_priority><multi_name></multi_name></plugin></style></darktable_style>"""


@pytest.fixture
def darktable(tmp_path):
    with Desktop(tmp_path) as desktop:
        yield Application(desktop)


@pytest.fixture
def roll(tmp_path):
    folder = tmp_path.resolve() / AWKWARD_FOLDER
    folder.mkdir()
    return folder


def save(path, upright, turn=0, exif=1):
    """A file that, shown as its EXIF says, needs `turn` degrees clockwise."""
    fields = Image.Exif()
    fields[0x0112] = exif
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(Orientation(exif).turned(turn).inverse().apply(upright)).save(path, exif=fields)
    return path


def small(image):
    return np.asarray(image.convert("L").resize((24, 24), Image.Resampling.BOX), float)


def likeness(export, upright):
    assert export.getexif().get(0x0112, 1) == 1
    return np.corrcoef(small(export).ravel(), small(Image.fromarray(upright)).ravel())[0, 1]


def turn_tags(darktable, photo):
    return {tag for tag in darktable.tags(photo) if tag.startswith("Upkin|Turn|")}


def steps(darktable, photo):
    sql = "SELECT operation, op_params FROM history WHERE imgid = ? AND operation != 'flip'"
    return set(darktable.rows(sql, darktable.id(photo)))


def test_tagged_found_and_turned_photos_export_upright_without_our_tags(darktable, roll, tmp_path):
    cat, astronaut, (motorcycle, _, _) = data.chelsea(), data.astronaut(), data.stereo_motorcycle()
    edited = save(tmp_path / "old/edited.jpg", cat, 90, exif=1)
    theirs = save(tmp_path / "old/theirs.jpg", data.camera(), 180)
    darktable.start()
    darktable.add(edited.parent)
    wait_for(lambda: all(map(darktable.catalogue.versions, (edited, theirs))), "the import")
    (tmp_path / "brighter.dtstyle").write_text(BRIGHTER)
    darktable.lua(
        f"dt.styles.import({literal(tmp_path / 'brighter.dtstyle')})"
        f" {darktable.image(edited)}:attach_tag(dt.tags.create('family|pets'))"
        " for _, style in ipairs(dt.styles) do if style.name == 'brighter' then"
        f" style:apply({darktable.image(edited)}) end end"
    )
    darktable.select(theirs)
    darktable.press(ROTATE)
    wait_for(lambda: darktable.orientation(theirs), "the user's turn")
    edits = steps(darktable, edited)
    assert "exposure" in dict(edits)
    darktable.quit()

    next_page = darktable.desktop.browser()
    darktable.desktop.upkin("install", "darktable")
    darktable.start()
    wait_for(lambda: darktable.tags(edited) == {RIGHT}, "the catch-up")

    six = save(roll / "$(six).jpg", astronaut, 180, exif=6)
    two = save(roll / "-two 图.jpg", motorcycle, 270, exif=2)
    undone = save(roll / os.fsdecode(b"undone\n\xff.jpg"), data.rocket(), 90)
    dismissed = save(roll / "dismissed.jpg", data.coffee(), 180)
    copy = save(roll / "copy.jpg", astronaut[::2, ::2])
    before = {path: path.read_bytes() for path in (edited, six, two, undone)}
    darktable.add(roll)
    expected = {six: {UPSIDE_DOWN}, two: {LEFT}, undone: {RIGHT}, dismissed: {UPSIDE_DOWN}}
    wait_for(lambda: darktable.tags(copy) and all(map(darktable.tags, expected)), "the tags")
    darktable.wait_until_idle()
    assert {photo: turn_tags(darktable, photo) for photo in expected} == expected
    assert darktable.tags(copy) - darktable.tags(six) == {"Upkin|Spare copy"}
    darktable.lua(f"{darktable.image(dismissed)}:detach_tag(dt.tags.find('{UPSIDE_DOWN}'))")

    collection = darktable.collection()
    darktable.lua("dt.preferences.write('upkin', 'matches', 'integer', 2)")
    darktable.select(six)
    darktable.press("lua/Upkin: Find similar")
    wait_for(lambda: darktable.collection() != collection, "the matches")
    assert len(darktable.collection()) == 3
    assert {darktable.id(six), darktable.id(copy)} < darktable.collection()
    assert darktable.panel()[0] == "Similar to $(six).jpg"
    assert darktable.panel()[1].startswith("1. copy.jpg · copy")
    assert "matches = 2" in settings_file().read_text()
    listed = [row.partition(" · ")[0][3:] for row in darktable.panel()[1:-1]]
    darktable.lua("dt.control.dispatch(require('upkin/panel').in_browser)")
    assert list(map(os.path.basename, next_page()[1])) == [six.name, *listed]
    darktable.lua("require('upkin/panel').go_back()")
    assert darktable.collection() == collection
    darktable.lua("dt.gui.selection {}")
    darktable.press("lua/Upkin: Open Upkin")
    assert next_page()[0] == "Overview"

    darktable.select(six, two, undone, dismissed)
    darktable.press("lua/Upkin: Turn upright")
    wait_for(
        lambda: "Turned 3 of 4 photos. Where you declined" in str(darktable.panel()), "the turns"
    )
    darktable.select(undone)
    darktable.press("lua/Upkin: Undo turn")
    wait_for(lambda: darktable.panel() == ["Turned 1 photo back."], "the undo")
    for action, told in (
        ("Turn upright", "Turned 1 photo."),
        ("Undo turn", "Turned 1 photo back."),
    ):
        darktable.press(f"lua/Upkin: {action}")
        wait_for(lambda told=told: darktable.panel() == [told], "a change of mind")
    darktable.desktop.upkin("apply", edited.parent)
    wait_for(lambda: darktable.orientation(edited), "a turn from the command line")
    darktable.wait_until_idle()
    darktable.quit()

    darktable.desktop.upkin("scan", "--xmp", edited.parent, roll)
    assert not any(turn_tags(darktable, photo) for photo in (*expected, edited, theirs))
    assert darktable.orientation(undone) is darktable.orientation(dismissed) is None
    assert darktable.orientation(theirs) == Orientation.TURN_90
    assert edits <= steps(darktable, edited)
    styles = darktable.rows("SELECT name FROM data.styles WHERE name LIKE '%upkin%'")
    assert len(styles) == 9, "none was imported, which darktable would have announced"
    assert not darktable.rows("SELECT name FROM data.tags WHERE name LIKE '%style|upkin%'")
    assert all(path.read_bytes() == content for path, content in before.items())
    assert not any(b"xmlns:upkin" in each.read_bytes() for each in tmp_path.glob("*/*.xmp"))

    exports = darktable.export(tmp_path / "exports", edited, six, two)
    for photo, upright in {edited: cat, six: astronaut, two: motorcycle}.items():
        assert likeness(exports[photo], upright) > 0.95, photo.name
    assert darktable.tags(six)
    assert b"Copies" not in exports[six].info["xmp"]
    assert b"pets" in exports[edited].info["xmp"]


def test_a_first_start_tags_privately_and_a_purge_leaves_nothing(darktable, roll):
    turned = save(roll / "turned.jpg", data.astronaut(), 90)
    tagged = save(roll / "tagged.jpg", data.chelsea(), 270)
    sidecar = roll / "tagged.jpg.xmp"
    darktable.desktop.upkin("install", "darktable")
    darktable.start(roll)
    wait_for(lambda: darktable.tags(tagged) and darktable.tags(turned), "the tags")
    assert darktable.rows("SELECT flags & 2 FROM data.tags WHERE name = ?", LEFT) == [(2,)]
    darktable.desktop.upkin("apply", turned)
    wait_for(lambda: darktable.orientation(turned), "the turn")
    darktable.wait_until_idle()
    darktable.quit()
    assert "Upkin" in sidecar.read_text()

    if (real_models := darktable.desktop.home / ".cache/upkin").is_symlink():
        real_models.unlink()
    darktable.desktop.upkin("purge", "--yes", "--undo-turns")
    darktable.start()
    wait_for(lambda: not (darktable.config / "lua").exists(), "the script to remove itself")
    darktable.quit()
    assert darktable.orientation(turned) is None
    assert "Upkin" not in sidecar.read_text()
    assert not darktable.rows("SELECT name FROM data.tags WHERE name LIKE '%upkin%'")
    assert not darktable.rows("SELECT name FROM data.sqlite_master WHERE name LIKE '%upkin%'")
    assert not darktable.rows("SELECT name FROM data.styles WHERE name LIKE '%upkin%'")
    assert not (darktable.config / "luarc").exists()
    assert not re.search(r"(?m)^[^=]*upkin", (darktable.config / "darktablerc").read_text())


def test_a_tidy_and_its_undo_cost_no_value_and_an_embedded_turn_shows_once(darktable, roll):
    cat, (left, right, _) = data.chelsea(), data.stereo_motorcycle()
    keeper, spare = save(roll / "a.jpg", cat), save(roll / "b.jpg", cat[::2, ::2])
    frames = [save(roll / f"{n}.jpg", each) for n, each in enumerate((left, right))]
    sideways, declined = (
        save(roll / "s.jpg", data.astronaut(), 90),
        save(roll / "t.jpg", data.coffee(), 90),
    )
    darktable.desktop.upkin("install", "darktable")
    darktable.start(roll)
    wait_for(lambda: darktable.tags(spare) and darktable.tags(declined), "the tags")
    darktable.lua(
        f"local i = {darktable.image(spare)} i.rating, i.green, i.description = 4, true, 'Mia é'"
        " i.latitude, i.longitude, i.exif_datetime_taken = -48.5, 20.25, '1975:06:01 12:00:00'"
        " i:attach_tag(dt.tags.create('family|pets'))"
    )

    def values(photo):
        return darktable.lua(
            f"local i = {darktable.image(photo)} local tags = '' for _, tag in ipairs(i:get_tags())"
            " do tags = tags .. (tag.name:match('^family.*') or '') end return table.concat({"
            " i.rating, tostring(i.green), i.description, i.latitude or '', i.longitude or '',"
            " i.exif_datetime_taken, tags }, ';')"
        )

    theirs, plain = values(spare), values(keeper)
    darktable.desktop.upkin("keep", keeper)
    darktable.select(spare)
    darktable.press("lua/Upkin: Show copies")
    wait_for(lambda: darktable.panel()[:2] == ["Copies of b.jpg", "1. a.jpg · keep"], "the copies")
    darktable.select(spare)
    darktable.press("lua/Upkin: Set spare copies aside")
    wait_for(lambda: "Set 1 spare copy" in str(darktable.panel()), "the question")
    darktable.wait_until_idle()
    assert spare.exists()
    darktable.lua("dt.control.dispatch(require('upkin/panel').agree)")
    wait_for(lambda: darktable.collection() == {darktable.id(keeper)}, "the spare to leave")
    assert (spare.exists(), darktable.catalogue.versions(spare)) == (False, [])
    wait_for(lambda: values(keeper) == theirs, "the keeper to get its values")
    darktable.wait_until_idle()
    darktable.lua("require('upkin/panel').go_back()")

    darktable.desktop.upkin("undo", "--last")
    wait_for(lambda: darktable.catalogue.versions(spare), "the spare to return")
    wait_for(lambda: (values(spare), values(keeper)) == (theirs, plain), "the values to go back")

    darktable.select(declined)
    darktable.press("lua/Upkin: Leave as it is")
    wait_for(lambda: not darktable.tags(declined), "the suggestion to go")
    darktable.select(frames[0])
    darktable.press("lua/Upkin: Group scenes")
    wait_for(lambda: "Grouped 1 scene" in str(darktable.panel()), "the group")
    best = json.loads(darktable.desktop.upkin("groups", frames[0], "--json"))["best"]
    leaders = {
        darktable.lua(f"return tostring({darktable.image(f)}.group_leader.filename)")
        for f in frames
    }
    assert leaders == {os.path.basename(best)}

    pages.scan()[0].save(page := roll / "page.jpg", quality=95)
    darktable.add(page)
    darktable.select(page)
    darktable.press("lua/Upkin: Split into photos")
    prints = "SELECT 1 FROM images WHERE filename LIKE 'page-print%'"
    wait_for(lambda: len(darktable.rows(prints)) == 3, "the prints to be imported")
    darktable.wait_until_idle()

    darktable.desktop.upkin("apply", sideways, "--embed")
    darktable.wait_until_idle()
    darktable.desktop.upkin("turn", "mirror", sideways)
    wait_for(lambda: (now := darktable.orientation(sideways)) and now.mirrored, "the mirror")
    darktable.wait_until_idle()
    darktable.quit()
    assert Image.open(sideways).getexif()[0x0112] == 6
    export = darktable.export(roll.parent / "exports", sideways)[sideways]
    assert likeness(export, data.astronaut()[:, ::-1]) > 0.95


def test_the_script_keeps_a_raws_look_and_a_groups_tags_and_shows_failures(darktable, roll, shared):
    turned, untouched = roll / "turned.dng", roll / "untouched.dng"
    for raw in (turned, untouched):
        shutil.copyfile(shared / "formats/raw/canon_eos_6d.dng", raw)
    darktable.desktop.upkin("install", "darktable")
    declared = darktable.config / "lua/upkin/declared.lua"
    declared.write_text(declared.read_text().replace(" -m upkin ", " -m moved_away "))
    darktable.start()
    wait_for(lambda: "No module named moved_away" in str(darktable.panel()), "the failure")
    darktable.add(roll)
    wait_for(lambda: all(map(darktable.catalogue.versions, (turned, untouched))), "the import")

    def order(photo, flip, tag, name=None):
        fields = (str(darktable.id(photo)), roll, name or photo.name, flip, tag)
        call = f"require('upkin/changes').carry_out({', '.join(map(literal, fields))})"
        return darktable.lua(f"return {call}")

    assert order(turned, "05000000", f"+{LEFT}", name="another.dng") == "unknown"
    darktable.lua(f"{darktable.image(turned)}:group_with({darktable.image(untouched)})")
    assert order(turned, "", f"+{RIGHT}") == order(untouched, "", f"+{RIGHT}") == "done"
    assert order(turned, "05000000", f"-{RIGHT}") == "done"
    assert (darktable.tags(turned), darktable.tags(untouched)) == (set(), {RIGHT})
    darktable.quit()

    exports = darktable.export(roll.parent / "exports", turned, untouched)
    expected = exports[untouched].transpose(Image.Transpose.ROTATE_270)
    assert np.abs(small(exports[turned]) - small(expected)).mean() < 2
