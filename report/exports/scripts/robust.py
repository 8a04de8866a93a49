"""The part of a script that makes a robust fit again, by reweighting least squares."""

import textwrap

import numpy as np

from leastwise.fitting.losses.robust import LIGHT
from leastwise.fitting.result import Result

_LINEAR = """\
def misses(p):
    return (target - design @ p) / sigma


def weighted_fit(p, w):
    root = np.sqrt(w)
    return p + np.linalg.lstsq(design * (root / sigma)[:, None], root * misses(p), rcond=None)[0]


# The start is the curve that Leastwise's search found, which passes these rows at these distances.
rows, distances = {rows}, np.array({distances})
p = np.linalg.solve(design[rows], target[rows] - distances * sigma[rows])
"""
_NONLINEAR = """\
def weighted_fit(p, w):
    weighted = lambda q: np.sqrt(w[w > 0]) * misses(q * unit)[w > 0]
    return unit * scipy.optimize.least_squares(weighted, p / unit, "3-point", bounds, gtol=1e-14).x


# A local solver needs a start: this is the minimum that Leastwise's search found.
p = np.array({start})
unit = np.where(p == 0, 1, np.abs(p))
bounds = scipy.optimize.Bounds({low} / unit, {high} / unit)
"""
_SCALE = """

def scale_of(r):
    r = np.nan_to_num(r, nan=1e100).clip(-1e100, 1e100)
{body}

"""
_STAGE = """\
# {title}
weights = lambda u: {weights}
for _ in range(500):
    w = weights(np.nan_to_num(misses(p), nan=np.inf) / {scale})
    p, before = weighted_fit(p, w), misses(p)
    if np.abs(misses(p) - before)[w > 0].max() < 1e-9 * scale:
        break
"""
_EXACT = """\
# Most of the points lie exactly on the curve, and only those count.
scale, w = 0.0, 1.0 * (np.abs(misses(p)) <= {reach!r})
p = weighted_fit(p, w)
"""
_ENDING = f"""\
print('robust scale:', scale)
print('points with little weight, counted from 1:', (np.flatnonzero(w < {LIGHT}) + 1).tolist())
"""


def linear_code(result: Result) -> str:
    """Return the statements that find the coefficients p of a script's `design`."""
    from scipy.linalg import qr

    weighing = result.solution.weighing
    assert weighing
    start = result.tangent(result.curve.at(weighing.start))
    rows = qr(start.design.T * (weighing.weights >= LIGHT), mode="r", pivoting=True)[1][: len(weighing.start)]
    return "\n\n" + _LINEAR.format(rows=rows.tolist(), distances=start.errors[rows].tolist()) + _stages(result)


def nonlinear_code(result: Result, free: list[str], low: str, high: str, first: str = "") -> str:
    """Return the statements that find the `free` parameters p of a script's `misses`, between these bounds."""
    weighing = result.solution.weighing
    assert weighing
    params = result.curve.at(weighing.start).params
    return _NONLINEAR.format(start=first or [params[name] for name in free], low=low, high=high) + _stages(result)


def _stages(result: Result) -> str:
    weighing = result.solution.weighing
    assert weighing
    if not weighing.scale:
        sizes = np.abs(result.tangent().errors)
        return _EXACT.format(reach=float(np.nanmin(sizes[weighing.weights == 0], initial=1e300) / 2)) + _ENDING
    loss = weighing.loss
    first = loss.resistant_start or loss
    code = _SCALE.format(body=textwrap.indent(first.scale_code, "    ")) + "\n"
    title, following = "Reweigh until the curve and its scale come to rest.", "(scale := scale_of(misses(p)))"
    code += _STAGE.format(title=title, scale=following, weights=first.weights_code)
    if first is not loss:
        code += _STAGE.format(title="Keep that scale, and widen the weights.", scale="scale", weights=loss.weights_code)
    return code + _ENDING
