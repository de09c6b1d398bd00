import pytest

from tests.review.visitor import Client, Tab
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


@pytest.fixture
def tab(chromium, server):
    """No test may leave a script error, a breach of the page's policy, or a request elsewhere."""
    tab = Tab(chromium.new_page(), server.address)
    yield tab
    for page in chromium.pages:
        page.close()
    assert tab.faults == []
