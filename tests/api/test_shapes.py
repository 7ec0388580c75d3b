"""Two kinds of node, weights, partial features and several classes, through the whole loop."""

import io
import json

import numpy as np
import pytest

from tests.api.test_label_studio import captured
from tests.generators import told_by_weights
from tests.samples import ASYNC, communities, csv_rows

PAPERS, AUTHORS = 150, 90
TRUTH = {f"paper:{paper}": "abc"[paper % 3] for paper in range(PAPERS)}


def array(rows):
    np.save(file := io.BytesIO(), rows)
    return file.getvalue()


def share_right(items, truth):
    return np.mean([one["label"] == truth[one["node"]] for one in items])


@pytest.fixture
def papers(api):
    """Authors keep to one field. Both kinds are numbered from 0, and only papers have features and costs."""
    rng = np.random.default_rng(0)
    wrote = [(v, 3 * who + v % 3) for v in range(PAPERS) for who in rng.integers(AUTHORS // 3, size=3)]
    files = {
        "file": "paper,author\n" + "".join(f"{a},{b}\n" for a, b in wrote),
        "nodes": "id,pages\n" + "".join(f"{v},{1 + v % 4}\n" for v in range(PAPERS)),
        "features": array(np.eye(3, 6)[np.arange(PAPERS) % 3] + rng.normal(0, 0.5, (PAPERS, 6))),
    }
    made = api.ok("POST /graphs", files=files, data={"two_mode": True})
    assert (made["read_as"]["prefixes"], made["warnings"]) == (["paper:", "author:"], [])
    return made["id"]


def test_only_the_described_kind_is_picked_and_covered_unless_asked(api, papers):
    for asked in ({"g": 1}, {"k": 999, "strategy": "degree"}, {"budget": 9, "cost_column": "pages"}):
        answer = api.ok("POST /recommend", json={"graph_id": papers, **asked})
        assert answer["total"] == PAPERS and {one["id"] for one in answer["nodes"]} <= TRUTH.keys()
    assert api.ok(f"GET /graphs/{papers}/curve?r=2")["items"][0]["covered"][-1] == PAPERS
    assert api.ok(f"POST /graphs/{papers}/evaluate", json={"sets": [[*TRUTH]]})["items"][0]["coverage"] == 1
    assert api.picks(papers, k=1, candidates=["author:3"], targets=["author:6"]) == ["author:3"]
    bare = {"labels": [{"node": "3", "label": "a"}]}
    assert "'paper:3', 'author:3'" in api.refused(422, f"POST /graphs/{papers}/labels", json=bare)
    assert "`two_mode`" in api.refused(
        422, "POST /recommend", json={"graph_id": papers, "k": 1, "two_mode": True}
    )


def test_only_the_described_kind_is_queued_predicted_accepted_and_counted(api, papers):
    at, picks = f"/graphs/{papers}", api.picks(papers, k=12, strategy="soft_cover")
    api.label(papers, {node: TRUTH[node] for node in picks})
    run = api.train(papers)["id"]
    predictions = api.items(f"/runs/{run}/predictions")
    assert len(predictions) == PAPERS and share_right(predictions, TRUTH) > 0.95
    assert len(csv_rows(api.ok(f"GET /runs/{run}/predictions?format=csv"))) == PAPERS
    assert api.items(f"/runs/{run}/predictions", node="author:4")[0]["label"] == "b"
    new = {"items": [{"features": [0] * 6, "neighbours": ["author:2", "author:5"]}]}
    assert api.ok(f"POST /runs/{run}/predict", json=new)["items"][0]["label"] == "c"

    made = api.ok("POST /acceptances", json={"run_id": run, "max_error": 0.2, "audit_size": 40})
    audit = api.ok(f"GET /recommendations/{made['recommendation_id']}")["nodes"]
    api.label(papers, {one["id"]: TRUTH[one["id"]] for one in audit})
    decided = api.ok(f"GET /acceptances/{made['id']}")
    assert decided["accepted"] + decided["remaining"] == PAPERS - 12 - len(audit)
    assert [one["node"] for one in api.items(f"{at}/dataset", acceptance=made["id"])] == [*TRUTH]
    progress = api.ok(f"GET {at}/progress")
    assert (progress["nodes"], progress["statuses"]["unlabelled"]) == (PAPERS, PAPERS - 12 - len(audit))
    queued = api.ok(f"POST {at}/next", json={"annotator": "ann", "k": 100})["items"]
    assert queued and {one["node"] for one in queued} <= TRUTH.keys()


def test_inline_edges_have_two_kinds_and_weights_and_grow_with_both(api):
    body = {"edges": [[1, 1, 2.5], [2, 1, 1]], "two_mode": True, "weight_column": "weight"}
    at = f"/graphs/{api.ok('POST /graphs', json=body)['id']}"
    grown = api.ok(f"PATCH {at}", json={"edges": [[2, 2, 4]], "nodes": ["target:9"]})
    assert (grown["nodes"], grown["edges"], grown["read_as"]["weight_column"]) == (5, 3, "weight")
    assert "`edges[1]`" in api.refused(422, f"PATCH {at}", json={"edges": [[3, 3, 1], [4, 4]]})
    assert "starts with its kind" in api.refused(422, f"PATCH {at}", json={"nodes": [7]})
    assert "`weight_column`" in api.refused(422, "POST /graphs", json={"edges": body["edges"]})
    assert api.ok(f"GET {at}")["version"] == 2
    assert api.ok("POST /recommend", json=body | {"k": 1, "r": 1})["nodes"][0]["id"] == "target:1"


def test_weights_find_classes_that_the_edges_hide_and_balls_still_count_hops(api):
    edges, classes = told_by_weights(400, 20)
    truth = {str(node): f"c{number}" for node, number in enumerate(classes)}
    files = {"file": "a,b,strength\n" + "".join(f"{a},{b},{weight}\n" for a, b, weight in edges)}
    upload = api.ok("POST /graphs", files=files, data={"weight_column": "strength"}, headers=ASYNC)
    graph, blind = api.wait(f"/uploads/{upload['id']}")["graph_id"], api.ok("POST /graphs", files=files)["id"]
    assert api.picks(graph, k=5, r=1) == api.picks(blind, k=5, r=1)
    api.label(graph, {node: truth[node] for node in api.picks(graph, k=12, strategy="soft_cover")})
    assert share_right(api.items(f"/runs/{api.train(graph)['id']}/predictions"), truth) > 0.9


def test_nodes_and_new_items_without_features_take_their_neighbours(api):
    files, truth = communities()
    rows = np.load(io.BytesIO(files["features"][1]))
    rows[::2] = np.nan
    graph = api.ok("POST /graphs", files=files | {"features": array(rows)}, data={"partial_features": True})[
        "id"
    ]
    grown = api.ok(f"PATCH /graphs/{graph}", json={"edges": [["new", 61], ["new", 62]]})
    assert grown["read_as"]["without_features"] == 91
    api.label(graph, {node: truth.get(node, "bug") for node in api.picks(graph, k=9, strategy="soft_cover")})
    run = f"/runs/{api.train(graph)['id']}"
    assert share_right(api.items(f"{run}/predictions"), truth | {"new": "bug"}) > 0.9
    items = [{"neighbours": [130, 131]}, {"features": (3 * np.eye(8)[0]).tolist()}, {"neighbours": [70, 72]}]
    said = api.ok(f"POST {run}/predict", json={"items": items})["items"]
    assert [one["label"] for one in said] == ["other", "billing", "bug"]
    assert "`neighbours`" in api.refused(422, f"POST {run}/predict", json={"items": [{}]})


def test_a_batch_reads_each_file_with_the_fields(api):
    files = [
        ("files", ("good.csv", "user,item,n\n1,1,5\n2,1,3\n")),
        ("files", ("bad.csv", "user,item,n\n1,1,-5\n")),
    ]
    form = {"k": 1, "r": 1, "two_mode": True, "weight_column": "n"}
    batch = api.ok("POST /batches", files=files, data=form)["id"]
    api.wait(f"/batches/{batch}")
    assert [row["id"] for row in csv_rows(api.ok(f"GET /batches/{batch}/results"))] == ["item:1"]
    assert "bad.csv, line 2 has '-5'" in api.items(f"/batches/{batch}/items")[1]["error"]
    assert "`partial_features`" in api.refused(
        422, "POST /batches", files=files, data={"k": 1, "partial_features": True}
    )


def test_several_classes_are_found_reviewed_predicted_and_shared_with_label_studio(api):
    has = np.random.default_rng(0).random((300, 3)) < [0.5, 0.4, 0.15]
    truth = [[name for name, ticked in zip("abc", row, strict=True) if ticked] for row in has]
    features = has + np.random.default_rng(1).normal(0, 0.1, has.shape)
    graph = api.ok("POST /graphs", files={"features": array(features[:290])})["id"]
    at = f"/graphs/{graph}"
    api.ok(f"PUT {at}/classes", json={"multi_label": True})
    votes = [{"node": v, "labels": truth[v] if v != 7 else sorted({*"abc"} - {*truth[v]})} for v in range(80)]
    api.ok(f"POST {at}/labels", json={"labels": votes})
    api.ok(f"PATCH {at}", files={"features": array(features[290:])})
    assert api.picks(graph, k=1, strategy="review") == ["7"]
    assert has[np.array(api.picks(graph, k=10, strategy="find", **{"class": "c"}), int), 2].mean() >= 0.8

    run = api.train(graph)["id"]
    said = api.ok(
        f"POST /runs/{run}/predict", json={"items": [{"features": [1, 1, 0]}, {"features": [0.05, 0, 0]}]}
    )
    assert [one["labels"] for one in said["items"]] == [["a", "b"], []]
    both = next(v for v in range(80, 300) if truth[v] == ["a", "b"])
    config = api.ok(f"GET {at}/label-studio/config")
    asked = {"tasks": [{"id": 1, "data": {"node_id": str(both)}}], "label_config": config}
    [guess] = api.ok(f"POST {at}/label-studio/predict", json=asked)["results"]
    assert 'choice="multiple"' in config and guess["result"][0]["value"]["choices"] == ["a", "b"]

    event = captured("webhook-annotation-created")["body"]
    event["task"]["data"]["node_id"], event["annotation"]["result"] = str(both), guess["result"]
    api.ok(f"POST {at}/label-studio/webhook", json=event)
    row = csv_rows(api.ok(f"GET {at}/dataset?format=csv&run={run}"))[both]
    assert (json.loads(row["labels"]), row["source"]) == (["a", "b"], "vote")
