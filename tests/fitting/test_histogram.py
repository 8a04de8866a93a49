"""Events in bins: their edges and counts, and fits of the model's mean over each bin."""

import numpy as np
import pytest
from scipy import optimize, stats

import leastwise as lw


@pytest.mark.parametrize("seed", range(20))
def test_default_edges_lie_just_inside_the_extremes_and_counts_are_numpy_s(seed):
    random = np.random.default_rng(seed)
    events = 10.0 ** random.integers(-9, 9) * (random.normal(0, 50) + random.gamma(1 + seed % 4, size=50 + 40 * seed))
    asked = [None, 7, 33][seed % 3]
    found = lw.histogram(events, asked)
    assert events.min() < found.edges[0] < found.edges[-1] < events.max()
    assert np.ptp(found.edges) > 0.9 * np.ptp(events)
    assert asked in (None, len(found.counts))
    assert found.counts.tolist() == np.histogram(events, found.edges)[0].tolist()


@pytest.mark.parametrize("step", [1, 0.1, 0.25, 5, 1 / 3])
@pytest.mark.parametrize("asked", [None, 7, 20, 500])
def test_even_events_on_a_grid_fill_every_bin_alike(step, asked):
    found = lw.histogram(np.repeat(np.arange(17, 120) * step, 40).round(4), asked)
    assert np.ptp(found.counts) == 0
    assert found.counts.sum() > 0.85 * 103 * 40
    assert not any("unevenly" in note for note in found.notes)


def test_edges_that_were_given_are_kept_and_their_faults_are_named():
    aliased = lw.histogram(np.repeat(np.arange(100.0), 40), 40, (-0.5, 99.5))
    assert (len(aliased.counts), set(aliased.counts)) == (40, {80, 120})
    assert "steps of 1, which these edges share out unevenly" in aliased.notes[-1]
    random = np.random.default_rng(0)
    assert "begin abruptly at 1.0" in lw.histogram(1 + random.exponential(2, 300), 30, (0, 15)).notes[-1]
    assert len(lw.histogram(random.normal(size=10**5), 20, (-6, 6)).notes) == 1


def test_an_event_on_an_edge_is_in_the_bin_above_whatever_the_rounding():
    assert lw.histogram([0.1, 0.2, 0.3, 0.1 + 0.2, 0.6, 0.7], range=(0.1, 0.7), width=0.1).counts.tolist() == [
        *(1, 1, 2, 0, 0, 2)
    ]


def test_a_stray_does_not_squeeze_the_rest_into_one_bin():
    found = lw.histogram([*np.random.default_rng(0).normal(size=500), 9999, np.nan])
    assert found.edges[-1] < 4
    assert found.notes[0] == "1 event left out as missing or infinite."


def test_whole_numbers_are_fitted_by_their_own_law():
    events = np.random.default_rng(0).poisson(2.5, 400)
    found = lw.histogram(events, range=(-0.5, 20.5), width=1).fit("N*exp(-m)*m^x/gamma(x + 1)")
    assert found.params == pytest.approx({"N": 400, "m": events.mean()}, rel=1e-6)
    assert lw.histogram(events).edges[:2].tolist() == [-0.5, 0.5]


def test_a_peak_in_wide_bins_has_the_likelihood_of_its_integrals():
    random = np.random.default_rng(1)
    found = lw.histogram(np.append(random.normal(0.3, 1, 3000), random.uniform(-9, 9, 40)), 9, (-9, 9))
    result = found.fit("gaussian")

    def expected(p):
        return p[0] * p[2] * np.sqrt(2 * np.pi) * np.diff(stats.norm.cdf(found.edges, p[1], p[2])) / 2 + p[3]

    def cost(p):
        return -stats.poisson.logpmf(found.counts, expected(p)).sum()

    best = optimize.minimize(cost, [2400, 0.3, 1, 4], method="Nelder-Mead", tol=1e-9, options={"maxfev": 4000}).x
    assert list(result.params.values()) == pytest.approx(best, rel=1e-5)
    assert result.predict(found.centres) == pytest.approx(expected(best), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "level"),
    [({}, 7), ({"loss": "poisson"}, 7), ({"linearize": True}, 4), ({"bounds": {"c0": (8, None)}}, 8)],
)
def test_a_constant_has_a_fit_and_a_script(options, level):
    result = lw.fit([1, 2, 3], [1, 4, 16], "poly0", bin_width=1, **options)
    exec(lw.script(result), names := {})
    assert [result.params["c0"], *names["p"]] == pytest.approx([level, level])


def test_a_step_is_placed_within_its_bin():
    x = np.arange(0.5, 10)
    result = lw.fit(x, 100 + 350 * np.clip(x + 0.5 - 4.4, 0, 1), "a + b*step(x - t)", loss="poisson", bin_width=1)
    assert result.params == pytest.approx({"a": 100, "b": 350, "t": 4.4}, rel=0.01)


def test_a_model_that_is_undefined_in_part_of_a_bin_is_refused_there():
    with pytest.raises(lw.InputError, match=r"undefined around x = 0\.2;"):
        lw.fit([0.2, 1.2, 2.2, 3.2], [2, 5, 7, 8], "square-root", bin_width=1)


@pytest.mark.parametrize("options", [{}, {"norm": 1}, {"loss": "poisson"}, {"linearize": True}])
def test_a_polynomial_is_recovered_from_its_means(options):
    x = np.arange(1.0, 20, 2)
    result = lw.fit(x, 5 + 3 * (x**2 + 2**2 / 12), "poly2", bin_width=2, **options)
    assert list(result.params.values()) == pytest.approx([5, 0, 3], abs=1e-6)


@pytest.mark.parametrize(
    ("events", "options", "words"),
    [
        ([2, 2, 2], {}, "Every event is at 2"),
        ([np.nan], {}, "events that are numbers"),
        ([1, 2, 3.3], {"bins": 0}, "whole number from 1"),
        ([1, 2, 3.3], {"bins": 3, "width": 1}, "with no width"),
        ([1, 2, 3.3], {"range": (3, 1)}, "must be below"),
        ([1, 2, 3.3], {"range": (7, None)}, "run from 1 to 3.3"),
        ([1, 2, 3.3], {"range": 3}, "two outer edges"),
        ([1, 2, 3.3], {"range": (0, 1e308)}, "must lie within"),
        ([1, 2, 3.3], {"width": 9}, "wider than the range"),
        ([1, 2, 3.3], {"width": 1e-300}, "up to 10,000 bins"),
    ],
)
def test_refusals_name_their_cause(events, options, words):
    with pytest.raises(lw.InputError, match=words):
        lw.histogram(events, **options)


@pytest.mark.parametrize("idle", [{"linearize": False}, {"sigma": None}, {"quantile": None}, {"loss": None}])
def test_an_option_that_is_switched_off_leaves_the_loss_poisson(idle):
    counted = lw.histogram(np.random.default_rng(3).exponential(size=300))
    assert counted.fit("poly0", **idle).noise.counted
    assert not counted.fit("poly0", norm=2).noise.counted
