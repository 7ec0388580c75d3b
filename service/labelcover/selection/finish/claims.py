"""What is claimed of accepted predictions: few errors in all, and enough found of some classes."""

from typing import NamedTuple

import numpy as np

from labelcover.labels import sets


class Claim(NamedTuple):
    """That the accepted predictions' losses, each from 0 to 1, come to at most `limit`.

    A class has a recall of r or more if r misses + (1 - r) false alarms <= (1 - r) the items that are
    labelled as that class. So that claim is like the one on all errors, with another loss.
    """

    limit: float
    risk: float
    name: str = ""
    """The class, if the claim is about one."""
    recall: float = 0

    @classmethod
    def of_class(cls, name: str, recall: float, labelled: int, risk: float) -> "Claim":
        return cls(_losses(recall)[1] * labelled, risk, name, recall)

    @property
    def key(self) -> str:
        """Claims with the same key have the same loss."""
        return f"{self.recall} {self.name}"

    def loss(self, prediction: str, label: str | None) -> float:
        if not self.name:
            return float(label != prediction)
        return float(self.expected(*(np.bool_(self.name in sets.split(one)) for one in (prediction, label))))

    def expected(self, says: np.ndarray | np.bool_, has: np.ndarray | np.bool_) -> np.ndarray:
        """Give the loss of predictions that do or do not name the class, from each item's chance of it."""
        miss, alarm = _losses(self.recall)
        return np.where(says, alarm * (1 - has), miss * has)


def _losses(recall: float) -> tuple[float, float]:
    """Give the loss of a miss and of a false alarm, of which the greater is 1."""
    return recall / max(recall, 1 - recall), (1 - recall) / max(recall, 1 - recall)
