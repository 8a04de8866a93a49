"""The one place where the text of a model is read."""

from functools import lru_cache

from leastwise.fitting.models.base import Model, as_title, model_kinds
from leastwise.fitting.models.typed import TypedFormula


@lru_cache(maxsize=256)
def resolve(text: str) -> Model:
    """Return the model that the text names. Any other text is a formula, whose mistakes show when it is used."""
    named = (kind.read(text) for kind in model_kinds())
    return next(filter(None, named), None) or TypedFormula(text, as_title(text))
