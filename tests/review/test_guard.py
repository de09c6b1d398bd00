import os
import socket
import stat
import sys
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import psutil
import pytest
from playwright.sync_api import expect

from tests.review.visitor import key_of
from tests.systems import WINDOWS, WINE
from upkin.review import guard, tickets
from upkin.review.address import review_folder
from upkin.review.server import ReviewServer


@pytest.fixture
def photo(album):
    path = album.add("a.jpg", 1, 90)
    album.scan()
    return path


@pytest.mark.skipif(WINE, reason="Wine does not tell whose a socket is")
def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process().net_connections()
    assert {s.laddr.ip for s in sockets if s.laddr.port == server.address.port} == {"127.0.0.1"}


def test_each_run_has_its_own_token_and_looks_no_name_up(monkeypatch):
    for lookup in ("getfqdn", "gethostbyaddr"):
        monkeypatch.setattr(socket, lookup, lambda *_: pytest.fail("looked a name up"))
    monkeypatch.setattr("upkin.review.server._TICK", 0.01)
    tokens = set()
    for _ in range(2):
        with ReviewServer() as server:
            tokens.add(server.address.token)
            assert WINDOWS or stat.S_IMODE((review_folder() / "address").stat().st_mode) == 0o600
    assert len(tokens) == 2


def test_nothing_is_served_without_the_token(photo, client):
    token = client.address.token
    for path in ("status", "similar", "static/page.js", f"photos/{key_of(photo)}/1/small"):
        assert client.get(path).status == 200
        for start in ("", "/open", f"/{token[:-1]}", f"/{token}x", "/%C3%A9%FF"):
            refusal = client.get(f"{start}/{path}")
            assert refusal.status == 403
            assert token not in refusal.text + str(refusal.headers)


def test_only_this_server_s_own_host_is_answered(client):
    port = client.address.port
    assert client.get("status", Host=f"localhost:{port}").status == 200
    for host in (f"photos.example:{port}", f"127.0.0.1.example:{port}", "127.0.0.1:1", ""):
        assert client.get("status", Host=host).status == 403


def test_a_decision_must_be_posted_from_the_page_itself(album, photo, client):
    accept = f"photos/show?as={key_of(photo)}:6"
    for origin in ("http://photos.example", "http://127.0.0.1:1", "null"):
        assert client.send("POST", accept, Origin=origin).status == 403
        assert client.get("status", Origin=origin).status == 403
    assert client.send("POST", accept).status == 403
    assert client.get(accept).status == 405
    assert album.sidecars() == []
    client.post(accept)
    assert album.orientation("a.jpg") == 6


def test_no_action_is_open_to_another_site_or_to_a_link(photo, client, server):
    words = {"key": key_of(photo), "kind": "copy", "theme": "dark", "group": 1, "run": 1, "job": 1}
    words |= {"number": 0, "action": "drop"}
    urls = server._guard._app.url_map.bind("")
    actions = [rule for rule in urls.map.iter_rules() if "POST" in rule.methods]
    assert len(actions) > 15
    for rule in actions:
        path = urls.build(rule.endpoint, {name: words[name] for name in rule.arguments})[1:]
        assert "GET" not in rule.methods
        assert client.send("POST", path).status == 403
        assert client.send("POST", path, Origin="http://photos.example").status == 403
        assert client.send("POST", f"/{path}", Origin=client.address.origin).status == 403


def test_every_answer_is_locked_down_and_only_static_files_are_cached(photo, client):
    for path in ("similar", "missing", "/", f"photos/{key_of(photo)}/1/small"):
        headers = client.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
        assert headers["Set-Cookie"] is None


def test_only_indexed_photos_are_served(album, photo, client):
    key, secret = key_of(photo), album.add("secret.jpg", 2)
    for name in ("2-000000000000", "1-000000000000", "1", "9" * 40, "secret.jpg", secret):
        assert client.get(f"photos/{name}/1/small").status in (308, 404)
        assert client.follow(f"similar/{name}").status == 404
    assert client.get("static/../guard.py").status == 404
    photo.unlink()
    photo.symlink_to(secret)
    assert client.get(f"photos/{key}/1/small").status == 404


@pytest.mark.parametrize(
    "query", ["start=-1", f"start={'9' * 30}", "start=x&order=;", "q=%00%FF[*&folder=%00%FF'"]
)
def test_odd_parameters_give_a_page(photo, client, query):
    stays = f"x,-1,²,{'9' * 30},1"
    for screen in ("similar", "turns/confident", "groups/copy", "groups/copy/folders", "history"):
        assert client.get(f"{screen}?{query}", Upkin_Stays=stays).status == 200


def test_a_ticket_works_once_and_not_for_long(client):
    once, late = tickets.issue(), tickets.issue()
    assert client.get(f"/open/{once}").headers["Location"].startswith(f"/{client.address.token}/")
    os.utime(review_folder("tickets") / late, (0, 0))
    for ticket in (once, late, "0" * 32, "../address"):
        assert client.get(f"/open/{ticket}").status == 403
    assert (review_folder() / "address").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a ticket to other users")
def test_a_ticket_is_not_for_another_user(client, monkeypatch):
    with socket.create_connection(("127.0.0.1", client.address.port)) as connection:
        ports = [connection.getsockname()[1], client.address.port]
        assert guard._connection_owners(ports) == {os.geteuid()}
    ticket = tickets.issue()
    with monkeypatch.context() as patch:
        patch.setattr(guard, "_connection_owners", lambda ports: {os.geteuid() + 1})
        assert client.get(f"/open/{ticket}").status == 403
    assert client.get(f"/open/{ticket}").status == 302


class EmptyPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<p>Another site</p>")


def test_another_site_gets_nothing_even_with_the_token(album, photo, tab):
    attempts = """async ([picture, accept, page]) => {
      const shown = await Object.assign(new Image(), { src: picture }).decode().catch(() => "no");
      const read = await fetch(page).catch(() => "no");
      await fetch(accept, { method: "POST", mode: "no-cors" }).catch(() => {});
      const frame = Object.assign(document.createElement("iframe"), { src: page });
      await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
      return [shown, read];
    }"""
    key = key_of(photo)
    paths = (f"photos/{key}/1/small", f"photos/show?as={key}:6", "similar")
    tab.open()
    with ThreadingTCPServer(("127.0.0.1", 0), EmptyPage) as site:
        site.daemon_threads = True
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        other = tab.page.context.new_page()
        try:
            other.goto(f"http://127.0.0.1:{site.server_address[1]}/")
        finally:
            site.shutdown()
    assert other.evaluate(attempts, [tab.address.url + path for path in paths]) == ["no", "no"]
    assert other.frames[1].locator(".card").count() == 0
    assert (album.sidecars(), other.context.cookies()) == ([], [])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_file_names_stay_text_on_every_page(album, tab):
    folder = '<img src=x onerror="document.title=1">{{7*7}}'
    names = {
        "<script>alert(1)<script>'\"&amp;.jpg": "<script>alert(1)<script>'\"&amp;.jpg",
        "line\nbreak \u202e图.jpg": "line\\nbreak \\u202e图.jpg",
        os.fsdecode(b"\xff-$(x).jpg"): "\\xff-$(x).jpg",
    }
    for quality, name in enumerate(names, 80):
        album.add(f"{folder}/{name}", 1, 90, quality=quality)
    album.scan()

    def check(count):
        expect(tab.names).to_have_count(count)
        assert set(tab.names.all_text_contents()) <= set(names.values())
        expect(tab.find(".card .folder").first).to_contain_text(folder)
        expect(tab.find("body script, [onerror], [data-missing]")).to_have_count(0)

    for path in ("groups/copy", "similar", "turns"):
        tab.open(path)
        check(3)
    tab.press("a", "a", "a")
    expect(tab.find("[data-state=applied]")).to_have_count(3)
    check(3)
    tab.go_by("s")
    check(3)
    assert tab.page.title() == "Like \\xff-$(x).jpg · Upkin"
    for path in ("history", "groups/copy/folders", ""):
        tab.open(path)
        tab.press("Shift+A")
        tab.settle()
        expect(tab.find("body script, [onerror]")).to_have_count(0)
