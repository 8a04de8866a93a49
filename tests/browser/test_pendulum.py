"""A first-year laboratory: from a table of five timings at each length to g with its error."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from pytest import approx  # noqa: PT013

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "data" / "reference" / "pendulum.csv"


@pytest.fixture
def pendulum(tmp_path):
    """The reference file or, where that is absent, simulated timings in its layout."""
    if REFERENCE.exists():
        return REFERENCE
    length = np.arange(1, 11)[:, None] / 10
    times = 20 * np.pi * np.sqrt(length / 9.81) + np.random.default_rng(1).normal(0, 0.8, (10, 5))
    header = ",".join(["Length", *(f"{nth} run (second)" for nth in ["1st", "2nd", "3rd", "4th", "5th"])])
    np.savetxt(
        path := tmp_path / "swings.csv",
        np.hstack([length, times]),
        "%.1f",
        ",",
        header=f"{header}\n(m),,,,,",
        comments="",
    )
    return path


def assert_g(me, slope, error):
    shown = re.search(r"g = ([\d.]+) ± ([\d.]+)", me.result()["text"]).groups()
    assert list(map(float, shown)) == approx([4 * np.pi**2 / slope, 4 * np.pi**2 * error / slope**2], abs=0.0051)


@pytest.mark.exhaustive
def test_from_the_file_to_g(visit, pendulum):
    table = np.loadtxt(pendulum, delimiter=",", skiprows=2)
    length, periods = table[:, 0], table[:, 1:] / 10
    me = visit()
    me.upload(pendulum)
    me.press("Fit all 5 as replicates")
    me.choose("y", "New column…")
    me.type("Computed column", "T2 = (time/10)^2")
    me.press("Done")
    me.press("Work out a quantity from the fit…")
    me.page.locator("[aria-label='Quantity 1']:focus").wait_for()
    me.type("Quantity 1", "g = 4*pi^2/slope")
    line = scipy.stats.linregress(np.repeat(length, 5), periods.ravel() ** 2)
    assert_g(me, line.slope, line.stderr)
    assert "Every value of the replicates is fitted" in me.text("notes")

    me.choose("Of replicates, fit", "Means ± SE")
    means, errors = periods.mean(1), scipy.stats.sem(periods, 1)
    (slope, _), covariance = np.polyfit(length, means**2, 1, w=1 / (2 * means * errors), cov="unscaled")
    assert_g(me, slope, covariance[0, 0] ** 0.5)

    me.choose("and draw", "Every value")
    row, run = np.unravel_index(periods.argmax(), periods.shape)
    me.click_point(length[row], periods[row, run] ** 2)
    assert f"1 value left out by hand (row {row + 1} of" in me.text("notes")
