"""The commands end to end, with the real models, on real photos."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess

import numpy as np
import psutil
import pytest
from PIL import Image
from skimage import data

from tests.cli.command import UPKIN, lines, save_turned, upkin
from tests.systems import NO_SUCH_FILE, legal, windows_lacks
from upkin.library.storage import open_storage

AWKWARD_NAMES = [
    "é/图.jpg",
    'it\'s "$(touch x)".jpg',
    "-rf.jpg",
    "a\nb.jpg",
    b"\xff\x1b[2J.jpg",
]
CLASSIC = ("--engine", "classic")


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    save_turned(data.astronaut(), folder / "astronaut.jpg", 90)
    save_turned(data.rocket(), folder / "rocket.jpg", 180)
    save_turned(data.camera(), folder / "camera.jpg")
    return folder


@pytest.fixture
def many(tmp_path):
    random = np.random.default_rng(0)
    for number in range(150):
        save_turned(
            random.integers(0, 255, (256, 256, 3), np.uint8), tmp_path / f"many/{number}.jpg"
        )
    return tmp_path / "many"


def verdicts(records):
    return {os.path.basename(r["path"]): (r["status"], r["turn"]) for r in records}


def test_scan_tag_apply_undo_and_reset(photos):
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in photos.iterdir()}
    expected = {
        "astronaut.jpg": ("turn", 90),
        "rocket.jpg": ("turn", 180),
        "camera.jpg": ("upright", 0),
    }
    assert "Would update the tags of 2 photos" in upkin("scan", photos, "--xmp", "--dry-run").stderr
    assert set(photos.iterdir()) == before.keys()

    records = lines("scan", "photos", "--xmp", cwd=photos.parent)
    assert verdicts(records) == expected
    assert all(os.path.isabs(r["path"]) and 0.5 < r["confidence"] <= 1 for r in records)
    assert "Upkin|Turn|Right" in (photos / "astronaut.jpg.xmp").read_text()
    told = upkin("scan", photos)
    assert "3 photos: 1 upright, 2 to turn" in told.stderr
    assert "upkin apply" in told.stderr
    assert told.stdout.startswith("turn right")

    assert "Turned 2 photos" in upkin("apply", photos).stderr
    assert {record["status"] for record in lines("orient", photos)} == {"upright"}
    undone = upkin("undo", photos)
    assert "Took back 2 turns" in undone.stderr and undone.stdout.count("turned back") == 2
    assert {record["status"] for record in lines("scan", photos, "--xmp")} == {"upright"}
    assert set(photos.iterdir()) == before.keys()
    assert verdicts(lines("reset", photos)) == expected
    assert "Upkin|Turn|Right" in (photos / "astronaut.jpg.xmp").read_text()
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before} == before


def test_a_verdict_depends_on_neither_order_nor_jobs(shared, tmp_path):
    sources = sorted((shared / "photos/check").rglob("*.jpg"))[::60]
    paths = [save_turned(s, tmp_path / s.name, 90 * (n % 4)) for n, s in enumerate(sources)]
    together = lines("scan", tmp_path, "--jobs", "2")
    backwards = lines("orient", *paths[::-1], "--jobs", "1")
    assert {r["path"]: r for r in together} == {r["path"]: r for r in backwards}
    turns = [record["turn"] for record in backwards[::-1]]
    assert sum(turn == 90 * (n % 4) for n, turn in enumerate(turns)) >= len(turns) - 1


def test_one_photo_saved_in_any_usual_way_gives_one_verdict(tmp_path):
    import pillow_heif
    import tifffile

    image = Image.fromarray(data.astronaut()).rotate(90)
    pixels, other = np.asarray(image), Image.fromarray(data.astronaut())
    image.save(tmp_path / "progressive.JPG", progressive=True)
    image.convert("L").save(tmp_path / "grey.jpeg")
    image.convert("CMYK").save(tmp_path / "cmyk.jpg")
    image.quantize().save(tmp_path / "palette.png")
    image.convert("RGBA").save(tmp_path / "alpha.webp")
    image.save(tmp_path / "pages.tif", save_all=True, append_images=[other])
    image.save(tmp_path / "frames.gif", save_all=True, append_images=[other])
    image.save(tmp_path / "really a png.jpg", "PNG")
    image.save(tmp_path / "photo.avif", speed=10)
    pillow_heif.from_pillow(image).save(tmp_path / "photo.HEIC")
    tifffile.imwrite(tmp_path / "16 bits.tiff", pixels.astype(np.uint16) * 257)
    tifffile.imwrite(tmp_path / "float.tif", pixels.astype(np.float32) / 255, photometric="rgb")
    assert verdicts(lines("orient", tmp_path)) == dict.fromkeys(os.listdir(tmp_path), ("turn", 90))


def test_a_bad_file_is_one_line_and_status_1(photos):
    (photos / "a broken.jpg").write_bytes((photos / "camera.jpg").read_bytes()[:9000])
    result = upkin("scan", photos, "--json", *CLASSIC, status=1)
    first, *rest = map(json.loads, result.stdout.splitlines())
    assert (first["status"], len(rest)) == ("error", 3)
    assert [line for line in result.stderr.splitlines() if "broken" in line] == [
        f"{photos / 'a broken.jpg'}: {first['error']}"
    ]


CRASHING_EXIV2 = """
import os, exiv2
real = exiv2.ImageFactory
class Factory:
    create = real.create
    def open(data):
        return os.abort() if b"poison" in data else real.open(data)
exiv2.ImageFactory = Factory
"""


def test_metadata_that_crashes_exiv2_costs_one_photo(photos, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_EXIV2)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    save_turned(data.coffee(), photos / "a.jpg", 90, comment="poison")
    first, *rest = lines("scan", photos, "--xmp", status=1)
    assert "crashed" in first["error"]
    assert [record["status"] for record in rest] == ["turn", "upright", "turn"]


def test_any_name_works_and_stays_text(tmp_path):
    paths = [save_turned(data.astronaut(), tmp_path / legal(name), 90) for name in AWKWARD_NAMES]
    names = set(map(str, paths))
    assert {record["path"] for record in lines("scan", tmp_path, "--xmp")} == names
    told = upkin("scan", tmp_path).stdout
    assert len(told.splitlines()) == len(paths)
    assert "\x1b" not in told
    (group,) = lines("groups")
    assert set(group["paths"]) == names
    (answer,) = lines("similar", "--", "-rf.jpg", cwd=tmp_path)
    assert {match["path"] for match in answer["matches"]} == names - {answer["path"]}
    assert {record["status"] for record in lines("apply", tmp_path)} == {"upright"}
    assert all(os.path.exists(f"{path}.xmp") for path in paths)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("scan", "nowhere"), f"nowhere: ({NO_SUCH_FILE})"),
        (("scan", ".", "--engine", "best"), "classic"),
        (("scan", ".", "--jobs", "0"), "--jobs"),
        (("watch",), "No folder to watch"),
    ],
)
def test_a_command_that_cannot_run_says_why_with_status_2(tmp_path, arguments, message):
    result = upkin(*arguments, cwd=tmp_path, status=2)
    assert re.search(message, result.stderr)
    assert result.stdout == ""


@windows_lacks("process groups to send SIGINT to")
def test_ctrl_c_keeps_the_work_done(photos, many):
    # Records come a folder at a time.
    with subprocess.Popen(
        [*UPKIN, "scan", photos, many, "--json", "--jobs", "1"],
        stdout=-1,
        stderr=-1,
        text=True,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
        process_group=0,
        # A shell's background job, as the tests may be, inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as scan:
        for _ in range(3):
            scan.stdout.readline()
        workers = psutil.Process(scan.pid).children()
        os.killpg(scan.pid, signal.SIGINT)
        _, errors = scan.communicate()
    assert (scan.returncode, "Traceback" in errors, "is kept" in errors) == (130, False, True)
    assert workers and not any(worker.is_running() for worker in workers)
    with open_storage() as library:
        assert 3 <= library.index.photos.count() < 150


def test_two_scans_at_once_agree(photos, many):
    shutil.copy(photos / "camera.jpg", photos / "camera again.jpg")
    command = [*UPKIN, "scan", photos, many, "--json", "--xmp", *CLASSIC]
    scans = [subprocess.Popen(command, stdout=-1, text=True) for _ in range(2)]
    outputs = [[json.loads(line) for line in scan.communicate()[0].splitlines()] for scan in scans]
    assert [scan.returncode for scan in scans] == [0, 0]
    assert verdicts(outputs[0]) == verdicts(outputs[1])
    assert not any("decided" in record for record in lines("scan", photos, many, *CLASSIC))
    assert len(lines("groups")) == 1


@windows_lacks("pty")
def test_a_terminal_shows_progress_with_the_time_left(many):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*UPKIN, "scan", many, "-j1"], stderr=theirs, env=environment) as scan:
        os.close(theirs)
        screen = b""
        while b"left" not in screen:
            screen += os.read(ours, 4096)
        scan.kill()
    os.close(ours)
    assert b"Reading photos" in screen
    assert b"/150" in screen


@windows_lacks("SIGTERM")
def test_the_watcher_tags_beside_other_commands_and_stops_on_sigterm(photos, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    command = [*UPKIN, "watch", inbox, "--xmp", "--json"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as watcher:
        try:
            assert "Watching" in watcher.stderr.readline()
            assert psutil.Process(watcher.pid).nice() >= 10
            shutil.copy(photos / "astronaut.jpg", inbox)
            assert verdicts([json.loads(watcher.stdout.readline())]) == {
                "astronaut.jpg": ("turn", 90)
            }
            assert "Upkin|Turn|Right" in (inbox / "astronaut.jpg.xmp").read_text()
            assert "already running" in upkin("watch", inbox, status=2).stderr
            assert len(lines("scan", photos)) == 3
            (answer,) = lines("similar", photos / "astronaut.jpg")
            assert answer["matches"][0]["path"] == str(inbox / "astronaut.jpg")
        finally:
            watcher.terminate()
        assert watcher.communicate() == ("", "")
    assert watcher.returncode == 0


def test_a_damaged_index_is_reported_and_rebuilt_by_the_same_scan(photos, home):
    first = lines("scan", photos, *CLASSIC)
    (home / "index.db").write_bytes(b"ruined" * 999)
    result = upkin("scan", photos, "--json", *CLASSIC)
    assert "was damaged" in result.stderr
    assert list(map(json.loads, result.stdout.splitlines())) == first


@windows_lacks("limit on the size of files")
def test_no_room_for_the_index_is_a_message_and_the_next_scan_goes_on(many):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    result = upkin("scan", many, *CLASSIC, status=2, preexec_fn=limit)
    assert "its disk has room" in result.stderr
    assert len(lines("scan", many, *CLASSIC)) == 150


@windows_lacks("POSIX permissions")
def test_only_the_owner_can_read_what_upkin_stores(photos, home, monkeypatch):
    monkeypatch.setenv("UPKIN_HOME", str(home / "new"))
    upkin("scan", photos, *CLASSIC, umask=0)
    stored = list(home.rglob("*"))
    assert len(stored) > 3
    assert [path for path in stored if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
