import os
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.hosts.darktable.stand_in import ANTICLOCKWISE, AS_EXIF, CLOCKWISE, StandIn, age
from tests.systems import windows_lacks
from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.hosts.darktable import additions
from upkin.hosts.gallery import HostRecord
from upkin.hosts.registry import galleries

RIGHT = "Upkin|Turn|Right"
PHOTO = Path(os.path.realpath("/nowhere/roll/a.jpg"))


@pytest.fixture
def darktable():
    return StandIn()


def record(catalogue, photo=PHOTO):
    return catalogue.records(str(photo.parent), photo.name).get(photo.name)


def test_darktable_does_not_count_without_a_library():
    assert galleries() == []


def test_a_library_counts_before_upkin_is_installed_and_may_have_another_name():
    darktable = StandIn(installed=False, library="family.db")
    (darktable.config / "darktablerc").write_text("database/maintenance=x\ndatabase=family.db\n")
    image = darktable.add(PHOTO)
    catalogue = darktable.catalogue()
    assert not catalogue.installed
    assert record(catalogue) == HostRecord(image, None, frozenset())


def test_every_workspace_counts_and_the_open_one_is_talked_to(darktable):
    travel, other = StandIn(library="library-travel.db"), PHOTO.with_name("b.jpg")
    darktable.add(PHOTO)
    travel.add(other)
    records = darktable.catalogue().records(str(PHOTO.parent))
    assert len({records[name].key for name in ("a.jpg", "b.jpg")}) == 2
    assert darktable.catalogue().versions(other) == []
    Path(f"{travel.library}.lock").touch()
    assert darktable.catalogue().versions(other) != []
    assert darktable.catalogue().records(str(PHOTO.parent)) == records


@pytest.mark.parametrize(
    ("steps", "end", "shown"),
    [
        ([(AS_EXIF, 1, 2)], 1, None),
        ([(AS_EXIF, 1, 2), (CLOCKWISE, 1, 2)], 2, Orientation.TURN_90),
        ([(CLOCKWISE, 1, 2), (ANTICLOCKWISE, 1, 2)], 1, Orientation.TURN_90),
        ([(CLOCKWISE, 1, 2)], 0, None),
        ([(CLOCKWISE, 1, 2)], None, Orientation.TURN_90),
        ([(CLOCKWISE, 1, 2), (CLOCKWISE, 0, 2)], 2, Orientation.NORMAL),
        ([("00000000", 0, 1)], 1, None),
    ],
)
def test_the_last_flip_below_the_end_of_the_history_counts(darktable, steps, end, shown):
    image = darktable.add(PHOTO)
    for params, enabled, module in steps:
        darktable.step(image, params, enabled=enabled, module=module)
    darktable.step(image, ANTICLOCKWISE, operation="exposure")
    darktable.sql("UPDATE images SET history_end = ?", end)
    assert record(darktable.catalogue()).orientation == shown


def test_the_lowest_version_stands_for_the_photo_with_our_tags_only(darktable):
    duplicate, first = darktable.add(PHOTO, version=3), darktable.add(PHOTO, version=1)
    darktable.step(duplicate, CLOCKWISE)
    for tag in (RIGHT, "Upkin", "upkin|mine", "Upkins|x", "family|Upkin|x"):
        darktable.attach(first, tag)
    assert record(darktable.catalogue()) == HostRecord(
        first, None, frozenset({RIGHT}), annotated=True, edited=True
    )


@windows_lacks("names with any bytes")
def test_any_name_is_found_whatever_the_roll_is_called(darktable, tmp_path):
    folder = Path(os.path.realpath(tmp_path), os.fsdecode(b'it\'s "$(x)"\n\xff?#%20'))
    folder.mkdir()
    (tmp_path / "link").symlink_to(folder)
    names = [os.fsdecode(b"-\xfe'.jpg"), "é图\n.jpg"]
    direct = darktable.add(folder / names[0])
    linked = darktable.add(tmp_path / "link" / names[1])
    catalogue = darktable.catalogue()
    assert catalogue.rolls() == [str(folder)]
    assert set(catalogue.records(str(folder))) == set(names)
    assert [record(catalogue, folder / name).key for name in names] == [direct, linked]


def test_a_roll_that_darktable_spells_in_another_case_is_found(darktable, drives, tmp_path):
    drives.exfat(disk := Path(os.path.realpath(tmp_path), "disk"))
    (disk / "Roll").mkdir()
    image = darktable.add(disk / "roll/a.jpg")
    assert record(darktable.catalogue(), disk / "Roll/a.jpg").key == image


def test_every_call_sees_the_latest_commit_even_within_one_tick_of_the_clock(darktable):
    image, catalogue = darktable.add(PHOTO), darktable.catalogue()
    darktable.attach(image, RIGHT)
    assert record(catalogue).tags == {RIGHT}
    before = darktable.library.stat()
    darktable.detach(image, RIGHT)
    os.utime(darktable.library, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert record(catalogue).tags == set()


def test_commits_that_are_still_in_a_write_ahead_log_are_seen(darktable):
    image, catalogue = darktable.add(PHOTO), darktable.catalogue()
    darktable.attach(image, RIGHT)
    with darktable.connection() as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        assert record(catalogue).tags == {RIGHT}
        connection.execute("DELETE FROM tagged_images")
        assert record(catalogue).tags == set()


def test_a_history_that_is_being_written_back_is_waited_for(darktable):
    image = darktable.add(PHOTO)
    darktable.step(image, CLOCKWISE)
    darktable.sql("DELETE FROM history")
    row = f"INSERT INTO history VALUES ({image}, 0, 2, 'flip', x'{CLOCKWISE}', 1)"
    writer = threading.Timer(0.2, darktable.sql, [row])
    writer.start()
    assert record(darktable.catalogue()).orientation == Orientation.TURN_90
    writer.join()


def test_a_history_that_has_long_had_a_gap_is_read(darktable):
    image = darktable.add(PHOTO)
    darktable.step(image, CLOCKWISE)
    darktable.sql("UPDATE images SET history_end = 7")
    age(darktable.library, darktable.data)
    assert record(darktable.catalogue()).orientation == Orientation.TURN_90


WRITER = """
import sqlite3, sys, time
library = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
library.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
library.execute("PRAGMA cache_size = 1")
for _ in range(150):
    library.executescript('''
        BEGIN; CREATE TEMP TABLE kept AS SELECT * FROM tagged_images; DELETE FROM tagged_images;
        INSERT INTO tagged_images SELECT * FROM kept; DROP TABLE kept; COMMIT;
        DELETE FROM history; INSERT INTO history (imgid, num) VALUES (1, 0);
        UPDATE history SET operation = 'flip', module = 2, op_params = x'05000000', enabled = 1
    ''')
    time.sleep(0.004)
"""


def test_a_darktable_that_never_waits_is_neither_locked_out_nor_misread(darktable):
    image, catalogue = darktable.add(PHOTO), darktable.catalogue()
    darktable.attach(image, RIGHT)
    darktable.step(image, CLOCKWISE)
    with darktable.connection() as connection:
        connection.execute("BEGIN")
        connection.executemany("INSERT INTO tagged_images VALUES (?, 1)", zip(range(2, 3000)))
        connection.execute("COMMIT")
    answers = set()
    with subprocess.Popen([sys.executable, "-c", WRITER, darktable.library]) as writer:
        while writer.poll() is None:
            answers.add(record(catalogue))
    assert writer.returncode == 0
    assert answers == {HostRecord(image, Orientation.TURN_90, frozenset({RIGHT}))}


def test_a_damaged_library_is_an_error_and_not_an_empty_one(darktable):
    darktable.library.write_bytes(b"not a database" * 100)
    age(darktable.library, darktable.data)
    with pytest.raises(UpkinError, match="Cannot read darktable's database"):
        record(darktable.catalogue())


def test_our_tags_are_private_whenever_they_were_made(darktable):
    image, databases = darktable.add(PHOTO), darktable.catalogue().database
    before = darktable.sql("SELECT * FROM data.sqlite_master")
    darktable.attach(image, RIGHT)
    assert additions.add(databases, "Upkin")
    assert not additions.add(databases, "Upkin")
    for tag in ("Upkin|Copies|7", "family"):
        darktable.attach(image, tag)
    private = darktable.sql("SELECT name FROM data.tags WHERE flags & 2")
    assert private == [(RIGHT,), ("Upkin|Copies|7",)]
    additions.remove(databases)
    assert darktable.sql("SELECT * FROM data.sqlite_master") == before
    assert darktable.sql("SELECT 1 FROM data.styles UNION SELECT 1 FROM data.style_items") == []


def test_tags_under_an_earlier_root_are_still_ours(darktable):
    image, catalogue = darktable.add(PHOTO), darktable.catalogue()
    additions.add(catalogue.database, 'Ann\'s "kin"')
    darktable.attach(image, 'Ann\'s "kin"|Left')
    assert record(catalogue).tags == {'Ann\'s "kin"|Left'}


def test_adding_the_trigger_waits_for_a_reader(darktable):
    databases = darktable.catalogue().database
    reader = sqlite3.connect(darktable.data, isolation_level=None, check_same_thread=False)
    reader.executescript("BEGIN; SELECT * FROM tags")
    release = threading.Timer(0.1, reader.close)
    release.start()
    assert additions.add(databases, "Upkin")
    release.join()
    assert additions.is_private(databases, "Upkin")
