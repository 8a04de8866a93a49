"""A report's parameters, errors, predictions and data as tables, for the workbook and the CSV files."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leastwise.fitting.losses.robust import LIGHT
from leastwise.report.exports.facts import (
    interval_method,
    parameter_facts,
    prediction_facts,
    quantity_facts,
    study_facts,
    subfit_facts,
)
from leastwise.report.report import Report
from leastwise.report.sections.lists import ListKind, labelled
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.preparing.means import at_points
from leastwise.study.preparing.point_set import Points


def parameter_table(report: Report, complete: bool = False) -> pd.DataFrame:
    """Return a row for each parameter. A `complete` table has all else that is known of its fit in further columns."""
    with_intervals, rows = report.with_intervals(), []
    shares = any(each.shared for each in report.run.fitted)
    for each in report.fitted:
        detailed = each in with_intervals
        more = {"interval": interval_method(each) if detailed else None}
        if complete:
            more |= study_facts(report) | subfit_facts(report, each)
            for question, facts in [*quantity_facts(each, detailed), *(prediction_facts(each) if detailed else ())]:
                more |= {f"{question}: {name}": fact for name, fact in facts.items() if fact not in (None, "")}
        for name, facts in parameter_facts(each, detailed):
            named = {"fit": each.label, "model": each.result.curve.formula, "parameter": name}
            unit = facts.pop("unit")  # Programs may count on the order of the columns as far as `interval`.
            shared = {"shared": name in each.subfit.shared} if shares else {}
            rows.append(named | facts | {"interval": more["interval"], "unit": unit} | shared | more)
    return pd.DataFrame(rows)


def error_table(report: Report) -> pd.DataFrame:
    rows = []
    for each, values in report.errors.values.items():
        facts = subfit_facts(report, each)
        leading = {"fit": each.label, "equation": facts.pop("Equation"), "n": facts.pop("Rows fitted")}
        rows.append(leading | {label: values[name] for name, label, _ in report.errors.measures} | facts)
    return pd.DataFrame(rows)


def quantity_table(report: Report) -> pd.DataFrame:
    with_intervals = report.with_intervals()
    return pd.DataFrame(
        {"fit": each.label, "quantity": name, **facts}
        for each in report.fitted
        for name, facts in quantity_facts(each, each in with_intervals)
    )


def difference_table(report: Report) -> pd.DataFrame:
    """Return a row for each test of whether the series differ, followed by one for each of its pairs."""
    rows: list[dict[str, Any]] = []
    for each in report.differences:
        about = {"compared in": each.name or "the whole curve"}
        if not (found := each.difference):
            rows.append(about | {"answer": each.text})
            continue
        test = {"test": found.test, "statistic": found.statistic, "p": found.p, "adjusted p": found.adjusted_p}
        test |= dict(zip(["degrees of freedom", "residual degrees of freedom"], found.dof, strict=False))
        rows.append(about | {"answer": " ".join([each.text, *found.notes]), **test, "ΔAICc": found.delta_aicc})
        rows += [about | pair | {"unit": each.unit, "level": found.level} for pair in found.pairs.to_dict("records")]
    return pd.DataFrame(rows).rename(columns=lambda name: name.replace("_", " "))


def list_table(report: Report, kind: ListKind, curves: Sequence[SubfitReport]) -> pd.DataFrame:
    """Return a list as it is read off these curves, one after the other. Where there are several, `fit` names each."""
    tables = {each.label: found.table for each in curves if (found := each.read_off(kind)) and not found.problem}
    if not tables:
        return pd.DataFrame()
    return labelled(report.run, by_fit(tables, named=len(curves) > 1))


def list_problems(report: Report, kind: ListKind) -> list[str]:
    found = [report.readings(kind), *(each.read_off(kind) for each in report.fitted)]
    return list(dict.fromkeys(each.problem for each in found if each and each.problem))


def list_notes(report: Report, kind: ListKind) -> list[str]:
    """Return how a list was taken, what its intervals assume, and why any of it could not be read off."""
    found = [report.readings(kind), *(each.read_off(kind) for each in report.fitted)]
    return [*dict.fromkeys(note for each in found if each for note in each.notes), *list_problems(report, kind)]


def prediction_table(report: Report) -> pd.DataFrame:
    return pd.DataFrame(
        {"fit": each.label, "question": question, **facts}
        for each in report.with_intervals()
        for question, facts in prediction_facts(each)
    )


def data_table(report: Report) -> pd.DataFrame:
    """Return every point, with each fit's value and residual there, and whether the fit used it."""
    points = report.run.points
    columns = _point_columns(report, points)
    curves: dict[tuple[int, str], tuple[str, Any, Any]] = {}
    weights: dict[tuple[int, str], Any] = {}
    for subfit in report.run.fitted:
        label = subfit.label.removeprefix(subfit.group or "").removeprefix(", ")
        blank = label, np.full(len(points.y), np.nan), np.zeros(len(points.y), bool)
        _, fitted, used = curves.setdefault((subfit.position, subfit.norm), blank)
        own = slice(None) if points.groups is None else np.flatnonzero(points.groups == subfit.group)
        fitted[own], used[subfit.index] = subfit.result.predict(points.arguments(own)), True
        if (found := subfit.weights(len(points.y))) is not None:
            weights[subfit.position, subfit.norm] = np.fmax(found, weights.get((subfit.position, subfit.norm), found))
    for key, (label, fitted, used) in curves.items():
        suffix = f" ({label})" if len(curves) > 1 else ""
        columns += [(f"fitted{suffix}", fitted), (f"residual{suffix}", points.y - fitted), (f"used{suffix}", used)]
        columns += [(f"weight{suffix}", weights[key])] if key in weights else []
    return named_columns(columns)


def light_table(report: Report) -> pd.DataFrame:
    """Return the points to which each robust fit gave little weight."""
    points, tables = report.run.points, [pd.DataFrame()]
    for subfit in report.run.fitted:
        if (weights := subfit.weights(len(points.y))) is not None:
            table = named_columns([("fit", subfit.label), *_point_columns(report, points), ("weight", weights)])
            tables.append(table[weights < LIGHT])
    return pd.concat(tables)


def value_table(report: Report, values: Points) -> pd.DataFrame:
    """Return the values whose means are fitted."""
    return named_columns([*_point_columns(report, values), ("used", values.kept)])


def _point_columns(report: Report, points: Points) -> list[tuple[str, Any]]:
    """Return the points' own columns, and those that their computed ones are made of."""
    study, sheet, together = report.study, report.run.prepared.sheet, points.series_columns
    given: list[tuple[str, Any]] = [
        ("row", points.rows),
        ("column", np.array(together.columns)[points.replicates - 1])
        if together and points.replicates is not None
        else ("replicate", points.replicates),
        *points.arguments(slice(None)).items(),
    ]
    if points.bins:
        edges = points.bins.edges
        given += [("from", np.resize(edges[:-1], len(points.y))), ("to", np.resize(edges[1:], len(points.y)))]
    given += [
        (study.y_name, points.counts(slice(None))),
        ("trials", points.trials),
        ("share", None if points.trials is None else points.y),
        ("sigma", points.sigma),
        ("x sigma", points.x_sigma),
        (study.group or "", points.groups),
    ]
    if points.values is not None:
        given.append(("values", np.bincount(points.values.sets, points.values.kept).astype(int)))
    elif points.are_values:
        stacked = points.replicates is not None
        members = (member for of in sheet.replicates.values() for member in of if stacked)
        hidden = {*study.x, study.y, *members}
        inputs = [name for name in sheet.lineage(*study.x, study.y) if name not in hidden]
        given += [(name, at_points(sheet, name, points)) for name in inputs if stacked or sheet.values(name).ndim < 2]
    return [(name, values) for name, values in given if values is not None]


def by_fit(tables: Mapping[str, pd.DataFrame], *, named: bool) -> pd.DataFrame:
    """Return the tables of several curves one below the other. If `named`, a first column `fit` has their labels."""
    return pd.concat(tables, names=["fit", None]).reset_index(level=0, drop=not named).reset_index(drop=True)


def named_columns(columns: list[tuple[str, Any]]) -> pd.DataFrame:
    named: dict[str, Any] = {}
    for name, values in columns:
        named[unused_name(name, named)] = values
    return pd.DataFrame(named)


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "′"
    return name
