"""What is wrong with a minimum, in plain words."""

from typing import NamedTuple

import numpy as np

from leastwise.errors import join
from leastwise.fitting.covariance import NEARLY_FLAT, triangle
from leastwise.fitting.curve import bound_note
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.severity import Fault
from leastwise.fitting.solvers.local.descent import Minimum
from leastwise.fitting.solvers.local.problem import Problem

UNSETTLED = Fault(
    "The fit did not converge, so this may not be the minimum; give starts or bounds, or fix a parameter."
)


class Diagnosis(NamedTuple):
    notes: tuple[str, ...]
    undetermined: frozenset[str]
    """The parameters that have no standard error."""
    arbitrary: list[int]
    """Nonlinear coordinates for which any value may do, as others make up for it."""


def diagnose(problem: Problem, minimum: Minimum, sizes: Array, height: float, jumps: frozenset[str]) -> Diagnosis:
    """Say what is wrong with a minimum. `sizes` are typical of the nonlinear coordinates; `height` is |weighted y|.

    `jumps` are the coordinates that place a jump, of which the Jacobian says nothing.
    """
    names, point, split = np.array(problem.compiled.free), minimum.point, problem.split
    if not len(point):
        return Diagnosis((), frozenset(), [])
    order = problem.compiled.formula.parameters

    def listed(chosen: Mask) -> str:
        return join(sorted(names[chosen].tolist(), key=order.index))

    at_bounds = bound_notes(problem, point)
    bound, notes = np.isin(names, list(at_bounds)), list(at_bounds.values())
    placed = np.isin(names, list(jumps))
    if jumps:
        subject = "places a jump, so it has" if len(jumps) == 1 else "place jumps, so each has"
        notes.append(f"{listed(placed)} {subject} a range of values that fit, and no standard error.")
    idle, tied, escaped = _looseness(minimum, bound | placed, split, sizes, height)
    extreme = ((np.abs(point) > 1e140) | ((np.abs(point) < 1e-140) & (point != 0))) & ~idle
    # A descent also comes to rest where a huge factor multiplies a shape that is about to underflow.
    vanishing = extreme & (np.abs(minimum.jacobian).max(axis=0) < 1e-290)
    overflowed = extreme.any() and (tied.any() or vanishing.any() or not minimum.converged)
    if overflowed:
        tied |= vanishing.any() & ~(bound | placed | idle)
        notes.append(
            Fault(
                f"{listed(extreme)} ran to the edge of the numbers that can be held, so this is not a minimum; "
                "count x from nearer the data, or choose another model."
            )
        )
    elif escaped.any():
        notes.append(
            Fault(
                f"{listed(tied)} cannot be determined: the fit keeps improving as {listed(escaped)} "
                f"grow{'s' if escaped.sum() == 1 else ''} without limit, so a simpler model fits as well."
            )
        )
    elif tied.any():
        notes.append(
            Fault(
                f"{listed(tied)} cannot be determined separately: a change in one can be made up for by "
                f"the other{'s' if tied.sum() > 2 else ''}; fix one, or simplify the formula."
            )
        )
    if idle.any():
        notes.append(
            Fault(
                f"{listed(idle)} cannot be determined: a small change in "
                f"{'it' if idle.sum() == 1 else 'them'} makes no difference at any point."
            )
        )
    if not (minimum.converged or overflowed or escaped.any()):
        notes.append(UNSETTLED)
    # A parameter that is worked out from an undetermined coordinate is undetermined too.
    tainted = problem.params_jacobian(point)[:, idle | tied].any(axis=1)
    undetermined = frozenset([*names[bound | placed].tolist(), *np.array(order)[tainted].tolist()])
    exact = minimum.sound and not (overflowed or escaped.any())
    return Diagnosis(tuple(notes), undetermined, [j for j in range(split, len(point)) if tied[j] and exact])


def bound_notes(problem: Problem, point: Array) -> dict[str, str]:
    """Return the coordinates that are at a bound, each with a sentence that says so."""
    return {
        name: bound_note(name, value, low)
        for name, value, low, high in zip(problem.compiled.free, point, problem.low, problem.high, strict=True)
        if (value <= low or value >= high) and name not in problem.options.natural
    }


def _looseness(minimum: Minimum, bound: Mask, split: int, sizes: Array, height: float) -> tuple[Mask, Mask, Mask]:
    """Return the coordinates that have no effect, those that make up for each other, and which of those run away."""
    point, upper = minimum.point, triangle(minimum.jacobian)
    lengths = np.hypot.reduce(upper, axis=0)
    idle, far = lengths == 0, np.zeros(len(point), bool)
    idle[split:] |= lengths[split:] * np.maximum(np.abs(point[split:]), sizes) < 1e-11 * height
    far[split:] = np.abs(point[split:]) > 300 * sizes
    idle &= ~bound & ~(minimum.adrift & far)
    active = ~(bound | idle) & (lengths > 0)
    tied = minimum.adrift & ~(bound | idle)
    if active.any():
        _, singular, right = np.linalg.svd(upper[:, active] / lengths[active])
        singular = np.pad(singular, (0, len(right) - len(singular)))
        flat = singular <= (1e-4 if tied.any() else NEARLY_FLAT) * singular[0]
        shares = np.linalg.norm(right[flat], axis=0)
        # On the way to infinity, a rate's small share in the flat direction hides behind its amplitude's.
        tied[active] |= (shares > 1e-3) | (far[active] & (shares > 1e-11))
    escaped = tied & far
    if tied.sum() == 1 and not escaped.any():
        return idle | tied, escaped, escaped
    return idle, tied, escaped
