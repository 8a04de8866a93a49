"""The part of a study that says how its results are shown, and what is asked of them."""

from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import Field, field_validator

from leastwise.fitting.inference.quantities import read_definitions
from leastwise.fitting.windows.choice import Varied
from leastwise.study.figure import FigureSettings
from leastwise.study.fit import MAX_FITS
from leastwise.study.record import OPEN, FrozenRecord, Key, Name, Range

MAX_LIST_LENGTH = 200_000
MAX_SHOWN = 24
MAX_COMPARED = 16
Method: TypeAlias = Literal["auto", "classical", "serial", "heteroscedastic", "profile", "bootstrap"]
BarKind: TypeAlias = Literal["se", "sd"]
"""What the error bar of a mean is."""
SPREADS: dict[BarKind, str] = {"se": "standard error", "sd": "standard deviation"}
SurfacePlot: TypeAlias = Literal["fitted", "contour", "3d"]
"""With two predictors: y against its fitted value, a contour map with the residuals, or the surface in 3D."""
METHODS: tuple[Method, ...] = get_args(Method)
BANDS = {"none": "None", "confidence": "Confidence", "prediction": "Prediction too"}
CODE_LANGUAGES = {"c": "C", "javascript": "JavaScript", "matlab": "MATLAB", "r": "R"}


class Sweep(FrozenRecord):
    """Asks for the active fit's answers on other windows."""

    vary: Varied = "start"
    of: Name = ""
    """The answer that is plotted, if not the likeliest one."""
    width: float | None = Field(None, gt=0, le=1e150)
    """The width of a moving window, if not the usual one. Among dates it is in the time unit."""


class CodeSettings(FrozenRecord):
    """How a curve is written as a function."""

    language: Literal["c", "javascript", "matlab", "r"] = "c"
    precision: Literal["double", "float"] = "double"
    """It is kept, but not used, while the language is not C."""
    name: Key = ""
    """The function's name, if not one made of the columns' names."""


class Eye(FrozenRecord):
    """Where a 3D plot is seen from, in widths of the plot."""

    x: float = Field(-0.85, ge=-1000, le=1000)
    y: float = Field(-1.65, ge=-1000, le=1000)
    z: float = Field(1.0, ge=-1000, le=1000)


class View(FrozenRecord):
    """How the results are shown, and what is asked of them."""

    active: int = Field(0, ge=0, lt=MAX_FITS)
    """The fit that the controls edit."""
    focus: Name = ""
    """The subfit whose uncertainty, checks and predictions are shown."""
    shown: tuple[Name, ...] = Field((), max_length=MAX_SHOWN)
    """The series that were picked to be drawn and given in full. Left to themselves, all are, or else the first few."""
    colours: dict[Name, Annotated[int, Field(ge=0, lt=MAX_SHOWN)]] = Field({}, max_length=MAX_SHOWN)
    """The colours that series keep while others come and go. Any other takes the first that is free."""
    log_x: bool = False
    log_y: bool = False
    reverse_x: bool = False
    """Whether x falls from left to right."""
    follow_window: bool | None = None
    """Whether the plot shows only the range of x that is fitted. Left to itself, it does when that is narrow."""
    slope: bool = False
    """Whether the curves' derivatives are listed, and drawn in place of the residuals."""
    surface: SurfacePlot = "fitted"
    eye: Eye = Eye()
    zoom_x: Range = OPEN
    zoom_y: Range = OPEN
    extend_to: float | None = None
    band: Literal["none", "confidence", "prediction"] = "none"
    level: float = Field(0.95, ge=0.5, le=0.9999)
    method: Method = "auto"
    """How intervals are found."""
    at_x: float | None = None
    at_y: float | None = None
    y_list: str = Field("", max_length=MAX_LIST_LENGTH)
    """The readings of unknowns, as they were pasted."""
    averaged: bool = True
    """Whether an unknown's readings are replicates, or each stands alone."""
    x_list: str = Field("", max_length=MAX_LIST_LENGTH)
    """The places at which y is wanted, as they were pasted."""
    derived: str = Field("", max_length=4000)
    """The named quantities, one on each line, as in `g = 4*pi^2/slope`."""
    sweep: Sweep | None = None
    code: CodeSettings = CodeSettings()
    differ: tuple[Name, ...] = Field((), max_length=MAX_COMPARED)
    """The parameters and quantities in which the series are compared. The empty name stands for the whole curve."""
    title: Name = ""
    x_label: Name = ""
    y_label: Name = ""
    figure: FigureSettings = FigureSettings()
    draw: Literal["values"] | BarKind | None = None
    """Whether replicates are drawn as values, or as means with these bars. Otherwise they are drawn as fitted."""

    @field_validator("derived")
    @classmethod
    def _few_enough(cls, derived: str) -> str:
        read_definitions(derived)
        return derived

    @property
    def definitions(self) -> list[str]:
        return self.derived.splitlines()

    @property
    def quantities(self) -> tuple[str, ...]:
        """The `definitions` without the empty lines."""
        return tuple(filter(str.strip, self.definitions))

    @property
    def prints_extrapolation(self) -> bool:
        """Whether the printed curves go beyond the fitted x. Unless told, they do if they were extended."""
        return self.extend_to is not None if self.figure.extrapolation is None else self.figure.extrapolation

    @property
    def has_questions(self) -> bool:
        return self.at_x is not None or self.at_y is not None or bool(self.derived.strip())
