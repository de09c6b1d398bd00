import pytest


@pytest.fixture
def digikam(account, album):
    from tests.hosts.digikam.stand_in import StandIn

    stand_in = StandIn(account.config, album.folder)
    yield stand_in
    stand_in.database.close()
