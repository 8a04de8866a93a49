"""Any design matrix, in any norm."""

import math
from dataclasses import dataclass

import numpy as np

from leastwise.errors import InputError, name_rows
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.sample import Array, Objective


class DependentColumns(InputError):
    """Some columns of a design matrix are a combination of each other. `columns` counts from 0."""

    def __init__(self, columns: tuple[int, ...], message: str = "") -> None:
        super().__init__(columns, message)
        self.columns, self.message = columns, message

    def __str__(self) -> str:
        named = name_rows([column + 1 for column in self.columns], "column")
        return self.message or f"The design matrix's {named} cannot be told apart; leave one out."


@dataclass(frozen=True)
class LinearSolution:
    coefficients: Array
    unique: bool = True
    pinned: tuple[int, ...] = ()

    def as_solution(self, curve: Curve, *notes: str) -> Solution:
        return Solution(curve, notes, pinned=self.pinned)


def solve_linear(design: Array, y: Array, sigma: Array | None, objective: Objective) -> LinearSolution:
    """The c that minimises the objective of (y - design @ c) / sigma."""
    from scipy.optimize import linprog, minimize

    if sigma is not None:
        design, y = design / sigma[:, None], y / sigma
    n, k = design.shape
    scales = np.abs(design).max(axis=0)
    scales[scales == 0] = 1
    u, s, vt = np.linalg.svd(design / scales, full_matrices=n < k)
    rank = np.count_nonzero(s > 1e-13 * s[0])
    if rank < k:
        raise DependentColumns(tuple(np.flatnonzero(np.abs(vt[rank:]).max(axis=0) > 1e-6).tolist()))
    c = u.T @ y
    r = y - u @ c
    size = np.abs(r).max()
    if objective.norm != 2 and size:
        r = r / size
        if objective.norm == 1:
            q = objective.quantile or 0.5
            step = -linprog(-r, A_eq=u.T, b_eq=np.zeros(k), bounds=(q - 1, q)).eqlin.marginals
        elif objective.norm == math.inf:
            a = np.c_[np.r_[u, -u], -np.ones(2 * n)]
            step = linprog(np.r_[np.zeros(k), 1], a, np.r_[r, -r], bounds=(None, None)).x[:k]
        else:
            step = minimize(lambda d: np.linalg.norm(r - u @ d, objective.norm), np.zeros(k)).x
        c = c + size * step
    return LinearSolution(vt.T @ (c / s) / scales)
