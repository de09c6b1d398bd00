import os
import stat
import threading

import pytest
from playwright.sync_api import expect

from tests.album import jpeg
from tests.review.visitor import key_of
from tests.systems import WINDOWS
from upkin.core.settings import save_settings
from upkin.review import searches, tickets
from upkin.review.address import review_folder

DROP = """async (bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped <b>.jpg"));
  for (const type of ["dragover", "drop"]) {
    document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true }));
  }
}"""


@pytest.fixture
def album(album):
    for seed in range(4):
        album.add(f"Été/{seed}.jpg", seed)
    album.add("winter/copy.jpg", 2, quality=60)
    album.scan()
    return album


def test_any_photo_is_reached_by_name_and_leads_to_its_matches(album, tab):
    save_settings({"matches": 2})
    tab.open()
    tab.go_by("4")
    expect(tab.names).to_have_count(5)
    tab.press("/")
    tab.page.keyboard.type("ETE 2.JPG")
    tab.go_by("Enter")
    expect(tab.names).to_have_text(["2.jpg"])
    with tab.page.expect_event("load"):
        tab.tool("2.jpg", "Find similar")
    expect(tab.find("h1")).to_have_text("2.jpg")
    expect(tab.names.nth(1)).to_have_text("copy.jpg")
    expect(tab.find(".chip")).to_have_text(["This photo", "Copy", "Alike"])
    tab.go_by("m")
    expect(tab.names).to_have_count(5)
    tab.press("End")
    last = tab.current.text_content()
    tab.go_by("Enter")
    expect(tab.find("h1")).to_have_text(last)
    tab.page.go_back()
    expect(tab.current).to_have_text(last)


def test_a_file_is_dropped_or_chosen(album, tab):
    notes = {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"words"}
    tab.page.on("filechooser", lambda chooser: chooser.set_files(notes))
    tab.open()
    with tab.page.expect_event("load"):
        tab.page.evaluate(DROP, list(jpeg(3, 90, quality=70)))
    expect(tab.find("h1")).to_have_text("dropped <b>.jpg")
    expect(tab.names.first).to_have_text("3.jpg")
    assert tab.find(".query > img").evaluate("image => image.naturalHeight") == 240

    tab.press("o")
    expect(tab.find("#toast")).to_contain_text("Cannot read notes.jpg")
    assert os.listdir(review_folder("uploads")) == []


def test_a_dropped_file_is_private_while_it_exists(album, client, monkeypatch):
    seen, look_for = [], searches.look_for

    def spy(library, photo):
        seen.extend((path, stat.S_IMODE(path.stat().st_mode)) for path in (photo, photo.parent))
        return look_for(library, photo)

    monkeypatch.setattr(searches, "look_for", spy)
    location = client.post("similar/file?name=../../a.jpg", jpeg(1))["location"]
    assert client.paths(location)[0].endswith(f"{os.sep}1.jpg")
    assert WINDOWS or [mode for _, mode in seen] == [0o600, 0o700]
    assert seen[1][0].parent == review_folder("uploads")
    assert not seen[1][0].exists()


def test_a_file_past_the_limit_is_refused(album, client, monkeypatch):
    monkeypatch.setattr("upkin.review.similar.UPLOAD_BYTES", 10**6)
    refusal = client.post("similar/file?name=a.tif", bytes(10**6 + 1), status=413)
    assert "a.tif has more than 1 MB" in refusal["problem"]
    assert os.listdir(review_folder("uploads")) == []


def test_a_host_s_photo_need_not_be_indexed_and_the_wait_is_shown(album, tab, monkeypatch):
    go_on, look_for = threading.Event(), searches.look_for
    monkeypatch.setattr(searches, "look_for", lambda *query: go_on.wait() and look_for(*query))
    ticket = tickets.issue(album.add("new.jpg", 1, 180, quality=70))
    try:
        with tab.page.expect_request("**/*?wait=1"):
            tab.page.goto(f"{tab.address.origin}/open/{ticket}", wait_until="commit")
    finally:
        go_on.set()
    expect(tab.find("h1")).to_have_text("new.jpg")
    expect(tab.names.first).to_have_text("1.jpg")


def test_a_photo_that_cannot_be_read_is_named(album, client):
    photo = album.folder / "Été/1.jpg"
    key = key_of(photo)
    photo.unlink()
    assert f"Cannot read {photo}" in client.get(f"similar/{key}").text
    photo.write_bytes(b"words")
    assert "Cannot read 1.jpg" in client.follow(f"/open/{tickets.issue(photo)}").text
