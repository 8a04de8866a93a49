"""What the workbench carries from one request to the next that is no part of the study."""

from typing import Literal, TypeAlias

from pydantic import Field

from leastwise.components.context import Session
from leastwise.data.table import Reading
from leastwise.fitting.inference.parsimony import Standing
from leastwise.study.edits.defining import Layout
from leastwise.study.record import FrozenRecord, Key, Name

Tool: TypeAlias = Literal["part", "point", "lasso", "zoom", "stretch"]


class Upload(FrozenRecord):
    upload: Key
    name: Name


class Opening(Upload):
    """An upload, and how the person wants it read."""

    others: tuple[Upload, ...] = Field((), max_length=2000)
    """The files that came with it. Each becomes a series, and all are read in the same way."""
    reading: Reading = Reading()


class Unread(FrozenRecord):
    """An upload that could not be read, and why."""

    opening: Opening
    reason: str
    option: Name = ""
    """The option of reading that would settle it, if the file is ambiguous. The reason is then a question."""
    choices: tuple[tuple[str, str], ...] = ()


class Candidate(FrozenRecord):
    """A model that "find a model" has fitted."""

    standing: Standing
    e2: float | None
    sketch: tuple[float | None, ...] = Field(max_length=200)
    """Heights of its curve in the preview."""


class Ranking(FrozenRecord):
    key: Key = ""
    """Which points were fitted."""
    models: tuple[Name, ...] = Field((), max_length=100)
    tried: int = Field(0, ge=0)
    candidates: tuple[Candidate, ...] = Field((), max_length=100)

    @property
    def finished(self) -> bool:
        return self.tried >= len(self.models) > 0


class Editor(FrozenRecord):
    """The open editor of a computed column, or of the replicates."""

    replicates: bool = False
    layout: Layout = "replicates"
    """What columns side by side are to be, until there are some."""
    column: Name = ""
    """The computed column. While the study has none of this name, a new one is being typed."""
    axis: Literal["", "x", "y", "sigma", "x_sigma"] = ""
    """The chooser that a new column was asked for in."""


class Listing(FrozenRecord):
    """How the table of all series is being looked at."""

    batch: Key = ""
    """The name of the fit and norm that were picked, if not the active one."""
    view: Literal["table", "curves", "trend"] = "table"
    sort: Name = ""
    descending: bool = False
    search: Name = ""
    only_problems: bool = False
    page: int = Field(1, ge=1)
    opened: int | None = Field(None, ge=0, le=2**31)
    """The position of the series whose curve is open."""
    same_axes: bool = False
    plotted: Name = ""
    """The parameter that is plotted against the series."""
    stopped: Key = ""
    """The key of the batch whose fitting was stopped."""


class WorkbenchSession(Session):
    tab: Key | None = None
    enlarged: bool = False
    """Whether the answer has been given more room."""
    tool: Tool = "part"
    """The tool that was chosen. While the model has no parts to point at, that for points stands in for the first."""
    opened_part: int | None = Field(None, ge=0)
    """The peak or break whose details are open."""
    stretch: tuple[Key, Key] = ("", "")
    """The ends of a stretch of x that are being typed."""
    editor: Editor | None = None
    selected_filter: int = Field(0, ge=0)
    """The position of the filter that the controls edit."""
    series_search: Name = ""
    grid_page: int = Field(1, ge=1)
    drawn_source: Name = ""
    """The table whose points are on the plot."""
    drawn_zero: float | None = None
    """The x at which the plot draws 0, if its logarithmic axis has a break for that."""
    minima: dict[Name, dict[Name, float]] = {}
    settled: tuple[Key, ...] = ()
    """These two are the `Motion` that the next move takes over."""
    completed_answer: Key = ""
    """A digest of the answer without its intervals, while the page shows it with intervals that came later."""
    has_long_joint: bool = False
    """Whether a long joint fit has been made. Only the background process that made it has its result."""
    stopped_joint: Key = ""
    """The key of the joint fits that were stopped."""
    sliders: dict[Name, tuple[float, float, float]] = {}
    """The ends and step of each start value's slider."""
    shows_tables: bool = False
    """Whether the tables and the methods paragraph are open in the Export tab."""
    defining: bool = False
    """Whether the fields for named quantities are open, though there may be none yet."""
    shows_figure: bool = False
    """Whether the Export tab has the figure's settings open, and its preview in place of the plot."""
    unread: Unread | None = None
    ranking: Ranking = Ranking()
    listing: Listing = Listing()
