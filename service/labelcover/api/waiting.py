"""Callers who wait for news. A view is asked again and again, and holds nothing in between."""

import re
import threading
import time

from flask import g, request

from labelcover.runtime.storage.base import UNFINISHED

PREFER_WAIT = {"Prefer": "`wait=N` answers when it has ended, or else after N seconds"}
SHORTEST_PAUSE, LONGEST_PAUSE = 0.05, 0.5
LOOKS_PER_SECOND = 50
"""Of all who wait in one process, so that they leave it to those who work."""
MOST_WAITING = 500
"""Each has a thread. Any more get their answer at once."""


class NothingYet(Exception):
    """Ends a request's unit of work. The request starts again after a pause."""

    def __init__(self, seconds_left: float) -> None:
        self.seconds_left = seconds_left


def wait(seconds: float) -> None:
    """Say that there is no news. It returns once the caller has waited so long."""
    if (left := min(g.arrived + seconds, g.deadline) - time.monotonic()) > 0:
        raise NothingYet(left)


def until_ended(status: str) -> None:
    """Honour `Prefer: wait=N` (RFC 7240) for a job with this status."""
    asked = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+)', request.headers.get("Prefer", ""), re.IGNORECASE)
    if asked and status in UNFINISHED:
        wait(float(asked[1]))


class Room:
    """Those who are waiting in one process."""

    def __init__(self) -> None:
        self._threads: set[int] = set()

    def pause(self, seconds_left: float) -> None:
        """Sleep for longer, the longer the caller has waited, and the more callers there are."""
        if len(self._threads) >= MOST_WAITING:
            g.deadline = 0
            return
        own = min(max((time.monotonic() - g.arrived) / 10, SHORTEST_PAUSE), LONGEST_PAUSE)
        self._threads.add(threading.get_ident())
        time.sleep(min(max(own, len(self._threads) / LOOKS_PER_SECOND), seconds_left))
        self._threads.remove(threading.get_ident())
