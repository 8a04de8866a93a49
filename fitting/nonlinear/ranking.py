"""Finding a model: fit every named one and the low polynomials, and rank them by AICc."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from leastwise.errors import InputError, join
from leastwise.fitting.catalogue import CATALOGUE
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.result import Result

RUNNERS_UP = 5
CLOSE = 2.0
"""Models whose AICc differ by less than this are about equally good."""


@dataclass(frozen=True, eq=False, repr=False)
class Chosen(Result):
    """A result whose alternatives are other models."""

    runners_up: tuple[Result, ...] = ()

    @property
    def alternatives(self) -> tuple[Result, ...]:  # type: ignore[override]
        return self.runners_up


def candidates() -> tuple[str, ...]:
    return ("poly1", "poly2", "poly3", "poly4", *CATALOGUE)


def ranked(results: Iterable[Result]) -> tuple[Result, ...]:
    """Lowest AICc first. Fits that are unsound, or have too few rows for an AICc, come after all others."""
    return tuple(sorted(results, key=_standing))


def find_model(
    x: Any, y: Any, *, progress: Callable[[int, int], object] | None = None, **options: Any
) -> tuple[Result, ...]:
    """Every candidate that applies to the data, fitted with the options of `fit`, best first.

    `progress(done, total)` is called after each.
    """
    if named := [name for name in ("start", "fixed", "bounds", "follow", "linearize") if options.get(name)]:
        raise InputError(f"{join(named)} cannot apply to every model; choose one model, or leave that out.")
    names, results, refusals = candidates(), [], []
    for done, name in enumerate(names, 1):
        try:
            results.append(fit(x, y, name, **options))
        except InputError as error:
            refusals.append(error)
        if progress:
            progress(done, len(names))
    if not results:
        raise refusals[0]
    return ranked(results)


def best_model(x: Any, y: Any, **options: Any) -> Result:
    """The best of `find_model`, with the runners-up as its alternatives."""
    best, *others = find_model(x, y, **options)
    score = aicc(best)
    note = f"Of {len(others) + 1} models, {best.model} has the lowest AICc"
    if score is None:
        note = f"There are too few rows to rank models by AICc, so this is the simplest, {best.model}"
    elif close := [o.model for o in others if not _standing(o)[0] and _standing(o)[1] < score + CLOSE]:
        note += f"; {join(close[:RUNNERS_UP])} fit{'s' * (len(close) == 1)} about as well"
    own = [text for text in best.solution.notes if "alternatives" not in text]
    solution = replace(best.solution, notes=(*own, f"{note}."), alternatives=())
    return Chosen(best.model, solution, best.sample, best.objective, best.intake, tuple(others[:RUNNERS_UP]))


def _standing(result: Result) -> tuple[bool, float, int]:
    solution, score = result.solution, aicc(result)
    unsound = bool(solution.undetermined) or not solution.converged or any("infinity" in n for n in solution.notes)
    # Rounded, so that one curve under two names is not ranked by rounding error.
    return unsound or score is None, math.inf if score is None else round(score, 4), len(result.params)
