import itertools
import operator
import os
import signal
import time
from functools import partial

import psutil

from tests.hosts.desktop import wait_for
from upkin.core.errors import UnreachableError
from upkin.core.workers import Workers


def test_results_come_in_order_and_jobs_are_drawn_only_as_needed():
    drawn = itertools.count()
    with Workers(2) as workers:
        results = workers.map(abs, (-number for number in drawn))
        assert [result for _, result in itertools.islice(results, 20)] == list(range(20))
    assert next(drawn) < 30


def test_a_crash_costs_one_job():
    with Workers(1) as workers:
        ((_, crash),) = workers.map(signal.raise_signal, [signal.SIGSEGV])
        assert list(workers.map(abs, [-1])) == [(-1, 1)]
    assert isinstance(crash, UnreachableError)
    assert "crashed" in str(crash)


def test_a_hang_costs_one_job():
    with Workers(1, time_limit=3) as workers:
        (_, hang), (_, after) = workers.map(time.sleep, [600, 0])
    assert "more than 3 seconds" in str(hang)
    assert after is None


def test_what_a_job_prints_does_not_corrupt_its_answer():
    with Workers(1) as workers:
        assert list(workers.map(os.system, ["echo noise"])) == [("echo noise", 0)]


def test_no_worker_outlives_the_pool():
    before = psutil.Process().children()
    with Workers(2) as workers:
        next(workers.map(time.sleep, [0, 600, 600]))
    assert psutil.Process().children() == before


def test_jobs_that_nobody_waits_for_any_more_are_dropped(tmp_path):
    folder = tmp_path / "made"
    with Workers(1) as workers:
        results = workers.map(operator.call, [int, partial(time.sleep, 2), folder.mkdir])
        next(results)
        results.close()
        assert list(workers.map(abs, [-1])) == [(-1, 1)]
    assert not folder.exists()


def test_all_idle_workers_but_one_end(monkeypatch):
    monkeypatch.setattr("upkin.core.workers._IDLE", 0)
    before = len(psutil.Process().children())
    with Workers(2) as workers:
        list(workers.map(time.sleep, [0.2, 0.2]))
        wait_for(lambda: len(psutil.Process().children()) == before + 1, "a worker to end")
        assert list(workers.map(abs, [-1, -2])) == [(-1, 1), (-2, 2)]
