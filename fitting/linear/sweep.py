"""Every degree's training and leave-one-out error, from one factorisation.

With the basis orthonormalised in order of degree, each degree adds one term to the fit and one square to each
point's leverage h. Left out, a point with residual r is missed by r / (1 - h).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.fitting.intake import read_sample
from leastwise.fitting.linear.newton import leja_basis
from leastwise.fitting.sample import Array


@dataclass(frozen=True, eq=False)
class DegreeSweep:
    degrees: NDArray[np.int64]
    training: Array
    leave_one_out: Array
    best: int


def degree_sweep(x: Any, y: Any, max_degree: int = 20, sigma: Any = None) -> DegreeSweep:
    sample, _ = read_sample(x, y, sigma)
    weights = np.ones(len(sample.y)) if sample.sigma is None else 1 / sample.sigma
    basis, columns = leja_basis(sample.x, max_degree, weights)
    q = np.linalg.qr(columns[: len(basis.nodes) + 1].T)[0]
    residuals = sample.y[:, None] - np.cumsum(q * ((sample.y * weights) @ q), axis=1) / weights[:, None]
    free = 1 - np.cumsum(q * q, axis=1)
    free[free < 1e-12] = np.nan
    left_out = np.sqrt(np.mean((residuals / free) ** 2, axis=0))
    best = int(np.nan_to_num(left_out, nan=np.inf).argmin())
    return DegreeSweep(np.arange(q.shape[1]), np.sqrt(np.mean(residuals**2, axis=0)), left_out, best)
