"""How many digits of each parameter a reader needs in order to draw the fitted curve again."""

import numpy as np

from leastwise.fitting.equation import ALL_DIGITS
from leastwise.fitting.result import Result

# Rounded parameters may move the curve by this share of the scatter, or of the curve's height where that is more.
_OF_SCATTER, _OF_HEIGHT = 0.1, 1e-6
_MOST_PLACES = 200


def needed_digits(result: Result) -> dict[str, int]:
    """Return the significant digits of each parameter at which all of them together still reproduce the curve.

    Standard errors do not tell this: the errors of strongly correlated parameters cancel in the curve, and their
    rounding does not. A count above `ALL_DIGITS` means that no digits are enough.
    """
    curve, sample = result.curve, result.sample
    some = np.append(np.arange(0, result.n, result.n // _MOST_PLACES + 1), [sample.x.argmin(), sample.x.argmax()])
    places = {name: column[some] for name, column in sample.predictors.items()}
    values = np.array(list(result.params.values()))
    with np.errstate(all="ignore"):
        gradients = curve.params_jacobian()
        # A curve in a joint fit has coordinates for other series too, which move none of its parameters.
        fitted, own = gradients.any(axis=1), gradients.any(axis=0)
        try:
            slopes = np.abs(curve.jacobian(places)[:, own] @ np.linalg.inv(gradients[fitted][:, own]))
        except np.linalg.LinAlgError:
            return dict.fromkeys(result.params, ALL_DIGITS)
        leverage = np.zeros(len(values))
        leverage[fitted] = np.where(np.isfinite(slopes), slopes, 0).max(axis=0)
        allowed = max(_OF_SCATTER * (result.metrics["e2"] or 0), _OF_HEIGHT * float(np.ptp(sample.y[some])))
        if (outcome := result.tolerance) and outcome.met:
            allowed = max(outcome.asked.error - outcome.largest_error, 1e-6 * outcome.asked.error)
        # The place of a jump has no derivative, and must stay between the same two points.
        step = np.where(leverage > 0, 2 * allowed / (fitted.sum() * leverage), np.ptp(sample.x[some]) / result.n / 10)
        digits = np.floor(np.log10(np.abs(values))) - np.floor(np.log10(step)) + 1
    counts = np.where(np.isfinite(digits), digits, 0).clip(0, ALL_DIGITS + 1).astype(int)
    return dict(zip(result.params, counts.tolist(), strict=True))
