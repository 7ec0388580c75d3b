"""kill -9 at every level, and outages of the stores, against a real service."""

import contextlib
import os
import shutil
import signal
import time
from functools import cache

import psutil
import psycopg
import pytest

import labelcover
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow
from tests.backends import Postgres, free_port
from tests.embedded import Embedded
from tests.harness import Command, Server, running, until
from tests.samples import ASYNC, edge_file, path, power_law_edges, slow_request

GRAPHS = [power_law_edges(650, seed) for seed in range(24)]
SLOWISH = {"k": 5, "engine": "igraph", "r": 3}


@cache
def right_picks():
    return [labelcover.recommend(edges, k=5, r=3).ids for edges in GRAPHS]


def start_batch(api):
    files = [("files", (f"{at}.csv", edge_file(edges))) for at, edges in enumerate(GRAPHS)]
    batch = f"/batches/{api.ok('POST /batches', files=files, data=SLOWISH)['id']}"
    until(lambda: api.ok(f"GET {batch}")["done"] >= 2, pause=0.01)
    return batch


def check_batch(api, batch):
    """Every item ended once, with the right answer."""
    assert api.wait(batch).items() >= {"status": "succeeded", "done": len(GRAPHS), "failed": 0}.items()
    items = api.items(f"{batch}/items")
    stored = {one["id"]: one for one in api.items("/recommendations")}
    assert sorted(stored) == sorted(item["recommendation_id"] for item in items)
    assert sorted(graph["id"] for graph in api.items("/graphs")) == sorted(item["graph_id"] for item in items)
    for item, right in zip(items, right_picks(), strict=True):
        picks = [pick["id"] for pick in stored[item["recommendation_id"]]["nodes"]]
        assert picks == right == api.picks(item["graph_id"], k=5, r=3)
        api.ok(f"DELETE /graphs/{item['graph_id']}")


def kill(processes):
    assert processes
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.slow("postgres")
def test_a_batch_survives_kill_9_of_a_job_a_worker_and_the_whole_service(tmp_path, database_url):
    with Server(tmp_path, database_url=database_url) as server:
        api = server.client()
        batch = start_batch(api)
        kill(server.children_of("labelcover.worker"))
        check_batch(api, batch)
        assert "was killed" in server.log

        batch = start_batch(api)
        orphans = server.part("labelcover.worker").children(recursive=True)
        server.part("labelcover.worker").kill()
        assert api.ok(f"GET {batch}")["status"] == "running"
        check_batch(api, batch)
        assert running(orphans) == []

        batch = start_batch(api)
        server.kill()
        server.start()
        check_batch(server.client(), batch)
        assert "is gone" in server.log
        until(lambda: not server.blobs())


@pytest.mark.slow
def test_the_supervisor_leaves_nothing_behind_restarts_gunicorn_and_stops_cleanly(tmp_path):
    with Server(tmp_path, "--port", str(free_port())) as server:
        body, everything = slow_request(server.client()), server.processes()
        server.process.kill()
        api = server.start().client()  # At once, and on the same port.
        until(lambda: not running(everything), 40)

        job = api.ok("POST /recommend", json=body, headers=ASYNC)["id"]
        api.wait(f"/recommendations/{job}", ["running"])
        orphans = server.part("labelcover.api").children(recursive=True)
        server.part("labelcover.api").kill()
        until(lambda: not running(orphans))
        assert server.client().ok(f"GET /recommendations/{job}")["status"] == "running"

        everything = server.processes()
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
        until(lambda: not running(everything), 10)
        assert "Traceback" not in server.log
    with Store(Settings(data_dir=str(server.data))).session() as session:
        assert session.get(JobRow, job).status == "queued"


def test_a_job_that_keeps_dying_fails_with_its_reason_and_harms_no_neighbour(served_api):
    api, server = served_api, served_api.service
    files = [edge_file(power_law_edges(30_000)), *[edge_file(path(9))] * 15]
    sent = [("files", (f"{at}.csv", text)) for at, text in enumerate(files)]
    before = server.cpu_of_children("labelcover.worker")
    batch = api.ok("POST /batches", files=sent, data={"g": 1, "r": 3, "engine": "igraph"})["id"]

    def crashed_for_good():
        large, *others = (item["status"] for item in api.items(f"/batches/{batch}/items"))
        if large == "running" and "running" not in others:  # A neighbour's process is busy too as it starts.
            server.signal_busy_children("labelcover.worker", signal.SIGSEGV, 0.5, before)
        return large == "failed"

    until(crashed_for_good)
    assert api.wait(f"/batches/{batch}").items() >= {"done": 15, "failed": 1}.items()
    error = api.items(f"/batches/{batch}/items")[0]["error"]
    assert error.startswith("Gave up after 4 attempts. The process for this work crashed (Segmentation")


def test_an_unwritable_blob_store_is_a_clear_error_and_then_recovers(tmp_path, database_url):
    with Embedded(tmp_path, database_url=database_url) as server:
        api = server.client()
        (server.data / "blobs").mkdir()
        # A file in a folder's place, since permissions do not stop root.
        (server.data / "blobs" / "graphs").touch()
        response = api.post("/graphs", json={"edges": path(3)})
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
        assert "blob store cannot be written" in response.json()["detail"]
        batch = api.ok("POST /batches", files={"files": ("e.csv", edge_file(path(3)))}, data={"k": 1})["id"]
        assert "blob store" in until(lambda: api.items(f"/batches/{batch}/items")[0]["error"])
        assert api.items("/graphs") == []

        (server.data / "blobs" / "graphs").unlink()
        assert api.wait(f"/batches/{batch}")["done"] == 1
        assert api.picks(api.upload(path(5)), k=1) == ["2"]
        shutil.rmtree(server.data / "blobs")
        (server.data / "blobs").touch()
        assert "blob store" in api.refused(503, "GET /ready")


@pytest.fixture(scope="module")
def outages(tmp_path_factory):
    """A PostgreSQL that tests may stop, the address of a database there, and a service on that."""
    with contextlib.closing(Postgres()) as postgres:
        url = postgres.new_database()
        with Server(tmp_path_factory.mktemp("outages"), database_url=url) as server:
            yield postgres, url, server


def run_sql(url, statement):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def most_attempts(url, batch):
    return run_sql(url, f"SELECT max(attempts) FROM jobs WHERE owner_id = '{batch.split('/')[-1]}'")[0][0]


def logs_anew(server, text):
    """Make a check of whether the service has logged this from now on."""
    before = server.log.count(text)
    return lambda: server.log.count(text) > before


@pytest.mark.parametrize("drops_connections", [False, True], ids=["connections kept", "connections dropped"])
@pytest.mark.slow
def test_read_only_postgres_is_an_outage_that_costs_no_job_an_attempt(outages, drops_connections):
    postgres, url, server = outages
    api = server.client()
    graph, batch = api.upload(path(3)), start_batch(api)
    votes, vote = f"/graphs/{graph}/labels", {"labels": [{"node": "0", "label": "a"}]}
    noticed = logs_anew(server, " stops: " if drops_connections else "in a read-only transaction")
    with postgres.read_only(url) if drops_connections else postgres.all_read_only():
        until(noticed)
        for response in (api.post(votes, json=vote), api.get("/ready")):
            said = response.status_code, response.headers["Retry-After"], response.json()["code"]
            assert said == (503, "5", "database_read_only")
        assert api.ok(f"GET {batch}")["status"] == "running"
        time.sleep(float(os.environ.get("LABELCOVER_TEST_OUTAGE_SECONDS", 0)))
    until(lambda: api.get("/ready").ok, 2)
    assert api.ok(f"POST {votes}", json=vote)["added"] == 1
    api.ok(f"DELETE /graphs/{graph}")
    check_batch(api, batch)
    assert most_attempts(url, batch) == 1


def test_a_restart_of_postgres_is_a_clear_error_and_then_recovers(outages):
    postgres, url, server = outages
    api = server.client()
    batch, stopped = start_batch(api), logs_anew(server, " stops: ")
    postgres.stop()
    try:
        for line in (f"GET {batch}", "GET /ready"):
            assert "database does not answer" in api.refused(503, line)
        assert api.get("/health").ok
        assert api.get("/metrics").ok
        until(stopped)
    finally:
        postgres.start()
    check_batch(api, batch)
    assert most_attempts(url, batch) == 1


def test_a_workflow_that_ends_in_an_error_does_not_strand_its_jobs(outages):
    _, url, server = outages
    api, failed = server.client(), logs_anew(server, "ended in an error")
    graph = api.upload(path(5))
    run_sql(url, "ALTER TABLE jobs ADD CONSTRAINT none_starts CHECK (status <> 'running')")
    job = api.post("/recommend", json={"graph_id": graph, "k": 1}, headers=ASYNC).headers["Location"]
    until(failed)
    run_sql(url, "ALTER TABLE jobs DROP CONSTRAINT none_starts")
    assert [pick["id"] for pick in api.wait(job, seconds=30)["nodes"]] == ["2"]
    api.ok(f"DELETE /graphs/{graph}")


@pytest.mark.slow
def test_two_apis_and_two_workers_share_no_disk_and_one_takes_over(tmp_path, postgres, s3):
    shared = {
        "database_url": postgres.new_database(),
        "blob_url": s3.new_bucket(),
        "environment": s3.environment,
    }
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(Command(tmp_path / name, "worker", **shared)) for name in "ab"]
        first, second = (
            stack.enter_context(Server(tmp_path / name, "--no-worker", **shared)) for name in "cd"
        )
        until(lambda: first.client().ok("GET /ready")["workers"] == 2)
        batch = start_batch(first.client())
        until(lambda: workers[0].children_of("labelcover.worker"), pause=0.01)
        workers[0].kill()
        check_batch(second.client(), batch)
        workers[1].wait_for_log("is gone")
        assert second.client().ok("GET /ready")["workers"] == 1
        until(lambda: [key for key in s3.keys(shared["blob_url"]) if "/ready/" not in key] == [])
