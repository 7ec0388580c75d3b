"""The whole labelling loop."""

import importlib.util
import subprocess
import sys

import pytest

from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow
from tests.harness import Server, clean_environment, until
from tests.samples import ASYNC, ROOT, communities

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the `train` extra")


@needs_torch
@pytest.mark.slow
def test_the_loop_survives_kill_9_during_training(tmp_path):
    files, truth = communities()
    with Server(tmp_path) as server:
        api = server.client()
        graph = api.ok("POST /graphs", files=files)["id"]
        first = api.picks(graph, k=9, strategy="soft_cover")
        api.label(graph, {node: truth[node] for node in first})
        settings = {"model": "gcn", "epochs": 600, "device": "cpu"}
        place = api.post("/train", json={"graph_id": graph, **settings}).headers["Location"]
        assert until(lambda: (run := api.ok(f"GET {place}"))["progress"] > 0 and run)["status"] == "running"
        server.kill()
        with Store(Settings(data_dir=str(server.data))).session() as session:
            assert session.get(JobRow, place.rpartition("/")[2]).status == "running"

        api = server.start().client()
        assert api.wait(place)["losses"] == api.train(graph, **settings)["losses"]
        predictions = api.items(f"{place}/predictions")
        assert sum(row["label"] == truth[row["node"]] for row in predictions) > 0.85 * len(truth)
        assert api.ok(f"GET {place}/report")["homophily"]["estimate"] > 0.7
        assert set(api.picks(graph, k=9, strategy="soft_cover")).isdisjoint(first)


@needs_torch
def test_each_kind_of_job_and_the_queue_cross_real_processes_and_stores(served_api):
    api, (files, truth) = served_api, communities()

    def job(route, **sent):
        ended = api.wait(api.post(route, headers=ASYNC, **sent).headers["Location"])
        assert ended["status"] == "succeeded", ended["error"]
        return ended

    graph = job("/graphs", files=files)["graph_id"]
    asked = {"k": 9, "strategy": "soft_cover"}
    picks = [pick["id"] for pick in job("/recommend", json={"graph_id": graph, **asked})["nodes"]]
    assert picks == api.picks(graph, **asked)
    api.label(graph, {node: truth[node] for node in picks})
    offered = api.ok(f"POST /graphs/{graph}/next", json={"annotator": "ann", "k": 3})["items"]
    assert len(offered) == 3
    predictions = api.items(f"/runs/{api.train(graph)['id']}/predictions")
    assert sum(row["label"] == truth[row["node"]] for row in predictions) > 0.85 * len(truth)
    assert job("/batches", files={"files": files["file"]}, data={"k": 1})["done"] == 1


@needs_torch
def test_the_example_script(api, server):
    command = [sys.executable, ROOT / "examples" / "loop.py", server.url]
    printed = subprocess.check_output(
        command, env=clean_environment() | {"LABELCOVER_KEY": api.key}, text=True
    )
    last = api.items("/runs")[0]["metrics"]
    assert last["accuracy"] > last["majority_baseline"] + 0.3
    assert f"accuracy {last['accuracy']:.0%}" in printed


def test_all_but_training_works_without_torch(tmp_path):
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    (hidden / "sitecustomize.py").write_text("import sys\nsys.modules['torch'] = None\n")
    with Server(tmp_path, environment={"PYTHONPATH": f"{hidden}:{ROOT / 'service'}"}) as server:
        api = server.client()
        files, truth = communities()
        graph = api.ok("POST /graphs", files=files)["id"]
        api.label(graph, {node: truth[node] for node in api.picks(graph, k=9, strategy="soft_cover")})
        assert "`train` extra" in api.refused(409, "POST /train", json={"graph_id": graph})
