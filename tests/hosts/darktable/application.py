"""The real darktable on a private desktop, driven through its D-Bus service.

UPKIN_TEST_DARKTABLE may name a folder with another `darktable` and `darktable-cli`.
"""

import os
import re
import shutil
from pathlib import Path

from PIL import Image

from tests.hosts.desktop import require, wait_for
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.installation import Installation

SETTINGS = {
    "show_splash_screen": "FALSE",
    "plugins/lighttable/style/applymode": "1",  # overwrite, which must not apply to our turns
    "ui_last/grouping": "TRUE",
    "lua/_scripts_install/dont_show": "TRUE",
}
KEYS = {
    "lua/Upkin: Find similar": "F6",
    "lua/Upkin: Turn upright": "F7",
    "lua/Upkin: Undo turn": "F8",
    "lua/Upkin: Show copies": "F3",
    "lua/Upkin: Set spare copies aside": "F4",
    "lua/Upkin: Split into photos": "F10",
    "lua/Upkin: Group scenes": "F2",
    "lua/Upkin: Open Upkin": "F5",
    "lua/Upkin: Leave as it is": "F12",
    "lib/image/rotate selected images 90 degrees CW": "F9",
}
PANEL = """
local _, messages, results = table.unpack(require("upkin/panel").parts)
local texts = {}
pcall(function() -- the script may be taking a row away just now
  for i = 1, #messages do texts[#texts + 1] = i == 1 and messages[i].text or nil end
  for i = 1, #results do texts[#texts + 1] = results[i].label end
end)
return table.concat(texts, "\\n")
"""


def program(name):
    return os.path.join(os.environ.get("UPKIN_TEST_DARKTABLE", ""), name)


def literal(text):
    return '"' + "".join(f"\\{byte:03d}" for byte in os.fsencode(text)) + '"'


def without_script_installer(folder):
    """Options that start darktable with its data linked into `folder`, less that part of luarc.

    It makes a widget at once, which hangs darktable whenever Lua is up before the event loop is.
    """
    installed = Path(shutil.which(program("darktable"))).resolve().parents[1] / "share/darktable"
    if not installed.is_dir():
        return []
    folder.mkdir()
    for entry in installed.iterdir():
        if entry.name == "luarc":
            (folder / "luarc").write_text(entry.read_text().partition("-- script installer")[0])
        else:
            (folder / entry.name).symlink_to(entry)
    return ["--datadir", folder]


class Application:
    def __init__(self, desktop):
        require(program("darktable"), program("darktable-cli"), "dbus-send")
        self.desktop = desktop
        self.config = desktop.home / ".config/darktable"
        self.config.mkdir(parents=True)
        lines = [f"{key}={value}\n" for key, value in SETTINGS.items()]
        (self.config / "darktablerc").write_text("".join(lines))
        self.catalogue = Darktable(Installation("darktable", self.config))
        self._options = without_script_installer(desktop.folder / "darktable data")
        self._process = None
        desktop.xdotool("mousemove", 0, 0)  # a shortcut acts on the photo under the pointer
        desktop.env.pop("OMP_NUM_THREADS", None)  # with it, darktable 5 exports half a picture

    def start(self, *arguments):
        shortcuts = [f"{key}={action}\n" for action, key in KEYS.items()]
        (self.config / "shortcutsrc").write_text("".join(shortcuts))
        self._process = self.desktop.start(
            program("darktable"), "--disable-opencl", "-d", "lua", *self._options, *arguments
        )
        # darktable 5 never answers a call that comes before its Lua has started.
        wait_for(lambda: self._call("Lua", "string:return 'up'", check=False), "Lua")
        if (self.config / "lua/upkin").exists():
            # The script waits for a sign of the user.
            code = "dt.gui.selection {} return tostring(require('upkin/panel').registered)"
            wait_for(lambda: self.lua(code) == "true", "Upkin's panel")

    def quit(self):
        wait_for(self.catalogue.database.is_calm, "darktable to finish its thumbnails")
        self._call("Quit", check=False)
        status = self._process.wait(60)
        assert status == 0, f"darktable ended with status {status}"
        self.desktop.stop(self._process)
        log = self.desktop.log("darktable").read_text(errors="replace")
        assert not re.search(r"LUA ERROR(?! : cannot open .*luarc)|database is locked", log), log

    def lua(self, code):
        return self._call("Lua", f"string:local dt = require 'darktable' {code}")

    def id(self, photo):
        return self.catalogue.versions(photo)[0].id

    def image(self, photo):
        """A Lua expression for it."""
        return f"dt.database.get_image({self.id(photo)})"

    def add(self, path):
        self.lua(f"dt.database.import({literal(path)})")

    def select(self, *photos):
        self.lua(f"dt.gui.selection {{ {', '.join(map(self.image, photos))} }}")

    def press(self, action):
        """The key that is the action's shortcut."""
        self.desktop.xdotool("key", KEYS[action])

    def panel(self):
        """The texts in Upkin's panel, below its buttons."""
        return self.lua(PANEL).splitlines()

    def tags(self, photo):
        return set(versions[0].tags) if (versions := self.catalogue.versions(photo)) else set()

    def orientation(self, photo):
        return self.catalogue.versions(photo)[0].orientation

    def collection(self):
        code = "local ids = {} for i, each in ipairs(dt.collection) do ids[i] = each.id end"
        return {int(each) for each in self.lua(f"{code} return table.concat(ids, ' ')").split()}

    def rows(self, sql, *parameters):
        def query(connection):
            return connection.execute(sql, parameters).fetchall()

        return self.catalogue.database.read(query)

    def wait_until_idle(self):
        busy = (
            "local talk = require 'upkin/conversation' dt.control.sleep(300)"
            " return tostring(talk.is_running('action') or talk.is_running('background'))"
        )
        wait_for(lambda: self.lua(busy) == "false", "Upkin to finish")

    def export(self, folder, *photos):
        """With darktable closed: each photo as its sidecar has it."""
        inputs = [word for photo in photos for word in ("--import", photo)]
        self.desktop.run(
            *(program("darktable-cli"), *inputs, f"{folder}/$(FILE_NAME)", "--out-ext", "jpg"),
            *("--width", "256", "--height", "256", "--hq", "false", "--core", "--disable-opencl"),
        )
        return {photo: Image.open(Path(folder, photo.stem + ".jpg")) for photo in photos}

    def _call(self, method, *arguments, check=True):
        patience = 120_000 if check else 2000
        return self.desktop.run(
            *("dbus-send", "--session", "--print-reply=literal", f"--reply-timeout={patience}"),
            *("--dest=org.darktable.service", "/darktable"),
            *(f"org.darktable.service.Remote.{method}", *arguments),
            check=check,
        ).strip()
