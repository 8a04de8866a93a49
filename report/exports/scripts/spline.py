"""The part of a script that fits a smoothing spline again, on Leastwise's knots and with its smoothness."""

from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.translate import translate
from leastwise.fitting.piecewise import IDENTITY, LINKS
from leastwise.fitting.result import Result
from leastwise.fitting.solvers.smoothing.solve import CORNER, MOST_STEPS
from leastwise.report.exports.scripts.points import wrap_statement

_BASIS = """\
# A natural cubic spline has the values p at the knots, and goes on straight beyond them.
{knots}
shapes = scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")


def basis(x):
    inside = np.clip(x, knots[0], knots[-1])
    return shapes(inside) + np.asarray(x - inside)[..., None] * shapes(inside, 1)


def f(x):
    s = basis(x) @ p
    return {link}


# The squares of rough @ p add up to the penalty: its weight times the integral of the squared second derivative.
weight, gaps = {weight!r}, np.diff(knots)
nodes = np.concatenate([knots[:-1] + gaps * (0.5 + side / 12**0.5) for side in (-1, 1)])
rough = shapes(nodes, 2) * np.sqrt(weight * np.tile(gaps, 2) / 2)[:, None]
design = basis(x)
"""
_SQUARES = """\
p = np.linalg.lstsq(np.vstack([design / sigma[:, None], rough]), np.r_[target / sigma, 0 * nodes], rcond=0)[0]
miss, sd = target - design @ p, sigma
"""
_REWEIGHTED = """\
# Reweigh until the curve comes to rest, from the one that Leastwise found.
{start}
for _ in range({steps}):
    {working}
    u = np.maximum(np.abs(miss / sd) / {scale!r}, {corner})
    root = np.sqrt(({weights}) * (1 + {tilt!r} * np.sign(miss))) / sd
    rows = np.vstack([design * ({steepness!r} * root)[:, None], rough])
    step = np.linalg.lstsq(rows, np.r_[root * miss / {steepness!r}, -rough @ p], rcond=0)[0]
    p = p + step
    if np.abs(design @ step / sd).max() < 1e-6 * {scale!r}:
        break
"""
_TOTALS = "misses = lambda p: miss / sd\n"


def spline_code(result: Result) -> str:
    """Return the statements that find p and define `f`, `misses` and, where there is one, the `deviance`."""
    pieces, penalty, noise = result.curve.as_pieces(), result.curve.penalty, result.noise
    assert pieces
    assert penalty
    knots = wrap_statement(f"knots = np.array({pieces.breaks.tolist()})")
    link = translate(parse(pieces.link, ["s"]), "python", {"s": "s"})
    code = noise.code(result.sample) + _BASIS.format(knots=knots, link=link, weight=penalty.weight)
    if penalty.loss.quadratic and not noise.family and result.sample.x_sigma is None:
        return code + _SQUARES + _TOTALS
    code += _REWEIGHTED.format(
        start=wrap_statement(f"p = np.array({pieces.values(pieces.breaks).tolist()})"),
        steps=MOST_STEPS,
        working=_working(result, LINKS[pieces.link].slope_code if noise.family else IDENTITY.slope_code),
        scale=penalty.scale,
        corner=CORNER,
        weights=penalty.loss.weights_code,
        tilt=2 * penalty.loss.share - 1,
        steepness=max(penalty.loss.growth - 1, 1) ** 0.5,
    )
    return code + _TOTALS + (f"deviance = lambda p: np.sum({noise.family.deviance_code})\n" if noise.family else "")


def _working(result: Result, slope: str) -> str:
    """Return the statements that give each row's miss and standard deviation, on the scale of the spline."""
    if family := result.noise.family:
        inside = "np.clip(f(x), 1e-100, 1 - 1e-15)" if family.has_trials else "np.maximum(f(x), 1e-100)"
        return f"mu = {inside}\n    miss, sd = (y - mu) / ({slope}), np.sqrt({family.variance_code}) / ({slope})"
    sd = "sigma" if result.sample.x_sigma is None else "np.hypot(sigma, x_sigma * (shapes(x, 1) @ p))"
    return f"miss, sd = target - design @ p, {sd}"
