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

from tests.hosts.desktop import wait_for
from upkin import Library

PATIENCE = 60


def key_of(path):
    return Library().photo_at(path).key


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

    def finish(self, path):
        """The outcome of work that goes on in the background."""
        self.post(path)
        (outcome,) = wait_for(lambda: self.post("jobs/outcomes"), "the end of the work")
        return outcome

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

    def move_to(self, address):
        self.page.goto("about:blank")
        self.address = address

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go_by(self, key):
        with self.page.expect_event("load"):
            self.press(key)

    def settle(self):
        """Until every key and click has been answered, and the page shows the outcome."""
        self.page.evaluate(
            """async (root) => {
          const { whenSettled } = await import(`${root}static/items.js`);
          for (const _ of [1, 2]) await new Promise(whenSettled);
        }""",
            self.address.url,
        )

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def confirm(self, key):
        """Open a sheet by its key, and say yes."""
        self.press(key, "Enter")
        self.settle()

    def tool(self, name, label):
        """Use the mouse on a card's tools, or on the menu behind them."""
        self.card(name).hover()
        if self.card(name).get_by_label(label).count():
            return self.card(name).get_by_label(label).click()
        self.card(name).get_by_label("More").click()
        return self.page.get_by_role("menuitem", name=label).click()

    def card(self, name):
        return self.page.locator(f'.card[data-path$="/{name}"]')

    def find(self, selector):
        return self.page.locator(selector)

    @property
    def names(self):
        return self.find(".card .name")

    @property
    def current(self):
        return self.find(".card[data-current] .name")

    @property
    def verdicts(self):
        return self.find(".card .verdict b")

    @property
    def toast(self):
        return self.find("#toast")

    @property
    def report(self):
        return self.find("#report")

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
