"""The caller's model and options, checked once, as a specification."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import lru_cache
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np

from leastwise.errors import InputError, count
from leastwise.fitting.columns import split_predictors
from leastwise.fitting.complete_rows import LARGEST, read_sample
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.headings import unit_of
from leastwise.fitting.losses.base import Loss, loss_kind, loss_kinds
from leastwise.fitting.losses.families import COUNTS, FAMILIES, SCATTERS, Family
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares, Norm
from leastwise.fitting.losses.quantile import Quantile
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.resolve import resolve
from leastwise.fitting.models.within import Within
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.specification import Specification

OF_THE_ROWS = "sigma", "x_sigma", "trials", "rows", "x_range", "y_range", "leave_out_x"
"""The options of `fit` that go with x and y, and are no part of a specification."""
_BY_PARAMETER = "start", "fixed", "bounds", "follow"
_PLAIN = {str, int, float, bool, type(None)}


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


_specify_again = lru_cache(maxsize=64, typed=True)(specify)
"""A loop of small fits would spend a tenth of its time on reading the same arguments."""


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
    are_plain = _PLAIN.issuperset(map(type, (model, *options.values())))
    return _with_units_of((_specify_again if are_plain else specify)(model, **options), x, y)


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


def read_specified(specification: Specification, x: Any, **columns: Any) -> tuple[Sample, Conversion]:
    """Return the complete rows, with x read as the specification's model and dates call for."""
    unit, origin = specification.time_unit, specification.time_origin
    sample, conversion = read_sample(specification.model.read_x(x), **columns, time_unit=unit, time_origin=origin)
    if len(specification.x_units) not in (0, len(sample.predictors)):
        raise InputError(f"x has {count(len(sample.predictors), 'column')}; give x_unit as a list with one for each.")
    return sample, conversion


def dated_places(specification: Specification, conversion: Conversion) -> tuple[str, ...]:
    """Return the parameters that stand for dates: the places of peaks or breaks, if x holds dates."""
    return specification.model.places if conversion.calendars else ()


def with_dates_counted(specification: Specification, sample: Sample, conversion: Conversion) -> Specification:
    """Return the specification with a number for each date at which a peak or a break is started, fixed or bounded."""
    if not (places := dated_places(specification, conversion)):
        return specification
    options, name = specification.options, sample.x_name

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
