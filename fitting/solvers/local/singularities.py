"""Where among the rows a formula has a pole, or has no value at all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from leastwise.errors import InputError, join, name_rows
from leastwise.fitting.formula.parse import Formula
from leastwise.fitting.formula.structure import SUMS, varying
from leastwise.fitting.formula.tape import Step, compile_steps, extract, names_in, switched_off
from leastwise.fitting.sample import Predictors, Sample


def divisors(steps: Sequence[Step]) -> list[int]:
    """Return the positions of the divisors that differ from row to row."""
    varies = varying(steps)
    return [step.args[1] for step in steps if step.op == "/" and varies[step.args[1]]]


def find_pole(formula: Formula, params: Mapping[str, float], places: Predictors) -> float | None:
    """Return an x among the data at which a divisor passes through 0 and the curve breaks. `places` are sorted."""
    if len(places) > 1:
        return None
    ((name, x),) = places.items()
    for divisor in divisors(formula.steps):
        program = compile_steps(formula.steps, divisor)
        signs = np.broadcast_to(np.sign(program.run({**params, name: x})[0]), x.shape)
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
    """Return the refusal for the innermost part of the formula that is not finite, of those that `values` settle."""
    steps, varies = formula.steps, varying(formula.steps)
    unknown = names_in(steps, set(formula.parameters) - set(values))
    dormant = switched_off(steps)
    for position, step in enumerate(steps):
        if (
            unknown[position]
            or position in dormant
            or ((not step.args or step.op in (*SUMS, "*", "neg")) and position < len(steps) - 1)
        ):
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
        return InputError(
            f"{part} is {state} at {join(at)} ({name_rows(sample.rows[bad])}); "
            f"leave {'that row' if len(bad) == 1 else 'those rows'} out or change the formula."
        )
    return None
