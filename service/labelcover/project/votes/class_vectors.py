"""Class names as rows of features, which let a graph with an encoder start before it has labels."""

import hashlib
import json
from pathlib import Path

import numpy as np

from labelcover.ingest import texts
from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import Class, ClassList
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork


def of_classes(
    work: UnitOfWork, graph: GraphRow, listing: ClassList, wanted: str | None = None
) -> dict[str, np.ndarray]:
    """The vectors of the listed classes, and of the one that is to be found."""
    extra = [Class(name=wanted, description="")] if wanted and wanted not in listing.names else []
    return vectors(work, graph.blob, graph.recipe, [*listing.items, *extra])


def vectors(work: UnitOfWork, blob: str, recipe: Recipe, items: list[Class]) -> dict[str, np.ndarray]:
    if not (recipe.encoder and items):
        return {}

    def make(own: UnitOfWork, file: Path) -> None:
        own.compute_warm(_encode_into, file, graphs.path(own, blob), recipe, items, own.settings)

    digest = hashlib.sha256(json.dumps(items).encode()).hexdigest()[:32]
    stored = arrays.read_arrays(graphs.derived(work, f"{blob}/names-{digest}.arrow", make))
    return {one["name"]: row for one, row in zip(items, stored["vectors"], strict=True)}


def _encode_into(file: Path, graph: Path, recipe: Recipe, items: list[Class], settings: Settings) -> None:
    arrays.write_arrays(
        file, {"vectors": texts.class_vectors(graph_file.read_graph(graph), recipe, items, settings)}
    )
