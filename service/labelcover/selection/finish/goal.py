"""What a finished data set is to promise."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, get_args

from labelcover.runtime.errors import BadInput

Scope = Literal["accepted", "dataset"]


@dataclass(frozen=True)
class Goal:
    max_error: float = 0.05
    confidence: float = 0.95
    scope: Scope = "dataset"
    """Whether `max_error` is a share of all labels, or of the accepted predictions."""
    min_recall: Mapping[str, float] = field(default_factory=dict)
    """For some classes, the least share of their items that is to be labelled as that class."""
    seed: int = 0

    def checked(self) -> "Goal":
        if not (_is_number(self.max_error) and 0 < self.max_error < 1):
            raise BadInput("bad_max_error", value=self.max_error)
        if not (_is_number(self.confidence) and 0.5 <= self.confidence < 1):
            raise BadInput("bad_confidence", value=self.confidence)
        if self.scope not in get_args(Scope):
            raise BadInput("value_not_a_choice", field="scope", choices=get_args(Scope), value=self.scope)
        for name, share in self.min_recall.items():
            if not (_is_number(share) and 0 < share < 1):
                raise BadInput("bad_min_recall", name=name, value=share)
        return self

    def require_classes(self, known: Collection[str]) -> None:
        if unknown := [name for name in self.min_recall if name not in known]:
            raise BadInput("min_recall_class_unknown", classes=unknown)

    @property
    def risk(self) -> float:
        """The chance that each of its claims may fail."""
        return (1 - self.confidence) / (1 + len(self.min_recall))

    def allowed(self, accepted: int, total: int) -> int:
        """Count the errors that `accepted` predictions may have, among `total` labels."""
        return math.floor(Fraction(str(self.max_error)) * (accepted if self.scope == "accepted" else total))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
