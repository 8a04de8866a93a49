"""A student's phone, scripted: it makes the requests that the real page makes, over a network with some latency."""

import math
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import Browser

from leastwise.components.context import Effort
from tests.client import JSON, Client, RefusedError

LATENCY = 0.1
CYCLE_SECONDS, DRAG_SECONDS, TICK_SECONDS = 10, 3, 0.05
_REST_AFTER_SECONDS = 0.2
"""When a slider has stood still for so long, assets/gate.js asks for all that is shown at rest."""
_CROWD_SECONDS = 15
"""For so long after a reply, assets/gate.js begins a drag with the pause that the reply asked for."""
_SLIDERS = """() => [...document.querySelectorAll("[data-slider]")].map(({ dataset: { slider: name } }) => {
    const { min = 0, max, step } = dash_component_api.getLayout({ kind: "slider", name }).props;
    return [name, { min, max, step }];
})"""


@dataclass(frozen=True)
class Recording:
    """What Chromium asked for on a first visit to a page, and the sliders that it then showed."""

    requests: list[tuple[str, str, bytes | None]]
    page: str
    link: str
    sliders: dict[str, dict[str, float]]


def record(browser: Browser, url: str) -> Recording:
    page, seen = browser.new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True), []
    page.on("request", lambda request: seen.append((request.method, request.url, request.post_data_buffer)))
    page.goto(url)
    page.wait_for_selector("body.ready .plot .scatterlayer .trace", state="attached")
    page.wait_for_load_state("networkidle")
    path = page.evaluate("dash_component_api.getLayout('page').props.data")
    # Each phone makes its own redraws.
    own = [each for each in seen if each[1].startswith("http") and b"reply.data" not in (each[2] or b"")]
    requests = [(method, "/" + address.split("#")[0].split("/", 3)[3], body) for method, address, body in own]
    recording = Recording(requests, path, urlsplit(page.url).fragment, dict(page.evaluate(_SLIDERS)))
    page.close()
    return recording


@dataclass
class Tally:
    """Times are in seconds, and leave out the network's latency unless they say so."""

    arrivals: list[float] = field(default_factory=list)
    waits: list[tuple[float, float]] = field(default_factory=list)
    """For each redraw that somebody waited for, when it was asked for and how long it took."""
    lags: list[tuple[float, float]] = field(default_factory=list)
    """For each move, when it was made and how long it was until it or a later one was shown, latency included."""
    drawn_ahead: int = 0
    failures: list[str] = field(default_factory=list)
    foreign: int = 0


class PatientClient(Client):
    """It asks a busy server again, as assets/network.js does."""

    def request(self, *arguments: object) -> bytes:
        while True:
            try:
                return super().request(*arguments)
            except RefusedError as refusal:
                if not str(refusal).startswith("503"):
                    raise
                time.sleep(0.5 + random.random())


class Phone:
    def __init__(self, port: int, recording: Recording, seed: int, tally: Tally) -> None:
        self.recording, self.tally, self.rng = recording, tally, random.Random(seed)
        self.client, self.beside = (
            kind(port, page=recording.page, link=recording.link, theme={"narrow": True}, touch=True)
            for kind in (PatientClient, Client)
        )
        self.stock: tuple[object, list[list[float]], float] = (None, [], 0)
        """The slider and thumb whose frames the phone has, their values, and the distance between them."""
        self.asks_ahead_at = self.answered_at = 0.0

    def attend(self, arrival: float, until: float) -> None:
        """Arrive at one time, and until another drag some slider for a few seconds in every ten."""
        time.sleep(max(arrival - time.monotonic(), 0))
        self._counting_failures(self.arrive, self.client)
        self.tally.arrivals.append(time.monotonic() - arrival)
        for due in np.arange(time.monotonic() + self.rng.uniform(1, CYCLE_SECONDS), until, CYCLE_SECONDS):
            time.sleep(max(due - time.monotonic(), 0))
            self._counting_failures(self.drag, self.client)

    def set_up(self) -> None:
        """Do what this student does between opening the page and the first drag."""

    def is_own(self, name: str, value: object) -> bool:
        """Return whether the last reply answers this phone's own move."""
        return self.client.shown[name]["value"] == value

    def _counting_failures(self, work: Callable[[], None], client: Client) -> None:
        try:
            work()
        except (OSError, RefusedError) as error:
            self.tally.failures.append(repr(error))
            client.connection.close()

    def arrive(self) -> None:
        connection = self.client.connection
        for method, path, body in self.recording.requests:
            connection.request(method, path, body, {"Accept-Encoding": "gzip", **(JSON if body else {})})
            reply = connection.getresponse()
            reply.read()
            if reply.status >= 400:
                raise RefusedError(f"{reply.status} for {path}")
        self.client.finish()
        self.set_up()
        self.answered_at = time.monotonic()

    def _redraw(self, name: str, value: object, effort: Effort) -> None:
        time.sleep(LATENCY)
        start = time.monotonic()
        self.client.edit((name, value), effort=effort)
        self.answered_at = time.monotonic()
        self.tally.waits.append((start, self.answered_at - start))
        self.tally.foreign += not self.is_own(name, value)

    def drag(self) -> None:
        name = self.rng.choice(list(self.recording.sliders))
        slider = self.recording.sliders[name] | self.client.shown[name]
        low, high, step = (slider[key] for key in ("min", "max", "step"))
        at, has_thumbs = np.atleast_1d(slider["value"]).tolist(), isinstance(slider["value"], list)
        if self.stock[0] != name:
            self.stock = name, [], 0
        hand = {"name": name, "at": at, "low": low, "high": high, "step": step}
        lifted = threading.Event()
        look_ahead = partial(self._look_ahead, hand, lifted)
        asking = threading.Thread(target=self._counting_failures, args=[look_ahead, self.beside])
        asking.start()
        # The finger goes to one place and then to another. A thumb of two stays clear of the other.
        reach = low + 0.8 * (at[1] - low) if has_thumbs else high
        path = [at[0], self.rng.uniform(low, reach), self.rng.uniform(low, reach)]
        ticks = np.arange(0, DRAG_SECONDS, TICK_SECONDS)
        places = low + step * np.round((np.interp(ticks / DRAG_SECONDS, [0, 0.5, 1], path) - low) / step)
        places, start = places.round(9), time.monotonic()
        is_move = np.diff(places, prepend=at[0]) != 0
        moves = list(zip((start + ticks[is_move]).tolist(), places[is_move].tolist(), strict=True))
        try:
            self._follow(name, at, has_thumbs, moves, start + DRAG_SECONDS)
            while self.client.has_slow_work:
                self.client.edit(effort=Effort.FULL)
        finally:
            lifted.set()
            asking.join()

    def _follow(
        self, name: str, at: list[float], has_thumbs: bool, moves: list[tuple[float, float]], end: float
    ) -> None:
        """Do as assets/gate.js does with these moves, each a time and a place, and with the finger's lifting."""
        unshown: list[float] = []
        first, rest_due = moves[0][0] if moves else end, math.inf
        pause_ends = first + self.client.pause if first < self.answered_at + _CROWD_SECONDS else 0.0
        while True:
            now = time.monotonic()
            while moves and moves[0][0] <= now:
                made, at[0] = moves.pop(0)
                unshown, rest_due = [*unshown, made], math.inf
            value = list(at) if has_thumbs else at[0]
            if is_ahead := bool(unshown) and self._has_frame(at):
                self.tally.drawn_ahead += len(unshown)
                rest_due = now + _REST_AFTER_SECONDS
            elif now >= end or (now >= pause_ends and (unshown or now >= rest_due)):
                is_move = bool(unshown) and now < end
                self._redraw(name, value, Effort.MOVE if is_move else Effort.REST)
                pause_ends = time.monotonic() + self.client.pause
                rest_due = time.monotonic() + _REST_AFTER_SECONDS if is_move else math.inf
            else:
                due = max(pause_ends, now if unshown else rest_due)
                time.sleep(min(moves[0][0] if moves else end, due) - now)
                continue
            self.tally.lags += [(made, time.monotonic() - made) for made in unshown]
            if now >= end and not is_ahead:
                return
            unshown = []

    def _has_frame(self, at: list[float]) -> bool:
        _, frames, spacing = self.stock
        return any(abs(each[0] - at[0]) < 0.999 * spacing and each[1:] == at[1:] for each in frames)

    def _look_ahead(self, hand: dict, lifted: threading.Event) -> None:
        while not lifted.wait(max(self.asks_ahead_at - time.monotonic(), 0) + LATENCY):
            self.beside.link, self.beside.memory = self.client.link, self.client.memory
            try:
                reply = self.beside.look_ahead(**hand, known=self.stock[1])
            except RefusedError as refusal:
                if str(refusal).startswith("503"):  # A busy server owes nobody frames, and the page does without.
                    return
                raise
            self.stock = hand["name"], self.stock[1] + [each["at"] for each in reply["frames"]], reply["spacing"]
            self.asks_ahead_at = time.monotonic() + reply["pause"]
            if reply["isComplete"]:
                return
