import json

import pytest

from tests.systems import windows_lacks
from upkin.library.storage import open_storage
from upkin.library.watcher_lock import sole_watcher


@pytest.fixture
def installed(account, home):
    (home / "settings.toml").write_text('engine = "classic"\n')
    (account.home / "Pictures").mkdir()
    account.upkin("install", "geeqie")
    with open_storage():
        pass
    return account


def faults(account):
    done = account.upkin("doctor", "--json")
    found = [f for f in map(json.loads, done.said.splitlines()) if f["level"] == "fault"]
    assert done.status == bool(found)
    return [f"{finding['text']} {finding['remedy']}" for finding in found]


def test_all_is_well_once_the_watcher_runs(installed):
    (fault,) = faults(installed)
    assert "not running" in fault
    with sole_watcher():
        assert faults(installed) == []


@pytest.mark.parametrize(
    ("place", "content", "told"),
    [
        ("{state}/settings.toml", "machtes = 3", "Did you mean `matches`"),
        ("{state}/settings.toml", 'folders = ["~/no such"]', "no such is missing"),
        ("{state}/index.db", "rubbish" * 999, "Delete it and scan again"),
        ("{state}/journal.db", "rubbish" * 999, "restores it from its backup"),
        ("{state}/hosts/geeqie.json", "{", "upkin install geeqie"),
        ("{geeqie}/applications/upkin-undo-turn.desktop", "", "is out of date"),
        ("{geeqie}/geeqierc.xml", "<gq><global></global></gq>", "geeqierc.xml"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_fault_is_named_and_left_as_it_is(installed, home, place, content, told):
    path = home / place.format(state=home, geeqie=installed.config / "geeqie")
    path.write_text(content)
    with sole_watcher():
        (fault,) = faults(installed)
    assert told in fault
    assert path.read_text() == content


def test_a_missing_import_folder_is_a_fault(installed):
    (installed.home / "Pictures").rmdir()
    assert "Pictures is missing" in faults(installed)[0]


def test_a_model_that_is_not_there_is_not_fetched(account, tmp_path):
    assert "The next scan fetches it" in account.upkin("doctor").said
    assert not (tmp_path / "cache").exists()


def test_it_says_that_darktable_wins_where_two_hosts_share_photos(installed):
    shared = installed.home / "Pictures/raw"
    shared.mkdir()
    assert "wins" not in installed.upkin("doctor").said
    installed.upkin("install", "darktable", "--folder", shared)
    assert f"as in {shared}. darktable wins" in installed.upkin("doctor").said


@windows_lacks("menu entries in digiKam")
def test_an_entry_that_became_the_default_viewer_is_a_fault(installed):
    installed.upkin("install", "digikam")
    installed.stand_in("xdg-mime", "echo upkin-find-similar.desktop")
    assert "A double click" in faults(installed)[0]
