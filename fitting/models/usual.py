"""The quantities that people read off a model, such as a half-life or a full width, as formulas of its parameters."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from leastwise.fitting.formula.parse import Formula

HALVES_IN = "Halves in"


class UsualQuantity(NamedTuple):
    name: str
    """What it is called in tables and in other quantities."""
    title: str
    expression: str
    dimension: str = ""
    """What it is measured in, as a formula of x and y: "x" for a width, "x*y" for an area."""
    positive: bool = False
    """Whether it exists only where it is above 0, as a half-life does."""
    needs: tuple[str, ...] = ()
    """Formulas of the parameters that must be above 0 for it to exist."""


def width(name: str, title: str, expression: str) -> UsualQuantity:
    """Return a quantity that is a stretch of x."""
    return UsualQuantity(name, title, expression, "x", positive=True)


@lru_cache(maxsize=128)
def exponential_times(formula: "Formula") -> tuple[UsualQuantity, ...]:
    """Return the doubling time and the half-life of a formula that is A·exp(rate·x) + c, however it is written."""
    if (rate := growth_rate(formula)) is None:
        return ()
    # A model that is written as a decay has a half-life. One that is written as growth may turn out to shrink.
    halving = "Half-life" if "-" in rate or "ln(0." in rate else HALVES_IN
    return width("doubling_time", "Doubling time", f"ln(2)/({rate})"), width("half_life", halving, f"-ln(2)/({rate})")


@lru_cache(maxsize=128)
def growth_rate(formula: "Formula") -> str | None:
    """Return the rate, if the formula is linear in one power, whose exponent is linear in x and has the only x."""
    from leastwise.fitting.formula.derivatives import differentiate
    from leastwise.fitting.formula.functions import SWITCHES
    from leastwise.fitting.formula.structure import TEETH
    from leastwise.fitting.formula.tape import NamedSteps, Step, Tape, extract, names_in, without_chain
    from leastwise.fitting.formula.translate import translate

    steps, varying = formula.steps, names_in(formula.steps, formula.variables)
    powers = [at for at, step in enumerate(steps) if step.op in ("exp", "^") and varying[step.args[-1]]]
    # The derivative of a switch is 0, so it would pass for a constant.
    switches = any(varying[at] and step.op in (*SWITCHES, *TEETH) for at, step in enumerate(steps))
    if len(formula.variables) != 1 or len(powers) != 1 or switches:
        return None
    (x,), (power,) = formula.variables, powers
    *base, exponent = steps[power].args
    inner, outer = Tape(steps), Tape([*steps[:power], Step("variable", (), ""), *steps[power + 1 :]])
    (rate,), (factor,) = differentiate(inner, exponent, [x]), differentiate(outer, len(steps) - 1, [""])
    rate = inner.simplified("*", rate, inner.put("ln", *base)) if base else rate
    in_outer = names_in(outer.steps, [x, ""])
    if names_in(inner.steps, [x])[rate] or in_outer[factor] or x in in_outer[len(steps) - 1]:
        return None
    plain = without_chain(extract(inner.steps, rate))
    return translate(NamedSteps(plain, formula.parameters, (), ()), "formula")
