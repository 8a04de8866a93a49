"""What is wrong with a minimum, or with a formula on these rows, in plain words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.errors import InputError, join, name_rows
from leastwise.fitting.covariance import NEARLY_FLAT, triangle
from leastwise.fitting.equation import number
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.tape import compile_steps, extract, names_in
from leastwise.fitting.nonlinear.descent import Minimum
from leastwise.fitting.nonlinear.problem import Problem
from leastwise.fitting.nonlinear.structure import varying
from leastwise.fitting.sample import Array, Predictors, Sample

UNSETTLED = "The fit did not converge, so this may not be the minimum; give starts or bounds, or fix a parameter."


def diagnose(problem: Problem, minimum: Minimum, sizes: Array, height: float) -> tuple[tuple[str, ...], frozenset[str]]:
    """Notes, and the parameters that have no standard error. `height` is the length of the weighted y."""
    names, point, split = np.array(problem.model.free), minimum.point, problem.split
    if not len(point):
        return (), frozenset()
    order = problem.model.formula.parameters

    def listed(chosen: Any) -> str:
        return join(sorted(names[chosen].tolist(), key=order.index))

    notes = []
    bound = (point <= problem.low) | (point >= problem.high)
    for position in np.flatnonzero(bound):
        side = "lower" if point[position] <= problem.low[position] else "upper"
        notes.append(f"{names[position]} stopped at its {side} bound, {number(point[position])}.")

    upper = triangle(minimum.jacobian)
    lengths = np.hypot.reduce(upper, axis=0)
    idle = lengths == 0
    idle[split:] |= lengths[split:] * np.maximum(np.abs(point[split:]), sizes) < 1e-11 * height
    adrift = np.zeros(len(point), bool) if minimum.adrift is None else minimum.adrift & ~bound
    far = np.zeros(len(point), bool)
    far[split:] = np.abs(point[split:]) > 1e3 * sizes
    idle &= ~bound & ~(adrift & far)

    tied = np.zeros(len(point), bool)
    active = ~(bound | idle) & (lengths > 0)
    if active.any():
        _, singular, right = np.linalg.svd(upper[:, active] / lengths[active])
        singular = np.pad(singular, (0, len(right) - len(singular)))
        flat = right[singular <= (1e-4 if (adrift & active).any() else NEARLY_FLAT) * singular[0]]
        tied[active] = np.linalg.norm(flat, axis=0) > 1e-3
    lost = tied | (adrift & ~idle)
    if (escaped := lost & adrift & far).any():
        verb = "grows" if escaped.sum() == 1 else "grow"
        notes.append(
            f"{listed(lost)} cannot be determined: the fit keeps improving as {listed(escaped)} {verb} "
            "without limit, so a simpler model fits as well."
        )
    elif lost.sum() > 1:
        notes.append(
            f"{listed(lost)} cannot be determined separately: a change in one can be made up for by "
            f"{'the other' if lost.sum() == 2 else 'the others'}. Fix one, or simplify the formula.".replace(
                ". Fix", "; fix"
            )
        )
    else:
        idle |= lost
    if idle.any():
        notes.append(
            f"{listed(idle)} cannot be determined: near this fit, "
            f"{'it makes' if idle.sum() == 1 else 'they make'} no difference at any point."
        )
    if not minimum.converged:
        notes.append(UNSETTLED)
    undetermined = bound | idle | lost
    # A parameter that is worked out from an undetermined coordinate is undetermined too.
    tainted = problem.params_jacobian(point)[:, idle | lost].any(axis=1)
    return tuple(notes), frozenset(names[undetermined].tolist()) | {n for n, bad in zip(order, tainted) if bad}


def pole(formula: Formula, params: Mapping[str, float], places: Predictors) -> float | None:
    """An x among the data at which a divisor passes through 0 and the curve breaks. `places` are sorted."""
    varies = varying(formula.steps)
    divisors = [step.args[1] for step in formula.steps if step.op == "/" and varies[step.args[1]]]
    if not divisors or len(places) > 1:
        return None
    ((name, x),) = places.items()
    for divisor in divisors:
        program = compile_steps(formula.steps, divisor)
        signs = np.sign(program.run({**params, name: x})[0])
        for position in np.flatnonzero(signs[1:] * signs[:-1] < 0)[:3]:
            near = x[position : position + 2]
            for _ in range(5):
                grid = np.linspace(near[0], near[1], 65)
                after = np.argmax(np.sign(program.run({**params, name: grid})[0]) != signs[position])
                near = grid[max(after - 1, 0) :][:2]
            # In sin(x)/x and arctan(1/x) the curve stays finite.
            heights = np.abs(formula.evaluate({**params, name: np.append(near, x)}))
            if not np.nanmax(heights[:2], initial=0) < 1e3 * np.nanmax(heights[2:]):
                return float(near[0])
    return None


def undefined(formula: Formula, values: Mapping[str, float], sample: Sample, typed: str) -> InputError | None:
    """The refusal for the innermost part of the formula that is not finite, of those that `values` settle."""
    steps, varies = formula.steps, varying(formula.steps)
    unknown = names_in(steps, set(formula.parameters) - set(values))
    checked = ("/", "^", "exp", "ln", "log10", "log2", "sqrt", "arcsin", "arccos", "artanh", "coth", "sinh", "cosh")
    for position, step in enumerate(steps):
        if unknown[position] or (step.op not in checked and position < len(steps) - 1):
            continue
        found = compile_steps(steps, position).run({**values, **sample.predictors})[0]
        if np.isfinite(found).all():
            continue
        part = replace(formula, steps=extract(steps, position)).text
        part = part.replace("ln(", "log(") if "log(" in typed else part
        part = part if len(part) <= 60 else f"{part[:60]}…"
        if not varies[position]:
            return InputError(f"{part} is undefined; check the formula and the values given for it.")
        bad = np.flatnonzero(~np.isfinite(found))
        state = "too large to hold" if step.op in ("exp", "sinh", "cosh") else "undefined"
        spellings = dict(zip(formula.variables, formula.spellings, strict=True))
        at = [f"{spellings[name]} = {column[bad[0]]:g}" for name, column in sample.predictors.items()][:3]
        rows: Any = sample.rows[bad]
        return InputError(
            f"{part} is {state} at {join(at)} ({name_rows(rows)}); "
            f"leave {'that row' if len(bad) == 1 else 'those rows'} out or change the formula."
        )
    return None
