"""Leastwise: curve fitting that is exact in any norm and needs no start values."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from leastwise.fitting.extensions import Displayed, FitExtensions, ResultExtensions

if TYPE_CHECKING:
    from leastwise.data.reading.read import read_table as read_table
    from leastwise.data.reading.several import read_tables as read_tables
    from leastwise.data.table import Table as Table
    from leastwise.errors import InputError as InputError
    from leastwise.fitting.fit import find_model as find_model
    from leastwise.fitting.fit import fit as fit
    from leastwise.fitting.groups.fit import fit_groups as fit_groups
    from leastwise.fitting.groups.result import GroupedResult as GroupedResult
    from leastwise.fitting.groups.workers import cluster as cluster
    from leastwise.fitting.histogram import histogram as histogram
    from leastwise.fitting.inference.backtest import backtest as backtest
    from leastwise.fitting.inference.checks import check as check
    from leastwise.fitting.inference.comparison import compare as compare
    from leastwise.fitting.inference.sweep import degree_sweep as degree_sweep
    from leastwise.fitting.inference.uncertainty import chi_square as chi_square
    from leastwise.fitting.inference.uncertainty import uncertainty as uncertainty
    from leastwise.fitting.inference.unknowns import predictions as predictions
    from leastwise.fitting.inference.unknowns import unknowns as unknowns
    from leastwise.fitting.result import Result as Result
    from leastwise.fitting.windows.sweep import window_sweep as window_sweep
    from leastwise.notebook.explore import explore as explore
    from leastwise.report.exports.code.function import code as code
    from leastwise.report.exports.equations import equation_as as equation_as
    from leastwise.report.exports.scripts.fit import script as script
    from leastwise.study.edits.filtering import filter_table as filter_table
    from leastwise.study.frames import add_columns as add_columns
    from leastwise.study.frames import replicates as replicates
    from leastwise.study.frames import series as series
    from leastwise.teaching import exercise as exercise

# Each is imported on first use, so that a fit does not wait for pandas.
_MODULES = {
    "GroupedResult": "fitting.groups.result",
    "InputError": "errors",
    "Result": "fitting.result",
    "Table": "data.table",
    "add_columns": "study.frames",
    "backtest": "fitting.inference.backtest",
    "check": "fitting.inference.checks",
    "chi_square": "fitting.inference.uncertainty",
    "cluster": "fitting.groups.workers",
    "code": "report.exports.code.function",
    "compare": "fitting.inference.comparison",
    "degree_sweep": "fitting.inference.sweep",
    "equation_as": "report.exports.equations",
    "exercise": "teaching",
    "explore": "notebook.explore",
    "filter_table": "study.edits.filtering",
    "find_model": "fitting.fit",
    "fit": "fitting.fit",
    "fit_groups": "fitting.groups.fit",
    "histogram": "fitting.histogram",
    "predictions": "fitting.inference.unknowns",
    "read_table": "data.reading.read",
    "read_tables": "data.reading.several",
    "replicates": "study.frames",
    "script": "report.exports.scripts.fit",
    "series": "study.frames",
    "uncertainty": "fitting.inference.uncertainty",
    "unknowns": "fitting.inference.unknowns",
    "window_sweep": "fitting.windows.sweep",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'leastwise' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"leastwise.{_MODULES[name]}"), name))


def __dir__() -> list[str]:
    return __all__


def _method(base: type, kind: Callable[[Any], Any] = lambda function: function) -> Callable[[Any], None]:
    """Add a function to one of the bases of results, under its name without the first underscore."""

    def add(function: Any) -> None:
        function.__name__ = function.__qualname__ = function.__name__[1:]
        setattr(base, function.__name__, kind(function))

    return add


def _describe(result: "Result") -> str:
    from leastwise.fitting.inference.description import describe

    return describe(result)


ResultExtensions.__str__ = _describe  # type: ignore[assignment, method-assign]


@_method(ResultExtensions, property)
def _table(result: "Result") -> Any:
    """A DataFrame with a row for each parameter and each named quantity: `value`, `stderr`, `kind` and `meaning`."""
    from leastwise.fitting.inference.summary import result_table

    return result_table(result)


@_method(ResultExtensions, property)
def _components(result: "Result") -> Any:
    """A DataFrame with a row for each peak or piece, from left to right. Each quantity has its `NAME_stderr`.

    Pieces also have `NAME_low` and `NAME_high`, the ends of the 95% interval that `uncertainty` gives.
    """
    from leastwise.fitting.inference.components_table import components_table

    return components_table(result)


@_method(ResultExtensions)
def _component_curves(result: "Result", x: Any) -> Any:
    """Return a DataFrame of the curves that add up to the fitted one, such as each peak and the baseline, at x."""
    import pandas as pd

    from leastwise.fitting.inference.components import component_curves

    return pd.DataFrame(component_curves(result, x))


@_method(FitExtensions)
def _save_figure(fitted: "Result | GroupedResult", path: str | PathLike[str], **settings: Any) -> None:
    """Save a figure for print as .pdf, .svg, .png or .html, by the path's ending.

    It is one column wide unless told otherwise, as in `width=120, band="confidence", black_and_white=True`.
    """
    from leastwise.report.printing.results import save_result_figure

    save_result_figure(fitted, path, settings)


@_method(FitExtensions, property)
def _methods(fitted: "Result | GroupedResult") -> str:
    """How the fit and its 95% intervals were got, as a paragraph to paste into a paper."""
    from leastwise.report.given import report_of

    return report_of(fitted).methods


@_method(FitExtensions)
def _to_latex(fitted: "Result | GroupedResult", **view: Any) -> str:
    """Return the equation, the tables and the methods paragraph as LaTeX. `view` has options such as `level=0.9`."""
    from leastwise.report.exports.shown_tables import as_latex
    from leastwise.report.given import report_of

    return as_latex(report_of(fitted, **view))


@_method(FitExtensions)
def _save_report(fitted: "Result | GroupedResult", path: str | PathLike[str], **view: Any) -> None:
    """Save the report as one HTML file. `view` has options such as `title="Growth"` and `band="confidence"`."""
    from leastwise.data.paths import as_path
    from leastwise.data.storage.saving import save_file
    from leastwise.report.exports.registry import export
    from leastwise.report.given import report_of

    save_file(as_path(path), export(report_of(fitted, **view), "report")[1])


@_method(FitExtensions)
def _plot(fitted: "Result | GroupedResult", **view: Any) -> Any:
    """Return the points, the curves and their residuals as a plotly Figure.

    Args:
        view: Such as `band="confidence"` or `"prediction"`, `level`, `log_x`, `log_y`, `extend_to`, `title`,
            `x_label`, `y_label` and `dark`; and of many series, the labels of those to be `shown`.
    """
    from leastwise.notebook.plots import plot

    return plot(fitted, **view)


@_method(Displayed)
def __repr_html_(value: Displayed) -> str | None:
    from leastwise.notebook.display import as_html

    return as_html(value)
