"""Graphs whose true classes are known: public ones, and generated ones of kinds that those lack."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pyarrow import csv
from scipy import sparse

from labelcover.features.neighbours import nearest
from labelcover.graph.build import numbered
from labelcover.graph.core import Features, Graph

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
        return Dataset(name, *GENERATED[name](np.random.default_rng(0)))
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


def linked(features: Features) -> Graph:
    found = nearest(features, 10)
    return numbered(len(found), np.nonzero(found >= 0)[0], found[found >= 0], features)


def name_vectors(names: Sequence[str]) -> np.ndarray:
    """Class names under the default encoder, which is the one that made the features of the texts."""
    import pyarrow as pa

    from labelcover.features import encoder
    from labelcover.runtime.settings import Settings

    phrases = pa.array([name.replace("_", " ") for name in names])
    return encoder.encode(encoder.resolve("default", Settings()), phrases, Settings())[0]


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


Generated = tuple[Graph, np.ndarray]


def _groups(rng: np.random.Generator, n: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Classes of uneven sizes, each made of four uneven groups, as fields are made of topics."""
    sizes = np.repeat(np.arange(2, classes + 2) ** -0.7, 4) * rng.dirichlet(np.full(4, 2), classes).ravel()
    groups = rng.choice(4 * classes, n, p=sizes / sizes.sum())
    return groups // 4, groups


def _wire(
    rng: np.random.Generator, groups: np.ndarray, degree: int, homophily: float, features: Features | None
) -> Graph:
    """Skewed degrees. A share `homophily` of the edges stays in its class, half of those in their group."""
    n = len(groups)
    weights = rng.pareto(2.5, n) + 0.5
    sources, targets = rng.choice(n, (2, n * degree // 2), p=weights / weights.sum())
    draw = rng.random(len(sources))
    for blocks, share in ((groups // 4, homophily), (groups, homophily / 2)):
        for block in np.unique(blocks):
            members = np.flatnonzero(blocks == block)
            inside = (blocks[sources] == block) & (draw < share)
            targets[inside] = rng.choice(members, inside.sum(), p=weights[members] / weights[members].sum())
    return numbered(n, sources, targets, features)


def _words(rng: np.random.Generator, groups: np.ndarray, on_topic: float) -> sparse.csr_array:
    """30 words a node: a share from its class's or its group's vocabulary, the others by Zipf's law."""
    width, rows = 2000, np.repeat(np.arange(len(groups)), 30)
    common = 1 / (np.arange(width) + 10)
    words = rng.choice(width, len(rows), p=common / common.sum())
    draw = rng.random(len(rows))
    for blocks, share in ((groups // 4, on_topic), (groups, on_topic / 3)):
        vocabulary = rng.integers(width, size=(blocks.max() + 1, 60))
        own = draw < share
        words[own] = vocabulary[blocks[rows[own]], rng.integers(60, size=own.sum())]
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, words)), shape=(len(groups), width))


def many_classes(rng: np.random.Generator) -> Generated:
    truth, groups = _groups(rng, 5000, 25)
    return _wire(rng, groups, 8, 0.55, _words(rng, groups, 0.12)), truth


def no_features(rng: np.random.Generator) -> Generated:
    truth, groups = _groups(rng, 4000, 10)
    return _wire(rng, groups, 10, 0.6, None), truth


def weak_homophily(rng: np.random.Generator) -> Generated:
    truth, groups = _groups(rng, 3000, 5)
    return _wire(rng, groups, 10, 0.05, _words(rng, groups, 0.2)), truth


def noise_features(rng: np.random.Generator) -> Generated:
    """Only the edges tell the classes."""
    truth, groups = _groups(rng, 3000, 6)
    return _wire(rng, groups, 8, 0.65, rng.standard_normal((len(truth), 32), np.float32)), truth


def tabular(rng: np.random.Generator) -> Generated:
    """Twelve columns in units of their own: some tell the class, some are skewed, some are noise."""
    truth, groups = _groups(rng, 3000, 4)
    table = rng.standard_normal((len(truth), 12))
    table[:, :6] += 0.5 * rng.standard_normal((4, 6))[truth] + 0.3 * rng.standard_normal((16, 6))[groups]
    table[:, ::3] = np.exp(table[:, ::3])
    table = (table + rng.uniform(0, 5, 12)) * 10 ** rng.uniform(-2, 5, 12)
    return _wire(rng, groups, 6, 0.45, table.astype(np.float32)), truth


def opposites(rng: np.random.Generator) -> Generated:
    """Neighbours are of the next class or the one before, and a node's own words say little."""
    truth, groups = _groups(rng, 3000, 5)
    sources = rng.integers(3000, size=15_000)
    members = [np.flatnonzero(truth == (label + 1) % 5) for label in range(5)]
    targets = np.array([rng.choice(members[label]) for label in truth[sources]])
    return numbered(3000, sources, targets, _words(rng, groups, 0.08)), truth


def roles(rng: np.random.Generator) -> Generated:
    """No features and no communities. A class is a level of activity, as among airports."""
    truth = rng.integers(3, size=3000)
    sources, targets = rng.choice(3000, (2, 20_000), p=3.0**truth / (3.0**truth).sum())
    return numbered(3000, sources, targets), truth


def digits(rng: np.random.Generator) -> Generated:
    """scikit-learn's handwritten digits (Alpaydin and Kaynak, UCI), each joined to its ten nearest."""
    from sklearn.datasets import load_digits
    from sklearn.neighbors import kneighbors_graph

    pixels, truth = load_digits(return_X_y=True)
    edges = kneighbors_graph(pixels, 10, metric="cosine").nonzero()
    return numbered(len(truth), *edges, pixels.astype(np.float32)), truth


GENERATED: dict[str, Callable[[np.random.Generator], Generated]] = {
    make.__name__: make
    for make in (many_classes, no_features, weak_homophily, noise_features, tabular, opposites, roles, digits)
}
