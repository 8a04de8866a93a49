"""The sliders with which a student moves the parameters, their formula, and how near the student has come."""

import math
import re
from typing import Any

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import slider
from leastwise.components.edits import Action
from leastwise.components.exercise.context import SLIDER, ExerciseContext
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.fitting.equation import number
from leastwise.fitting.formula.mathml import reading
from leastwise.fitting.result import Result
from leastwise.report.numbers import show
from leastwise.report.sections.errors import METRIC_NAMES
from leastwise.study.by_hand import MAX_SLIDERS, STEPS, Track, minimised_error

_MEASURES = {1: "e1", 2: "e2", math.inf: "einf"}


def _stated(value: float, track: Track, more_digits: int = 0) -> str:
    """Return a value to the last digit that a step of its slider changes, or to some more."""
    rounded = round(value, track.decimals + more_digits)
    return show(rounded, 13)


def _slider(place: int) -> Any:
    def name(exercise: ExerciseContext) -> str:
        if place >= len(names := list(exercise.by_hand.tracks)):
            raise NothingToShowError
        return names[place]

    def position(exercise: ExerciseContext) -> int:
        return exercise.by_hand.tracks[name(exercise)].position(exercise.by_hand.values[name(exercise)])

    def readout(exercise: ExerciseContext) -> str:
        hand, own = exercise.by_hand, name(exercise)
        return f"{_stated(hand.values[own], hand.tracks[own])} {hand.family.result.units[own]}".strip()

    def move(exercise: ExerciseContext, position: int) -> None:
        # The edit may arrive after another model was chosen.
        if exercise.has_sliders and place < len(exercise.by_hand.tracks):
            exercise.state = exercise.by_hand.moved(name(exercise), position)

    control = slider(f"{SLIDER}{place}", name, position, Action(move), readout, min=0, max=STEPS)
    return when(f"{SLIDER}{place}", name, control, className="contents")


def _formula(exercise: ExerciseContext) -> str:
    hand = exercise.by_hand
    result, origin = hand.family.result, hand.family.origin
    model = result.specification.model
    text = model.expression(["x"]) if model.direct else result.curve.formula
    if origin:
        text = re.sub(r"\bx\b", f"(x {'-' if origin > 0 else '+'} {number(abs(origin))})", text)
    return render(
        "exercise/formula",
        mathml=reading(text, [*result.sample.predictors]).mathml if len(hand.values) > model.direct else "",
        meanings={name: meaning for name, meaning in model.meanings.items() if name in hand.tracks},
        fixed=result.specification.options.fixed,
        calendars=list(result.conversion.calendars.values()),
    )


def _measure(result: Result) -> tuple[str, str]:
    """Return the name and the unit of the error that a fit minimises."""
    is_norm = result.loss.homogeneous and result.loss.share == 0.5
    name = METRIC_NAMES[_MEASURES.get(result.loss.growth, "ep") if is_norm else "ep"]
    if result.noise.logarithmic:
        return f"{name} of ln y", ""
    return (name, result.specification.y_unit) if result.tangent().sigma is None else (f"{name}, weighted", "")


def comparison(exercise: ExerciseContext) -> str:
    """Give the student's error and, once the fit may be seen, their parameters beside the best ones."""
    hand = exercise.by_hand
    best, shown = hand.family.result, not exercise.state.is_hidden
    rows = [
        (name, best.units[name], _stated(hand.values[name], track), _stated(hand.family.best[name], track, 1))
        for name, track in hand.tracks.items()
    ]
    error, least = minimised_error(hand.result), minimised_error(best)
    return render(
        "exercise/comparison",
        error=error if math.isfinite(error) else None,
        measure=_measure(best),
        best={"error": least, "rows": rows} if shown else None,
        is_exact=least <= 1e4 * best.tangent().rounding,
    )


FORMULA = Panel("by-hand-formula", _formula, "by-hand-formula", at_rest=True)
SLIDERS = [_slider(place) for place in range(MAX_SLIDERS)]
