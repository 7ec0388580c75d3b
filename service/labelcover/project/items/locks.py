"""The locks on a graph's labelling. Whoever takes both takes them in this order."""

from labelcover.runtime.storage.store import UnitOfWork


def lock_votes(work: UnitOfWork, graph_id: str) -> None:
    work.lock(f"votes {graph_id}")


def lock_assignments(work: UnitOfWork, graph_id: str) -> None:
    """Held only briefly, by whoever is about to give out a node."""
    work.lock(f"lease {graph_id}")
