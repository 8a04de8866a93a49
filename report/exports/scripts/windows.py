"""The script that fits every window of a sweep again."""

import numpy as np

from leastwise.fitting.fit import read_columns
from leastwise.fitting.windows.choice import Windows
from leastwise.report.exports.scripts.cases import Case, case_files, numbered
from leastwise.report.exports.scripts.model import free_parameters
from leastwise.report.report import Report
from leastwise.report.sections.windows import SweptCurve, WindowSweep
from leastwise.study.record import OPEN


def windows_files(report: Report) -> dict[str, bytes]:
    """Return a script and its two files for each swept curve that is a formula and shares no parameter."""
    if not (sweep := report.windows):
        return {}
    curves = [each for each in sweep.curves if _has_script(each)]
    files = (_files(sweep, each, stem) for each, stem in zip(curves, numbered("ranges", len(curves)), strict=True))
    return {name: content for each in files for name, content in each.items()}


def _has_script(curve: SweptCurve) -> bool:
    subfit, is_sound = curve.subfit, curve.swept.answers.problems == ""
    return bool(
        subfit.answers and not subfit.shared and subfit.result.specification.model.is_its_formula and is_sound.any()
    )


def _files(sweep: WindowSweep, curve: SweptCurve, stem: str) -> dict[str, bytes]:
    points, example, answers = sweep.run.points, curve.subfit.result, curve.swept.answers
    (sound,) = np.nonzero(answers.problems == "")
    windows = Windows(*(ends[sound] for ends in curve.swept.windows))
    index = np.arange(len(points.y))[points.within(OPEN, curve.subfit.group)]
    index = index[points.x[index].argsort(kind="stable")]
    # A row that no sound window holds may be one that the noise refuses.
    x = points.x[index]
    index = index[np.searchsorted(windows.low, x, "right") > np.searchsorted(windows.high, x)]
    spans = np.transpose(windows.spans(points.x[index])).tolist()
    starts = [[float(answers.numbers[name][0, at]) for name in free_parameters(example)] for at in sound]
    labels = [
        f"{points.x_axis.text(low, 17)} to {points.x_axis.text(high, 17)}" for low, high in zip(*windows, strict=True)
    ]
    cases = map(Case, labels, spans, answers.origins[sound], starts)
    return case_files(stem, "range", example, read_columns(example.specification, **points.columns(index))[0], cases)
