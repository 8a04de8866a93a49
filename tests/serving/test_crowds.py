"""What a worker keeps, and what it puts off, so that a class does not wait."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from leastwise.server import serving
from leastwise.server.kept_files import KeptFiles
from tests.server import wait_until

FILE = 200, [(b"etag", b"1")], b"content"


def asking(method="GET", query=b"", browser=b"one", **headers):
    sent = [(b"user-agent", browser), *((name.encode(), value) for name, value in headers.items())]
    return {"method": method, "path": "/main.js", "query_string": query, "headers": sent}


def test_a_file_is_kept_for_another_browser_that_asks_in_the_same_words():
    files = KeptFiles()
    files.offer(asking(), FILE)
    assert files.get(asking(browser=b"another")) == FILE
    assert [files.get(each) for each in (asking("POST"), asking(query=b"whole"), asking(cookie=b"a"))] == [None] * 3


@pytest.mark.parametrize(
    ("method", "reply"),
    [
        ("POST", FILE),
        ("HEAD", FILE),
        ("GET", (200, [], b"")),
        ("GET", (206, *FILE[1:])),
        ("GET", (*FILE[:2], bytes(10**8))),
    ],
    ids=["posted", "only the head", "no file", "a part", "too large"],
)
def test_nothing_else_is_kept(method, reply):
    files = KeptFiles()
    files.offer(asking(method), reply)
    assert files.get(asking()) is None


def test_a_crowd_puts_off_the_collection_of_garbage_for_five_minutes_at_most(monkeypatch):
    slept, collected, crowded = [], [], iter([False, True, False, *[True] * 10])
    collector = SimpleNamespace(get_threshold=tuple, set_threshold=int, collect=lambda: collected.append(sum(slept)))
    monkeypatch.setattr(serving, "gc", collector)
    monkeypatch.setattr(serving, "time", SimpleNamespace(sleep=slept.append))
    with pytest.raises(StopIteration):
        serving.collect_garbage_seldom(crowded.__next__)
    assert collected == [30, 90, 390]


WORKER = """
import os, sys, threading
from leastwise.server.cores import keep_to_one_core
os.sched_setaffinity(0, eval(sys.argv[2]))
crowd = threading.Event()
crowd.set()
threading.Thread(target=keep_to_one_core, args=(int(sys.argv[1]), crowd.is_set), daemon=True).start()
print(flush=True)
input()
crowd.clear()
sys.stdin.read()
"""


needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)


@needs_two_cores
def test_crowded_workers_take_a_core_each_and_give_it_back_unless_there_are_cores_to_spare():
    cores = sorted(os.sched_getaffinity(0))[:2]

    def places(*workers):
        return sorted(each.cpu_affinity() for each in workers)

    with ExitStack() as stack:
        commands = ([sys.executable, "-c", WORKER, workers, str(cores)] for workers in "122")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with_spare, *pair = started = [stack.enter_context(psutil.Popen(each, **pipes)) for each in commands]
        assert [each.stdout.readline() for each in started] == [b"\n"] * 3
        wait_until(lambda: places(*pair) == [cores[:1], cores[1:]])
        for each in pair:
            each.stdin.write(b"\n")
        wait_until(lambda: places(*pair) == [cores, cores])
        assert places(with_spare) == [cores]
        with_spare.stdin.write(b"\n")


WORKER_WITH_POOL = """
import os, sys
from leastwise.server import pool
pool.START_METHOD = sys.argv[1]
processes = pool.Pool(1, preload="tests.serving.jobs")
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(*processes.run(os.sched_getaffinity, 0))
"""


@needs_two_cores
@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_a_background_process_has_all_cores_though_its_worker_keeps_to_one(method):
    command = [sys.executable, "-c", WORKER_WITH_POOL, method]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], timeout=60)
    assert set(map(int, printed.split())) == os.sched_getaffinity(0)
