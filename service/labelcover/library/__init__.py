"""`labelcover.recommend`, `labelcover.train` and `labelcover.Finish`, for data that is already in Python."""

from labelcover.library.finishing import Finish, Finished
from labelcover.library.picking import Recommendation, recommend
from labelcover.library.training import Model, Predictions, load, train

__all__ = ["Finish", "Finished", "Model", "Predictions", "Recommendation", "load", "recommend", "train"]
