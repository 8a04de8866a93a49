"""The covariance of least-squares estimates, as a factor: forming JᵀJ would square its condition.

With J = QR and R = U S Vᵀ, (JᵀJ)⁺ = F Fᵀ for F = V S⁺. Directions in which the curve does not change are
left out of F, which is right for every quantity that does not depend on them.
"""

import numpy as np

from leastwise.fitting.sample import Array, Mask

CHUNK = 8192
FEW_ROWS = 100
"""Up to so many rows, J itself is decomposed in less time than it takes to find R."""
FLAT = 1e-13
"""A singular value this far below the largest is rounding error."""
NEARLY_FLAT = 1e-9
"""The same, where the solver has found parameters that the data do not determine."""


def triangle(matrix: Array) -> Array:
    """Return R of the matrix's QR factorisation, which is built a cache-sized block of rows at a time."""
    blocks = [np.linalg.qr(matrix[start : start + CHUNK], mode="r") for start in range(0, len(matrix), CHUNK)]
    return np.asarray(blocks[0] if len(blocks) == 1 else np.linalg.qr(np.vstack(blocks), mode="r"))


def inverse_factor(jacobian: Array, deficient: bool) -> tuple[Array, Array]:
    """Return F with F Fᵀ = (JᵀJ)⁺, and the directions left out of it. Both have a row for each coordinate."""
    if not jacobian.shape[1]:
        return np.zeros((0, 0)), np.zeros((0, 0))
    rows, size = jacobian.shape
    reduced = triangle(jacobian) if rows > FEW_ROWS else jacobian
    scales = np.abs(reduced).max(axis=0)
    scales[scales == 0] = 1
    _, singular, right = np.linalg.svd(reduced / scales, full_matrices=rows < size)
    rank = np.count_nonzero(singular > (NEARLY_FLAT if deficient else FLAT) * singular[0])
    directions = right.T / scales[:, None]
    return directions[:, :rank] / singular[:rank], directions[:, rank:]


def moves_along(gradients: Array, flat: Array, rounding: float) -> Mask:
    """Return for each row of derivatives whether its quantity changes, beyond rounding, in any `flat` direction."""
    return np.asarray((np.abs(gradients @ flat) > rounding * (np.abs(gradients) @ np.abs(flat))).any(axis=1))
