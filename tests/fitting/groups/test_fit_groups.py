import numpy as np
import pytest

import leastwise as lw


def test_each_series_gets_the_fit_that_it_would_get_alone():
    rng = np.random.default_rng(0)
    x, y, groups = rng.normal(size=30), rng.normal(size=30), np.array(list("bac") * 10, dtype=object)
    y[3], groups[4] = np.nan, None
    g = lw.fit_groups(x, y, groups, quantities={"root": "-c0/c1"})
    assert list(g) == list(g.table.index) == ["b", "a", "c"]
    for label in g:
        alone = lw.fit(x[groups == label], y[groups == label])
        assert g[label].params == pytest.approx(alone.params)
        assert g[label].residuals == pytest.approx(alone.residuals, nan_ok=True)
        assert g.table.loc[label, "c1_stderr"] == pytest.approx(alone.stderr["c1"])
    assert g.table["root"].tolist() == pytest.approx((-g.table.c0 / g.table.c1).tolist())
    assert g.metrics["rss"] == pytest.approx(g.table.rss.sum())


def test_a_series_that_cannot_be_fitted_has_a_problem():
    g = lw.fit_groups([1, 2, 3, 4], [1, 2, 4, np.nan], [1, 1, 1, 2])
    assert g.table.rows.tolist() == [3, 0]
    assert "No row is left" in g.table.problem[2]
    with pytest.raises(lw.InputError, match="No row is left"):
        g[2]
    with pytest.raises(KeyError, match="no group 3; there are 1 and 2"):
        g[3]


X, LABELS = np.tile(np.arange(5.0), 8), np.arange(8).repeat(5)
Y = 2 * X + 1 + np.random.default_rng(0).normal(0, 0.1, 40)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("slope", "level", "measure"), [("r2", "rows", "r2_"), ("r2", "r2_", "r2__")])
def test_a_parameter_that_is_named_like_a_measure_keeps_its_column(slope, level, measure, shared):
    table = lw.fit_groups(X, Y, LABELS, f"{slope}*x + {level}", shared=[slope] * shared).table
    plain = lw.fit_groups(X, Y, LABELS, "a*x + b", shared=["a"] * shared).table
    assert table[[slope, level, measure]].to_numpy() == pytest.approx(plain[["a", "b", "r2"]].to_numpy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "a*x + a_stderr"}, "rename a_stderr"),
        ({"quantities": {"c0_stderr": "2*c1"}}, "rename c0_stderr"),
        ({"share": "c0"}, "no option called share"),
        ({"executor": 4}, "executor must be"),
        ({"progress": True}, "progress must be"),
    ],
)
def test_arguments_that_cannot_be_used(options, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit_groups(X, Y, LABELS, **options)
