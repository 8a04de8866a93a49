"""The study that a table opens with."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from leastwise.data.suggest import suggest_columns
from leastwise.data.table import Table
from leastwise.study.fit import Fit
from leastwise.study.model import Binning, Change, Computed, Replicates, Source, Study
from leastwise.study.tables import load_source
from leastwise.study.view import View

CLEAN, OUTLIER, OUTLIER_ROW = "brunton-kutz", "brunton-kutz-outlier", 4

# Infrared, NMR and photoelectron spectra. A Raman shift has the unit of the first, but is drawn rising.
_DRAWN_FALLING = re.compile(r"^(?!.*raman).*(wave.?number|1/cm|cm\^?[-−⁻][1¹]|ppm|chemical.shift|binding.energy)", re.I)
_SPECTRUM_ROWS = 100
_THREE_NORMS = (Fit(norms=("1", "2", "inf")),)
_FITS = {
    CLEAN: _THREE_NORMS,
    OUTLIER: _THREE_NORMS,
    "falling-object": (Fit(model="y0 + v0*x - g*x^2/2"),),
    "noisy-parabola": (Fit(model="poly2"),),
    "aliased-sine": (Fit(model="a*sin(b*x) + c*x + d"),),
    "decay-counts": (Fit(model="decay"),),
    "lifetimes": (Fit(model="decay"),),
    "germination": (Fit(model="log-logit"),),
    "standard-curve": (Fit(model="dose-response"),),
    "spectrum": (Fit(model="peaks(auto, lorentzian)"),),
    "reaction": (Fit(model="A*exp(-k*x)"),),
    "treated-control": (Fit(model="dose-response", shared=("y0", "y1")),),
    "electricity": (Fit(model="segments(3)"),),
    "leak": (Fit(model="levels(auto)"),),
    "heart-rate": (Fit(model="spline"),),
    "yield": (Fit(model="poly2"),),
    "laser-spot": (Fit(model="gaussian2d"),),
    "thermistor": (Fit(model="within(0.05)"),),
    "fish": (Fit(model="power"),),
    "cooling": (Fit(model="decay", norms=("2", "robust")),),
    "world-population": tuple(
        Fit(model="exponential", linearize=True, window=(year, None), id=fit_id)
        for fit_id, year in enumerate([1700, 1900, 1980])
    ),
}
_VIEWS = {
    "standard-curve": View(log_x=True),
    "treated-control": View(log_x=True, differ=("EC50",)),
    "heart-rate": View(band="confidence", slope=True),
    "yield": View(surface="3d"),
    "laser-spot": View(surface="contour"),
    "pendulum": View(derived="g = 4*pi^2/slope"),
    "world-population": View(log_y=True, zoom_x=(1680, 2040)),
}
_PREPARATIONS: dict[str, dict[str, Any]] = {
    "pendulum": {
        "replicates": Replicates(name="time", columns=("Run 1", "Run 2", "Run 3", "Run 4")),
        "computed": [Computed(name="T2", formula="(time/10)^2")],
        "y": "T2",
    },
    "decay-counts": {"noise": "poisson"},
    "lifetimes": {"x": ["Lifetime"], "bins": Binning(width=0.5, edges=(0.5, 15)), "noise": "poisson"},
    "germination": {"noise": "binomial", "trials": "Sown"},
    "seedlings": {"where": [("Day", {"low": "4"}), ("Light", ("Window", "Lamp"))], "group": "Light"},
    "reaction": {"group": "Temperature"},
    "treated-control": {
        "replicates": Replicates(
            name="Response",
            columns=tuple(f"{name} {number}" for name in ("Control", "Treated") for number in (1, 2, 3)),
            series=("Control",) * 3 + ("Treated",) * 3,
            heading="Series",
        ),
        "y": "Response",
        "group": "Series",
    },
    "yield": {"x": ["Temperature", "Pressure"]},
    "laser-spot": {"x": ["Across", "Up"]},
    "fish": {"noise": "relative"},
}


def example_study(name: str = CLEAN) -> Study:
    source = Source.check({"key": name})
    x, y = load_source(source).frame.columns[:2]
    study = Study(source=source, x=(x,), y=y, fits=_FITS.get(name, (Fit(),)), view=_VIEWS.get(name, View()))
    return study.replace(**_PREPARATIONS.get(name, {}))


def with_outlier(study: Study, outlier: bool) -> Study:
    """Switch between the two Brunton–Kutz tables. A drag of that point would hide the switch, so it goes."""
    changes = [change for change in study.changes if change.row != OUTLIER_ROW]
    return study.replace(source=Source(key=OUTLIER if outlier else CLEAN), changes=changes)


def typed_study(columns: Mapping[str, Sequence[float]], name: str = "Typed data") -> Study:
    """Return a study that holds its few values itself, so that its link needs no stored table."""
    x, y, *_ = columns
    changes = tuple(
        Change(row=row, column=column, value=float(value))
        for column, values in columns.items()
        for row, value in enumerate(values, 1)
    )
    return Study(source=Source(kind="typed", name=name, columns=tuple(columns)), x=(x,), y=y, changes=changes)


def table_study(table: Table, source: Source) -> Study:
    """Return the study that a file opens with."""
    columns = suggest_columns(table)
    where = [columns.where] if columns.where else []
    view = View(reverse_x=is_drawn_falling(table, columns.x))
    return Study.check({"source": source, "x": (columns.x,), "y": columns.y, "where": where, "view": view})


def is_drawn_falling(table: Table, x: str) -> bool:
    """Return whether this is the x of a kind of spectrum that is drawn falling, and whether the file has it so too.

    The order of the rows alone says little: many instruments scan downwards, and many records put the newest first.
    """
    if len(table.frame) < _SPECTRUM_ROWS or table.kind(x) != "number" or not _DRAWN_FALLING.search(table.label(x)):
        return False
    return bool(table.frame[x].dropna().is_monotonic_decreasing)
