"""The processes that compute for synchronous requests, so that web threads only ever wait."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from labelcover.errors import BadInput, Busy, Refusal, Unavailable
from labelcover.jobs.child import Child, Died

RETIRE_AFTER_SECONDS = 2.0
"""A child that worked this long on one call may hold much memory. A fresh one costs milliseconds."""


class OutOfTime(Exception):
    pass


class Pool:
    def __init__(self, size: int) -> None:
        self._idle: list[Child] = []
        self.is_warm = False
        self._free = size
        self._line: deque[threading.Event] = deque()
        self._guard = threading.Lock()

    def warm(self, afterwards: Callable[[], Any]) -> None:
        """Start the first child, which takes seconds, and more while the kernels first compile.

        Requests are served from then on, while it calls `afterwards`.
        """
        with suppress(Died):
            self._idle.append(Child())
        self.is_warm = True
        with suppress(Refusal, OutOfTime):
            self._call(600, afterwards, ())

    def call(self, seconds: float, function: Callable[..., Any], *args: Any) -> Any:
        """Wait up to `seconds` for a turn, then give the function as long again."""
        self._take_turn(seconds)
        try:
            return self._call(seconds, function, args)
        finally:
            self._pass_turn()

    def _call(self, seconds: float, function: Callable[..., Any], args: tuple) -> Any:
        with self._guard:
            child = self._idle.pop() if self._idle else None
        try:
            child = child if child and child.alive else Child()
        except Died as death:
            raise Unavailable(f"The process for this request {death}. Try again shortly.") from None
        started = time.monotonic()
        try:
            child.start(function, *args)
            if not child.wait(seconds):
                child.stop()
                raise OutOfTime
            return child.result()
        except Died as death:
            raise BadInput(
                f"The process working on this request {death}. Nothing was stored. "
                "If a file was sent, it may be damaged: save it again, or in another format."
            ) from None
        finally:
            if child.alive and time.monotonic() - started < RETIRE_AFTER_SECONDS:
                self._idle.append(child)
            else:
                child.stop()

    # A semaphore lets newcomers overtake, which starves some requests under load. This is a fair line.
    def _take_turn(self, seconds: float) -> None:
        with self._guard:
            if self._free:
                self._free -= 1
                return
            turn = threading.Event()
            self._line.append(turn)
        turn.wait(seconds)
        with self._guard:
            if not turn.is_set():
                self._line.remove(turn)
                raise Busy(f"Other requests kept every process busy for {seconds:g} s. Try again shortly.")

    def _pass_turn(self) -> None:
        with self._guard:
            if self._line:
                self._line.popleft().set()
            else:
                self._free += 1
