"""The sliders of an exercise reach the answer, do not point at it, and draw the curve that they say."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.study.attempt import present, read_attempt
from leastwise.study.by_hand import STEPS, ByHand, Family, minimised_error
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import store_source

NOISE = np.random.default_rng(0).normal(size=30)
SIZES = st.builds(lambda digits, power: digits * 10.0**power, st.floats(1, 9.99), st.integers(-15, 15))


def by_hand(study):
    attempt = read_attempt(present(study))
    return ByHand.of(attempt, run_study(attempt))


def assert_fair(family):
    for name, track in family.tracks.items():
        share = (family.best[name] - track.low) / (track.high - track.low)
        assert 0.09 < share < 0.91, name
        assert abs(track.position(track.start) / STEPS - share) > 0.1, name


@settings(max_examples=40)
@given(SIZES, SIZES, st.floats(-3, 3), st.sampled_from([1, -1]))
def test_a_lines_sliders_suit_any_units(height, width, intercept, sign):
    x = np.linspace(0, 1, 30)
    family = Family(lw.fit(x * width, height * (intercept + sign * x + NOISE / 20), "poly1"), 0.0)
    assert_fair(family)
    nearest = {name: track.value(track.position(family.best[name])) for name, track in family.tracks.items()}
    assert minimised_error(family.result_at(nearest)) < 1.01 * minimised_error(family.result)


@pytest.mark.parametrize("name", ["decay-counts", "lifetimes", "fish", "treated-control", "electricity", "seedlings"])
def test_at_the_best_values_the_curve_is_the_fit_and_at_the_start_it_is_worse(name):
    hand = by_hand(example_study(name))
    best = hand.family.result
    assert_fair(hand.family)
    assert minimised_error(hand.family.result_at(hand.family.best)) == approx(minimised_error(best))
    assert 1.5 * minimised_error(best) < minimised_error(hand.result) < np.inf


def test_a_polynomial_far_from_zero_is_written_about_a_round_x():
    x = np.arange(1961.0, 1991)
    y = (x - 1950) ** 2 + NOISE
    study = Study(source=store_source(lw.Table(pd.DataFrame({"x": x, "y": y}))), x=["x"], y="y").with_fit(model="poly2")
    family = by_hand(study).family
    assert family.origin == 1980
    assert list(family.best.values()) == approx(np.polyfit(x - 1980, y, 2)[::-1])


def test_bounds_and_starts_are_the_lecturers_own_and_a_time_constant_stays_positive():
    study = example_study("decay-counts").with_fit(bounds={"A": (0, 500)}, start={"A": 400}, fixed={"c": 2})
    tracks = by_hand(study).tracks
    assert (list(tracks), tracks["A"], tracks["tau"].low >= 0) == (["A", "tau"], (0, 500, 400), True)
    assert by_hand(study.with_fit(start={"A": 88})).tracks["A"].start == 250, "A start at the answer would betray it."


@pytest.mark.parametrize(
    ("model", "curve"),
    [("A*exp(-theta/x)", lambda x: 3e7 * np.exp(-6300 / x)), ("a + b*x", lambda x: 0.7 * x - 190)],
    ids=["Arrhenius", "line"],
)
def test_correlated_parameters_start_far_from_the_answer_yet_in_view_and_can_reach_it(model, curve):
    x = np.linspace(290, 340, 30)
    y = curve(x) + NOISE * np.std(curve(x)) / 20
    family = Family(lw.fit(x, y, model), 0.0)
    assert_fair(family)
    for name, track in family.tracks.items():
        assert abs(track.start / family.best[name] - 1) > 0.05, name
    start = family.result_at({name: track.start for name, track in family.tracks.items()}).predict(x)
    assert np.mean((start > y.min()) & (start < y.max())) >= 0.5
    near = [
        [track.value(track.position(family.best[name]) + step) for step in range(-3, 4)]
        for name, track in family.tracks.items()
    ]
    errors = [minimised_error(family.result_at(dict(zip(family.tracks, each, strict=True)))) for each in product(*near)]
    assert min(errors) < 1.1 * minimised_error(family.result)
