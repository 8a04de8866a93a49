"""Finding the fewest terms that meet a tolerance.

A fit in norm ∞ is proved to have the least largest error of its degree, so the first degree that meets the tolerance
is the lowest that can. A high degree can thread the rows and swing far out between them, so that is looked for too.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from leastwise.errors import InputError, count, join, name_rows
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.equation import ALL_DIGITS, number, round_centre, rounded, rounded_up
from leastwise.fitting.formula.parse import parse_own
from leastwise.fitting.losses.norms import LeastMaximum
from leastwise.fitting.models.polynomial import PolynomialModel
from leastwise.fitting.models.within import SplitModel, Within
from leastwise.fitting.result import Result
from leastwise.fitting.result_units import after_number
from leastwise.fitting.sample import EPSILON, Array, Sample
from leastwise.fitting.severity import Caution, Fault
from leastwise.fitting.solve import solve
from leastwise.fitting.solvers.linear.polynomial import MAX_DEGREE, fit_polynomial
from leastwise.fitting.solvers.linear.split import Layout
from leastwise.fitting.specification import Specification
from leastwise.fitting.tolerance import Piece, Tolerance, ToleranceOutcome, Trial

BEYOND = 2
"""So many more degrees are tried after the first that will do, to show what they would gain."""
PIECE_DEGREE = 8
"""The highest degree of a piece, unless another is asked for."""
MOST_PIECES, MOST_TERMS = 32, 72
"""With more, the pieces would not fit into one formula."""
MOST_COARSE, CLEAR_MISS = 2000, 1.25
"""Up to so many rows, the curve is checked between them too, and a miss of so many tolerances is told."""
MINIMAX = LeastMaximum.of(None)
NO_ERROR_BARS = "The tolerance is the same for every row, so the error bars play no part."


class _Rows:
    """Each distinct x in order, with its lowest and its highest y. Only those two bear on the largest error."""

    def __init__(self, x: Array, low: Array, high: Array) -> None:
        self.x, self.low, self.high = x, low, high

    @classmethod
    def of(cls, sample: Sample) -> Self:
        order = np.argsort(sample.x, kind="stable")
        x, y = sample.x[order], sample.y[order]
        starts = np.flatnonzero(np.append(True, x[1:] > x[:-1]))
        return cls(x[starts], np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts))

    def between(self, first: int, last: int) -> "_Rows":
        own = slice(first, last + 1)
        return _Rows(self.x[own], self.low[own], self.high[own])

    @np.errstate(all="ignore")
    def trial(self, degree: int, tolerance: float) -> Trial | None:
        """Fit one degree. Return None if the rows cannot determine it."""
        twice = self.high > self.low
        sample = Sample(predictors={"x": np.append(self.x, self.x[twice])}, y=np.append(self.low, self.high[twice]))
        try:
            curve = fit_polynomial(sample, degree, MINIMAX).curve
        except InputError:
            return None
        error = float(np.abs(curve.residuals(sample)).max())
        if degree < 2:
            return Trial(degree, error, False)
        # Between two rows a sound curve leaves their chord by no more than its error and the rows' own bend explain.
        middle, gaps = (self.low + self.high) / 2, np.diff(self.x)
        bends = np.pad(np.abs(np.diff(np.diff(middle) / gaps)) / (gaps[1:] + gaps[:-1]), 1)
        allowed = 2 * max(error, tolerance) + np.maximum(bends[1:], bends[:-1]) * gaps**2 / 2
        strays = (
            curve.evaluate({"x": self.x[:-1] + share * gaps}) - (middle[:-1] + share * np.diff(middle))
            for share in (0.25, 0.75)
        )
        return Trial(degree, error, any((np.abs(stray) > allowed).any() for stray in strays))


def fit_within(specification: Specification, sample: Sample, conversion: Conversion) -> Result:
    """Return the fit with the fewest terms that meets the model's tolerance, or else the closest one."""
    asked = _checked(specification, sample)
    notes = [NO_ERROR_BARS] if sample.sigma is not None or sample.x_sigma is not None else []
    sample, unit = replace(sample, sigma=None, x_sigma=None), after_number(specification.y_unit)
    rows = _Rows.of(sample)
    _refuse_below_scatter(asked.error, rows, sample, conversion, unit)
    # Rounding must not make a row miss that lies just on the limit.
    limit = asked.error + 4 * EPSILON * float(np.abs(sample.y).max())
    trials = tuple(_trials(rows, limit, MAX_DEGREE if asked.max_degree is None else asked.max_degree))
    best = next((each for each in trials if each.meets(limit)), None) or _closest(trials)
    met, model = best.meets(limit), PolynomialModel.of(best.degree)
    pieces: tuple[Piece, ...] = (Piece(float(rows.x[0]), float(rows.x[-1]), best.degree, best.error),)
    ways = iter(()) if met else _splits(rows, limit, PIECE_DEGREE if asked.max_degree is None else asked.max_degree)
    split = next(ways, None)
    if split and asked.split:
        pieces, met = [split, *ways][-1], True
        layout = Layout((pieces[0].low, *(each.high for each in pieces)), tuple(each.degree for each in pieces))
        model = SplitModel(specification.model.name, f"{len(pieces)} polynomials", layout=layout)
    result = solve(replace(specification, model=model, loss=MINIMAX), sample, conversion)
    digits = _digits(result, limit) if met else None
    outcome = ToleranceOutcome(asked, met, pieces, trials, can_split=bool(split) and not met, digits=digits)
    notes[:0] = *_verdict(outcome, rows.x, unit), *(_between_rows(result, rows, limit, unit) if met else ())
    return result.with_solution(replace(result.solution, notes=(*notes, *result.solution.notes), tolerance=outcome))


def _checked(specification: Specification, sample: Sample) -> Tolerance:
    """Return the tolerance, or refuse what does not go with one."""
    assert specification.model.tolerance
    asked, noise, options = Within.of(*specification.model.tolerance).asked, specification.noise, specification.options
    if len(sample.predictors) > 1:
        raise InputError("A fit to a tolerance takes one predictor; choose one.")
    if noise.family or noise.logarithmic or specification.bin_width:
        subject = noise.family.subject if noise.family else "a fit of ln y" if noise.logarithmic else "a histogram"
        raise InputError(f"A tolerance is in the units of y, so it cannot go with {subject}; fit plain measurements.")
    if not specification.loss.quadratic and specification.loss != MINIMAX:
        raise InputError("A fit to a tolerance minimises the largest error (norm ∞); leave the other loss out.")
    if options.constrained or options.start:
        raise InputError("A tolerance chooses the terms, so none can be started, fixed or bounded; choose a degree.")
    return asked


def _refuse_below_scatter(tolerance: float, rows: _Rows, sample: Sample, conversion: Conversion, unit: str) -> None:
    worst = int(np.argmax(rows.high - rows.low))
    x, low, high = (float(column[worst]) for column in (rows.x, rows.low, rows.high))
    if (high - low) / 2 <= tolerance + 2 * EPSILON * max(abs(low), abs(high)):
        return
    named = name_rows(sorted({int(sample.rows[(sample.x == x) & (sample.y == y)][0]) for y in (low, high)}))
    raise InputError(
        f"No curve can be within ±{_amount(tolerance, unit)} of every row: at x = "
        f"{_place(x, conversion)}, y is both {number(low, 10)} and {number(high, 10)} "
        f"({named}). Allow at least ±{_amount(rounded_up((high - low) / 2), unit)}, or average the repeats, or leave "
        "one out."
    )


def _trials(rows: _Rows, tolerance: float, most: int) -> Iterator[Trial]:
    spare = BEYOND
    for degree in range(min(most, len(rows.x) - 1) + 1):
        if not (trial := rows.trial(degree, tolerance)):
            return
        yield trial
        spare -= spare < BEYOND or trial.meets(tolerance)
        if spare < 0:
            return


def _closest(trials: tuple[Trial, ...]) -> Trial:
    """Return the sound trial with the least error. More terms that gain nothing are not taken."""
    sound = [each for each in trials if not each.swings]
    least = min(each.error for each in sound)
    return next(each for each in sound if each.error <= least * (1 + 1e-6))


def _splits(rows: _Rows, tolerance: float, highest: int) -> Iterator[tuple[Piece, ...]]:
    """Yield ways to split the range, each with fewer numbers than the last. A break counts as one, as a term does."""
    budget = MOST_TERMS + MOST_PIECES
    for degree in range(highest, min(highest, 1) - 1, -1):
        pieces, first = list[Piece](), 0
        while (last := _reach(rows, first, degree, tolerance)) > first:
            own = rows.between(first, last)
            trial = next(each for each in _trials(own, tolerance, degree) if each.meets(tolerance))
            pieces.append(Piece(float(own.x[0]), float(own.x[-1]), trial.degree, trial.error))
            first, terms = last, sum(piece.degree + 1 for piece in pieces)
            if terms + len(pieces) >= budget or terms > MOST_TERMS or len(pieces) > MOST_PIECES:
                break
            if last == len(rows.x) - 1:
                budget = terms + len(pieces)
                yield tuple(pieces)


def _reach(rows: _Rows, first: int, degree: int, tolerance: float) -> int:
    """Return the last row that one piece can reach from the `first`, by doubling its length and then bisecting."""

    def holds(last: int) -> bool:
        trial = rows.between(first, last).trial(min(degree, last - first), tolerance)
        # A degree that swings says nothing of the lower ones.
        if trial and trial.swings and trial.error <= tolerance:
            return any(each.meets(tolerance) for each in _trials(rows.between(first, last), tolerance, degree))
        return bool(trial and trial.meets(tolerance))

    good, bad, step = first, len(rows.x), 2 * degree + 2
    while bad - good > 1:
        last = min(good + step, bad - 1) if bad == len(rows.x) else (good + bad) // 2
        good, bad, step = (last, bad, 2 * step) if holds(last) else (good, last, step)
    return good


def _digits(result: Result, tolerance: float) -> int:
    """Return enough digits for the equation, since one that only looks the same on a plot may miss the tolerance."""
    predictors, y = result.sample.predictors, result.sample.y

    def meets(digits: int) -> bool:
        written = parse_own(result.curve.equation(digits), list(predictors))
        return bool(np.abs(written.evaluate(predictors) - y).max() <= tolerance)

    return next(filter(meets, (4, 6, 8, 10, 13)), ALL_DIGITS)


def _verdict(outcome: ToleranceOutcome, x: Array, unit: str) -> Iterator[str]:
    """Yield the sentences that say whether the tolerance was met, and if not, what to do."""
    asked, pieces, trials = outcome.asked, outcome.pieces, outcome.trials
    within, degree = f"within ±{_amount(asked.error, unit)}", pieces[0].degree
    error = _amount(rounded_up(outcome.largest_error, asked.error), unit)
    if len(pieces) > 1:
        degrees = join([str(piece.degree) for piece in pieces])
        yield f"{len(pieces)} pieces, of degree {degrees}, stay {within} of every row: the largest error is {error}."
        centres = join([number(round_centre(piece.low, piece.high)) for piece in pieces])
        yield f"The parameters of the pieces count x from {centres}."
    elif outcome.met:
        yield f"Degree {degree} is the lowest that stays {within} of every row: its largest error is {error}."
    else:
        yield Fault(
            f"The tolerance is not met: no polynomial up to degree {trials[-1].degree} stays {within}. The closest is "
            f"of degree {degree}, with a largest error of {error}. "
            + (
                "Split the range to meet it."
                if outcome.can_split
                else f"Nor would {MOST_PIECES} pieces with {MOST_TERMS} terms; loosen it, or narrow the range."
            )
        )
    passed_over = [each for each in trials if each.swings and each.error <= asked.error]
    if passed_over and (len(pieces) > 1 or not outcome.met or passed_over[0].degree < degree):
        yield f"Degree {passed_over[0].degree} is close enough at the rows, but swings away between them."
    if outcome.met and 2 * outcome.terms > len(x) + len(pieces) > 4:
        yield Caution(
            f"With {count(outcome.terms, 'term')} for {len(x):,} values of x, the curve may follow their scatter, and "
            "need not be as close between them."
        )
    elif len(pieces) > 1:
        sizes = [np.count_nonzero((x >= piece.low) & (x <= piece.high)) for piece in pieces]
        if full := [at + 1 for at, piece in enumerate(pieces) if piece.degree + 1 == sizes[at]]:
            yield Caution(
                f"In {name_rows(full, 'piece')} there is a term for each row, so none checks the curve between them."
            )


@np.errstate(all="ignore")
def _between_rows(result: Result, rows: _Rows, tolerance: float, unit: str) -> Iterator[str]:
    """Yield a sentence if the rows themselves suggest that the tolerance is missed halfway between two of them.

    A cubic spline overshoots on scatter, and a monotone interpolant is rough on smooth rows, so both have to agree.
    """
    from scipy.interpolate import CubicSpline, PchipInterpolator

    if not 4 <= len(rows.x) <= MOST_COARSE:
        return
    halfway, y = rows.x[:-1] + np.diff(rows.x) / 2, (rows.low + rows.high) / 2
    fitted = result.curve.evaluate({result.sample.x_name: halfway})
    try:
        misses = np.abs([through(rows.x, y)(halfway) - fitted for through in (CubicSpline, PchipInterpolator)]).min(0)
    except ValueError:  # Rows that nearly share an x give slopes that overflow.
        return
    if misses[worst := int(misses.argmax())] > CLEAR_MISS * tolerance:
        low, high = (_place(x, result.conversion) for x in rows.x[worst : worst + 2])
        yield Caution(
            f"Between the rows at x = {low} and {high}, the curve is about {_amount(rounded(misses[worst], 2), unit)} "
            "from a smooth line through the rows. Add rows there, or tighten the tolerance."
        )


def _place(x: float, conversion: Conversion) -> str:
    calendar = next(iter(conversion.calendars.values()), None)
    return calendar.iso(x) if calendar else number(x, 10)


def _amount(value: float, unit: str) -> str:
    return f"{number(value)} {unit}".strip()
