"""An acceptance meets people who err, rare classes, later labels and later rows."""

import io

import numpy as np
import pytest

from labelcover.project.acceptances import acceptances
from labelcover.project.acceptances.risk import Target
from tests.api.test_finishing import TRUTH, N, accept, answer, project
from tests.samples import csv_rows


def served(api, graph, annotator):
    return api.ok(f"POST /graphs/{graph}/next", json={"annotator": annotator, "k": 100})["items"]


def nodes_by(api, graph, source):
    return [row["node"] for row in api.items(f"/graphs/{graph}/dataset") if row["source"] == source]


def test_slips_that_are_undone_retracted_or_merged_are_no_errors(api):
    graph, run = project(api, noise=0.2)
    at, audit, _ = accept(api, run)
    api.label(graph, dict.fromkeys(audit[:30], "x"), annotator="rogue")
    api.label(graph, dict.fromkeys(audit[30:42], "x"), annotator="ann")
    for node in audit[30:36]:
        api.ok(f"DELETE /graphs/{graph}/labels", params={"node": node, "annotator": "ann"})
    answer(api, graph, audit, annotator="ann")
    api.label(graph, {node: "z" for node in audit[42:] if TRUTH[node] == "a"}, annotator="ann")
    assert api.ok(f"GET {at}")["accepted"] == 0
    api.ok(f"DELETE /graphs/{graph}/labels?annotator=rogue")
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["z"], "to": "a"})
    assert api.ok(f"GET {at}").items() >= {"errors": 0, "accepted": N - 160}.items()


def test_the_queue_asks_two_more_people_where_the_first_disagrees(any_api):
    api, (graph, run) = any_api, project(any_api, noise=0.2)
    at, audit, made = accept(api, run)
    answer(api, graph, audit[3:], annotator="ann")
    api.label(graph, dict.fromkeys(audit[:3], "x"), annotator="ann")
    api.ok(f"PUT /graphs/{graph}/queue", json={"acceptance": made["id"]})
    for name in ("bo", "cy"):
        assert api.ok(f"GET {at}")["errors"] == 3
        items = {item["node"]: item["suggestion"] for item in served(api, graph, name)}
        assert items == dict.fromkeys(audit[:3])
        answer(api, graph, items, annotator=name)
    decided = api.ok(f"GET {at}")
    assert (decided["errors"], "first blind answer" in decided["promise"]) == (0, True)
    assert served(api, graph, "di") == []


def test_answers_that_saw_a_cached_prediction_are_no_evidence(api):
    graph, run = project(api, noise=0.2)
    at, audit, made = accept(api, run)
    tasks = api.ok(f"GET /recommendations/{made['recommendation_id']}?format=label-studio")
    own = {task["data"]["node_id"]: task["data"] for task in tasks}
    answer(api, graph, audit[4:])
    for id, node in enumerate(audit[:4], 1):  # The last is the audit's own task, with a score and no choice.
        choice = {"type": "choices", "from_name": "label", "value": {"choices": [TRUTH[node]]}}
        annotation = {
            "id": id,
            "completed_by": 7,
            "lead_time": 2,
            "parent_prediction": id,
            "result": [choice],
        }
        task = {"id": id, "data": own[node] if id == 4 else {"node_id": node}}
        event = {"action": "ANNOTATION_CREATED", "task": task, "annotation": annotation}
        api.ok(f"POST /graphs/{graph}/label-studio/webhook", json=event)
    assert api.ok(f"GET {at}")["errors"] == 3
    assert {item["node"] for item in served(api, graph, "bo")[:3]} == {*audit[:3]}
    answer(api, graph, audit[:3], annotator="bo")
    assert api.ok(f"GET {at}")["errors"] == 0


def test_later_labels_keep_the_total_tighten_the_promise_and_can_refute_it(api):
    graph, run = project(api)
    api.picks(graph, k=5, reserve=600)
    at, audit, _ = accept(api, run, scope="dataset", max_error=0.05)
    answer(api, graph, audit)
    first, accepted = api.ok(f"GET {at}"), nodes_by(api, graph, "accepted")
    given_up = [{"node": node, "status": "unlabelable"} for node in nodes_by(api, graph, "predicted")]
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": given_up})
    assert len(given_up) >= 5 and api.ok(f"GET {at}")["accepted"] == first["accepted"] == len(accepted) > 300
    api.label(graph, dict.fromkeys(accepted[:10], "x"))
    assert api.ok(f"GET {at}")["error_bound"] == pytest.approx(first["error_bound"] - 10 / N)
    api.label(graph, dict.fromkeys(accepted[:31], "x"))
    refuted = api.ok(f"GET {at}")
    assert (refuted["withdrawn"], refuted["accepted"], "withdrawn" in refuted["promise"]) == (True, 0, True)
    assert nodes_by(api, graph, "accepted") == []


def test_a_class_that_is_mostly_missed_withholds_all_and_the_project_moves_on(api):
    graph, run = project(api, noise=0.2)
    at, audit, made = accept(api, run, max_error=0.2)
    api.ok(f"PUT /graphs/{graph}/queue", json={"acceptance": made["id"]})
    api.label(graph, {node: TRUTH[node] for node in audit} | dict.fromkeys(audit[:6], "fraud"))
    held = api.ok(f"GET {at}")
    assert (held["accepted"], held["missed_classes"]) == (0, ["fraud"])
    assert held["classes"][0] == {"name": "fraud", "audited": 6, "missed": 6}
    assert api.ok(f"GET /graphs/{graph}/progress")["advice"]["action"] == "find_classes"

    later = api.train(graph)
    assert {*audit} < {row["node"] for row in later["labels"] if not row["holdout"]}
    sure = {one["node"]: one["confidence"] for one in api.items(f"/runs/{later['id']}/predictions")}
    rows = api.items(f"/graphs/{graph}/dataset", acceptance=made["id"])
    assert all(row["confidence"] == sure[row["node"]] for row in rows if row["source"] != "vote")
    second, audit, _ = accept(api, later["id"], max_error=0.2, confidence=0.99)
    answer(api, graph, audit)
    assert "up to 6%" in api.ok(f"GET {second}")["promise"]
    assert len(served(api, graph, "ann")) == api.ok(f"GET {second}")["remaining"] < 100


def test_the_download_is_the_best_that_is_known_with_every_row(api):
    def rows(ids):
        return "id,text\n" + "".join(f"{v},{['red fox', 'blue sea', 'old oak'][v % 3]} {v}\n" for v in ids)

    graph = api.ok(
        "POST /graphs", files={"nodes": rows(range(300))}, data={"text_column": "text", "id_column": "id"}
    )["id"]
    answer(api, graph, map(str, range(30)))
    run = api.train(graph)["id"]
    _, audit, made = accept(api, run, audit_size=60)
    answer(api, graph, audit)
    accepted = nodes_by(api, graph, "accepted")
    second = accept(api, run, audit_size=60)[0]
    assert nodes_by(api, graph, "accepted") == accepted != []
    api.ok(f"DELETE {second}")

    api.label(graph, {0: "b"}, annotator="bo")
    api.ok(f"PATCH /graphs/{graph}", files={"nodes": rows(range(300, 310)) + f"{accepted[0]},a new text\n"})
    new = {*map(str, range(300, 310)), accepted[0]}
    assert ({*nodes_by(api, graph, None)}, nodes_by(api, graph, "accepted")) == (new | {"0"}, accepted[1:])
    api.ok(f"PUT /graphs/{graph}/queue", json={"acceptance": made["id"]})
    assert new <= {item["node"] for item in served(api, graph, "bo")}
    api.train(graph)
    file = api.ok(f"GET /graphs/{graph}/dataset?format=csv&acceptance={made['id']}")
    assert [row["node"] for row in csv_rows(file) if not row["label"]] == ["0"] and len(csv_rows(file)) == 310
    assert api.ok(f"POST /graphs/{graph}/labels", files={"file": file})["added"] == 0


def test_a_stable_run_with_many_errors_goes_on_learning(api):
    rows = np.eye(3, 6)[np.arange(N) % 3] + np.random.default_rng(0).normal(0, 0.5, (N, 6))
    np.save(features := io.BytesIO(), rows)
    graph = api.ok("POST /graphs", files={"features": features.getvalue()})["id"]
    for count in (200, 221):
        answer(api, graph, map(str, range(count)))
        api.train(graph)
    advice = api.ok(f"GET /graphs/{graph}/progress")["advice"]
    assert (advice["action"], "The run expects" in advice["reason"]) == ("go_on", True)


def test_skipped_audit_nodes_widen_the_accuracy(api):
    graph, _ = project(api, noise=0.2)
    audit = api.picks(graph, k=100, strategy="random", audit=True)
    answer(api, graph, audit[20:])
    api.ok(
        f"POST /graphs/{graph}/labels",
        json={"labels": [{"node": v, "status": "skipped"} for v in audit[:20]]},
    )
    metrics = api.train(graph)["metrics"]
    assert (
        metrics["interval"] == [pytest.approx(0.711, abs=1e-3), 1] and "80.0% and 100.0%" in metrics["note"]
    )


def test_the_default_audit_grows_with_the_data_set():
    sizes = [acceptances._audit_size(Target(0.05), None, n, n) for n in (400, 5000, 200_000, 10**7)]
    assert sizes == [200, 300, 2155, 10_000]
