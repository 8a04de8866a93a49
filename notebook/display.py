"""What Leastwise returns, as HTML for a notebook's cell. It has no script, and takes its colours from the notebook."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, singledispatch
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from leastwise.errors import InputError, count, name_rows
from leastwise.fitting.fit import Ranking
from leastwise.fitting.groups.difference import Difference
from leastwise.fitting.groups.result import GroupedResult
from leastwise.fitting.histogram import Histogram
from leastwise.fitting.inference.backtest import Backtest
from leastwise.fitting.inference.checks import Checks
from leastwise.fitting.inference.comparison import Scores
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.inference.sweep import DegreeSweep
from leastwise.fitting.inference.uncertainty import Uncertainty
from leastwise.fitting.severity import Caution
from leastwise.report.given import report_of
from leastwise.report.markup import render
from leastwise.report.numbers import show, show_interval, show_share, show_to, show_with_error
from leastwise.report.sections.differences import Comparison

MOST_SIDE_BY_SIDE, MOST_LISTED = 4, 20
_BEST = Markup('<span class="best">{}</span>')


def as_html(value: Any) -> str | None:
    """Return a value's HTML, or None if it has none, and the notebook is to show its text."""
    try:
        body = _body(value)
    except InputError:  # It is beyond what a study can hold, as a design matrix with 100 columns is.
        return None
    # The page's buttons copy numbers and tables, which takes its scripts. Users' text is escaped, so it cannot match.
    body = re.sub(r'(?s)<(\w+) class="copy-table".*?</\1>', "", body)
    body = re.sub(
        r' (?:data-[\w-]+="[^"]*"|title="Click[^"]*")(?=[^<>]*>)', "", re.sub(r"(</?)button", r"\1span", body)
    )
    # Those two classes keep a notebook from reading the text between two dollars as mathematics.
    return f'<div class="leastwise tex2jax_ignore mathjax_ignore"><style>{_styles()}</style>{body}</div>'


@cache
def _styles() -> str:
    """Return the report's styles, nested so that they reach nothing else in the notebook."""
    assets = files("leastwise.report") / "assets"
    rules = "".join((assets / name).read_text("utf-8") for name in ("report.css", "notebook.css"))
    return f".leastwise.leastwise {{{' '.join(re.sub(r'(?s)/[*].*?[*]/', '', rules).split())}}}"


def _listing(
    title: str, columns: Sequence[str] = (), rows: Iterable[Sequence[Any]] = (), notes: Iterable[Any] = ()
) -> str:
    said = [note for note in dict.fromkeys(notes) if note]
    return render("notebook-listing", title=title, columns=columns, rows=list(rows), said=said)


@singledispatch
def _body(value: Any) -> str:
    """Return the HTML of a result or a grouped result. Each other kind of value has its function below."""
    is_long = isinstance(value, GroupedResult) and len(value) > MOST_SIDE_BY_SIDE
    return render("notebook-fit", report=report_of(value), is_long=is_long, most=MOST_LISTED)


@_body.register
def _intervals(found: Uncertainty) -> str:
    table = found.table.astype(object).where(lambda cells: cells.notna(), None)
    rows = (
        [
            f"{name} ({row['unit']})" if row.get("unit") else name,
            show_with_error(row["value"], row["stderr"]),
            "–"
            if row["low"] is None and row["high"] is None
            else show_interval(row["low"], row["high"], row["stderr"]),
        ]
        for name, row in table.to_dict("index").items()
    )
    columns = "", "Value ± std. error", f"{100 * found.level:g}% interval"
    title = "No intervals" if found.reason else f"Intervals ({found.method})"
    return _listing(title, columns, rows, [found.reason and Caution(found.reason), found.why])


@_body.register
def _checks(checks: Checks) -> str:
    said = [Caution(remark.text) for remark in checks.remarks]
    said += [Caution(f"Possible outliers: {name_rows(checks.outliers)}.")] if checks.outliers else []
    options = [
        f"{each.label}: {', '.join(f'{name}={value!r}' for name, value in each.options.items())}"
        for each in checks.remedies
        if each.options
    ]
    return _listing("Checks of the residuals", notes=[*said, *options] or ["They show no pattern, and no outlier."])


@_body.register
def _difference(found: Difference) -> str:
    comparison = Comparison(", ".join(found.names), "", "", found)
    return render("notebook-difference", comparison=comparison)


@_body.register
def _scores(scores: Scores) -> str:
    def marked(value: float | None, is_best: bool) -> str:
        return _BEST.format(show(value)) if is_best else show(value)

    rows = (
        [
            name,
            marked(it.aicc, it.best),
            show(it.delta_aicc),
            marked(it.bic, it.best_bic),
            marked(it.cv_error, it.best_cv),
        ]
        for name, it in zip(scores.names, scores, strict=True)
    )
    notes = [f"{name}: {it.reason}" for name, it in zip(scores.names, scores, strict=True) if it.reason]
    columns = "Fit", "AICc", "ΔAICc", "BIC", "Error on left-out rows"
    return _listing("Fits compared; lower is better", columns, rows, notes)


@_body.register
def _ranking(ranking: Ranking) -> str:
    rows = (
        [
            f"[{place}] {each.model}",
            len(each.params),
            show(aicc(each)),
            show(each.metrics["e2"]),
            show_share(each.metrics["r2"]),
        ]
        for place, each in enumerate(ranking[:MOST_LISTED])
    )
    note = "The first is the simplest that no other beats by more than chance. The rest follow by AICc."
    columns = "Model", "Parameters", "AICc", "RMS error", "R²"
    return _listing(f"{count(len(ranking), 'model')} tried", columns, rows, [note])


@_body.register
def _backtest(found: Backtest) -> str:
    rows = [
        [f"Up to {show_to(fold.cutoff, None)}", fold.trained, show(fold.error), show(fold.naive_error)]
        for fold in found.folds
    ]
    columns = "Fitted", "Rows", "RMS error of the forecast", "Of repeating the last y"
    return _listing("Backtest", columns, [*rows, ["All", "", show(found.error), show(found.naive_error)]])


@_body.register
def _degrees(sweep: DegreeSweep) -> str:
    rows = (
        [degree, show(fitted), _BEST.format(show(left_out)) if degree == sweep.best else show(left_out)]
        for degree, fitted, left_out in zip(sweep.degrees, sweep.training, sweep.leave_one_out, strict=True)
    )
    return _listing(f"Degree {sweep.best} predicts best", ("Degree", "RMS error", "On left-out rows"), rows)


@_body.register
def _histogram(found: Histogram) -> str:
    size = f"{count(int(found.counts.sum()), 'event')} in {count(len(found.counts), 'bin')}"
    return _listing(f"{size}, from {show(found.edges[0])} to {show(found.edges[-1])}", notes=found.notes)
