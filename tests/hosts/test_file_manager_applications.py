"""Turn upright, chosen from the menus of the real file managers."""

import tempfile
import time
from pathlib import Path

import pytest

from tests.hosts.desktop import AWKWARD_FOLDER, Desktop, require, save_sideways, wait_for
from upkin.core.manifest import load_manifest

pytestmark = pytest.mark.host

LABELS = [action.label for action in load_manifest().actions_in("nautilus")]
PLACE = LABELS.index("Turn upright")
IN_A_SUBMENU = ["key ctrl+a", "key Menu", "key Up Up Right", "key" + " Down" * PLACE]
WAYS = {
    "nautilus": [
        *(
            "mousemove 330 130 click 3",
            "key Down",
            "key Down",
            "key Right",
            "key Down",
            "key Right",
        ),
        "key" + " Down" * (1 + sorted(LABELS).index("Turn upright")),
    ],
    "dolphin": IN_A_SUBMENU,
    "thunar": IN_A_SUBMENU,
    "gthumb": ["key ctrl+a", "mousemove 785 25 click 1", "key" + " Up" * (len(LABELS) + 1 - PLACE)],
}


@pytest.mark.parametrize("name", WAYS)
def test_turn_upright_reaches_a_photo_with_an_awkward_name(name, tmp_path, monkeypatch):
    require(name)
    monkeypatch.setenv("UPKIN_HOME", str(tmp_path / "it's 100%F"))
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short,
        Desktop(tmp_path, "1000x700") as desktop,
    ):
        # Dolphin's sockets need a short path.
        desktop.env |= {"XDG_RUNTIME_DIR": short, "GSK_RENDERER": "cairo"}
        notifications = desktop.recorder("notify-send")
        photo = save_sideways("coffee", desktop.home / AWKWARD_FOLDER / "a $(b) %N 图.jpg")
        desktop.upkin("install", name)

        def chosen():
            """A menu that is still being built drops keys, so this may take several tries."""
            process = desktop.start(name, photo.parent)
            window = desktop.window("roll")
            desktop.xdotool("windowmove", window, 0, 0, "windowsize", window, 1000, 680, "sleep", 3)
            for step in WAYS[name]:
                desktop.xdotool(*step.split(), "sleep", 0.7)
            desktop.xdotool("key", "Return")
            deadline = time.monotonic() + 20
            while not notifications() and time.monotonic() < deadline:
                time.sleep(0.2)
            desktop.stop(process)
            return any("in a sidecar" in told for told in notifications())

        wait_for(chosen, "the turn")
        assert 'Orientation="6"' in Path(f"{photo}.xmp").read_text().replace(">6<", '="6"')
