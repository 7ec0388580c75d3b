"""The image, built for real and run as the Dockerfile and compose.yaml say. `make test-image` runs these."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.backends import Postgres, answers
from tests.e2e.image import Images, own_network
from tests.harness import Client, Command, until
from tests.samples import ASYNC, ROOT, edge_file, path

pytestmark = pytest.mark.skipif(
    not os.environ.get("LABELCOVER_TEST_IMAGE"), reason="opt-in: `make test-image`"
)
LABELS = [{"node": 0, "label": "a"}, {"node": 9, "label": "b"}]


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    images = Images(folder := tmp_path_factory.mktemp("images"))
    try:
        images.make_base()
        yield images.build("slim")
    finally:
        shutil.rmtree(folder)


def test_the_image_serves_as_its_own_user_and_keeps_its_data_over_a_restart(container, tmp_path):
    keys, api = {"LABELCOVER_API_KEYS": "team:key"}, Client("http://127.0.0.1:8000", "key")
    with own_network():
        assert not container.is_healthy()
        with container.running(tmp_path, {}) as without_keys:
            assert without_keys.process.wait(60) == 1 and "LABELCOVER_API_KEYS" in without_keys.log

        with container.running(tmp_path, keys) as service:
            until(lambda: container.is_healthy(), 120, pause=2)
            assert service.first().uids().real == 1000
            graph = api.ok("POST /graphs", files={"file": ("edges.csv", edge_file(path(10)))})["id"]
            api.label(graph, {2: "a"})
            assert api.picks(graph, k=1) == ["7"] and "labelcover" in api.ok("GET /")
            assert "`train`" in api.refused(409, "POST /train", json={"graph_id": graph, "labels": LABELS})
            service.first().terminate()
            assert service.process.wait(30) == 0 and "Traceback" not in service.log

        with container.running(tmp_path, keys):
            until(lambda: container.is_healthy(), 120, pause=2)
            job = api.post("/recommend", json={"graph_id": graph, "k": 1}, headers=ASYNC).headers["Location"]
            assert [pick["id"] for pick in api.wait(job)["nodes"]] == ["7"]


def test_the_shape_of_compose_works_with_postgres_and_seaweedfs(container, tmp_path):
    text = (ROOT / "compose.yaml").read_text().replace("//s3:", "//127.0.0.1:")
    text = re.sub(
        r"\$\{STORE_PASSWORD.*?}", "password", re.sub(r"\$\{LABELCOVER_API_KEYS.*?}", "team:key", text)
    )
    services, api = yaml.safe_load(text)["services"], Client("http://127.0.0.1:8000", "key")
    (tmp_path / "s3/data").mkdir(parents=True)
    arguments = [one.replace("=/data", "=data") for one in services["s3"]["command"]]
    weed = Command(
        tmp_path / "s3",
        *arguments,
        "-ip=127.0.0.1",
        program=["weed"],
        environment=services["s3"]["environment"],
    )

    with own_network(), contextlib.closing(Postgres()) as postgres, weed, contextlib.ExitStack() as ours:
        environment = {name: value for name, value in services["api"]["environment"].items() if value}
        environment["LABELCOVER_DATABASE_URL"] = postgres.new_database()

        def start(folder, name):
            return ours.enter_context(
                container.running(tmp_path / folder, environment, services[name]["command"])
            )

        first, _, _ = start("api", "api"), start("one", "worker"), start("two", "worker")
        until(lambda: container.is_healthy() and api.ok("GET /ready")["workers"] == 2, 180, pause=2)
        upload = api.post("/graphs", files={"file": ("edges.csv", edge_file(path(10)))}, headers=ASYNC)
        graph = api.wait(upload.headers["Location"])["graph_id"]
        api.label(graph, {2: "a"})
        api.ok(f"DELETE /graphs/{graph}/nodes?node=0")
        files = [("files", (f"{n}.csv", edge_file(path(n)))) for n in range(2, 32)]
        assert api.wait(api.post("/batches", files=files, data={"k": 1}).headers["Location"])["done"] == 30

        first.first().terminate()
        assert first.process.wait(30) == 0 and not answers(8000)
        # What is read next comes from SeaweedFS.
        subprocess.check_call(container.line(["sh", "-c", "rm /data/cache/*"]))
        start("api", "api")
        until(lambda: container.is_healthy(), 120, pause=2)
        assert api.picks(graph, k=1) == ["7"]
        check = subprocess.check_output(container.line(["labelcover", "check"], environment), text=True)
        assert check == "Everything is sound.\n"
