"""Every entry of every trap, through the public interface."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.fitting.formula.parse import parse
from tests.oracles import MUST_SAY, TRAPS

CHECKED = {"params", "stderr", "stderr_if_relative", "rss", "r2", "chi2", "fitted", "combination", "error", "sum_abs"}
IN_WORDS = {"refusal", "must_say", "must", "note", "error_is"}


def fit(case, **options):
    x, y = case["x"], case["y"]
    if "csv" in case:
        x, y = (column for _, column in lw.read_table(case["csv"].encode()).frame.items())
    return lw.fit(x, y, case["formula"], norm=int(case["norm"][1]), sigma=case.get("sigma"), **options)


@pytest.mark.parametrize("case", TRAPS.values(), ids=TRAPS)
def test_every_entry(case):
    expect = case["expect"]
    assert expect.keys() <= CHECKED | IN_WORDS
    if "refusal" in expect:
        with pytest.raises(lw.InputError, match=MUST_SAY[case["id"]]):
            fit(case)
        return
    result = fit(case)
    found = {
        "params": result.params,
        "stderr": result.stderr,
        "stderr_if_relative": fit(case, absolute_sigma=False).stderr,
        "combination": {text: parse(text, ()).evaluate(result.params) for text in expect.get("combination", ())},
    }
    for key in found.keys() & expect.keys():
        assert {name: found[key][name] for name in expect[key]} == approx(expect[key], rel=1e-7, abs=0)
    errors = {**result.metrics, "error": result.metrics["e1"], "sum_abs": np.nansum(np.abs(result.residuals))}
    for key in errors.keys() & expect.keys():
        assert errors[key] == approx(expect[key], rel=1e-9, abs=0)
    if "fitted" in expect:
        x, y = np.array(case["x"], float), np.array(case["y"], float)
        used = ~np.isnan(y)
        assert np.isnan(result.residuals).tolist() == (~used).tolist()
        assert (y - result.residuals)[used] == approx(expect["fitted"], rel=1e-7, abs=1e-12)
        shown = parse(result.equation.partition(", where")[0]).evaluate({"x": x[used]})
        assert shown == approx(expect["fitted"], abs=1e-3 * np.ptp(y[used]))
    if "must_say" in expect:
        assert MUST_SAY[case["id"]] in " ".join(result.notes)


def test_a_fit_of_ln_y_names_the_rows_that_have_none():
    with pytest.raises(lw.InputError, match="rows 6 and 7"):
        fit(TRAPS["log-of-nonpositive"], linearize=True)
