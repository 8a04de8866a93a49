"""What follows when a person chooses another column, filter or model: which settings go, and which stay."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.data.suggest import error_column
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.models.assembled import Assembled
from leastwise.study.fit import Fit, Norm, ParameterSettings
from leastwise.study.model import MAX_UNIT_LENGTH, Binning, Filter, Replicates, Sigma, Study
from leastwise.study.places import keeping_dates
from leastwise.study.preparing.points import numbers, select_points
from leastwise.study.preparing.series import shown_series
from leastwise.study.preparing.table import prepare_table
from leastwise.study.record import OPEN

_TRIALS = re.compile(r"^n$|total|trial|tested|treated|attempt|size|out.of", re.IGNORECASE)


def without_zoom(study: Study) -> Study:
    return study.with_view(zoom_x=OPEN, zoom_y=OPEN)


def choose_x(study: Study, table: Table, names: Sequence[str]) -> Study:
    """Choose the predictors. Windows, places, forecasts and error bars on x belonged to the first old one."""
    if tuple(names) == study.x:
        return study
    chosen = without_zoom(study.replace(x=tuple(dict.fromkeys(names))))
    if names[0] == study.x[0]:
        return chosen
    unplaced: dict[str, Any] = {"start": {}, "fixed": {}, "bounds": {}}
    fits = [fit.replace(window=OPEN, **unplaced if isinstance(fit.resolved, Assembled) else {}) for fit in study.fits]
    chosen = chosen.replace(fits=fits, stretches=(), x_sigma=_own_error_bars(study, table, study.x_sigma, names[0]))
    chosen = with_series_of_y(chosen.replace(y=names[0], bins=Binning()), table) if study.bins else chosen
    sweep = study.view.sweep and study.view.sweep.replace(width=None)
    chosen = chosen.with_figure(x_limits=OPEN)
    return chosen.with_view(extend_to=None, at_x=None, x_label="", sweep=sweep, reverse_x=False)


def choose_y(study: Study, table: Table, name: str) -> Study:
    """Choose the column to fit. The error bars and the axis label belonged to the old one."""
    if name == study.y:
        return study
    chosen = without_histogram(study).replace(y=name, sigma=_own_error_bars(study, table, study.sigma, name))
    return with_series_of_y(chosen, table).with_view(zoom_y=OPEN, at_y=None, y_label="").with_figure(y_limits=OPEN)


def with_series_of_y(study: Study, table: Table) -> Study:
    """Return the study with columns side by side as its series, if they hold some and y is made of them."""
    if not (columns := study.replicates):
        return study
    study = _with_x_of_y(study, table, columns) if columns.x_name else study
    if not columns.series:
        return study
    column = study.grouping_column
    if study.y in prepare_table(study, table).replicated:
        return study.replace(group=columns.heading, replicates=columns.replace(split_by=column))
    return study.replace(group=column, replicates=columns.replace(split_by=None))


def _with_x_of_y(study: Study, table: Table, columns: Replicates) -> Study:
    """Where each column has its own x, return the study with the x that goes with its y."""
    if study.bins or study.x[0] not in (columns.x_name, *columns.x_columns):
        return study
    own = dict(zip(columns.columns, columns.x_columns, strict=True)).get(study.y, columns.x_columns[0])
    is_stacked = study.y in prepare_table(study, table).replicated
    return choose_x(study, table, [columns.x_name if is_stacked else own, *study.x[1:]])


def choose_histogram(study: Study, table: Table, name: str, bins: Binning | None = None) -> Study:
    """Count a column's events in bins. A line that nobody chose gives way to a decay or a peak."""
    fits = [fit.replace(linearize=False) for fit in study.fits]
    chosen = study.replace(fits=fits, sigma=None, x_sigma=None, means=None, noise="poisson")
    chosen = choose_x(choose_y(chosen, table, name), table, [name]).replace(bins=bins or Binning(), noise="poisson")
    points = select_points(chosen, table)
    falls = points.x[points.y.argmax()] <= np.quantile(points.x, 0.1)
    chosen = choose_model(chosen, "decay" if falls else "gaussian") if study.fits == (Fit(),) else chosen
    return without_zoom(chosen).with_view(draw=None, at_y=None, y_label="")


def without_histogram(study: Study) -> Study:
    return without_zoom(study.replace(bins=None, noise="even")) if study.bins else study


def _own_error_bars(study: Study, table: Table, old: Sigma, name: str) -> str | None:
    return None if old is None else usable_error_column(prepare_table(study, table), name)


def usable_error_column(table: Table, name: str) -> str | None:
    """Return the column that looks like the error bars of this one, if its values can be standard deviations."""
    column = error_column(table, table.column(name))
    return column if column is not None and table.frame[column].min() > 0 else None


def error_bars_notice(before: Study, after: Study) -> str:
    """Return a sentence on what became of the error bars, if another x or y was chosen."""
    on_y = "y", before.y, after.y, before.sigma, after.sigma
    on_x = "x", before.x[0], after.x[0], before.x_sigma, after.x_sigma
    for axis, old, new, old_bars, bars in (on_y, on_x):
        if old != new and old_bars is not None and old_bars != bars:
            now = f"“{bars}” gives those of “{new}”" if bars else f"“{new}” has none until you choose some"
            return f"The error bars on {axis} belonged to “{old}”; {now}."
    return ""


def choose_noise(study: Study, noise: str) -> Study:
    """Choose what y is. Error bars and fits of ln y have weights of their own, so they go."""
    chosen = study.replace(noise=noise)
    if chosen.family:
        fits = [fit.replace(linearize=False, picks={}) for fit in chosen.fits]
        chosen = chosen.replace(sigma=None, x_sigma=None, means=None, fits=fits)
    # The axis of k of n is the share.
    return chosen if chosen.counted_trials == study.counted_trials else chosen.with_view(zoom_y=OPEN, at_y=None)


def noise_notice(before: Study, after: Study) -> str:
    """Return a sentence on what was switched off because it does not go with the noise that was chosen."""
    had_bars = (before.sigma, before.x_sigma, before.means) != (after.sigma, after.x_sigma, after.means)
    if after.family is None or not had_bars:
        return ""
    return f"With {after.family.subject} the curve gives each point its weight, so the error bars are off."


def likely_trials(study: Study, table: Table) -> str | float:
    """Return the column that most looks like the n of k of n or, if none does, the greatest k."""
    frame, counts = table.frame, numbers(table, study.y)
    names = [name for name in frame if table.kind(name) == "number" and name not in (study.y, *study.x)]
    whole = [name for name in names if (frame[name].dropna() % 1 == 0).all()]
    above = [name for name in whole if not (frame[name] < counts).any()]
    named = sorted(filter(_TRIALS.search, whole), key=lambda name: name not in above)
    return next(iter(named + above), None) or greatest_count(study, table)


def greatest_count(study: Study, table: Table) -> float:
    return float(np.ceil(np.nanmax(numbers(table, study.y), initial=1)))


def keeping_colours(study: Study, table: Table) -> Study:
    """Return the study with its series' colours noted, so that they stay when others come and go."""
    try:
        return study.with_view(colours=shown_series(study.view, select_points(study, table))) if study.group else study
    except InputError:  # Nothing is drawn now.
        return study


def choose_filter(study: Study, table: Table, where: Filter) -> Study:
    """Fit other rows. The zoom on x stays only if some of them lie in it."""
    filtered = keeping_dates(keeping_colours(study, table), table, where=where).with_view(zoom_y=OPEN)
    low, high = study.view.zoom_x
    if low is None or high is None or len(study.x) > 1:
        return without_zoom(filtered)
    try:
        x = select_points(filtered, table).x
    except InputError:  # The results will name the cause.
        return without_zoom(filtered)
    return filtered if ((x >= low) & (x <= high)).any() else without_zoom(filtered)


def choose_unit(study: Study, table: Table, column: str, typed: str) -> Study:
    """Give a column a unit, or with the empty text none. One that it would have anyway is not kept in the study."""
    prepared, unit = prepare_table(study, table), " ".join(typed.split())
    name = prepared.column(column)
    if (kind := prepared.kind(name)) != "number":
        advice = "; dates are counted in the time unit" if kind == "date" else ""
        raise InputError(f"Only a column of numbers has a unit, and “{name}” is none{advice}.")
    if len(unit) > MAX_UNIT_LENGTH:
        raise InputError(f"A unit can have at most {MAX_UNIT_LENGTH} characters.")
    without = study.replace(units={other: own for other, own in study.units.items() if other != name})
    if prepare_table(without, table).unit(name) == unit:
        return without
    return study.replace(units={**study.units, name: unit})


def choose_model(study: Study, model: str) -> Study:
    """Give the active fit another model. The settings of parameters belonged to the old one."""
    cleared = ParameterSettings()
    study = study.with_fit(model=model, search=True, picks={}, set_aside=cleared, **dict(cleared))
    # A question about one parameter did too, unless another fit may still have it.
    return study if len(study.fits) > 1 else without_parameter_questions(study)


def without_parameter_questions(study: Study) -> Study:
    """Stop asking whether the series differ in a parameter or a quantity. The question about whole curves stays."""
    return study.with_view(differ=[name for name in study.view.differ if not name])


def follow_advice(study: Study, norm: Norm, options: Mapping[str, Any]) -> Study:
    """Apply a remedy's options to the active fit. A `loss` takes the place of the norm that was remarked on."""
    fields = dict(options)
    if "scatter" in fields:
        fields["noise"] = fields.pop("scatter")
    if "loss" in fields:
        fields["norms"] = list(dict.fromkeys([*(each for each in study.fit.norms if each != norm), fields.pop("loss")]))
    of_fit = {name: fields.pop(name) for name in Fit.model_fields if name in fields}
    return study.with_fit(**of_fit | {"picks": {}}).replace(**fields)


def type_formula(study: Study, text: str) -> Study:
    """Edit the active fit's formula. A parameter's settings leave it with the parameter, and come back with it."""
    before = study.fit
    if text == before.formula(study.x):
        return study
    study = study.with_fit(model=text, picks={})
    if study.fit.resolved.direct:
        return choose_model(study, study.fit.model)
    try:
        names = parse(study.fit.formula(study.x), study.x).parameters
    except InputError:
        return study
    known = {kind: aside | getattr(before, kind) for kind, aside in before.set_aside if kind != "shared"}
    shared = dict.fromkeys(before.set_aside.shared + before.shared)
    used, unused = (
        {kind: {name: value for name, value in of.items() if (name in names) == wanted} for kind, of in known.items()}
        | {"shared": [name for name in shared if (name in names) == wanted]}
        for wanted in (True, False)
    )
    return study.with_fit(**used, set_aside=unused)
