import json
import re
import socket
import subprocess
import sys

import pytest
import yaml

from tests.embedded import Embedded
from tests.harness import clean_environment, until
from tests.samples import ASYNC, ROOT, edge_file, path

SPEC = yaml.safe_load((ROOT / "openapi.yaml").read_text(encoding="utf-8"))
ROUTES = [
    (method.upper(), route, about) for route, item in SPEC["paths"].items() for method, about in item.items()
]


def test_every_route_needs_a_key(embedded):
    anonymous, wrong = embedded.client(), embedded.client("not-a-key")
    public = {route for _, route, about in ROUTES if about.get("security") == []}
    assert public == {"/health", "/ready", "/methods", "/codes"}
    for method, route, _ in ROUTES:
        if route not in public:
            assert anonymous.request(method, route).headers["WWW-Authenticate"] == "Bearer"
            assert "needed" in anonymous.refused(401, f"{method} {route.format(id='a', name='b')}")
            assert "not known" in wrong.refused(401, f"{method} {route.format(id='a', name='b')}")
    for route in [*public, "/", "/docs", "/openapi.json"]:
        assert anonymous.get(route).status_code == 200


def test_no_route_shows_or_changes_another_workspace(api, other_api):
    graph = api.upload(path(15))
    api.label(graph, {0: "a", 4: "b"})
    ids = {
        "graphs": graph,
        "recommendations": api.ok("POST /recommend", json={"graph_id": graph, "k": 1, "reserve": 600})["id"],
        "batches": api.ok("POST /batches", files={"files": ("e.csv", "")}, data={"k": 1})["id"],
    }
    ids["invitations"] = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": "ann"})["id"]
    ids["uploads"] = api.ok("POST /graphs", json={"edges": path(3)}, headers=ASYNC)["id"]
    started = api.post("/train", json={"graph_id": graph, "model": "gcn", "epochs": 1})
    if started.status_code != 409:  # Without the `train` extra there are no runs to hide.
        ids["runs"] = started.json()["id"]
    for resource in ids.keys() & {"runs", "batches", "uploads"}:
        api.wait(f"/{resource}/{ids[resource]}")
    if "runs" in ids:
        asked = {"json": {"run_id": ids["runs"], "max_error": 0.5, "confidence": 0.5}}
        other_api.refused(404, "POST /acceptances", **asked)
        ids["acceptances"] = api.ok("POST /acceptances", **asked)["id"]
    bodies = {
        "grow_graph": {"name": "mine"},
        "evaluate_sets": {"sets": [[0]]},
        "add_votes": {"labels": [{"node": 1, "label": "c"}]},
        "label_studio_predict": {"tasks": []},
        "recommend": {"graph_id": graph, "k": 1},
        "train": {"graph_id": graph},
        "merge_classes": {"from": ["a"], "to": "b"},
        "next_items": {"annotator": "ann"},
        "predict": {"items": []},
        "create_llm_run": {"graph_id": graph, "llm": "any", "k": 1},
        "invite": {"annotator": "ann"},
    }

    def mine():
        parts = [f"graphs/{graph}/{part}" for part in ("labels", "invitations")]
        return [api.items(f"/{resource}") for resource in [*ids.keys() - {"invitations"}, *parts]]

    before = mine()
    for method, route, about in ROUTES:
        name, resource = about["operationId"], route.split("/")[1]
        if "{id}" in route or name in bodies:
            body = {"json": bodies.get(name, {})} if "requestBody" in about else {}
            id, query = (
                ids.get(resource, graph),
                {"erase_nodes": "?node=1", "download_plot": "?plot=training"},
            )
            line = f"{method} {route.format(id=id, name='ann')}{query.get(name, '')}"
            assert f"{id!r}. GET /" in other_api.refused(404, line, **body), name
        elif name.startswith("list_"):
            assert other_api.items(route) == []
            assert other_api.get(route, params={"graph_id": graph}).status_code in (404, 422)
        else:
            assert name in (
                "create_graph",
                "import_graph",
                "create_batch",
                "create_scoring",
                "get_health",
                "get_ready",
                "get_metrics",
                "get_methods",
                "get_codes",
                "get_me",
                "create_acceptance",
                "preview_file",
            )
    assert mine() == before


def test_the_log_has_request_ids_and_no_keys(api, server):
    api.get(f"/graphs?key={api.key}", headers={"X-Request-Id": "trace-17"})
    server.client(f"{api.key}x").get(f"/graphs/{api.key}", auth=("", api.key))
    problem = api.get("/graphs/a%00b").json()
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    by_id = {line.get("request_id"): line for line in lines}
    assert by_id["trace-17"].items() >= {"message": "GET /graphs", "status": 422}.items()
    assert by_id[problem["request_id"]].items() >= {"message": "GET /graphs/{id}", "status": 404}.items()
    assert "secret-" not in server.log


def test_metrics_count_the_requests_of_every_process(scaled_server):
    def answered():
        text = scaled_server.client("secret-0").ok("GET /metrics")
        assert 'labelcover_workers{queue="cpu"} 1.0' in text
        found = re.search(r'labelcover_requests_total{method="GET",route="/health",status="200"} (\d+)', text)
        return int(found[1]) if found else 0

    def processes():
        for _ in range(5):
            scaled_server.client().get("/health")
        lines = [json.loads(line) for line in scaled_server.log.splitlines() if "GET /health" in line]
        return len({line["pid"] for line in lines}) == 2 and len(lines)

    count = until(processes)
    assert {answered() for _ in range(6)} == {count}


def test_unknown_paths_and_methods_are_problems(api, server):
    assert "/docs" in api.refused(404, "GET /nothing")
    assert "POST" in api.refused(405, "GET /recommend")
    assert "too large" in api.refused(414, f"GET /graphs?after={'a' * 9000}")


def test_without_keys_only_this_machine_is_served(tmp_path):
    with Embedded(tmp_path) as server:
        api = server.client()
        for headers in [{}, {"Host": "localhost:1"}, {"Host": "[::1]"}, {"Origin": server.url}]:
            assert api.get("/graphs", headers=headers).ok
        for host in ["example.com", "127.0.0.1.example.com:80", "localhost.example.com"]:
            assert "Host" in api.refused(403, "GET /graphs", headers={"Host": host})
        for origin in ["https://example.com", "null", "http://127.0.0.1:1"]:
            files = {"file": ("e.csv", edge_file(path(2)))}
            assert "Origin" in api.refused(403, "POST /graphs", headers={"Origin": origin}, files=files)
        assert api.items("/graphs") == []


def serve(folder, *arguments, **variables):
    """Run `labelcover serve` where it is expected to decline."""
    command = [sys.executable, "-m", "labelcover", "serve", *arguments]
    options = {"cwd": folder, "capture_output": True, "text": True, "timeout": 60}
    refused = subprocess.run(command, env=clean_environment() | variables, **options)
    assert refused.returncode == 1
    return refused.stderr


def test_serve_names_a_port_that_is_taken_and_a_setting_that_is_misspelt(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in serve(tmp_path, "--port", str(taken.getsockname()[1]))
    said = serve(tmp_path, "--port", "0", LABELCOVER_API_KEY="misspelt", LABELCOVER_DATABASE_URL="other://")
    assert "no setting LABELCOVER_API_KEY." in said and "LABELCOVER_DATABASE_URL must" in said


@pytest.mark.parametrize(
    ("settings", "mention"),
    [
        ({}, "--allow-open"),
        ({"LABELCOVER_API_KEYS": "hunter2"}, "workspace:key"),
        ({"LABELCOVER_MAX_NODES": "20M"}, "LABELCOVER_MAX_NODES"),
    ],
)
def test_serve_declines_before_it_listens(tmp_path, settings, mention):
    said = serve(tmp_path, "--host", "0.0.0.0", "--port", "0", **settings)
    assert mention in said and "hunter2" not in said
    assert list(tmp_path.iterdir()) == []
