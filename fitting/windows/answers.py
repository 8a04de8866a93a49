"""What is asked of the fit of every window, and the table that the answers go into."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.errors import InputError
from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.quantities import NamedQuantity, Scope
from leastwise.fitting.inference.spread import lengths
from leastwise.fitting.inference.uncertainty import uncertainty
from leastwise.fitting.models.usual import growth_rate
from leastwise.fitting.result import Result
from leastwise.fitting.result_units import after_number
from leastwise.fitting.sample import Array, Index, Predictors
from leastwise.fitting.windows.choice import spread_out

FORECAST = "(forecast)"
"""The key of y at the chosen x. No parameter can have this name."""
RATE = "growth_rate"
FEW_ROWS = 5
_SUFFIXES = ("", "_stderr", "_low", "_high")
_OWN_COLUMNS = ("start", "end", "rows", "origin", "forecast", "interval", "problem")


@dataclass(frozen=True)
class Questions:
    definitions: tuple[str, ...] = ()
    at: Predictors | None = None
    """The one x at which y is forecast."""
    level: float | None = None
    """The level of the intervals, if any are wanted."""
    method: str = "auto"
    most_intervals: int | None = None
    """Intervals that need a fit of their own are found in only so many of the windows."""

    def scope(self, result: Result) -> Scope:
        """Return the fit's quantities. An exponential also has its rate, which stays finite where growth stops."""
        model, names = result.specification.model, list(result.sample.predictors)
        doubles = any(each.name == "doubling_time" for each in model.quantities(names)) and RATE not in result.params
        rate = doubles and growth_rate(model.parsed(names))
        return Scope(result, [*self.definitions, f"{RATE} = {rate}" if rate else ""])


class Heading(NamedTuple):
    title: str
    unit: str
    is_parameter: bool = False
    asked: bool = False
    """Whether it is a quantity that a person defined."""

    def __str__(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(eq=False)
class Answers:
    """The parameters, the named quantities and the forecast of so many windows. It is filled as they are fitted."""

    questions: Questions
    rows: NDArray[np.intp]
    """The number of rows in each window."""
    numbers: dict[str, Array] = field(default_factory=dict)
    """By name, the values, the standard errors, and the low and high ends. NaN is none, and an open end is infinite."""
    headings: dict[str, Heading] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    """Why each quantity had no value, in the first window in which it had none."""

    def __post_init__(self) -> None:
        self.origins = np.zeros(len(self.rows))
        self.methods, self.problems = np.full((2, len(self.rows)), "", object)
        self.wants_intervals = np.zeros(len(self.rows), bool)
        most = self.questions.most_intervals or len(self.rows)
        # If they are rationed, none is spent on the very shortest windows.
        (long,) = np.nonzero(self.rows >= (min(FEW_ROWS, self.rows.max()) if most < len(self.rows) else 0))
        self.wants_intervals[long[spread_out(len(long), most)]] = bool(self.questions.level)

    def put(self, name: str, windows: Index, *numbers: Any) -> None:
        if name not in self.numbers:
            self.numbers[name] = np.full((len(_SUFFIXES), len(self.rows)), np.nan)
        for column, values in zip(self.numbers[name], numbers, strict=False):
            column[windows] = values

    def quantities(self, result: Result, scope: Scope) -> list[NamedQuantity]:
        """Return the quantities that have a value in this fit, and take note of the titles and units of all it has."""
        if not self.headings:
            self.headings = {name: Heading(name, unit, is_parameter=True) for name, unit in result.units.items()}
            self.headings[FORECAST] = Heading("Forecast", after_number(result.all_units.y))
        found = list(scope.quantities())
        for each in found:
            if each.problem:
                self.refusals.setdefault(each.name, each.problem)
            else:
                title = "Growth rate" if each.name == RATE else each.title
                self.headings.setdefault(each.name, Heading(title, each.unit, asked=each.asked and each.name != RATE))
        return [each for each in found if not each.problem]

    @np.errstate(all="ignore")
    def add(self, window: int, result: Result | str) -> None:
        """Enter one window's fit, or the reason why it has none."""
        if isinstance(result, str):
            self.problems[window] = result
            return
        asked, errors = self.questions, result.stderr
        quantities = self.quantities(result, asked.scope(result))
        estimates = {name: Estimate(value, errors[name]) for name, value in result.params.items()}
        estimates |= {each.name: Estimate(each.value, each.stderr) for each in quantities}
        if asked.at:
            estimates[FORECAST] = _forecast(result, asked.at)
        ranged: dict[str, Estimate] = {}
        if asked.level and self.wants_intervals[window]:
            found = uncertainty(result, asked.level, asked.method)
            self.methods[window] = found.reason or found.method
            if not found.reason:
                ranged = found.params | {each.name: found.of(each) for each in quantities}
                ranged |= {FORECAST: found.y_at(asked.at)} if asked.at else {}
        for name, estimate in (estimates | ranged).items():
            self.put(name, slice(window, window + 1), *_as_numbers(estimate, name in ranged and estimate.has_interval))
        self.origins[window] = result.curve.origin
        if doubts := result.doubts:
            self.problems[window] = " ".join(doubts)

    def require_some(self) -> None:
        """If no window allows a fit, raise the refusal of the longest."""
        if not self.numbers:
            raise InputError(self.problems[self.rows.argmax()])

    def table(self, start: Any, end: Any, origins: Any) -> pd.DataFrame:
        """Return a row for each window, given the windows' ends and the `origins` as they are to be shown."""
        columns = {"start": start, "end": end, "rows": self.rows}
        suffixes = _SUFFIXES if self.questions.level else _SUFFIXES[:2]
        for key in self.names:
            name = "forecast" if key == FORECAST else key
            while (key != FORECAST and name in _OWN_COLUMNS) or any(name + suffix in columns for suffix in suffixes):
                name += "′"
            columns |= {name + suffix: values for suffix, values in zip(suffixes, self.numbers[key], strict=False)}
        columns |= {"origin": origins} if self.origins.any() else {}
        columns |= {"interval": self.methods} if self.questions.level else {}
        return pd.DataFrame(columns | {"problem": self.problems})

    @property
    def names(self) -> list[str]:
        """The parameters, the quantities that some window has, and then any forecast."""
        return sorted(self.numbers, key=lambda name: name == FORECAST)


def _forecast(result: Result, at: Predictors) -> Estimate:
    y, factor = float(result.curve.evaluate(at)[0]), result.covariance_factor
    if factor is None or not factor.size or result.solution.undetermined - result.solution.jumps:
        return Estimate(y)
    return Estimate(y, float(lengths(result.curve.jacobian(at) @ factor)[0]))


def _as_numbers(estimate: Estimate, has_interval: bool) -> list[float]:
    missing = (math.nan, math.nan, *((-math.inf, math.inf) if has_interval else (math.nan, math.nan)))
    given = estimate.value, estimate.stderr, estimate.low, estimate.high
    return [instead if number is None else number for number, instead in zip(given, missing, strict=True)]
