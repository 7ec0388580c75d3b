"""How the threads of a process wait: in a line that workspaces share, or for a result that another makes."""

import threading
import time
from bisect import insort
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, NamedTuple

CHECK_SECONDS = 0.2
"""How often a thread that waits looks whether its caller is still there."""


def never_gone() -> None:
    """The `check` of work that goes on whether or not anyone waits for it."""


class _Waiter(NamedTuple):
    since: float
    workspace: str
    turn: threading.Event


class FairSemaphore:
    """`size` turns. The next goes to the workspace that has the fewest, and among equals to the first comer.

    A workspace that has less than its share does not wait for others' turns to end: it gets an extra one,
    up to twice `size` in all.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._held: Counter[str] = Counter()
        self._waiting: list[_Waiter] = []
        self._guard = threading.Lock()

    def take(
        self,
        workspace: str,
        seconds: float = 0,
        check: Callable[[], None] = never_gone,
        head_start: float = 0,
    ) -> bool:
        """Wait up to `seconds` for a turn, and say whether it came. `check` raises to give up.

        A caller with a `head_start` counts as having come so many seconds earlier.
        """
        now, pause = time.monotonic(), 60 if check is never_gone else CHECK_SECONDS
        waiter, deadline = _Waiter(now - head_start, workspace, threading.Event()), now + seconds
        with self._guard:
            insort(self._waiting, waiter, key=itemgetter(0))
            self._hand_out()
        try:
            while not waiter.turn.wait(min(deadline - time.monotonic(), pause)):
                if time.monotonic() >= deadline:
                    break
                check()
        except BaseException:
            if self._leave(waiter):
                self.give_back(workspace)
            raise
        return self._leave(waiter)

    def give_back(self, workspace: str) -> None:
        with self._guard:
            self._held[workspace] -= 1
            if self._held[workspace] < 1:
                del self._held[workspace]
            self._hand_out()

    def _leave(self, waiter: _Waiter) -> bool:
        with self._guard:
            if not waiter.turn.is_set():
                self._waiting.remove(waiter)
            return waiter.turn.is_set()

    def _hand_out(self) -> None:
        while self._waiting:
            waiter = min(self._waiting, key=lambda one: self._held.get(one.workspace, 0))
            share, total = max(1, self.size // len({*self._held, waiter.workspace})), self._held.total()
            if total >= (2 * self.size if self._held[waiter.workspace] < share else self.size):
                return
            self._waiting.remove(waiter)
            self._held[waiter.workspace] += 1
            waiter.turn.set()


class Turnstile:
    """Lets few short tasks run at once. One that takes longer than `patience` holds up the others no more.

    Python runs one thread at a time, so many at once only add the cost of switching between them.
    """

    def __init__(self, lanes: int, patience: float, most: int) -> None:
        """No more than `most` run at once, however long they take."""
        self._line, self._places = FairSemaphore(1), FairSemaphore(most)
        self._patience, self._lanes = patience, lanes
        self._running: dict[object, float] = {}
        self._changed = threading.Condition()

    @contextmanager
    def passed(self, workspace: str, seconds: float, head_start: float = 0) -> Iterator[bool]:
        """Say whether the turn came within `seconds`."""
        mine, has_passed = object(), False
        if self._line.take(workspace, seconds, head_start=head_start):
            if has_passed := self._places.take(workspace, seconds):
                self._enter(mine)
            self._line.give_back(workspace)
        try:
            yield has_passed
        finally:
            if has_passed:
                self._places.give_back(workspace)
                with self._changed:
                    del self._running[mine]
                    self._changed.notify()

    def _enter(self, mine: object) -> None:
        with self._changed:
            while (
                len(ends := [end for end in self._running.values() if end > time.monotonic()]) >= self._lanes
            ):
                self._changed.wait(min(ends) - time.monotonic())
            self._running[mine] = time.monotonic() + self._patience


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
