"""labelcover says which nodes of a graph to label: `labelcover.recommend(graph, k=10)`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelcover.library import Finish, Finished, Model, Predictions, Recommendation, recommend, train

__all__ = ["Finish", "Finished", "Model", "Predictions", "Recommendation", "recommend", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'labelcover' has no attribute {name!r}")
    # Loaded on first use, so that the command line and the supervisor start without NumPy and numba.
    from labelcover import library

    return getattr(library, name)
