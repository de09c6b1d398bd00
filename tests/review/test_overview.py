import shutil
import threading

from playwright.sync_api import expect

from upkin.review.jobs import Job


def test_a_folder_is_chosen_and_scanned_with_progress(album, tab, monkeypatch):
    monkeypatch.setattr("platformdirs.user_pictures_dir", lambda: str(album.folder))
    for seed in range(3):
        album.add(f"Box <1>/{seed}.jpg", seed, 90 * seed)
    album.add("Private/a.jpg", 5)
    go_on, advance = threading.Event(), Job.advance

    def slowly(job, steps=1):
        advance(job, steps)
        if (job.done, job.total) == (1, 3):
            go_on.wait()

    monkeypatch.setattr(Job, "advance", slowly)
    tab.open()
    try:
        tab.click("Add a folder")
        tab.click("Box <1>")
        expect(tab.find("#sheet")).to_contain_text("3 photos here")
        tab.click("Scan this folder")
        expect(tab.find(".job")).to_contain_text("Reading photos: 1 of 3")
    finally:
        go_on.set()
    expect(tab.toast).to_contain_text("Scanned 3 photos")
    expect(tab.find("#task-confident")).to_contain_text("2 photos to turn")
    expect(tab.find(".totals dd").first).to_have_text("3")
    assert album.sidecars() == []


def test_a_folder_is_typed_and_a_wrong_one_is_named(album, tab):
    album.add("a.jpg", 1)
    tab.open()
    tab.press("+")
    path = tab.page.get_by_label("The folder’s path")
    path.fill(f"{album.folder}/none")
    tab.press("Enter")
    expect(tab.toast).to_contain_text(f"There is no folder {album.folder}/none")
    path.fill(f'"{album.folder}"')
    tab.click("Scan this folder")
    expect(tab.find("#folder-1")).to_contain_text(str(album.folder))


def test_an_empty_page_fills_when_another_program_scans(album, tab):
    tab.open("turns")
    expect(tab.find("main")).to_contain_text("No photos yet")
    album.add("a.jpg", 1, 90)
    album.scan()
    expect(tab.current).to_have_text("a.jpg")
    tab.press("a")
    expect(tab.verdicts).to_have_text(["Turned"])


def test_a_folder_out_of_reach_keeps_its_photos_until_the_user_says(album, client, tab):
    for seed, name in enumerate(("drive/2019/a.jpg", "home/b.jpg", "home/c.jpg")):
        album.add(name, seed, 90)
    client.finish(f"folders/scan?at={album.folder}/drive")
    client.finish(f"folders/scan?at={album.folder}/home")
    assert client.finish(f"folders/forget?at={album.folder}/drive")["problems"]
    shutil.rmtree(album.folder / "drive")
    (album.folder / "home/c.jpg").unlink()
    tab.open()
    expect(tab.find(".totals dd").first).to_have_text("2")
    tab.click("It is gone")
    tab.find("#sheet .primary").click()
    expect(tab.find(".totals dd").first).to_have_text("1")
    expect(tab.find("[id^=folder-]")).to_have_count(1)


def test_files_that_cannot_be_read_are_listed_with_the_cause(album, client):
    album.add("a.jpg", 1)
    (album.folder / "notes.jpg").write_text("These are words, and no picture at all.")
    album.scan()
    assert "1 file that cannot be read" in client.get("").text
    assert "not a photo" in client.get("folders/unreadable").text
