"""A formula that the user typed."""

import difflib
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from leastwise.fitting.models.base import Model, model_kinds
from leastwise.fitting.models.log_line import log_line

# The formula language is imported on first use, so that a polynomial does not wait for it.
if TYPE_CHECKING:
    from leastwise.fitting.formula.parse import Formula

OWN_FORMULA = ("formula", "Own formula")
SUGGESTIONS = {
    "constant": "poly0",
    "linear": "poly1",
    "line": "poly1",
    "quadratic": "poly2",
    "parabola": "poly2",
    "polynomial": "poly2",
    "cubic": "poly3",
    "exp": "exponential",
    "log": "logarithm",
    "normal": "gaussian",
    "peak": "gaussian",
    "cosine": "sine",
}
"""What a person may have meant by a word that is no model's name."""


class TypedFormula(Model):
    """A formula as a model, whose name is the formula's text."""

    entry = OWN_FORMULA

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name

    def described(self, predictors: Sequence[str]) -> str:
        return ""

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        return tuple(predictors)

    def parsed(self, predictors: Sequence[str]) -> "Formula":
        from leastwise.fitting.formula.tokens import FormulaError

        try:
            return super().parsed(predictors)
        except FormulaError:
            if re.fullmatch(r"[A-Za-z]{3}[\w –-]{0,30}", name := self.name.strip()):
                raise FormulaError(f"There is no model called “{name}”; {_advice(name.lower())}.") from None
            raise

    @property
    def typed_names(self) -> Sequence[str]:
        from leastwise.fitting.formula.tokens import NAME

        return NAME.findall(self.name)

    @property
    def linearized(self) -> Model | None:
        return log_line(self.name)


def _advice(name: str) -> str:
    known = [model.name for kind in model_kinds() for model in (*kind.offered(), *kind.candidates())]
    close = difflib.get_close_matches(name, [*known, *SUGGESTIONS], 1, 0.65)
    return f"try {SUGGESTIONS.get(close[0], close[0])}" if close else "try poly1, gaussian or a formula in x"
