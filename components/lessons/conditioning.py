"""How many digits rounding costs a polynomial fit, and why the basis decides it."""

import decimal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from cachetools.func import lru_cache
from numpy.polynomial import Chebyshev, Polynomial, chebyshev, polynomial
from pydantic import AfterValidator, Field

from leastwise.components.lessons.dragging import example_columns
from leastwise.components.lessons.drawing import bounded, caption, chart, clickable, short, span, upright
from leastwise.components.lessons.inputs import Slider, Stops, nearest
from leastwise.components.lessons.lesson import Lesson, Shown, Step, picking, plot
from leastwise.fitting.fit import fit
from leastwise.fitting.means import p_mean
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace, curve, markers, rule
from leastwise.report.theme import BLUE, DASHED, GREEN, ORANGE, Pen, Theme
from leastwise.study.model import Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.record import FrozenRecord

EXAMPLE = "noisy-parabola"
DEGREES = tuple(range(1, 21))
SHIFTS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
LANDMARKS = (2, 3, 5, 10, 15, 20)
EXACT_DIGITS, FLOAT_DIGITS = 100, 16
METHODS = {
    "Leastwise": BLUE,
    "Pseudo-inverse": Pen(GREEN.colour, DASHED),
    "Normal equations": Pen(ORANGE.colour, (16, 4)),
}


class State(FrozenRecord):
    degree: int = Field(5, ge=1, le=DEGREES[-1])
    shift: Annotated[int, Field(ge=0, le=SHIFTS[-1]), AfterValidator(partial(nearest, SHIFTS))] = 0


@dataclass(frozen=True)
class Answer:
    predict: Callable[[Array], Array]
    leading: float
    """The coefficient of the highest power."""
    digits: float
    """Correct digits in the worst coefficient."""
    error: float


@dataclass(frozen=True)
class Trial:
    powers: float
    """The condition number of the design matrix in powers of x."""
    chebyshev: float
    leading: float
    answers: dict[str, Answer]

    @property
    def worse_fits(self) -> list[str]:
        """The methods whose error is above the least by enough to show in the table."""
        errors = {name: float(f"{answer.error:.4g}") for name, answer in self.answers.items()}
        return [name for name, error in errors.items() if error > errors["Leastwise"]]


def exact_coefficients(x: Array, y: Array) -> dict[int, Array]:
    """Least squares for each degree, lowest power first, worked to so many digits that only the last rounding counts.

    Polynomials that are orthogonal on the points obey q' = (x - α)·q - β·q₋, and each adds one term to the fit.
    """
    with decimal.localcontext(prec=EXACT_DIGITS):
        xs, ys = (np.array([decimal.Decimal(value) for value in column.tolist()]) for column in (x, y))
        # Each polynomial is held twice: as its values at the points, and as its coefficients.
        values, powers = xs * 0 + 1, np.array([decimal.Decimal(k == 0) for k in range(DEGREES[-1] + 1)])
        last_values, last_powers, last_size, total, found = values * 0, powers * 0, 1, powers * 0, {}
        for degree in (0, *DEGREES):
            size = values @ values
            total = total + powers * (values @ ys / size)
            found[degree] = total[: degree + 1].astype(float)
            alpha, beta, last_size = (xs * values) @ values / size, size / last_size, size
            values, last_values = (xs - alpha) * values - last_values * beta, values
            powers, last_powers = np.roll(powers, 1) - powers * alpha - last_powers * beta, powers
    return found


def _normal_equations(design: Any, y: Array) -> Any:
    try:
        return np.linalg.solve(design.T @ design, design.T @ y)
    except np.linalg.LinAlgError:
        return np.full(design.shape[1], np.nan)


def _answer(predict: Callable[[Array], Array], found: Array, exact: Array, x: Array, y: Array) -> Answer:
    worst = np.nan_to_num(np.abs(found / exact - 1).max(), nan=1)
    digits = -np.log10(np.clip(worst, 10.0**-FLOAT_DIGITS, 1)) + 0.0
    return Answer(predict, found[-1], digits, p_mean(y - predict(x), 2))


@lru_cache(maxsize=len(SHIFTS))
def trials(shift: int) -> dict[int, Trial]:
    """Return the condition numbers and each method's answer for every degree, with x shifted by so much.

    An SVD cannot measure a condition number above 10¹⁶. But with the Chebyshev matrix C = A·T, the
    pseudo-inverse of A is T·C⁺, whose norm is a largest singular value and so is accurate.
    """
    x, y = example_columns(EXAMPLE)
    x = x + shift
    unit = (2 * x - x.min() - x.max()) / np.ptp(x)
    exact, domain, size = exact_coefficients(x, y), (x.min(), x.max()), DEGREES[-1] + 1
    change = np.zeros((size, size))
    for k in range(size):
        change[: k + 1, k] = Chebyshev.basis(k, domain).convert(kind=Polynomial).coef
    found = {}
    for degree in DEGREES:
        design, basis = polynomial.polyvander(x, degree), chebyshev.chebvander(unit, degree)
        inverse = change[: degree + 1, : degree + 1] @ np.linalg.pinv(basis)
        ours = fit(x, y, f"poly{degree}")
        solved: list[tuple[Any, Any]] = [
            (ours.predict, np.array(list(ours.params.values()))),
            *(
                (partial(polynomial.polyval, c=c), c)
                for c in (np.linalg.pinv(design) @ y, _normal_equations(design, y))
            ),
        ]
        answers = {name: _answer(*each, exact[degree], x, y) for name, each in zip(METHODS, solved, strict=True)}
        condition = float(np.linalg.norm(design, 2) * np.linalg.norm(inverse, 2))
        found[degree] = Trial(condition, np.linalg.cond(basis), exact[degree][-1], answers)
    return found


def show(state: State, theme: Theme) -> Shown:
    found, x = trials(state.shift), example_columns(EXAMPLE)[0]
    # Denser towards the ends, where the Chebyshev columns turn fastest.
    unit = np.cos(np.linspace(np.pi, 0, 41 + 4 * state.degree))
    fine = x.min() + np.ptp(x) * (unit + 1) / 2
    powers = polynomial.polyvander((fine[::2] + state.shift) / np.abs(x + state.shift).max(), state.degree)
    across = _shifted_axis(state.shift, theme)
    figures = {
        "powers": _columns(fine[::2], powers, ORANGE, "Powers of x", across, theme),
        "chebyshev": _columns(fine, chebyshev.chebvander(unit, state.degree), BLUE, "Chebyshev basis", across, theme),
        "condition": _conditions(found, state.degree, theme),
        "digits": _digits(found, state.degree, theme),
        "curves": _curves(found[state.degree], fine, state.shift, theme),
    }
    context = {"trials": found, "landmarks": LANDMARKS, "methods": METHODS, "exact_digits": EXACT_DIGITS}
    return figures, {**context, "rows": len(x)}


def _shifted_axis(shift: int, theme: Theme) -> dict[str, Any]:
    """Only the labels shift. The page holds an axis still while a slider moves, and the points would leave it."""
    ticks = [-2, 0, 2]
    return span("x", theme, -3.1, 3.1, tickvals=ticks, ticktext=[str(tick + shift).replace("-", "−") for tick in ticks])


def _against_degree(traces: list[Trace], up: dict[str, Any], degree: int, theme: Theme, *shapes: Any) -> Figure:
    across = span("Degree", theme, 0.5, DEGREES[-1] + 0.5)
    return chart(traces, theme, across, up, shapes=[upright(degree, theme), *shapes])


def _conditions(found: dict[int, Trial], degree: int, theme: Theme) -> Figure:
    traces = [
        clickable(DEGREES, [trial.powers for trial in found.values()], ORANGE, theme, "Powers of x"),
        clickable(DEGREES, [trial.chebyshev for trial in found.values()], BLUE, theme, "Chebyshev basis"),
    ]
    top = max(1e19, found[DEGREES[-1]].powers ** 1.05)
    up = span("Condition κ", theme, top**-0.03, top, log=True, nticks=6)
    label = {"text": "No digits left ", "textposition": "end", "xanchor": "right", "yanchor": "bottom"}
    limit = {"label": label, "layer": "above"}
    return _against_degree(traces, up, degree, theme, rule(theme, 10.0**FLOAT_DIGITS) | limit)


def _digits(found: dict[int, Trial], degree: int, theme: Theme) -> Figure:
    traces = [
        clickable(DEGREES, [trial.answers[name].digits for trial in found.values()], pen, theme, name)
        for name, pen in METHODS.items()
    ]
    return _against_degree(traces, span("Correct digits", theme, -0.5, FLOAT_DIGITS + 1, dtick=4), degree, theme)


def _curves(trial: Trial, fine: Array, shift: int, theme: Theme) -> Figure:
    """The first curve is the widest, so that the others can be seen on top of it."""
    x, y = example_columns(EXAMPLE)
    traces = [markers(short(x), short(y), theme.muted, theme, size=5)]
    for (name, answer), width in zip(trial.answers.items(), (5, 2.5, 2.5), strict=True):
        heights = bounded(answer.predict(fine + shift), -2, 12)
        traces.append(curve(short(fine), heights, METHODS[name], theme, width=width))
    return chart(traces, theme, _shifted_axis(shift, theme), span("y", theme, -2, 12))


def _columns(x: Array, columns: Any, pen: Pen, words: str, across: dict[str, Any], theme: Theme) -> Figure:
    """Every column of a design matrix as a curve; the last one stands out."""
    x, heights = np.append(x.round(3), np.nan), np.vstack([columns, np.full(columns.shape[1], np.nan)]).T.round(3)
    traces = [
        curve(np.tile(x, len(some)), some.ravel(), pen, theme, width=width, opacity=opacity)
        for some, width, opacity in [(heights[:-1], 1.25, 0.45), (heights[-1:], 2.5, 1)]
    ]
    return chart(traces, theme, across, span("Column, scaled", theme, -1.1, 1.4), annotations=[caption(words, theme)])


@lru_cache(maxsize=len(SHIFTS))
def _shifted_study(shift: int) -> Study:
    x, y = example_columns(EXAMPLE)
    if not shift:
        return example_study(EXAMPLE)
    return typed_study({"x": (x + shift).tolist(), "y": y.tolist()}, f"Noisy parabola, shifted by {shift}")


def study(state: State) -> Study:
    return _shifted_study(state.shift).with_fit(model=f"poly{state.degree}")


_INPUTS = (Slider("degree", "Degree", DEGREES[0], DEGREES[-1]), Stops("shift", "Shift x by", SHIFTS, str))

LESSON = Lesson(
    name="conditioning",
    title="Where the digits go",
    summary="Formulas that agree on paper can disagree in a computer, and by a lot.",
    opening=State(),
    steps=(
        Step(
            "basis",
            "Columns that look alike",
            formulas=(r"T_k(u) = \cos(k \arccos u), \quad {-1} \le u \le 1",),
            plots=(
                plot("powers", "The powers of x, each scaled to a largest value of 1"),
                plot("chebyshev", "The Chebyshev polynomials over the same x"),
            ),
            inputs=_INPUTS,
        ),
        Step(
            "kappa",
            "Put a number on it",
            formulas=(
                r"\kappa(A) = \frac{\sigma_{\max}}{\sigma_{\min}}",
                r"\kappa(A^\mathsf{T} A) = \kappa(A)^2",
            ),
            plots=(
                plot(
                    "condition", "The condition number against the degree, in two bases", "low", pick=picking("degree")
                ),
            ),
            inputs=_INPUTS,
        ),
        Step(
            "kept",
            "Count the digits that survive",
            plots=(
                plot("digits", "Correct digits against the degree, for three methods", pick=picking("degree")),
                plot("curves", "The curve that each method gives"),
            ),
            inputs=_INPUTS,
        ),
    ),
    show=show,
    study=study,
    cover="chebyshev",
)
