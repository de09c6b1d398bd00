import os
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.hosts.desktop import AWKWARD_FOLDER, require
from tests.systems import WINDOWS, windows_lacks
from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.hosts.installation import own_command
from upkin.hosts.registry import galleries, watched_folders
from upkin.setup import installer
from upkin.setup.installer import setup_named

GEEQIERC = """<!-- Geeqie's own -->
<gq>
    <global
        sidecar.ext = ".jpg;%raw;.xmp"
        metadata.save_in_image_file = "false"
        thumbnails.max_width = "96" >
        <filter>
            <file_type key = "jpeg" enabled = "true" extensions = ".jpg;.jpeg" \
description = "a > b" file_class = "1" writable = "true" allow_sidecar = "false" />
        </filter>
    </global>
</gq>
"""
DIGIKAMRC = """[Album Settings]
Album Monitoring=false
Font=96

[Database Settings]
Database Type=QSQLITE
"""
SETTINGS = {"geeqie": ("geeqie/geeqierc.xml", GEEQIERC), "digikam": ("digikamrc", DIGIKAMRC)}
MENUS = {"geeqie": ".config/geeqie/applications", "digikam": ".local/share/applications"}
each_host = pytest.mark.parametrize("host", SETTINGS)


def seed(config, host):
    name, text = SETTINGS[host]
    (config / name).parent.mkdir(parents=True, exist_ok=True)
    (config / name).write_text(text)
    return config / name


@each_host
@pytest.mark.parametrize("started_before", [False, True])
def test_installing_twice_and_uninstalling_leaves_everything_as_it_was(
    account, home, host, started_before
):
    if started_before:
        seed(account.config, host)
    before = account.files()
    first = account.upkin("install", host, "--folder", account.home)
    installed = account.files()
    touched = [path for path, content in installed.items() if content != before.get(path)]
    assert all(str(path) in first.said for path in touched), "it names every file it touched"
    assert "as they should be" in account.upkin("install", host).said
    assert account.files() == installed
    assert watched_folders() == [account.home]
    assert [catalogue.name for catalogue in galleries()] == [host]

    assert account.upkin("uninstall", host).status == 0
    assert account.files() == before
    assert list(home.iterdir()) == []
    assert galleries() == []
    assert "not installed" in account.upkin("uninstall", host).said


def test_uninstalling_keeps_what_the_user_changed_since(account):
    path = seed(account.config, "geeqie")
    account.upkin("install", "geeqie")
    assert path.with_name(f"{path.name}.upkin-backup").read_text() == GEEQIERC
    path.write_text(path.read_text().replace("96", "128").replace(".jpg;%raw;", ".jpg;"))
    account.upkin("uninstall", "geeqie")
    left = path.read_text()
    kept = {"global/thumbnails.max_width": "128", "jpeg/writable": "true"}
    assert {key: setup_named("geeqie").read_setting(left, key) for key in kept} == kept
    assert ".png" in left


def test_a_running_hosts_settings_are_left_alone(account, tmp_path):
    host = "geeqie"
    seed(account.config, host)
    before = account.files()
    with account.running(host):
        assert "is running" in account.upkin("install", host).said
        assert account.files() == before
    with account.running(host, XDG_CONFIG_HOME=str(tmp_path / "another")):
        assert account.upkin("install", host).status == 0
    with account.running(host):
        assert account.upkin("install", host).status == 0, "no setting has to change"
        assert "is running" in account.upkin("uninstall", host).said


def test_a_digikam_started_with_another_settings_file_counts_only_for_that(account, tmp_path):
    digikam = setup_named("digikam").application
    with account.running("digikam", f"--config={tmp_path}/digikamrc"):
        assert digikam.running(tmp_path)
        assert not digikam.running(account.config)


@each_host
def test_a_rename_in_the_manifest_replaces_the_entry(account, host):
    if WINDOWS and host == "digikam":
        pytest.skip("Windows has no menu entries in digiKam")
    manifest = load_manifest()
    installer.install(setup_named(host), manifest)
    renamed = replace(manifest.actions[0], id="find-kin", label="Find kin")
    installer.install(setup_named(host), replace(manifest, actions=(renamed,)))
    (entry,) = (account.home / MENUS[host]).glob("*.desktop")
    assert "Name=Find kin" in entry.read_text()
    assert " find-kin %F" in entry.read_text()
    doctor = account.upkin("doctor")
    assert doctor.status == 1
    assert "upkin-find-similar.desktop is missing" in doctor.said


def test_the_manifests_hooks_decide_whether_the_watcher_is_needed(account, monkeypatch):
    geeqie, manifest = setup_named("geeqie"), load_manifest()
    with pytest.raises(UpkinError, match="post-import-film"):
        installer.install(geeqie, replace(manifest, hooks={"geeqie": ["post-import-film"]}))
    monkeypatch.setattr("upkin.hosts.registry.load_manifest", lambda: replace(manifest, hooks={}))
    account.upkin("install", "geeqie", "--folder", account.home)
    assert watched_folders() == []
    assert not (account.config / "autostart").exists()


@each_host
@windows_lacks("Flatpak")
def test_a_flatpak_in_use_is_found_and_reaches_out_of_its_sandbox(account, host):
    application = {"geeqie": "org.geeqie.Geeqie", "digikam": "org.kde.digikam"}[host]
    sandbox = account.home / ".var/app" / application
    seed(sandbox / "config", host)
    said = account.upkin("install", host).said
    assert f"--talk-name=org.freedesktop.Flatpak {application}" in said
    (launcher,) = sandbox.glob("**/applications/*.sh")
    assert "\nflatpak-spawn --host env " in launcher.read_text()


@pytest.mark.parametrize(
    ("platform", "place"), [("darwin", "Library/Preferences"), ("win32", "AppData/Local")]
)
def test_digikams_place_on_other_systems(account, monkeypatch, platform, place):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.delenv("LOCALAPPDATA", raising=False)
    assert setup_named("digikam").application.find_config() == account.home / place


def test_moving_to_another_configuration_clears_the_first(account, tmp_path):
    account.upkin("install", "geeqie", "--folder", account.home)
    account.upkin("install", "geeqie", "--config-dir", tmp_path / "other")
    assert not (account.config / "geeqie").exists()
    assert (tmp_path / "other/applications/upkin-find-similar.desktop").exists()
    assert watched_folders() == [account.home]


def test_the_service_stays_until_the_last_host_that_needs_it_goes(account, home):
    for host in SETTINGS:
        account.upkin("install", host, "--folder", account.home)
    account.upkin("uninstall", "geeqie")
    assert list(home.glob("service/*") if WINDOWS else account.config.glob("autostart/*"))
    account.upkin("uninstall", "digikam")
    assert (account.files(), list(home.glob("service/*"))) == ({}, [])


def test_a_model_that_cannot_be_fetched_is_a_note(account, monkeypatch):
    def offline(*_):
        raise UpkinError("Cannot download the model.")

    monkeypatch.setattr("upkin.orientation.engines.prepare_engine", offline)
    done = account.upkin("install", "geeqie")
    assert (done.status, "Cannot download" in done.said) == (0, True)


@pytest.mark.parametrize("arguments", [["gimp"], ["geeqie", "--folder", "missing"]])
def test_a_mistake_changes_nothing(account, arguments):
    assert account.upkin("install", *arguments).status == 2
    assert account.files() == {}


@each_host
def test_entries_are_valid_and_run_this_upkin_from_anywhere(account, monkeypatch, tmp_path, host):
    require("desktop-file-validate")
    awkward = tmp_path / f"{AWKWARD_FOLDER} 100%"
    for variable in ("UPKIN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(awkward))
    account.upkin("install", host)
    entries = list(awkward.rglob("*.desktop"))
    assert len(entries) == len(load_manifest().actions_in(host)) + 2  # the service and the launcher
    subprocess.run(["desktop-file-validate", *entries], check=True)

    (awkward / "settings.toml").write_text("engine = 7\n")
    (tmp_path / "click.py").write_text("raise SystemExit(9)\n")
    (launcher,) = awkward.rglob("*.sh")
    bare = {"PATH": os.environ["PATH"], "HOME": str(account.home)}
    command = ["sh", launcher, "turn-upright", "-a.jpg"]
    assert subprocess.run(command, env=bare, cwd=tmp_path, capture_output=True).returncode == 2
    (told,) = account.calls("notify-send")
    assert "`engine` is 7" in told


@windows_lacks("shell for the launcher")
def test_a_python_that_is_gone_is_told_by_the_menu_and_by_doctor(account, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "moved/python"))
        account.upkin("install", "geeqie")
    launcher = account.home / MENUS["geeqie"] / "upkin-geeqie.sh"
    subprocess.run(["sh", launcher, "find-similar", "a.jpg"], capture_output=True)
    assert "upkin install geeqie" in account.calls("notify-send")[0]
    assert "moved/python, which is gone" in account.upkin("doctor").said
    account.upkin("install", "geeqie")
    assert "is gone" not in account.upkin("doctor").said


def test_upkin_home_reaches_the_command_on_windows_too(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        command = own_command()
    (home / "settings.toml").write_text("engine = 7\n")
    monkeypatch.delenv("UPKIN_HOME")
    done = subprocess.run([*command, "orient", home], capture_output=True, text=True)
    assert str(home / "settings.toml") in done.stderr


def test_listing_the_hosts_imports_nothing_slow():
    slow = ["numpy", "psutil", "rich", "xml", "exiv2", "subprocess"]
    code = "import sys, upkin.hosts.registry as r; r.galleries(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(slow) & set(loaded)
