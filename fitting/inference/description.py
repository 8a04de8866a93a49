"""A result in words, as `print` shows it."""

from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.inference.uncertainty import Uncertainty, correction
from leastwise.fitting.result import Result, stated
from leastwise.fitting.severity import Caution

NOT_THE_WHOLE = "The ± is not the whole uncertainty."


def describe(result: Result) -> str:
    tests = [str(result.lack_of_fit)] if result.lack_of_fit else []
    named = [
        stated(each.name, each.value, each.stderr, each.unit)
        for each in Scope(result, result.definitions).quantities()
        if not each.problem
    ]
    cautions = [] if result.curve.penalty and not named else caution(correction(result))
    return "\n  ".join([repr(result), *named, *tests, *cautions])


def caution(found: Uncertainty | None) -> list[str]:
    """Put what `correction` has found into words, if it has found anything."""
    if found is None:
        return []
    ends = ", ".join(
        f"{name} from {_end(each.low, '-inf')} to {_end(each.high, 'inf')}"
        for name, each in found.params.items()
        if each.has_interval
    )
    intervals = f"{found.level * 100:g}% intervals: {ends}. " if ends else ""
    return [Caution(f"{NOT_THE_WHOLE} " + (found.reason or intervals + found.why))]


def _end(value: float | None, open_end: str) -> str:
    return open_end if value is None else f"{value:.7g}"
