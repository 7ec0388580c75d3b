"""What a user sends of one graph: files, or a JSON body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from labelcover.ingest.formats.source import Source
from labelcover.ingest.options import ReadOptions


@dataclass(frozen=True)
class GraphInput(ReadOptions):
    """What is sent of one graph, and how to read it."""

    @property
    def files(self) -> dict[str, Source]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Source)}


@dataclass(frozen=True)
class Upload(GraphInput):
    file: Source | None = None
    nodes: Source | None = None
    features: Source | None = None

    def for_later_files(self) -> "Upload":
        """Drop the options that are about the layout of the first file alone."""
        return replace(self, header=None, delimiter=None, sheet=None)


@dataclass(frozen=True)
class Edges(GraphInput):
    """A graph as a JSON body gives it: pairs of ids, and further ids, each a string or an integer."""

    edges: Sequence[Any] = ()
    nodes: Sequence[Any] = ()
