"""From a study and its table to results: the one function behind the page, the lessons and the command line."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.fit import fit_specified
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Index
from leastwise.fitting.specification import Specification
from leastwise.study.cache import digest, remember
from leastwise.study.fit import NORMS, Fit, Norm
from leastwise.study.joint import Together
from leastwise.study.labels import curve_labels, norm_label, window_label
from leastwise.study.model import Study
from leastwise.study.motion import Motion, keeps_up_jointly
from leastwise.study.preparing.means import check_means
from leastwise.study.preparing.points import Points, select_points
from leastwise.study.preparing.series import shown_series
from leastwise.study.record import Range
from leastwise.study.subfits import StudyRun, Subfit, subfit_name
from leastwise.study.tables import load_source
from leastwise.study.view import MAX_SHOWN

MAX_SUBFITS = 48


def run_study(study: Study, table: Table | None = None, motion: Motion | None = None) -> StudyRun:
    """Fit all that the study asks for. A fit that fails has a `problem`; unusable columns are refused.

    With a `motion`, slow fits take short cuts. Without it, every row is fitted and the run depends on the study alone.
    """
    table = load_source(study.source) if table is None else table
    check_means(study)
    points = select_points(study, table)
    groups: list[str | None] = [*shown_series(study.view, points)] or [None]
    wanted = [
        (position, norm, group)
        for position, fit in enumerate(study.fits)
        for norm in NORMS
        if norm in fit.norms
        for group in groups
    ]
    if len(wanted) > MAX_SUBFITS:
        remedy = "Switch some methods off" + ", or show fewer series" * (len(groups) > 1)
        raise InputError(f"That makes {len(wanted)} curves, and {MAX_SUBFITS} is the most. {remedy}.")
    labels = curve_labels(study, points.x_axis)
    together = cache(partial(_together, study, points, groups, motion))
    subfits = (_subfit(study, points, *each, labels[each[:2]], motion, together) for each in wanted)
    return StudyRun(study, table, points, tuple(subfits))


def specify_subfit(study: Study, points: Points, fit: Fit, norm: Norm) -> Specification:
    return Specification(
        model=fit.resolved,
        loss=fit.loss(norm),
        noise=Noise(absolute=study.absolute_sigma, logarithmic=fit.linearize, family=study.family),
        options=ParameterOptions(start=fit.start, fixed=fit.fixed, bounds=fit.bounds, search=fit.search),
        shared=() if points.groups is None else fit.shares,
        bin_width=points.bin_width,
        time_unit=study.time_unit,
        time_origin=points.time_origin,
        x_units=points.x_units,
        y_unit=points.y_axis.unit,
    )


def long_joint_fits(study: Study) -> list[Together]:
    """Return the study's joint fits that may take longer than a redraw can wait. It fits nothing."""
    if study.group is None or not any(fit.shares for fit in study.fits):
        return []
    points = select_points(study, load_source(study.source))
    assert points.series is not None
    are_many = len(points.series) > MAX_SHOWN

    def is_long(specification: Specification) -> bool:
        searches = not (specification.model.direct and specification.loss.quadratic)
        return (are_many and searches) or not keeps_up_jointly(specification, len(points.y))

    sharing = ((fit, norm) for fit in study.fits if fit.shares for norm in fit.norms)
    joint = (Together(specify_subfit(study, points, fit, norm), points, fit.window) for fit, norm in sharing)
    return [each for each in joint if is_long(each.specification)]


def _together(
    study: Study, points: Points, shown: Sequence[str | None], motion: Motion | None, position: int, norm: Norm
) -> Together | None:
    """Return the joint fit of all series, or None while a control moves faster than that could be made."""
    if motion and not motion.joins:
        return None
    fit = study.fits[position]
    specification = specify_subfit(study, points, fit, norm)
    if motion is None or any(digest(points.key, fit.window, each, specification) in motion.settled for each in shown):
        return Together(specification, points, fit.window)
    names = {label: subfit_name(fit, norm, label) for label in shown if label is not None}
    follow = {label: motion.minima[name] for label, name in names.items() if name in motion.minima}
    assert points.series is not None
    if follow and (len(shown) < len(points.series) or not keeps_up_jointly(specification, len(points.y))):
        return None
    return Together(specification, points, fit.window, follow=follow if follow and fit.search else None)


def _subfit(
    study: Study,
    points: Points,
    position: int,
    norm: Norm,
    group: str | None,
    label: str,
    motion: Motion | None,
    together: Callable[[int, Norm], Together | None],
) -> Subfit:
    fit = study.fits[position]
    label = ", ".join(filter(None, [group, label])) or norm_label(fit, norm, study.family)
    index = points.within(fit.window, group)
    subfit, size = partial(Subfit, fit, position, norm, group, label, index), len(points.y[index])
    key, provisional = "", False
    try:
        if not size:
            raise InputError(_why_empty(points, fit.window, group))
        complete = specify_subfit(study, points, fit, norm)
        key = digest(points.key, fit.window, group, complete)
        if complete.shared and (joint := together(position, norm)):
            provisional, x = joint.follow is not None, points.x[index]
            key, extent = digest(key, joint.key) if provisional else key, (float(x.min()), float(x.max()))
            return subfit(key, (joint.fits[group],), extent, provisional=provisional, together=joint)
        if motion and key not in motion.settled:
            quicker, step = motion.short_cut(subfit_name(fit, norm, group), complete, size)
            if provisional := (quicker, step) != (complete, 1):
                return subfit(digest(key, quicker, step), *_solve(quicker, points, index, step), provisional=True)
        solve, nbytes = partial(_solve, complete, points, index), size * 8 * (len(study.x) + 3)
        return subfit(key, *remember(key, solve, nbytes, passing=motion is not None))
    except InputError as error:
        return subfit(key, problem=str(error), problem_kind=type(error), provisional=provisional)


def _solve(
    specification: Specification, points: Points, index: Index, step: int = 1
) -> tuple[tuple[Result, ...], tuple[float, float]]:
    """Return the answers for every `step`-th of these points, and the least and greatest x of them all."""
    fitted = index if step == 1 else np.arange(len(points.y))[index][::step]
    best, x = fit_specified(specification, **points.columns(fitted)), points.x[index]
    ends = (x[0], x[-1]) if points.ascending else (x.min(), x.max())
    return (best, *best.alternatives), (float(ends[0]), float(ends[1]))


def _why_empty(points: Points, window: Range, group: str | None) -> str:
    own = slice(None) if group is None else points.of_series(group)
    if not len(x := points.x[own]):
        return "This series has no row with all its numbers."
    if not points.kept[own].any():
        return "Every point is left out. Bring some back, or reset."
    axis = points.x_axis
    return (
        f"No points to fit lie in the range of x ({window_label(axis, window)}). "
        f"x runs from {axis.text(x.min(), 9)} to {axis.text(x.max(), 9)}."
    )
