"""Graph files: edge lists, and the formats of graph tools."""

from labelcover.ingest.formats import weights

__all__ = ["weights"]
