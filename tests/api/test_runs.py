import importlib.util
from xml.etree import ElementTree

import pytest

from tests.harness import until
from tests.samples import communities, csv_rows, path

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the `train` extra")

QUICK = {"model": "gcn", "epochs": 30}


def labelled_graph(api):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in api.picks(graph, k=12)})
    return graph, truth


def test_a_run_keeps_what_it_used_and_serves_predictions(any_api):
    graph, truth = labelled_graph(any_api)
    any_api.label(
        graph, {node: truth[node] for node in any_api.picks(graph, k=40, strategy="random", audit=True)}
    )
    run = any_api.train(graph, seed=3, **QUICK)
    assert run["settings"].items() >= (QUICK | {"seed": 3}).items()
    assert (run["graph_version"], len(run["losses"]), "torch" in run["versions"]) == (1, 30, True)
    held = [row["node"] for row in run["labels"] if row["holdout"]]
    assert (len(run["labels"]), len(held)) == (52, 40)

    predicted = {row["node"]: row for row in any_api.items(f"/runs/{run['id']}/predictions", limit=50)}
    assert predicted.keys() == truth.keys()
    accuracy = sum(predicted[node]["label"] == truth[node] for node in held) / 40
    low, high = run["metrics"]["interval"]
    assert run["metrics"]["majority_baseline"] < low < run["metrics"]["accuracy"] == accuracy <= high
    assert {row["node"] for row in predicted.values() if row["hops"] == 0} == {
        row["node"] for row in run["labels"] if not row["holdout"]
    }
    rows = csv_rows(any_api.ok(f"GET /runs/{run['id']}/predictions?format=csv"))
    assert {row["node"]: row["label"] for row in rows} == {
        node: row["label"] for node, row in predicted.items()
    }

    [explained] = any_api.items(f"/runs/{run['id']}/predictions", node=held[0])
    assert explained.pop("influence")[0]["label"] == truth[held[0]]
    assert explained == predicted[held[0]]

    report = any_api.ok(f"GET /runs/{run['id']}/report")
    assert sum(row["nodes"] for row in report["by_hops"]) == 180
    for name, picture in report["plots"].items():
        assert ElementTree.fromstring(picture).find("{*}polyline") is not None
        assert any_api.ok(f"GET /runs/{run['id']}/report?plot={name}") == picture

    any_api.ok(f"PATCH /graphs/{graph}", json={"edges": [["0", "179"]]})
    assert len(any_api.items(f"/runs/{run['id']}/predictions")) == 180
    assert [one["id"] for one in any_api.items("/runs", graph_id=graph)] == [run["id"]]


def test_held_out_labels_cannot_affect_the_weights(api):
    from safetensors.numpy import load

    graph, truth = labelled_graph(api)
    first = api.train(graph)
    assert first["metrics"]["accuracy"] is None
    assert "audit" in first["metrics"]["note"]
    unused = truth.keys() - {row["node"] for row in first["labels"]}
    api.label(graph, dict.fromkeys(sorted(unused)[:50], "a new class"), holdout=True)
    second = api.train(graph)
    assert second["metrics"]["accuracy"] == 0
    one, other = (load(api.get(f"/runs/{run['id']}/model").content) for run in (first, second))
    assert one and {name: array.tobytes() for name, array in one.items()} == {
        name: array.tobytes() for name, array in other.items()
    }
    api.ok(f"DELETE /runs/{first['id']}")
    assert [any(run["id"] in str(blob) for blob in api.service.blobs()) for run in (first, second)] == [
        False,
        True,
    ]


def test_inline_labels_are_not_stored_and_conflicts_stay_out(api):
    graph = api.upload(path(9), ["loner"])
    rows = [{"node": 0, "label": "a"}, {"node": 8, "label": "b"}, {"node": 4, "label": "a"}]
    run = api.train(graph, labels=[*rows, {"node": 4, "label": "b", "annotator": "bo"}], **QUICK)
    assert [row["node"] for row in run["labels"]] == ["0", "8"]
    assert "'4' are tied" in run["warnings"][0]
    assert api.items(f"/graphs/{graph}/labels") == []
    assert api.items(f"/runs/{run['id']}/predictions", node="loner")[0]["hops"] is None


def test_what_cannot_be_trained_is_refused_at_once(api):
    graph = api.upload(path(5))

    def refusal(status, **fields):
        return api.refused(status, "POST /train", json={"graph_id": graph, **fields})

    assert "two classes" in refusal(422)
    api.label(graph, {0: "a"})
    api.label(graph, {1: "b"}, holdout=True)
    assert "has 'a' (1 labelled, 1 held out)" in refusal(422)
    api.label(graph, {2: "b"})
    assert "labels[0]" in refusal(422, labels=[{"node": "x", "label": "a"}])
    assert "gcn" in refusal(422, model="transformer")
    assert "`heads`" in refusal(422, model="gcn", heads=2)
    if 'labelcover_workers{queue="gpu"} 0' in api.ok("GET /metrics"):
        assert "--queue gpu" in refusal(409, device="cuda")
    assert api.items("/runs") == []


def test_a_run_shows_progress_and_can_be_cancelled(api):
    graph, _ = labelled_graph(api)
    place = api.post("/train", json={"graph_id": graph, "model": "gcn", "epochs": 10**6}).headers["Location"]
    until(lambda: api.ok(f"GET {place}")["progress"] > 0)
    assert "running" in api.refused(409, f"GET {place}/predictions")
    assert api.ok(f"POST {place}/cancel")["status"] == "cancelled"
    assert "cancelled" in api.refused(409, f"GET {place}/report")


def test_a_node_added_after_the_run_asks_for_another(api):
    graph = api.upload(path(4))
    api.label(graph, {0: "a", 3: "b"})
    run = api.train(graph, **QUICK)["id"]
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[3, "new"]]})
    for form in ("json", "csv"):
        assert "train again" in api.refused(422, f"GET /runs/{run}/predictions?node=new&format={form}")


def test_a_narrowed_audit_says_which_nodes_its_figure_is_about_and_a_summary_is_short(api):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in ("0", "70", "140")})
    asked = {"graph_id": graph, "k": 5, "strategy": "random", "audit": True, "candidates": list(range(1, 30))}
    audit = api.ok("POST /recommend", json=asked)
    assert "not about the whole graph" in " ".join(audit["warnings"])
    api.label(graph, {pick["id"]: truth[pick["id"]] for pick in audit["nodes"]})
    run = api.train(graph, epochs=1)
    assert audit["id"] in run["metrics"]["note"]
    short = api.ok(f"GET /runs/{run['id']}/summary")
    assert short == {name: value for name, value in run.items() if name not in ("labels", "losses")}


def test_one_class_that_applies_or_not_draws_no_warning_of_a_collapse(api):
    files, truth = communities(20)
    graph = api.ok("POST /graphs", files=files)["id"]
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    rows = [{"node": node, "labels": ["bug"] * (truth[node] == "bug")} for node in list(truth)[::4]]
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": rows})
    assert "predictions_collapsed" not in [one["code"] for one in api.train(graph)["warning_codes"]]
