import signal
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from tests.cli.command import UPKIN, upkin
from tests.hosts.desktop import wait_for
from tests.review.visitor import Client
from upkin.core.errors import UpkinError
from upkin.core.locations import settings_file
from upkin.review import tickets
from upkin.review.address import (
    Address,
    is_running,
    publish,
    remove_review_files,
    review_folder,
    running_address,
    stop_review,
)
from upkin.review.launch import open_review

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the browser is a shell script")


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The addresses that were handed to the program in $BROWSER."""
    log, browser = tmp_path / "opened", tmp_path / "browser"
    log.touch()
    browser.write_text(f'#!/bin/sh\necho "$1" >> "{log}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setattr("webbrowser._tryorder", None)
    monkeypatch.setattr("webbrowser._browsers", {})
    yield lambda: wait_for(lambda: log.read_text().split(), "the browser")
    stop_review()


def test_the_command_prints_its_address_opens_a_ticket_and_ends_quietly(opened):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*UPKIN, "review"], **pipes) as command:
        try:
            url = command.stdout.readline().strip()
            address = running_address()
            assert url == address.url
            assert address.token not in opened()[0]
            assert "No photos yet" in Client(address).follow(urlsplit(opened()[0]).path).text
            assert upkin("review", "--no-browser").stdout.strip() == url
        finally:
            command.send_signal(signal.SIGTERM)
        output, messages = command.communicate()
    assert (command.returncode, output, len(messages.splitlines())) == (0, "", 1)
    assert (len(opened()), is_running()) == (1, False)


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        message = upkin("review", "--no-browser", "--port", port, status=2).stderr
    assert f"Cannot listen on port {port}" in message


def test_a_menu_entry_starts_one_server_and_shows_the_matches(album, opened, home):
    photo, copy = album.add("a.jpg", 1), album.add("b.jpg", 1, quality=60)
    album.scan()
    review_folder()
    publish(left_by_a_killed_server := Address.new(1))
    open_review()
    address = running_address()
    assert address != left_by_a_killed_server
    # The server is another process, with the real engine. It needs none for an indexed photo.
    open_review(photo)
    assert running_address() == address
    wait_for(lambda: len(opened()) == 2, "the second page")
    assert Client(address).paths(urlsplit(opened()[1]).path) == [str(photo), str(copy)]
    Client(address).post("theme/dark")
    remove_review_files()
    assert not (home / "review").exists()
    with pytest.raises(ConnectionError):
        Client(address).get("status")


def test_a_menu_entry_hears_why_it_failed(opened, tmp_path):
    with pytest.raises(UpkinError, match="no such file"):
        open_review(tmp_path / "gone.jpg")
    settings_file().write_text("engin = 'full'")
    with pytest.raises(UpkinError, match="no setting `engin`"):
        open_review()


def test_a_browser_that_fails_is_an_error(server, monkeypatch):
    monkeypatch.setenv("BROWSER", "none")
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    with pytest.raises(UpkinError, match="Cannot open a web browser"):
        open_review()


def test_an_idle_server_ends_but_not_before_the_browser_has_come(server, client):
    ticket = tickets.issue()
    waiting = threading.Thread(target=server.wait, args=(0,), daemon=True)
    waiting.start()
    waiting.join(0.1)
    assert waiting.is_alive()
    client.get(f"/open/{ticket}")
    wait_for(lambda: not waiting.is_alive(), "the server's end")
    assert running_address() is None


def test_only_requests_that_are_let_in_keep_it_alive(server, client):
    started = server._guard._last_admitted
    client.get("/status")
    assert server._guard._last_admitted == started
    client.get("status")
    assert server._guard._last_admitted > started
