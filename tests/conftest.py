import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The research photos and public test files, which the project may not redistribute."""
    if not (SHARED / "photos").is_dir():
        pytest.skip("needs the research data in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own index, journal and settings, and meets no gallery of the user's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("UPKIN_HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    if os.name == "nt":
        monkeypatch.setenv("LOCALAPPDATA", os.environ["XDG_CONFIG_HOME"])
        monkeypatch.setenv("APPDATA", os.environ["XDG_DATA_HOME"])
    return folder


@pytest.fixture
def album(tmp_path, monkeypatch):
    from tests.album import Album

    return Album(tmp_path / "album", monkeypatch)


@pytest.fixture
def drives(tmp_path_factory):
    from tests.drives import Drives

    drives = Drives(tmp_path_factory.mktemp("drives"))
    yield drives
    drives.unplug_all()


@pytest.fixture
def account(tmp_path, monkeypatch):
    from tests.hosts.account import Account

    return Account(tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    from tests.review.visitor import PATIENCE

    if not (program := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(viewport={"width": 1280, "height": 800})
        browser.close()
