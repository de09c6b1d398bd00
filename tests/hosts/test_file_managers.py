"""File managers and the launcher: what is written, and that it all goes again."""

import plistlib
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.hosts.desktop import require
from upkin.core.manifest import load_manifest
from upkin.hosts.desktop.launcher import LAUNCHER
from upkin.hosts.installation import load_installation

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="is about Linux and macOS")

FILE_MANAGERS = ("nautilus", "dolphin", "thunar", "gthumb")
OWN_ACTION = """<?xml version="1.0" encoding="UTF-8"?>
<actions><!-- mine --><action><name>Zählen</name><unique-id>1-1</unique-id><command>wc %f</command>
</action></actions>"""


@pytest.mark.parametrize("name", FILE_MANAGERS)
def test_every_action_is_offered_and_uninstall_leaves_nothing(account, name):
    assert account.upkin("install", name).status == 0
    written = b"".join(str(path).encode() + data for path, data in account.files().items())
    assert all(action.label.encode() in written for action in load_manifest().actions_in(name))
    assert account.upkin("doctor").status == 0
    account.upkin("uninstall", name)
    assert account.files() == {}


def test_the_users_own_actions_stay_even_when_added_meanwhile(account):
    actions = account.config / "Thunar/uca.xml"
    actions.parent.mkdir(parents=True)
    actions.write_text(OWN_ACTION)
    account.upkin("install", "thunar")
    account.upkin("uninstall", "thunar")
    assert actions.read_text() == OWN_ACTION

    account.upkin("install", "thunar")
    later = "<action><name>Later</name></action></actions>"
    actions.write_text(actions.read_text().replace("</actions>", later))
    account.upkin("uninstall", "thunar")
    assert [name.text for name in ElementTree.parse(actions).iter("name")] == ["Zählen", "Later"]


def test_a_first_list_does_not_hide_the_systems_actions(account, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path))
    (tmp_path / "Thunar").mkdir()
    (tmp_path / "Thunar/uca.xml").write_text(OWN_ACTION)
    account.upkin("install", "thunar")
    assert "Zählen" in (account.config / "Thunar/uca.xml").read_text()


def test_a_broken_list_is_named_and_left_alone(account):
    scripts = account.config / "gthumb/scripts.xml"
    scripts.parent.mkdir(parents=True)
    scripts.write_text("<scripts>")
    done = account.upkin("install", "gthumb")
    assert (done.status, "not valid XML" in done.said) == (2, True)
    assert account.files() == {scripts: b"<scripts>"}


def test_doctor_notices_a_script_that_cannot_be_run(account):
    account.upkin("install", "nautilus")
    next(account.home.rglob("Turn upright")).chmod(0o644)
    assert "is not executable" in account.upkin("doctor").said


def test_the_launcher_stays_until_the_last_host_goes(account):
    require("desktop-file-validate")
    entry = account.home / ".local/share/applications/upkin.desktop"
    account.upkin("install", "nautilus")
    account.upkin("install", "dolphin")
    account.upkin("uninstall", "nautilus")
    subprocess.run(["desktop-file-validate", entry], check=True)
    assert "review --background" in entry.read_text()
    account.upkin("uninstall", "dolphin")
    assert not entry.exists()


def test_on_macos_the_launcher_is_an_application(account, monkeypatch):
    account.upkin("install", "launcher")
    monkeypatch.setattr(sys, "platform", "darwin")
    files = LAUNCHER.files(load_installation("launcher"), load_manifest())
    by_name = {path.name: data for path, data in files.items()}
    program = plistlib.loads(by_name["Info.plist"])["CFBundleExecutable"]
    assert by_name[program].startswith(b"#!/bin/sh\nexec ")


def test_without_a_name_install_offers_what_it_finds(account, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name in ("thunar", "gthumb") and name)
    refused = account.upkin("install")
    assert (refused.status, "`upkin install thunar`" in refused.said) == (2, True)
    assert account.files() == {}
    assert "Found Thunar, gThumb." in account.upkin("install", "--yes").said
    assert all(map(load_installation, ("thunar", "gthumb", "launcher")))


def test_a_turn_from_a_file_manager_says_where_it_went_and_a_folder_gets_no_guesses(album, account):
    album.add("sure.jpg", 1, 90)
    album.add("doubtful.jpg", 2, 90, doubtful=True)
    done = account.upkin("action", "turn-upright", "--host", "thunar", album.folder / "sure.jpg")
    assert "in a sidecar" in done.said
    account.upkin("action", "turn-upright", "--host", "thunar", album.folder)
    assert (album.orientation("sure.jpg"), album.orientation("doubtful.jpg")) == (6, None)
