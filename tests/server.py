"""A real server on loopback, for tests and benchmarks."""

import contextlib
import itertools
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection

import psutil
import pytest

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


# The system hands out no port below 32768 by itself, and each process of a test run takes a stretch of its own.
# It goes through that in an order of its own, in case two runs share a machine.
_FIRST_PORT = 10_000 + 2000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw10")[2:]) % 11)
_PORTS = itertools.cycle(random.SystemRandom().sample(range(_FIRST_PORT, _FIRST_PORT + 2000), 2000))


def free_port():
    """A port that no other test will take, however long it stays unused."""
    for port in itertools.islice(_PORTS, 1000):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def require(present, reason):
    """Without a program a test is skipped; under CI, which installs them all, it fails."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def wait_until(condition, seconds=60):
    """Return what `condition` gives once that is true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true in {seconds} s"
        time.sleep(0.02)
    return found


def find_chromium():
    names = [os.environ.get("CHROMIUM", ""), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def chromium_options(*flags):
    """WebGL is drawn in software where there is no graphics card."""
    return {"executable_path": find_chromium(), "args": [*CHROMIUM_FLAGS, "--enable-unsafe-swiftshader", *flags]}


def launch_chromium(playwright):
    return playwright.chromium.launch(**chromium_options())


class Process:
    """A program that answers HTTP on a port, and is killed with all its children."""

    def __init__(self, command, port, ready="/health", environment=None, cwd=None):
        self.command, self.port, self.ready, self.cwd = command, port, ready, cwd
        self.environment = {**os.environ, **(environment or {})}
        self.url = f"http://127.0.0.1:{port}"
        self.log = tempfile.TemporaryFile("a+b")  # noqa: SIM115

    def start(self):
        self.process = psutil.Popen(
            self.command, env=self.environment, cwd=self.cwd, stdout=self.log, stderr=subprocess.STDOUT
        )
        deadline = time.monotonic() + 120
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{self.command} did not start:\n{self.output()}")
            time.sleep(0.02)
        return self

    def answers(self):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=10)
        try:
            connection.request("GET", self.ready)
            return connection.getresponse().status < 500
        except OSError:
            return False
        finally:
            connection.close()

    def family(self):
        return [self.process, *self.process.children(recursive=True)] if self.process.poll() is None else []

    def workers(self):
        """The children that answer requests."""
        return [child for child in self.process.children() if child.net_connections("tcp")]

    def wait_until_idle(self, seconds=600):
        """Wait until the program and its children use almost no processor time."""

        def used():
            total = 0
            for process in self.family():
                with contextlib.suppress(psutil.NoSuchProcess):
                    total += sum(process.cpu_times()[:2])
            return total

        def is_idle():
            before = used()
            time.sleep(1.5)
            return abs(used() - before) < 0.025

        wait_until(is_idle, seconds)

    def kill(self):
        family = self.family()
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        psutil.wait_procs(family, timeout=1)

    def output(self):
        self.log.seek(0)
        return self.log.read().decode(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.log.close()


def leastwise_server(store, environment=None, **settings):
    """`settings` are those of leastwise.settings, by field name."""
    port = free_port()
    variables = {
        f"LEASTWISE_{name.upper()}": str(value) for name, value in {"store": store, "workers": 1, **settings}.items()
    }
    command = [sys.executable, "-c", "from leastwise.cli import main; main()", "--no-browser", "--port", str(port)]
    return Process(command, port, environment={**variables, **(environment or {})})
