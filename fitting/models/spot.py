"""`gaussian2d`: a Gaussian peak or dip over two predictors, on a level background."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import inverse_variance, weigh
from leastwise.fitting.models.base import Model, register
from leastwise.fitting.models.usual import UsualQuantity
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.linear.regression import written_names

_MEANINGS = {
    "A": "height above the background",
    "mu1": "centre in the first predictor",
    "mu2": "centre in the second predictor",
    "sigma1": "standard deviation along the first predictor",
    "sigma2": "standard deviation along the second predictor",
    "rho": "tilt, as a correlation from -1 to 1",
    "c": "background",
}
_ONE, _TWO = "(({0} - {mu1})/{sigma1})", "(({1} - {mu2})/{sigma2})"
_FORMULA = f"{{A}}*exp(-({_ONE}^2 + {_TWO}^2 - 2*{{rho}}*{_ONE}*{_TWO})/(2*(1 - {{rho}}^2))) + {{c}}"
_AXIS = "2*sqrt(ln(2)*({sigma1}^2 + {sigma2}^2 %s sqrt(({sigma1}^2 - {sigma2}^2)^2 + (2*{rho}*{sigma1}*{sigma2})^2)))"
_QUANTITIES = [
    ("fwhm_long", "Greatest full width at half height", _AXIS % "+"),
    ("fwhm_short", "Least full width at half height", _AXIS % "-"),
    ("angle", "Angle of the long axis in degrees", "90/pi*atan2(2*{rho}*{sigma1}*{sigma2}, {sigma1}^2 - {sigma2}^2)"),
    ("volume", "Volume", "2*pi*{A}*{sigma1}*{sigma2}*sqrt(1 - {rho}^2)"),
]
_SEARCHED_ROWS, _FARTHEST_ROWS, _CENTRES, _POLISHED = 1500, 300, 60, 4


@register
class Spot(Model):
    """A 2D Gaussian. Its parameters are a tilt and the widths along the predictors, since a round one has no angle."""

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls("gaussian2d", "2D Gaussian", "Two predictors", _MEANINGS)]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        return ()

    def expression(self, predictors: Sequence[str]) -> str:
        return (
            _FORMULA.format(*written_names(list(predictors)), **_names(predictors))
            if len(predictors) == 2
            else self.name
        )

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        if len(predictors) != 2:
            raise InputError(f"A 2D Gaussian takes two predictors, and has {len(predictors)}; choose two columns as x.")
        return tuple(predictors)

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return [UsualQuantity(name, title, text.format(**_names(predictors))) for name, title, text in _QUANTITIES]

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        """Polish the likeliest starts on some of the rows, and then the best of them on all."""
        names = _names(self.variables(list(sample.predictors)))
        if flat := [name for name, column in sample.predictors.items() if not np.ptp(column)]:
            raise InputError(f"{flat[0]} does not vary, so a 2D Gaussian has no width in it; choose another column.")
        limits = {"sigma1": (0.0, np.inf), "sigma2": (0.0, np.inf), "rho": (-0.9999, 0.9999)}
        bounds = {names[name]: pair for name, pair in limits.items() if names[name] not in options.fixed}
        options = replace(options, bounds={**bounds, **options.bounds})
        if not options.search or options.follow:
            return super().solve(sample, loss, options)
        rows, found, refusal = _telling_rows(sample), [], None
        starts = [dict(zip(names.values(), start, strict=True)) for start in _starts(rows)]
        for start in starts + [{**starts[0], **options.start}] * bool(options.start):
            try:
                curve = super().solve(rows, loss, _from(start, options)).curve
            except InputError as error:
                refusal = error
            else:
                found.append((loss.total(weigh(curve.residuals(rows), rows.sigma)), curve.params))
        if refusal and not found:
            raise refusal
        return super().solve(sample, loss, _from(min(found, key=lambda each: each[0])[1], options))


def _names(predictors: Sequence[str]) -> dict[str, str]:
    """Return what each parameter is called, so that none has the name of a column."""
    return {name: name + "_fit" * (name in predictors) for name in _MEANINGS}


def _from(start: dict[str, float], options: ParameterOptions) -> ParameterOptions:
    free = {name: value for name, value in start.items() if name not in options.fixed}
    inside = {name: float(np.clip(value, *options.bounds.get(name, (None, None)))) for name, value in free.items()}
    return replace(options, start=inside, search=False)


def _telling_rows(sample: Sample) -> Sample:
    """Return some of the rows, with those farthest from the usual y, among which a small spot would be."""
    if len(sample.y) <= _SEARCHED_ROWS:
        return sample
    farthest = np.argpartition(np.abs(sample.y - np.median(sample.y)), -_FARTHEST_ROWS)[-_FARTHEST_ROWS:]
    return sample.take(np.union1d(farthest, sample.some_positions(_SEARCHED_ROWS)))


def _starts(sample: Sample) -> list[list[float]]:
    """Score upright spots of several sizes on the highest and the lowest points. Return the best of the best sizes."""
    weights, places = inverse_variance(sample), np.array(list(sample.predictors.values()))
    weights /= weights.sum()
    spans, level = np.ptp(places, axis=1), weights @ sample.y
    ranks = np.unique(np.geomspace(1, max(len(sample.y) // 4, 1), _CENTRES // 2).astype(int))
    centres = places[:, np.argsort(sample.y)[np.r_[ranks - 1, -ranks]]].T
    distances = np.square((places - centres[..., None]) / spans[:, None])
    scored = []
    for share in np.geomspace(0.006, 0.4, 7):
        for shares in share * np.array([[1, 1], [2, 0.5], [0.5, 2]]):
            shapes = np.exp(-0.5 * (shares**-2 @ distances))
            means = shapes @ weights
            products = shapes @ (weights * (sample.y - level))
            heights = products / (shapes**2 @ weights - means**2 + 1e-14)
            at = int((heights * products).argmax())
            start = [heights[at], *centres[at], *shares * spans, 0, level - heights[at] * means[at]]
            scored.append((heights[at] * products[at], list(map(float, start))))
    ranked = [start for _, start in sorted(scored, reverse=True)]
    # A broad dip beside a peak can score as well as the peak, so the best of the other sign is tried too.
    return ranked[: _POLISHED - 1] + [start for start in ranked if start[0] * ranked[0][0] < 0][:1]
