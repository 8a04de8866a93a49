import gc
import weakref

import numpy as np
import pandas as pd
import pytest

from leastwise.data.table import Table
from leastwise.study import cache
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.run import run_study
from leastwise.study.tables import describe


@pytest.fixture(autouse=True)
def five_megabytes(monkeypatch):
    monkeypatch.setenv("LEASTWISE_CACHE_MB", "5")
    cache._entries.cache_clear()
    yield
    cache._entries.cache_clear()


def table_and_study(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    table = Table(pd.DataFrame(values).add_prefix("c").assign(x=np.arange(rows, dtype=float)))
    return table, Study(source=describe(table), x=("x",), y="c0")


def living(references):
    gc.collect()
    return sum(reference() is not None for reference in references)


def test_cached_results_keep_no_more_tables_alive_than_the_cache_may_hold():
    tables = []
    for seed in range(5):
        table, study = table_and_study(1000, 400, seed)  # 3.2 MB each
        assert run_study(study, table).fitted
        tables.append(weakref.ref(table))
    del table
    assert living(tables) <= 1


def test_a_fit_of_a_few_rows_counts_for_the_whole_column_that_it_is_a_slice_of():
    table, study = table_and_study(200_000, 1)  # Its points are too many to be cached, so each run selects them anew.
    columns = [
        weakref.ref(run_study(study.replace(fits=[Fit(window=(low, low + 9))]), table).points.y) for low in range(6)
    ]
    assert living(columns) * 1.6 <= 5


def test_the_same_points_are_selected_once():
    table, study = table_and_study(1000, 2)
    assert run_study(study, table).points is run_study(study, table).points


def test_moves_drive_out_no_other_result_and_the_last_is_kept_at_rest(monkeypatch):
    monkeypatch.setenv("LEASTWISE_CACHE_MB", "20")
    table, study = table_and_study(100, 1)
    first = run_study(study, table).focus.result
    for low in range(50):
        moved = run_study(study.with_fit(window=(low, None)), table, Motion({}))
    assert run_study(moved.study, table).focus.result is moved.focus.result
    for high in range(90, 99):
        run_study(study.with_fit(window=(None, high)), table, Motion({}))
    assert run_study(study, table).focus.result is first
    assert run_study(moved.study, table).focus.result is moved.focus.result
