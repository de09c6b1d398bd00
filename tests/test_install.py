"""Installed outside the checkout, from a wheel and from a git URL, Upkin does its main job."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from skimage import data

from tests.cli.command import save_turned
from tools.options import CHECKOUT


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_scans(tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=CHECKOUT)
        (requirement,) = tmp_path.glob("*.whl")
    elif (CHECKOUT / ".git").exists() and shutil.which("git"):
        requirement = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("needs git and a git checkout")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    python = shutil.which("python", path=programs)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    # Borrow this environment's dependencies. Its link to the checkout is not followed this way.
    (packages,) = (tmp_path / "env").rglob("site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    apart = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    found = run(python, "-c", "import upkin; print(upkin.__file__)", **apart)
    assert Path(found.strip()).is_relative_to(packages)
    assert (packages / "upkin/py.typed").exists()

    upkin = shutil.which("upkin", path=programs)
    save_turned(data.astronaut(), tmp_path / "photos/a.jpg", 270)
    record = json.loads(run(upkin, "scan", "photos", "--json", **apart))
    assert (record["status"], record["turn"]) == ("turn", 270)
    run(upkin, "install", "darktable", "--config-dir", "darktable", **apart)
    assert list((tmp_path / "darktable").rglob("*.lua"))
