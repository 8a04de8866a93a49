"""The model `peaks`, against scipy's own shapes and solvers."""

from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, optimize, signal, special, stats

import leastwise as lw
from leastwise.fitting.inference.uncertainty import NEEDS_PROFILE, correction
from leastwise.fitting.models.resolve import resolve

X = np.linspace(400, 700, 150)
TRUTH = np.array([[470, 25, 50], [505, 30, 80], [620, 15, 30]])
THREE, AUTO = "peaks(3, gaussian)", "peaks(auto, gaussian)"
RAMAN = Path(__file__).parents[4] / "shared/data/reference/raman.txt"


def bells(table, x=X):
    return sum(height * 0.5 ** ((2 * (x - centre) / fwhm) ** 2) for centre, fwhm, height in table)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=len(X))


CLEAN = bells(TRUTH) + 12 + 0.02 * X
Y = CLEAN + noise()


def found(result):
    return result.components[["centre", "fwhm", "height"]].to_numpy()


@pytest.mark.parametrize(
    ("shape", "density", "widths"),
    [
        ("gaussian", stats.norm(0, 9).pdf, {}),
        ("lorentzian", stats.cauchy(0, 9).pdf, {}),
        ("pseudo-voigt", lambda u: 0.3 * stats.cauchy.pdf(u, 0, 9) + 0.7 * stats.norm.pdf(u, 0, 9 / 1.17741), {}),
        ("voigt", lambda u: special.voigt_profile(u, 8, 3), {"gauss1": 8 * 2.35482, "lorentz1": 6}),
        ("voigt", lambda u: special.voigt_profile(u, 3, 9), {"gauss1": 3 * 2.35482, "lorentz1": 18}),
        ("emg", stats.exponnorm(0.5, 0, 8).pdf, {"sigma1": 8, "tau1": 4}),
        ("emg", stats.exponnorm(4, 0, 5).pdf, {"sigma1": 5, "tau1": 20}),
        ("emg", stats.exponnorm(15, 0, 4).pdf, {"sigma1": 4, "tau1": 60}),
    ],
)
def test_the_table_has_the_true_top_width_and_area(shape, density, widths):
    result = lw.fit(X, 700 * density(X - 520) + 3, f"peaks(1, {shape}, baseline=0)")
    top = optimize.minimize_scalar(lambda u: -density(u), (0, 5)).x
    left, right = (optimize.brentq(lambda u: density(u) - density(top) / 2, top, end) for end in (-90, 90))
    (row,) = result.components.itertuples()
    assert (row.centre, row.height, row.area, row.share) == pytest.approx((520 + top, 700 * density(top), 700, 1), 1e-5)
    assert row.fwhm == pytest.approx(right - left, 2e-4)
    assert {name: result.table.value[name] for name in widths} == pytest.approx(widths, 1e-4)


def test_errors_come_from_the_full_covariance():
    def by_areas(x, *p):
        return sum(a * stats.norm.pdf(x, m, s) for a, m, s in np.reshape(p[:9], (3, 3))) + p[9] + p[10] * x

    start = [*np.ravel([[h * w, c, w / 2.35] for c, w, h in TRUTH]), 12, 0.02]
    best, covariance = optimize.curve_fit(by_areas, X, Y, start)
    areas, of_areas, table = best[:9:3], covariance[:9:3, :9:3], lw.fit(X, Y, THREE).components
    slopes = (np.eye(3) - areas[:, None] / areas.sum()) / areas.sum()
    assert table.area.tolist() == pytest.approx(areas, 1e-6)
    assert table.area_stderr.tolist() == pytest.approx(of_areas.diagonal() ** 0.5, 1e-3)
    assert table.share_stderr.tolist() == pytest.approx((slopes @ of_areas @ slopes.T).diagonal() ** 0.5, 1e-3)
    assert table.centre_stderr.tolist() == pytest.approx(covariance.diagonal()[1:9:3] ** 0.5, 1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_peaks_are_as_low_as_a_polish_from_the_truth(seed):
    random, count = np.random.default_rng(seed), 4 + 2 * seed
    room, x = 240 / count, np.linspace(400, 700, 250)
    centres = 430 + room * (np.arange(count) + random.uniform(0.2, 0.8, count))
    truth = np.column_stack([centres, room * random.uniform(0.4, 1, count), random.uniform(1, 5, count)])
    y = bells(truth, x) + random.normal(0, 0.02, len(x))
    polished = optimize.least_squares(lambda p: y - bells(p.reshape(-1, 3), x), truth.ravel(), method="lm").cost
    assert lw.fit(x, y, f"peaks({count}, gaussian, baseline=none)").metrics["rss"] <= 2 * polished * (1 + 1e-6)


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [[2042, 33], [1, 137]], ids=str)
def test_a_tail_does_not_stand_in_for_its_neighbour(seed):
    from benchmarks.peaks import make_spectrum

    case = make_spectrum("emg", seed)
    assert lw.fit(case.x, case.y, case.model).metrics["rss"] <= case.polished() * (1 + 1e-6)


def test_a_voigt_peak_can_leave_a_pure_gaussian_and_keeps_its_errors_at_one():
    start = {"centre1": 520, "fwhm1": 25, "mix1": 0}
    result = lw.fit(X, special.voigt_profile(X - 520, 8, 3), "peaks(1, voigt)", start=start)
    assert result.table.value["lorentz1"] == pytest.approx(6)
    pure = lw.fit(X, 50 * np.exp(-(((X - 520) / 20) ** 4)) + noise(), "peaks(1, voigt)")
    assert (pure.params["mix1"], pure.notes) == (0, ())
    assert pure.components.area_stderr.notna().all()


@pytest.mark.parametrize(
    "options",
    [
        {"norm": 1},
        {"quantile": 0.6},
        {"loss": "huber"},
        {"linearize": True},
        {"scatter": "sqrt"},
        {"sigma": 1, "x_sigma": 0.1},
        {"bin_width": 2},
    ],
    ids=str,
)
@pytest.mark.exhaustive
def test_every_loss_and_noise(options):
    assert found(lw.fit(X, Y, THREE, **options)) == pytest.approx(TRUTH, rel=0.08)


@pytest.mark.exhaustive
def test_auto_counts_dips_in_falling_x_and_in_counts():
    assert found(lw.fit(X[::-1], -Y[::-1], AUTO)) == pytest.approx(TRUTH * [1, 1, -1], rel=0.05)
    counts = np.random.default_rng(1).poisson(30 * (CLEAN - 19))
    assert {lw.fit(X, counts, AUTO, loss=loss).model for loss in (None, "poisson")} == {
        "peaks(3, gaussian, baseline=1)"
    }
    assert found(lw.fit(X, CLEAN, AUTO)) == pytest.approx(TRUTH)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("correlation", [0, 0.7])
def test_noise_gets_no_peak(seed, correlation):
    result = lw.fit(X, signal.lfilter([1], [1, -correlation], noise(seed)), AUTO)
    assert result.components.empty
    assert "No peak stands out" in result.notes[0]


@pytest.mark.exhaustive
def test_a_stray_row_is_no_peak():
    y = Y + 60 * (np.arange(len(X)) == 85)
    result = lw.fit(X, y, AUTO)
    assert found(result) == pytest.approx(TRUTH, rel=0.1)
    assert "too narrow for a peak" in result.notes[0]
    assert lw.fit(X, y, THREE, loss="robust").light_rows == (86,)


def test_heights_keep_one_sign_unless_asked():
    y = Y - 2 * bells(TRUTH[2:])
    assert (lw.fit(X, y, THREE).components.height >= 0).all()
    assert found(lw.fit(X, y, "peaks(3, gaussian, mixed)"))[:, 2] == pytest.approx([50, 80, -30], rel=0.05)


def test_settings_go_to_the_peaks_from_left_to_right():
    result = lw.fit(
        X, Y, "peaks(gaussian, voigt, gaussian, same_width=1+2)", fixed={"fwhm3": 15}, bounds={"c1": (0, 1)}
    )
    table = result.components
    assert list(table.index) == ["Peak 1", "Peak 2", "Peak 3"]
    assert list(table.kind) == ["Gaussian", "Voigt", "Gaussian"]
    assert table.fwhm.tolist() == [result.params["fwhm1"]] * 2 + [15]
    assert table.centre.tolist() == pytest.approx(TRUTH[:, 0], abs=2)
    bounded = lw.fit(X, Y, THREE, bounds={"centre1": (600, 650)})
    assert list(bounded.components.index) == ["Peak 2", "Peak 3", "Peak 1"]


def test_a_placed_peak_stays_and_a_held_one_outranks_what_is_followed():
    placed = lw.fit(X, Y, "peaks(2, gaussian)", start={"centre1": 617})
    assert placed.params["centre1"] == pytest.approx(620, abs=1)
    assert lw.fit(X, Y, "peaks(2, gaussian)").params["centre2"] < 550
    last, held = lw.fit(X, Y, THREE).params, {"centre3": 623}
    assert lw.fit(X, Y, THREE, fixed=held, follow=last).params == pytest.approx(
        lw.fit(X, Y, THREE, fixed=held).params, 1e-4
    )


@pytest.mark.exhaustive
def test_a_curved_baseline_far_from_0_and_a_long_table():
    x = np.linspace(0, 1, 5000)
    y = bells([[0.3, 0.1, 1], [0.7, 0.002, 1]], x) + x**3
    result = lw.fit(1.7e9 + 1000 * x, y, "peaks(2, gaussian, baseline=3)")
    assert found(result) - [1.7e9, 0, 0] == pytest.approx(np.array([[300, 100, 1], [700, 2, 1]]), 1e-5)
    curves = result.component_curves(1.7e9 + 1000 * x)
    assert curves["Baseline"].to_numpy() == pytest.approx(x**3, abs=1e-5)
    assert integrate.trapezoid(curves["Peak 1"], 1000 * x) == pytest.approx(result.components.area.iloc[0])


@pytest.mark.parametrize("shared", [[], pytest.param(["centre1", "centre2", "fwhm1"], marks=pytest.mark.exhaustive)])
def test_a_batch_has_comparable_columns(shared):
    y = np.concatenate([bells(TRUTH * [1, 1, size]) + noise(size) for size in (1, 2)])
    ratio = {"ratio": "area2/area1"}
    fits = lw.fit_groups(np.tile(X, 2), y, np.repeat(["a", "b"], len(X)), THREE, shared=shared, quantities=ratio)
    assert fits.table.ratio.tolist() == pytest.approx([80 * 30 / (50 * 25)] * 2, rel=0.05)
    assert fits.table.height3.tolist() == pytest.approx([30, 60], rel=0.05)
    assert fits["b"].curve.bounds["height1"] == (0, np.inf)


@pytest.mark.exhaustive
def test_a_loose_fit_is_given_no_narrow_intervals():
    result = lw.fit(X, Y, "peaks(7, pseudo-voigt)")
    assert correction(result).reason == NEEDS_PROFILE


@pytest.mark.exhaustive
@pytest.mark.skipif(not RAMAN.exists(), reason="needs ../shared/data")
def test_five_lorentzians_in_a_raman_spectrum_do_not_cancel():
    x, y = np.loadtxt(RAMAN).T
    table = lw.fit(x, y, "peaks(5, lorentzian)").components
    assert table.height.between(0, 1.2 * np.ptp(y)).all()
    # The D and G bands of carbon.
    assert [np.abs(table.centre - band).min() for band in (1345, 1580)] == pytest.approx([0, 0], abs=10)


def test_the_text_holds_every_setting():
    model = resolve("Peaks( Voigt, gauss, EMG, baseline=None, dips, same_width=3+1)")
    assert model.name == "peaks(3, voigt, gaussian, emg, baseline=none, dips, same_width=1+3)"
    assert resolve(model.name) == model
    fewer, names = model.rearranged([2, None, 1])
    assert fewer.name == "peaks(3, emg, voigt, gaussian, baseline=none, dips)"
    assert (names["tail3"], names["fwhm1"], names["area2"], "centre1" in names) == ("tail1", "fwhm1", "area3", False)
    assert resolve("peaks (x - 1)").parameters(["x"]) == ("peaks",)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("peaks(17)", {}, "up to 16 peaks"),
        ("peaks(2, wavy)", {}, "does not know “wavy”"),
        ("peaks(3, voigt, emg)", {}, "2 shapes for 3 peaks"),
        ("peaks(2, baseline=7)", {}, "degree must be from 0 to 6"),
        ("peaks(2, same_width=1+3)", {}, "names peak 3"),
        ("peaks(4, gaussian)", {}, "needs 14 distinct x values, and there are only 12"),
        ("peaks(1)", {"fixed": {"fwhm1": 0}}, "must be above 0"),
        ("peaks(1)", {"bounds": {"mix1": (2, 3)}}, "must be from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(model, options, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.fit(X[:12], Y[:12], model, **options)


def test_the_most_peaks_of_every_shape_can_be_written_out():
    for shape in ("pseudo-voigt", "voigt", "emg"):
        assert len(resolve(f"peaks(16, {shape}, baseline=6)").parameters(["x"])) == 16 * 4 + 8


@pytest.mark.parametrize("options", [{}, {"loss": "robust"}, {"loss": "poisson"}])
def test_a_series_that_lacks_a_peak_has_a_problem(options):
    """Its columns could not be compared, as a peak found in the noise takes some number."""
    y = np.random.default_rng(0).poisson([*(bells(TRUTH[::2]) * 10 + 100), *(bells(TRUTH[:1]) * 10 + 100)])
    lacking = lw.fit_groups(np.tile(X, 2), y, np.repeat([0, 1], len(X)), "peaks(2, gaussian)", **options).table.problem
    assert ["hardly stands out" in each for each in lacking] == [False, True]


def test_symmetric_peaks_that_mimic_a_tail_are_noted():
    y = 3000 * stats.exponnorm.pdf(X, 3, 500, 8) + noise()
    assert "merge into 1 hump" in lw.fit(X, y, AUTO).notes[0]
    assert lw.fit(X, y, "peaks(auto, emg)").notes == ()


def test_a_peak_cannot_be_held_before_there_is_a_number_of_them():
    with pytest.raises(lw.InputError, match="give their number"):
        lw.fit(X, Y, AUTO, fixed={"centre1": 470})


@pytest.mark.parametrize(("text", "cause"), [("peaks(2, voigt", "never closed"), ("peaks(-1)", "from 0 to 16")])
def test_a_mistyped_count_or_bracket_is_named(text, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.fit(X, Y, text)


@pytest.mark.parametrize("shape", ["gaussian", "voigt", "emg"])
def test_widths_and_areas_have_units_in_every_shape(shape):
    asked = {"both": "area1 + area2", "scaled": "0.83*area1"}
    units = lw.fit(X, Y, f"peaks(3, {shape})", x_unit="min", y_unit="V", quantities=asked).table.unit
    assert units[["fwhm1", "area3", "both", "scaled"]].tolist() == ["min", "min·V", "min·V", ""]
