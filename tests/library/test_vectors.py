"""The search files, through `linking.search`, which gives them their columns."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.similarity.vectors import Made
from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.library import vectors
from upkin.library.index import FILE_NAME, Index
from upkin.library.photo import Analysis
from upkin.linking.pairs import candidate_pairs
from upkin.linking.search import refresh_search, searchable, unpack_named

ANALYSIS = Analysis(
    bytes(16), "JPEG", 4, 3, Orientation.NORMAL, Orientation.NORMAL, 1, True, 0, b""
)
STAT = os.stat(__file__)


@pytest.fixture
def index(home):
    with closing(Index(home)) as index:
        yield index


def store(index, made, first=0, model="full/1/1"):
    with index.transaction():
        return [
            index.photos.store(Path(f"/photos/{number}.jpg"), STAT, model, ANALYSIS, descriptor)
            for number, descriptor in enumerate(made.stored(), first)
        ]


def assert_in_step(index):
    rows = index.database.execute(
        "SELECT photo, data, descriptors.model FROM descriptors JOIN photos ON id = photo"
        " WHERE usable ORDER BY photo"
    ).fetchall()
    descriptors, present = searchable(index)
    assert np.flatnonzero(present).tolist() == [row[0] for row in rows]
    if rows:
        expected = unpack_named([row[1] for row in rows], [row[2] for row in rows])
        for name, column in vars(expected).items():
            found = getattr(descriptors, name)[present]
            assert (found[tuple(map(slice, column.shape))] == column).all()
            assert np.count_nonzero(found) == np.count_nonzero(column)


def python(code):
    opening = (
        "from upkin.library.index import Index; from upkin.core.locations import state_folder\n"
        "from upkin.linking.search import refresh_search, searchable\n"
        "import os, sys; index = Index(state_folder())\n"
    )
    return subprocess.Popen([sys.executable, "-c", opening + code])


STEPS = st.tuples(
    st.sampled_from([0, 64, 128, "absent", "error"]), st.integers(0, 8), st.booleans()
)


@settings(max_examples=20)
@given(st.lists(STEPS, max_size=8))
def test_the_files_follow_any_history_of_the_index(tmp_path_factory, steps):
    with closing(Index(tmp_path_factory.mktemp("index"))) as index:
        for seed, (step, number, check) in enumerate(steps):
            if step == "absent":
                index.photos.mark_absent([number])
            elif step == "error":
                index.photos.store_error(Path(f"/photos/{number}.jpg"), STAT, "any", "truncated")
            else:
                made = Made(3, seed, width=step or 64)
                made.models[:] = step
                store(index, made, number, model=f"width {step}")
            if check:
                assert_in_step(index)
        assert_in_step(index)


def test_only_new_descriptors_are_read(index, monkeypatch):
    store(index, Made(50))
    refresh_search(index)
    store(index, Made(2, seed=1), first=49)
    written = set()
    monkeypatch.setattr(vectors, "_write_rows", lambda file, rows, *_: written.update(rows))
    refresh_search(index)
    assert written == {50, 51}


def test_a_refresh_with_nothing_to_do_does_not_load_numpy(index):
    store(index, Made(3))
    refresh_search(index)
    assert python("refresh_search(index); sys.exit('numpy' in sys.modules)").wait() == 0


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_only_the_owner_can_read_the_files(index):
    store(index, Made(3))
    refresh_search(index)
    paths = [index.derived, *index.derived.iterdir()]
    assert len(paths) > 5
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


@pytest.mark.parametrize("pattern", ["state.json", "*-embedding.column"])
@pytest.mark.parametrize("content", [None, b"", b"\xff\x00 damaged", b"[]"])
def test_lost_or_damaged_files_are_rebuilt(index, pattern, content):
    store(index, Made(20))
    refresh_search(index)
    files = len(list(index.derived.iterdir()))
    (path,) = index.derived.glob(pattern)
    path.unlink() if content is None else path.write_bytes(content)
    assert_in_step(index)
    assert len(list(index.derived.iterdir())) == files


@pytest.mark.parametrize("later", [0, 30])
@pytest.mark.parametrize("backup", [True, False])
def test_an_index_put_back_or_made_anew_is_noticed(home, tmp_path, backup, later):
    with closing(Index(home)) as index:
        store(index, Made(5))
    shutil.copy(home / FILE_NAME, tmp_path)
    with closing(Index(home)) as index:
        store(index, Made(5, seed=1), first=5)
        refresh_search(index)
    shutil.copy(tmp_path / FILE_NAME, home) if backup else (home / FILE_NAME).unlink()
    with closing(Index(home)) as index:
        store(index, Made(later, seed=2))
        assert_in_step(index)


@pytest.mark.skipif(os.name != "posix", reason="SIGKILL")
@pytest.mark.parametrize("width", [64, 128], ids=["catching up", "rebuilding"])
@pytest.mark.parametrize("writes", [1, 4])
def test_a_killed_writer_leaves_only_work_to_repeat(index, width, writes):
    store(index, Made(20, width=64))
    refresh_search(index)
    store(index, Made(20, seed=1, width=width), first=10)
    killed = python(
        "from upkin.library import vectors; write = vectors._write_rows; done = []\n"
        "def dying(file, *rest):\n"
        "    write(file, *rest); file.flush(); done.append(file)\n"
        f"    if len(done) == {writes}: os.kill(os.getpid(), 9)\n"
        "vectors._write_rows = dying; refresh_search(index)"
    )
    assert killed.wait() == -signal.SIGKILL
    assert_in_step(index)


def test_readers_in_other_processes_see_whole_rows_while_the_files_grow_and_are_rebuilt(index):
    reading = (
        "while not index.fact('done'):\n"
        "    descriptors, present = searchable(index)\n"
        "    assert descriptors.rihog[present].any(axis=1).all()\n"
        "    index.set_fact(str(os.getpid()), str(present.sum()))"
    )
    readers = [python(reading) for _ in range(2)]
    try:
        for step in range(12):
            store(index, Made(10, step, width=64 * (1 + step // 3)), first=10 * step)
            refresh_search(index)
            while index.fact(str(readers[step % 2].pid)) != str(10 * step + 10):
                assert readers[step % 2].poll() is None
    finally:
        index.set_fact("done", "yes")
    assert [reader.wait() for reader in readers] == [0, 0]
    assert_in_step(index)


def test_a_full_disk_is_a_message_and_the_next_run_recovers(index, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    store(index, Made(5))
    with monkeypatch.context() as patch:
        patch.setattr(vectors, "_write_rows", full)
        with pytest.raises(UpkinError, match="No space left on device"):
            refresh_search(index)
    assert_in_step(index)


def test_candidates_are_ids_of_photos_that_are_present(index):
    assert len(candidate_pairs(index, [])) == 0
    index.photos.store_error(Path("/photos/broken.jpg"), STAT, "any", "truncated")
    made = Made(40)
    made.make_twin([7, 30], of=20)
    ids = store(index, made)
    index.photos.mark_absent([ids[7]])
    pairs = candidate_pairs(index, [1, ids[20]])
    assert ids[7] not in pairs.first
    assert (pairs.first[pairs.twins].item(), pairs.second[pairs.twins].item()) == (ids[20], ids[30])
