from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import Visitor
from tests.server import chromium_options, find_chromium, leastwise_server, require

# A test's page lives for seconds, so that optimising its scripts and collecting its garbage cost more than they gain.
_SHORT_LIVES = [
    "--no-turbofan",
    "--no-maglev",
    "--no-flush-bytecode",
    "--single-threaded-gc",
    "--min-semi-space-size=64",
    "--initial-old-space-size=512",
]
# All tabs share one process, which then compiles each script once.
_FLAGS = ["--renderer-process-limit=1", "--disable-site-isolation-trials", f"--js-flags={' '.join(_SHORT_LIVES)}"]


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """Gives Chromium's profile for a mouse or for a finger."""
    require(find_chromium(), "Chromium is not on PATH; install it, or name it in the variable CHROMIUM")
    with sync_playwright() as playwright:

        @cache
        def launch(touch):
            device = {"has_touch": touch, "is_mobile": touch, "permissions": ["clipboard-read", "clipboard-write"]}
            device["reduced_motion"] = "reduce"  # Drawing the bar of a busy page takes a fifth of a core.
            folder = tmp_path_factory.mktemp("profile")
            return playwright.chromium.launch_persistent_context(folder, **device, **chromium_options(*_FLAGS))

        yield launch


@pytest.fixture(scope="session")
def server(profile, tmp_path_factory):
    with leastwise_server(tmp_path_factory.mktemp("store"), workers=2) as running:
        yield running
        assert "Traceback" not in running.output()


@pytest.fixture
def visit(profile, server):
    """Opens a page in a new tab. The test fails on a console error, or a request to another host."""
    visitors = []

    def open_page(path="/", url=None, touch=False, **more):
        visitors.append(Visitor(profile(touch).new_page(), touch, **more))
        visitors[-1].go(url or server.url + path)
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.leave()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
