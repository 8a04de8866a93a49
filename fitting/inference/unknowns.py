"""Tables that are read off a curve: the x of each measured y, as in a calibration, and the y of each x.

An unknown's interval holds each x at which the mean of its readings is no surprise, given the scatter of that mean and
the uncertainty of the curve. For a line that is Fieller's interval. The scatter is that of the standards.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from leastwise.errors import InputError, join, refusing
from leastwise.fitting.columns import read_column
from leastwise.fitting.inference.crossings import Function, crossings_of, grid, span_of
from leastwise.fitting.inference.intervals import NO_ONE_X, Uncertainty
from leastwise.fitting.inference.uncertainty import uncertainty
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Mask

BELOW, ABOVE = "below the standards", "above the standards"
OVER, UNDER = "y is above the top of the curve", "y is below the bottom of the curve"
OUTSIDE = "outside the data"
DISAGREE = "its readings disagree"
RARE = 0.001
"""Readings disagree if the standards' scatter would spread them so widely with no more than this chance."""


@np.errstate(all="ignore")
def unknowns(
    fit: Result | Uncertainty,
    y: Any,
    names: Any = None,
    *,
    dilution: Any = 1,
    log_base: float | None = None,
    sigma: Any = None,
    trials: Any = None,
    per_point: float = 1,
) -> pd.DataFrame:
    """Return a row for each sample, with the x that its readings stand for, its interval, and any remark on it.

    Args:
        fit: A result, or its `uncertainty` for another level or method.
        y: The measured values. A matrix has a row for each sample, with its replicates side by side.
        names: Each row's sample. Rows with the same name and dilution are replicates.
        dilution: The factor by which x is multiplied, for each row or for all.
        log_base: Where x is the logarithm of an amount, its base. The dilution's logarithm is then added to x.
        sigma: Each reading's standard deviation. By default it is as precise as the fitted points near it.
        trials: For k of n, each reading's n. y is then k.
        per_point: How many readings each fitted point is the mean of.
    """
    found = fit if isinstance(fit, Uncertainty) else uncertainty(fit)
    result = found.result
    if len(result.sample.predictors) > 1:
        raise InputError(NO_ONE_X)
    if log_base is not None and not (isinstance(log_base, Real) and 0 < float(log_base) < math.inf and log_base != 1):
        raise InputError(f"log_base must be a number above 0 other than 1, such as 10, not {log_base!r:.40}.")
    samples = _samples(result, y, names, dilution, sigma, trials)
    means, (name,) = samples["y"].to_numpy(), result.sample.predictors
    roots, remarks = _places(result, means)
    own, counts = samples["sigma"].to_numpy(), samples["readings"].to_numpy()
    shares = np.where(np.isnan(own), np.sqrt(per_point / counts), 1)
    errors, lows, highs = found.around(roots, means, own, shares)
    one = found.new_scatter({name: roots}, means, own * np.sqrt(counts)) * np.where(np.isnan(own), per_point**0.5, 1)
    for at in np.flatnonzero(_disagree(found, samples["variance"].to_numpy() / one**2, counts)):
        remarks[at].append(DISAGREE)
    for side, ends in (("lower", lows), ("upper", highs)):
        for at in np.flatnonzero(np.isinf(ends)):
            remarks[at].append(f"no {side} limit")
    dilutions = samples["dilution"].to_numpy()
    factors, shifts = (dilutions, 0) if log_base is None else (1, np.log(dilutions) / math.log(log_base))
    places = {key: x * factors + shifts for key, x in {"x": roots, "low": lows, "high": highs}.items()}
    places["x_measured"] = roots
    table = samples[["sample", "readings", "y", "dilution"]].assign(
        **{key: result.conversion.as_given(values, name) for key, values in places.items()},
        remark=["; ".join(said) for said in remarks],
    )
    table.insert(5, "stderr", errors * factors)
    return table


@np.errstate(all="ignore")
def predictions(fit: Result | Uncertainty, x: Any, names: Any = None) -> pd.DataFrame:
    """Return a row for each x, with y on the curve, its interval, and that of one new measurement."""
    found = fit if isinstance(fit, Uncertainty) else uncertainty(fit)
    result = found.result
    if len(result.sample.predictors) > 1:
        raise InputError("With several predictors one x is not enough; use band, with a column for each.")
    predictors = result.predictors(x)
    ((name, at),) = predictors.items()
    y, *limits = found.band(x)
    remarks = np.where(np.isnan(y), "the curve is undefined here", np.where(_side(result, at), OUTSIDE, ""))
    return pd.DataFrame(
        {
            "sample": _names(names, len(at)),
            "x": result.conversion.as_given(at, name),
            "y": y,
            "stderr": result.noise.to_y(found.curve_stderr(predictors), y),
            **{
                key: np.nan if ends is None else ends
                for key, ends in zip(["low", "high", "prediction_low", "prediction_high"], limits, strict=True)
            },
            "remark": remarks,
        }
    )


def beyond_standards(table: pd.DataFrame) -> int:
    """Return how many of the samples in a table of `unknowns` have an x that is extrapolated."""
    return sum(BELOW in remark or ABOVE in remark for remark in table["remark"])


def _names(names: Any, size: int) -> Any:
    if names is not None and np.shape(names) != (size,):
        raise InputError(f"names must have one name for each of the {size:,} rows.")
    return np.arange(1, size + 1) if names is None else np.asarray(names, object)


def _samples(result: Result, y: Any, names: Any, dilution: Any, sigma: Any, trials: Any) -> pd.DataFrame:
    """Return each sample's mean y, and on the minimised scale its readings' variance and any sigma of that mean."""
    noise = result.noise
    with refusing("y must be a list of readings, or a matrix with a row for each sample.", ValueError):
        shape = np.shape(y) or (1,)
    if 0 in shape:
        raise InputError("There is no reading; give at least one y.")

    def each(values: Any, name: str, positive: bool = True) -> Array:
        column = read_column(np.ravel(np.asarray(values)), name)
        if column.dtype.kind != "f" or len(column) not in (1, shape[0], np.prod(shape)):
            raise InputError(f"{name} must be numbers, one for each row or one for all.")
        if positive and (column <= 0).any():
            raise InputError(f"{name} must be above 0, not {column[column <= 0][0]:g}.")
        return np.repeat(np.where(np.isfinite(column), column, np.nan), np.prod(shape) // max(len(column), 1))

    readings = each(y, "y", positive=False)
    if sigma is not None and result.sample.sigma is None:
        raise InputError("This fit has no error bars, so its scatter is that of a reading; leave out sigma.")
    bars = noise.from_y(each(np.nan if sigma is None else sigma, "sigma"), readings)
    if (fitted := result.sample.trials) is not None:
        if trials is None and np.ptp(fitted):
            raise InputError("The standards differ in n, so give each unknown its n too.")
        tried = each(fitted[0] if trials is None else trials, "n")
        if (wrong := (readings < 0) | (readings > tried) | (readings % 1 > 0)).any():
            raise InputError(f"An unknown is {readings[wrong][0]:g} of {tried[wrong][0]:g}; k is a count from 0 to n.")
        readings, bars = readings / tried, tried**-0.5
    elif trials is not None:
        raise InputError("A number of trials is for k of n; leave the trials out.")
    named = np.repeat(_names(names, shape[0]), np.prod(shape[1:], dtype=int))
    keys = {"sample": named, "dilution": each(dilution, "dilution")}
    if result.conversion.calendars and (keys["dilution"] != 1).any():
        raise InputError("x is a date, which no dilution can multiply; leave the dilutions out.")
    weights = np.where(np.isnan(readings), np.nan, bars**-2)
    table = pd.DataFrame({**keys, "y": readings, "scaled": noise.scaled(readings), "weight": weights})
    by_sample = table.assign(weighted=table["scaled"] * table["weight"]).groupby(list(keys), sort=False, dropna=False)
    counts, sums = by_sample.count(), by_sample.sum()
    # Readings are weighted only if each has an error bar.
    weighed = counts["weighted"] == counts["y"]
    mean = (sums["weighted"] / sums["weight"]).where(weighed, sums["scaled"] / counts["y"])
    mean = np.exp(mean).where(by_sample["y"].min() > 0, by_sample["y"].min()) if noise.logarithmic else mean
    own = (by_sample["weight"].mean() * counts["y"]).where(weighed) ** -0.5
    columns = {"readings": counts["y"], "y": mean, "sigma": own, "variance": by_sample["scaled"].var()}
    return pd.DataFrame(columns).reset_index()


def _places(result: Result, y: Array) -> tuple[Array, list[list[str]]]:
    """Return the x of each y, among the standards if it can be, and the remarks on it."""
    ((name, data),) = result.sample.predictors.items()

    def curve(x: Array) -> Array:
        return result.curve.evaluate({name: x})

    x = _branch(curve, data)
    which, roots = crossings_of(curve, x, y)
    sides = _side(result, roots)
    places, remarks = np.full(len(y), np.nan), [[] if np.isfinite(each) else ["no reading"] for each in y]
    for at, own in pd.Series(which).groupby(which).indices.items():
        first, *others = own[sides[own] == 0] if (sides[own] == 0).any() else own
        places[at] = roots[first]
        remarks[at] += [ABOVE if sides[first] > 0 else BELOW] if sides[first] else []
        if others:
            also = [result.calendar.iso(each)[:16] if result.calendar else f"{each:.4g}" for each in roots[others[:3]]]
            remarks[at].append(f"the curve also has this y at x = {join(also + ['more'] * (len(others) > 3))}")
    low, high = np.nanmin(curve(x)), np.nanmax(curve(x))
    for at in np.flatnonzero(np.isnan(places) & np.isfinite(y)):
        remarks[at].append(OVER if y[at] >= high else UNDER if y[at] <= low else "no one x has this y")
    return places, remarks


def _branch(curve: Function, data: Array) -> Array:
    """Return places among the data, and beyond them as far as the curve keeps its direction.

    Past a turn or a pole, as at a negative dose, the curve says nothing about a sample.
    """
    low, high = float(data.min()), float(data.max())
    span, inside = span_of(data), grid(low, high, data, 501)
    sides = []
    for end, sign in ((low, -1), (high, 1)):
        x = end + sign * span * np.geomspace(1e-5, 1e3, 400)
        x = np.union1d(x, grid(min(end, x[-1]), max(end, x[-1]), data[:1], 2))[::sign]
        changes = np.diff(curve(np.r_[end - sign * 1e-3 * span, x]))
        going = changes[np.flatnonzero(changes)[:1]].sum()
        sides.append(x[np.logical_and.accumulate(changes * np.sign(going) >= 0)])
    return np.unique(np.concatenate([inside, *sides]))


def _side(result: Result, x: Array) -> Array:
    """Return -1 for each x below the fitted points, 1 for each above them, and otherwise 0."""
    low, high = result.sample.x.min(), result.sample.x.max()
    slack = 1e-9 * (high - low)
    return (x > high + slack).astype(float) - (x < low - slack)


def _disagree(found: Uncertainty, ratios: Array, counts: Array) -> Mask:
    """Return which samples' variances are too many times that of one reading, by the F test."""
    from scipy.special import fdtrc

    dof = found.spread.scatter.dof if found.spread and found.spread.scatter else np.nan
    return np.asarray(fdtrc(counts - 1, min(dof, 1e6), ratios) < RARE)
