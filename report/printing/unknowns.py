"""The unknowns on a printed calibration curve."""

from collections.abc import Iterator

import numpy as np

from leastwise.errors import count
from leastwise.report.figures.parts import Trace, curve, markers
from leastwise.report.figures.scene import Scene
from leastwise.report.report import Report
from leastwise.report.theme import DOTTED, ORANGE, Pen, Theme

_MOST_GUIDED, _MOST_DRAWN = 8, 2000


def unknown_traces(report: Report, scene: Scene, notes: list[str]) -> Iterator[Trace]:
    """Yield a star where each unknown meets its curve, as it was measured, and for a few a line down to its x."""
    for number, each in enumerate(report.focused_groups):
        if not (found := each.read_off("unknowns")) or found.problem:
            continue
        table = found.table.dropna(subset=["x_measured", "y"])[:_MOST_DRAWN]
        x, y = scene.x.axis.positions(table["x_measured"]), table["y"].to_numpy(float)
        if unseen := min(len(found.table), _MOST_DRAWN) - int((scene.x.holds(x) & scene.y.holds(y)).sum()):
            of = f" of {each.label}" * (len(report.focused_groups) > 1)
            notes.append(f"The figure leaves out {count(unseen, 'unknown')}{of} that its axes do not reach.")
        pen = Pen(each.pen.colour if report.run.shown else ORANGE.colour, DOTTED)
        if len(table) <= _MOST_GUIDED:
            floor = scene.y.unscreen(2 * scene.y.low - scene.y.high)
            heights = np.column_stack(np.broadcast_arrays(y, floor, np.nan)).ravel()
            yield curve(scene.x.plotted(x.repeat(3)), heights, pen, Theme(), width=1.2, uid=f"guides{number}")
        yield markers(scene.x.plotted(x), y, pen.colour, Theme(), "Unknowns", 11, "star-open", uid=f"unknowns{number}")
