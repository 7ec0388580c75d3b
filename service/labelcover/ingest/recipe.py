"""How a graph was made, and so how it grows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from labelcover.features.encoder import Encoder


@dataclass(frozen=True)
class Recipe:
    """Stored with the graph. Its `read_as` repeats some of this for people, and steers nothing."""

    text_column: str | None = None
    """The column of node data that the features are made of."""
    encoder: Encoder | None = None
    """What makes them, where that is not TF-IDF."""
    neighbours: int | None = None
    """How many of its nearest nodes each new node is linked to."""
    columns_digest: str | None = None
    """Stands for the names of the features' columns in their order, if they had names."""
    first_columns: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """Columns of numbers that were sent with those, and are no features."""
    prefixes: Sequence[str] = ()
    """In a graph of two kinds of node: what the ids of each start with."""
    described: Sequence[str] = ()
    """The prefixes of the kinds that have been sent data or features."""
    weight_column: str | None = None
    partial_features: bool = False

    @property
    def hidden(self) -> frozenset[str]:
        """The names in `Graph.data` of the columns that annotators are not shown."""
        return frozenset()

    def __post_init__(self) -> None:
        if self.encoder:
            object.__setattr__(self, "encoder", Encoder(*self.encoder))  # JSON stores it as a list.


class Overrides(TypedDict, total=False):
    """How to read a graph file, where that is not to be guessed. A batch stores these."""

    format: str
    header: bool
    source: str
    target: str
    encoding: str
    delimiter: str
    sheet: str
    id_column: str
    text_column: str
    encoder: str
    neighbours: int
    two_mode: bool
    weight_column: str
    partial_features: bool


def usual_neighbours(encoder: Encoder | None) -> int:
    """An encoder's nearest few are so often of one class that farther ones only blur small classes."""
    return 5 if encoder else 10
