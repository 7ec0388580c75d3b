"""A run of 6f9c8ba still predicts new items. Its arrays are invented here, since no weights are committed."""

import numpy as np
import pytest
from scipy.special import softmax

from labelcover.features import placing
from labelcover.features.embedding import Embedding
from labelcover.runtime.storage import arrays
from tests.samples import communities

pytest.importorskip("torch")


def test_a_run_with_one_member_predicts_from_the_embedding_that_it_was_trained_on(api, tmp_path):
    files, truth = communities(20)
    graph = api.ok("POST /graphs", files={"file": files["file"]})["id"]
    api.label(graph, {node: truth[node] for node in map(str, range(0, 60, 5))})
    run, store = api.train(graph)["id"], api.service.store
    keys = {key.rpartition("/")[2]: key for key in store.blobs.backend.listing() if graph in key}

    today = arrays.read_arrays(store.blobs.path(keys["embedding-5.arrow"]))
    then = {name: array for name, array in today.items() if "." not in name} | {"rows": -today["rows"]}
    rng, width = np.random.default_rng(0), then["rows"].shape[1]
    shapes = {"scales": [width], "weights": [width, 3], "bias": [3], "centres": [4, width], "duals": [4, 3]}
    shapes |= {"inner.weight": [5, width], "inner.bias": [5], "out.weight": [3, 5]}
    model = {name: rng.uniform(-0.3, 0.3, shape).astype("f4") for name, shape in shapes.items()}
    model |= {"scale": np.array([2], "f4"), "exclusive": np.ones(1, "i1"), "tails": then["tails"]}
    model |= {"embedding_version": np.array([4])}
    for key, stored in (
        (keys["embedding-5.arrow"].replace("-5.", "-4."), then),
        (keys["model.arrow"], model),
    ):
        arrays.write_arrays(file := tmp_path / key.rpartition("/")[2], stored)
        store.blobs.put(key, file)

    links = placing.links([np.array([1, 2])], 60)
    x = placing.place(Embedding.from_arrays(then), None, links)[0][0] * model["scales"]
    near = np.exp(-0.6 * np.square(x - model["centres"]).sum(axis=1))
    logits = 2 * (x @ model["weights"] + model["bias"] + near @ model["duals"])
    logits += model["out.weight"] @ np.maximum(model["inner.weight"] @ x + model["inner.bias"], 0)
    (item,) = api.ok(f"POST /runs/{run}/predict", json={"items": [{"neighbours": ["1", "2"]}]})["items"]
    assert [*item["probabilities"].values()] == pytest.approx(softmax(logits), abs=1e-4)
