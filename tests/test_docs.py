"""The manual says what the product does."""

import doctest
import importlib.util
import ipaddress
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import fields
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
import yaml

import labelcover
from labelcover.ingest.formats.votes.label_config import Choices, read_config
from labelcover.runtime.settings import Settings, variable
from tests.backends import lacking
from tests.harness import Command, Server, clean_environment
from tests.samples import ROOT, csv_rows, path

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^[ >]*(```+|~~~+)([^\n]*)\n(.*?)^[ >]*\1$", re.DOTALL | re.MULTILINE)

NOT_RUN = {
    "make test": "It is what runs these tests.",
    "make run": "It installs into the checkout and takes port 8000. Tests start its `labelcover serve`.",
    "docker compose run": "CI has no Docker engine. The backup that it wraps is run without one.",
}
"""How the only lines of the manual's blocks that no test runs begin, and why."""


def fenced(page):
    """The language and the text of each block of a page."""
    return [found[1:] for found in FENCE.findall((ROOT / page).read_text(encoding="utf-8"))]


def blocks(page, language, count):
    """A page's blocks, less the lines of NOT_RUN. Call it with literals, and use all that it gives."""
    found = [text.splitlines(keepends=True) for kind, text in fenced(page) if kind == language]
    assert len(found) == count
    return ["".join(line for line in lines if not line.startswith(tuple(NOT_RUN))) for lines in found]


def manual():
    return "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def test_every_block_but_plain_text_is_taken_by_a_test():
    calls = re.findall(r'blocks\("(\S+)", "(\w+)", (\d+)\)', Path(__file__).read_text(encoding="utf-8"))
    taken = {(page, language): int(count) for page, language, count in calls}
    pages = [page.relative_to(ROOT).as_posix() for page in PAGES]
    written = Counter(
        (page, language) for page in pages for language, _ in fenced(page) if language != "text"
    )
    assert dict(written) == taken, "Have a test in this file run the block, and count it in its `blocks` call"
    lines = [line for page in pages for _, text in fenced(page) for line in text.splitlines()]
    assert all(any(line.startswith(start) for line in lines) for start in NOT_RUN)


def test_the_requests_in_plain_text_blocks_name_routes_that_exist():
    sketches = "\n".join(text for page in PAGES for language, text in fenced(page) if language == "text")
    routes = yaml.load((ROOT / "openapi.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for method, route in re.findall(r"\b(GET|POST|PUT|PATCH|DELETE) +(/[^\s?]*)", sketches):
        assert method.lower() in routes["paths"].get(route, ()), (method, route)


def test_the_benchmarks_and_make_targets_that_are_named_exist():
    modules = set(re.findall(r"python\s+-m\s+(benchmarks(?:\.\w+)*)", manual()))
    assert modules
    for module in modules:
        place = ROOT.joinpath(*module.split("."))
        assert place.with_suffix(".py").exists() or (place / "__main__.py").exists(), module
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    commands = "\n".join(text for page in PAGES for language, text in fenced(page) if language == "sh")
    named = re.findall(r"`make ([\w-]+)", manual()) + re.findall(r"^make ([\w-]+)", commands, re.MULTILINE)
    assert set(named) <= set(targets)


def test_every_setting_is_documented_and_every_one_named_exists():
    table = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    for setting in fields(Settings):
        assert re.search(
            rf"`{variable(setting.name)}` \|.*\| {re.escape(setting.metadata['meaning'])} \|", table
        )
    files = [*PAGES, ROOT / "compose.yaml", ROOT / "Dockerfile", *(ROOT / "service").rglob("*.py")]
    named = {
        name for file in files for name in re.findall(r"LABELCOVER_(?!TEST_)[A-Z_]+", file.read_text("utf-8"))
    }
    assert named == {variable(setting.name) for setting in fields(Settings)}


def test_compose_gives_each_of_our_containers_every_setting_an_init_and_a_named_volume():
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text(encoding="utf-8"))
    for name in ("api", "worker", "gpu-worker"):
        service = compose["services"][name]
        assert {variable(setting.name) for setting in fields(Settings)} <= service["environment"].keys()
        assert (service["init"], service["volumes"]) == (True, ["data:/data"])
    assert "data" in compose["volumes"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text(encoding="utf-8")


def test_the_reference_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs" / "make_reference.py"], text=True)
    assert made == (ROOT / "docs/reference/library.md").read_text(encoding="utf-8"), "Run `make reference`"


def shell(folder, script, environment=None):
    """Run a script with this environment's programs on the path, and stop at the first failure."""
    programs = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-e", "-o", "pipefail", "-c", script.replace("curl ", "curl --fail-with-body ")]
    environment = (environment or clean_environment()) | programs
    return subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=300)


def run_as_written(server, folder, script):
    return shell(folder, script.replace("localhost:8000", server.url.removeprefix("http://")))


def answers(output):
    """The JSON bodies that some curl commands printed."""
    decoder, found = json.JSONDecoder(), []
    while output := output.lstrip():
        body, end = decoder.raw_decode(output)
        found.append(body)
        output = output[end:]
    return found


def check_finished(folder):
    truth = {row["id"]: row["label"] for row in csv_rows((ROOT / "examples/messages-truth.csv").read_text())}
    rows = csv_rows((folder / "labelled.csv").read_text())
    assert ([row["node"] for row in rows], {row["source"] for row in rows}) == (
        list(truth),
        {"vote", "accepted"},
    )
    assert sum(row["label"] != truth[row["node"]] for row in rows) <= 0.05 * len(rows)


@pytest.fixture
def clone(tmp_path):
    """A folder in which the manual's commands find what a clone has."""
    if not (
        all(map(shutil.which, ["bash", "curl", "jq"])) and importlib.util.find_spec("sentence_transformers")
    ):
        lacking("bash, curl, jq and the `train` and `text` extras")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parent.parent)
    return tmp_path


@pytest.fixture(scope="module")
def deployment():
    keys, machines, backup, under_compose, restore = blocks("docs/guides/deployment.md", "sh", 5)
    assert not under_compose
    return SimpleNamespace(keys=keys, machines=machines, backup=backup, restore=restore)


@pytest.fixture(scope="module")
def service(deployment, tmp_path_factory, postgres, s3):
    """The service of "Many machines", on which the rest of the manual is run. Only the values are ours."""
    *exports, serve, worker = (shlex.split(line, comments=True) for line in deployment.machines.splitlines())
    environment = s3.environment | {
        "LABELCOVER_DATABASE_URL": postgres.new_database(),
        "LABELCOVER_BLOB_URL": s3.new_bucket(),
    }
    assert {word.partition("=")[0] for line in exports for word in line} == {"export", *environment}
    assert (serve[:2], worker[0]) == (["labelcover", "serve"], "labelcover")
    with (
        Command(tmp_path_factory.mktemp("worker"), *worker[1:], environment=environment) as working,
        Server(tmp_path_factory.mktemp("web"), *serve[2:], environment=environment) as server,
    ):
        working.wait_for_log("takes jobs from")
        yield server


def test_the_commands_work_as_written(clone, service):
    run, api = partial(run_as_written, service, clone), service.client()
    start, texts = blocks("README.md", "sh", 2)
    assert json.loads(run(start)) == json.loads(*blocks("README.md", "json", 1))
    earlier = {one["id"] for one in api.items("/runs")}
    run("".join(blocks("docs/getting-started/http.md", "sh", 5)))
    [trained], [batch] = (
        [one for one in api.items("/runs") if one["id"] not in earlier],
        api.items("/batches"),
    )
    assert (trained["metrics"]["held_out"], batch["done"]) == (60, 2)

    assert run(texts) == "delivery\n"
    assert "predictions are accepted" in run(*blocks("docs/guides/finishing.md", "sh", 1))
    check_finished(clone)

    said = run("".join(blocks("docs/guides/platforms.md", "sh", 8))).splitlines()
    assert said[:2] == ["succeeded", "[]"] and int(said[2]) > 0 and api.ok(f"GET /graphs/{said[-1]}")
    loop, more = blocks("docs/guides/client.md", "python", 2)
    assert len(loop.splitlines()) <= 15
    (clone / "labelled.csv").unlink()
    script = f"{loop}{more}finished.to_csv('labelled.csv')"
    assert "predictions are accepted" in run(f".venv/bin/python -c {shlex.quote(script)}")
    check_finished(clone)


def test_the_uploads_and_request_bodies_work_as_written(clone, service):
    run, api = partial(run_as_written, service, clone), service.client()
    assert {"plan", "fee", "joined"} <= json.loads(run(*blocks("docs/guides/columns.md", "sh", 1))).keys()

    tickets = pandas.read_csv(ROOT / "examples/nodes.csv")
    tickets.to_csv(clone / "tickets.csv", index=False)
    tickets.assign(topic=["bug", "billing"] + [None] * 398).to_excel(clone / "tickets.xlsx", index=False)
    np.save(clone / "embeddings.npy", np.random.default_rng(0).normal(size=(400, 4)))
    shutil.copy(ROOT / "examples/edges.csv", clone)
    graphs = answers(run("".join(blocks("docs/reference/formats.md", "sh", 2))))
    assert [graph["nodes"] for graph in graphs] == [400, 400, 4, 400]
    customers, labelled = (graph["id"] for graph in graphs[2:])
    assert len(api.items(f"/graphs/{labelled}/labels")) == 2

    api.label(customers, {"c1": "left", "c2": "stayed"})
    new_rows = json.loads(*blocks("docs/guides/columns.md", "json", 1))
    [predicted] = api.ok(f"POST /runs/{api.train(customers)['id']}/predict", json=new_rows)["items"]
    assert predicted["label"] in ("left", "stayed")

    table = "id,text,email,label\na,one,a@example.com,x\nb,two,b@example.com,y\n"
    graph = api.ok("POST /graphs", files={"file": "source,target\na,b\n", "nodes": table})["id"]
    changed = api.ok(
        f"PATCH /graphs/{graph}", json=json.loads(*blocks("docs/reference/formats.md", "json", 1))
    )
    assert [column["name"] for column in changed["columns"] if column["hidden"]] == ["email"]


def test_the_problem_that_is_shown_is_what_the_service_says(api):
    shown = json.loads(*blocks("docs/getting-started/http.md", "json", 1))
    invite = f"POST /graphs/{api.upload(path(3))}/invitations"
    api.ok(invite, json={"annotator": "ann"})
    problem = api.problem(shown["status"], invite, json={"annotator": "ann"})
    assert problem["detail"].startswith(shown.pop("detail").removesuffix("..."))
    assert shown.items() <= problem.items()


def test_a_backup_restores_as_written(deployment, service, tmp_path):
    api = service.client()
    api.upload(path(3))
    backed_up = shell(tmp_path, deployment.backup, service.environment)
    contents = re.fullmatch(r"Backed up ((\d+) graphs?, .*), to monday.zip.\n", backed_up)
    assert int(contents[2]) == len(api.items("/graphs"))
    assert shell(tmp_path, deployment.restore) == f"Restored {contents[1]}.\nEverything is sound.\n"


def test_a_key_is_sent_as_written(deployment, server, api, tmp_path):
    if not all(map(shutil.which, ["bash", "curl"])):
        lacking("bash and curl")
    graph = api.upload(path(3))
    lists = answers(run_as_written(server, tmp_path, f"KEY={api.key}\n{deployment.keys}"))
    assert [[one["id"] for one in listed["items"]] for listed in lists] == [[graph], [graph]]


def test_label_studios_config_is_read_and_its_banned_subnets_spare_only_loopback(tmp_path):
    [config] = blocks("docs/guides/label-studio.md", "xml", 1)
    read, usual = read_config(config, set), Choices()
    assert (read.from_name, read.to_name) == (usual.from_name, usual.to_name)
    printed = shell(tmp_path, *blocks("docs/guides/label-studio.md", "sh", 1))
    *banned, version_6 = map(ipaddress.ip_network, printed.strip().split(","))
    assert sum(subnet.num_addresses for subnet in banned) == 2**32 - 2**24 and version_6.prefixlen == 0
    assert not any(subnet.overlaps(ipaddress.ip_network("127.0.0.0/8")) for subnet in banned)


def test_the_library_and_the_command_line_work_as_written(clone, monkeypatch):
    monkeypatch.chdir(clone)
    exec("".join(blocks("docs/guides/python.md", "python", 4)), {})
    shell(clone, "".join(blocks("docs/guides/python.md", "sh", 2)))
    assert (clone / "curve.svg").exists() and len(csv_rows((clone / "predictions.csv").read_text())) == 600


def test_the_examples_of_the_reference_work_as_written():
    names = {name: getattr(labelcover, name) for name in labelcover.__all__} | {"np": np}
    examples = "\n".join(blocks("docs/reference/library.md", "pycon", 3))
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(examples, names, "library", None, 0)
    )
    assert result.attempted and not result.failed


@pytest.mark.server
def test_a_real_language_model_guesses_and_people_finish(tmp_path):
    if not (
        all(map(shutil.which, ["bash", "curl", "jq"]))
        and all(map(importlib.util.find_spec, ["transformers", "fastapi"]))
    ):
        lacking("bash, curl, jq and the `text` and `services` extras")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    operator, lead = blocks("docs/guides/labellers.md", "sh", 2)
    with socket.create_server(("127.0.0.1", 0)) as free:
        serve, export = map(shlex.split, operator.replace("8080", str(free.getsockname()[1])).splitlines())
    program = [str(Path(sys.executable).with_name("transformers")), *serve[1:-1]]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
    with (
        Command(tmp_path / "model", program=program, environment=quiet) as model,
        Server(tmp_path, environment=dict([export[1].split("=", 1)])) as server,
    ):
        model.wait_for_log("Uvicorn running")
        run_as_written(server, tmp_path, lead)
        [asked] = server.client().items("/llm-runs")
    assert (asked["status"], asked["answered"] + asked["abstained"]) == ("succeeded", 5)
    assert asked["answered"] > 0 and asked["prompt_tokens"] > 5 * 100
    check_finished(tmp_path)
