"""`auto`, which stands for the best of the candidates. inference/selection.py makes the choice."""

from collections.abc import Sequence

from leastwise.fitting.models.base import Model, letters, register


@register
class Automatic(Model):
    chooses = True
    choice = (
        "The model was chosen from a catalogue by the same data: a more complex one was taken only for a lower AICc "
        "and a significant F test, corrected for the number tried."
    )

    @classmethod
    def read(cls, text: str) -> Model | None:
        return cls("auto", "auto") if letters(text) == "auto" else None

    def described(self, predictors: Sequence[str]) -> str:
        return "an automatically chosen model"

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name
