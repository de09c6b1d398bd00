"""Two ways to visit the review server: bare requests, and a tab of a real browser."""

import html
import io
import json
import re
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import numpy as np
from PIL import Image

from upkin.library.library import open_library
from upkin.review.services import photo_key

PATIENCE = 60


def key_of(path):
    with open_library() as library:
        return photo_key(library.index.photos.at(path))


def bright_edge(image):
    """Which edge of an album's photo is its true top."""
    grey = np.array(Image.open(io.BytesIO(image)).convert("L"))
    height, width = grey.shape
    across, down = slice(width // 4, -width // 4), slice(height // 4, -height // 4)
    edges = {
        "top": grey[2, across],
        "bottom": grey[-3, across],
        "left": grey[down, 2],
        "right": grey[down, -3],
    }
    return max(edges, key=lambda edge: edges[edge].mean())


class Client:
    def __init__(self, address):
        self.address = address

    def send(self, method, path, body=None, **headers):
        """A path that does not start with a slash follows the token."""
        path = path if path.startswith("/") else f"/{self.address.token}/{path}"
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(HTTPConnection("127.0.0.1", self.address.port, timeout=PATIENCE)) as server:
            server.request(method, path, body, headers)
            answer = server.getresponse()
            data = answer.read()
        text = data.decode(errors="replace")
        return SimpleNamespace(status=answer.status, headers=answer.headers, data=data, text=text)

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def post(self, path, body=None, status=200, **headers):
        ours = {"Origin": self.address.origin, "Accept": "application/json"}
        answer = self.send("POST", path, body, **ours | headers)
        assert answer.status == status, answer.text
        return json.loads(answer.text)

    def follow(self, path):
        """The page at the end, as a browser would come to it."""
        while True:
            answer = self.get(path)
            path = answer.headers["Location"] or answer.headers.get("Refresh", "").partition("=")[2]
            if not path:
                return answer

    def paths(self, path):
        """Those of the photos on a page, in order."""
        answer = self.follow(path)
        assert answer.status == 200, answer.text
        return [html.unescape(found) for found in re.findall('data-path="(.*?)"', answer.text)]


class Tab:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.faults = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_message)
        page.on("request", self._note_request)

    def open(self, path=""):
        self.page.goto(self.address.url + path)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go_by(self, key):
        with self.page.expect_event("load"):
            self.press(key)

    def card(self, name):
        return self.page.locator(f'.card[data-path$="/{name}"]')

    def find(self, selector):
        return self.page.locator(selector)

    @property
    def names(self):
        return self.find(".card .name")

    @property
    def current(self):
        return self.find(".card.current .name")

    def top_of(self, name):
        """The edge at which a card shows the photo's true top, judged by the screen's pixels."""
        image = self.card(name).locator(".frame img")
        image.evaluate("image => image.decode()")
        return bright_edge(image.screenshot(animations="disabled"))

    def _note_message(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(f"{self.address.origin}/"):
            self.faults.append(f"asked for {request.url}")
