"""The figure of a fit that was made in Python."""

import warnings
from dataclasses import replace
from os import PathLike
from typing import Any

from leastwise.data.paths import as_path
from leastwise.errors import InputError
from leastwise.report.given import report_of
from leastwise.report.printing.files import save_figure
from leastwise.study.figure import FigureSettings
from leastwise.study.given import Fitted
from leastwise.study.view import View


def save_result_figure(fitted: Fitted, path: str | PathLike[str], settings: dict[str, Any]) -> None:
    """Save the figure, and warn of each note on it. `settings` has fields of the figure and of the view."""
    own = {name: value for name, value in settings.items() if name in FigureSettings.model_fields}
    view = {name: value for name, value in settings.items() if name not in own}
    if unknown := view.keys() - View.model_fields.keys():
        names = ", ".join([*FigureSettings.model_fields, "title", "x_label", "y_label", "band", "log_x", "log_y"])
        raise InputError(f"A figure has no setting “{min(unknown)}”. It has {names}.")
    report = report_of(fitted, **view)
    if (axis := report.run.points.x_axis).dates and "x_limits" in own:
        own["x_limits"] = [None if end is None else axis.parse(str(end)) for end in own["x_limits"]]
    for note in save_figure(replace(report, study=report.study.with_figure(**own)), as_path(path)):
        warnings.warn(note, stacklevel=3)
