"""The service's files, and what each manager is asked to do. No real manager is reached."""

import plistlib
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.hosts.account import Account
from tests.hosts.desktop import AWKWARD_FOLDER, require
from tests.systems import legal, windows_lacks
from upkin.core.settings import load_settings
from upkin.library.watcher_lock import sole_watcher
from upkin.setup.service.linux import Systemd
from upkin.setup.service.macos import Launchd
from upkin.setup.service.manager import service_name
from upkin.setup.service.windows import TaskScheduler


@pytest.fixture
def account(tmp_path, monkeypatch):
    monkeypatch.setenv("UPKIN_HOME", str(tmp_path / legal(f"{AWKWARD_FOLDER} <100%>")))
    return Account(tmp_path, monkeypatch)


@windows_lacks("systemd")
def test_with_systemd_it_is_enabled_started_and_removed(account):
    account.stand_in("systemctl")
    unit = Systemd().file
    assert account.upkin("service", "install", account.home, "--xmp").status == 0
    assert (load_settings().folders, load_settings().xmp) == ((account.home,), True)
    assert list(account.files()) == [unit]
    assert account.calls("systemctl")[-2:] == [
        f"--user enable {unit}",
        f"--user restart {unit.name}",
    ]
    assert account.upkin("service", "status").status == 1
    with sole_watcher():
        assert account.upkin("service", "status").status == 0
    account.upkin("service", "remove")
    assert f"--user disable --now {unit.name}" in account.calls("systemctl")
    assert account.files() == {}


def test_it_calls_the_watcher_running_only_once_it_is(account):
    account.stand_in("systemctl")
    assert "not running yet" in account.upkin("service", "install", account.home).said
    with sole_watcher():
        assert "The watcher is running" in account.upkin("service", "install").said


def test_systemd_accepts_the_unit(account):
    require("systemd-analyze")
    account.upkin("service", "install", account.home)

    def verify():
        command = ["systemd-analyze", "--user", "verify", Systemd().file]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, service_name() in done.stdout + done.stderr

    assert verify() == (0, False)
    Systemd().file.write_text(Systemd().file.read_text().replace("on-failure", "at-times"))
    assert verify() != (0, False), "the check can fail"


@windows_lacks("systemd")
def test_without_a_session_the_desktop_starts_it_until_there_is_one(account):
    assert "upkin watch --notify" in account.upkin("service", "install", account.home).said
    assert list(account.config.glob("autostart/upkin-*.desktop"))
    account.stand_in("systemctl")
    account.upkin("service", "install")
    assert list(account.files()) == [Systemd().file]


def test_a_managers_refusal_is_told(account):
    account.stand_in("systemctl", '[ "$2" != enable ] || { echo "Unit is masked" >&2; exit 1; }')
    account.stand_in("schtasks", "echo Unit is masked 1>&2 & exit 1")
    done = account.upkin("service", "install", account.home)
    assert (done.status, "Unit is masked" in done.said) == (2, True)


def test_with_nothing_to_watch_nothing_is_installed(account):
    assert "no folder to watch" in account.upkin("service", "install").said
    assert account.files() == {}


def test_each_upkin_home_has_its_own_service(account, monkeypatch):
    named = service_name()
    monkeypatch.delenv("UPKIN_HOME")
    assert service_name() == "upkin" != named


@windows_lacks("launchd")
def test_launchd(account):
    launchd = Launchd()
    agent = plistlib.loads(launchd.definition())
    assert (agent["Label"], agent["RunAtLoad"]) == (launchd.file.stem, True)
    assert agent["ProgramArguments"][2:] == [
        sys.executable,
        "-P",
        "-m",
        "upkin",
        "watch",
        "--notify",
    ]
    launchd.start(watching=False)
    assert [call.split()[0] for call in account.calls("launchctl")] == ["bootout", "bootstrap"]


def test_task_scheduler(account, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        task = ElementTree.fromstring(TaskScheduler().definition())
    assert task.findtext(".//{*}Command").endswith('pythonw.exe"')
    assert task.findtext(".//{*}Arguments").endswith(f'{legal("é <100%>")}" watch --notify')
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"
    TaskScheduler().start(watching=False)
    TaskScheduler().stop()
    verbs = [call.split()[0] for call in account.calls("schtasks")]
    assert verbs == ["/Create", "/Run", "/End", "/Delete"]
