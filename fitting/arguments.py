"""The caller's arguments, checked once: a specification, complete rows, and a record of what was left out."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from inspect import signature
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, count, join, name_rows
from leastwise.fitting.columns import Column, is_frozen, read_column, split_predictors, time_zone
from leastwise.fitting.dates import SECONDS, Calendar, in_units
from leastwise.fitting.headings import Headings, unit_of
from leastwise.fitting.losses.base import Loss, loss_kind, loss_kinds
from leastwise.fitting.losses.families import COUNTS, FAMILIES, SCATTERS, Family
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares, Norm
from leastwise.fitting.losses.quantile import Quantile
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.resolve import resolve
from leastwise.fitting.models.within import Within
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.specification import Specification

LARGEST = 1e150
"""The limit on any value, and on 1 / sigma. Beyond it squares overflow."""
OF_THE_ROWS = "sigma", "x_sigma", "trials", "rows", "x_range", "y_range", "leave_out_x"
"""The options of `fit` that go with x and y, and are no part of a specification."""
_BY_PARAMETER = "start", "fixed", "bounds", "follow"


class Ranges(NamedTuple):
    """The ranges that rows were taken from, each as (low, high), and the complete rows both inside and outside."""

    sample: Sample
    x: tuple[float, float]
    y: tuple[float, float]
    stretches: tuple[tuple[float, float], ...]
    """The stretches of x that were left out."""


@dataclass(frozen=True, eq=False)
class Conversion:
    """The record of how the columns that were given became a sample: which rows went, and how dates are counted."""

    kept: NDArray[np.bool_] | None
    """Which of the given rows are in the sample; None if all are."""
    calendars: Mapping[str, Calendar]
    """For each predictor that holds dates, how they are counted."""
    time_unit: str
    notes: tuple[str, ...]
    headings: Headings
    ranges: Ranges | None = None

    def predictors(self, x: Any, names: list[str]) -> Predictors:
        """Return new values of the predictors `names`, as the numbers that a curve takes."""
        if type(x) is np.ndarray and x.dtype == float and x.ndim == len(names) == 1:
            return {names[0]: read_column(x, names[0])}
        if isinstance(x, Mapping) or hasattr(x, "columns"):
            given = split_predictors(x)
            if names[0] not in given and "x" not in names[1:] and ("x" in given or len(given) == 1):
                given[names[0]] = given.get("x", next(iter(given.values())))
        else:
            values = list(split_predictors([x] if _is_single(x) else x).values())
            if len(values) != len(names):
                raise InputError(f"This fit needs a column for each of {join(names)}; give them by name.")
            given = dict(zip(names, values, strict=True))
        if absent := [name for name in names if name not in given]:
            raise InputError(f"This fit also needs values of {join(absent)}.")
        columns = [self._numbers(given[name], name) for name in names]
        if len({len(column) for column in columns} - {1}) > 1:
            raise InputError(f"{join(names)} differ in length; give one value of each for every row.")
        return dict(zip(names, np.broadcast_arrays(*columns), strict=True))

    def as_given(self, numbers: Array, name: str) -> NDArray[Any]:
        """Return values of a predictor as the user gave them: numbers, or dates with NaT where there is none."""
        return self.calendars[name].dates(numbers) if name in self.calendars else numbers

    def for_given_rows(self, values: Array) -> Array:
        """Return the values of the sample's rows as a read-only array for all rows given, with NaN for the others."""
        if self.kept is not None:
            values, present = np.full(len(self.kept), np.nan), values
            values[self.kept] = present
        values.setflags(write=False)
        return values

    def _numbers(self, values: Any, name: str) -> Array:
        values = [values] if _is_single(values) else values
        calendar = self.calendars.get(name)
        if calendar and len(values) and isinstance(next(iter(values)), str):
            values = _parse_dates(values, name)
        column = read_column(values, name)
        if column.dtype.kind != "M":
            return in_units(column, self.time_unit) if column.dtype.kind == "m" else column
        if calendar is None:
            raise InputError(f"{name} held numbers when it was fitted, so give numbers here, not dates.")
        if calendar.zone and not time_zone(values):
            raise InputError(f"{name} had the time zone {calendar.zone}, so give dates with a time zone.")
        return calendar.numbers(column)


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__iter__") or getattr(value, "ndim", 1) == 0


def _parse_dates(texts: Any, name: str) -> list[Any]:
    try:
        return [datetime.fromisoformat(text) for text in texts]
    except (TypeError, ValueError):
        raise InputError(f"{name} holds text that is not a date; write dates as 2024-03-01.") from None


def specify(
    model: Any,
    *,
    loss: Any = None,
    norm: Any = 2,
    quantile: Any = None,
    tolerance: Any = None,
    split: bool = False,
    max_degree: Any = None,
    scatter: Any = "even",
    absolute_sigma: bool = True,
    linearize: bool = False,
    bin_width: Any = None,
    search: bool = True,
    time_unit: str = "day",
    time_origin: Any = None,
    x_unit: Any = "",
    y_unit: Any = "",
    **by_parameter: Any,
) -> Specification:
    """Return the specification that these arguments of `fit` describe."""
    if not isinstance(model, (str, Model)):
        raise InputError(f"The model must be text, such as 'poly2' or 'a*exp(b*x)', or a function, not {model!r:.40}.")
    if tolerance is not None:
        if model != "poly1":
            raise InputError("A tolerance chooses the polynomial; leave out the model, or limit it with max_degree.")
        model = Within.of(tolerance, split, max_degree).name
    elif split or max_degree is not None:
        raise InputError("split and max_degree are for a fit to a tolerance; give one, such as tolerance=0.05.")
    copies: dict[str, Any] = {}
    for name, option in by_parameter.items():
        if name not in _BY_PARAMETER:
            from leastwise.fitting.foreign_options import no_such_option

            raise no_such_option(name, [*signature(specify).parameters, *_BY_PARAMETER, *OF_THE_ROWS, "quantities"])
        if option is not None and not isinstance(option, Mapping):
            raise InputError(f"{name} must be a dict by parameter name, not {option!r:.40}.")
        if option:
            copies[name] = dict(option)
    if bin_width is not None and not (isinstance(bin_width, Real) and 0 < float(bin_width) < math.inf):
        raise InputError(f"bin_width must be one number above 0, not {bin_width!r:.40}.")
    x_units = tuple(x_unit) if isinstance(x_unit, (list, tuple)) else () if x_unit == "" else (x_unit,)
    for unit in (*x_units, y_unit):
        if not isinstance(unit, str):
            raise InputError(f"A unit must be text, such as 'm/s^2', not {unit!r:.40}.")
    return Specification(
        model=resolve(model) if isinstance(model, str) else model,
        loss=read_loss(loss, read_norm(norm), quantile),
        noise=Noise(absolute=bool(absolute_sigma), logarithmic=bool(linearize), family=read_family(loss, scatter)),
        options=ParameterOptions(search=search, **copies),
        bin_width=None if bin_width is None else float(bin_width),
        time_unit=time_unit,
        time_origin=time_origin,
        x_units=tuple(map(str.strip, x_units)),
        y_unit=y_unit.strip(),
    )


def specify_for(x: Any, y: Any, model: Any, **options: Any) -> Specification:
    """Return the specification for a caller's own columns, which may come with units. The model may be a function."""
    if callable(x):
        raise InputError("The data come first and the function after them, as in fit(x, y, function).")
    if callable(model):
        from leastwise.fitting.functions.model import columns_of_stack, model_of  # No other model waits for these.
        from leastwise.fitting.functions.signature import form_of

        x = columns_of_stack(x) if (form := form_of(x, y)) == "stack" else x
        dates = {name: options[name] for name in ("time_unit", "time_origin") if name in options}
        sample = read_sample(x, y, **dates, in_range=False)[0]
        model, options = model_of(model, form, sample, options)
    return _with_units_of(specify(model, **options), x, y)


def _with_units_of(specification: Specification, x: Any, y: Any) -> Specification:
    """Return the specification with the units that the columns come with, wherever it was given none."""
    time_unit = specification.time_unit
    if not specification.y_unit and (y_unit := unit_of(y, "y", time_unit)):
        specification = replace(specification, y_unit=y_unit)
    if specification.x_units or not (isinstance(x, Mapping) or hasattr(x, "to_numpy")):
        return specification
    x_units = tuple(unit_of(column, name, time_unit) for name, column in split_predictors(x).items())
    # pandas keeps a name through arithmetic, so “T (°C)” may hold kelvins, and is no ground for a refusal.
    with suppress(InputError):
        return replace(specification, x_units=x_units) if any(x_units) else specification
    return specification


def dated_places(specification: Specification, conversion: Conversion) -> tuple[str, ...]:
    """Return the parameters that stand for dates: the places of peaks or breaks, if x holds dates."""
    model = specification.model
    return tuple(model.places) if conversion.calendars and isinstance(model, Assembled) else ()


def with_dates_counted(specification: Specification, sample: Sample, conversion: Conversion) -> Specification:
    """Return the specification with a number for each date at which a peak or a break is started, fixed or bounded."""
    if not (places := dated_places(specification, conversion)):
        return specification
    options, name = specification.options, next(iter(sample.predictors))

    def counted(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(map(counted, value))
        is_date = isinstance(value, str | date | np.datetime64)
        return float(conversion.predictors({name: value}, [name])[name][0]) if is_date else value

    changes = {
        kind: {key: counted(value) if key in places else value for key, value in getattr(options, kind).items()}
        for kind in ("start", "fixed", "bounds")
    }
    return specification.with_options(**changes)


def read_norm(norm: Any) -> float:
    if isinstance(norm, str) and norm.lower() in ("inf", "∞"):
        norm = math.inf
    if isinstance(norm, int) and abs(norm) > LARGEST:
        norm = math.inf if norm > 0 else -math.inf
    if not isinstance(norm, (int, float, Real)) or not float(norm) >= 1:
        raise InputError(f"The norm must be a number from 1 up, or math.inf, not {norm!r:.40}.")
    return float(norm)


def read_loss(loss: Any, norm: float = 2, quantile: Any = None) -> Loss:
    if loss is None:
        if quantile is not None and norm not in (1, 2):
            raise InputError(f"A quantile fit is in norm 1, not {norm:g}; leave out one of the two.")
        return Norm.of(norm) if quantile is None else Quantile.of(quantile)
    if norm != 2 or quantile is not None:
        raise InputError("A norm or a quantile is a loss too; give only one of them.")
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str) or loss not in (*loss_kinds(), *COUNTS):
        raise InputError(f"The loss must be one of {', '.join([*loss_kinds(), *COUNTS])}, not {loss!r:.40}.")
    # The likelihood of counts is greatest where the sum of their squared deviance residuals is least.
    return LeastSquares() if loss in COUNTS else loss_kind(loss).of()


def read_family(loss: Any, scatter: Any) -> Family | None:
    if scatter is not None and not (isinstance(scatter, str) and scatter in SCATTERS):
        raise InputError(f"The scatter must be one of {', '.join(SCATTERS)}, not {scatter!r:.40}.")
    if loss in COUNTS and scatter in FAMILIES:
        raise InputError(f"The {loss} loss already says how the scatter grows; leave out scatter.")
    return FAMILIES.get(str(loss if loss in COUNTS else scatter))


def read_sample(
    x: Any,
    y: Any,
    *,
    sigma: Any = None,
    x_sigma: Any = None,
    trials: Any = None,
    time_unit: str = "day",
    rows: Any = None,
    time_origin: Any = None,
    in_range: bool = True,
) -> tuple[Sample, Conversion]:
    """Return the complete rows. `in_range` refuses huge values, and error bars that are not above 0."""
    if not isinstance(time_unit, str) or time_unit not in SECONDS:
        raise InputError(f"The time unit must be one of {', '.join(SECONDS)}, not {time_unit!r:.40}.")
    numbers = None if rows is None else _read_rows(rows)
    given = split_predictors(x)
    columns = [read_column(values, name, numbers) for name, values in given.items()]
    labels = [*given, "y"]
    columns.append(read_column(y, "y", numbers))
    size = len(columns[-1])
    for label, values in (("sigma", sigma), ("x_sigma", x_sigma)):
        if values is not None:
            labels.append(label)
            columns.append(_read_sigma(values, label, size, numbers))
    if trials is not None:
        labels.append("trials")
        columns.append(
            read_column([trials], "trials").repeat(size)
            if _is_single(trials)
            else read_column(trials, "trials", numbers)
        )
    _check_shapes(labels, columns, len(given), numbers)

    columns = [in_units(column, time_unit) if column.dtype.kind == "m" else column for column in columns]
    kept, notes = _complete_rows(labels, columns, numbers, in_range)
    if kept is not None:
        columns = [column[kept] for column in columns]
        numbers = np.flatnonzero(kept) + 1 if numbers is None else numbers[kept]
    calendars = {}
    for position, name in enumerate(given):
        if columns[position].dtype.kind == "M":
            origin = columns[position].min() if position or time_origin is None else _read_origin(time_origin)
            calendars[name] = Calendar(origin, time_unit, time_zone(given[name]))
            columns[position] = calendars[name].numbers(columns[position])
    for column in columns:
        column.setflags(write=False)

    sigmas = dict(zip(labels[len(given) + 1 :], columns[len(given) + 1 :], strict=True))
    predictors = dict(zip(given, columns, strict=False))
    sample = Sample(predictors=predictors, y=columns[len(given)], numbers=numbers, **sigmas)
    for label, column in sigmas.items():
        if in_range and label != "trials":
            _check_positive(column, label, sample)
    return sample, Conversion(kept, calendars, time_unit, notes, Headings.of(given, y))


def _read_origin(origin: Any) -> np.datetime64:
    dates = read_column(_parse_dates([origin], "time_origin") if isinstance(origin, str) else [origin], "time_origin")
    if dates.dtype.kind != "M" or np.isnat(dates[0]):
        raise InputError(f"time_origin must be a date, not {origin!r:.40}.")
    return dates[0]


def _read_rows(rows: Any) -> NDArray[np.int64]:
    if isinstance(rows, np.ndarray) and rows.dtype == np.int64 and rows.ndim == 1:
        return rows if is_frozen(rows) else rows.copy()
    numbers = read_column(rows, "rows")
    if numbers.dtype.kind != "f" or not ((np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))).all():
        raise InputError("rows must hold one whole row number for each row.")
    return numbers.astype(np.int64)


def _read_sigma(values: Any, label: str, size: int, numbers: NDArray[np.int64] | None) -> Column:
    if not _is_single(values):
        return read_column(values, label, numbers)
    constant = read_column([values], label)
    if not constant[0] > np.zeros((), constant.dtype):
        raise InputError(f"{label} is {values}; uncertainties must be positive.")
    return np.repeat(constant, size)


def _check_shapes(labels: list[str], columns: list[Column], predictors: int, numbers: Column | None) -> None:
    size = len(columns[predictors])
    for position, (label, column) in enumerate(zip(labels, columns, strict=True)):
        if len(column) != size:
            raise InputError(f"{label} has {count(len(column), 'value')} but y has {size:,}; they must match.")
        if position >= predictors and column.dtype.kind == "M":
            raise InputError(f"{label} holds dates, and only x may; choose a column of numbers.")
    if numbers is not None and len(numbers) != size:
        raise InputError(f"rows has {count(len(numbers), 'value')} but y has {size:,}; they must match.")
    if not size:
        raise InputError("There are no rows to fit; give some data, or widen the range of x.")


def _is_plain(column: Column) -> bool:
    """Return whether every value is present and in range. A sum of squares tells that in one quick pass."""
    if column.dtype.kind == "M":
        return not np.isnat(column).any()
    return float(np.vdot(column, column)) < LARGEST * LARGEST


def _complete_rows(
    labels: list[str], columns: list[Column], numbers: NDArray[np.int64] | None, in_range: bool
) -> tuple[NDArray[np.bool_] | None, tuple[str, ...]]:
    """Return which rows have every value, and a note on the others. No curve can reach ±∞, so those go too."""
    if all(plain := list(map(_is_plain, columns))):
        return None, ()
    suspects = [(labels[place], column) for place, column in enumerate(columns) if not plain[place]]
    rows: Any = np.arange(1, len(columns[0]) + 1) if numbers is None else numbers
    kept = np.ones(len(rows), dtype=bool)
    notes, causes = [], []
    for label, column in suspects:
        for state, test in (("missing", np.isnan), ("infinite", np.isinf)):
            if len(lost := rows[test(column) & kept]):
                causes.append(f"{label} is {state}")
                notes.append(f"{count(len(lost), 'row')} ({name_rows(lost)}) left out because {causes[-1]}.")
        kept &= np.isfinite(column)
    if not kept.any():
        raise InputError(f"No row is left to fit: in every one, {' or '.join(causes)}.")
    for label, column in suspects:
        if in_range and column.dtype.kind == "f" and len(huge := rows[kept & (np.abs(column) > LARGEST)]):
            raise InputError(f"{label} is beyond ±{LARGEST:g} in {name_rows(huge)}; use a larger unit.")
    return (None if kept.all() else kept), tuple(notes)


def _check_positive(column: Array, label: str, sample: Sample) -> None:
    least = column.min()
    if least <= 0:
        bad = column <= 0
        value = "0" if least == 0 else "negative" if column[bad].max() < 0 else "0 or negative"
        rows: Any = sample.rows[bad]
        raise InputError(f"{label} is {value} in {name_rows(rows)}; uncertainties must be positive.")
    if least < 1 / LARGEST:
        raise InputError(f"{label} is {least:g} in row {sample.rows[column.argmin()]}; use a smaller unit.")
