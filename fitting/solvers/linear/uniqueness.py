"""Whether the optimum of a linear programme is its only one.

By complementary slackness, every optimum keeps the residuals whose dual variable is strictly inside its range.
Other residuals that sit at a kink may move, but only to one side. So the optimum is unique exactly when the
cone {d: held·d = 0, one_sided·d ≥ 0} holds nothing but 0.
"""

import numpy as np

from leastwise.fitting.sample import Array

NEGLIGIBLE = 1e-9


def is_unique(held: Array, one_sided: Array) -> bool:
    """Return whether the optimum is unique. Both arguments have a column for each row; together they span all."""
    size = len(held)
    free = np.eye(size)
    if held.shape[1]:
        _, singular, right = np.linalg.svd(_directions(held).T, full_matrices=held.shape[1] < size)
        free = right[np.count_nonzero(singular > 1e-13) :]
    if not len(free):
        return True
    limits = free @ _directions(one_sided)
    limits = limits[:, np.abs(limits).max(axis=0) > NEGLIGIBLE]
    if len(free) == 1:
        return bool((limits < 0).any() and (limits > 0).any())
    limits = _distinct(_directions(limits))
    return limits.shape[1] > len(free) and _is_blocked(limits)


def _directions(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=0)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def _distinct(limits: Array) -> Array:
    """Return one of each limit, since tied data repeat the same few. Transcendental weights keep the others apart."""
    fingerprints = np.round(np.cos(np.arange(1, len(limits) + 1)) @ limits, 12)
    return limits[:, np.unique(fingerprints, return_index=True)[1]]


def _is_blocked(limits: Array) -> bool:
    """Return whether no step in the unit cube gets away from some limit without crossing another."""
    from scipy.optimize import linprog

    answer = linprog(-limits.sum(axis=1), -limits.T, np.zeros(limits.shape[1]), bounds=(-1, 1))
    return not answer.success or answer.fun > -1e-6
