import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import Visitor
from tests.server import find_chromium, launch_chromium, leastwise_server, require


@pytest.fixture(scope="session")
def browser():
    require(find_chromium(), "Chromium is not on PATH; install it, or name it in the variable CHROMIUM")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with leastwise_server(tmp_path_factory.mktemp("store"), workers=2) as running:
        yield running
        assert "Traceback" not in running.output()


@pytest.fixture
def visit(browser, server):
    """Opens a page in a fresh profile. The test fails on a console error, or a request to another host."""
    visitors = []

    def open_page(path="/", url=None, **device):
        visitors.append(Visitor(browser, url or server.url + path, **device))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
