"""The peer: a plain Dash app whose slider sets the start of a plotly.express trendline.

PEER_ROWS is the size of its table. With PEER_FIT=no its callback fits nothing and returns a plain dict.
"""

import os
import sys

import plotly.express as px
from dash import Dash, Input, Output, dcc, html
from granian import Granian

from benchmarks.tables import series

MOST_DRAWN = 10_000
frame = series(int(os.environ["PEER_ROWS"]))
app = Dash(__name__)
app.layout = html.Div(
    [dcc.Slider(0, 400, 1, value=0, marks=None, id="start"), dcc.Graph(id="plot", style={"height": 524})]
)


@app.callback(Output("plot", "figure"), Input("start", "value"))
def redraw(start: int) -> object:
    rows = frame[frame.x >= start / 40].iloc[:: max(len(frame) // MOST_DRAWN, 1)]
    if os.environ.get("PEER_FIT") == "no":
        points = {"x": rows.x.tolist(), "y": rows.y.tolist(), "mode": "markers"}
        return {"data": [points, {"x": [start / 40, 10], "y": [1, 21], "mode": "lines"}]}
    return px.scatter(rows, x="x", y="y", trendline="ols")


def server() -> object:
    return app.server


if __name__ == "__main__":
    Granian("peer", port=int(sys.argv[1]), interface="wsgi", blocking_threads=4).serve(None, server, wrap_loader=False)
