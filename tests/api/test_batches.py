import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

from tests.harness import until
from tests.samples import csv_rows, edge_file, path, power_law_edges

GRAPHS = {f"=g{seed}.csv": edge_file(power_law_edges(60, seed)) for seed in range(10)}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return {"files": ("graphs.zip", packed.getvalue())}


def test_a_broken_file_fails_alone(any_api):
    files = {"broken.csv": "source,target\na\n", **GRAPHS, "empty.csv": ""}
    response = any_api.post(
        "/batches", files=[("files", file) for file in files.items()], data={"k": 3, "r": 1}
    )
    assert response.status_code == 202
    place = response.headers["Location"]
    state = {"status": "succeeded", "total": 12, "done": 10, "failed": 2, "progress": 1}
    assert any_api.wait(place).items() >= state.items()
    items = any_api.items(f"{place}/items", limit=5)
    assert [item["name"] for item in items] == list(files)
    assert "broken.csv, line 2" in items[0]["error"]
    assert any_api.items(f"{place}/items", status="failed") == [items[0], items[-1]]
    assert len(any_api.items("/graphs")) == 10

    rows = csv_rows(any_api.ok(f"GET {place}/results"))
    for item in items[1:-1]:
        picks = [row["id"] for row in rows if row["name"] == f"'{item['name']}"]
        assert picks == any_api.picks(item["graph_id"], k=3, r=1)
        assert any_api.ok(f"GET /recommendations/{item['recommendation_id']}")["nodes"][0]["id"] == picks[0]


def test_a_zip_is_a_batch_and_its_names_never_become_paths(api):
    files = {
        "../../escape.csv": edge_file(path(5)),
        "/folder/b.csv": edge_file(path(3)),
        "__MACOSX/._b.csv": "x",
    }
    batch = api.ok("POST /batches", files=zipped(files), data={"g": 1})["id"]
    assert api.wait(f"/batches/{batch}").items() >= {"total": 2, "done": 2}.items()
    assert not list(api.service.folder.parent.rglob("escape.csv"))
    until(lambda: not any(f"batches/{batch}" in str(blob) for blob in api.service.blobs()))


def test_a_batch_in_which_everything_fails_has_failed(api):
    batch = api.ok("POST /batches", files=zipped(GRAPHS), data={"k": 1, "labelled": "nobody"})["id"]
    state, item = api.wait(f"/batches/{batch}"), api.items(f"/batches/{batch}/items")[0]
    assert (state["status"], state["error_code"]) == ("failed", {"code": "batch_failed", "values": {}})
    assert "'nobody'" in item["error"]
    assert item["error_code"] == {"code": "unknown_nodes", "values": {"field": "labelled", "ids": ["nobody"]}}
    assert api.items("/graphs") == []


def test_a_bad_batch_is_refused_whole(api):
    assert "neither" in api.refused(422, "POST /batches", files=zipped(GRAPHS))
    assert "no files" in api.refused(422, "POST /batches", files=zipped({}), data={"k": 1})
    assert "`files` is required" in api.refused(422, "POST /batches", files={"k": (None, "1")})
    assert api.items("/batches") == []


def test_a_batch_is_cancelled_and_deleted(served_api):
    slow = edge_file(power_law_edges(30_000))
    fields = {"g": 1, "r": 3, "engine": "igraph"}
    batch = served_api.ok("POST /batches", files=zipped({f"{at}.csv": slow for at in range(3)}), data=fields)[
        "id"
    ]
    served_api.wait(f"/batches/{batch}", ["running"])
    assert served_api.ok(f"POST /batches/{batch}/cancel")["status"] == "cancelled"
    assert {item["status"] for item in served_api.items(f"/batches/{batch}/items")} == {"cancelled"}
    served_api.ok(f"DELETE /batches/{batch}")
    assert served_api.items("/batches") == served_api.items("/graphs") == []


def test_twins_with_one_idempotency_key_create_one_thing(any_api):
    def twins(line, key, **options):
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(
                lambda _: any_api.ok(line, headers={"Idempotency-Key": key}, **options), range(4)
            )
        [id] = {answer["id"] for answer in answers}
        return id

    graph = twins("POST /graphs", "a", files={"file": ("e.csv", edge_file(path(9)))})
    held = twins("POST /recommend", "b", json={"graph_id": graph, "k": 2, "reserve": 60})
    batch = twins("POST /batches", "c", files={"files": ("e.csv", "")}, data={"k": 1})
    for resource, id in {"graphs": graph, "recommendations": held, "batches": batch}.items():
        assert [item["id"] for item in any_api.items(f"/{resource}")] == [id]


def test_an_idempotency_key_belongs_to_one_request_in_one_workspace(api, other_api):
    def send(client, edges):
        return client.post("/graphs", json={"edges": edges}, headers={"Idempotency-Key": "k"})

    assert send(api, []).status_code == 422
    first, again = send(api, path(3)), send(api, path(3))
    assert (again.status_code, again.headers["Location"]) == (201, first.headers["Location"])
    assert "different request" in send(api, path(4)).json()["detail"]
    assert send(other_api, path(3)).json()["id"] != first.json()["id"]
