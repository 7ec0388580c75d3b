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


def held_first(held: list[Pick], free: list[Pick], most: int = 100) -> list[Pick]:
    """Held nodes are served first if they come free, unless there are so many that each `next` is slowed."""
    return [*held, *free] if len(held) <= most else [*free, *held]
