"""A scripted visitor: it posts to the server what Dash's renderer would, with no browser."""

import gzip
from collections import defaultdict
from http.client import HTTPConnection
from multiprocessing.connection import wait

import orjson

from leastwise.components.context import Effort
from leastwise.components.pages import LIVE_PAGES
from leastwise.components.parts import Graph

CALLBACKS = "_dash-update-component"
AHEAD = "ahead.data"
JSON = {"Content-Type": "application/json"}


class RefusedError(Exception):
    pass


def callback_body(page="/", memory=None, **request):
    """The body that calls the callback which redraws a page."""
    graphs = [{"id": part.id, "property": "figure"} for part in LIVE_PAGES[page].parts if isinstance(part, Graph)]
    return {
        "output": '..{"kind":"graph","name":["ALL"]}.figure...reply.data..',
        "outputs": [graphs, {"id": "reply", "property": "data"}],
        "inputs": [{"id": "request", "property": "data", "value": {**request, "memory": memory or {"path": page}}}],
    }


class Client:
    def __init__(self, port, base="/", page="/", link="", **device):
        """`device` has the `theme` and `touch` that every request carries."""
        self.connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self.base, self.page, self.link, self.memory = base, page, link, None
        self.device = device
        self.shown = defaultdict(dict)
        """The properties of each part, by its name. A graph has its last figure or patch."""

    def request(self, method, path, body=None, headers=()):
        if self.connection.sock and wait([self.connection.sock], 0):
            # The server closes a connection after 30 idle seconds. A browser then opens another.
            self.connection.close()
        self.connection.request(method, path, body, {"Accept-Encoding": "gzip", **dict(headers)})
        reply = self.connection.getresponse()
        content = reply.read()
        content = gzip.decompress(content) if reply.getheader("Content-Encoding") else content
        if reply.status != 200:
            raise RefusedError(f"{reply.status}: {content[:300].decode(errors='replace')}")
        return content

    def post(self, path, body):
        content = body if isinstance(body, bytes) else orjson.dumps(body)
        return self.request("POST", f"{self.base}api/{path}", content)

    def edit(self, *edits, effort=Effort.REST):
        """Make some edits, and return this client with what the page shows then."""
        asked = {"edits": edits, "effort": effort, "resend": [name for name, _ in edits], **self.device}
        body = callback_body(self.page, self.memory, link=self.link, holds_axes=effort == Effort.MOVE, **asked)
        answer = orjson.loads(self.request("POST", self.base + CALLBACKS, orjson.dumps(body), JSON))
        reply = answer["response"].pop("reply")["data"]
        self.memory = reply["memory"]
        self.link, self.problem, self.has_slow_work = reply["link"], reply["problem"], reply["hasSlowWork"]
        self.pause = reply["pause"]
        for name, properties in [*answer["response"].items(), *answer.get("sideUpdate", {}).items()]:
            self.shown[orjson.loads(name)["name"] if name.startswith("{") else name].update(properties)
        for control, properties in reply["controls"]:
            self.shown[control["name"]].update(properties)
        return self

    def look_ahead(self, **hand):
        """Return the frames that the server sends for a slider in hand."""
        value = {"link": self.link, "memory": self.memory, "hand": hand, **self.device}
        asked = {"id": "hand", "property": "data", "value": value}
        body = {"output": AHEAD, "outputs": {"id": "ahead", "property": "data"}, "inputs": [asked]}
        return orjson.loads(self.request("POST", self.base + CALLBACKS, orjson.dumps(body), JSON))["response"]["ahead"][
            "data"
        ]

    def panel(self, name):
        return self.shown[name]["markup"]

    def finish(self, *edits):
        """Make some edits, and wait for all the work that the server puts off."""
        self.edit(*edits)
        while self.has_slow_work:
            self.edit(effort=Effort.FULL)
        return self

    def upload(self, content, name="table.csv"):
        key = orjson.loads(self.post(f"upload?name={name}", content))["upload"]
        return self.edit(("open", {"upload": key, "name": name}))
