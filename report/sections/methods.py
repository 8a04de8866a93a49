"""The methods paragraph: how the results were got, ready to paste into a paper.

Models, losses, noise and intervals describe themselves. This module only puts their words into sentences.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from importlib.metadata import version

from leastwise.errors import count, join, join_some
from leastwise.fitting.equation import number
from leastwise.fitting.inference.explanation import errors_described, intervals_described
from leastwise.fitting.inference.unknowns import beyond_standards
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.words import in_words
from leastwise.report.numbers import show_equation
from leastwise.report.sections.differences import Comparison
from leastwise.report.sections.provenance import provenance
from leastwise.report.sections.setup import counting_of_x
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.axis import Axis
from leastwise.study.fit import Fit
from leastwise.study.labels import curve_labels, window_label
from leastwise.study.record import OPEN
from leastwise.study.subfits import StudyRun

_LONGEST_FORMULA = 80
"""A longer formula is left to the words of its model, if that has any."""
_EQUALS = re.compile(r"(?<![<>=!])=(?!=)")

Curves = Sequence[SubfitReport]


def methods_paragraph(run: StudyRun, fitted: Curves, with_intervals: Curves, tests: Sequence[Comparison]) -> str:
    """Return the paragraph for the curves that were `fitted`, of which some are given `with_intervals`."""
    sentences = [
        *provenance(run),
        *_fits(run, fitted),
        *_of_each(fitted, _how_solved),
        *_of_each(with_intervals, lambda each: [errors_described(each.intervals)]),
        *_of_each(with_intervals, lambda each: [intervals_described(each.intervals)]),
        *_of_each(with_intervals, _quantities),
        *_of_each(with_intervals, _read_off),
        *_tests(run, fitted, tests),
        f"The analysis was made with Leastwise {version('leastwise')} on {today()}.",
    ]
    return " ".join(" ".join(dict.fromkeys(sentences)).split())


def today() -> str:
    return f"{(day := date.today()).day} {day:%B %Y}"


def _fits(run: StudyRun, fitted: Curves) -> Iterator[str]:
    """Say what was fitted to what. Fits that differ only in their ranges share a sentence."""
    targets: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, fit in enumerate(run.study.fits):
        methods: dict[str, list[str]] = defaultdict(list)
        own = [each for each in fitted if each.subfit.position == position]
        for each in own:
            methods[_with_formula(fitted_model(each), run.study.x)].append(
                f"by {each.result.specification.estimator(each.result.sample)}"
            )
        for model, ways in methods.items():
            how = join(list(dict.fromkeys(ways))) + "".join(f", {clause}" for clause in _constraints(run, fit))
            targets[model, how].append(what_was_fitted(own[0]))
    for (model, how), places in targets.items():
        yield f"{model[0].upper()}{model[1:]} was fitted {join(places)} {how}."
    if failed := [each.label for each in run.subfits if each.problem]:
        yield f"No fit was obtained for {join_some(failed, name='“{}”'.format)}."


def fitted_model(each: SubfitReport) -> Model:
    """Return a curve's model or, where each series chooses its own, the one that was asked for."""
    asked = each.subfit.fit.resolved
    return asked if asked.chooses and each.subfit.group is not None else each.result.specification.model


def _with_formula(model: Model, x: Sequence[str]) -> str:
    words, formula = model.described(x), model.expression(x)
    if words and (model.chooses or not model.has_formula or len(formula) > _LONGEST_FORMULA):
        return words
    equation = show_equation(formula if _EQUALS.search(formula) else f"y = {formula}")
    return f"{words}, {equation}," if words else f"the model {equation}"


def what_was_fitted(each: SubfitReport) -> str:
    """Return the points or the series of a curve's fit, as words that can follow "fitted"."""
    points, fit = each.run.points, each.subfit.fit
    bounded = "" if fit.window == OPEN else window_label(points.x_axis, fit.window, 15)
    within = f" with x {'from ' * (None not in fit.window)}{bounded}" if bounded else ""
    if points.series is None:
        return f"to {count(each.result.n, 'bin' if points.bins else 'mean' if points.values else 'point')}{within}"
    column = each.run.study.grouping_column or "series"
    by = f" of {column}" * (column.lower() != "series")
    named = f" ({join(list(points.series))})" if len(points.series) <= 6 else ""
    series = f"{len(points.series):,} series{by}{named}" + (within and f", on the points{within},")
    if not (joint := each.subfit.together):
        return f"separately to {'each of ' * (len(points.series) > 1)}the {series}"
    covered = int(joint.fits.table["e2"].notna().sum())
    return f"jointly to {f'{covered:,} of ' * (covered < len(points.series))}the {series}"


def _constraints(run: StudyRun, fit: Fit) -> list[str]:
    held = [f"{join(fit.shares)} shared by all series"] if fit.shares and run.study.group else []
    held += [f"{name} fixed at {number(value)}" for name, value in fit.fixed.items()]
    for name, ends in fit.bounds.items():
        low, high = (Axis(name).text(end) for end in ends)
        limits = [f"at least {low}"] * bool(low) + [f"at most {high}"] * bool(high)
        held += [f"{name} {join(limits)}"] * (bool(limits) and name not in fit.fixed)
    return [f"with {join(held)}"] if held else []


def _of_each(curves: Curves, describe: Callable[[SubfitReport], Iterable[str]]) -> Iterator[str]:
    """Yield each sentence once. One that holds for only some of the curves names those."""
    holders: dict[str, list[SubfitReport]] = defaultdict(list)
    for each in curves:
        for sentence in filter(None, describe(each)):
            holders[sentence].append(each)
    for sentence, some in holders.items():
        yield sentence if len(some) == len(curves) else f"{sentence[:-1]} (for {_named(some, curves)})."


def _named(some: Curves, curves: Curves) -> str:
    """Return the labels of some of the curves. A fit that is among them with all its series is named once."""
    run = some[0].run
    fits = curve_labels(run.study, run.points.x_axis)
    in_part = {each.subfit.kind for each in curves if each not in some}
    names = (each.label if each.subfit.kind in in_part else fits[each.subfit.kind] for each in some)
    return "; ".join(dict.fromkeys(names))


def _how_solved(each: SubfitReport) -> Iterator[str]:
    result, fit = each.result, each.subfit.fit
    yield result.choice or fit.resolved.choice
    if counting := counting_of_x(result):
        yield f"In the model, {'x is ' * (len(result.sample.predictors) == 1)}{counting}."
    yield result.noise.described(result.sample)
    starts = join([f"{name} = {number(value, 6)}" for name, value in fit.start.items() if name not in fit.fixed])
    if len(result.curve.coordinates) and not (fit.is_direct or fit.resolved.tolerance):
        yield f"The fit was started from {starts}." if starts else "Start values were found automatically."
        yield "" if fit.search else "No other minimum was sought."
    yield "Of several minima that fit about as well, one other than the lowest was chosen." * bool(each.subfit.pick)
    yield "" if result.solution.converged else "The fit did not converge."


def _quantities(each: SubfitReport) -> Iterator[str]:
    for quantity in each.quantities:
        if quantity.asked and not quantity.problem and quantity.name != quantity.definition.strip():
            yield f"The quantity {quantity.name} was calculated as {show_equation(quantity.definition.strip())}."
    if any(quantity.stderr for quantity in each.quantities):
        yield "The errors of derived quantities were propagated with the full covariance of the fit."
        if not each.intervals.reason:
            yield "Their intervals span the values that the fit’s uncertainty allows, and need not be symmetric."


def _read_off(each: SubfitReport) -> Iterator[str]:
    if not (found := each.read_off("unknowns")) or found.problem:
        return
    table = found.table
    steps = ["from the mean of its readings"] * bool((table["readings"] > 1).any())
    steps += ["corrected for its dilution"] * bool((table["dilution"] != 1).any())
    yield ", ".join(["The x of each unknown was read off the fitted curve", *steps]) + "."
    if table["stderr"].notna().any():
        own = ", unless it had an error bar of its own" * (each.result.sample.sigma is not None)
        yield "Its interval allows for the uncertainty of the curve and for the scatter of a reading."
        yield f"A reading was taken to scatter as the standards do{own}."
    if outside := beyond_standards(table):
        yield f"For {count(outside, 'unknown')} the curve was extrapolated beyond the standards."


def _tests(run: StudyRun, fitted: Curves, comparisons: Sequence[Comparison]) -> Iterator[str]:
    if any(each.result.lack_of_fit for each in fitted):
        yield "Lack of fit was tested against the scatter at repeated x by an F test."
    subjects: dict[str, list[str]] = defaultdict(list)
    tests = [each.difference for each in comparisons if each.difference]
    for test in tests:
        corrected = ", with the Rao–Scott correction" * (test.adjusted_p is not None)
        subjects[f"{test.test} test of one value for all series against one for each{corrected}"].append(
            join([in_words(name) for name in test.names]) or "the whole curve"
        )
    for how, compared in subjects.items():
        yield f"The series were compared in {join(compared)} by the {how}."
    if any(len(test.pairs) > 1 for test in tests):
        yield "Comparisons of pairs had Šidák’s correction."
    if run.study.view.sweep:
        yield "The fit was repeated on other ranges of x, to show how its answer depends on the range."
