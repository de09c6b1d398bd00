"""Every main job through the real command and model. CI also runs this file under Wine."""

import json
import re
import shutil
import stat
import subprocess
import sys
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.cli.command import UPKIN, lines, save_turned, upkin

FOLDER = "Zürich 1987 图片"
DEEP = Path(*["a folder with a rather long name, as importers make them"] * 5)
"""Past the 260 characters that Windows once allowed."""


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / FOLDER).mkdir()
    return tmp_path.resolve() / FOLDER


def test_a_clean_up_from_the_first_scan_and_back(folder):
    sideways = save_turned(data.astronaut(), folder / DEEP / "é 图.jpg", 90)
    cat = save_turned(data.chelsea(), folder / "猫 cat.jpg")
    spare = shutil.copy(cat, folder / DEEP / "猫 cat - Copy.jpg")
    before = tree(folder)
    if sys.platform == "win32":  # as Pictures has it, where it stops no write
        sideways.parent.chmod(stat.S_IREAD)

    verdicts = {line["path"]: line["turn"] for line in lines("scan", folder)}
    assert verdicts == {str(sideways): 90, str(cat): 0, str(spare): 0}
    assert lines("similar", cat)[0]["matches"][0]["path"] == str(spare)
    (group,) = lines("groups")
    assert (group["best"], group["roles"]) == (str(cat), ["keep", "spare"])
    assert cat.name in upkin("groups").stdout

    upkin("apply", folder)
    assert "Orientation" in Path(f"{sideways}.xmp").read_text("utf-8")
    upkin("undo", folder)
    assert tree(folder) == before

    upkin("turn", "right", sideways)
    upkin("apply", "--embed", folder)
    with Image.open(sideways) as image:
        assert image.getexif()[0x0112] == 6
    (moved,) = lines("tidy", "--yes", folder)
    assert not spare.exists()
    assert Path(moved["moved_to"]).read_bytes() == cat.read_bytes()
    for _ in range(3):
        upkin("undo", "--last")
    assert tree(folder) == before


def test_a_scan_of_two_prints_is_split(folder):
    page = np.full((1100, 1500, 3), 235, np.uint8)
    page[80:480, 90:690], page[600:900, 850:1301] = data.coffee(), data.chelsea()
    scan = save_turned(page, folder / DEEP / "页 1.jpg")
    (line,) = lines("split", scan)
    assert [Path(each["file"]).is_file() for each in line["prints"]] == [True, True]


def test_the_watcher_tags_a_photo_that_arrives(folder):
    (folder / DEEP).mkdir(parents=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE}
    with subprocess.Popen([*UPKIN, "watch", "--xmp", "--json", folder], **pipes) as watcher:
        try:
            assert any(FOLDER in line.decode() for line in watcher.stderr)
            photo = save_turned(data.astronaut(), folder / DEEP / "新 new.jpg", 270)
            assert json.loads(watcher.stdout.readline())["path"] == str(photo)
        finally:
            watcher.kill()
    assert "Upkin|Turn|Left" in Path(f"{photo}.xmp").read_text("utf-8")
    assert "watch.log" in upkin("service", "status").stdout


def test_the_review_page_serves_its_scripts_as_scripts(folder):
    save_turned(data.astronaut(), folder / "é 图.jpg", 90)
    upkin("scan", folder)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE}
    with subprocess.Popen([*UPKIN, "review", "--no-browser"], **pipes) as server:
        try:
            address = server.stdout.readline().decode().strip()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = opener.open(address).read().decode()
            script = re.search(r'src="([^"]+\.js)', page)[1]
            served = opener.open(urllib.parse.urljoin(address, script))
            assert served.headers.get_content_type() == "text/javascript"
        finally:
            server.kill()


@pytest.mark.skipif(sys.platform != "win32", reason="is about Windows; the others have their own")
@pytest.mark.parametrize("host", ["darktable", "digikam", "geeqie", "explorer"])
def test_on_windows_each_host_is_installed_and_removed(host, folder, tmp_path, monkeypatch):
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "profile 图" / name))
    said = upkin("install", host, "--folder", folder).stdout
    assert "Upkin is set up in" in said
    assert list(tmp_path.glob("profile 图/**/Programs/Upkin.lnk"))
    doctor = subprocess.run([*UPKIN, "doctor"], capture_output=True)
    assert b"The full engine" in doctor.stdout, doctor.stderr
    if host == "explorer":
        import winreg

        key = r"Software\Classes\Upkin.Menu\shell\02-turn-upright\command"
        command = winreg.QueryValue(winreg.HKEY_CURRENT_USER, key)
        photo = save_turned(data.astronaut(), folder / "a & b 图.jpg", 90)
        subprocess.run(command.replace("%1", str(photo)), check=True)
        assert "Orientation" in Path(f"{photo}.xmp").read_text("utf-8")
    upkin("uninstall", host)
    assert not tree(tmp_path / "profile 图")
