"""Children that are kept between calls, because they have loaded torch or an encoder."""

import threading
from collections.abc import Callable
from typing import Any

from labelcover.runtime.jobs.child import Child


class WarmChildren:
    """Each is stopped once it has been idle for a while, which gives its memory back."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._idle: dict[Child, threading.Timer] = {}
        self._taken = 0
        self._guard = threading.Lock()

    def take(self) -> Child:
        """It may still be `busy` with the call that warms it. Give it back, even if it has died."""
        with self._guard:
            while self._idle:
                child, timer = self._idle.popitem()
                timer.cancel()
                if child.alive:
                    self._taken += 1
                    return child
                child.stop()
        child = Child()
        with self._guard:
            self._taken += 1
        return child

    def give_back(self, child: Child, keep: bool) -> None:
        keep = keep and child.alive
        if not keep:
            child.stop()
        with self._guard:
            self._taken -= 1
            if keep:
                timer = self._idle[child] = threading.Timer(self._idle_seconds, self._retire, [child])
                timer.daemon = True
                timer.start()

    def prepare(self, load: Callable[..., Any], *args: Any) -> None:
        """Have one child ready for as long as this keeps being called. A new one starts with `load`."""
        with self._guard:
            is_new = not self._idle
            if is_new and self._taken:
                return
        child = self.take()
        if is_new:
            child.start(load, *args)
        self.give_back(child, keep=True)

    def _retire(self, child: Child) -> None:
        with self._guard:
            if self._idle.get(child) is not threading.current_thread():
                return
            del self._idle[child]
        child.stop()
