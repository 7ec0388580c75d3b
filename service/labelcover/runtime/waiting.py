"""How the threads of a process wait: in a line that workspaces share, or for a result that another makes."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

CHECK_SECONDS = 0.2
"""How often a thread that waits looks whether its caller is still there."""


def never_gone() -> None:
    """The `check` of work that goes on whether or not anyone waits for it."""


class FairSemaphore:
    """`size` turns. The next goes to the workspace that has the fewest, and among equals to the first comer.

    A workspace that has less than its share does not wait for others' turns to end: it gets an extra one,
    up to twice `size` in all.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._held: Counter[str] = Counter()
        self._waiting: list[tuple[str, threading.Event]] = []
        self._guard = threading.Lock()

    def take(self, workspace: str, seconds: float = 0, check: Callable[[], None] = never_gone) -> bool:
        """Wait up to `seconds` for a turn, and say whether it came. `check` raises to give up."""
        turn, deadline = threading.Event(), time.monotonic() + seconds
        with self._guard:
            self._waiting.append((workspace, turn))
            self._hand_out()
        try:
            while not turn.wait(min(deadline - time.monotonic(), CHECK_SECONDS)):
                if time.monotonic() >= deadline:
                    break
                check()
        except BaseException:
            if self._leave(workspace, turn):
                self.give_back(workspace)
            raise
        return self._leave(workspace, turn)

    def give_back(self, workspace: str) -> None:
        with self._guard:
            self._held -= Counter([workspace])
            self._hand_out()

    def _leave(self, workspace: str, turn: threading.Event) -> bool:
        with self._guard:
            if not turn.is_set():
                self._waiting.remove((workspace, turn))
            return turn.is_set()

    def _hand_out(self) -> None:
        while self._waiting:
            workspace, turn = min(self._waiting, key=lambda waiter: self._held[waiter[0]])
            share, total = max(1, self.size // len({*self._held, workspace})), self._held.total()
            if total >= (2 * self.size if self._held[workspace] < share else self.size):
                return
            self._waiting.remove((workspace, turn))
            self._held[workspace] += 1
            turn.set()


class Turnstile:
    """Lets few short tasks run at once. One that takes longer than `patience` holds up the others no more.

    Python runs one thread at a time, so many at once only add the cost of switching between them.
    """

    def __init__(self, lanes: int, patience: float) -> None:
        self._line, self._patience, self._lanes = FairSemaphore(1), patience, lanes
        self._running: dict[object, float] = {}
        self._changed = threading.Condition()

    @contextmanager
    def passed(self, workspace: str) -> Iterator[None]:
        self._line.take(workspace, math.inf)
        with self._changed:
            while (
                len(ends := [end for end in self._running.values() if end > time.monotonic()]) >= self._lanes
            ):
                self._changed.wait(min(ends) - time.monotonic())
            self._running[mine := object()] = time.monotonic() + self._patience
        self._line.give_back(workspace)
        try:
            yield
        finally:
            with self._changed:
                del self._running[mine]
                self._changed.notify()


class SingleFlight:
    """Has a result made once for all the threads that want it at the same time. Nothing is kept after."""

    def __init__(self) -> None:
        self._making: dict[Hashable, Future] = {}

    def call(self, key: Hashable, make: Callable[[], Any], check: Callable[[], None] = never_gone) -> Any:
        """If the thread that makes it fails, as when its caller hangs up, another takes over."""
        mine: Future = Future()
        while (first := self._making.setdefault(key, mine)) is not mine:
            while not wait([first], CHECK_SECONDS).done:
                check()
            if made := first.result():
                return made[0]
        made = []
        try:
            made.append(make())
            return made[0]
        finally:
            del self._making[key]
            mine.set_result(made)
