import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from openapi_spec_validator import validate

from tests.api.test_access import ROUTES
from tests.samples import ROOT, communities, edge_file, path

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def test_openapi_yaml_is_current_and_valid(api):
    saved = yaml.safe_load((ROOT / "openapi.yaml").read_text(encoding="utf-8"))
    assert saved == api.ok("GET /openapi.json"), "Run `make openapi`"
    validate(saved)


def test_the_docs_page_loads_only_from_the_service(api):
    links = re.findall(r'(?:src|href)="(.*?)"', api.ok("GET /docs"))
    assert len(links) == 4
    assert all(re.match("[a-z]+/[a-z]", link) and api.get(link).ok for link in links)


@pytest.mark.slow
def test_schemathesis_finds_no_fault_and_no_departure_from_the_document(api, server, tmp_path):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in ("0", "70", "140")})
    ids = {
        "graphs": graph,
        "recommendations": api.ok("POST /recommend", json={"graph_id": graph, "k": 3})["id"],
        "batches": api.ok("POST /batches", files={"files": files["file"]}, data={"k": 1})["id"],
    }
    if (started := api.post("/train", json={"graph_id": graph, "model": "gcn", "epochs": 1})).ok:
        ids["runs"] = api.wait(started.headers["Location"])["id"]
    # Real ids take the generated requests past the 404. Deletions get generated ids, to spare these.
    config = [
        f'[[operations]]\ninclude-path-regex = "^/{resource}/"\nexclude-method = "DELETE"\n'
        f'parameters = {{ "path.id" = "{id}" }}\n'
        for resource, id in ids.items()
    ]
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        ROOT / "openapi.yaml",
        "--url",
        server.url,
    ]
    command += ["--header", f"Authorization: Bearer {api.key}", "--checks", ",".join(CHECKS)]
    command += ["--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1", "--no-color"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr


def test_a_generated_client_reads_every_download(api, server, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    generate = [Path(sys.executable).with_name("openapi-python-client"), "generate", "--meta", "none"]
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    generate += ["--path", ROOT / "openapi.yaml", "--output-path", "generated", "--config", "config.yaml"]
    said = subprocess.run(generate, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "WARNING" not in said.stdout + said.stderr
    monkeypatch.syspath_prepend(tmp_path)
    client = import_module("generated").AuthenticatedClient(
        server.url, api.key, httpx_args={"trust_env": False}
    )

    table = {"nodes": "id,age\n" + "".join(f"{node},{node}.5\n" for node in range(6))}
    graph = api.ok("POST /graphs", files=table | {"file": edge_file(path(6))})["id"]
    api.label(graph, {0: "a", 5: "b"})
    ids = {
        "graphs": graph,
        "runs": api.train(graph, epochs=1)["id"],
        "recommendations": api.ok("POST /recommend", json={"graph_id": graph, "k": 1, "r": 0})["id"],
        "batches": api.ok("POST /batches", files={"files": ("e.csv", "a,b\nb,c\n")}, data={"k": 1})["id"],
    }
    ids["scorings"] = api.ok("POST /scorings", files=table, data={"run_id": ids["runs"]})["id"]
    for resource in ("batches", "scorings"):
        api.wait(f"/{resource}/{ids[resource]}")
    starts = {}
    for route, about in (
        (route, about) for method, route, about in ROUTES if method == "GET" and "{id}" in route
    ):
        media = about["responses"]["200"]["content"].keys()
        if "application/json" in media:
            assert len(media) == 1 or any(other == f"{route}/download" for _, other, _ in ROUTES)
            continue
        operation = import_module(
            f"generated.api.{about['tags'][0].lower().replace(' ', '_')}.{about['operationId']}"
        )
        fields = [one for one in about["parameters"] if one["name"] in ("format", "plot")]
        choices = [(one["name"], value) for one in fields for value in one["schema"]["enum"]]
        for field, value in choices or [(None, None)]:
            chosen = {field.replace("format", "format_"): enum_of(about, field)(value)} if field else {}
            parsed = operation.sync(ids[route.split("/")[1]], client=client, **chosen)
            content = parsed.encode() if isinstance(parsed, str) else parsed.payload.read()
            direct = api.get(
                route.format(id=ids[route.split("/")[1]]), params={field: value} if field else {}
            )
            assert content == direct.content or content[:2] == direct.content[:2] == b"PK"  # A zip has times.
            starts[about["operationId"], value] = content[:4]
    assert starts["download_dataset", "parquet"] == b"PAR1" and len(starts) == 18


def enum_of(operation, field):
    return getattr(
        import_module("generated.models"), f"{operation['operationId']}_{field}".title().replace("_", "")
    )
