"""The manual as the app serves it."""

import re
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

import pytest
from flask import Flask

from leastwise.app import create_app
from leastwise.components.manual import DOCS, manual_routes
from leastwise.components.shell import SCHEME_SCRIPT
from leastwise.components.workbench.tabs import TABS
from leastwise.server.guards import script_hash


class Document(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append(dict(attributes))

    def values(self, *names):
        return [element[name].split()[0] for element in self.elements for name in names if name in element]


def test_every_page_link_anchor_and_file_is_reached_under_a_prefix():
    server, start = Flask(__name__), "/fits/manual/"
    server.register_blueprint(manual_routes("/fits/"))
    templates = "".join(file.read_text("utf-8") for file in DOCS.parent.glob("components/templates/*.html"))
    from_panels = [*re.findall(r'href="manual/(.*?)"', templates), *(tab.help for tab in TABS.values())]
    client, anchors, links = server.test_client(), {}, [urldefrag(start + link) for link in ["", *from_panels]]
    for address, anchor in links:
        if address not in anchors:
            with client.get(address) as reply:
                assert reply.status_code == 200, address
                page = Document(reply.text if reply.mimetype == "text/html" else "")
            anchors[address] = page.values("id")
            assert len(set(anchors[address])) == len(anchors[address]), f"{address} has a heading twice"
            assert all(element["alt"] for element in page.elements if "srcset" in element)
            found = [urljoin(address, link) for link in page.values("href", "srcset") if not link.startswith("https:")]
            assert all(link.startswith("/fits/") for link in found), address
            links += [urldefrag(link) for link in found if link.startswith(start)]
        assert not anchor or anchor in anchors[address], f"{address}#{anchor}"
    files = [*DOCS.glob("*.md"), *DOCS.glob("images/*"), *DOCS.glob("samples/*")]
    names = {file.relative_to(DOCS).as_posix().removesuffix(".md") for file in files}
    assert {address.removeprefix(start) or "README" for address in anchors} == names


@pytest.fixture(scope="module")
def client():
    return create_app().server.test_client()


def test_the_app_serves_the_manual_with_its_styles_and_within_the_content_policy(client):
    reply = client.get("/manual/peaks")
    assert reply.text.count("<script") == reply.text.count(f"<script>{SCHEME_SCRIPT}</script>") == 1
    assert script_hash(SCHEME_SCRIPT) in reply.headers["Content-Security-Policy"]
    styles = [link for link in Document(reply.text).values("href") if link.endswith(".css")]
    assert [client.head(link).status_code for link in styles] == [200] * 3
    assert client.get("/manual").location.endswith("/manual/")
    assert client.get("/manual/no-such-page").status_code == 404
