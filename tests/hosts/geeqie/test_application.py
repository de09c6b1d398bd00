"""Upkin in the real Geeqie, driven through its right-click menu."""

import json
import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests import pages
from tests.hosts.desktop import AWKWARD_FOLDER, Desktop, require, save_sideways, wait_for
from upkin.core.manifest import load_manifest

pytestmark = pytest.mark.host

ENTRIES = sorted(action.label for action in load_manifest().actions_in("geeqie"))
FIRST_ROW, ROW_HEIGHT = 233, 23
COMMENT = (492, 452, 560, 470)
PHOTOS = {
    "a.jpg": "coffee",
    "b.png": "chelsea",
    "c.jpg": "astronaut",
    'd "-$(x)" 图.jpg': "camera",
}


class Geeqie:
    def __init__(self, desktop, folder, sidebar=False):
        self.desktop, self.folder, self.sidebar = desktop, folder, sidebar
        self.process = desktop.start("geeqie", str(folder))
        self.window = desktop.window(r"a\.jpg.* Geeqie")
        desktop.xdotool("windowmove", self.window, 0, 0, "windowsize", self.window, 1270, 750)

    def choose(self, entry, rows):
        xdotool = self.desktop.xdotool
        xdotool("windowactivate", "--sync", self.window)
        time.sleep(0.6)  # or Geeqie takes this click and an earlier one for a double click
        for row in reversed(rows):
            held = [] if row == rows[-1] else ["keydown", "ctrl"]
            xdotool(
                "mousemove", 80, FIRST_ROW + row * ROW_HEIGHT, *held, "click", 1, "keyup", "ctrl"
            )
            time.sleep(0.6)
        self.desktop.open_submenu("geeqie", "p")
        xdotool("key", "Home", *["Down"] * ENTRIES.index(entry), "Return")

    def toggle_sidebar(self):
        self.desktop.xdotool("windowactivate", "--sync", self.window, "key", "ctrl+k", "sleep", 1)
        self.sidebar = not self.sidebar

    def enter_comment_and_turn(self, text, row):
        xdotool = self.desktop.xdotool
        xdotool("windowactivate", "--sync", self.window, "mousemove", 700, 500, "click", 1)
        xdotool("type", text)
        xdotool("mousemove", 80, FIRST_ROW + row * ROW_HEIGHT, "click", 1, "sleep", 0.5)
        xdotool("key", "bracketright", "sleep", 0.5, "key", "ctrl+s")
        xdotool("windowactivate", "--sync", self.desktop.window("Write metadata"), "key", "Return")

    def comment(self):
        """The first line of the sidebar's comment, as black and white pixels."""
        return np.asarray(self.desktop.screenshot().crop(COMMENT).convert("L")) < 128

    def picture(self):
        """The photo in the image pane, cut out of the plain background."""
        area = (241, 30, 488, 715) if self.sidebar else (260, 30, 1260, 715)
        pane = np.asarray(self.desktop.screenshot().crop(area).convert("RGB"))
        rows, columns = np.nonzero((pane != pane[0, 0]).any(axis=2))
        if not rows.size:
            return Image.new("RGB", (1, 1))
        return Image.fromarray(pane[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1])

    def shows(self, image):
        shown, wanted = (
            np.asarray(i.convert("L").resize((16, 16)), int) for i in (self.picture(), image)
        )
        return np.abs(shown - wanted).mean() < 6

    def lists(self, image, row):
        """Whether a click on that row shows it, once the list has been refreshed."""
        place = ("mousemove", 80, FIRST_ROW + row * ROW_HEIGHT)
        self.desktop.xdotool("key", "r", "sleep", 0.3, *place, "click", 1, "sleep", 0.6)
        return self.shows(image)

    def close(self):
        self.desktop.run("geeqie", "--remote", "--quit", check=False)
        self.process.wait(60)


def hide_other_programs(applications):
    """Override the system's entries, so that the list of plugins has only ours."""
    applications.mkdir(parents=True)
    for pattern in ("applications/*.desktop", "geeqie/applications/*.desktop"):
        for entry in Path("/usr/share").glob(pattern):
            (applications / entry.name).write_text("[Desktop Entry]\nType=Application\nHidden=true")


def sidecar_text(photo):
    sidecar = Path(f"{photo}.xmp")
    return sidecar.read_text() if sidecar.exists() else ""


def test_from_install_before_its_first_start_to_uninstall(tmp_path):
    require("geeqie")
    with Desktop(tmp_path) as desktop:
        notifications, next_page = desktop.recorder("notify-send"), desktop.browser()
        config, folder = desktop.home / ".config/geeqie", desktop.home / AWKWARD_FOLDER
        folder.mkdir()
        hide_other_programs(config / "applications")
        desktop.upkin("install", "geeqie", "--folder", folder)
        watcher = desktop.start_service()
        photos = [save_sideways(sample, folder / name) for name, sample in PHOTOS.items()]
        copy = save_sideways("coffee", folder / "e.jpg", (400, 400))
        wait_for(lambda: "Upkin|Copies|" in sidecar_text(copy), "the watcher's tags")
        wait_for(lambda: all("Upkin|Turn|Right" in sidecar_text(p) for p in photos), "the tags")
        assert "ok    Geeqie is set up" in desktop.upkin("doctor")
        desktop.stop(watcher)

        geeqie = Geeqie(desktop, folder)
        sideways = [Image.open(photo).copy() for photo in photos]
        upright = [image.rotate(-90, expand=True) for image in sideways]
        wait_for(lambda: geeqie.shows(sideways[0]), "the first photo")
        geeqie.choose("Turn upright", rows=[0, 1])
        wait_for(lambda: geeqie.shows(upright[0]), "the JPEG to turn")
        desktop.xdotool("mousemove", 80, FIRST_ROW + ROW_HEIGHT, "click", 1)
        wait_for(lambda: geeqie.shows(upright[1]), "the PNG to turn")
        assert ["Upkin|Turn" in sidecar_text(p) for p in photos] == [False, False, True, True]
        geeqie.toggle_sidebar()
        geeqie.choose("Undo turn", rows=[1])
        wait_for(lambda: geeqie.shows(sideways[1]), "the PNG to turn back")
        geeqie.choose("Turn upright", rows=[1])
        wait_for(lambda: geeqie.shows(upright[1]), "the PNG to turn although it was declined")
        assert notifications() == []
        geeqie.choose("Leave as it is", rows=[3])
        wait_for(notifications, "a notification")
        assert not sidecar_text(photos[3])
        geeqie.choose("Turn upright", rows=[0])
        assert wait_for(lambda: notifications()[1:], "a notification")[0].startswith(
            "Nothing was turned"
        )

        wait_for(lambda: geeqie.shows(upright[0]), "Geeqie to be at rest")
        geeqie.choose("Find similar", rows=[0])
        window = desktop.window("Similar to a.jpg - Collection")
        wait_for(lambda: desktop.xdotool("getactivewindow") == window, "the collection on top")
        ranked = json.loads(desktop.upkin("similar", photos[0], "--json"))["matches"]
        assert ranked[0]["path"] == str(copy)
        assert walk_through(desktop, window, len(ranked) + 1) == [
            str(photos[0]),
            *(match["path"] for match in ranked),
        ]

        desktop.xdotool("windowactivate", "--sync", window, "key", "ctrl+w")
        desktop.run("geeqie", "--remote", f"--file:{copy}")
        wait_for(lambda: geeqie.shows(sideways[0]), "the copy")
        geeqie.choose("Show copies", rows=[4])
        window = desktop.window("Copies of e.jpg - Collection")
        assert walk_through(desktop, window, 2) == [str(photos[0]), str(copy)]
        desktop.xdotool("windowactivate", "--sync", window, "key", "ctrl+w")
        desktop.run("geeqie", "--remote", f"--file:{copy}")
        geeqie.choose("Set spare copies aside", rows=[4])
        wait_for(lambda: "once more" in notifications()[-1], "the question")
        assert copy.exists()
        geeqie.choose("Set spare copies aside", rows=[4])
        wait_for(lambda: not copy.exists(), "the copy to be set aside")

        geeqie.choose("Open Upkin", rows=[0])
        assert next_page()[0] == "Overview"

        (page := pages.scan()[0]).save(folder / "f.jpg", quality=95)
        wait_for(lambda: geeqie.lists(page, row=4), "the page")
        geeqie.choose("Split into photos", rows=[4])
        wait_for(lambda: notifications()[-1].startswith("Cut 3 photos out"), "the prints")
        first = Image.open(folder / "f-print-1.jpg")
        wait_for(lambda: geeqie.lists(first, row=4) or geeqie.lists(first, row=5), "a print")

        desktop.run("geeqie", "--remote", f"--file:{photos[2]}")
        wait_for(lambda: geeqie.shows(sideways[2]), "the third photo")
        geeqie.enter_comment_and_turn("Grandma's trip", row=2)
        wait_for(
            lambda: "trip" in sidecar_text(photos[2]) and geeqie.shows(upright[2]), "the edits"
        )
        comment = geeqie.comment()
        assert comment.any()

        desktop.upkin("uninstall", "geeqie", check=False)
        assert (config / "applications/upkin-find-similar.desktop").exists(), "Geeqie is running"
        geeqie.close()
        assert "are as they should be" in desktop.upkin("install", "geeqie")
        desktop.upkin("uninstall", "geeqie")
        assert not list(desktop.home.glob(".config/**/*upkin*"))
        geeqie = Geeqie(desktop, folder, sidebar=True)
        wait_for(lambda: geeqie.shows(upright[0]), "Upkin's turn to stay")
        desktop.xdotool("mousemove", 80, FIRST_ROW + 2 * ROW_HEIGHT, "click", 1)
        wait_for(lambda: geeqie.shows(upright[2]), "the user's turn to show without Upkin")
        wait_for(lambda: (geeqie.comment() == comment).all(), "the user's comment")


def walk_through(desktop, window, count):
    """The files behind the collection window's thumbnails, as Geeqie itself opens them."""

    def shown():
        told = desktop.run("geeqie", "--remote", "--tell")
        return "Collection:" in told and os.path.realpath(told.partition("    Collection:")[0])

    desktop.xdotool("mousemove", "--window", window, 75, 40, "click", "--repeat", 2, 1)
    paths = [wait_for(shown, "the first match")]
    while len(paths) < count:
        desktop.run("geeqie", "--remote", "--next")
        paths.append(shown())
    return paths
