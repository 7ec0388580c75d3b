"""What is prepared for a queue to serve."""

from dataclasses import dataclass, field
from typing import NamedTuple

from labelcover.messages import Message


class Pick(NamedTuple):
    node: str
    label: str | None = None
    """With `confidence`, the suggestion."""
    confidence: float | None = None


@dataclass
class Stock:
    """The last three fields are those of a `QueueRow`."""

    picks: dict[str, list[Pick]]
    """By their purpose."""
    has_all: bool
    warnings: list[Message] = field(default_factory=list)
    may_end: bool = False
