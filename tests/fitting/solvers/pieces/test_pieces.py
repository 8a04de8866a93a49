"""Joined lines and levels, against trials of every place, published answers and typed formulas."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.data.examples import electricity, leak
from leastwise.fitting.inference.components import component_rows
from leastwise.fitting.inference.uncertainty import correction
from leastwise.fitting.models.resolve import resolve
from tests.terminal.test_cli import fit  # noqa: F401

X = np.arange(40.0)
NOISE = np.random.default_rng(0).normal(0, 0.3, 40)
BENT = 5 + np.maximum(X - 12.4, 0) - 1.5 * np.maximum(X - 27.7, 0) + NOISE
STEPPED = np.select([X > 27, X > 12], [3.0, 9.0], 5) + NOISE


def breaks_of(result):
    return [value for name, value in result.params.items() if name.startswith("break")]


def least_squares(x, y, sigma, places, joined):
    """Return the least χ² among these sets of breaks, each fitted by itself."""
    beyond = x[:, None] - np.array(places)[:, None, :]
    columns = [np.maximum(beyond, 0), x[:, None] + 0 * beyond[..., :1]] if joined else [beyond >= 0]
    design = np.concatenate([*columns, np.ones_like(beyond[..., :1])], axis=2) / sigma[:, None]
    misses = y / sigma - np.matvec(design, np.linalg.pinv(design) @ (y / sigma))
    return (misses**2).sum(axis=1).min()


def test_reference_answers(reference):
    answers = json.loads((reference / "reference" / "answers.json").read_text())

    def fitted(name, model):
        return lw.fit(*pd.read_csv(reference / "reference" / answers[name]["file"]).to_numpy().T, model)

    stagnant, nile = fitted("segments_stagnant", "segments(2)"), fitted("levels_nile", "levels(2)")
    assert stagnant.params["break1"] == approx(answers["segments_stagnant"]["breaks"], rel=1e-6)
    assert stagnant.metrics["rss"] == approx(answers["segments_stagnant"]["rss"], rel=1e-8)
    assert nile.params["break1"] == answers["levels_nile"]["last_year_of_first_level"] + 0.5
    assert nile.metrics["rss"] == approx(answers["levels_nile"]["rss"], rel=1e-8)
    assert fitted("levels_nile", "levels(auto)").model == "levels(2)"
    for model, rss in answers["segments_huron"]["rss"].items():
        assert fitted("segments_huron", model).metrics["rss"] <= rss * (1 + 1e-8)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("word", ["segments", "levels"])
def test_no_places_fit_noise_better_with_ties_and_error_bars(word, seed):
    random = np.random.default_rng(seed)
    x, y, sigma = random.integers(0, 14, 24).astype(float), random.normal(size=24), random.uniform(0.3, 3, 24)
    places = list(itertools.combinations(np.arange(x.min() + 0.25, x.max(), 0.25), 2))
    result = lw.fit(x, y, f"{word}(3)", sigma=sigma)
    assert result.metrics["chi2"] <= least_squares(x, y, sigma, places, word == "segments") * (1 + 1e-9)
    assert result.metrics["chi2"] == approx(least_squares(x, y, sigma, [breaks_of(result)], word == "segments"))
    assert x.min() < result.params["break1"] < result.params["break2"] <= x.max()


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1.7e9, 60), (0, 1e-12), (-5, -1e9)])
def test_exact_data_are_found_in_any_units(shift, scale):
    result = lw.fit(shift + scale * X, 1e6 + BENT - NOISE, "segments(3)")
    assert sorted((np.array(breaks_of(result)) - shift) / scale) == approx([12.4, 27.7], rel=1e-7)


def test_a_short_pulse_in_a_long_table():
    x = np.arange(50_000.0)
    y = np.random.default_rng(1).normal(size=len(x)) + 10 * ((x >= 31_007) & (x < 31_012))
    assert breaks_of(lw.fit(x, y, "levels(3)")) == [31_006.5, 31_011.5]


@pytest.mark.parametrize(("word", "y"), [("segments", BENT), ("levels", STEPPED)])
def test_pins_and_bounds_are_kept_and_the_rest_is_best(word, y):
    joined, ones = word == "segments", np.ones(40)
    pinned = lw.fit(X, y, f"{word}(3)", fixed={"break2": 20.3})
    places = [(first, 20.3) for first in np.arange(1, 19, 0.05)]
    assert pinned.params["break2"] == 20.3
    assert pinned.metrics["rss"] <= least_squares(X, y, ones, places, joined) * (1 + 1e-9)
    both = lw.fit(X, y, f"{word}(3)", fixed={"break1": 0.7 + joined, "break2": 20.3})
    assert both.metrics["rss"] == approx(least_squares(X, y, ones, [breaks_of(both)], joined))
    bounded = lw.fit(X, y, f"{word}(3)", bounds={"break1": (3, 8.2)})
    assert 8 < bounded.params["break1"] <= 8.2
    dragged = lw.fit(X, y, f"{word}(3)", fixed={"break1": 33}, follow=pinned.params)
    assert dragged.params["break1"] == 33 < dragged.params["break2"]


def test_a_started_break_stays_near_its_start_and_the_better_place_is_offered():
    result = lw.fit(X, STEPPED, "levels(2)", start={"break1": 11})
    assert (breaks_of(result), breaks_of(result.alternatives[0])) == ([12.5], [27.5])
    assert any("better elsewhere" in note for note in result.notes)


@pytest.mark.parametrize(
    "options",
    [{"norm": 1}, {"loss": "robust"}, {"loss": "poisson"}, {"linearize": True}, {"fixed": {"slope1": 0}}],
    ids=str,
)
def test_other_losses_reach_the_typed_formula_and_their_scripts_agree(options):
    x, y = X[:26], (4 * BENT[:26]).round()
    result = lw.fit(x, y, "segments(2)", **options)
    start = {"y1": 20, "slope1": 0, "break1": 12.4, "slope2": 4}
    typed = lw.fit(x, y, resolve("segments(2)").expression(["x"]), start=start, search=False, **options)
    assert result.error(1) == approx(typed.error(1), rel=1e-4)
    exec(lw.script(result), names := {})
    assert names["f"](x) == approx(pickle.loads(pickle.dumps(result)).predict(x), rel=1e-4)


@pytest.mark.parametrize("options", [{"norm": 1}, {"loss": "robust"}], ids=str)
def test_a_wild_point_gets_no_level_of_its_own_in_a_resistant_fit(options):
    result = lw.fit(X, STEPPED + 30 * (X == 20), "levels(3)", **options)
    assert breaks_of(result) == [12.5, 27.5]
    exec(lw.script(result), names := {})
    assert names["f"](X) == approx(result.predict(X), abs=0.02)


def test_auto_counts_the_pieces_and_gives_noise_no_break():
    assert lw.fit(X, BENT, "segments(auto)").model == "segments(3)"
    assert lw.fit(X, BENT - NOISE, "segments").model == "segments(3)"
    assert lw.fit(X, X + NOISE, "segments").model == "segments(1)"
    assert lw.fit(X, STEPPED, "levels").model == "levels(3)"
    assert lw.fit(X, NOISE, "levels").model == lw.fit(X, 0 * X, "levels").model == "levels(1)"
    x = np.arange(120)
    assert lw.fit(x, 5 * (x // 10 % 2) + np.tile(NOISE, 3), "levels").model == "levels(12)"


def test_the_report_has_the_intervals_of_breaks_unasked():
    result = lw.fit(X[:26], BENT[:26], "segments(2)")
    assert correction(result).params["break1"].has_interval
    cells = component_rows(three := lw.fit(X, BENT, "segments(3)"))[2].cells
    assert cells["start_y"].value == approx(three.predict(cells["start"].value))


def test_the_interval_of_a_joint_is_where_its_profile_is_low():
    x, y = electricity().frame.to_numpy()[25:].T
    result = lw.fit(x, y, "segments(2)")
    piece = result.components.loc["Piece 2"]
    assert piece["change"] == approx(result.params["slope2"] - result.params["slope1"])
    assert piece["start_low"] < 21 < piece["start_high"]
    for end in piece[["start_low", "start_high"]]:
        excess = least_squares(x, y, np.ones(len(x)), [[end]], True) / result.metrics["rss"] - 1
        assert 2.0 < np.sqrt(excess * result.dof) < 2.3  # Student's t is 2.02, and a corner needs a little more.


@pytest.mark.exhaustive
def test_breaks_are_given_and_shown_as_dates(fit):  # noqa: F811
    days, water = leak().frame.T.to_numpy()
    table = lw.fit(days, water, "levels(3)", bounds={"break2": ("2024-03-01", None)}).components
    for piece, first_day in (("Piece 2", "2024-02-12"), ("Piece 3", "2024-03-20")):
        assert table.loc[piece, "start_low"] < pd.Timestamp(first_day) <= table.loc[piece, "start_high"]
    pinned = lw.fit(days, water, "levels(3)", fixed={"break1": pd.Timestamp("2024-02-01")})
    assert (pinned.params["break1"], pinned.params["level1"]) == (31, approx(water[:31].mean()))
    found = fit("example:leak", "--model", "levels(3)", "--fix", "break1=2024-02-01")
    assert found["params"] == approx(pinned.params)


@pytest.mark.exhaustive
def test_series_are_fitted_apart_or_with_a_shared_break():
    x, y, groups = np.tile(X, 2), np.r_[STEPPED, 5 + 3 * (X > 27) + NOISE], np.repeat(["a", "b"], 40)
    assert lw.fit_groups(x, y, groups, "levels(auto)").table["break1"].tolist() == [12.5, 27.5]
    shared = lw.fit_groups(x, y, groups, "levels(2)", shared=["break1"])
    assert shared.table["break1"].tolist() == approx([27.5, 27.5], abs=0.5)
    assert shared["b"].params["level2"] == approx(y[68:].mean())


@pytest.mark.parametrize(
    ("x", "model", "options", "words"),
    [
        (X % 5, "segments(3)", {}, "3 segments need 6 distinct x values, and the data have 5"),
        (X % 2, "levels(3)", {}, "3 levels need 3 distinct x values"),
        (X, "levels(0)", {}, "from 1 to 20"),
        (X, "segments(999999)", {}, "from 1 to 20"),
        (X, "segments(2.5)", {}, "from 1 to 20"),
        (X, "levels(2)", {"fixed": {"break1": 50}}, "break1 is fixed outside the data"),
        (X, "levels(3)", {"fixed": {"break1": 20, "break2": 10}}, "numbered from left to right"),
        (X, "levels(auto)", {"fixed": {"break1": 20}}, "give it a number"),
        ({"u": X, "v": X}, "segments(2)", {}, "takes one predictor"),
    ],
)
def test_refusals_name_the_cause(x, model, options, words):
    with pytest.raises(lw.InputError, match=words):
        lw.fit(x, STEPPED, model, **options)
