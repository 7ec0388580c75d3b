import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.samples import FIXTURES, communities, csv_rows, edge_file, path

EXPECTED = json.loads((FIXTURES / "inputs" / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("sample", EXPECTED, ids=lambda sample: sample["file"])
def test_each_sample_file_gives_its_expected_result(api, sample):
    files = {"file": (sample["file"], (FIXTURES / "inputs" / sample["file"]).read_bytes())}
    if "error" in sample:
        assert sample["error"] in api.refused(422, "POST /graphs", files=files)
        assert api.items("/graphs") == []
    else:
        graph = api.ok("POST /graphs", files=files)
        assert sorted(node["id"] for node in api.items(f"/graphs/{graph['id']}/nodes")) == sample["nodes"]
        assert graph["edges"] == sample["edges"]


def test_a_graph_is_stored_listed_and_deleted(any_api):
    edges = [["a", "b"], ["b", "a"], ["c", "c"], [7, "007"]]
    response = any_api.post("/graphs", json={"name": "tiny", "edges": edges, "nodes": ["z"]})
    graph = response.json()
    assert (response.status_code, response.headers["Location"]) == (201, f"/graphs/{graph['id']}")
    counts = {
        "name": "tiny",
        "version": 1,
        "nodes": 6,
        "edges": 2,
        "components": 4,
        "isolated": 2,
        "features": 0,
    }
    assert graph.items() >= counts.items()
    assert any_api.ok(f"GET /graphs/{graph['id']}") == graph
    assert any_api.items("/graphs") == [graph | {"labelled": 0}]
    assert any_api.delete(f"/graphs/{graph['id']}").status_code == 204
    assert graph["id"] in any_api.refused(404, f"GET /graphs/{graph['id']}")


def test_lists_are_paged(any_api):
    ids = [any_api.upload(path(25)) for _ in range(5)]
    assert [graph["id"] for graph in any_api.items("/graphs", limit=2)] == ids[::-1]
    nodes = any_api.items(f"/graphs/{ids[0]}/nodes", limit=5)
    assert [(node["id"], node["degree"]) for node in nodes] == [(str(v), 1 + (0 < v < 24)) for v in range(25)]
    assert "10000" in any_api.refused(422, "GET /graphs?limit=10001")


def test_the_node_table_and_features_are_kept(any_api):
    graph = any_api.ok("POST /graphs", files=communities()[0])
    assert (graph["name"], graph["features"]) == ("edges.csv", 8)
    assert any_api.ok(f"GET /graphs/{graph['id']}/nodes?offset=12")["items"][0]["data"] == {"text": "note 12"}


def test_overrides_correct_how_a_file_is_read(api):
    files = {"file": ("pairs.txt", "x|w|y\nansa|1|brovik\n")}
    graph = api.ok(
        "POST /graphs", files=files, data={"header": "true", "delimiter": "|", "source": "x", "target": "y"}
    )
    assert [node["id"] for node in api.items(f"/graphs/{graph['id']}/nodes")] == ["ansa", "brovik"]


def test_features_alone_make_a_neighbour_graph(api):
    files = {"features": communities()[0]["features"]}
    graph = api.ok("POST /graphs", files=files, data={"neighbours": "3"})
    assert (graph["nodes"], graph["features"]) == (180, 8)
    assert min(node["degree"] for node in api.items(f"/graphs/{graph['id']}/nodes")) == 3


def test_text_alone_makes_a_neighbour_graph(api):
    texts = ["refund my invoice", "invoice refund late", "app crash start", "crash app again"]
    table = "id,body\n" + "".join(f"t{at},{text}\n" for at, text in enumerate(texts))
    graph = api.ok(
        "POST /graphs", files={"nodes": ("t.csv", table)}, data={"text_column": "body", "neighbours": 1}
    )
    assert (graph["edges"], graph["components"]) == (2, 2)


def test_growing_keeps_labels_and_earlier_recommendations(any_api):
    graph = any_api.upload(path(5))
    before = any_api.ok("POST /recommend", json={"graph_id": graph, "k": 1})
    any_api.label(graph, {"4": "end"})
    grown = any_api.ok(
        f"PATCH /graphs/{graph}", files={"file": ("more.csv", edge_file([(4, "00"), ("00", "+")]))}
    )
    assert (grown["version"], grown["nodes"], grown["edges"]) == (2, 7, 6)
    assert any_api.ok(f"GET /recommendations/{before['id']}") == before
    assert csv_rows(any_api.ok(f"GET /recommendations/{before['id']}?format=csv"))[0]["id"] == "2"
    after = any_api.ok("POST /recommend", json={"graph_id": graph, "g": 1})
    assert (after["graph_version"], after["covered"], after["nodes"][0]["gain"]) == (2, 7, 2)


def test_growths_that_arrive_at_once_are_all_kept(any_api):
    graph = any_api.upload(path(2))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda v: any_api.ok(f"PATCH /graphs/{graph}", json={"edges": [[0, v]]}), range(2, 8)))
    assert any_api.ok(f"GET /graphs/{graph}").items() >= {"version": 7, "nodes": 8}.items()


def test_a_refused_growth_changes_nothing(api):
    graph = api.ok("POST /graphs", files=communities()[0])
    blobs = api.service.blobs()
    assert "features" in api.refused(422, f"PATCH /graphs/{graph['id']}", json={"edges": [["0", "new"]]})
    assert (api.ok(f"GET /graphs/{graph['id']}"), api.service.blobs() - blobs) == (graph, set())


def test_renaming_makes_no_version(api):
    renamed = api.ok(f"PATCH /graphs/{api.upload(path(2))}", json={"name": "pair"})
    assert (renamed["name"], renamed["version"]) == ("pair", 1)


def test_deleting_removes_the_blobs(api):
    graph = api.upload(path(3))
    api.ok(f"PATCH /graphs/{graph}", json={"nodes": ["x"]})
    api.picks(graph, k=1, strategy="soft_cover")
    assert sum(graph in str(blob) for blob in api.service.blobs() if blob.suffix == ".arrow") == 3
    api.ok(f"DELETE /graphs/{graph}")
    assert not any(graph in str(blob) for blob in api.service.blobs())
    assert api.items("/recommendations") == []


def test_curve_and_evaluate(api):
    graph = api.upload(path(6), ["loner"])
    curves = api.items(f"/graphs/{graph}/curve", r="0,9", k=3)
    assert [(curve["r"], curve["covered"]) for curve in curves] == [(0, [1, 2, 3]), (9, [6, 7])]
    first, second = api.ok(f"POST /graphs/{graph}/evaluate", json={"sets": [[0], ["2", 4]], "r": 1})["items"]
    assert first == {
        "covered": 2,
        "coverage": 2 / 7,
        "mean_distance": 3,
        "unreachable": 1,
        "hops": [1] * 6,
        "rank": 2,
    }
    assert (second["covered"], second["rank"]) == (5, 1)
    assert "`sets[1]`" in api.refused(422, f"POST /graphs/{graph}/evaluate", json={"sets": [[0], ["9"]]})


def _npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return ("features.npy", file.getvalue())


PAIR = {"file": ("e.csv", "source,target\na,b\n"), "nodes": ("n.csv", "id\na\nb\n")}


@pytest.mark.parametrize(
    ("request_options", "status", "mention"),
    [
        ({"files": {"file": ("e.csv", "")}}, 422, "empty"),
        ({"files": {"file": ("e.csv", "source,target\na,b\nc\n")}}, 422, "line 3"),
        ({"files": {"file": ("e.gz", gzip.compress(b"source,target\na,b\n")[:-6])}}, 422, "gzip"),
        ({"files": {"file": (None, "edges.csv")}}, 422, "@"),
        ({"files": {"graph": PAIR["file"]}}, 422, "Unknown field 'graph'"),
        ({"files": [("file", PAIR["file"])] * 2}, 422, "2 times"),
        ({"files": PAIR | {"features": _npy(np.ones((3, 2)))}}, 422, "3 rows"),
        ({"files": PAIR | {"features": _npy(np.full((2, 2), np.nan))}}, 422, "NaN"),
        ({"files": PAIR | {"features": _npy(np.array([{}, {}]))}}, 422, "pickle"),
        ({"json": {}}, 422, "no graph"),
        ({"json": {"edges": []}}, 422, "no nodes"),
        ({"json": {"edges": [["a"]]}}, 422, "edges[0]"),
        ({"json": {"edges": [["a", 1.5]]}}, 422, "1.5"),
        ({"json": {"edges": [["a", "b"]], "name": "\0"}}, 422, "NUL"),
        ({"json": {"edges": [["a", "b" * 1001]]}}, 413, "LABELCOVER_MAX_ID_LENGTH"),
        ({"data": "a,b\n", "headers": {"Content-Type": "text/csv"}}, 415, "multipart"),
    ],
)
def test_a_bad_upload_is_refused_by_name_and_stores_nothing(api, request_options, status, mention):
    assert mention in api.refused(status, "POST /graphs", **request_options)
    assert api.items("/graphs") == []
