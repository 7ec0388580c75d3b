"""labelcover says which nodes of a graph to label: `labelcover.recommend(graph, k=10)`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelcover.client import Client, Project, Run, ServiceError
    from labelcover.library import (
        Finish,
        Finished,
        Model,
        Predictions,
        Recommendation,
        load,
        recommend,
        train,
    )

_OF_CLIENT = ("Client", "Project", "Run", "ServiceError")
__all__ = [
    "Client",
    "Finish",
    "Finished",
    "Model",
    "Predictions",
    "Project",
    "Recommendation",
    "Run",
    "ServiceError",
    "load",
    "recommend",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'labelcover' has no attribute {name!r}")
    # Loaded on first use, so that the client and the command line start without NumPy and numba.
    return getattr(importlib.import_module(".client" if name in _OF_CLIENT else ".library", __name__), name)
