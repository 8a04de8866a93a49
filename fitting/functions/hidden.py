"""A Python function that has no formula, as a step that the solvers can compute and differentiate.

All that is known of it comes from calling it at some probes: whether it takes arrays, whether a row's value depends on
the other rows, which parameters are linear, and how much work it is.
"""

import math
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.functions.signature import Signature
from leastwise.fitting.sample import SEED, Array, Sample

MOST_DRAWS, PROBES = 200, 4
FEW_CALLS = 40
"""A function that makes more Python calls than this may hold a solver, which absurd values can keep busy for ever."""
PROBE_CALLS = 10_000
"""A probe is stopped after so many Python calls. Limits are counts, so that no answer depends on the machine's load."""
SEARCH_PATIENCE, PATIENCE = 5, 500
"""A call may take so many times the work of the longest probe: in a search, and otherwise."""
SOLVER_ERROR = 2e-3
"""A solver's curve may change by this share with the x that it is asked for."""
STEP = 1e-5
"""A difference quotient's first step, as a share of the parameter."""


class _TooMuchWork(BaseException):
    """It must pass any `except Exception` of the function that it stops."""


@contextmanager
def _counting_calls(most: float) -> Iterator[list[int]]:
    """Count the Python calls that this thread makes, and stop it after the `most`."""
    calls, earlier = [0], sys.gettrace()

    def count_call(*_: Any) -> None:
        calls[0] += 1
        if calls[0] > most:
            raise _TooMuchWork

    sys.settrace(count_call)
    try:
        yield calls
    finally:
        sys.settrace(earlier)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence the warnings that absurd parameters cause. `odeint` has only a warning to say that it has failed."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        warnings.filterwarnings("error", ".*full_output")
        yield


def run(
    function: Callable[..., Any], signature: Signature, columns: Sequence[Array], values: Any, by_row: bool
) -> Array:
    """Return the function's value for each row. It is NaN where it is complex, and whatever it raises is passed on."""
    if by_row:
        rows = (signature.packed([column[at : at + 1] for column in columns]) for at in range(len(columns[0])))
        found = [signature.call(function, [_single(each) for each in row], values) for row in rows]
    else:
        found = signature.call(function, signature.packed(columns), values)
    if found is None:
        raise InputError(f"{signature.name} returns nothing; end it with a return statement.")
    y = np.asarray(found)
    y = np.asarray(np.where(y.imag == 0, y.real, np.nan) if y.dtype.kind == "c" else y, float).squeeze()
    if y.shape not in ((), columns[0].shape):
        said = f"an array of shape {y.shape} for {count(len(columns[0]), 'row')}"
        raise InputError(f"{signature.name} returns {said}; it must return one value for each.")
    return np.broadcast_to(y, columns[0].shape)


def _single(packed: Any) -> Any:
    if isinstance(packed, np.ndarray):
        return packed.squeeze()[()]
    return {name: column[0] for name, column in packed.items()} if isinstance(packed, dict) else packed.iloc[0]


def agree(first: Array, second: Array, tolerance: float) -> bool:
    """Return whether two curves are undefined in the same rows, and elsewhere differ by this share of their height."""
    defined = np.isfinite(first)
    height = np.abs(first[defined]).max(initial=0)
    return bool(
        (defined == np.isfinite(second)).all() and (np.abs(first - second)[defined] <= tolerance * height).all()
    )


def trial_values(signature: Signature, sample: Sample, given: dict[str, float]) -> Iterator[Array]:
    """Yield values of the parameters to call a function with: the given ones, then some near 1 and like the data."""
    random, size = np.random.default_rng(SEED), len(signature.parameters)
    sample = sample.thinned(1000)
    span = np.ptp(sample.x) or 1.0
    sizes = [1.0, span, 1 / span, np.median(sample.x) or 1.0, np.abs(sample.y).max() or 1.0]
    known = np.array([given.get(name, np.nan) for name in signature.parameters])
    for draw in range(MOST_DRAWS):
        values = random.uniform(0.5, 1.5, size) * random.choice(sizes if draw % 2 else [1.0], size)
        values *= random.choice([1, 1, -1] if draw > 10 else [1], size)
        yield np.where(np.isnan(known), values, known * (1 + 0.1 * random.random(size) * bool(draw)))


class HiddenFunction:
    """A function as a `formula.calls.Hidden`. It takes arrays that broadcast, and is NaN wherever it raises."""

    def __init__(self, function: Any, signature: Signature, sample: Sample, given: dict[str, float]) -> None:
        self.function, self.signature, self.name, self.key = function, signature, signature.name, uuid.uuid4().hex
        self.by_row, self.calls = False, 0
        self._recent: dict[bytes, Array] = {}
        self.grid: Array | None = None
        """If a value depends on the other rows, as in solving from `t[0]`, the data's distinct x. It gets them all."""
        with quietly():
            rows, probes = self._probe(sample, given)
            if not agree(probes[0][1], self._call(rows, probes[0][0]), 1e-12):
                raise InputError(f"{self.name} gives other values each time that it is called; seed it, within itself.")
            if not self.by_row and len(rows[0]) > 1 and not all(self._is_pointwise(rows, *probe) for probe in probes):
                self._keep_to(sample, probes[0][0])
                rows = self._rows(sample, len(sample.y))
            self._probes = [values for values, _ in probes]
            self.linear, self.has_offset = self._find_linear(rows, self._probes)
        # Many of a search's calls are absurd, and go on until they are stopped.
        self.cost = 20.0 + 2 * self.calls * (self.calls > FEW_CALLS)

    def value(self, *arguments: Any) -> Array:
        return self._for_each_point(self._remembered, arguments)

    def slope(self, side: int, *arguments: Any) -> Array:
        def quotient(columns: Sequence[Array], values: Array, rough: bool) -> Array:
            point, here = [*columns, *values], self._remembered(columns, values, rough)

            def moved(step: Any) -> Array:
                other = [*point[:side], point[side] + step, *point[side + 1 :]]
                return self._at(other[: len(columns)], other[len(columns) :], rough)

            return _difference_quotient(moved, here, float(np.abs(point[side]).max()), rough)

        return self._for_each_point(quotient, arguments)

    def is_same_alone(self, x: Array) -> bool:
        """Return whether some of the data's x, taken alone, have the values that they have among all."""
        if self.grid is None or len(own := self.grid[np.isin(self.grid, x)]) in (0, 1, len(self.grid)):
            return True
        with quietly():
            return all(agree(self._at([own], at), self._call([own], at), SOLVER_ERROR) for at in self._probes)

    def _for_each_point(self, compute: Callable[..., Array], arguments: Sequence[Any]) -> Array:
        """Compute each set of parameters on its rows. A search passes many along a first axis, and needs few digits."""
        split, shape = len(self.signature.predictors), np.broadcast_shapes(*map(np.shape, arguments))
        length = shape[-1] if shape else 1
        columns = [np.broadcast_to(each, shape).reshape(-1, length) for each in arguments[:split]]
        values = np.stack(np.broadcast_arrays(*arguments[split:], np.zeros((*shape[:-1], 1)))[:-1], -1, dtype=float)
        values = values.reshape(len(columns[0]), -1, values.shape[-1])
        y, rough = np.empty(columns[0].shape), len(shape) > 1
        with quietly():
            for line, points in enumerate(values):
                # In a joint fit each run of rows is a series, with parameters of its own.
                edges = [0, *(np.flatnonzero((points[1:] != points[:-1]).any(axis=1)) + 1 if len(points) > 1 else ())]
                for start, end in zip(edges, [*edges[1:], length], strict=True):
                    y[line, start:end] = compute([each[line, start:end] for each in columns], points[start], rough)
        return y.reshape(shape)

    def _remembered(self, columns: Sequence[Array], values: Array, rough: bool) -> Array:
        """Return the values at a point, which a search asks for again with each slope."""
        if not rough or len(columns[0]) > 2000:
            return self._at(columns, values, rough)
        key = b"".join(each.tobytes() for each in (values, *columns))
        if (y := self._recent.get(key)) is None:
            self._recent = {} if len(self._recent) > 300 else self._recent
            y = self._recent[key] = self._at(columns, values, rough)
        return y

    def _at(self, columns: Sequence[Array], values: Any, rough: bool = False) -> Array:
        if (grid := self.grid) is None:
            return self._call(columns, values, rough)
        x, order = columns[0], slice(None, None, 1 if grid[0] <= grid[-1] else -1)
        rising, on_grid = grid[order], self._call([grid], values, rough)[order]
        if (rising[(at := rising.searchsorted(x).clip(max=len(grid) - 1))] == x).all():
            return on_grid[at]
        # More x must leave the curve as it is at the data. They do not in a convolution, or before a first t.
        y = np.interp(x, rising, on_grid, np.nan, np.nan)
        after = (x - grid[0]) * (grid[-1] - grid[0]) >= 0
        for wanted in (np.isfinite(x), np.isfinite(x) & after):
            merged = np.union1d(grid, x[wanted])
            found = self._call([merged[order]], values, rough)[order]
            if agree(on_grid, found[merged.searchsorted(rising)], SOLVER_ERROR):
                y[wanted] = found[merged.searchsorted(x[wanted])]
                break
        return y

    def _call(self, columns: Sequence[Array], values: Any, rough: bool = False) -> Array:
        size = len(columns[0])
        try:
            if self.calls <= FEW_CALLS:
                return run(self.function, self.signature, columns, values, self.by_row)
            work = max(self.calls, PROBE_CALLS / 20) * max(size / 100, 1)
            with _counting_calls(work * (SEARCH_PATIENCE if rough else PATIENCE)):
                return run(self.function, self.signature, columns, values, self.by_row)
        except (Exception, _TooMuchWork):
            if not self.by_row or rough or size == 1:
                return np.full(size, np.nan)
        return np.concatenate([self._call([each[at : at + 1] for each in columns], values) for at in range(size)])

    @staticmethod
    def _rows(sample: Sample, most: int = 100) -> list[Array]:
        """Return some of the distinct rows of the predictors, in order."""
        return list(np.unique(np.column_stack(list(sample.thinned(most).predictors.values())), axis=0).T)

    def _probe(self, sample: Sample, given: dict[str, float]) -> tuple[list[Array], list[tuple[Array, Array]]]:
        """Return some rows, and some parameters with the function's values there. Refuse it if it never has any."""
        rows, errors = self._rows(sample), list[Exception]()
        for most in (PROBE_CALLS, 100 * PROBE_CALLS):
            found, work, stopped = list[tuple[Array, Array]](), list[int](), 0
            for values in trial_values(self.signature, sample, given):
                for by_row in [self.by_row] if found else [False, True]:
                    try:
                        with _counting_calls(most) as calls:
                            y = run(self.function, self.signature, rows, values, by_row)
                    except _TooMuchWork:
                        stopped += 1
                    except Exception as error:
                        errors.append(error)
                    else:
                        if np.isfinite(y).any():
                            self.by_row, found, work = by_row, [*found, (values, y)], [*work, calls[0]]
                        break
                if len(varied := [each for each in found if _varies(each[1])]) == PROBES or stopped > 20:
                    break
            if found:
                self.calls = max(work)
                return rows, varied or found[:PROBES]
            if not stopped:
                break
        raise self._refusal(sample, given, errors) from next(iter(errors), None)

    def _refusal(self, sample: Sample, given: dict[str, float], errors: Sequence[Exception]) -> InputError:
        if not errors:
            return InputError(f"{self.name} is undefined or too large at every value tried; give starts, or check it.")
        with suppress(Exception):
            values = next(trial_values(self.signature, sample, given))
            run(self.function, self.signature, list(sample.predictors.values()), values, False)
            return self._needs_all_rows()
        if isinstance(errors[0], InputError):
            return InputError(str(errors[0]))
        # A function for single numbers always fails on an array, which says nothing of its own fault.
        error = (
            errors[1] if any(words in str(errors[0]) for words in ("truth value", "to Python scalar")) else errors[0]
        )
        return InputError(f"{self.name} fails at every value tried, with {type(error).__name__}: {error!s:.200}")

    def _needs_all_rows(self) -> InputError:
        return InputError(
            f"{self.name} works only on all the rows at once, so it gives no curve. If it uses another column, "
            "make that a predictor, as in fit({'t': t, 'z': z}, y, lambda t, z, a, b: a*t + b*z)."
        )

    def _is_pointwise(self, rows: Sequence[Array], values: Array, y: Array) -> bool:
        """Return whether inner rows have the same values on their own, and in another order."""
        some = np.arange(len(y))[-2:0:-2]
        return _varies(y) and agree(y[some], self._call([each[some] for each in rows], values), 1e-12)

    def _keep_to(self, sample: Sample, values: Array) -> None:
        """Give the function all of the data's x from now on, falling if the data fall."""
        grid = np.unique(sample.x)
        if len(sample.predictors) > 1:
            raise InputError(
                f"The value of {self.name} in one row depends on the other rows, or on no predictor. "
                "With several predictors, each row must give its own."
            )
        if not np.isfinite(self._call([grid[:-1]], values)).any():
            raise self._needs_all_rows()
        self.grid = grid[::-1] if (np.diff(sample.x) <= 0).all() else grid

    def _find_linear(self, rows: Sequence[Array], probes: Sequence[Array]) -> tuple[tuple[int, ...], bool]:
        """Return the arguments that are linear together, and whether anything is left without them."""
        random = np.random.default_rng(SEED)

        def at(values: Array, chosen: list[int], factors: Any) -> Array:
            changed = values.copy()
            changed[chosen] = factors
            return self._at(rows, changed, True)

        def is_linear(chosen: list[int]) -> bool:
            for values in probes:
                offset = at(values, chosen, 0)
                columns = np.array([at(values, chosen, unit) - offset for unit in np.eye(len(chosen))])
                for size in (1, -1, 1e-7, 1e12, -1e12):
                    factors = size * random.uniform(0.5, 2, len(chosen))
                    y = at(values, chosen, factors)
                    if not np.isfinite(y).any() or not agree(y, offset + factors @ columns, 1e-11):
                        return False
            # One that changes no probe may still matter elsewhere, as the place of a distant peak does.
            return any((at(values, chosen[-1:], 1) != at(values, chosen[-1:], 2)).any() for values in probes)

        linear: list[int] = []
        for position in range(len(probes[0])):
            linear += [position] * is_linear([*linear, position])
        has_offset = any(at(values, linear, 0).any() for values in probes)
        return tuple(len(rows) + position for position in linear), has_offset


def _varies(y: Array) -> bool:
    """Return whether a curve takes many values, so that it shows what the function does."""
    return len(np.unique(y[np.isfinite(y)])) > min(len(y) // 4, 8) and len(y) > 1


def _difference_quotient(moved: Callable[[float], Array], here: Array, size: float, rough: bool) -> Array:
    """Return the slope of `moved(step)` at 0, with a step that neither rounding nor curvature spoils.

    A place far from 0 needs a step that is small for its size, and a value that happens to be near 0 a large one.
    """
    step = STEP * (size or 1.0)
    if not np.isfinite(here).any():
        return here
    height, slope = np.abs(here[np.isfinite(here)]).max(), np.zeros(len(here))
    if rough:
        change = moved(step := step / 100) - here
        return (moved(step / 1e4) - here) / (step / 1e4) if np.abs(change).max() > 0.01 * height else change / step
    for attempt in range(6):
        up, down = moved(step) - here, here - moved(-step)
        # At the edge of where the function is defined, one side stands for both.
        up, down = np.where(np.isfinite(up), up, down), np.where(np.isfinite(down), down, up)
        change, bend = (np.nanmax(np.abs(each), initial=0) for each in (up + down, up - down))
        is_bent = bend > 1e-4 * change and max(change, bend) > 1e-8 * height
        if attempt and is_bent and step > STEP * (size or 1.0):
            break
        slope = (up + down) / (2 * step)
        if is_bent and step > 1e-13 * size:
            step /= 100
        elif change < 1e-8 * height and step >= STEP * (size or 1.0) and math.isfinite(step * 1e3):
            step *= 1e3
        else:
            break
    return slope
