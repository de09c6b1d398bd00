"""Installed outside the checkout, from a wheel and from a git URL, Upkin scans."""

import json
import os
import site
import subprocess
import sys
import venv

import pytest
from skimage import data

from tests.cli.command import save_turned
from tools.options import CHECKOUT


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_scans(tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, CHECKOUT)
        (requirement,) = tmp_path.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        requirement = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    # Borrow this environment's dependencies. Its link to the checkout is not followed this way.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    apart = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    assert run(python, "-c", "import upkin; print(upkin.__file__)", **apart).startswith(
        str(packages)
    )

    save_turned(data.astronaut(), tmp_path / "photos/a.jpg", 270)
    record = json.loads(run(tmp_path / "env/bin/upkin", "scan", "photos", "--json", **apart))
    assert (record["status"], record["turn"]) == ("turn", 270)
    run(tmp_path / "env/bin/upkin", "install", "darktable", "--config-dir", "darktable", **apart)
    assert list((tmp_path / "darktable").rglob("*.lua"))
