import pytest


@pytest.fixture
def digikam(account, album, monkeypatch):
    from tests.hosts.digikam.stand_in import StandIn

    monkeypatch.setattr("upkin.hosts.digikam.adapter._BETWEEN_TRIES", 0)
    stand_in = StandIn(account.config, album.folder)
    yield stand_in
    stand_in.database.close()
