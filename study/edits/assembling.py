"""Adding, moving, pinning and removing the parts of the active fit's model, such as its peaks or its breaks.

The first such edit writes down where every part stands, as start values. From then on the fit goes downhill from
there, so it depends on the study alone, and no search moves a part elsewhere. Parts are counted from 0, and an x is
a position on the axis.
"""

import re
from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.models.assembled import Assembled
from leastwise.study.fit import ParameterSettings
from leastwise.study.model import Study
from leastwise.study.places import Ruler, edited_subfit
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.record import OPEN, limits
from leastwise.study.run import run_study

_MOST_SEARCHED = 20_000
_WIDTHS_OF_REACH = 0.3
"""A part that has a width may also settle within this share of it, but no more than twice as far as others."""


class Settled(NamedTuple):
    study: Study
    notice: str = ""


def assembly(study: Study) -> Assembled:
    """Return the active fit's model. An edit may arrive after another kind was chosen."""
    if not isinstance(model := study.fit.resolved, Assembled):
        raise InputError("This model has no peaks or breaks.")
    return model


def laid_out(study: Study, table: Table) -> Study:
    """Return the study with the number of parts that it shows, and a start for each where it stands now."""
    model = assembly(study)
    if (subfit := edited_subfit(run_study(study, table))) is None:
        return study.with_fit(model=model.counted(0).name) if model.chooses else study
    params, fitted = subfit.result.params, study.with_fit(model=subfit.result.specification.model.name)
    outline = {name: params[name] for name in assembly(fitted).outline if np.isfinite(params[name])}
    return fitted.with_fit(start=study.fit.start | outline, picks={})


def place_of(study: Study, part: int) -> str:
    """Return the name of the parameter that is a part's x."""
    model = assembly(study)
    if not 0 <= part < len(model.places):
        raise InputError(f"There is no {model.part} {part + 1} any more.")
    return model.places[part]


def with_model(study: Study, model: Assembled, names: Mapping[str, str] | None = None) -> Study:
    """Give the active fit a like model. Settings follow their parameters to the new `names`, or go with them."""
    fit, known = study.fit, model.meanings
    names = {name: name for name in known} if names is None else names
    settings = {
        kind: {names[name]: value for name, value in getattr(fit, kind).items() if names.get(name) in known}
        for kind in ("start", "fixed", "bounds")
    }
    shared = [names[name] for name in fit.shared if names.get(name) in known]
    return study.with_fit(model=model.name, shared=shared, picks={}, set_aside=ParameterSettings(), **settings)


def rearranged(study: Study, order: Sequence[int | None]) -> Study:
    """Return the study with these of its parts. Named quantities keep to their parts, whatever their new numbers."""
    old, view = assembly(study), study.view
    model, names = old.rearranged(order)
    study = with_model(study, model, names)
    if sum(isinstance(fit.resolved, type(old)) for fit in study.fits) > 1:  # The names are another fit's too.
        return study
    # A name whose part is gone must not pass to the next part unnoticed.
    renamed = {name: f"former_{name}" for name in old.rearranged(range(len(old.places)))[1]} | names
    return study.with_view(
        derived=re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), view.derived),
        differ=[names.get(name, name) for name in view.differ if name in names or name not in renamed],
        sweep=view.sweep and view.sweep.replace(of=names.get(view.sweep.of, view.sweep.of)),
    )


def pin_part(study: Study, table: Table, part: int, x: float) -> Study:
    """Hold a part at an x, or as near to it as the data, its bounds and its neighbours allow. A drag repeats this."""
    model, fit = assembly(study), study.fit
    if model.chooses or place_of(study, part) not in fit.fixed or set(model.places) - {*fit.start, *fit.fixed}:
        study = laid_out(study, table)
    return _pinned(study, table, part, x)


def toggle_pin(study: Study, table: Table, part: int) -> Study:
    """Hold a part where it stands, or let it go downhill from there."""
    study = laid_out(study, table)
    name, fit = place_of(study, part), study.fit
    if name in fit.fixed:
        return _let_go(study, name)
    if name not in fit.start:
        return study
    points = select_points(study, table)
    ruler = Ruler.of(study, points)
    tidy = ruler.value(_tidy(points, ruler.position(fit.start[name])))
    return study.with_fit(fixed=fit.fixed | {name: float(np.clip(tidy, *limits(fit.bounds.get(name, OPEN))))})


def add_part(study: Study, table: Table, x: float) -> tuple[Study, int]:
    """Return the study with one more part, which is pinned at x, and the position of that part among the others."""
    study = in_order(laid_out(study, table))
    values, ruler = _values(study), Ruler.of(study, select_points(study, table))
    part = bisect([value for value in values if value is not None], ruler.value(x))
    order: list[int | None] = [*range(part), None, *range(part, len(values))]
    return checked(_pinned(rearranged(study, order), table, part, x), table), part


def remove_part(study: Study, table: Table, part: int) -> Study:
    study = laid_out(study, table)
    place_of(study, part)
    return rearranged(study, [each for each in range(len(assembly(study).places)) if each != part])


def settle_part(study: Study, table: Table, part: int, near: tuple[float, float]) -> Settled:
    """Let go of a part that was just put down, if it then settles `near` there. Otherwise it stays pinned."""
    name, model = place_of(study, part), assembly(study)
    free = _let_go(laid_out(study, table), name)
    run = run_study(free, table)
    if (subfit := edited_subfit(run)) is None:
        return Settled(study)
    ruler, params, axis = Ruler.of(study, run.points), subfit.result.params, run.points.x_axis
    put, found = ruler.position(study.fit.fixed[name]), ruler.position(params[name])
    reach = _WIDTHS_OF_REACH * ruler.unit * free.fit.start.get(model.widths[part], 0) if model.widths else 0
    if near[0] <= found <= near[1] or abs(found - put) <= min(reach, near[1] - near[0]):
        return Settled(in_order(laid_out(free, table)))
    notice = f"The {model.part} would slide away from {axis.text(put, 6)}, so it is pinned. Press its number to let go."
    return Settled(in_order(laid_out(study, table)), notice)


def in_order(study: Study) -> Study:
    """Return the study with its parts numbered by rising x."""
    values = _values(study)
    order = sorted(range(len(values)), key=lambda part: values[part] or 0)
    return study if None in values or order == sorted(order) else rearranged(study, order)


def search_again(study: Study) -> Study:
    """Forget where the parts were put. Those that are pinned stay."""
    return study.with_fit(start={}, search=True, picks={})


def checked(study: Study, table: Table) -> Study:
    """Return the study, or refuse it with the reason why none of the active fit's curves can be fitted."""
    own = [each for each in run_study(study, table).subfits if each.position == study.view.active]
    if own and all(each.problem for each in own):
        raise InputError(own[0].problem)
    return study


def _values(study: Study) -> list[float | None]:
    given = study.fit.start | study.fit.fixed
    return [given.get(name) for name in assembly(study).places]


def _let_go(study: Study, name: str) -> Study:
    fixed = dict(study.fit.fixed)
    return study.with_fit(start=study.fit.start | {name: fixed.pop(name)}, fixed=fixed)


def _tidy(points: Points, x: float) -> float:
    """Return x rounded to a small share of the distance between the points there, which reads better."""
    stops = points.stops
    at = min(max(int(stops.searchsorted(x)), 1), len(stops) - 1)
    return points.x_axis.rounded(float(x), (stops[at] - stops[at - 1]) * len(stops) / len(points.x) / 20)


def _pinned(study: Study, table: Table, part: int, x: float) -> Study:
    name, model, fit, points = place_of(study, part), assembly(study), study.fit, select_points(study, table)
    ruler, fitted = Ruler.of(study, points), points.x[points.within(fit.window)]
    rows = (np.unique(fitted[:: len(fitted) // _MOST_SEARCHED + 1]) - ruler.origin) / ruler.unit
    if model.keeps_order:
        # Two values of x stay on either side, so that each piece can still be fitted.
        values = [None, *_values(study), None]
        low, high = limits((values[part], values[part + 2]))
        rows = rows[(rows > low) & (rows < high)]
        rows = ((rows[1:] + rows[:-1]) / 2)[1:-1]
    if not len(rows):
        raise InputError(f"There are too few points for a {model.part} there.")
    value = np.clip(np.clip(ruler.value(_tidy(points, x)), rows[0], rows[-1]), *limits(fit.bounds.get(name, OPEN)))
    return study.with_fit(fixed=fit.fixed | {name: float(value)}, picks={})
