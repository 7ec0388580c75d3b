"""Who has lately asked this process for a queue's items. The database knows only those who got some."""

import threading
import time
from typing import NamedTuple

SECONDS = 20
CROWD = 10
"""With more people than this, some labels are spent so that nobody has to wait."""


class Callers(NamedTuple):
    people: int
    lacking: int
    """The items that they asked for, and did not get."""


_latest: dict[tuple[str, int], tuple[float, int]] = {}
"""By graph and by the hash of the name: when each asked, and what they lacked. The latest comes last."""
_guard = threading.Lock()


def note(graph_id: str, annotator: str, lacking: int) -> None:
    with _guard:
        _latest.pop(key := (graph_id, hash(annotator)), None)
        _latest[key] = time.monotonic(), lacking
        while _latest[oldest := next(iter(_latest))][0] < time.monotonic() - SECONDS:
            del _latest[oldest]


def of(graph_id: str) -> Callers:
    with _guard:
        since = time.monotonic() - SECONDS
        lacks = [count for (id, _), (at, count) in _latest.items() if id == graph_id and at > since]
    return Callers(len(lacks), sum(lacks))
