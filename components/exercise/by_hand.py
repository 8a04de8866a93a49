"""The sliders with which a student moves the parameters, their formula, and how near the student has come."""

import math
from typing import Any

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import slider
from leastwise.components.edits import Action
from leastwise.components.exercise.context import SLIDER, ExerciseContext
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.fitting.formula.translate import translate
from leastwise.fitting.result import Result
from leastwise.fitting.result_units import after_number
from leastwise.report.equation import breakable
from leastwise.report.numbers import show
from leastwise.report.sections.errors import METRIC_NAMES
from leastwise.study.by_hand import MAX_SLIDERS, STEPS, Track, minimised_error

_MEASURES = {1: "e1", 2: "e2", math.inf: "einf"}


def _stated(value: float, track: Track, more_digits: int = 0) -> str:
    """Return a value to the last digit that a step of its slider changes, or to some more."""
    rounded = round(value, track.decimals + more_digits)
    if track.decimals + more_digits <= 0 and abs(rounded) < 1e6:
        return show(rounded)
    return show(rounded, max(math.floor(math.log10(abs(rounded) or 1)) + 1 + track.decimals + more_digits, 1))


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
    family = exercise.by_hand.family
    result, model = family.result, family.result.specification.model
    calendar = next(iter(result.conversion.calendars.values()), None)
    return render(
        "exercise/formula",
        mathml=breakable(f"<mi>y</mi><mo>=</mo>{translate(model.parsed(list(result.sample.predictors)), 'mathml')}"),
        counted=calendar.describe() if calendar else family.origin and exercise.state.x[0],
        origin=family.origin,
        meanings={name: meaning for name, meaning in model.meanings.items() if name in exercise.by_hand.tracks},
        fixed=result.specification.options.fixed,
    )


def _measure(result: Result) -> tuple[str, str]:
    """Return the name and the unit of the error that a fit minimises."""
    is_norm = result.loss.homogeneous and result.loss.share == 0.5
    name = METRIC_NAMES[_MEASURES.get(result.loss.growth, "ep") if is_norm else "ep"]
    if result.noise.logarithmic:
        return f"{name} of ln y", ""
    if result.tangent().sigma is not None:
        return f"{name}, weighted", ""
    return name, after_number(result.specification.y_unit)


def _errors(exercise: ExerciseContext) -> dict[str, Any]:
    """Return the student's error and, once the fit may be seen, the least. That of an exact fit is 0."""
    best, error = exercise.by_hand.family.result, minimised_error(exercise.by_hand.result)
    least = least if (least := minimised_error(best)) > 1e4 * best.tangent().rounding else 0.0
    return {"error": error if math.isfinite(error) else None, "least": None if exercise.state.is_hidden else least}


def _score(exercise: ExerciseContext) -> str:
    return render("exercise/score", measure=_measure(exercise.by_hand.family.result), **_errors(exercise))


def comparison(exercise: ExerciseContext) -> str:
    """Once the fit may be seen, give the student's parameters beside the best ones."""
    hand = exercise.by_hand
    rows = [
        (name, hand.family.result.units[name], _stated(hand.values[name], on), _stated(hand.family.best[name], on, 1))
        for name, on in hand.tracks.items()
    ]
    return render("exercise/comparison", rows=rows, **_errors(exercise))


SCORE = Panel("score", _score, "score findings")
FORMULA = Panel("by-hand-formula", _formula, "by-hand-formula", at_rest=True)
SLIDERS = [_slider(place) for place in range(MAX_SLIDERS)]
