"""Visitors whom one process serves do not wait for each other."""

import threading
from concurrent.futures import ThreadPoolExecutor

from leastwise.study.link import encode
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from tests.pages import see


def test_one_visitors_long_fit_does_not_hold_up_another(monkeypatch):
    long, short = example_study("gas-turbine"), example_study()
    started, may_end = threading.Event(), threading.Event()

    def held(study, *others):
        if study == long:
            started.set()
            may_end.wait()
        return run_study(study, *others)

    monkeypatch.setattr("leastwise.report.report.run_study", held)
    with ThreadPoolExecutor(2) as pool:
        try:
            first = pool.submit(see, "/", link=encode(long))
            assert started.wait(20)
            assert 'class="equation"' in pool.submit(see, "/", link=encode(short)).result(20).panels["results"]
            assert not first.done()
        finally:
            may_end.set()
