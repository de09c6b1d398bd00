"""Which file is kept, which are spare, and which are no copies at all."""

import os
import shutil
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from PIL.ExifTags import GPS, IFD
from skimage import data

from tests.album import foreign_sidecar, picture
from tests.linking.linked import Linked, camera_data
from tests.photos.samples import dng
from tests.similarity.scenes import exposed
from tools.evaluate import series
from tools.evaluate.copy_makers import noisy, recompressed
from upkin import Library, UpkinError
from upkin.cli.groups import groups
from upkin.photos.colour import described_profile, in_srgb
from upkin.sync.rules import Ask

COPIES, SPARE = "Upkin|Copies|Copies 1", "Upkin|Spare copy"
DARKTABLE_EDIT = foreign_sidecar().replace(
    ' xmp:Rating="4"/>',
    ' xmlns:darktable="http://darktable.sf.net/"><darktable:history><rdf:Seq><rdf:li'
    ' darktable:operation="exposure" darktable:enabled="1" darktable:params="00"/>'
    "</rdf:Seq></darktable:history></rdf:Description>",
)


@pytest.fixture
def linked(album):
    return Linked(album)


@pytest.fixture(scope="module")
def view():
    """A real photo under the bright edge that makes it upright."""
    pixels = cv2.resize(data.coffee(), (400, 267), interpolation=cv2.INTER_AREA) // 5 * 4 + 8
    pixels[:6] = 240
    return pixels


def twin(linked, name, other):
    linked.path(other).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy2(linked.path(name), linked.path(other))


def retouched(image):
    image.paste(image.crop((200, 150, 208, 158)).filter(ImageFilter.GaussianBlur(6)), (200, 150))
    return image


@pytest.mark.parametrize(
    ("name", "change", "quality", "role", "reason"),
    [
        ("a.jpg", lambda i: i, 98, "spare", "the keeper, saved again"),
        ("a.jpg", lambda i: i, 50, "spare", "compressed more"),
        ("a.png", lambda i: i, 0, "spare", "converted to PNG"),
        ("a.webp", lambda i: i, 80, "spare", "converted to WebP"),
        (
            "a.jpg",
            lambda i: ImageOps.scale(i, 2),
            95,
            "spare",
            "enlarged 2× from the keeper, no more detail",
        ),
        (
            "a.jpg",
            lambda i: ImageOps.scale(i, 0.6),
            100,
            "spare",
            "reduced to 60% of the keeper's width",
        ),
        ("a.jpg", lambda i: i.rotate(90, expand=True), 95, "spare", "turned"),
        ("a.jpg", ImageOps.mirror, 95, "version", "mirrored"),
        ("a.jpg", lambda i: ImageEnhance.Color(i).enhance(1.3), 95, "version", "has other tones"),
        (
            "a.jpg",
            lambda i: ImageEnhance.Brightness(i).enhance(1.03),
            95,
            "version",
            "has other tones",
        ),
        (
            "a.jpg",
            lambda i: i.filter(ImageFilter.UnsharpMask(1, 60, 0)),
            95,
            "version",
            "sharpened",
        ),
        ("a.jpg", lambda i: ImageOps.expand(i, (0, 30), "gray"), 95, "version", "has a border"),
    ],
)
def test_the_original_is_kept_against_a_file_made_from_it(
    linked, view, name, change, quality, role, reason
):
    original = linked.save("z original.jpg", view, quality=85)
    change(Image.open(original)).save(linked.path(name), quality=quality)
    os.utime(linked.path(name), (1e9, 1e9))
    assert linked.roles() == {"z original.jpg": "keep", name: role}
    assert linked.reasons()[name].startswith(reason)


def test_a_copy_with_the_compression_of_an_earlier_file_does_not_pass_for_it(linked, view):
    earlier = np.asarray(recompressed(Image.fromarray(view), 80))
    original = Image.open(linked.save("z.jpg", earlier, quality=95, exif=camera_data()))
    original.convert("L").save(linked.path("grey.jpg"), quality=80)
    original.save(linked.path("again.jpg"), quality=80)
    assert linked.roles() == {"z.jpg": "keep", "grey.jpg": "version", "again.jpg": "spare"}


@pytest.mark.parametrize("scale", [1, 0.8])
def test_a_cameras_photo_with_a_watermark_is_a_version(linked, view, scale):
    original = linked.save("z.jpg", view, quality=85, exif=camera_data())
    marked = ImageOps.scale(Image.open(original), scale)
    marked.paste("blue", (100, 100, 130, 110))
    marked.save(linked.path("a.jpg"), quality=95, exif=camera_data())
    assert linked.roles() == {"z.jpg": "keep", "a.jpg": "version"}
    assert "differs in a small area" in linked.reasons()["a.jpg"]


def test_an_export_of_the_next_frame_within_one_second_is_not_retouched(linked, view):
    noise = np.random.default_rng(0).normal(0, 3, (2, *view.shape))
    first, second = (view + noise).clip(0, 255).astype(np.uint8)
    second[100:110, 100:130] = 0, 0, 255
    linked.save("a.jpg", first, quality=95, exif=camera_data(subsecond=""))
    linked.save("b.jpg", second, quality=85, exif=camera_data(subsecond=""))
    assert not linked.roles()


def test_a_copy_that_the_user_mirrors_is_no_longer_spare(linked, view):
    linked.save("a.jpg", view)
    twin(linked, "a.jpg", "Backup/a.jpg")
    assert linked.roles()["Backup/a.jpg"] == "spare"
    with Library() as library:
        library.turn("mirror", linked.path("Backup/a.jpg"))
        assert library.groups()[0].best == str(linked.path("Backup/a.jpg"))
        library.undo_run()
        assert library.groups()[0].best == str(linked.path("a.jpg"))


def test_a_retouched_spot_is_never_spare(linked, view):
    retouched(Image.open(linked.save("a.jpg", view))).save(linked.path("b.jpg"), quality=95)
    assert "spare" not in linked.roles().values()


def test_the_file_with_the_place_is_kept_against_a_larger_one_without(linked, view):
    exif = camera_data()
    for name, degrees, padding in (("z.jpg", 47, 0), ("a.jpg", 0, 5000)):
        exif[IFD.GPSInfo] = {GPS.GPSLatitude: (degrees, 0, 0)}
        linked.save(name, view, exif=exif, comment=b"." * padding)
    assert linked.roles() == {"z.jpg": "keep", "a.jpg": "spare"}


def test_a_file_with_camera_data_that_the_keeper_lacks_is_no_spare(linked, view):
    linked.save("large.jpg", view)
    linked.save("small.jpg", view, size=(200, 133), exif=camera_data())
    assert linked.roles() == {"large.jpg": "keep", "small.jpg": "version"}


def test_an_iphones_heic_is_kept_against_its_jpeg(linked, shared):
    pillow_heif = pytest.importorskip("pillow_heif")
    heic = shutil.copyfile(shared / "formats/heif/iphone_7.heic", linked.path("b.heic"))
    image = pillow_heif.open_heif(heic).to_pillow()
    keep = {key: image.info[key] for key in ("exif", "icc_profile")}
    image.save(linked.path("a.jpg"), quality=92, **keep)
    assert linked.roles() == {"b.heic": "keep", "a.jpg": "spare"}


def test_a_wide_gamut_photo_is_kept_against_its_srgb_export_and_its_stripped_copy(linked, view):
    profile = described_profile((0.68, 0.32, 0.265, 0.69, 0.15, 0.06), None)
    wide = Image.open(linked.save("z wide.jpg", view, icc_profile=profile))
    in_srgb(wide, profile).save(linked.path("export.jpg"), quality=95)
    linked.save("stripped.jpg", view)
    assert linked.roles() == {"z wide.jpg": "keep", "export.jpg": "spare", "stripped.jpg": "spare"}


def test_among_identical_files_work_counts_first_then_the_folder_then_the_name(linked, album):
    linked.save("Backup/a.jpg", picture(1))
    for name in ("Downloads/a.jpg", "Summer holidays/a (1).jpg", "Summer holidays/long name.jpg"):
        twin(linked, "Backup/a.jpg", name)
    assert linked.keeper() == "Summer holidays/long name.jpg"
    linked.path("Summer holidays/long name.jpg").unlink()
    assert linked.keeper() == "Summer holidays/a (1).jpg"
    album.sidecar("Downloads/a.jpg").write_text(foreign_sidecar())
    assert linked.keeper() == "Downloads/a.jpg"
    assert linked.keeper(preferred_folders=(linked.path("Backup"),)) == "Backup/a.jpg"
    assert linked.keeper() == "Downloads/a.jpg"


def test_an_identical_file_is_a_version_if_it_has_an_edit_or_a_video_of_its_own(linked, album):
    linked.save("a/x.jpg", picture(1))
    for folder in "bcd":
        twin(linked, "a/x.jpg", f"{folder}/x.jpg")
    for folder, params in (("a", "00"), ("b", "00"), ("c", "ff")):
        album.sidecar(f"{folder}/x.jpg").write_text(DARKTABLE_EDIT.replace('"00"', f'"{params}"'))
    linked.path("d/x.MOV").touch()
    assert list(linked.roles().values()) == ["keep", "spare", "version", "version"]
    assert linked.reasons()["c/x.jpg"] == "identical to the keeper, but edited in darktable"


def test_a_motion_photo_is_kept_against_its_still_and_is_no_spare_of_another(linked, view):
    still = linked.save("a.jpg", view).read_bytes()
    for name, seed in (("b.jpg", 1), ("c.jpg", 2)):
        boxes = (
            (b"ftyp", b"mp42" * 3),
            (b"moov", bytes(8)),
            (b"mdat", Random(seed).randbytes(5000)),
        )
        video = b"".join((len(body) + 8).to_bytes(4) + kind + body for kind, body in boxes)
        linked.path(name).write_bytes(still + video)
    assert linked.roles() == {"b.jpg": "keep", "a.jpg": "spare", "c.jpg": "version"}
    assert linked.reasons()["c.jpg"] == "also holds a video"


@pytest.mark.parametrize("sector", [4, 20, 50])
def test_a_file_with_a_zeroed_sector_is_named_and_never_kept(linked, album, view, sector):
    damaged = bytearray(linked.save("Backup/a.jpg", view).read_bytes())
    damaged[sector * 512 : (sector + 1) * 512] = bytes(512)
    linked.path("a.jpg").write_bytes(damaged)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    assert linked.roles() == {"Backup/a.jpg": "keep", "a.jpg": "spare"}
    assert linked.reasons()["a.jpg"].startswith("damaged")


def test_a_raw_with_zeros_for_data_is_named_and_never_kept(linked):
    whole = dng(picture(1) + 9, preview=picture(1))
    linked.path("z backup.dng").write_bytes(whole)
    linked.path("a.dng").write_bytes(whole[:-60_000] + bytes(50_000) + whole[-10_000:])
    assert linked.roles() == {"z backup.dng": "keep", "a.dng": "spare"}
    assert linked.reasons()["a.dng"].startswith("damaged")


@pytest.mark.parametrize("suffix", ["gif", "tif"])
def test_files_are_copies_only_if_every_frame_agrees(linked, suffix):
    def save(name, *seeds, **options):
        first, *rest = (Image.fromarray(picture(seed)) for seed in seeds)
        first.save(linked.path(f"{name}.{suffix}"), save_all=True, append_images=rest, **options)

    save("a", 1, 2, 3)
    save("again", 1, 2, 3, comment="again", description="again")
    save("other end", 1, 2, 4)
    save("shorter", 1, 2)
    assert set(linked.roles()) == {f"a.{suffix}", f"again.{suffix}"}


@pytest.mark.parametrize(
    "names",
    [
        ("PXL_1.RAW-02.ORIGINAL.dng", "PXL_1.RAW-01.COVER.jpg"),
        ("PXL_1.RAW-02.ORIGINAL.dng", "PXL_1.RAW-01.MP.COVER.jpg"),
        ("RAW/a.dng", "a.jpg"),
        ("DNG/a.dng", "JPG/a.JPG"),
        ("a.dng", "a_dng_embedded.jpg"),
    ],
)
def test_a_raw_and_its_jpeg_are_one_photo_under_the_names_that_cameras_give(linked, names):
    raw, jpeg = names
    linked.save(jpeg, picture(1))
    linked.path(raw).parent.mkdir(exist_ok=True)
    linked.path(raw).write_bytes(dng(picture(1), preview=picture(1)))
    assert linked.scan() == {} == linked.groups("scene")


def test_in_a_backup_of_a_raw_and_its_jpeg_both_are_spare(linked):
    for folder in ("card", "backup"):
        linked.save(f"{folder}/a.jpg", picture(1))
        linked.path(f"{folder}/a.dng").write_bytes(dng(picture(1), preview=picture(1)))
    spares = {name for name, role in linked.roles().items() if role == "spare"}
    assert (spares, linked.groups("scene")) == ({"backup/a.dng", "backup/a.jpg"}, {})


@pytest.mark.parametrize("kind", series.KINDS)
def test_the_frames_of_a_series_are_a_scene_with_the_sharp_one_best(linked, view, tmp_path, kind):
    Image.fromarray(view).save(source := tmp_path / "s.png")
    series.write(series.KINDS[kind], source, linked.album.folder, Random(0))
    assert linked.scan() == {}
    (scene,) = Library().groups()
    assert scene.paths == [str(linked.path(f"s-{n}.jpg")) for n in range(series.FRAMES)]
    if best := series.best_of(linked.album.folder, source):
        assert scene.best == str(linked.path(f"{best}.jpg"))


def test_a_focus_bracket_without_noise_is_a_scene(linked, view):
    soft = cv2.GaussianBlur(view, (0, 0), 1)
    for name, left, right in (("a.jpg", view, soft), ("b.jpg", soft, view)):
        linked.save(name, np.hstack([left[:, :200], right[:, 200:]]), exif=camera_data())
    assert linked.scan() == {}


def test_a_scene_is_in_shooting_order_with_the_well_exposed_frame_best(linked, view):
    for name, second, stops in (("c.jpg", 0, -2), ("a.jpg", 1, 0.5), ("b.jpg", 2, 2.5)):
        exif = camera_data(taken=f"2020:06:01 12:00:0{second}", shutter=2**stops / 100)
        pixels = exposed(view, stops)
        pixels[:6] = 240
        linked.save(name, pixels, exif=exif)
    linked.scan()
    (scene,) = Library().groups()
    assert list(map(os.path.basename, scene.paths)) == ["c.jpg", "a.jpg", "b.jpg"]
    assert scene.roles == ["frame", "best", "frame"]


@pytest.mark.parametrize("taken", ["2020:06:01 12:03:00", "2020:06:01 21:00:00"])
def test_a_file_whose_clock_was_corrected_is_still_a_copy(linked, view, taken):
    frame = np.asarray(noisy(Image.fromarray(view), Random(0), 2))
    linked.save("a.jpg", frame, exif=camera_data())
    linked.save("b.jpg", frame, exif=camera_data(taken=taken))
    assert sorted(linked.roles().values()) == ["keep", "spare"]


def test_a_reduced_frame_from_another_hour_is_no_spare(linked, view):
    linked.save("a.jpg", view, exif=camera_data())
    linked.save("b.jpg", view, size=(200, 133), exif=camera_data(taken="2020:06:01 13:00:00"))
    assert linked.roles() == {"a.jpg": "keep", "b.jpg": "version"}


def test_the_users_keeper_outlasts_a_move_and_makes_no_better_file_spare(linked, album, view):
    linked.save("a.jpg", view)
    linked.save("b.jpg", view, size=(300, 200))
    linked.save("c.jpg", view, size=(200, 133))
    linked.scan()
    with Library() as library:
        assert library.keep(linked.path("b.jpg")).reasons[0] == "your choice"
        with pytest.raises(UpkinError, match="Scan its folder first"):
            library.keep(linked.path("d.jpg"))
    album.move("b.jpg", "moved/b.jpg")
    assert linked.roles() == {"moved/b.jpg": "keep", "a.jpg": "version", "c.jpg": "spare"}
    album.scan("moved/b.jpg", request=Ask.RESET)
    assert linked.keeper() == "a.jpg"


def test_an_original_is_no_spare_of_its_slightly_coarser_copy(linked, view):
    Image.open(linked.save("a.jpg", view, quality=97)).save(linked.path("b.jpg"), quality=93)
    linked.scan()
    with Library() as library:
        assert library.keep(linked.path("b.jpg")).roles == ["keep", "version"]


def test_nothing_is_spare_once_the_keeper_has_gone(linked):
    linked.save("a.jpg", picture(1))
    twin(linked, "a.jpg", "bb.jpg"), twin(linked, "a.jpg", "ccc.jpg")
    linked.scan()
    linked.path("a.jpg").unlink()
    (group,) = Library().groups()
    assert (group.roles, group.spare_bytes) == (["keep", "version"], 0)


def test_groups_can_be_limited_to_paths_and_end_with_the_room_that_spares_take(linked, capsys):
    for seed, folder in ((1, "trip"), (2, "trip 2")):
        linked.save(f"{folder}/a.jpg", picture(seed))
        twin(linked, f"{folder}/a.jpg", f"backup/{seed}.jpg")
    linked.scan()
    for path in ("trip", "backup/1.jpg"):
        groups([str(linked.path(path))], standalone_mode=False)
        printed = capsys.readouterr()
        assert os.path.join("backup", "1.jpg") in printed.out and "2.jpg" not in printed.out
        size = linked.path("trip/a.jpg").stat().st_size
        assert printed.err.endswith(f"1 spare takes {size / 1000:.0f} kB.\n")
    with pytest.raises(UpkinError, match="nowhere"):
        Library().groups(linked.path("nowhere"))


def test_the_spare_tag_goes_as_soon_as_it_is_untrue_even_without_xmp(linked, album):
    linked.save("a.jpg", picture(1))
    twin(linked, "a.jpg", "backup/a.jpg")
    album.scan(xmp=True)
    assert (album.tags("a.jpg"), album.tags("backup/a.jpg")) == ({COPIES}, {COPIES, SPARE})
    linked.path("a.jpg").unlink()
    album.scan("backup")
    assert SPARE not in album.tags("backup/a.jpg")


def test_a_file_whose_spare_tag_the_user_takes_off_is_spare_no_longer(linked, album):
    linked.save("a.jpg", picture(1))
    twin(linked, "a.jpg", "backup/a.jpg")
    album.scan(xmp=True)
    album.remove_tag("backup/a.jpg", SPARE)
    assert linked.roles(xmp=True) == {"a.jpg": "keep", "backup/a.jpg": "version"}
    assert album.tags("backup/a.jpg") == {COPIES}


def test_a_choice_of_keeper_moves_the_spare_tag_and_can_be_undone(linked, album):
    linked.save("a.jpg", picture(1))
    twin(linked, "a.jpg", "backup/a.jpg")
    album.scan(xmp=True)
    with Library() as library:
        library.keep(linked.path("backup/a.jpg"))
        assert (album.tags("a.jpg"), album.tags("backup/a.jpg")) == ({COPIES, SPARE}, {COPIES})
        library.undo_run()
        assert library.groups()[0].best == str(linked.path("a.jpg"))
    assert (album.tags("a.jpg"), album.tags("backup/a.jpg")) == ({COPIES}, {COPIES, SPARE})
