"""Upkin in the real digiKam, judged by what digiKam's own database holds."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests import pages
from tests.hosts.darktable.application import Application
from tests.hosts.desktop import AWKWARD_FOLDER, Desktop, require, save_sideways, wait_for
from upkin.core.manifest import load_manifest
from upkin.hosts.digikam import holdings

pytestmark = pytest.mark.host

ENTRIES = [action.label for action in load_manifest().actions_in("digikam")]
AWKWARD_NAME = "é/-$(x) '图'.jpg"
FROM_THE_CAMERA = (
    "-XMP:Rating=0",
    "-AllDates=2020:01:02 03:04:05",
    "-XMP:CreateDate=2020:01:02 03:04:05",
    "-ImageDescription=Scan 12",
    "-XMP:Title=Untitled",
    "-GPSLatitude=10.5",
    "-GPSLatitudeRef=N",
    "-GPSLongitude=20.25",
    "-GPSLongitudeRef=W",
    "-IPTC:Keywords=Grandma",
)
# What digiKam, as it comes, writes to its database and to no file.
THE_USERS_WORK = """
UPDATE ImageInformation SET rating = 5, creationDate = '1975-06-01T12:00:00.000'
    WHERE imageid = {0};
UPDATE ImageComments SET comment = 'Ours, ' || type WHERE imageid = {0};
UPDATE ImagePositions SET latitude = '48,30.00000000S', latitudeNumber = -48.5 WHERE imageid = {0};
INSERT INTO Tags (pid, name) VALUES (0, 'Only here');
INSERT INTO ImageTags SELECT {0}, id FROM Tags WHERE name = 'Only here';
"""


class Digikam:
    def __init__(self, desktop):
        require("digikam", "exiftool")
        self.desktop = desktop
        self.collection = desktop.home / "Pictures"
        self.database = self.collection / "digikam4.db"
        self.folder = self.collection / AWKWARD_FOLDER
        self.folder.mkdir(parents=True)
        self.settings = desktop.home / ".config/digikamrc"
        # With no other program under Open With, it starts with ours.
        others = "".join(f"{entry.name};" for entry in Path("/usr/share/applications").iterdir())
        self.settings.parent.mkdir()
        self.settings.with_name("mimeapps.list").write_text(
            f"[Removed Associations]\nimage/jpeg={others}\n"
        )
        desktop.env["QTWEBENGINE_DISABLE_SANDBOX"] = "1"

    def start(self, assistant=False):
        desktop = self.desktop
        self.process = desktop.start("digikam")
        if assistant:
            wait_for(self.active_window, "the first-run assistant")

            def answered():
                desktop.xdotool("key", "alt+n", "sleep", 0.3, "key", "alt+f")
                return self.database.exists()

            wait_for(answered, "the assistant's last page")
        offer = desktop.window("Download required")
        desktop.xdotool("windowactivate", "--sync", offer, "key", "Escape")
        wait_for(lambda: not desktop.windows("Download required"), "the offer to close")
        self.window = wait_for(self.active_window, "digiKam")
        desktop.xdotool("windowmove", self.window, 0, 0, "windowsize", self.window, 1278, 770)

    def active_window(self):
        return self.desktop.xdotool("getactivewindow", check=False)

    def close(self):
        self.desktop.xdotool("windowactivate", "--sync", self.window, "key", "ctrl+q")
        self.process.wait(120)

    def select(self, position):
        xdotool = self.desktop.xdotool
        xdotool("windowactivate", "--sync", self.window, "mousemove", 140, 144, "click", 1)
        time.sleep(1.5)
        xdotool("mousemove", 525 + 168 * position, 318, "click", 1, "sleep", 0.6)

    def thumbnail(self, position):
        """The middle of it, small and grey."""
        x, y = 514 + 168 * position, 205
        middle = self.desktop.screenshot().crop((x - 45, y - 45, x + 45, y + 45))
        return np.asarray(middle.convert("L").reduce(10), float)

    def open_with(self, entry, position=0):
        self.select(position)
        self.desktop.open_submenu("digikam", "w")
        self.desktop.xdotool("key", "Home", *["Down"] * ENTRIES.index(entry), "Return")

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def alter(self, script):
        with closing(sqlite3.connect(self.database, timeout=60)) as connection:
            connection.executescript(script)

    def id_of(self, photo):
        rows = self.query("SELECT id FROM Images WHERE name = ? AND album", photo.name)
        return rows[0][0] if rows else 0

    def tags(self, photo):
        sql = """SELECT coalesce(parent.name || '/', '') || Tags.name FROM ImageTags
            JOIN Tags ON Tags.id = tagid LEFT JOIN Tags AS parent ON parent.id = Tags.pid
            WHERE imageid = ?"""
        return {tag for (tag,) in self.query(sql, self.id_of(photo)) if tag[0] != "_"}

    def orientation(self, photo):
        sql = "SELECT max(orientation, 1) FROM ImageInformation WHERE imageid = ?"
        return self.query(sql, self.id_of(photo))[0][0]

    def users_work(self, photo):
        sql = """SELECT rating, datetime(creationDate), latitudeNumber, longitudeNumber, comment
            FROM ImageInformation JOIN ImagePositions USING (imageid)
            JOIN ImageComments USING (imageid) WHERE imageid = ? ORDER BY comment"""
        return self.query(sql, self.id_of(photo))


def test_tags_and_turns_arrive_while_it_runs_and_cost_the_user_nothing(tmp_path):
    with Desktop(tmp_path) as desktop:
        digikam = Digikam(desktop)
        notifications, next_page = desktop.recorder("notify-send"), desktop.browser()
        rated = save_sideways("astronaut", digikam.folder / "a.jpg")
        desktop.run("exiftool", "-overwrite_original", *FROM_THE_CAMERA, rated)
        turned = save_sideways("coffee", digikam.folder / "b.jpg")
        declined = save_sideways("chelsea", digikam.folder / "c.jpg")
        copy = save_sideways("coffee", digikam.folder / "d.jpg", (400, 400))
        awkward = save_sideways("camera", digikam.folder / AWKWARD_NAME)
        digikam.start(assistant=True)
        wait_for(lambda: digikam.id_of(awkward), "digiKam's first scan")
        digikam.alter(THE_USERS_WORK.format(digikam.id_of(rated)))
        digikam.alter(
            f"UPDATE ImageInformation SET orientation = 6 WHERE imageid = {digikam.id_of(turned)}"
        )
        work = digikam.users_work(rated)
        assert [row[0] for row in work] == [5, 5]
        digikam.select(0)

        assert f"Watching {digikam.collection}" in desktop.upkin("install", "digikam")
        desktop.start_service()
        for photo in (rated, declined, awkward, copy):
            wait_for(lambda p=photo: "Turn/Right" in digikam.tags(p), f"the tag of {photo.name}")
        assert digikam.tags(rated) == {"Turn/Right", "Grandma", "Only here"}
        wait_for(lambda: digikam.tags(turned), "the tag of the turned photo")
        assert "Turn/Right" not in digikam.tags(turned)
        assert digikam.orientation(turned) == 6

        sideways = digikam.thumbnail(0)
        digikam.open_with("Turn upright")
        wait_for(lambda: digikam.orientation(rated) == 6, "the turn")
        assert digikam.tags(rated) == {"Grandma", "Only here"}, "its tag goes with the turn"
        upright = np.rot90(sideways, -1)
        wait_for(lambda: alike(digikam.thumbnail(0), upright), "the thumbnail to turn")
        digikam.open_with("Find similar")
        _, shown = next_page()
        ranked = json.loads(desktop.upkin("similar", rated, "--json"))["matches"]
        assert shown[1:] == [match["path"] for match in ranked] != []
        digikam.open_with("Undo turn")
        wait_for(lambda: digikam.orientation(rated) == 1, "the undo")
        wait_for(lambda: alike(digikam.thumbnail(0), sideways), "the thumbnail to turn back")

        desktop.upkin("apply", copy)
        wait_for(lambda: digikam.orientation(copy) == 6, "the turn")
        digikam.select(3)
        desktop.xdotool("key", "ctrl+shift+Right")
        wait_for(lambda: digikam.orientation(copy) != 6, "the user's own turn")
        in_sidecar = ("exiftool", "-s3", "-n", "-Orientation", f"{copy}.xmp")
        wait_for(
            lambda: int(desktop.run(*in_sidecar, check=False) or 1) == digikam.orientation(copy),
            "the sidecar to follow",
        )

        desktop.upkin("apply", awkward, "--embed")
        assert (digikam.orientation(awkward), Path(f"{awkward}.xmp").exists()) == (6, False)
        desktop.upkin("undo", "--last")
        wait_for(lambda: digikam.orientation(awkward) == 1, "the embedding to be undone")

        digikam.alter(f"DELETE FROM ImageTags WHERE imageid = {digikam.id_of(declined)}")
        wait_for(lambda: not Path(f"{declined}.xmp").exists(), "the user's removal to count")
        digikam.close()
        assert digikam.users_work(rated) == work
        assert set(notifications()) <= {"digikam"}, "only digiKam itself had something to say"


def test_the_stars_stay_when_darktable_writes_its_sidecars(tmp_path):
    with Desktop(tmp_path) as desktop:
        digikam, darktable = Digikam(desktop), Application(desktop)
        samples = {"astronaut": 5, "coffee": 4, "chelsea": 3}
        stars = {save_sideways(n, digikam.folder / f"{n}.jpg"): samples[n] for n in samples}
        digikam.start(assistant=True)
        wait_for(lambda: all(map(digikam.id_of, stars)), "digiKam's first scan")
        digikam.close()
        rate = "UPDATE ImageInformation SET rating = {} WHERE imageid = {};"
        digikam.alter("".join(rate.format(stars[each], digikam.id_of(each)) for each in stars))

        desktop.upkin("install", "digikam")
        desktop.upkin("install", "darktable")
        darktable.start(digikam.folder)
        wait_for(lambda: all(map(darktable.tags, stars)), "the tags in darktable")
        darktable.wait_until_idle()
        darktable.quit()
        assert all('xmp:Rating="1"' in Path(f"{photo}.xmp").read_text() for photo in stars)

        latest = save_sideways("camera", digikam.folder / "z.jpg")
        digikam.start()
        desktop.xdotool("key", "ctrl+alt+s")
        wait_for(lambda: digikam.id_of(latest), "digiKam to go through the folder")
        digikam.close()
        rating = "SELECT rating FROM ImageInformation WHERE imageid = ?"
        assert {each: digikam.query(rating, digikam.id_of(each))[0][0] for each in stars} == stars
        assert all("Turn/Right" in digikam.tags(photo) for photo in stars)


def test_a_tidy_and_its_undo_cost_no_value_while_it_runs(tmp_path):
    with Desktop(tmp_path) as desktop:
        digikam = Digikam(desktop)
        notifications, next_page = desktop.recorder("notify-send"), desktop.browser()
        pages.scan()[0].save(digikam.folder / "page.jpg", quality=95)
        keeper = save_sideways("astronaut", digikam.folder / "a.jpg")
        spare = save_sideways("astronaut", digikam.folder / "b.jpg", (300, 300))
        digikam.start(assistant=True)
        image = wait_for(lambda: digikam.id_of(spare), "digiKam's first scan")
        digikam.alter(
            f"INSERT INTO ImageComments VALUES (NULL, {image}, 1, 'x-default', NULL, NULL, '');"
            f"INSERT INTO ImagePositions (imageid, longitudeNumber) VALUES ({image}, 20.25);"
            + THE_USERS_WORK.format(image)
        )
        work = digikam.users_work(spare)
        desktop.upkin("install", "digikam")
        desktop.upkin("scan", digikam.folder)
        desktop.upkin("keep", keeper)
        digikam.select(0)
        wait_for(lambda: alike(digikam.thumbnail(0), digikam.thumbnail(1)), "both thumbnails")

        digikam.open_with("Show copies", 1)
        assert next_page() == ("Copies", [str(keeper), str(spare)])
        digikam.open_with("Open Upkin")
        assert next_page()[0] == "Overview"

        def told(words):
            return wait_for(lambda: words in "".join(notifications()), f"the words {words}")

        digikam.open_with("Set spare copies aside", 1)
        told("once more")
        assert spare.exists()
        digikam.open_with("Set spare copies aside", 1)
        told("takes that back")
        assert (spare.exists(), digikam.id_of(spare)) == (False, 0)
        assert digikam.users_work(keeper) == work != []
        assert "Only here" in digikam.tags(keeper)
        wait_for(lambda: digikam.thumbnail(2).std() < 1, "the spare's thumbnail to go")

        desktop.upkin("undo", "--last")
        wait_for(lambda: alike(digikam.thumbnail(0), digikam.thumbnail(1)), "it to come back")
        assert (digikam.id_of(spare), digikam.users_work(spare)) == (image, work)
        assert (digikam.users_work(keeper), "Only here" in digikam.tags(keeper)) == ([], False)
        assert "Turn/Right" in digikam.tags(keeper)
        digikam.open_with("Leave as it is")
        wait_for(lambda: "Turn/Right" not in digikam.tags(keeper), "the suggestion to go")
        sql = "SELECT uniqueHash FROM Images WHERE id = ?"
        assert digikam.query(sql, image) == [(holdings._hash(spare, "2"),)]

        digikam.open_with("Split into photos", 2)
        told("Press F5")
        desktop.xdotool("windowactivate", "--sync", digikam.window, "key", "F5")
        prints = "SELECT 1 FROM Images WHERE name LIKE 'page-print%' AND album"
        wait_for(lambda: len(digikam.query(prints)) == 3, "the prints to show")
        digikam.close()


def alike(one, other):
    return one.std() > 1 < other.std() and np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.8
