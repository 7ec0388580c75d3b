"""The locks on a graph's labelling. Whoever takes several takes them in the order of this file."""

import zlib
from collections.abc import Iterable

from labelcover.runtime.storage.store import UnitOfWork

STRIPES = 32
"""A graph's nodes share this many locks, so that a file of a million votes needs no more than that."""


def stripe(node: str) -> int:
    return zlib.crc32(node.encode()) % STRIPES


def lock_votes(work: UnitOfWork, graph_id: str, nodes: Iterable[str] | None = None) -> None:
    """Keep others from changing the votes on these nodes or, by default, on any."""
    for number in range(STRIPES) if nodes is None else sorted(set(map(stripe, nodes))):
        work.lock(f"votes {graph_id} {number}")


def lock_assignments(work: UnitOfWork, graph_id: str) -> None:
    """Held only briefly, by whoever is about to give out a node."""
    work.lock(f"assignments {graph_id}")
