"""The study: all that a person sets up, as one small immutable value.

Studies arrive in links and files, so every field is bounded. They are also what people keep:
a change to a field's name, meaning or default needs a new `version` and a migration (migrations.py).
"""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from leastwise.data.table import Reading
from leastwise.fitting.binning import MAX_BINS
from leastwise.fitting.losses.families import COUNTS, FAMILIES, SCATTERS, Family
from leastwise.study.exercise import MAX_NOTES_LENGTH, Exercise
from leastwise.study.fit import DEFAULT_NORM, MAX_FITS, Fit
from leastwise.study.record import OPEN, FrozenRecord, Key, Name, Range, Row
from leastwise.study.view import MAX_SHOWN, BarKind, View

FORMAT_VERSION = 2
MAX_MARKED_ROWS = 20_000
MAX_CHANGES = 5_000
MAX_READINGS = 5_000
MAX_CORNERS = 200
MAX_TYPED_COLUMNS = 20
MAX_COMPUTED_COLUMNS = 20
MAX_REPLICATES = 50
MAX_Y_COLUMNS = 2_000
MAX_FILTERS = 10
MAX_STRETCHES = 50
MAX_UNIT_LENGTH = 60
NOISES = (*SCATTERS, *COUNTS)
"""What y can be: "even" scatter, or the key of a family."""

Trials: TypeAlias = Name | Annotated[float, Field(ge=1, le=1e15)] | None
TimeUnit: TypeAlias = Literal["second", "minute", "hour", "day", "week", "year"]
EmptyRows: TypeAlias = Literal["auto", "unknown", "missing"]
Sigma: TypeAlias = Name | Annotated[float, Field(gt=0)] | None
TIME_UNITS: tuple[TimeUnit, ...] = get_args(TimeUnit)


class Source(FrozenRecord):
    """Which table: a built-in example, one in the store, or one typed cell by cell."""

    kind: Literal["example", "stored", "typed"] = "example"
    key: Key = ""
    name: Name = ""
    fingerprint: Key = ""
    """Tells whether a file that is added again holds the same table."""
    upload: Key = ""
    """The stored file that the table was read from, for reading it another way."""
    reading: Reading = Reading()
    """The guesses about that file which the person overrode."""
    columns: tuple[Name, ...] = Field((), max_length=MAX_TYPED_COLUMNS)
    """The columns of a typed table."""


class Change(FrozenRecord):
    """A cell that was typed over, or moved by dragging its point. Dates are milliseconds since 1970."""

    row: Row
    column: Name
    value: float | Name | None


class Computed(FrozenRecord):
    """A column that is worked out from others. One that was given no name goes by its formula."""

    name: Name
    formula: Name


class Replicates(FrozenRecord):
    """Columns side by side. Under their name they are a column with several values a row.

    They hold repeats of one measurement, or several series, each of which may have such repeats.
    """

    name: Name = Field(min_length=1)
    columns: tuple[Name, ...] = Field(min_length=2, max_length=MAX_Y_COLUMNS)
    series: tuple[Name, ...] = Field((), max_length=MAX_Y_COLUMNS)
    """The series that each column belongs to, unless they are all repeats of one."""
    heading: Name = ""
    """The name of the column of series that appears when the columns are stacked. It is the study's `group` then."""
    split_by: Name | None = None
    """A column by whose values each series is divided further."""
    x_columns: tuple[Name, ...] = Field((), max_length=MAX_Y_COLUMNS)
    """The x that goes with each column, if they do not all have the same."""
    x_name: Name = ""
    """The name under which those are a column too."""

    @model_validator(mode="after")
    def _each_column_has_a_series(self) -> Self:
        if self.series and (len(self.series) != len(self.columns) or not self.heading):
            raise ValueError("series need a heading, and one name for each column")
        if len(self.x_columns) != len(self.columns) * bool(self.x_name):
            raise ValueError("columns of x need a name, and one of them for each column")
        return self

    @property
    def members(self) -> dict[str, tuple[str, ...]]:
        """The columns that stand side by side, under the name that they have together."""
        return {self.name: self.columns} | ({self.x_name: self.x_columns} if self.x_name else {})

    @property
    def has_repeats(self) -> bool:
        return len(set(self.series)) < len(self.columns)


class Between(FrozenRecord):
    """A range of numbers or dates, with its ends as they were typed. It includes them, and an empty one is open."""

    low: Key = ""
    high: Key = ""


Condition: TypeAlias = Name | Annotated[tuple[Name, ...], Field(max_length=500)] | Between
"""What a filter asks of one column: a value, any of several, or a range."""
Filter: TypeAlias = Annotated[tuple[tuple[Name, Condition], ...], Field(max_length=MAX_FILTERS)]


class Region(FrozenRecord):
    """A lasso around more points than a link could list. It holds only the rows that the plot had at the time."""

    x: Name
    y: Name
    corners: tuple[tuple[float, float], ...] = Field(min_length=3, max_length=MAX_CORNERS)
    log: tuple[bool, bool] = (False, False)
    """Which axes were logarithmic, since the lasso's edges were straight on the screen."""
    leave_out: bool = True
    where: Filter = ()
    """The filter that was in force."""
    trials: Trials = None
    """What y was divided by on the plot."""
    filled: tuple[Name, ...] = Field((), max_length=2)
    """The columns of error bars that were in use, since a row with a gap in one was not drawn."""
    group: Name | None = None
    """The column of groups, for the same reason."""
    shown: tuple[Name, ...] = Field((), max_length=MAX_SHOWN)
    """The series that were on the plot, if some were not."""
    last_row: Row | None = None
    """Rows below this one came with a later, longer file."""

    @property
    def columns(self) -> list[str]:
        """Every column whose values decide which rows it holds."""
        names = self.x, self.y, self.trials, self.group, *self.filled, *dict(self.where)
        return [name for name in names if isinstance(name, str)]


class Binning(FrozenRecord):
    """How events are counted in bins. What is None is chosen to suit them."""

    count: int | None = Field(None, ge=1, le=MAX_BINS)
    width: float | None = Field(None, gt=0)
    """It outranks the `count`."""
    edges: Range = OPEN
    """The two outer edges."""
    left_out: tuple[float, ...] = Field((), max_length=MAX_BINS)
    """The bins that hold these x are not fitted."""


class Study(FrozenRecord):
    """A table, its columns and rows, the fits, and the view. A date is held as milliseconds since 1970."""

    stored_as: ClassVar[str] = "study"

    version: Literal[2] = 2
    source: Source
    x: tuple[Name, ...] = Field(min_length=1, max_length=50)
    y: Name
    sigma: Sigma = None
    x_sigma: Sigma = None
    absolute_sigma: bool = True
    noise: Key = "even"
    """What y is: measurements whose scatter is even or grows with the curve, counts, or k of n."""
    trials: Trials = None
    """The n of k of n, as a column or one number. It is kept, but not used, while y is anything else."""
    time_unit: TimeUnit = "day"
    where: Filter = ()
    group: Name | None = None
    empty_x: EmptyRows = "auto"
    """What a row with a y and no x is. Left to itself, it is an unknown if it stands below the standards."""
    stretches: tuple[Range, ...] = Field((), max_length=MAX_STRETCHES)
    """The stretches of the first x that no fit takes. Each includes its ends, and an end that is None is open."""
    regions: tuple[Region, ...] = Field((), max_length=50)
    excluded: tuple[Row, ...] = Field((), max_length=MAX_MARKED_ROWS)
    included: tuple[Row, ...] = Field((), max_length=MAX_MARKED_ROWS)
    """Rows that stay in, though a region holds them."""
    changes: tuple[Change, ...] = Field((), max_length=MAX_CHANGES)
    computed: tuple[Computed, ...] = Field((), max_length=MAX_COMPUTED_COLUMNS)
    input_errors: dict[Name, Name | Annotated[float, Field(gt=0)]] = Field({}, max_length=200)
    """The standard deviations of columns, each a column or a constant, for computed columns to carry through."""
    units: dict[Name, Annotated[str, Field(max_length=MAX_UNIT_LENGTH)]] = Field({}, max_length=200)
    """The units that were typed for columns, in place of those that were read or that follow from a formula."""
    replicates: Replicates | None = None
    means: BarKind | None = None
    """If this is given, the means of replicates are fitted, with these error bars."""
    bins: Binning | None = None
    """If this is given, x holds events, and their counts in bins are fitted in place of y."""
    marked_values: tuple[tuple[Row, Name, bool], ...] = Field((), max_length=MAX_MARKED_ROWS)
    """Single values of replicates, by row and column, each with whether it stays in whatever its row does."""
    fits: tuple[Fit, ...] = Field((Fit(),), min_length=1, max_length=MAX_FITS)
    view: View = View()
    notes: str = Field("", max_length=MAX_NOTES_LENGTH)
    """What the author says of the study, in Markdown with mathematics. Its title is that of the view."""
    exercise: Exercise = Exercise()

    @field_validator("noise")
    @classmethod
    def _noise_is_known(cls, noise: str) -> str:
        if noise not in NOISES:
            raise ValueError(f"it must be one of {', '.join(NOISES)}")
        return noise

    @field_validator("fits")
    @classmethod
    def _counts_have_one_loss(cls, fits: tuple[Fit, ...], known: ValidationInfo) -> tuple[Fit, ...]:
        """The likelihood of counts takes the place of the norms, under the key of least squares."""
        return tuple(fit.replace(norms=[DEFAULT_NORM]) for fit in fits) if known.data.get("noise") in COUNTS else fits

    @model_validator(mode="after")
    def _active_fit_exists(self) -> Self:
        if self.view.active >= len(self.fits):
            raise ValueError("the active fit does not exist")
        return self

    @property
    def fit(self) -> Fit:
        """The fit that the controls edit."""
        return self.fits[self.view.active]

    @property
    def y_name(self) -> str:
        """What is fitted, as a heading."""
        return "count" if self.bins else self.y

    @property
    def series_columns(self) -> Replicates | None:
        """The columns side by side, if they are the series that are fitted."""
        columns = self.replicates
        return columns if columns and columns.series and columns.heading == self.group else None

    @property
    def grouping_column(self) -> str | None:
        """The column of the table whose values make series, alone or together with several y columns."""
        return self.series_columns.split_by if self.series_columns else self.group

    @property
    def family(self) -> Family | None:
        return FAMILIES.get(self.noise)

    @property
    def is_counted(self) -> bool:
        return self.noise in COUNTS

    @property
    def counted_trials(self) -> Trials:
        """The `trials`, if y is k of n."""
        return self.trials if self.family and self.family.has_trials else None

    @property
    def error_columns(self) -> list[str]:
        """The columns that say how sure a point is: its error bars on y and on x, or its number of trials."""
        return [name for name in (self.sigma, self.x_sigma, self.counted_trials) if isinstance(name, str)]

    @property
    def formulas(self) -> dict[str, str]:
        return {each.name: each.formula for each in self.computed}

    @property
    def defined_columns(self) -> list[str]:
        """The names that the study adds to its table: those of its replicates, and of its computed columns."""
        together = self.replicates
        stacked = [together.name, *filter(None, [together.x_name])] if together else []
        return [*stacked, *(each.name for each in self.computed)]

    @property
    def unnamed_columns(self) -> list[str]:
        return [each.name for each in self.computed if each.name.split() == each.formula.split()]

    def with_fit(self, **changes: Any) -> Self:
        fits = list(self.fits)
        fits[self.view.active] = self.fit.replace(**changes)
        return self.replace(fits=fits)

    def with_view(self, **changes: Any) -> Self:
        return self.replace(view=self.view.replace(**changes))

    def with_figure(self, **changes: Any) -> Self:
        return self.with_view(figure=self.view.figure.replace(**changes))
