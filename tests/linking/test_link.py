import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.album import picture
from tests.linking.linked import Linked, camera_data
from tests.photos.samples import dng
from tests.similarity.scenes import blank, half_dark, with_visitor
from tests.systems import needs_symlinks
from upkin.library.links import Links
from upkin.linking import compare


@pytest.fixture
def linked(album):
    return Linked(album)


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that comparisons decode."""
    names, read_photo = [], compare.read_photo

    def spy(path, short_side, exact):
        names.append(path.name)
        return read_photo(path, short_side, exact=exact)

    monkeypatch.setattr(compare, "read_photo", spy)
    return names


def test_turned_and_mirrored_copies_are_one_group(linked):
    linked.save("a.png", picture(1))
    linked.save("turned.jpg", np.rot90(picture(1)))
    linked.save("mirrored.jpg", picture(1)[:, ::-1])
    linked.save("other.jpg", picture(2))
    assert linked.scan() == {1: {"a.png", "turned.jpg", "mirrored.jpg"}}
    assert linked.described(1) == {
        "a.png": (),
        "turned.jpg": ("turned",),
        "mirrored.jpg": ("mirrored",),
    }
    assert linked.groups("scene") == {}


def test_a_turn_in_exif_and_the_same_turn_baked_in_are_copies(linked, album):
    album.add("exif.jpg", 1, exif=6)
    album.add("baked.jpg", 1)
    assert {record.status for record in album.scan().values()} == {"upright"}
    assert set(linked.described(1).values()) == {(), ("resaved",)}


def test_a_raw_beside_its_jpeg_is_one_photo(linked, opened):
    linked.path("a.dng").write_bytes(dng(picture(1), preview=picture(1)))
    linked.save("A.JPG", picture(1))
    assert linked.scan() == {} == linked.groups("scene")
    assert opened == []

    linked.save("mail.jpg", picture(1), size=(160, 120))
    assert linked.scan() == {1: {"a.dng", "A.JPG", "mail.jpg"}}
    assert linked.described(1) == {"a.dng": (), "A.JPG": ("same shot",), "mail.jpg": ("smaller",)}

    linked.path("mail.jpg").unlink()
    assert linked.scan() == {} == linked.groups("scene")


def test_a_backup_of_a_raw_and_its_jpeg_is_no_scene(linked):
    for folder in ("card", "backup"):
        linked.save(f"{folder}/a.jpg", with_visitor(picture(1), 60))
        linked.path(f"{folder}/a.dng").write_bytes(dng(picture(1), preview=picture(1)))
    assert sorted(map(sorted, linked.scan().values())) == [
        ["backup/a.dng", "card/a.dng"],
        ["backup/a.jpg", "card/a.jpg"],
    ]
    assert linked.groups("scene") == {}


def test_burst_frames_are_a_scene_and_a_reencoding_a_copy(linked):
    linked.save("1.jpg", with_visitor(picture(1), 60))
    linked.save("2.jpg", with_visitor(picture(1), 68))
    linked.save("2 again.jpg", with_visitor(picture(1), 68), quality=40)
    assert list(linked.scan().values()) == [{"2.jpg", "2 again.jpg"}]
    assert list(linked.groups("scene").values()) == [{"1.jpg", "2.jpg"}]


def test_blank_and_half_dark_frames_form_no_group(linked):
    for seed, tone in enumerate((0, 0, 8, 8, 128, 255, 255)):
        linked.save(f"blank {seed}.jpg", blank(tone, seed, noise=0))
        linked.save(f"noisy {seed}.jpg", blank(tone, seed, noise=4))
        linked.save(f"half {seed}.jpg", half_dark(picture(seed)))
    assert linked.scan() == {} == linked.groups("scene")


def test_a_photo_with_next_to_nothing_in_it_is_still_grouped_with_its_backup(linked):
    moon = blank(0, 0, noise=0)
    moon[80:96, 100:116] = 200
    shutil.copy(linked.save("moon.jpg", moon), linked.path("backup.jpg"))
    assert linked.scan() == {1: {"moon.jpg", "backup.jpg"}}


def test_a_crop_of_what_two_frames_share_does_not_join_them(linked):
    linked.save("1.jpg", with_visitor(picture(1), 10))
    linked.save("2.jpg", with_visitor(picture(1), 25))
    linked.save("crop.jpg", picture(1)[:, 60:], size=(540, 540))
    (copies,) = linked.scan().values()
    assert len(copies) == 2 and "crop.jpg" in copies


@pytest.mark.parametrize(
    ("second", "kind"),
    [
        (camera_data(), "copy"),
        (camera_data(taken="2020:06:01 14:00:00"), "copy"),
        (camera_data(taken="2020:06:01 12:00:01"), "scene"),
        (camera_data(subsecond="45"), "scene"),
        (camera_data(shutter=1 / 50), "scene"),
        (camera_data(shutter=None, taken="2020:06:01 12:01:00"), "copy"),
    ],
    ids=["same", "time zone", "next second", "same second", "bracket", "scanner"],
)
def test_camera_data_tells_exposures_that_look_the_same(linked, opened, second, kind):
    linked.save("1.jpg", picture(1), exif=camera_data())
    linked.save("2.jpg", picture(1), exif=second, quality=80)
    linked.scan()
    assert linked.groups(kind) == {1: {"1.jpg", "2.jpg"}}
    assert bool(opened) == (kind == "copy")


def test_a_change_too_small_for_the_first_look_is_found_by_the_second(linked):
    large = np.array(Image.fromarray(picture(1)).resize((1600, 1200), Image.Resampling.BICUBIC))
    linked.save("1.jpg", large)
    large[600:604, 800:812], large[604:608, 800:812] = 0, 190
    linked.save("2.jpg", large)
    assert linked.scan() == {}
    assert linked.groups("scene") == {1: {"1.jpg", "2.jpg"}}


@needs_symlinks
def test_links_to_one_file_and_overlapping_roots_make_no_copies(linked, album):
    real = linked.save("sub/real.jpg", picture(1))
    os.symlink(real, linked.path("a symlink.jpg"))
    os.link(real, linked.path("sub/the hard link.jpg"))
    album.scan(".", "sub")
    assert linked.groups() == {} == linked.groups("scene")

    shutil.copy(real, linked.path("copy.jpg"))
    assert linked.scan() == {1: {"sub/real.jpg", "copy.jpg"}}


def test_identical_files_are_grouped_unopened_however_many(linked, opened):
    original = linked.save("0.jpg", picture(1))
    for number in range(1, 40):
        shutil.copy(original, linked.path(f"{number}.jpg"))
    linked.save("other.jpg", picture(2))
    assert len(linked.scan()[1]) == 40
    assert set(linked.described(1).values()) == {(), ("identical",)}
    assert opened == []


def test_a_duplicate_that_becomes_a_hard_link_leaves_its_group(linked):
    original = linked.save("a.jpg", picture(1))
    os.utime(shutil.copy(original, linked.path("b.jpg")), (1e9, 1e9))
    assert linked.scan() == {1: {"a.jpg", "b.jpg"}}
    linked.path("b.jpg").unlink()
    os.link(original, linked.path("b.jpg"))
    assert linked.scan() == {}


@pytest.mark.parametrize("whole_folder", [True, False])
def test_the_last_file_left_loses_its_tag_wherever_the_others_were(linked, album, whole_folder):
    for name in ("library/roll/a.jpg", "library 2/a.jpg", "library/b.jpg", "backup/b.jpg"):
        album.add(name, 1 + name.endswith("b.jpg"))
    album.scan(xmp=True)
    spare = {"Upkin|Spare copy"}
    tag, other = album.tags("library/roll/a.jpg") - spare, album.tags("library/b.jpg")
    assert len(tag | other) == 2

    if whole_folder:
        shutil.rmtree(linked.path("library 2"))
    else:
        linked.path("library 2/a.jpg").unlink()
    album.scan("library", xmp=True)
    assert album.sidecars() == ["backup/b.jpg.xmp", "library/b.jpg.xmp"]

    album.add("library 2/a.jpg", 1)
    album.scan("library 2", xmp=True)
    assert (album.tags("library/roll/a.jpg") - spare, album.tags("library/b.jpg")) == (tag, other)


def test_a_group_keeps_its_id_through_growth_moves_and_absence(linked, album, tmp_path):
    for seed in (1, 2):
        linked.save(f"{seed}a.jpg", picture(seed))
        linked.save(f"{seed}b.jpg", picture(seed), quality=60)
    assert linked.scan() == {1: {"1a.jpg", "1b.jpg"}, 2: {"2a.jpg", "2b.jpg"}}

    linked.path("1b.jpg").rename(tmp_path / "away.jpg")
    album.move("2a.jpg", "sub/moved.jpg")
    linked.save("2c.png", picture(2))
    assert linked.scan() == {2: {"sub/moved.jpg", "2b.jpg", "2c.png"}}

    (tmp_path / "away.jpg").rename(linked.path("1b.jpg"))
    assert linked.scan()[1] == {"1a.jpg", "1b.jpg"}


def test_in_a_merge_the_oldest_id_survives(linked):
    for name, part in (("left", picture(1)[:, :170]), ("right", picture(1)[30:, 70:])):
        shutil.copy(linked.save(f"{name}.jpg", part), linked.path(f"{name} too.jpg"))
    assert list(linked.scan()) == [1, 2]
    linked.save("whole.jpg", picture(1))
    assert {group: len(names) for group, names in linked.scan().items()} == {1: 5}
    assert linked.described(1)["left.jpg"] == ("cropped",)
    assert linked.groups("scene") == {}


def test_a_file_that_now_holds_another_picture_leaves_its_group(linked, album):
    linked.save("a.jpg", picture(1))
    linked.save("b.jpg", picture(1), quality=60)
    assert linked.scan(xmp=True)
    assert album.tags("a.jpg") == {"Upkin|Copies|Copies 1"}
    linked.save("b.jpg", picture(2))
    assert linked.scan(xmp=True) == {}
    assert album.tags("a.jpg") == set()


@pytest.mark.parametrize("noticed", [True, False])
def test_a_copy_that_arrives_while_its_original_is_away_is_found_later(
    linked, album, tmp_path, noticed
):
    linked.save("disk/a.jpg", picture(1))
    linked.scan()
    linked.path("disk/a.jpg").rename(tmp_path / "a.jpg")
    linked.save("new/b.jpg", picture(1), quality=60)
    album.scan("." if noticed else "new")
    assert linked.groups() == {}
    (tmp_path / "a.jpg").rename(linked.path("disk/a.jpg"))
    assert list(linked.scan().values()) == [{"disk/a.jpg", "new/b.jpg"}]


@pytest.mark.parametrize("step", ["add", "note_compared", "new_group", "set_members"])
def test_ids_are_the_same_after_a_scan_that_was_stopped(linked, monkeypatch, step):
    monkeypatch.setattr("upkin.linking.pairs._CHUNK", 2)
    monkeypatch.setattr("upkin.linking.regroup._CHUNK", 1)
    for seed in (1, 2, 3):
        linked.save(f"a{seed}.jpg", picture(seed))
        linked.save(f"b{4 - seed}.jpg", picture(seed), quality=60)
    calls, real = [], getattr(Links, step)

    def stop_at_the_second(*arguments):
        calls.append(step)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(Links, step, stop_at_the_second)
    with pytest.raises(KeyboardInterrupt):
        linked.scan()
    assert linked.scan() == {n: {f"a{n}.jpg", f"b{4 - n}.jpg"} for n in (1, 2, 3)}
