"""What the user says of a model's parameters: starts, fixed values and bounds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

from leastwise.errors import InputError, join

OPEN = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class ParameterOptions:
    """The options of `fit` that concern parameters. Solvers get them after they have been `checked`."""

    start: Mapping[str, float] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Any] = field(default_factory=dict)
    search: bool = True
    follow: Mapping[str, float] = field(default_factory=dict)
    """An earlier result's parameters, whose minimum is followed in place of a search."""
    searched: bool = False
    """Whether a search of these very rows has ended at `follow`. If its descent is slow, no other search is made."""
    natural: frozenset[str] = frozenset()
    """The parameters whose bounds are the ends of what they can be, as a share's are. To stop there is no fault."""

    @property
    def constrained(self) -> bool:
        return bool(self.fixed or self.bounds)

    def checked(self, names: Sequence[str], chooses: bool = False) -> Self:
        """Return the options with floats for values and pairs of floats for bounds.

        `names` are the parameters. A model that `chooses` its number of parts has more, which are not yet known.
        """
        for role, given in (("fixed value", self.fixed), ("bound", self.bounds), ("start", self.start)):
            if unknown := [name for name in given if name not in names]:
                known = f"its parameters are {join(names)}" if names else "it has none"
                known = "with auto its parts are not yet known, so give their number" if chooses else known
                raise InputError(
                    f"There is a {role} for {unknown[0]!s:.40}, which is not a parameter of the model; {known}."
                )
        fixed, bounds = _read_values(self.fixed, "fixed value"), {}
        for name, pair in self.bounds.items():
            low, high = _read_pair(name, pair)
            if name in fixed and not low <= fixed[name] <= high:
                raise InputError(f"{name} is fixed at {fixed[name]:g}, outside its bounds; change one of them.")
            if low == high:
                fixed[name] = low
            elif name not in fixed and (low, high) != OPEN:
                bounds[name] = (low, high)
        return replace(self, start=_read_values(self.start, "start"), fixed=fixed, bounds=bounds)

    def holding(self, name: str, value: float) -> Self:
        return replace(self, fixed={**self.fixed, name: float(value)})


def _read_values(values: Mapping[str, Any], role: str) -> dict[str, float]:
    """Return finite numbers by parameter name. None stands for no value."""
    for name, value in values.items():
        if value is not None and (not isinstance(value, Real) or not abs(float(value)) < math.inf):
            raise InputError(f"The {role} for {name} must be a finite number, not {value!r:.40}.")
    return {name: float(value) for name, value in values.items() if value is not None}


def _read_pair(name: str, pair: Any) -> tuple[float, float]:
    try:
        ends = zip(OPEN if pair is None else pair, OPEN, strict=True)
        low, high = (default if end is None else float(end + 0) for end, default in ends)
    except (TypeError, ValueError):
        raise InputError(f"The bounds of {name} must be a pair (low, high), not {pair!r:.40}.") from None
    if not low <= high or low == math.inf or high == -math.inf:
        raise InputError(f"No number lies between the bounds of {name}, {low:g} and {high:g}; put the lower first.")
    return low, high


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a question to append to the refusal of an unknown name, if a known one is much like it."""
    import difflib  # Only a mistake waits for it.

    by_lower = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower()[:40], by_lower, 1, 0.7)
    return f" Did you mean {by_lower[close[0]]}?" if close else ""
