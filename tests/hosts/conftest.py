import pytest


@pytest.fixture
def account(tmp_path, monkeypatch):
    from tests.hosts.account import Account

    return Account(tmp_path, monkeypatch)
