"""Acceptances, the data set and progress."""

import io
import json
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest

from tests.samples import csv_rows

N = 600
TRUTH = {str(v): "abc"[v % 3] for v in range(N)}


def project(api, noise=0.35):
    """A graph of noisy points with a run, whose upload lists its nodes backwards."""
    rows = np.eye(3, 6)[np.arange(N) % 3] + np.random.default_rng(0).normal(0, noise, (N, 6))
    np.save(features := io.BytesIO(), rows[::-1])
    table = "id,source\n" + "".join(f"{v},=row {v}\n" for v in reversed(range(N)))
    graph = api.ok("POST /graphs", files={"nodes": table, "features": features.getvalue()})["id"]
    api.label(graph, {node: TRUTH[node] for node in map(str, range(60))})
    return graph, api.train(graph)["id"]


def accept(api, run, **fields):
    made = api.ok("POST /acceptances", json={"run_id": run, "max_error": 0.1, "audit_size": 100, **fields})
    audit = [pick["id"] for pick in api.ok(f"GET /recommendations/{made['recommendation_id']}")["nodes"]]
    return f"/acceptances/{made['id']}", audit, made


def answer(api, graph, nodes, **row):
    return api.label(graph, {node: TRUTH[node] for node in nodes}, **row)


@pytest.mark.parametrize("scope", ["accepted", "dataset"])
def test_from_a_run_to_a_finished_data_set(any_api, scope):
    api, (graph, run) = any_api, project(any_api)
    dry = api.ok(
        "POST /acceptances",
        json={"run_id": run, "max_error": 0.03, "audit_size": 120, "scope": scope, "dry_run": True},
    )
    at, audit, made = accept(api, run, scope=scope, max_error=0.03, audit_size=120)
    assert (made["state"], made["forecast"], len({*audit}), dry["id"]) == (
        "auditing",
        dry["forecast"],
        120,
        None,
    )
    dataset = f"/graphs/{graph}/dataset?acceptance={made['id']}"
    assert "not decided" in api.refused(409, f"GET {dataset}") and api.items(f"{at}/errors") == []
    assert not any(
        task["predictions"]
        for task in api.ok(f"GET /recommendations/{made['recommendation_id']}?format=label-studio")
    )
    api.ok(f"PUT /graphs/{graph}/queue", json={"acceptance": made["id"]})  # It need not be decided yet.
    items = api.ok(f"POST /graphs/{graph}/next", json={"annotator": "ann", "k": 50})["items"]
    assert {(item["node"] in audit, item["suggestion"]) for item in items} == {(True, None)}
    assert api.ok(f"GET /graphs/{graph}/progress")["advice"]["action"] == "audit"

    answer(api, graph, audit, annotator="ann")
    decided, rows = api.ok(f"GET {at}"), api.items(dataset, limit=250)
    accepted = [row for row in rows if row["source"] == "accepted"]
    assert [row["node"] for row in rows] == list(TRUTH)[::-1] and decided["state"] == "decided"
    assert decided["accepted"] == len(accepted) == N - 180 - decided["remaining"] > 100
    assert decided["threshold"] == min(row["confidence"] for row in accepted)
    assert sum(row["label"] != TRUTH[row["node"]] for row in accepted) <= 0.03 * (
        len(accepted) if scope == "accepted" else N
    )
    assert (
        f"{len(accepted)} predictions are accepted, and with 95% confidence at most 3%" in decided["promise"]
    )

    while items := api.ok(f"POST /graphs/{graph}/next", json={"annotator": "ann", "k": 100})["items"]:
        answer(api, graph, [item["node"] for item in items], annotator="ann")
    assert api.ok(f"GET {at}").items() >= {"accepted": len(accepted), "remaining": 0, "reopened": []}.items()
    assert {row["source"] for row in api.items(dataset)} == {"vote", "accepted"}
    assert api.ok(f"GET /graphs/{graph}/progress")["advice"]["action"] == "finish"


def test_skips_and_models_hold_the_decision_and_rulings_cannot_improve_it(api):
    graph, run = project(api, noise=0.2)
    at, (skipped, modelled, disputed, corrected, *others), _ = accept(api, run)
    answer(api, graph, [*others, disputed, corrected])
    answer(api, graph, [modelled], source="model")
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": [{"node": skipped, "status": "skipped"}]})
    held = api.ok(f"GET {at}")
    assert (held["state"], held["audit_open"], "hold the decision" in held["warnings"][0]) == (
        "auditing",
        2,
        True,
    )
    answer(api, graph, [modelled])
    api.label(graph, {disputed: "x"}, annotator="bo")  # The first answer agreed, and decides.
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": [{"node": skipped, "status": "unlabelable"}]})
    first = api.ok(f"GET {at}")
    assert (first["state"], first["errors"], first["reopened"]) == ("decided", 1, [])

    api.label(graph, {corrected: "x"})
    answer(api, graph, [corrected, disputed], final=True, annotator="lead")
    assert api.ok(f"GET {at}")["errors"] == 2
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["x", "a"], "to": "b"})
    later = api.ok(f"GET {at}")
    assert (later["errors"], "reopened" in later["promise"]) == (1 + (TRUTH[corrected] == "c"), True)
    assert corrected in later["reopened"][0]["reason"] and "became 'b'" in later["reopened"][-1]["reason"]
    assert {row["label"] for row in api.items(f"/graphs/{graph}/dataset", acceptance=later["id"])} == {
        "b",
        "c",
        None,
    }
    api.ok(f"DELETE /graphs/{graph}/labels?node={others[0]}")
    assert api.ok(f"GET {at}").items() >= {"state": "auditing", "accepted": None}.items()


def test_tries_are_counted_share_no_audit_and_flatter_no_metrics(api):
    graph, run = project(api, noise=0.2)
    api.ok(f"DELETE {accept(api, run)[0]}")
    (failed, first, made), (at, second, _) = accept(api, run), accept(api, run)
    assert not {*first} & {*second}
    api.label(graph, dict.fromkeys(first, "x"))
    answer(api, graph, second)
    nothing = api.ok(f"GET {failed}")
    assert (nothing["accepted"], nothing["threshold"], "It would help" in nothing["promise"]) == (
        0,
        None,
        True,
    )
    assert api.train(graph)["metrics"]["held_out"] == 0
    for resting in (f"/runs/{run}", f"/recommendations/{made['recommendation_id']}"):
        assert "rests on this" in api.refused(409, f"DELETE {resting}")
    api.ok(f"DELETE {failed}")
    assert (
        "one of 2 tries" in api.ok(f"GET {at}")["promise"]
        and len(api.items(f"/graphs/{graph}/labels")) == 260
    )


def test_a_promise_stays_true_when_people_label_accepted_nodes(api):
    graph, run = project(api, noise=0.2)
    at, audit, made = accept(api, run)
    answer(api, graph, audit)
    rows = api.items(f"/graphs/{graph}/dataset", acceptance=made["id"])
    answer(api, graph, [row["node"] for row in rows if row["source"] == "accepted"][50:])
    after = api.ok(f"GET {at}")
    assert (after["accepted"], after["error_bound"] > 0.1, "at most 10%" in after["promise"]) == (
        50,
        True,
        False,
    )


def test_what_cannot_be_accepted_says_why(api):
    graph, run = project(api)
    for status, fields, cause in (
        (422, {"audit_size": 20}, "must be at least 60"),
        (422, {"audit_size": 540}, "would leave none"),
        (422, {"max_error": 5}, "such as 0.05"),
        (404, {"run_id": "gone"}, "no run"),
    ):
        assert cause in api.refused(
            status, "POST /acceptances", json={"run_id": run, "max_error": 0.05, **fields}
        )
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[0, 1]]})
    assert "version 1" in api.refused(409, "POST /acceptances", json={"run_id": run, "max_error": 0.05})
    assert "version 1" in api.refused(409, f"GET /graphs/{graph}/dataset?run={run}")
    assert {row["source"] for row in api.items(f"/graphs/{graph}/dataset")} == {"vote", "predicted"}


def test_every_format_gives_ids_and_texts_back_exactly(api):
    texts = {"007": 'a "b",\r\nc', "NA": "=1+1", "1e3": " é 🙂 ", "x": "null"}
    table = json.dumps([{"id": id, "text": text, "source": 1.5} for id, text in texts.items()])
    graph = api.ok("POST /graphs", files={"nodes": ("nodes.json", table)})["id"]
    api.label(graph, {"NA": "01"})
    api.label(graph, {"x": "m"}, source="model")

    def file(kind):
        return io.BytesIO(api.get(f"/graphs/{graph}/dataset?format={kind}").content)

    rows = api.items(f"/graphs/{graph}/dataset")
    assert [(row["label"], row["source"]) for row in rows] == [
        (None, None),
        ("01", "vote"),
        (None, None),
        ("m", "predicted"),
    ]
    assert list(map(json.loads, file("jsonl"))) == rows
    for frame, formula in (
        (pd.read_parquet(file("parquet")), "=1+1"),
        (pd.read_csv(file("csv"), dtype=str, keep_default_na=False), "'=1+1"),
    ):
        assert list(frame) == ["node", "label", "source", "confidence", "text", "data_source"]
        assert list(zip(frame["node"], frame["text"], strict=True)) == list((texts | {"NA": formula}).items())


def test_predictions_are_filtered_and_ordered(api):
    at = f"/runs/{project(api)[1]}/predictions"
    every = api.items(at)
    wanted = [one for one in every if one["label"] == "b" and 0.6 <= one["confidence"] <= 0.99]
    filters = {"label": "b", "min_confidence": 0.6, "max_confidence": 0.99, "order": "-confidence"}
    assert api.items(at, limit=7, **filters) == sorted(wanted, key=lambda one: -one["confidence"]) != []
    assert len(csv_rows(api.ok(f"GET {at}", params=filters | {"format": "csv"}))) == len(wanted)
    assert api.items(at, order="upload") == every[::-1]
    with_data = [one | {"data": {"source": f"=row {one['node']}"}} for one in every]
    assert api.items(at, with_data=True, limit=250) == with_data
    assert "no class 'bb'" in api.refused(422, f"GET {at}?label=bb")


def test_progress_follows_the_labelling(api):
    graph, first = project(api, noise=0.2)

    def progress():
        return api.ok(f"GET /graphs/{graph}/progress")

    assert (progress()["advice"]["action"], progress()["unseen"]["share"]) == ("go_on", None)
    audit = api.picks(graph, k=40, strategy="random", audit=True)
    answer(api, graph, {*audit, *map(str, range(100))})
    second = api.train(graph)
    before, after = (
        [one["label"] for one in api.items(f"/runs/{run}/predictions")] for run in (first, second["id"])
    )
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": [{"node": N - 1, "status": "skipped"}]})
    now = progress()
    assert [run["stale"] for run in now["runs"]] == [True, False]
    assert [run["changed"] for run in now["runs"]] == [None, np.mean(np.not_equal(before, after))]
    assert (now["runs"][0]["labels"], now["runs"][1]["metrics"], now["advice"]["action"]) == (
        60,
        second["metrics"],
        "audit",
    )
    assert (
        sum(now["statuses"].values()) == N
        and sum(one["count"] for one in now["classes"]) == now["statuses"]["labelled"]
    )
    api.label(graph, {audit[0]: "x", audit[1]: "y"})
    assert (progress()["unseen"]["share"], progress()["advice"]["action"]) == (0.05, "find_classes")
    api.label(graph, {0: "b"}, annotator="bo")
    assert progress()["advice"]["action"] == "review"


def test_several_classes_go_through_training_the_queue_acceptance_and_the_data_set(api):
    has = np.random.default_rng(0).random((N, 3)) < 0.4
    truth = {
        str(v): [name for name, ticked in zip("abc", row, strict=True) if ticked] for v, row in enumerate(has)
    }
    np.save(features := io.BytesIO(), has + np.random.default_rng(1).normal(0, 0.1, has.shape))
    graph = api.ok("POST /graphs", files={"features": features.getvalue()})["id"]
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})

    def vote(nodes):
        api.ok(
            f"POST /graphs/{graph}/labels", json={"labels": [{"node": v, "labels": truth[v]} for v in nodes]}
        )

    vote(
        api.picks(graph, k=80, strategy="soft_cover") + api.picks(graph, k=30, strategy="random", audit=True)
    )
    run = api.train(graph)
    assert run["metrics"]["micro_f1"] > 0.9 and run["labels"][0]["labels"] == truth[run["labels"][0]["node"]]
    assert (
        np.mean([one["labels"] == truth[one["node"]] for one in api.items(f"/runs/{run['id']}/predictions")])
        > 0.9
    )
    items = api.ok(f"POST /graphs/{graph}/next", json={"annotator": "ann", "k": 30})["items"]
    assert (
        np.mean([one["suggestion"]["labels"] == truth[one["node"]] for one in items if one["suggestion"]])
        > 0.7
    )
    _, audit, made = accept(api, run["id"])
    vote(audit)
    rows = csv_rows(api.ok(f"GET /graphs/{graph}/dataset?format=csv&acceptance={made['id']}"))
    assert (
        np.mean(
            [json.loads(row["labels"]) == truth[row["node"]] for row in rows if row["source"] == "accepted"]
        )
        > 0.9
    )


def test_the_smallest_max_error_is_planned_as_any_that_allows_no_error(api):
    asked = {"run_id": project(api)[1], "max_error": 5e-324, "dry_run": True}
    assert api.ok("POST /acceptances", json=asked) == api.ok(
        "POST /acceptances", json=asked | {"max_error": 1e-9}
    ) | {"max_error": 5e-324, "created_at": ANY}


def test_training_again_on_the_same_labels_leaves_the_advice_as_it_was(api):
    graph, advice = project(api, noise=0.2)[0], []
    for count in (60, 100, 100):
        answer(api, graph, map(str, range(count)))
        api.train(graph)
        advice.append(api.ok(f"GET /graphs/{graph}/progress")["advice"])
    assert [one["action"] for one in advice] == ["go_on", "audit", "audit"] and advice[1] == advice[2]
