"""Make the data folders of a release, with that release's own code, from invented inputs.

python -m tests.upgrade.record COMMIT
"""

import contextlib
import io
import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from pathlib import Path

import psycopg
import safetensors.numpy

from tests.backends import Postgres
from tests.harness import Server
from tests.samples import ASYNC, FIXTURES, ROOT, communities, edge_file, path
from tests.upgrade.releases import FOLDER, outcome, read

KEYS = {"team": "team-key", "other": "other-key"}
YEAR_2200 = 7_258_118_400
HOLDS = [("recommendations", "reserved_until"), ("picks", "held_until"), ("leases", "until")]
"""The columns that say when a hold ends, in the release that is recorded."""
TEXTS = "id,text\nt1,red apple\nt2,red pear\nt3,green pear\nt4,brown owl\nt5,black crow\nt6,black owl\n"


def fill(api):
    """Something of every kind that the service stores. Returns the ids of the main graphs."""
    files, truth = communities(20)
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in api.picks(graph, k=9, strategy="soft_cover")})
    api.label(graph, {1: "billing", 2: "billing", 21: "bug", 41: "other"}, annotator="ann")
    api.label(graph, {1: "billing", 2: "bug", 21: "bug", 22: "café"}, annotator="bo")
    api.label(graph, {21: "other", 42: "other"}, annotator="cy", holdout=True)
    api.label(graph, {3: None, 4: None, 41: None}, annotator="bo", status="skipped")
    api.label(graph, {5: None}, annotator="ann", status="unlabelable")
    audited = api.picks(graph, k=8, strategy="random", audit=True)
    api.label(graph, {node: truth[node] for node in audited[:5]}, annotator="cy")
    api.train(graph)
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[0, 59], [10, 30]]})
    api.train(graph, model="gat", epochs=5, hidden=4)
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[7, 47]], "name": "Tickets"})
    api.picks(graph, k=3, r=1, reserve=3600, annotator="ann")
    api.picks(graph, k=2, r=1, reserve=0.001)
    freed = api.ok("POST /recommend", json={"graph_id": graph, "k": 2, "reserve": 3600})["id"]
    api.ok(f"DELETE /recommendations/{freed}/reservation")
    api.picks(graph, g=0.9, r=1, exclude=[8], targets=list(range(40)), optimize=True, time_limit=2)

    options = {"text_column": "text", "neighbours": 2}
    texts = api.ok("POST /graphs", files={"nodes": ("texts.csv", TEXTS)}, data=options)["id"]
    api.ok(f"PATCH /graphs/{texts}", files={"nodes": ("more.csv", "id,text\nt7,green apple\n")})
    table = api.ok("POST /graphs", files={"features": ("f.csv", "id,age,size\na,1,2.5\nb,2,1\nc,3,0\n")})[
        "id"
    ]

    export = (FIXTURES / "label-studio" / "export.json").read_text(encoding="utf-8")
    tasks = [task["data"]["node_id"] for task in json.loads(export)]
    studio = api.upload([], tasks)
    api.ok(f"POST /graphs/{studio}/labels", files={"file": ("export.json", export)})
    api.ok(f"DELETE /graphs/{studio}/labels", params={"node": tasks[0]})

    api.wait(f"/batches/{start_batch(api)}")
    return {"tickets": graph, "texts": texts, "table": table, "studio": studio}


def fill_team(api):
    """A team at work: classes, rulings, a model's votes, a merge, two acceptances, invitations and leases.

    Returns the graphs' ids, and each annotator's token.
    """
    files, truth = communities(60)
    files["nodes"] = "id,text,label\n" + "".join(f"{v},note {v},{truth[v]}\n" for v in truth)
    graph = api.ok("POST /graphs", files=files)["id"]
    items = [{"name": name, "description": f"About {name}"} for name in ("billing", "bug", "other")]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": items, "guidelines": "Read it twice."})
    api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 6))}, annotator="ann")
    api.label(graph, {0: "bug", 6: "billing", 61: "bugs", 62: "bug"}, annotator="bo")
    api.label(graph, {0: "billing"}, annotator="lead", final=True)
    api.label(graph, {1: "billing", 6: "other", 121: "other"}, annotator="rules", source="model")
    api.ok(f"DELETE /graphs/{graph}/labels", params={"node": 62})
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["bugs"], "to": "bug"})
    asked = {"run_id": api.train(graph)["id"], "max_error": 0.2, "audit_size": 30}
    for answered in (30, 26):
        audit = api.ok("POST /acceptances", json=asked)["recommendation_id"]
        nodes = [pick["id"] for pick in api.ok(f"GET /recommendations/{audit}")["nodes"]]
        api.label(graph, {node: truth[node] for node in nodes[:answered]}, annotator="cy")
    api.ok(f"PUT /graphs/{graph}/queue", json={"overlap": 0.2, "lease": 3600})
    tokens = {}
    for name in ("ann", "bo"):
        tokens[name] = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": name})["token"]
        api.ok(f"POST /graphs/{graph}/next", json={"annotator": name, "k": 5})

    several = api.upload(path(6))
    api.ok(f"PUT /graphs/{several}/classes", json={"multi_label": True})
    rows = [{"node": 0, "labels": ["a", "b"]}, {"node": 1, "labels": []}, {"node": 2, "labels": ["b"]}]
    api.ok(f"POST /graphs/{several}/labels", json={"labels": rows})
    return {"team": graph, "several": several}, tokens


def start_batch(api):
    files = [("files", ("line.csv", edge_file(path(9)))), ("files", ("broken.csv", "source,target\na\n"))]
    return api.ok("POST /batches", files=files, data={"k": 2, "header": "true"})["id"]


def queue_jobs(api, graph):
    """With no worker running. Returns the path of each job's resource."""
    requests = [{"graph_id": graph, "k": 2, "reserve": 3600}, {"edges": path(7), "g": 1, "r": 1}]
    replies = [api.post("/recommend", json=body, headers=ASYNC) for body in requests]
    replies.append(api.post("/train", json={"graph_id": graph, "epochs": 2}))
    texts = {"files": {"nodes": ("texts.csv", TEXTS)}, "data": {"text_column": "text", "header": "true"}}
    replies.append(api.post("/graphs", **texts, headers=ASYNC))
    return [*(reply.headers["Location"] for reply in replies), f"/batches/{start_batch(api)}"]


def everything(api):
    paths = ["/graphs", "/recommendations", "/runs", "/batches", "/acceptances", "/uploads"]
    parts = {
        "/graphs": [
            *("/nodes", "/labels", "/labels?format=csv", "/labels?status=conflict", "/labels/history"),
            *("/classes", "/queue", "/invitations", "/dataset"),
        ],
        "/acceptances": [],
        "/uploads": [],
        "/recommendations": ["?format=csv", "?format=label-studio"],
        "/runs": ["/predictions", "/predictions?format=csv", "/predictions?node=6", "/report", "/model"],
        "/batches": ["/items", "/results"],
    }
    for listing, endings in parts.items():
        for item in api.items(listing):
            done = item.get("status", "succeeded") == "succeeded"
            paths += [f"{listing}/{item['id']}{ending}" for ending in ["", *(endings if done else [])]]
    return {path: read(api, path) for path in paths}


def prolong_reservations(data, url):
    """Or they would end within a year, and the tests with them."""
    with psycopg.connect(url) if url else sqlite3.connect(data / "labelcover.db") as connection:
        for table, column in HOLDS:
            connection.execute(
                f"UPDATE {table} SET {column} = {YEAR_2200} WHERE {column} > {time.time() + 60}"
            )
    connection.close()


def empty_models(data):
    """The repository holds no model's weights."""
    for file in [*data.rglob("model.safetensors"), *data.rglob("model.arrow")]:
        stand_in = safetensors.numpy.save({}, {"stands for": file.parent.name})
        file.write_bytes(stand_in)
        Path(f"{file}.crc32").write_bytes(b"%08x %d\n" % (zlib.crc32(stand_in), len(stand_in)))


def record(source, folder, postgres):
    """Returns a folder with the data as the release left it, and `answers.json`."""
    url = postgres.new_database() if postgres else ""
    options = {
        "environment": {"PYTHONPATH": str(source / "service")},
        "database_url": url,
        "api_keys": ",".join(f"{name}:{key}" for name, key in KEYS.items()),
    }
    with Server(folder, **options) as server:
        graphs = fill(server.client(KEYS["team"]))
        more, tokens = fill_team(server.client(KEYS["team"]))
        other = server.client(KEYS["other"])
        other.label(other.upload(path(3)), {0: "a"})
    prolong_reservations(server.data, url)
    empty_models(server.data)
    with Server(folder, "--no-worker", **options) as server:
        jobs = queue_jobs(server.client(KEYS["team"]), graphs["tickets"])
        reads = {key: everything(server.client(key)) for key in KEYS.values()}
    kept = folder / "kept"
    shutil.copytree(server.data / "blobs", kept / "blobs", ignore=shutil.ignore_patterns("ready"))
    if postgres:
        (kept / "dump.sql").write_text(postgres.dump(url), encoding="utf-8")
    else:
        with contextlib.closing(sqlite3.connect(server.data / "labelcover.db")) as connection:
            connection.execute("VACUUM INTO ?", [str(kept / "labelcover.db")])

    with Server(folder, **options) as server:
        api = server.client(KEYS["team"])
        ended = {job: api.wait(job) for job in jobs}
        requests = [
            {"graph_id": graphs["tickets"], "k": 60, "r": 1},
            {"graph_id": graphs["tickets"], "k": 60, "r": 1, "annotator": "bo"},
            {"graph_id": graphs["tickets"], "k": 9, "strategy": "random", "audit": True},
            {"graph_id": graphs["studio"], "k": 9},
        ]
        answers = {
            "keys": KEYS,
            "graphs": graphs | more,
            "tokens": tokens,
            "reads": reads,
            "jobs": {
                job: outcome(end) if "nodes" in end else {"status": end["status"]}
                for job, end in ended.items()
            },
            "picks": [[body, outcome(api.ok("POST /recommend", json=body))] for body in requests],
        }
    (kept / "answers.json").write_text(json.dumps(answers), encoding="utf-8")
    return kept


def main(commit):
    target = FOLDER / commit
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Postgres()) as postgres:
        source = Path(scratch) / "source"
        packed = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(source, filter="data")
        shutil.copy(source / "openapi.yaml", target)
        for name, server in (("sqlite", None), ("postgres", postgres)):
            shutil.make_archive(str(target / name), "zip", record(source, Path(scratch) / name, server))


if __name__ == "__main__":
    main(sys.argv[1])
