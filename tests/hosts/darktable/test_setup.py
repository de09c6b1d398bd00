import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.hosts.darktable.stand_in import AS_EXIF, StandIn
from tests.hosts.desktop import AWKWARD_FOLDER, require
from tests.systems import windows_lacks
from upkin.core.manifest import load_manifest
from upkin.hosts.darktable import luarc, mailbox
from upkin.hosts.darktable.cleanup import leave_cleanup_script
from upkin.hosts.darktable.script import SOURCES, script_files
from upkin.hosts.darktable.setup import DarktableSetup
from upkin.library.photo import Change
from upkin.setup import installer


def lua(code, folder, given=b""):
    require("lua5.4")
    done = subprocess.run(["lua5.4", "-e", code], cwd=folder, input=given, capture_output=True)
    assert not done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "text", ["", "x", "x\n", "x\r\ny\r\n", "x\r\ny", '-- require "upkin/main"\n']
)
def test_luarc_comes_back_as_it_was(text):
    loading = luarc.with_module(text, "upkin/main")
    assert luarc.loads(loading, "upkin/main") and not luarc.loads(text, "upkin/main")
    assert luarc.with_module(loading, "upkin/main") == loading
    assert luarc.without_module(loading, "upkin/main") == text


def test_installing_twice_changes_nothing_and_uninstalling_restores_all():
    darktable, host = StandIn(installed=False), DarktableSetup()
    (darktable.config / "luarc").write_text('require "tools/script_manager"\n')
    settings = darktable.config / "darktablerc"
    installer.install(host, load_manifest())
    assert installer.install(host, load_manifest()) == []
    settings.write_text("a=1\nlua/upkin/matches=3\nlua/upkins/x=2\n")
    installer.uninstall(host)
    assert (darktable.config / "luarc").read_text() == 'require "tools/script_manager"\n'
    assert settings.read_text() == "a=1\nlua/upkins/x=2\n"
    assert not (darktable.config / "lua").exists()
    assert not darktable.sql("SELECT name FROM data.sqlite_master WHERE type = 'trigger'")


def test_a_library_can_be_named(tmp_path):
    darktable = StandIn(installed=False, library=tmp_path / "travel.db")
    darktable.add(tmp_path.resolve() / "a.jpg")
    installer.install(DarktableSetup(), load_manifest(), library=darktable.library)
    assert set(darktable.catalogue().records(str(tmp_path.resolve()))) == {"a.jpg"}


@windows_lacks("names with any bytes")
def test_the_manifest_and_any_path_reach_the_script_and_its_shell_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("UPKIN_HOME", str(tmp_path / f"{AWKWARD_FOLDER}\n$(touch x)\\"))
    mailbox.create()
    manifest = load_manifest()
    label = 'Kin "of" \\ ]] é'
    manifest = replace(
        manifest,
        hooks={"darktable": ["post-import-film"]},
        actions=(replace(manifest.actions[0], label=label),),
    )
    files = script_files(tmp_path, ["printf", "%s|"], manifest)
    (tmp_path / "declared.lua").write_bytes(files[tmp_path / "lua/upkin/declared.lua"])
    code = (
        "local d = require 'declared' os.execute(d.lanes.action.shell)"
        " io.write(d.actions[1].label, '|', table.concat(d.hooks), '|')"
        " io.write(io.open(d.lanes.action.log):read 'a')"
    )
    ask = mailbox.folder() / "action.ask"
    assert os.fsdecode(lua(code, tmp_path)) == f"{label}|post-import-film|darktable|{ask}|"


@windows_lacks("names with any bytes")
def test_any_bytes_cross_from_python_to_lua_and_back():
    fields = [os.fsdecode(bytes(range(256))), "", "%0A%", "é\t图\r\n", ""]
    code = "local l = require 'lines' local f = l.split(io.read()) f[#f + 1] = #f[1]"
    echoed = lua(f"{code} io.write(l.join(f))", SOURCES, mailbox.join_line(*fields))
    assert mailbox.split_line(echoed) == [*fields, "256"]


@pytest.mark.parametrize("installed_again", [False, True])
def test_the_cleanup_script_names_our_tags_and_turns_only(installed_again):
    darktable, photo = StandIn(installed=False), Path(os.path.realpath("/nowhere/a.jpg"))
    image = darktable.add(photo)
    darktable.attach(image, "family")
    assert leave_cleanup_script(None, {photo: Change(add=("Upkin|Turn|Left",))}) == []
    darktable.attach(image, "Upkin|Copies|1")
    assert leave_cleanup_script(None, {photo: Change(turns=True)})
    if installed_again:
        installer.install(DarktableSetup(), load_manifest())
    orders = (darktable.config / "lua/upkin_cleanup/orders.txt").read_bytes().splitlines()
    expected = [["change", str(image), str(photo.parent), "a.jpg", AS_EXIF]]
    expected += [] if installed_again else [["delete", "Upkin|Copies|1"]]
    assert [mailbox.split_line(line) for line in orders] == expected
