"""Answers got another way."""

import numpy as np
from scipy.optimize import linprog


def least_absolute(design, y):
    """The norm-1 coefficients and their mean absolute error, from the primal linear programme."""
    n, k = design.shape
    split = np.hstack([design, np.eye(n), -np.eye(n)])
    best = linprog([0] * k + [1] * 2 * n, A_eq=split, b_eq=y, bounds=[(None, None)] * k + [(0, None)] * 2 * n)
    return best.x[:k], best.fun / n
