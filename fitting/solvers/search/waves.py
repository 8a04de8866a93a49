"""The phases of a formula's angles, and the frequencies and aliases of those that are straight lines in x.

On x that are all a whole number of gaps d apart, sin(ω·x + φ) has the same values for ω + 2π/d, and mirrored
for 2π/d - ω. No data at those x can tell these curves apart.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.formula.tape import Program, extract
from leastwise.fitting.sample import Array, Predictors, Sample, x_of
from leastwise.fitting.solvers.local.compiled import CompiledFormula, stacked, with_derivatives
from leastwise.fitting.solvers.local.problem import Problem


class Wave(NamedTuple):
    frequency: float
    """Radians for a unit of x, with its sign. For an angle that is no straight line, it is a rough, positive speed."""
    angle: float
    """The angle at the first x."""
    tuner: int | None
    """The coordinate that sets the frequency of a straight line."""
    power: float
    """The frequency goes as this power of it."""
    phase: int | None
    """The coordinate that only shifts the angle."""
    turn: float
    """The change in that coordinate that adds 2π."""


def read_waves(problem: Problem, point: Array, sample: Sample) -> list[Wave]:
    """Return the formula's waves at a point. The sample is sorted by x; the caller silences warnings."""
    if not problem.compiled.waves:
        return []
    first, span = sample.x[0], sample.x[-1] - sample.x[0]
    single = len(sample.predictors) == 1
    places = dict.fromkeys(sample.predictors, first + span * np.array([0, 0.5, 1])) if single else _corners(sample)
    waves = []
    for position in problem.compiled.waves:
        rows = angle_and_slopes(problem, point, position, places)
        angles, slopes = rows[-1], rows[:-1]
        swing, rises = angles[2] - angles[0], slopes[:, 2] - slopes[:, 0]
        level = (slopes == slopes[:, :1]).all(axis=1)
        phase = next(iter(np.flatnonzero(level & (slopes[:, 0] != 0)).tolist()), None)
        turn = 0 if phase is None else 2 * math.pi / slopes[phase, 0]
        if single and abs(angles[0] + angles[2] - 2 * angles[1]) < 1e-5 * abs(swing):
            tuner = next(iter(np.flatnonzero(rises).tolist()), None)
            power = 0 if tuner is None else rises[tuner] * point[tuner] / swing
            waves.append(Wave(swing / span, angles[0], tuner, power, phase, turn))
        elif 0 < (speed := np.abs(angles - angles[0]).sum()) < math.inf:
            waves.append(Wave(speed / (span or 1), angles[0], None, 0, phase, turn))
    return waves


def folded(problem: Problem, point: Array, position: int, sample: Sample) -> Array | None:
    """Return an angle at each row, less the whole turns that it makes between evenly spaced values of a predictor.

    It is None if there are no such turns.
    """
    corners, spare = _corners(sample), np.zeros(len(sample.y))
    first, *raised = angle_and_slopes(problem, point, position, corners)[-1]
    for column, angle in zip(sample.predictors.values(), raised, strict=True):
        if gap := spacing(np.sort(column)):
            spare += np.rint((angle - first) / np.ptp(column) * gap / (2 * math.pi)) * (column - column.min()) / gap
    if not spare.any():
        return None
    return angle_and_slopes(problem, point, position, sample.predictors)[-1] - 2 * math.pi * spare


def _corners(sample: Sample) -> Predictors:
    """Return the place where all predictors are lowest, and those where one of them is highest instead."""
    raised = np.eye(len(sample.predictors), len(sample.predictors) + 1, 1, dtype=bool)
    columns = zip(sample.predictors.items(), raised, strict=True)
    return {name: np.where(high, column.max(), column.min()) for (name, column), high in columns}


def spacing(x: Array) -> float | None:
    """Return the widest gap of which all distances between these sorted x are multiples, if there is one.

    Nearly will do, as for months in decimal years or a logger whose clock wavers.
    """
    span, gaps = x[-1] - x[0], np.diff(x)
    gaps = gaps[gaps > 1e-12 * span]
    if not len(gaps):
        return None
    guesses = [(gaps.min() / parts, 1e-6) for parts in range(1, 11)] + [(np.median(gaps), 0.15)]
    for guess, tolerance in guesses:
        counts = np.rint(gaps / guess)
        gap = span / counts.sum()
        if np.abs(gaps / gap - counts).max() < tolerance:
            return float(gap)
    return None


def aliases(problem: Problem, point: Array, sample: Sample, gap: float, slower: bool) -> Iterator[tuple[Array, int]]:
    """Yield points that may fit equally, each with the coordinate that differs.

    With `slower` they have the lowest frequency that the bounds allow, and otherwise the next two.
    """
    period = 2 * math.pi / gap
    for number, wave in enumerate(read_waves(problem, point, sample)):
        if wave.tuner is None or not wave.power:
            continue
        size = abs(wave.frequency)
        lowest = size - period * round(size / period)
        ends = np.array([problem.low[wave.tuner], problem.high[wave.tuner]]) / point[wave.tuner]
        least = size * (np.maximum(ends, 0) ** wave.power).min()
        whole = period * (least // period + np.arange(3))
        ladder = [(centre + side * abs(lowest), side) for centre in whole for side in (-1, 1)]
        for rank, (wanted, side) in enumerate([rung for rung in ladder if rung[0] >= least * (1 - 1e-9)][:3]):
            # Only frequencies near the limit of the spacing are in real doubt.
            if slower != (rank == 0) or math.isclose(wanted, size) or not wanted or (rank and size < period / 4):
                continue
            moved = point.copy()
            moved[wave.tuner] *= np.float64(wanted / size) ** (1 / wave.power)
            now = read_waves(problem, moved, sample)
            if wave.phase is not None and len(now) > number:
                mirrored = (lowest < 0) != (side < 0)
                angle = -wave.angle if mirrored else wave.angle
                moved[wave.phase] += (angle - now[number].angle) * now[number].turn / (2 * math.pi)
            yield moved, wave.tuner


def angle_and_slopes(problem: Problem, point: Array, position: int, predictors: Predictors) -> Array:
    """Return an angle's derivative by each coordinate at some places, and last the angle."""
    outputs = _angle(problem.compiled, position).run(problem.values(point) | dict(predictors))
    return stacked(outputs, len(x_of(predictors)))


@lru_cache(maxsize=256)
def _angle(compiled: CompiledFormula, position: int) -> Program:
    return with_derivatives(extract(compiled.outline, position), compiled.free)
