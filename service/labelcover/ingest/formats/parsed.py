"""What the reader of any graph format gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.cells import Column
from labelcover.ingest.formats.ids import NO_IDS
from labelcover.messages import Message

MOST_EDGE_COLUMNS = 20


@dataclass(frozen=True)
class LabelCells:
    """The `label_column` of a file, with a cell for each of its rows."""

    file: str
    column: str | None
    """Its name in the graph's data. None for that of our own download, which is no data."""
    cells: pa.ChunkedArray
    """Text, with "" where there is no label."""
    predictions: int = 0
    """How many cells were left out as a model's."""
    place: Callable[[int], str] | None = None


@dataclass
class Parsed:
    ids: pa.LargeStringArray = field(default_factory=lambda: NO_IDS)
    """Distinct and checked."""
    sources: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    targets: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    data: dict[str, pa.Array] = field(default_factory=dict)
    """Columns of any type, with a row for each id."""
    ordered: bool = False
    """Whether the file lists its nodes, so that the rows of a feature array can follow them."""
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    text_column: str | None = None
    """The name in `data` of the column that was asked for as text."""
    labels: LabelCells | None = None
    weights: np.ndarray | None = None
    """Of each edge, where they were asked for."""
    edge_data: dict[str, Column] = field(default_factory=dict)
    """The edges' other columns, with a row for each edge."""
    directed: bool | np.ndarray | None = None
    """What the file declares: of all its edges, or of each."""
    ends: Sequence[str] = ()
    """What the file calls an edge's two ends, if it names them."""
    shape: tuple[int, int] | None = None
    """Of a matrix. `ids` then number its longer side, `sources` are its rows, and `targets` its columns."""
    is_half: bool = False
    """Whether that matrix is symmetric, and the file has only one half of it."""
    first_mode: int = 0
    """How many of the first nodes the file declares to be of one kind, where it declares two."""
    says_two_modes: bool = False
    """Whether it declares that sources and targets are different kinds of node."""
