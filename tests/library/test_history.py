"""Runs and their steps in the journal."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from upkin.library.history import OpenRun
from upkin.library.journal import Journal

A, B = Path("/photos/a.jpg"), Path(os.fsdecode(b"/photos/\xc3\xa9.jpg"))


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        yield journal


def test_runs_are_listed_newest_first_after_a_restart(journal, tmp_path):
    history = journal.history
    with history.run("apply"), history.run("inner"):
        for path in (A, B, B):
            history.record("turn", path, b"1", {"to": str(path)})
    with history.run(OpenRun("dismiss", "review")):
        history.record("turn", A, b"1", {})
    with closing(Journal(tmp_path)) as again:
        runs = again.history.runs()
        assert [(r.command, r.count, r.source) for r in runs] == [
            ("dismiss", 1, "review"),
            ("apply", 2, "python"),
        ]
        assert again.history.runs(5, before=runs[0].run) == runs[1:]
        assert [s.data["to"] for s in again.history.steps(runs[1].run)] == [*map(str, (B, B, A))]


def test_a_run_that_changed_nothing_is_not_listed(journal):
    with journal.history.run("apply"):
        pass
    with journal.history.run("tidy"):
        journal.history.drop(journal.history.record("tidy", A, b"1", {}))
    assert (journal.history.runs(), journal.history.last()) == ([], None)


def test_a_run_outlives_a_transaction_that_was_dropped(journal):
    with journal.history.run("apply") as run:
        with pytest.raises(KeyError), journal.database.transaction():
            journal.history.record("turn", A, b"1", {})
            raise KeyError
        journal.history.record("turn", B, b"2", {})
    assert [step.path for step in journal.history.steps(run.id)] == [B]
    assert journal.history.get(run.id).count == 1


def test_steps_follow_files_that_swap_names(journal):
    history = journal.history
    first, second = history.record("turn", A, b"1", {}), history.record("turn", B, b"1", {})
    history.follow([((b"1", A), (b"1", B)), ((b"1", B), (b"2", A))])
    assert (history.current(first).path, history.current(second).path) == (B, A)
    assert history.current(second).content == b"2"


def test_the_last_run_is_the_newest_that_no_undo_has_finished(journal):
    history = journal.history
    steps = [history.record("turn", A, b"1", {}) for _ in range(3)]
    history.mark(steps[2:], "undone")
    history.mark(steps[1:2], "left")
    assert history.last().run == 1
    assert [run.left for run in history.runs()] == [0, 1, 1]
