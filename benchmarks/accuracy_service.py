"""A data set in a running service, with its truth as the annotator. Nodes are named by their numbers."""

import io
from functools import cached_property
from typing import Any

import numpy as np
from pyarrow import csv
from scipy import sparse

from benchmarks.datasets import Dataset
from tests.harness import Client

TEXTS = ("banking77", "nlupp")
"""They come without edges, so the service links them."""


class Served:
    def __init__(self, api: Client, dataset: Dataset) -> None:
        self.api, self.dataset = api, dataset
        self.exclude = [str(node) for node in np.flatnonzero(dataset.truth < 0)]

    @cached_property
    def files(self) -> dict[str, tuple[str, Any]]:
        graph, stored = self.dataset.graph, io.BytesIO()
        files: dict[str, tuple[str, Any]] = {
            "nodes": ("nodes.csv", "\n".join(["id", *map(str, range(graph.n))]))
        }
        if self.dataset.name not in TEXTS:
            edges = "".join(f"{a},{b}\n" for a, b in zip(*graph.edges(), strict=True))
            files["file"] = ("edges.csv", f"source,target\n{edges}")
        if sparse.issparse(graph.features):
            sparse.save_npz(stored, graph.features, compressed=False)
            files["features"] = ("features.npz", stored.getvalue())
        elif graph.features is not None:
            np.save(stored, graph.features)
            files["features"] = ("features.npy", stored.getvalue())
        return files

    def upload(self) -> str:
        return self.api.ok("POST /graphs", files=self.files)["id"]

    @cached_property
    def unlabelled(self) -> str:
        """A copy of the graph that never gets a vote."""
        return self.upload()

    def picks(self, strategy: str, k: int, seed: int, graph: str | None = None) -> np.ndarray:
        asked = {"strategy": strategy, "k": k, "seed": seed, "exclude": self.exclude}
        return np.array(self.api.picks(graph or self.unlabelled, **asked), int)

    def in_rounds(self, marks: list[int], seed: int) -> np.ndarray:
        """`soft_cover` up to each of `marks` in turn, with each round's labels stored before the next."""
        graph, nodes = self.upload(), np.empty(0, int)
        for mark in marks:
            more = self.picks("soft_cover", mark - len(nodes), seed, graph)
            self.api.label(graph, {str(node): f"c{self.dataset.truth[node]}" for node in more})
            nodes = np.r_[nodes, more]
        self.api.ok(f"DELETE /graphs/{graph}")
        return nodes

    def predict(self, nodes: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Every node's class and confidence, from `auto` with the labels of `nodes`."""
        truth = self.dataset.truth
        if len(set(truth[nodes])) == 1:  # Training is refused, and all that one can do is to give that class.
            return np.full(len(truth), truth[nodes[0]]), np.ones(len(truth))
        labels = [{"node": str(node), "label": f"c{truth[node]}"} for node in nodes]
        run = self.api.train(self.unlabelled, seed=seed, labels=labels)["id"]
        text = self.api.ok(f"GET /runs/{run}/predictions?format=csv")
        table = csv.read_csv(io.BytesIO(text.encode())).sort_by("node")
        return np.array([int(label[1:]) for label in table["label"].to_pylist()]), table[
            "confidence"
        ].to_numpy()
