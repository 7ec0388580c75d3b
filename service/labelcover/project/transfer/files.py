"""Storing the files of an imported project, each once it is known to be sound."""

from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from labelcover.features import embedding
from labelcover.graph import soundness
from labelcover.graph.core import Graph
from labelcover.graph.soundness import are_below, require
from labelcover.ingest.formats import packs
from labelcover.project.acceptances.tables import FILE
from labelcover.project.finish import plans
from labelcover.project.finish.tables import LEDGER
from labelcover.project.items import graph_file, graphs
from labelcover.project.runs import predictions, runs
from labelcover.project.transfer import layout
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork


class Files:
    """Each method takes names from the pack's rows, and gives a new folder that is named by us alone."""

    def __init__(self, work: UnitOfWork, pack: packs.Reader, graph_id: str) -> None:
        self.work, self.pack, self.graph_id = work, pack, graph_id
        self.versions: dict[int, str] = {}

    def graph(self, number: int) -> Graph:
        return graphs.load(self.work, self.version(number))

    def version(self, number: int) -> str:
        if number in self.versions:
            return self.versions[number]
        folder = layout.version(number)
        graph = graph_file.from_arrays(self._arrays(folder, graphs.FILE))
        self._check_limits(graph)
        files = {graphs.FILE: self._written(graph_file.as_arrays(soundness.checked(graph)))}
        for name in (f"embedding-{version}" for version in range(embedding.VERSION + 1)):
            if self.pack.has_arrays(f"{folder}/{name}"):
                embedding.Embedding.from_arrays(found := self._arrays(folder, name)).checked(graph.n)
                files[f"{name}.arrow"] = self._written(found)
        self.versions[number] = self.work.put(f"graphs/{self.graph_id}", files)
        return self.versions[number]

    def run(self, id: str, new_id: str, row: dict[str, Any]) -> str:
        folder, n = f"runs/{id}", self.graph(row["graph_version"]).n
        found = self._arrays(folder, predictions.FILE)
        shapes = found["probabilities"].shape, found["hops"].shape
        require(shapes == ((n, len(row["classes"])), (n,)), "a run's predictions do not fit its nodes")
        files = {predictions.FILE: self._written(found), runs.WEIGHTS: self.work.scratch()}
        files[runs.WEIGHTS].write_bytes(self.pack.bytes(f"{folder}/{runs.WEIGHTS}"))
        if row["portable"]:
            files[runs.PORTABLE] = self._written(self._arrays(folder, runs.PORTABLE))
        return self.work.put(f"graphs/{self.graph_id}/runs/{new_id}", files)

    def acceptance(self, id: str, new_id: str) -> str:
        found = self._arrays(f"acceptances/{id}", FILE)
        require(are_below(found["codes"], len(found["labels"])), "an acceptance has unknown labels")
        return self.work.put(f"graphs/{self.graph_id}/acceptances/{new_id}", {FILE: self._written(found)})

    def finish(self, graph: Graph) -> str:
        found = self._arrays(layout.FINISH, LEDGER)
        require(are_below(graph.find(found["ids"].to_pylist()), graph.n), "its finish has other nodes")
        require(are_below(found["parts"], graph.n, -1), "its finish has too many parts")
        return plans.put(self.work, self.graph_id, self._written(found))

    def _check_limits(self, graph: Graph) -> None:
        check = self.work.settings.check
        check("max_nodes", graph.n, "The number of nodes")
        check("max_edges", graph.edge_count, "The number of edges")
        check(
            "max_id_length", pc.max(pc.binary_length(graph.ids)).as_py() or 0, "The length of an id in bytes"
        )
        for rows in (one for one in (graph.extra_features, graph.features, graph.words) if one is not None):
            check("max_feature_width", rows.shape[-1], "The width of the features")

    def _arrays(self, folder: str, file: str) -> dict[str, Any]:
        return self.pack.arrays(f"{folder}/{file.removesuffix('.arrow')}")

    def _written(self, named: dict[str, Any]) -> Path:
        arrays.write_arrays(file := self.work.scratch(), named)
        return file
