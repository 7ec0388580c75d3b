"""The processes that compute for synchronous requests, so that web threads only ever wait.

Nobody knows beforehand how long a call will take. So each starts in the line for short calls, and after
`SHORT_SECONDS` moves to the line for long ones. If that is full, the call is stopped, and starts again when
its turn comes. A short call thus never waits for a long one to end.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from labelcover.runtime.errors import BadInput, Busy, Refusal
from labelcover.runtime.jobs.child import Child, Died
from labelcover.runtime.jobs.warm import WarmChildren
from labelcover.runtime.waiting import CHECK_SECONDS, FairSemaphore, never_gone

SHORT_SECONDS = 1.0
"""A child that worked longer on one call may hold much memory, and gives way to a fresh one."""


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Caller:
    workspace: str
    seconds: float
    """How long it waits for a turn. The call may then take as long again."""
    check: Callable[[], None] = never_gone
    """Raises once nobody waits for the answer."""


class Pool:
    def __init__(self, size: int, idle_seconds: float) -> None:
        self.is_warm = False
        self._size = size
        self._idle: deque[Child] = deque()
        self._short, self._long, self._once = FairSemaphore(size), FairSemaphore(size), FairSemaphore(size)
        self._warm, self._warm_turns = WarmChildren(idle_seconds), FairSemaphore(size)

    def warm(self, on_warm: Callable[[], None], afterwards: Callable[[], Any]) -> None:
        """Start the first child, which takes seconds, and more while the kernels first compile.

        Requests are served from then on, while it calls `afterwards`.
        """
        with suppress(Died):
            self._idle.append(Child())
        self.is_warm = True
        on_warm()
        with suppress(Refusal, OutOfTime), self._calling(afterwards, ()) as child:
            _result(child, Caller("", 600))

    def call(self, caller: Caller, function: Callable[..., Any], *args: Any) -> Any:
        """The function must do no harm if it is started twice."""
        with ExitStack() as short:
            short.enter_context(_turn(self._short, caller))
            with self._calling(function, args) as child:
                if child.wait(SHORT_SECONDS):
                    return child.result()
                if self._long.take(caller.workspace):
                    try:
                        short.close()
                        return _result(child, caller, SHORT_SECONDS)
                    finally:
                        self._long.give_back(caller.workspace)
        with _turn(self._long, caller), self._calling(function, args) as child:
            return _result(child, caller)

    def call_once(self, caller: Caller, function: Callable[..., Any], *args: Any) -> Any:
        """For a function that writes, and so is never started again. These have a line of their own."""
        with _turn(self._once, caller), self._calling(function, args, reuse=False) as child:
            return _result(child, caller)

    def call_warm(self, caller: Caller, function: Callable[..., Any], *args: Any) -> Any:
        """In a child that keeps what it has loaded."""
        with _turn(self._warm_turns, caller):
            child, is_sound = self._warm.take(), True
            try:
                child.start(function, *args)
                return _result(child, caller)
            except Exception as error:
                is_sound = isinstance(error, BadInput)  # After an error of CUDA's, all its later calls fail.
                raise
            finally:
                self._warm.give_back(child, keep=is_sound and not child.busy)

    @contextmanager
    def _calling(self, function: Callable[..., Any], args: tuple, reuse: bool = True) -> Iterator[Child]:
        child = self._child()
        started = time.monotonic()
        try:
            child.start(function, *args)
            yield child
        finally:
            fresh = time.monotonic() - started < SHORT_SECONDS and len(self._idle) < self._size
            if reuse and fresh and child.alive and not child.busy:
                self._idle.append(child)
            else:
                child.stop()

    def _child(self) -> Child:
        with suppress(IndexError):
            child = self._idle.pop()
            if child.alive:
                return child
        return Child()


@contextmanager
def _turn(semaphore: FairSemaphore, caller: Caller) -> Iterator[None]:
    if not semaphore.take(caller.workspace, caller.seconds, caller.check):
        raise Busy("processes_busy", seconds=caller.seconds)
    try:
        yield
    finally:
        semaphore.give_back(caller.workspace)


def _result(child: Child, caller: Caller, spent: float = 0) -> Any:
    deadline = time.monotonic() + caller.seconds - spent
    while not child.wait(min(CHECK_SECONDS, deadline - time.monotonic())):
        if time.monotonic() >= deadline:
            raise OutOfTime
        caller.check()
    return child.result()
