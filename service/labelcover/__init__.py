"""labelcover says which nodes of a graph to label: `labelcover.recommend(graph, k=10)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelcover.library import recommend

__all__ = ["recommend"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line and the supervisor start without NumPy and numba.
    if name == "recommend":
        return import_module("labelcover.library").recommend
    raise AttributeError(f"module 'labelcover' has no attribute {name!r}")
