import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.review.visitor import PATIENCE, Client, Tab
from upkin.core.settings import save_settings
from upkin.review.server import ReviewServer


@pytest.fixture
def album(album):
    """With an engine that needs no download."""
    save_settings({"engine": "classic"})
    return album


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("upkin.review.server._TICK", 0.01)
    with ReviewServer() as running:
        yield running


@pytest.fixture
def client(server):
    return Client(server.address)


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(viewport={"width": 1280, "height": 800})
        browser.close()


@pytest.fixture
def tab(chromium, server):
    """No test may leave a script error, a breach of the page's policy, or a request elsewhere."""
    tab = Tab(chromium.new_page(), server.address)
    yield tab
    for page in chromium.pages:
        page.close()
    assert tab.faults == []
