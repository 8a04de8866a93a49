"""The plot of an exercise: the points, a student's own curve, and the fit once it may be seen."""

from dataclasses import replace

from leastwise.fitting.result import Result
from leastwise.report.figures.curves import Bands, trace_function
from leastwise.report.figures.parts import Figure, curve
from leastwise.report.figures.residuals import residual_traces
from leastwise.report.figures.scene import study_scene
from leastwise.report.figures.study import study_figure
from leastwise.report.theme import Pen, Theme
from leastwise.study.record import limits
from leastwise.study.subfits import StudyRun

YOURS = "Your curve"


def your_pen(theme: Theme) -> Pen:
    """Return a pen that no fit has."""
    return Pen("#ff8ae2" if theme.dark else "#b0179b", (11, 4))


def exercise_figure(run: StudyRun, theme: Theme, *, hidden: bool, yours: Result | None, bands: Bands) -> Figure:
    """A hidden fit is taken out before anything is drawn, so that not even the axes depend on it."""
    shown = replace(run, subfits=()) if hidden else run
    figure = study_figure(shown, theme, bands={} if hidden else bands)
    if yours is None or run.focus is None:
        return figure
    scene, pen = study_scene(shown), your_pen(theme)
    drawn = trace_function(lambda x: yours.predict(run.points.x_axis.values(x)), *limits(run.focus.fit.window), scene)
    own = replace(run, subfits=(replace(run.focus, answers=(yours,)),))
    (residuals, *_), scale = residual_traces(own, scene, theme)
    marker = residuals["marker"] | {"color": pen.colour, "symbol": "diamond"}
    residuals = {key: each for key, each in residuals.items() if key != "error_y"} | {"marker": marker, "uid": "misses"}
    lower = figure["layout"]["yaxis2"]
    reach = scale.high if hidden else max(scale.high, lower["range"][1])
    lower |= {"range": [-reach, reach], "title": scale.layout(theme)["title"]}
    # Students steer by the residuals, so those get more room than in the workbench.
    lower["domain"], figure["layout"]["yaxis"]["domain"] = [0, 0.23], [0.29, 1]
    figure["data"] += [curve(*drawn, pen, theme, YOURS, width=3, uid="yours"), residuals]
    return figure
