"""A full disk, a store that does not answer, and damaged files."""

import contextlib
import errno
import http.server
import os
import socket
import subprocess
import sys
import threading

import pytest
import sqlalchemy as sa

from labelcover.runtime.errors import Broken, Unavailable
from labelcover.runtime.jobs.durable import migrate_queue
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from tests.embedded import Embedded
from tests.harness import Command, Server, clean_environment, until
from tests.samples import ASYNC, path


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("damage")) as server:
        yield server


def environment_of(server):
    return clean_environment() | {"LABELCOVER_DATA_DIR": str(server.data)}


def check(server, *flags):
    command = [sys.executable, "-m", "labelcover", "check", *flags]
    done = subprocess.run(command, env=environment_of(server), capture_output=True, text=True)
    return done.returncode, done.stdout


def blob(server, graph, name):
    [found] = (server.data / "blobs/graphs" / graph).glob(f"*/{name}*.arrow")
    return found


def zero_a_page(file):
    with file.open("r+b") as opened:
        opened.seek(file.stat().st_size // 2)
        opened.write(bytes(4096))


DAMAGE = {"zeroed": zero_a_page, "cut": lambda file: os.truncate(file, 1000), "missing": os.unlink}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_embedding_is_made_again_and_a_graph_says_that_it_is_damaged(own, damage):
    api = own.client()
    graph = api.upload(path(3000))
    picks = api.picks(graph, k=3, strategy="soft_cover")
    api.label(graph, {0: "a"}, holdout=True)
    DAMAGE[damage](blob(own, graph, "embedding"))
    assert api.picks(graph, k=3, strategy="soft_cover") == picks

    file = blob(own, graph, "graph")
    backup = file.read_bytes()
    DAMAGE[damage](file)
    said = api.refused(503, "POST /recommend", json={"graph_id": graph, "k": 1})
    assert "graph.arrow is " + ("missing" if damage == "missing" else "damaged") in said
    assert len(api.items(f"/graphs/{graph}/labels")) == 1
    file.write_bytes(backup)
    assert len(api.picks(graph, k=1)) == 1
    api.ok(f"DELETE /graphs/{graph}")


def test_check_finds_damage_orphans_and_wrong_labels_and_repairs_what_it_can(own):
    api = own.client()
    sound, damaged = api.upload(path(9)), api.upload(path(3000))
    api.label(sound, {0: "a"})
    assert check(own) == (0, "Everything is sound.\n")

    zero_a_page(blob(own, damaged, "graph"))
    (orphan := own.data / "blobs/graphs/gone/folder/graph.arrow").parent.mkdir(parents=True)
    orphan.touch()
    with own.store.session() as session:
        session.execute(sa.text("UPDATE labels SET label = 'b'"))
    status, said = check(own, "--repair")
    assert (status, said.count("Repaired."), orphan.exists()) == (1, 2, False)
    assert f"Graph {damaged}: graphs/{damaged}/" in said
    api.ok(f"DELETE /graphs/{damaged}")
    assert check(own)[0] == 0


def test_a_blob_whose_process_was_killed_before_the_commit_is_swept(own):
    script = """if True:
        import os
        from labelcover.runtime.settings import Settings
        from labelcover.runtime.storage.store import Store
        with Store(Settings.from_env()).work("default") as work:
            (file := work.scratch()).write_text("x")
            print(work.put("graphs/killed", {"graph.arrow": file}), flush=True)
            input()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], env=environment_of(own), **pipes) as process:
        file = own.data / "blobs" / process.stdout.readline().strip() / "graph.arrow"
        own.store.empty_trash()
        assert file.exists()
        process.kill()
    until(lambda: not file.exists(), 30)


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "data").mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", tmp_path / "data"]):
        pytest.skip("needs the right to mount a tmpfs")
    yield tmp_path
    subprocess.check_call(["umount", "--lazy", tmp_path / "data"])


@pytest.mark.slow
def test_a_full_disk_is_named_jobs_wait_and_a_deletion_makes_room(small_disk):
    with Server(small_disk) as server:
        api = server.client()
        big, small = api.upload(path(150_000)), api.upload(path(40_000))
        api.label(small, {0: "a"})

        def fill(leave):
            with pytest.raises(OSError) as raised, (server.data / "filler").open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
            assert raised.value.errno == errno.ENOSPC
            os.truncate(server.data / "filler", (server.data / "filler").stat().st_size - leave)

        fill(0)
        assert "disk is full" in api.refused(503, "GET /ready")
        assert "disk is full" in api.refused(503, "POST /graphs", json={"edges": path(20_000)})
        api.ok(f"DELETE /graphs/{big}")
        assert api.get("/ready").ok

        fill(300_000)
        body = {"graph_id": small, "k": 1, "strategy": "soft_cover"}
        job = api.post("/recommend", json=body, headers=ASYNC).headers["Location"]
        assert "disk is full" in until(lambda: api.ok(f"GET {job}")["error"])
        subprocess.check_call(["mount", "-o", "remount,size=400m", server.data])
        assert api.wait(job)["status"] == "succeeded"
        assert len(api.items(f"/graphs/{small}/labels")) == 1


class Forbidding(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *args):
        pass


def test_a_silent_store_is_an_outage_and_wrong_keys_are_not(tmp_path, s3, monkeypatch):
    def blobs(port):
        for name, value in (s3.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}).items():
            monkeypatch.setenv(name, value)
        return Store(Settings(data_dir=str(tmp_path), blob_url="s3://bucket", stall_seconds=1)).blobs

    with socket.create_server(("127.0.0.1", 0)) as silent:
        (tmp_path / "file").write_text("x")
        store = blobs(silent.getsockname()[1])
        for use in (lambda: store.path("a"), lambda: store.put("a", tmp_path / "file")):
            with pytest.raises(Unavailable, match="does not answer in time"):
                use()
    with http.server.HTTPServer(("127.0.0.1", 0), Forbidding) as server, contextlib.ExitStack() as stack:
        threading.Thread(target=server.serve_forever).start()
        stack.callback(server.shutdown)
        store = blobs(server.server_port)
        for use in (lambda: store.path("a"), lambda: store.remove("a")):
            with pytest.raises(Broken, match="AWS_ACCESS_KEY_ID"):
                use()


@pytest.mark.slow
def test_a_worker_tidies_more_finished_work_than_one_statement_takes(tmp_path, postgres):
    url = postgres.new_database()
    store = Store(Settings(data_dir=str(tmp_path), database_url=url))
    migrate_queue(store)
    finished = "SELECT n::text, 'SUCCESS', 'run_jobs' FROM generate_series(1, 66000) n"
    with store.session() as session:
        session.execute(sa.text(f"INSERT INTO dbos.workflow_status (workflow_uuid, status, name) {finished}"))

    def left():
        with store.session() as session:
            return session.scalar(sa.text("SELECT count(*) FROM dbos.workflow_status"))

    with Command(tmp_path, "worker", database_url=url) as worker:
        until(lambda: not left(), pause=0.5)
        assert "stops" not in worker.log
