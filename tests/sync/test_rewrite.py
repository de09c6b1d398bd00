"""Writing the orientation into a file harms nothing else, and can be reversed byte for byte."""

import base64
import json
import os
import shutil
import struct
import sys
from io import BytesIO

import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from tests.metadata.sidecars import xmp
from tests.mutations import mutations
from tests.photos.samples import IN_COLOUR, by_pillow, by_tifffile, exif, run, saved, scene
from upkin.core import splices
from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation
from upkin.metadata.orientation_field import orientation_edits
from upkin.photos.decode import read_photo
from upkin.sync.rewrite import Rewrite, Trial, UnsuitableError, carry_out, check_writable, try_out

WITH_XMP = xmp(attributes='tiff:Orientation="1" xmp:Rating="3"')
SMALL = scene()[::10, ::10].copy()
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")


def camera_exif(orientation=None, maker_note=b"NOTE" * 8):
    fields = Image.Exif()
    fields.update({271: "Maker", 305: "Software"} | ({274: orientation} if orientation else {}))
    fields.get_ifd(34665).update({36867: "2020:05:01 10:00:00", 37500: maker_note})
    return fields.tobytes()


def png_text(key, text, compressed=False):
    info = PngInfo()
    info.add_itxt(key, text, zip=compressed)
    return info


def two_pictures(**options):
    return by_pillow("MPO", save_all=True, append_images=[Image.fromarray(SMALL)], **options)


def exif_after_pixels():
    data = by_pillow("PNG", pixels=SMALL, exif=camera_exif())
    start = data.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(data[start : start + 4])
    return data[:start] + data[end:-12] + data[start:end] + data[-12:]


def with_segment(marker, inside):
    return b"\xff\xd8" + marker + (len(inside) + 2).to_bytes(2) + inside + saved("jpeg")[2:]


SUITABLE = {
    "jpeg": lambda: by_pillow("JPEG", pixels=SMALL),
    "jpeg field": lambda: by_pillow("JPEG", pixels=SMALL, exif=camera_exif(1), xmp=WITH_XMP),
    "jpeg no field": lambda: by_pillow("JPEG", pixels=SMALL, exif=camera_exif()),
    "jpeg video": lambda: by_pillow("JPEG", pixels=SMALL) + b"\0\0\0\x10ftypmp42\0\0\0\0",
    "jpeg two pictures": lambda: two_pictures(pixels=SMALL),
    "png": lambda: by_pillow("PNG", pixels=SMALL, exif=camera_exif(3)),
    "png late exif": exif_after_pixels,
    "png xmp": lambda: by_pillow(
        "PNG", pixels=SMALL, pnginfo=png_text("XML:com.adobe.xmp", WITH_XMP.decode())
    ),
    "webp alpha": lambda: by_pillow("WEBP", "LA", SMALL, lossless=True),
    "webp": lambda: by_pillow("WEBP", pixels=SMALL, exif=camera_exif(), xmp=WITH_XMP),
    "tiff": lambda: by_tifffile(SMALL, extratags=[(700, "B", len(WITH_XMP), WITH_XMP)]),
    "tiff field": lambda: by_tifffile(SMALL, byteorder=">", extratags=[(274, "I", 1, 3)]),
}
UNSUITABLE = {
    "GIF": lambda: saved("gif"),
    "no room": lambda: by_pillow("JPEG", exif=camera_exif(maker_note=bytes(65_400))),
    "behind its picture": lambda: by_pillow("JPEG", exif=camera_exif()) + b"a preview",
    "content credentials": lambda: with_segment(b"\xff\xeb", b"JP\0\x01jumbjumdc2pa"),
    "old form": lambda: by_pillow("PNG", pnginfo=png_text("Raw profile type exif", "\n")),
    "not every program": lambda: by_pillow(
        "PNG", pnginfo=png_text("XML:com.adobe.xmp", WITH_XMP.decode(), compressed=True)
    ),
}


def rewritten(path, orientation=Orientation.TURN_90):
    rewrite = try_out(Trial(path, read_photo(path, 8).format, orientation, path.parent))
    check_writable(path, rewrite)
    carry_out(path, rewrite)
    return Rewrite.of_data(json.loads(json.dumps(rewrite.as_data())))


def by_exiftool(paths):
    """Every value, and a digest of each preview and of the pixel data."""
    options = ("-json", "-a", "-u", "-n", "-b", "-G1:4", "-all", "-ImageDataHash", "--System:all")
    return json.loads(run("exiftool", *options, "-m", *paths))


def check_against_exiftool(paths, orientation):
    """Returns the files that were refused."""
    originals, before = [path.read_bytes() for path in paths], by_exiftool(paths)
    done = {}
    for path in paths:
        try:
            done[path] = rewritten(path, orientation)
        except PhotoError:
            continue
    for path, old, new in zip(paths, before, by_exiftool(paths), strict=True):
        if path in done:
            assert {v for k, v in new.items() if k.endswith(":Orientation")} == {orientation}, path
            differing = {key.rpartition(":")[2] for key in old if old[key] != new.get(key)}
            moves = {"MPImageLength", "MPImageStart", "ThumbnailOffset", "WebP_Flags", "Warning"}
            moves |= {"FileType", "ImageWidth", "ImageHeight"} if path.suffix == ".webp" else set()
            assert differing <= {"Orientation", *moves}, path
            assert sum(k.endswith("Warning") for k in new) <= sum("Warning" in k for k in old), path
            carry_out(path, done[path].inverse())
    assert [path.read_bytes() for path in paths] == originals
    return [path for path in paths if path not in done]


def test_files_saved_in_every_way_take_the_field_and_give_their_bytes_back(tmp_path):
    usual = ("jpeg progressive", "png frames", "webp", "webp lossless", "webp frames", "tiff lzw")
    makers = {f"{way} 2": IN_COLOUR[way] for way in (*usual, "tiff tiles")} | SUITABLE
    paths = [tmp_path / f"{way}.{way.split()[0]}" for way in makers]
    for path, make in zip(paths, makers.values(), strict=True):
        path.write_bytes(make())
    assert check_against_exiftool(paths, Orientation.MIRROR_90) == []


def test_the_public_files_give_their_bytes_back_or_are_refused_untouched(shared, tmp_path):
    sources = [p for p in shared.glob("formats/**/*.*") if p.suffix.lower() != ".xmp"]
    sources.remove(shared / "formats/exif-orientation/Portrait_4.jpg")  # it has that orientation
    sources += sorted(shared.glob("photos/camera/*.jpg"))[::4]
    paths = [shutil.copyfile(p, tmp_path / f"{n}{p.suffix}") for n, p in enumerate(sources)]
    refused = {p.suffix.lower() for p in check_against_exiftool(paths, Orientation.MIRROR_180)}
    assert refused == {".avif", ".heic", ".dng", ".kdc"}


def test_a_browser_shows_the_turn(tmp_path, chromium):
    """Chromium reads no TIFF, and passes over the field in WebP."""
    sizes = {}
    with chromium.new_page() as page:
        for way in (way for way in SUITABLE if way.startswith(("jpeg", "png"))):
            (path := tmp_path / way).write_bytes(SUITABLE[way]())
            rewritten(path)
            data = base64.b64encode(path.read_bytes()).decode()
            page.set_content(f'<img src="data:image/{way.split()[0]};base64,{data}">')
            sizes[way] = page.eval_on_selector("img", "i => [i.naturalWidth, i.naturalHeight]")
    assert sizes == {way: [20, 30] for way in sizes}


def test_the_second_picture_of_a_file_is_still_found(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(two_pictures())
    rewritten(path)
    with Image.open(path) as image:
        assert ImageOps.exif_transpose(image).size == (200, 300)
        first, second = image.mpinfo[0xB002]
        assert first["Size"] + second["Size"] == path.stat().st_size
        image.seek(1)
        assert image.convert("RGB").size == (30, 20)


def test_a_tiff_is_turned_with_its_thumbnail_and_without_its_later_pages(tmp_path):
    def orientations(way):
        (path := tmp_path / "a.tif").write_bytes(saved(way))
        rewritten(path)
        return run("exiftool", "-a", "-n", "-s3", "-Orientation", path).split()

    assert orientations("tiff thumbnail first") == [b"6", b"6"]
    assert orientations("tiff pages") == [b"6"]


@pytest.mark.parametrize("cause", UNSUITABLE)
def test_a_file_that_would_be_harmed_is_refused_with_the_cause(tmp_path, cause):
    (path := tmp_path / "a.jpg").write_bytes(data := UNSUITABLE[cause]())
    with pytest.raises(UnsuitableError, match=cause):
        rewritten(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [data]


@posix
@pytest.mark.parametrize("has_field", [True, False])
def test_time_permissions_attributes_and_a_symbolic_link_survive(tmp_path, has_field):
    (path := tmp_path / "a.jpg").write_bytes(by_pillow("JPEG", exif=exif(1) if has_field else b""))
    (link := tmp_path / "link.jpg").symlink_to(path.name)
    path.chmod(0o640)
    os.utime(path, ns=(1, 1_234_567_891))
    try:
        os.setxattr(path, "user.xdg.tags", b"family")
    except (AttributeError, OSError):
        pytest.skip("needs extended attributes")
    rewritten(link)
    assert link.is_symlink() and Image.open(BytesIO(path.read_bytes())).getexif()[274] == 6
    assert (path.stat().st_mode & 0o777, path.stat().st_mtime_ns) == (0o640, 1_234_567_891)
    assert os.getxattr(path, "user.xdg.tags") == b"family"


@posix
def test_hard_links_stay_one_file(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(by_pillow("JPEG", exif=exif(1)))
    os.link(path, other := tmp_path / "b.jpg")
    rewritten(path)
    assert other.samefile(path) and other.read_bytes() == by_pillow("JPEG", exif=exif(6))
    path.write_bytes(saved("jpeg"))
    with pytest.raises(UnsuitableError, match="hard links"):
        rewritten(path)


@pytest.mark.parametrize("way", ["jpeg", "jpeg field"])
def test_a_file_that_has_changed_since_the_trial_is_left_alone(tmp_path, way):
    (path := tmp_path / "a.jpg").write_bytes(SUITABLE[way]())
    rewrite = try_out(Trial(path, "JPEG", Orientation.TURN_90, tmp_path))
    path.write_bytes(data := SUITABLE[way]() + b"more")
    with pytest.raises(PhotoError, match="changed meanwhile"):
        carry_out(path, rewrite)
    assert path.read_bytes() == data


@pytest.mark.parametrize("way", SUITABLE)
def test_edits_to_a_damaged_file_are_refused_or_reversible(way):
    kind = {"webp": "WebP"}.get(way.split()[0], way.split()[0].upper())
    accepted = 0
    for data in mutations(SUITABLE[way](), way, 300):
        try:
            edits = orientation_edits(data, kind, Orientation.TURN_270)
        except ValueError:
            continue
        accepted += 1
        new = b"".join(splices.pieces(data, edits))
        assert b"".join(splices.pieces(new, splices.inverse(edits))) == data
    assert accepted > 30


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", SUITABLE)
def test_a_damaged_file_is_refused_untouched_or_keeps_its_pixels(tmp_path, way):
    def pixels(data):
        with Image.open(BytesIO(data)) as image:
            if image.format == "TIFF":
                return None  # Pillow turns these as it reads them
            return image.tobytes()

    path = tmp_path / "a"
    for data in mutations(SUITABLE[way](), way, 20):
        path.write_bytes(data)
        try:
            rewrite = rewritten(path, Orientation.TURN_270)
        except PhotoError:
            assert path.read_bytes() == data
            continue
        try:
            before = pixels(data)
        except (OSError, SyntaxError, ValueError, struct.error):
            before = None
        assert before is None or pixels(path.read_bytes()) == before
        carry_out(path, rewrite.inverse())
        assert path.read_bytes() == data
