"""Graphs whose true classes are known: public ones, and generated ones of kinds that those lack."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pyarrow import csv
from scipy import sparse

from labelcover.graph.build import numbered
from labelcover.graph.core import Features, Graph
from tests.generators import GENERATED, generated, linked

PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
PUBLIC = [*PLANETOID, "facebook", "actor", "photo", "flickr", "fraud", "banking77", "coauthor", "uai"]


@dataclass(frozen=True)
class Dataset:
    name: str
    graph: Graph
    truth: np.ndarray
    """The class of each node, or -1 for a node that has none, and is neither picked nor scored."""
    split: dict[str, np.ndarray] = field(default_factory=dict)
    """Masks of the Planetoid `val` and `test` nodes."""
    names: Sequence[str] = ()
    """Of the classes. Where a node may have several, each name is a set of them, joined by bars."""

    def largest_component(self) -> "Dataset":
        graph = self.graph
        kept = np.flatnonzero(graph.component == np.bincount(graph.component).argmax())
        features = None if graph.features is None else graph.features[kept]
        inner = numbered(len(kept), *graph.adjacency()[kept][:, kept].nonzero(), features)
        return Dataset(self.name, inner, self.truth[kept])


def load(name: str, data: Path | None) -> Dataset:
    """A generated graph, or a public one: from the folder `data/name`, or else downloaded through PyG."""
    if name in GENERATED:
        return Dataset(name, *generated(name))
    if data is not None:
        return _from_folder(data / name)
    if name not in PLANETOID:
        raise SystemExit(f"{name} is not a Planetoid graph. Pass --data DIR, with its files in DIR/{name}.")
    return _from_planetoid(name)


def _from_folder(folder: Path) -> Dataset:
    """nodes.csv (id), truth.csv (id, label, split), and edges.csv (source, target), features.npz or .npy.

    Without edges, each node is linked to its ten nearest, as an upload's are.
    """

    def read(name: str) -> dict[str, list[str]]:
        text = dict.fromkeys(["id", "source", "target", "label", "split"], "string")
        return csv.read_csv(folder / name, convert_options=csv.ConvertOptions(column_types=text)).to_pydict()

    position = {node: place for place, node in enumerate(read("nodes.csv")["id"])}

    def positions(ids: list[str]) -> np.ndarray:
        return np.array([position[node] for node in ids])

    rows = read("truth.csv")
    features: Features | None = None
    if (folder / "features.npy").exists():
        features = np.load(folder / "features.npy").astype(np.float32)
    if (folder / "features.npz").exists():
        features = sparse.csr_array(sparse.load_npz(folder / "features.npz"), dtype=np.float32)
    if (folder / "edges.csv").exists():
        edges = read("edges.csv")
        graph = numbered(len(position), positions(edges["source"]), positions(edges["target"]), features)
    else:
        assert features is not None
        graph = linked(features)

    nodes, labels = positions(rows["id"]), np.array(rows["label"])
    truth = np.full(graph.n, -1)
    names, truth[nodes[labels != ""]] = np.unique(labels[labels != ""], return_inverse=True)
    split = {
        part: np.isin(np.arange(graph.n), nodes[np.array(rows["split"]) == part])
        for part in ("val", "test")
        if "split" in rows
    }
    return Dataset(folder.name, graph, truth, split, names.tolist())


def name_vectors(names: Sequence[str]) -> np.ndarray:
    """Class names under the default encoder, which is the one that made the features of the texts."""
    import pyarrow as pa

    from labelcover.features import encoder, encoding
    from labelcover.runtime.settings import Settings

    phrases = pa.array([name.replace("_", " ") for name in names])
    return encoding.encode(encoder.resolve("default", Settings()), phrases, Settings())[0]


def _from_planetoid(name: str) -> Dataset:
    from torch_geometric.datasets import Planetoid

    source = Planetoid(str(Path(tempfile.gettempdir()) / "planetoid"), PLANETOID[name])[0]
    rows = source.x.numpy()
    # PubMed runs without its features from either source, so that the figures can be compared.
    features = None if name == "pubmed" else sparse.csr_array(rows)
    truth = source.y.numpy().copy()
    if name == "citeseer":  # PyG pads the 15 nodes that have no label with zero features and class 0.
        truth[~rows.any(axis=1)] = -1
    split = {"val": source.val_mask.numpy(), "test": source.test_mask.numpy()}
    return Dataset(name, numbered(len(truth), *source.edge_index.numpy(), features), truth, split)
