"""A study and its run, made around the result of a fit in Python. Nothing is fitted again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from leastwise.data.table import Table, text_column, unique_names
from leastwise.errors import InputError
from leastwise.fitting.conversion import Conversion, Ranges
from leastwise.fitting.losses.base import Loss, loss_kinds
from leastwise.fitting.models.base import Model
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Positions, Sample
from leastwise.lazy import lazy
from leastwise.study.axis import milliseconds
from leastwise.study.cache import digest
from leastwise.study.fit import DEFAULT_NORM, Fit, Norm
from leastwise.study.joint import Together
from leastwise.study.labels import norm_label
from leastwise.study.model import MAX_UNIT_LENGTH, Source, Study
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.preparing.series import shown_series
from leastwise.study.record import OPEN, Range, open_ended
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.tables import FROM_PYTHON, column_axis, label_texts

if TYPE_CHECKING:
    from leastwise.fitting.groups.result import GroupedResult

Fitted: TypeAlias = "Result | GroupedResult"


class GivenFit(Fit):
    """A fit that holds its model and its loss themselves, since no text may name them. It is never stored."""

    specification: Any = Field(exclude=True)

    @property
    def resolved(self) -> Model:
        return self.specification.model

    def formula(self, x: Sequence[str]) -> str:
        """Return the formula as it was fitted. A single predictor is x in it, whatever its heading."""
        return self.resolved.expression(x if len(x) > 1 else ["x"])

    def tuning(self, norm: Norm) -> float | None:
        loss = self.specification.loss
        return loss.tuning if loss.setting else None

    def loss(self, norm: Norm) -> Loss:
        return self.specification.loss


@dataclass(frozen=True, eq=False)
class _FittedTogether(Together):
    """A joint fit that has been made already."""

    given: Any = None

    @property
    def fits(self) -> "GroupedResult":
        return self.given


@dataclass(frozen=True, eq=False)
class Given:
    """What `fit` or `fit_groups` returned, as the table, the study and the run that would have led to it."""

    fitted: Fitted

    @lazy
    def labels(self) -> dict[str, Any]:
        """The label of each series under its text, which is what a study knows it by."""
        if isinstance(self.fitted, Result):
            return {}
        labels = self.fitted.rows.labels
        return dict(zip(unique_names(label_texts(labels)), labels, strict=True))

    @lazy
    def table(self) -> Table:
        """The complete rows, with those that lay outside a range."""
        sample, codes = self._rows
        x = (self._conversion.as_given(values, name) for name, values in sample.predictors.items())
        columns = dict(zip(self._names["x"], x, strict=True))
        for role in ("y", "sigma", "x_sigma", "trials"):
            if (values := getattr(sample, role)) is not None:
                columns[self._names[role]] = values
        if codes is not None:
            columns[self._names["group"]] = text_column(codes, list(self.labels))
        specification = self.fitted.specification
        units = dict(zip(self._names["x"], specification.x_units or [""] * len(sample.predictors), strict=True))
        units[self._names["y"]] = specification.y_unit
        units = {name: unit[:MAX_UNIT_LENGTH] for name, unit in units.items()}
        return Table(pd.DataFrame(columns), FROM_PYTHON, units=units)

    @lazy
    def study(self) -> Study:
        specification, (sample, codes), ranges = self.fitted.specification, self._rows, self._ranges
        noise = specification.noise
        columns = [role for role in ("sigma", "x_sigma", "trials") if getattr(sample, role) is not None]
        return Study.check(
            {role: self._names[role] for role in ["x", "y", *columns, *["group"] * (codes is not None)]}
            | {
                "source": Source(kind="stored", name=FROM_PYTHON),
                "absolute_sigma": noise.absolute,
                "noise": noise.family.key if noise.family else "even",
                "time_unit": specification.time_unit,
                "stretches": [self._on_axis(ends) for ends in ranges.stretches] if ranges else (),
                "fits": [self._fit],
                "view": {"derived": "\n".join(self.fitted.definitions)},
            }
        )

    def run(self, study: Study) -> StudyRun:
        """Return the run of the `study`, whose view may have been changed."""
        points, (sample, _) = select_points(study, self.table), self._rows
        low, high = self._ranges.y if self._ranges else (-np.inf, np.inf)
        given = len(sample.y if (kept := self._conversion.kept) is None else kept)
        points = replace(
            points,
            key=digest(points.key, low, high, sample.rows[[0, -1]].tolist()),
            rows=sample.rows,
            rows_given=given,
            incomplete=given - len(sample.y),
            kept=points.kept & (sample.y >= low) & (sample.y <= high),
            bin_width=self.fitted.specification.bin_width,
            notes=() if isinstance(self.fitted, Result) else self._conversion.notes,
        )
        if calendar := self._conversion.calendars.get(next(iter(sample.predictors))):
            vars(points)["time_origin"] = calendar.origin
        return StudyRun(study, self.table, points, tuple(self._subfits(study, points)))

    def as_in_view(self, view: dict[str, Any]) -> dict[str, Any]:
        """Return fields of a view, in which Python may give labels and dates, as a study holds them."""
        view, axis = dict(view), column_axis(self.table, self._names["x"][0])
        if (shown := view.get("shown")) is not None:
            texts = {label: text for text, label in self.labels.items()}
            shown = shown if isinstance(shown, Iterable) and not isinstance(shown, str) else [shown]
            if unknown := [label for label in shown if label not in texts and label not in self.labels]:
                raise InputError(f"There is no series {unknown[0]!r:.40} to be shown.")
            view["shown"] = [texts.get(label, label) for label in shown]
        if axis.dates and view.get("extend_to") is not None:
            view["extend_to"] = axis.parse(str(view["extend_to"]))
        if axis.dates and isinstance(view.get("zoom_x"), tuple | list):
            view["zoom_x"] = [end and axis.parse(str(end)) for end in view["zoom_x"]]
        return view

    def _subfits(self, study: Study, points: Points) -> Iterator[Subfit]:
        fitted, fit = self.fitted, study.fit
        norm, specification = fit.norms[0], fitted.specification
        is_joint = specification.shared and not isinstance(fitted, Result)
        together = _FittedTogether(specification, points, fit.window, given=fitted) if is_joint else None
        groups: list[str | None] = [*shown_series(study.view, points)] or [None]
        for group in groups:
            index = points.within(fit.window, group)
            named = fit, 0, norm, group, group or norm_label(fit, norm, study.family), index
            try:
                result = fitted if isinstance(fitted, Result) else fitted[self.labels[str(group)]]
            except InputError as error:
                yield Subfit(*named, "", problem=str(error), problem_kind=type(error))
                continue
            key, x = digest(points.key, group, specification, result.params), points.x[index]
            yield Subfit(*named, key, (result, *result.alternatives), (x.min(), x.max()), together=together)

    @property
    def _conversion(self) -> Conversion:
        return self.fitted.conversion if isinstance(self.fitted, Result) else self.fitted.rows.conversion

    @property
    def _ranges(self) -> Ranges | None:
        return self._conversion.ranges if isinstance(self.fitted, Result) else self.fitted.rows.ranges

    @lazy
    def _rows(self) -> tuple[Sample, Positions | None]:
        """The rows with y as it was given, and the position of each one's series if there are several."""
        if not isinstance(self.fitted, Result):
            rows = self.fitted.rows
            if rows.ranges is None:
                return rows.sample, np.arange(len(rows)).repeat(rows.sizes)
            codes = rows.codes[rows.complete]
            return rows.ranges.sample.take(codes >= 0), codes[codes >= 0]
        if self._ranges:
            return self._ranges.sample, None
        sample = self.fitted.sample
        return sample if sample.trials is None else replace(sample, y=(sample.y * sample.trials).round(8)), None

    @lazy
    def _names(self) -> dict[str, Any]:
        """The column or columns of the table for each role, by the study's field for it."""
        x, y, group = self._conversion.headings
        names = unique_names([*x, y, group, "sigma", "x_sigma", "trials"])
        roles = zip(["y", "group", "sigma", "x_sigma", "trials"], names[len(x) :], strict=True)
        return {"x": names[: len(x)], **dict(roles)}

    @property
    def _fit(self) -> GivenFit:
        specification = self.fitted.specification
        options, loss = specification.options, specification.loss
        options = options.checked([*options.start, *options.fixed, *options.bounds])
        setting = {loss.setting.name: loss.tuning} if loss.setting and loss.setting.name in Fit.model_fields else {}
        return GivenFit.check(
            setting
            | {
                "specification": specification,
                "model": specification.model.name[:4000],
                "linearize": specification.noise.logarithmic,
                "norms": [loss.key if loss.key in loss_kinds() else DEFAULT_NORM],
                "window": self._on_axis(self._ranges.x) if self._ranges else OPEN,
                "search": bool(options.search),
                "start": options.start,
                "fixed": options.fixed,
                "bounds": {name: open_ended(ends) for name, ends in options.bounds.items()},
                "shared": specification.shared,
            }
        )

    def _on_axis(self, ends: tuple[float, float]) -> Range:
        """Return a range of x as a study holds it."""
        calendar = self._conversion.calendars.get(next(iter(self._rows[0].predictors)))
        return open_ended(milliseconds(calendar.dates(np.array(ends))) if calendar else ends)
