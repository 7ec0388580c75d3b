"""What a graph's queue serves."""

from dataclasses import dataclass

from labelcover.runtime.errors import BadInput
from labelcover.selection.registry import FINISH, STRATEGIES
from labelcover.selection.request import LONGEST_RESERVATION, Request

DEPTH = 100
"""The most picks that one request may ask for."""
RECENT_SECONDS = 60
"""Whoever has been at work since then counts as one of the team."""
SCORES = ("confidence", "order")
"""What the `score` of a prediction for Label Studio can be."""


@dataclass(frozen=True)
class QueueSettings:
    strategy: str = "soft_cover"
    wanted: str | None = None
    """The class that the strategy looks for, if it takes one."""
    overlap: float = 0.0
    review: float = 0.0
    lease: float = 600.0
    acceptance: str | None = None
    """Serve what this acceptance leaves over, in place of the strategy's picks."""
    label_studio_score: str = SCORES[0]
    finishing: bool = False
    """Serve what the graph's finish needs, in place of either."""

    @property
    def reason(self) -> str:
        """What its ordinary items are said to be served for."""
        return FINISH.name if self.finishing else "remainder" if self.acceptance else self.strategy

    @property
    def needs_embedding(self) -> bool:
        return STRATEGIES[self.strategy].needs_embedding

    @property
    def has_cheap_reserve(self) -> bool:
        """Whether picks beyond `Limits.chosen` cost next to nothing."""
        return self.needs_embedding and not self.wanted

    def request(self, k: int) -> Request:
        return Request(k=k, strategy=self.strategy, wanted=self.wanted)

    def checked(self) -> "QueueSettings":
        self.request(1).checked()
        if min(self.overlap, self.review) < 0 or self.overlap + self.review > 1:
            raise BadInput("bad_queue_shares")
        if not 0 < self.lease <= LONGEST_RESERVATION:
            raise BadInput("bad_lease", most=LONGEST_RESERVATION)
        return self
