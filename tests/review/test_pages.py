import os

from playwright.sync_api import expect

from tests.album import picture
from tests.linking.linked import Linked
from tests.review.visitor import key_of
from upkin.core.locations import settings_file
from upkin.library.storage import open_storage
from upkin.review.server import ReviewServer

PAGES = ("", "turns/turned", "groups/copy", "groups/copy/folders", "groups/scene", "similar")
BRIGHTNESS = "parseInt(getComputedStyle(document.documentElement).backgroundColor.slice(4))"


def fill_index(count, folder):
    """A tenth to turn, and a fifth in pairs of copies. Only the first few have a file."""
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    with open_storage() as library, library.index.transaction():
        for statement in (
            "INSERT INTO photos (id, folder, name, size, mtime, model, content, format, width,"
            " height, embedded, upright, status, turn, confidence)"
            f" SELECT i, CAST('{folder}/' || (i / 100) AS BLOB), CAST(i || '.jpg' AS BLOB),"
            " 1, 1, '', CAST(printf('%016d', i / 2) AS BLOB), 'JPEG', 4, 3, 1, iif(i % 10, 1, 6),"
            " iif(i % 10, 'upright', 'turn'), iif(i % 10, 0, 90), 0.99 FROM n",
            "INSERT INTO groups (id, kind, size) SELECT i, 'copy', 2 FROM n WHERE i % 10 = 2",
            "INSERT INTO members (photo, kind, group_id, place, role) SELECT i, 'copy', i - i % 2,"
            " i % 2, iif(i % 2, 'spare', 'keep') FROM n WHERE i % 10 IN (2, 3)",
        ):
            library.index.database.execute(f"{numbers} {statement}")
    for number in range(1, 300):
        path = folder / str(number // 100) / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"?")
        os.utime(path, ns=(1, 1))


def test_an_empty_library_says_what_to_do(client):
    for page in PAGES:
        assert "upkin scan FOLDER" in client.get(page).text


def test_a_mistake_in_the_settings_is_told_on_the_page(album, client):
    photo = album.add("a.jpg", 1, 90)
    album.scan()
    settings_file().write_text("engin = 'full'")
    assert "Did you mean `engine`?" in client.get(f"similar/{key_of(photo)}").text


def test_the_theme_follows_the_system_until_it_is_chosen_and_then_outlasts_the_server(tab, server):
    tab.open()
    assert tab.page.evaluate(BRIGHTNESS) > 200
    tab.page.emulate_media(color_scheme="dark")
    assert tab.page.evaluate(BRIGHTNESS) < 50
    tab.press("t")
    tab.settle()
    server.__exit__()
    with ReviewServer() as restarted:
        tab.move_to(restarted.address)
        tab.open()
        assert tab.page.evaluate(BRIGHTNESS) > 200


def test_scripts_have_their_type_whatever_the_system_says(client, monkeypatch):
    monkeypatch.setattr("mimetypes.guess_type", lambda *_, **__: ("text/plain", None))
    for name, kind in (("page.js", "text/javascript"), ("theme.css", "text/css")):
        assert client.get(f"static/{name}").headers["Content-Type"].startswith(kind)


def test_long_names_fit_a_narrow_window(album, tab):
    for size in (240, 200):
        Linked(album).save(f"{'W' * 200}/{'W' * 200}{size}.jpg", picture(1)[::-1], (size, size))
    album.scan()
    tab.page.set_viewport_size({"width": 360, "height": 700})
    for page in ("turns/confident", "groups/copy", "similar"):
        tab.open(page)
        expect(tab.names).to_have_count(2)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    tab.go_by("s")
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_page_of_100000_photos_holds_few_and_loads_fewer(tab, tmp_path, monkeypatch):
    monkeypatch.setattr("upkin.review.following.Follower.look_soon", lambda follower: None)
    fill_index(100_000, tmp_path)
    pictures = set()
    tab.page.on("request", lambda asked: "/photos/" in asked.url and pictures.add(asked.url))
    tab.page.set_viewport_size({"width": 500, "height": 700})
    tab.open("turns/confident?start=50001")
    expect(tab.find(".pager")).to_contain_text("5,001–5,060 of 10,000")
    expect(tab.find("[data-current] .frame [data-missing]")).to_have_count(1)
    assert 0 < len(pictures) < 40
    for page, cards in (("groups/copy", 40), ("similar?start=99000", 120), ("similar?q=9/999", 1)):
        tab.open(page)
        assert tab.names.count() >= cards
        assert tab.find("*").count() < 3500
