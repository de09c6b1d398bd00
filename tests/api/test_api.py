import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from PIL import Image
from skimage import data

import upkin
from tests.cli.command import save_turned
from tools.options import CHECKOUT
from upkin.cli.main import upkin as command_line


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manuals_examples_run_as_a_script_without_a_main_guard(tmp_path, monkeypatch):
    from upkin.core.locations import cache_folder

    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_folder().parent))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    save_turned(data.astronaut(), tmp_path / "Pictures/scan.jpg", 90)
    save_turned(data.chelsea(), tmp_path / "Pictures/cat.jpg")
    save_turned(data.chelsea(), tmp_path / "Pictures/sent.jpg", quality=50)
    page = (CHECKOUT / "docs/api.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(examples) >= 5
    (tmp_path / "script.py").write_text("\n".join(examples), "utf-8")
    assert "Cannot open" in python(tmp_path / "script.py")


def test_importing_upkin_and_its_library_loads_nothing_heavy():
    loaded = python("-c", "import sys, upkin; upkin.Library(); print(*sys.modules)").split()
    assert not {"cv2", "numpy", "onnxruntime", "exiv2", "PIL", "flask", "psutil"} & set(loaded)


def test_every_command_has_its_method():
    commands = set(command_line.list_commands(None)) - {"service"}
    assert not {name for name in commands if not hasattr(upkin.Library, name)}


def test_a_file_an_image_and_an_array_get_the_same_verdict(tmp_path):
    path = save_turned(data.astronaut(), tmp_path / "a.png", 270)
    with Image.open(path) as image:
        pictures = (path, image, np.asarray(image), np.asarray(image.convert("RGBA")))
        verdicts = [upkin.orient(picture) for picture in pictures]
    assert {(verdict.status, verdict.turn) for verdict in verdicts} == {("turn", 270)}


def test_orient_stores_nothing(home, tmp_path):
    upkin.orient(save_turned(data.astronaut(), tmp_path / "a.jpg", 90), engine="classic")
    assert not list(home.iterdir())
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg"]


@pytest.mark.parametrize(
    "picture",
    [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8), 7],
)
def test_what_is_no_picture_is_refused_with_the_cause(picture):
    with pytest.raises(upkin.PhotoError, match="picture"):
        upkin.rihog(picture)


def test_bad_files_and_options_raise_upkins_own_errors(tmp_path):
    (tmp_path / "a.jpg").write_text("This is not a photo, whatever its name says.")
    with pytest.raises(upkin.PhotoError, match=r"a\.jpg: not a photo"):
        upkin.orient(tmp_path / "a.jpg", engine="classic")
    with pytest.raises(upkin.UpkinError, match="Cannot open"):
        upkin.orient(tmp_path / "missing.jpg")
    with pytest.raises(upkin.UpkinError, match="Did you mean `engine`"):
        upkin.Library(engin="full").scan(tmp_path)
    with pytest.raises(upkin.UpkinError, match="whole number above 0"):
        upkin.Library().similar(tmp_path / "a.jpg", n=0)


def test_progress_counts_up_to_the_total_and_a_callback_can_stop_the_scan(album):
    for seed in range(3):
        album.add(f"{seed}.jpg", seed)

    def stop(stage, done, total):
        if stage == "Reading photos" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        upkin.Library().scan(album.folder, progress=stop)
    album.add("3.jpg", 3)
    calls = []
    records = upkin.Library().scan(album.folder, progress=lambda *call: calls.append(call))
    assert len(records) == 4
    _, done, total = [call for call in calls if call[0] == "Reading photos"][-1]
    assert 0 < done == total < 4


def test_threads_share_one_library(album):
    paths = [album.add(f"{seed}.jpg", seed) for seed in range(4)]
    with upkin.Library() as library, ThreadPoolExecutor(4) as threads:
        library.scan(album.folder)
        assert list(threads.map(lambda path: library.similar(path).path, paths)) == [
            str(path) for path in paths
        ]


def test_paths_from_a_generator_outlast_a_damaged_index(album, monkeypatch):
    from upkin.core.errors import IndexDamagedError
    from upkin.indexing import scan

    photos = [album.add(f"{seed}.jpg", seed) for seed in range(2)]

    def damaged_once(paths):
        monkeypatch.setattr(scan, "resolve_roots", real)
        raise IndexDamagedError("The index was damaged.")

    real = scan.resolve_roots
    monkeypatch.setattr(scan, "resolve_roots", damaged_once)
    assert len(upkin.Library().scan(photo for photo in photos)) == 2


def test_one_worker_serves_every_call_and_ends_with_the_library(tmp_path):
    def children():
        return set(psutil.Process().children()) - others

    others = set(psutil.Process().children())
    library = upkin.Library(jobs=1, engine="classic")
    library.scan(save_turned(data.astronaut(), tmp_path / "a.jpg"))
    worker = children()
    library.turn("left", save_turned(data.chelsea(), tmp_path / "b.jpg"))
    library.orient(tmp_path / "a.jpg")
    assert children() == worker != set()
    del library
    assert not children()
