"""The part of a study's view that says how its figure is printed."""

from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, field_validator

from leastwise.study.record import OPEN, FrozenRecord, Name, Range

LegendPlace: TypeAlias = Literal[
    "auto", "top-left", "top-right", "bottom-left", "bottom-right", "above", "right", "none"
]
WIDTHS = {"column": 85.0, "column-and-a-half": 120.0, "page": 175.0}
"""The usual widths of a journal's figures, in mm."""


class FigureSettings(FrozenRecord):
    """How the figure is printed. Each description is also the help of a flag."""

    plot: Literal["fit", "sweep", "trend"] = Field(
        "fit", description="the points and curves, the answer against the range of x, or a parameter against the series"
    )
    trend: Name = Field("", description="the parameter or quantity of the trend, if not the one that varies most")
    width: float = Field(WIDTHS["column"], ge=40, le=400, description=f"in mm, or one of {', '.join(WIDTHS)}")
    height: float | None = Field(None, ge=30, le=400, description="in mm, if not as tall as the content needs")
    dpi: int = Field(600, ge=72, le=1200, description="dots per inch of a PNG file")
    font_size: float = Field(8.0, ge=4, le=36, description="in points")
    marker: Literal["circle", "square", "triangle", "diamond", "none"] = Field(
        "circle", description="the shape of the points, or of those of the first series"
    )
    open_markers: bool = Field(False, description="hollow points; series are filled and hollow by turns")
    marker_size: float | None = Field(None, ge=0.5, le=20, description="in points, if not suited to their number")
    line_width: float | None = Field(
        None, ge=0.1, le=8, description="of the curves in points, if not suited to the font"
    )
    legend: LegendPlace = Field("auto", description="its place; auto is one where it covers nothing")
    legend_text: dict[Name, Name] = Field(
        {}, max_length=100, description="other words for an entry of the legend; none take it out"
    )
    x_limits: Range = Field(OPEN, description="the ends of the x axis; either may be empty")
    y_limits: Range = Field(OPEN, description="the ends of the y axis; either may be empty")
    x_title: Name = Field("", description="the title of the x axis of a sweep or a trend")
    y_title: Name = Field("", description="the title of the y axis of a sweep or a trend")
    residuals: bool = Field(False, description="the residuals beneath the plot")
    components: bool = Field(True, description="each peak and the baseline, or the breaks between pieces")
    unknowns: bool = Field(True, description="the unknowns, where they are read off the curve")
    extrapolation: bool | None = Field(
        None, description="curves beyond the fitted x; unless told, only if the curve was extended"
    )
    equation: bool = Field(False, description="each curve's equation and R² in the legend")
    grid: bool = Field(False, description="grid lines")
    black_and_white: bool = Field(False, description="no colours")

    def replace(self, **changes: Any) -> Self:
        """Return changed settings. Another plot has other axes, so it does not inherit their limits or titles."""
        if changes.get("plot", self.plot) != self.plot:
            changes = {"x_limits": OPEN, "y_limits": OPEN, "x_title": "", "y_title": ""} | changes
        return super().replace(**changes)

    @field_validator("width", mode="before")
    @classmethod
    def _named_width(cls, width: object) -> object:
        return WIDTHS.get(width, width) if isinstance(width, str) else width

    @field_validator("x_limits", "y_limits")
    @classmethod
    def _ends_are_in_order(cls, ends: Range) -> Range:
        low, high = ends
        if low is not None and high is not None and low >= high:
            raise ValueError("The lower limit must be less than the upper one")
        return ends
