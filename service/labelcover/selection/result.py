"""The answer to a request."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np

from labelcover.messages import Message
from labelcover.selection.request import Request

Stopped = Literal["budget", "target", "exhausted"]


class Pick(TypedDict):
    id: str
    gain: int
    covered: int
    """The running total."""
    reason: NotRequired[str]
    data: NotRequired[dict[str, Any]]
    cost: NotRequired[float]
    spent: NotRequired[float]
    weighted_gain: NotRequired[float]
    weighted_covered: NotRequired[float]


WEIGHTED_COLUMNS = {
    "cost": "costs",
    "spent": "spent_after",
    "weighted_gain": "weighted_gains",
    "weighted_covered": "weighted_after",
}
"""What a pick has with costs or importances, and the list of a `Result` that holds it."""
_LISTS = {"data": "data", "reason": "reasons", **WEIGHTED_COLUMNS}


def weighted_columns(request: Request) -> list[str]:
    """Those that the picks for a request have."""
    costs, importance = request.cost_column is not None, request.importance_column is not None
    return [name for name in WEIGHTED_COLUMNS if (importance if name.startswith("weighted") else costs)]


@dataclass(frozen=True, kw_only=True)
class Result:
    ids: list[str]
    """The nodes to label, in order."""
    picks: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64), compare=False)
    """Their places in labelcover's own order of the nodes: by the length of the id, then by its bytes.
    They do not index the caller's graph, and are not stored."""
    gains: list[int]
    """The targets that each pick newly covers."""
    covered: int
    """Targets within r hops of a pick or a labelled node."""
    total: int
    """All targets."""
    stopped: Stopped
    """`budget` once k or the budget is spent, `target` once g is met, `exhausted` if neither can be."""
    exact: bool
    """Whether the picks were made without sampling."""
    bound: int
    """Proved: for k, the most that any picks can cover; for g, the fewest picks that can do."""
    optimal: bool
    """Whether the picks meet `bound`."""
    warnings: list[Message]
    reasons: list[str] | None = None
    """Why each node was picked, from the strategies that can say."""
    data: list[dict[str, Any]] | None = field(default=None, repr=False)
    """Each one's row of the node table, on request."""
    read_as: dict[str, Any] | None = field(default=None, repr=False)
    """How a graph that came with the request was read."""
    costs: list[float] | None = None
    spent_after: list[float] | None = field(default=None, repr=False)
    """The running total of `costs`, free of the error that adding them up would have."""
    weighted_gains: list[float] | None = None
    weighted_after: list[float] | None = field(default=None, repr=False)
    """`weighted_covered` after each pick."""
    weighted_covered: float | None = None
    weighted_total: float | None = None
    weighted_bound: float | None = None
    """Where `bound` is an importance or a cost, that figure before it was rounded to its safe side."""

    @property
    def spent(self) -> float | None:
        return None if self.spent_after is None else (self.spent_after or [0.0])[-1]

    @property
    def weighted_coverage(self) -> float | None:
        return (self.weighted_covered or 0.0) / self.weighted_total if self.weighted_total else None

    @property
    def coverage(self) -> float:
        return self.covered / self.total

    def as_dict(self) -> dict[str, Any]:
        """The compact form in which it is stored."""
        return {name: value for name, value in vars(self).items() if name != "picks" and value is not None}

    def without(self, ids: Collection[str]) -> "Result":
        """Leave out some picks. The totals stay as they were."""
        stays = [id not in ids for id in self.ids]
        lists = {name: getattr(self, name) for name in ("ids", "gains", *_LISTS.values())}
        kept: dict[str, Any] = {name: some and [*compress(some, stays)] for name, some in lists.items()}
        return replace(self, **kept)

    def rows(self) -> Iterator[Pick]:
        before = self.covered - sum(self.gains)
        columns = zip(self.ids, self.gains, accumulate(self.gains), strict=True)
        picks: Iterator[Any] = (
            {"id": id, "gain": gain, "covered": before + total} for id, gain, total in columns
        )
        if not (more := self._more()):
            return picks
        return (pick | {name: more[name][at] for name in more} for at, pick in enumerate(picks))

    def _more(self) -> dict[str, list[Any]]:
        lists = {name: getattr(self, held) for name, held in _LISTS.items()}
        return {name: values for name, values in lists.items() if values is not None}

    def shown(self) -> dict[str, Any]:
        """As users get it. The `nodes` are made as they are read."""
        lists = ("ids", "gains", *_LISTS.values())
        figures = self.as_dict() | {"spent": self.spent, "weighted_coverage": self.weighted_coverage}
        figures = {name: value for name, value in figures.items() if name not in lists and value is not None}
        return {"nodes": self.rows(), "coverage": self.coverage, **figures}
