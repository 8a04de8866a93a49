"""A scripted visitor: says to the server what assets/session.js says, with no browser."""

import gzip
from http.client import HTTPConnection

import orjson


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, port, base="/", page="workbench", link=""):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self.base, self.page, self.link, self.memo = base, page, link, {}

    def request(self, method, path, body=None, headers=()):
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

    def edit(self, *edits, effort=1):
        asked = {"link": self.link, "memo": self.memo, "edits": edits, "effort": effort}
        reply = orjson.loads(self.post(f"page/{self.page}", asked))
        self.link, self.memo = reply["link"], reply["memo"]
        return reply

    def finish(self, *edits):
        """The last reply, after all the work that the server put off."""
        reply = self.edit(*edits)
        while reply["pending"] is not None:
            reply = self.edit(effort=reply["pending"])
        return reply

    def upload(self, content, name="table.csv"):
        key = orjson.loads(self.post(f"upload?name={name}", content))["upload"]
        return self.edit(("open", {"upload": key, "name": name}))
