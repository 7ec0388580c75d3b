"""What a PATCH keeps of the version before it."""

import numpy as np

from tests.embedded import Embedded
from tests.harness import until


def test_a_small_patch_updates_the_embedding_and_versions_stay_only_for_their_runs(tmp_path):
    def stored(name):
        return {path.parent for path in server.blobs() if path.match(name)}

    with Embedded(tmp_path, request_seconds=4) as server, server.client() as api:
        edges = np.random.default_rng(0).integers(12_000, size=(30_000, 2)).tolist()
        graph = api.upload(edges)
        [first] = stored("graph.arrow")
        labels = [{"node": node, "label": label} for node, label in zip(edges[0], "ab", strict=True)]
        run = api.train(graph, labels=labels, epochs=1)["id"]
        for name in ("0a", "0b"):
            api.ok(f"PATCH /graphs/{graph}", json={"edges": [[name, edges[0][0]]]})
        assert len(stored("embedding-*.arrow")) == 3
        assert api.picks(graph, strategy="soft_cover", k=1, candidates=["0a"]) == ["0a"]

        until(lambda: len(stored("graph.arrow")) == 2)
        assert first in stored("graph.arrow") and api.ok(f"GET /runs/{run}/predictions")["items"]
        api.ok(f"DELETE /runs/{run}")
        until(lambda: first not in stored("*"))
        assert len(api.picks(graph, strategy="soft_cover", k=3)) == 3
