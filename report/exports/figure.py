"""The plot as it is handed in: on white, with a title and a legend, and all in vectors."""

import html
import math
import textwrap
from statistics import fmean

from leastwise.report.figures.parts import Figure, plain
from leastwise.report.figures.study import study_figure
from leastwise.report.report import Report
from leastwise.report.theme import Theme
from leastwise.study.labels import model_label

# The room for labels in a figure that is 960 pixels wide.
_TITLE_SIZE, _TITLE_EMS = 18, 49
_AXIS_EMS = {"xaxis": 46, "yaxis": 24}


def printed_figure(report: Report, titled: bool = True) -> Figure:
    figure = study_figure(report.run, Theme(), bands=report.bands, shaded=False)
    figure["data"] = [{**trace, "type": trace["type"].removesuffix("gl")} for trace in figure["data"]]
    if len(report.study.fits) == 1:  # Then no label says what was fitted.
        model = plain(model_label(report.study.fit))
        for trace in figure["data"]:
            if trace["uid"].startswith("fit"):
                trace["name"] = f"{model}: {trace['name']}"
    layout = figure["layout"]
    title = _wrapped(plain(report.study.view.title if titled else ""), _TITLE_EMS)
    for name, ems in _AXIS_EMS.items() if "xaxis" in layout else ():
        label = layout[name]["title"]
        layout[name].update(title={**label, "text": "<br>".join(_wrapped(label["text"], ems))}, automargin=True)
    top = round(30 + 1.3 * _TITLE_SIZE * len(title))
    entries = [len(trace["name"]) for trace in figure["data"] if trace.get("showlegend")]
    legend_rows = math.ceil(len(entries) / max(600 // (60 + 8 * max(entries, default=0)), 1))
    layout.update(
        height=max(640, top + 540 + 20 * legend_rows),
        title={
            "text": "<br>".join(title),
            "x": 0.5,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 30},
            "font": {"size": _TITLE_SIZE},
        },
        showlegend=True,
        # Below the plot a legend of any height pushes the axis up, and cannot run into the title.
        legend={**layout["legend"], "yref": "container", "y": 0, "maxheight": 1},
        paper_bgcolor="white",
        margin={"l": 80, "r": 30, "t": top, "b": 60},
    )
    return figure


def _wrapped(escaped: str, ems: float) -> list[str]:
    """Break a label into lines no wider than so many times the font's size, since plotly would cut it off."""
    text = html.unescape(escaped)
    widths = [1.0 if letter in "MW@%" or ord(letter) > 0x2E7F else 0.75 if letter.isupper() else 0.6 for letter in text]
    return [plain(line) for line in textwrap.wrap(text, int(ems / fmean(widths or [1])))]
