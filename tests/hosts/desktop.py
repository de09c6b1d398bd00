"""A private desktop for the real galleries: Xvfb, a session bus, a window manager and a home."""

import contextlib
import html
import http.cookiejar
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import platformdirs

from tests.programs import require as require
from tests.systems import WINDOWS, legal
from upkin.review.address import stop_review

AWKWARD_FOLDER = legal('it\'s a "$roll"; é')
PATIENCE = 120
_ON_A_PAGE = r'(?<=<title>).*?(?= · )|(?<=data-path=")[^"]*'


def wait_for(condition, what):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return value


def private_environment(home):
    """Variables under which nothing reaches the real home, session or service manager."""
    runtime = home / ".run"
    runtime.mkdir(mode=0o700, parents=True, exist_ok=True)
    models = platformdirs.user_cache_path("upkin", appauthor=False)
    if not WINDOWS and models.is_dir() and not (home / ".cache").exists():
        (home / ".cache").mkdir()
        (home / ".cache/upkin").symlink_to(models)
    return {
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        **({"LOCALAPPDATA": str(home / ".config"), "USERPROFILE": str(home)} if WINDOWS else {}),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_RUNTIME_DIR": str(runtime),
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={runtime}/no-bus",
    }


class Desktop:
    """As a context manager, it ends every process that it started, and their children."""

    def __init__(self, folder, size="1280x800"):
        require("Xvfb", "dbus-daemon", "openbox", "xdotool", "xprop")
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.env = os.environ | private_environment(self.home)
        self.env |= {
            "LC_ALL": "C.UTF-8",
            "NO_AT_BRIDGE": "1",
            "GDK_BACKEND": "x11",
            "GTK_USE_PORTAL": "0",
            "QT_QPA_PLATFORM": "xcb",
        }
        self.env.pop("WAYLAND_DISPLAY", None)
        self._size = size
        self._processes = []

    def __enter__(self):
        try:
            # A reset, after xdotool leaves as the only client, would turn the window manager away.
            screen = ["-screen", "0", f"{self._size}x24", "-nolisten", "tcp", "-noreset"]
            self.env["DISPLAY"] = ":" + self._first_line("Xvfb", "-displayfd", "1", *screen)
            bus = self._first_line("dbus-daemon", "--session", "--nofork", "--print-address")
            self.env["DBUS_SESSION_BUS_ADDRESS"] = bus
            self.start("openbox")
            wait_for(lambda: self.xdotool("get_desktop", check=False), "the window manager")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, failure=None, *details):
        try:
            if failure:
                self.screenshot(self.folder / "failure.png")
        finally:
            for process in reversed(self._processes.copy()):
                self.stop(process)
            stop_review()

    def start(self, *command, **options):
        """Start a program. Its output goes to `log(program)`."""
        with self.log(command[0]).open("ab") as log:
            options = {"stdout": log, "stderr": log, "env": self.env, "cwd": self.home} | options
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, start_new_session=True, **options
            )
        self._processes.append(process)
        return process

    def stop(self, process):
        for how in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, how)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
        if process.stdout:
            process.stdout.close()
        self._processes.remove(process)

    def log(self, program):
        return self.folder / f"{Path(program).name}.log"

    def run(self, *command, check=True):
        """Run a program to its end and return its standard output."""
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.home,
            capture_output=True,
            errors="surrogateescape",
            timeout=3 * PATIENCE,
        )
        assert not (check and done.returncode), f"{command}: {done.stdout}{done.stderr}"
        return done.stdout

    def upkin(self, *arguments, check=True):
        return self.run(sys.executable, "-m", "upkin", *arguments, check=check)

    def xdotool(self, *arguments, check=True):
        return self.run("xdotool", *map(str, arguments), check=check).strip()

    def windows(self, title):
        """The visible windows whose title matches a regular expression."""
        return self.xdotool("search", "--onlyvisible", "--name", title, check=False).split()

    def window(self, title):
        return wait_for(lambda: self.windows(title), f"a window called {title}")[-1]

    def menus(self, program):
        """How many menus a program has open. Its tooltips are windows too, and do not count."""
        windows = self.xdotool("search", "--onlyvisible", "--class", program, check=False).split()
        kinds = (self.run("xprop", "-id", w, "_NET_WM_WINDOW_TYPE", check=False) for w in windows)
        return sum("_MENU" in kind for kind in kinds)

    def open_submenu(self, program, key):
        """Right-click, and press the key of a submenu. A menu drops keys while it is built."""
        self.xdotool("click", 3)
        wait_for(lambda: self.menus(program), "the menu")

        def opened():
            self.xdotool("key", key, "sleep", 0.5)
            return self.menus(program) == 2

        wait_for(opened, "the submenu")

    def screenshot(self, path=None):
        """The screen as a Pillow image, also saved if a path is given."""
        from PIL import ImageGrab

        image = ImageGrab.grab(xdisplay=self.env["DISPLAY"])
        if path:
            image.save(path)
        return image

    def _first_line(self, *command):
        return self.start(*command, stdout=subprocess.PIPE).stdout.readline().decode().strip()

    def recorder(self, program):
        """Put a program on the PATH that notes its last argument. Returns a reader of those."""
        script, notes = self.folder / "bin" / program, self.folder / f"{program}.notes"
        script.parent.mkdir(exist_ok=True)
        script.write_text(f'#!/bin/sh\nfor last; do :; done\nprintf "%s\\n" "$last" >> "{notes}"\n')
        script.chmod(0o755)
        notes.touch()
        self.env["PATH"] = f"{script.parent}:{self.env['PATH']}"
        return lambda: notes.read_text().splitlines()

    def browser(self):
        """Be the browser. Returns a wait for the next page: its title and its photos' paths."""
        addresses, visited = self.recorder("browser"), []
        self.env["BROWSER"] = "browser"

        def next_page():
            visited.append(wait_for(lambda: addresses()[len(visited) :], "the review page")[0])
            cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            with opener.open(visited[-1]) as first:
                joint = "&" if "?" in first.url else "?"
                with opener.open(f"{first.url.partition('#')[0]}{joint}wait") as page:
                    text = page.read().decode()
            title, *paths = map(html.unescape, re.findall(_ON_A_PAGE, text))
            return title, paths

        return next_page

    def start_service(self):
        """Start the watcher as a login would: by the autostart entry that install wrote."""
        (entry,) = (self.home / ".config/autostart").glob("upkin*.desktop")
        command = entry.read_text().partition("\nExec=")[2].partition("\n")[0]
        return self.start("sh", "-c", f"exec {command}")


def save_sideways(name, path, size=None):
    """One of scikit-image's photos, in need of a turn to the right."""
    from PIL import Image
    from skimage import data

    image = Image.fromarray(getattr(data, name)()).rotate(90, expand=True)
    image.thumbnail(size or image.size)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=90)
    return path
