"""The manual says what the product does."""

import importlib.util
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path

import pytest
import yaml

from labelcover.runtime.settings import Settings, variable
from tests.backends import lacking
from tests.harness import Command, Server, clean_environment
from tests.samples import ROOT, csv_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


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


def run_as_written(server, folder, script):
    script = script.replace("localhost:8000", server.url.removeprefix("http://"))
    command = ["bash", "-e", "-o", "pipefail", "-c", script.replace("curl ", "curl --fail-with-body ")]
    return subprocess.check_output(command, cwd=folder, env=clean_environment(), text=True, timeout=300)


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


@pytest.mark.server
def test_the_commands_work_as_written(clone, postgres):
    with Server(clone, database_url=postgres.new_database()) as server:
        run = partial(run_as_written, server, clone)
        start, texts = blocks("README.md", "sh")
        [first] = [line for line in start.splitlines() if "curl" in line]
        assert json.loads(run(first)) == json.loads(blocks("README.md", "json")[0])
        run("\n".join(blocks("docs/getting-started/http.md", "sh")))
        api = server.client()
        [trained], [batch] = api.items("/runs"), api.items("/batches")
        assert (trained["metrics"]["held_out"], batch["done"]) == (60, 2)

        assert run(texts) == "delivery\n"
        assert "predictions are accepted" in run(*blocks("docs/guides/finishing.md", "sh"))
        check_finished(clone)

        said = run("\n".join(blocks("docs/guides/platforms.md", "sh"))).splitlines()
        assert said[:2] == ["succeeded", "[]"] and int(said[2]) > 0 and api.ok(f"GET /graphs/{said[-1]}")
        loop, more = blocks("docs/guides/client.md", "python")
        assert len(loop.splitlines()) <= 15
        script = f"{loop}{more}finished.to_csv('labelled.csv')".replace("http://localhost:8000", server.url)
        (clone / "labelled.csv").unlink()
        assert "predictions are accepted" in run(f".venv/bin/python -c {shlex.quote(script)}")
        check_finished(clone)


def test_the_library_and_the_command_line_work_as_written(clone, monkeypatch):
    monkeypatch.chdir(clone)
    exec("".join(blocks("docs/guides/python.md", "python")), {})
    subprocess.check_call(
        ["bash", "-e", "-c", "".join(blocks("docs/guides/python.md", "sh"))], env=clean_environment()
    )
    assert (clone / "curve.svg").exists() and len(csv_rows((clone / "predictions.csv").read_text())) == 600


@pytest.mark.server
def test_a_real_language_model_guesses_and_people_finish(tmp_path):
    if not (
        all(map(shutil.which, ["bash", "curl", "jq"]))
        and all(map(importlib.util.find_spec, ["transformers", "fastapi"]))
    ):
        lacking("bash, curl, jq and the `text` and `services` extras")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    operator, lead = blocks("docs/guides/labellers.md", "sh")
    with socket.create_server(("127.0.0.1", 0)) as free:
        serve, export, _ = map(shlex.split, operator.replace("8080", str(free.getsockname()[1])).splitlines())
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
