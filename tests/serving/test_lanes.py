import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from leastwise.errors import InputError
from leastwise.server import pool as pool_module
from leastwise.server.lanes import Lanes
from leastwise.server.pool import Pool
from leastwise.server.queues import QUEUE_LENGTH, BusyError, Turns
from leastwise.server.scratch import remove_stale_scratch
from leastwise.study.cache import remember
from leastwise.study.cancelling import CancelledError, cancelled_by
from tests.server import wait_until
from tests.serving.jobs import hold, litter


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2 * QUEUE_LENGTH) as executor:
        yield executor


@pytest.fixture
def release(threads):
    """An event for work to wait on, which is set at the latest when the test ends."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def pool(threads, tmp_path, monkeypatch):
    monkeypatch.setattr(pool_module, "EXPRESS_SECONDS", 1)
    monkeypatch.setattr(pool_module, "GRACE_SECONDS", 0)
    pool = Pool(1, preload="tests.serving.jobs")
    yield pool
    (tmp_path / "go").touch()
    threads.shutdown()
    pool.close()


def started(log):
    """The process of a `hold`, once it runs."""
    return psutil.Process(int(wait_until(lambda: log.exists() and log.read_text()).split()[0]))


def unless(event, work, *arguments):
    with cancelled_by(event):
        return work(*arguments)


def test_a_full_queue_turns_its_own_work_away_and_no_other(threads, release):
    lanes = Lanes(1, "leastwise.components.preload")
    tries = [threads.submit(lanes.run, "large", release.wait) for _ in range(QUEUE_LENGTH + 5)]
    assert isinstance(next(as_completed(tries, timeout=30)).exception(), BusyError)
    assert [lanes.run(lane, sum, [1, 2]) for lane in ("quick", "slow", "upload", "network")] == [3] * 4
    release.set()
    assert QUEUE_LENGTH <= [each.exception() for each in tries].count(None) <= QUEUE_LENGTH + 4


@pytest.mark.parametrize("lane", ["quick", "slow", "large", "upload", "network"])
def test_short_work_passes_work_that_takes_long(lane, threads, release):
    lanes = Lanes(1, "leastwise.components.preload")
    long = [threads.submit(lanes.run, lane, release.wait) for _ in range(2)]
    wait_until(lambda: all(each.running() for each in long))
    assert threads.submit(lanes.run, lane, sum, [1, 2]).result(30) == 3


def test_turns_are_taken_one_at_a_time_and_cancelled_work_leaves_the_queue(threads):
    turns, left, done = Turns(1, most=1), threading.Event(), []

    def work(name):
        with turns.take():
            done.append(name)

    with turns.take():
        leaving, staying = threads.submit(unless, left, work, "leaving"), threads.submit(work, "staying")
        left.set()
        assert isinstance(leaving.exception(30), CancelledError)
        assert done == []
    staying.result(30)
    assert done == ["staying"]


def test_only_a_crowd_is_asked_to_pause_and_not_for_ever(monkeypatch):
    turns, now = Turns(2, most=2), [0.0]
    monkeypatch.setattr("leastwise.server.queues.time", SimpleNamespace(monotonic=lambda: now[0]))

    def work(seconds):
        with turns.take():
            now[0] += seconds
        return turns.pause

    assert [work(0.1) for _ in range(50)] == [0] * 50
    with turns.take():
        pauses = [work(0.01) for _ in range(300)]
    # Each hundredth of a second books two. The first 0.3 s are free.
    assert (pauses[20], pauses[100], pauses[-1]) == pytest.approx((0, 0.72, 2))
    now[0] += 2.01
    assert turns.pause == 0


def test_work_ahead_waits_until_nobody_waits_for_a_redraw(threads, release):
    lanes, began = Lanes(1, "tests.serving.jobs"), threading.Event()
    threads.submit(lanes.run, "quick", lambda: began.set() or release.wait())
    began.wait(30)
    ahead = threads.submit(lanes.run, "ahead", lanes.is_idle)
    with pytest.raises(TimeoutError):
        ahead.result(0.2)
    release.set()
    assert ahead.result(30) is True


def test_cancelled_work_starts_no_further_fit():
    left = threading.Event()
    with cancelled_by(left):
        remember(object(), left.set)
        with pytest.raises(CancelledError):
            remember(object(), pytest.fail)


def test_a_small_job_passes_large_ones_which_all_finish(pool, threads, tmp_path):
    first = threads.submit(pool.run, hold, tmp_path, "first")
    started(tmp_path / "first")
    second = threads.submit(pool.run, hold, tmp_path, "second")
    express = started(tmp_path / "second")
    wait_until(lambda: not express.is_running())
    assert pool.run(sum, [1, 2]) == 3
    assert not first.done()
    (tmp_path / "go").touch()
    assert (first.result(30), second.result(30)) == ("first", "second")
    assert [len((tmp_path / name).read_text().splitlines()) for name in ("first", "second")] == [1, 2]


def test_a_job_in_the_express_process_makes_way_for_a_newer_one_and_is_tried_again(
    pool, threads, tmp_path, monkeypatch
):
    monkeypatch.setattr(pool_module, "EXPRESS_SECONDS", 600)
    monkeypatch.setattr(pool_module, "MAKE_WAY_SECONDS", 0)
    monkeypatch.setattr(pool_module, "QUIET_SECONDS", 0)
    for name in ("first", "second"):
        threads.submit(pool.run, hold, tmp_path, name)
        started(tmp_path / name)
    assert threads.submit(pool.run, sum, [1, 2]).result(30) == 3
    assert wait_until(lambda: len((tmp_path / "second").read_text().splitlines()) == 2)


def test_what_long_work_leaves_in_cycles_is_freed(pool):
    assert [pool.run(litter, seconds) for seconds in (0, 0, pool_module.COLLECT_AFTER_SECONDS, 0)] == [1, 2, 3, 1]


def test_a_cancelled_job_is_killed(pool, threads, tmp_path):
    left = threading.Event()
    job = threads.submit(unless, left, pool.run, hold, tmp_path, "job")
    process = started(tmp_path / "job")
    left.set()
    assert isinstance(job.exception(30), CancelledError)
    assert not process.is_running()


@pytest.mark.parametrize("method", sorted({"spawn", pool_module.START_METHOD}))
def test_a_process_that_died_while_idle_fails_no_job(method, pool, monkeypatch):
    monkeypatch.setattr(pool_module, "START_METHOD", method)
    first = pool.run(os.getpid)
    psutil.Process(first).kill()
    assert pool.run(os.getpid) != first


@pytest.mark.skipif(os.name != "posix", reason="only there does the exit code tell the cause")
def test_a_process_that_dies_at_work_takes_only_its_own_job(pool, threads, tmp_path):
    doomed = threads.submit(pool.run, hold, tmp_path, "doomed")
    process = started(tmp_path / "doomed")
    queued = threads.submit(pool.run, hold, tmp_path, "queued")
    express = started(tmp_path / "queued")
    wait_until(lambda: not express.is_running())
    process.kill()
    assert "lack of memory" in str(doomed.exception(30))
    (tmp_path / "go").touch()
    assert queued.result(30) == "queued"
    with pytest.raises(InputError, match="crashed"):
        pool.run(sys.exit, 3)


def test_a_process_starts_even_where_the_fork_server_cannot(pool, monkeypatch):
    monkeypatch.setattr("multiprocessing.forkserver.connect_to_new_process", Mock(side_effect=OSError("path too long")))
    assert pool.run(os.getppid) == os.getpid()


def test_an_error_comes_back_with_its_traceback_and_costs_no_process(pool):
    pid = pool.run(os.getpid)
    with pytest.raises(FileNotFoundError, match="In the background process"):
        pool.run(os.stat, "no such file")
    assert pool.run(os.getpid) == pid


def test_only_our_own_old_temporary_folders_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name, hours in {"leastwise-scratch-old": 2, "leastwise-scratch-new": 0.5, "leastwise-notes": 2}.items():
        (tmp_path / name / "file").mkdir(parents=True)
        os.utime(tmp_path / name, (0, time.time() - 3600 * hours))
    remove_stale_scratch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["leastwise-notes", "leastwise-scratch-new"]
