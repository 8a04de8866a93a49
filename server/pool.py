"""Processes for work that may take seconds, where it cannot hold Python's lock and can be stopped.

Each process has a pipe of its own and one job at a time, so its death costs no other job. (In the standard library's
pool one death fails all that is queued, and a running job cannot be cancelled.)

Nobody can tell beforehand how long a job will take. So when the regular processes are all busy, a new job is tried
in one more, the express process. If it is not done there within two seconds, it is stopped and waits for a regular one.
If a newer job arrives meanwhile, it is stopped sooner, and tried again once no job has come for two seconds.
"""

import gc
import importlib
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from functools import cache, partial
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from leastwise.errors import InputError
from leastwise.server.cores import usable_cores, use_cores
from leastwise.server.queues import POLL_SECONDS, Queue
from leastwise.study.cancelling import stop_if_cancelled

T = TypeVar("T")

EXPRESS_SECONDS = 2.0
# A cancelled job may run this long from its start, because killing its process also loses the process's caches.
GRACE_SECONDS = 1.0
# A fork server loads the libraries once, and then starts a process in milliseconds. Forking is safe only on Linux.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
# Where starting a process takes seconds, a new job would gain nothing by having another stopped.
MAKE_WAY_SECONDS = 0.25 if START_METHOD == "forkserver" else EXPRESS_SECONDS
QUIET_SECONDS = 2.0
# So much work may have left large arrays in reference cycles. Python counts objects and not bytes, so by itself it
# would let gigabytes of them pile up.
COLLECT_AFTER_SECONDS = 1.0
_KILLED = -9  # The exit code after SIGKILL, which is how a system that is out of memory ends a process.

logger = logging.getLogger(__name__)


class _MadeWayError(Exception):
    """A job in the express process was stopped for a newer one."""


class _TooLongError(Exception):
    """A job in the express process was stopped at the time limit."""


class Pool:
    def __init__(self, processes: int, preload: str) -> None:
        """`preload` names a module whose function `rehearse` each process calls before its first job."""
        self._regular = [_Process(preload, lowest_priority=True) for _ in range(processes)]
        self._express = _Process(preload, lowest_priority=False)
        self._new, self._interrupted, self._long = Queue(), Queue(), Queue()
        self._last_arrival = 0.0

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Return `work(*arguments)` from another process. The work may be started again, so that must be harmless."""
        queue, self._last_arrival = self._new, time.monotonic()
        while True:
            process = queue.wait(partial(self._claim_for, queue))
            try:
                self.warm_up()
                return process.run(work, arguments, partial(self._supervise, process))
            except (_MadeWayError, _TooLongError) as stop:
                queue = self._long if isinstance(stop, _TooLongError) else self._interrupted
                self.warm_up()
            finally:
                process.busy.release()
                for each in (self._new, self._long, self._interrupted):
                    each.wake()

    def warm_up(self) -> None:
        """Have one idle process started, so that the next job does not wait for Python to start."""
        idle = [process for process in self._regular if not process.busy.locked()] or [self._express]
        if not any(process.started for process in idle):
            threading.Thread(target=idle[0].start, daemon=True).start()

    def close(self) -> None:
        for process in [*self._regular, self._express]:
            process.stop()

    def _claim_for(self, queue: Queue) -> "_Process | None":
        """Take a process for the first job in a queue, unless a job in another queue has more right to it."""
        first_for_regular = self._long or self._interrupted or self._new
        # One small job is mostly followed by others, and each would have to stop the interrupted one again.
        is_quiet = not self._new and time.monotonic() - self._last_arrival > QUIET_SECONDS
        first_for_express = self._interrupted if is_quiet else self._new
        regular = _claim(self._regular) if queue is first_for_regular else None
        return regular or (_claim([self._express]) if queue is first_for_express else None)

    def _supervise(self, process: "_Process", seconds: float) -> None:
        """Raise an error if the job that has run in this process for so long is to be stopped."""
        if seconds > GRACE_SECONDS:
            stop_if_cancelled()
        if process is self._express and seconds > EXPRESS_SECONDS:
            raise _TooLongError
        if process is self._express and seconds > MAKE_WAY_SECONDS and self._new:
            raise _MadeWayError


def _claim(processes: "Sequence[_Process]") -> "_Process | None":
    """Take the first idle process, and rather one that has been started."""
    in_order = sorted(processes, key=lambda process: not process.started)
    return next((process for process in in_order if process.busy.acquire(blocking=False)), None)


class _Process:
    """One of a pool's processes, which is started again whenever it has ended. Whoever runs a job holds `busy`."""

    def __init__(self, preload: str, lowest_priority: bool) -> None:
        self.busy = threading.Lock()
        self._preload, self._lowest_priority = preload, lowest_priority
        self._cores = usable_cores()  # By the time the process starts, a crowded worker may be keeping to one.
        self._changing = threading.Lock()
        self._running: tuple[Any, Connection] | None = None

    @property
    def started(self) -> bool:
        return self._running is not None

    def start(self) -> Connection:
        """Start the process unless it was started already, and return the pipe to it."""
        with self._changing:
            if self._running is None:
                try:
                    self._running = self._launch(START_METHOD)
                except OSError:  # A fork server needs a socket in the temporary folder, whose path may be too long.
                    self._running = self._launch("spawn")
            return self._running[1]

    def stop(self, patience: float = 0) -> int | None:
        """Kill the process unless it ends within `patience` seconds, and return its exit code."""
        with self._changing:
            if self._running is None:
                return None
            (process, pipe), self._running = self._running, None
        process.join(patience)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode

    def run(self, work: Callable[..., T], arguments: tuple[Any, ...], supervise: Callable[[float], None]) -> T:
        """Do a job. Meanwhile `supervise` is called with the seconds that it has taken, and may stop it by raising."""
        try:
            pipe, start = self._hand_over((work, arguments)), time.monotonic()
            while not pipe.poll(POLL_SECONDS):
                supervise(time.monotonic() - start)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise _death(self.stop(patience=2)) from None
        except BaseException:
            self.stop()
            raise
        if error is not None:
            raise error
        return result

    def _launch(self, method: str) -> tuple[Any, Connection]:
        context: Any = multiprocessing.get_context(method)
        if method == "forkserver":
            context.set_forkserver_preload([self._preload])
        ours, theirs = context.Pipe()
        arguments = theirs, self._preload, self._lowest_priority, self._cores
        process = context.Process(target=_serve, args=arguments, daemon=True)
        with theirs:
            process.start()
        return process, ours

    def _hand_over(self, job: object) -> Connection:
        """Return the pipe once the process has taken the job. A process that died while idle is replaced."""

        def offer() -> Connection:
            pipe = self.start()
            pipe.send(job)
            pipe.recv()
            return pipe

        try:
            return offer()
        except (EOFError, OSError):
            exit_code = self.stop()
            logger.warning("An idle background process had ended, with exit code %s", exit_code)
            return offer()


def _death(exit_code: int | None) -> InputError:
    logger.error("A background process ended during its work, with exit code %s", exit_code)
    if exit_code == _KILLED:
        return InputError("The system stopped the process that was doing that work, most likely for lack of memory.")
    return InputError("The process that was doing that work crashed, and the server has logged it. Try again.")


@cache
def move_to_background() -> None:
    """Lower this process's priority, once, and leave it to the parent to act on Ctrl+C, which reaches them all."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)


def _serve(pipe: Connection, preload: str, lowest_priority: bool, cores: set[int]) -> None:
    """Do the jobs that come down the pipe. This is the main function of each of the pool's processes."""
    move_to_background()
    use_cores(cores)
    if lowest_priority and hasattr(os, "nice"):
        os.nice(19)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    importlib.import_module(preload).rehearse()
    try:
        while True:
            due = time.process_time() + COLLECT_AFTER_SECONDS
            while time.process_time() < due:
                _do_job(pipe)
            gc.collect()
    except (EOFError, OSError):  # The parent has gone.
        os._exit(0)


def _do_job(pipe: Connection) -> None:
    work, arguments = pipe.recv()
    pipe.send("started")
    outcome: tuple[Any, Exception | None]
    try:
        outcome = work(*arguments), None
    except Exception as error:
        error.add_note(f"In the background process:\n{traceback.format_exc()}")
        outcome = None, error.with_traceback(None)
    pipe.send(outcome)


def _leave_with_parent() -> None:
    """Wait for the parent's end. A busy process would otherwise outlive a server that was killed."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(0)
