"""Opening the review page in the user's browser, also from a menu entry that has no terminal."""

import os
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.locations import state_folder
from upkin.photos.paths import canonical
from upkin.review import tickets
from upkin.review.address import Address, is_running, running_address

_PATIENCE_TO_START = 60
_PATIENCE_FOR_BROWSER = 3
_DESKTOP_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")


def open_review(similar_to: Path | None = None, *, copies_of: Path | None = None) -> None:
    """Show the overview, a photo's matches, or its group of copies. It need not be indexed.

    A server that has to be started for this ends by itself some minutes after its last page closes.
    """
    if (photo := similar_to or copies_of) and not os.path.isfile(photo):
        raise UpkinError(f"Cannot look for photos like {photo}: there is no such file.")
    # The ticket comes first: a server that is about to end stays for it.
    ticket = tickets.issue(photo and canonical(photo), "copies" if copies_of else "similar")
    if not open_browser(running_address() or _start_server(), ticket):
        raise UpkinError(
            "Cannot open a web browser. Choose a default browser, or name one in the BROWSER "
            "variable. `upkin review --no-browser` prints an address to open by hand."
        )


def open_browser(address: Address, ticket: str) -> bool:
    """Whether a browser took the ticket."""
    if sys.platform == "linux" and not any(map(os.environ.get, _DESKTOP_VARIABLES)):
        return False  # a text browser would take over the terminal, and show no photo
    answers: list[bool] = []
    url = f"{address.origin}/open/{ticket}"
    # A browser that was not running yet may not return before it is closed.
    opener = threading.Thread(target=lambda: answers.append(webbrowser.open(url)), daemon=True)
    opener.start()
    opener.join(_PATIENCE_FOR_BROWSER)
    return all(answers)


def _start_server() -> Address:
    with tempfile.TemporaryFile() as complaints:
        server = None
        deadline = time.monotonic() + _PATIENCE_TO_START
        while not (address := running_address()):
            # One that is running without an address is just starting, or just ending.
            if not is_running():
                if server is None:
                    server = _detach(complaints.fileno())
                elif server.poll() is not None:
                    complaints.seek(0)
                    cause = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise UpkinError(f"Cannot start the review page. {cause}")
            if time.monotonic() > deadline:
                raise UpkinError("The review page does not start. Run `upkin review` to see why.")
            time.sleep(0.02)
    return address


def _detach(complaints: int) -> "subprocess.Popen[bytes]":
    # It must keep no drive busy, so it starts elsewhere and needs the whole path of its home.
    home = {"UPKIN_HOME": str(state_folder())} if os.environ.get("UPKIN_HOME") else {}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "upkin.review"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=complaints,
        cwd=state_folder().anchor,
        env=os.environ | home,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
