"""A trained model with all that it needs to predict, in memory and as a pack that loads anywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import pyarrow as pa

from labelcover.features.embedding import Embedding
from labelcover.graph import soundness
from labelcover.graph.core import Features, Graph
from labelcover.ingest.formats import packs
from labelcover.ingest.formats.source import Source
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import linked, traits_of
from labelcover.learning import unseen
from labelcover.learning.registry import DEFAULT_MODEL
from labelcover.project.items import graph_file
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

KIND, FORMAT = "model", 1


@dataclass(frozen=True)
class Bundle:
    graph: Graph
    recipe: Recipe
    classes: Sequence[Any]
    multi_label: bool
    probabilities: np.ndarray
    """Of the graph's own nodes."""
    portable: tuple[dict[str, np.ndarray], Embedding] | None
    """What new items need. Only `auto` has it."""
    names: Sequence[Any] | None = None
    """What a caller of the library knows the nodes as, in the graph's `upload_order`."""

    def predict(
        self,
        count: int,
        written: Sequence[str] | None,
        features: Features | None,
        data: Mapping[str, pa.Array] | None,
        neighbours: Sequence[np.ndarray | None],
        settings: Settings,
    ) -> np.ndarray:
        """Give the probabilities of new items that pass `ingest.unseen.check` alike."""
        if self.portable is None:
            raise BadInput("model_not_portable", model=DEFAULT_MODEL)
        if not count:
            return np.empty((0, len(self.classes)), np.float32)
        traits = traits_of(self.graph, self.recipe, count, written, features, data, settings)
        around = linked(self.graph, self.recipe, traits, neighbours)
        return unseen.predict(*self.portable, traits, around, self.recipe.neighbours or unseen.NEAREST)


def write(path: Path, bundle: Bundle) -> None:
    """The nodes' cells are left out, and so is the name of whoever labelled them."""
    about = {
        "classes": [*map(_as_json, bundle.classes)],
        "multi_label": bundle.multi_label,
        "recipe": vars(replace(bundle.recipe, labelling=None)),
    }
    with packs.writing(path, KIND, FORMAT, about) as pack:
        pack.arrays("graph", graph_file.as_arrays(replace(bundle.graph, data=None, edge_table=None)))
        pack.arrays("predictions", {"probabilities": bundle.probabilities})
        if bundle.names is not None:
            pack.json("names.json", [*map(_as_json, bundle.names)])
        if bundle.portable:
            pack.arrays("weights", bundle.portable[0])
            pack.arrays("embedding", bundle.portable[1].as_arrays())


def _as_json(name: Any) -> Any:
    """A name of any other type, such as a tuple, becomes its text."""
    name = name.item() if isinstance(name, np.generic) else name
    return name if isinstance(name, str | int | float) else str(name)


def read(path: Path, settings: Settings) -> Bundle:
    if path.is_file() and not is_zipfile(path):
        raise BadInput("not_a_bundle", file=path.name)
    with packs.reading(Source(path, path.name), settings, KIND, FORMAT) as (pack, about):
        graph, portable = soundness.checked(graph_file.from_arrays(pack.arrays("graph"))), None
        if pack.has_arrays("weights"):
            portable = (
                pack.arrays("weights"),
                Embedding.from_arrays(pack.arrays("embedding")).checked(graph.n),
            )
        names = pack.json("names.json") if pack.has("names.json") else None
        rows, classes = pack.arrays("predictions")["probabilities"], about["classes"]
        soundness.require(rows.shape == (graph.n, len(classes)), "its predictions do not fit its nodes")
        return Bundle(graph, Recipe(**about["recipe"]), classes, about["multi_label"], rows, portable, names)
