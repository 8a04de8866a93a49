"""The p-mean, which measures a set of residuals in any norm."""

import math

import numpy as np

from leastwise.fitting.sample import Array


def p_mean(residuals: Array, p: float) -> float:
    """Return (mean |r|^p)^(1/p), and the largest |r| for p = ∞."""
    if p == 2 and 1e-280 < (squares := float(np.vdot(residuals, residuals))) < math.inf:
        return math.sqrt(squares / len(residuals))
    sizes = np.abs(residuals)
    if p == 1:
        return float(sizes.sum()) / len(sizes)
    largest = float(sizes.max())
    if p == math.inf or not 0 < largest < math.inf:
        return largest
    sizes /= largest
    # numpy is many times quicker with the powers 0.5 and 2, which p = 1.5 and 3 then come to.
    return largest * (float(np.vdot(sizes ** (p - 1), sizes)) / len(sizes)) ** (1 / p)
