"""What users stored with a release opens, whole, in this one."""

import contextlib
import importlib.util
import json
import signal
import sqlite3
import subprocess
import sys
from collections import Counter

import pytest

from labelcover.labels.judging import RULE
from tests.embedded import Embedded
from tests.harness import Command, Server, clean_environment
from tests.upgrade.releases import RELEASES, known_part, read, restore

pytestmark = pytest.mark.server

KILLED_MIGRATION = """
import os, sys, sqlalchemy as sa
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store

store, left = Store(Settings(*sys.argv[2:])), [int(sys.argv[1])]

@sa.event.listens_for(store.engine, "after_cursor_execute")
def count(connection, cursor, statement, *rest):
    left[0] -= statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE", "DELETE")
    if not left[0]:
        os.kill(os.getpid(), 9)

migrate(store)
"""


def _audited(graph, answers):
    made = answers.get("/acceptances", {"items": []})["items"]
    audits = (
        answers[f"/recommendations/{one['recommendation_id']}"] for one in made if one["graph_id"] in graph
    )
    return {pick["id"] for audit in audits for pick in audit["nodes"]}


def as_changed(path, answer, answers):
    """A release's answer, with the changes that CHANGELOG.md names. Tasks lack hidden columns, and a model's
    votes are guesses, which make no label. An acceptance's audit is no longer held out."""
    if path.endswith("format=label-studio"):
        return [
            task | {"data": {k: v for k, v in task["data"].items() if k != "data_label"}} for task in answer
        ]
    graph, _, end = path.rpartition("/")
    audited = _audited(graph, answers)
    if end == "labels?format=csv":
        rows = (line.split(",") for line in answer.split("\r\n"))
        return "\r\n".join(
            ",".join([*row[:4], "false", *row[5:]] if row[0] in audited else row) for row in rows
        )
    if end not in ("labels", "classes"):
        return answer
    labels = answers[f"{graph}/labels"]["items"]
    guessed = [one for one in labels if all(vote.get("source") == "model" for vote in one["votes"])]
    if end == "labels":
        items = [one | {"status": "guessed", "label": None} if one in guessed else one for one in labels]
        items = [one | {"holdout": False} if one["node"] in audited else one for one in items]
    else:
        lost = Counter(one["label"] for one in guessed)
        items = [one | {"count": one["count"] - lost[one["name"]]} for one in answer["items"]]
    return answer | {"items": items}


def as_released(path, now, then):
    """Today's answer, without what CHANGELOG.md says it has gained. A promise names its rule. The data set
    marks what is accepted and predicts the rows that had no run's prediction."""
    if path.startswith("/acceptances"):
        return json.loads(json.dumps(now).replace(f" {RULE}", ""))
    if not path.endswith("/dataset"):
        return now
    for row, old in zip(now["items"], then["items"], strict=True):
        row["source"] = "predicted" if row["source"] == "accepted" else row["source"]
        if row["source"] == "predicted" and old["source"] != "vote" and old["confidence"] is None:
            row |= {name: old[name] for name in ("label", "source", "confidence")}
    return now


def _team_goes_on(lead, invited, name, graph):
    """An invitation still has its leases, in their order, and can vote on them and correct earlier votes."""
    held = [one["node"] for one in lead.ok(f"GET {graph}/queue")["leases"] if one["annotator"] == name]
    items = invited.ok(f"POST {graph}/next", json={"k": 6})["items"]
    assert [item["node"] for item in items[:5]] == held and len(items) == 6
    assert {column for item in items for column in item["data"]} == {"text"}
    votes = [{"node": node, "label": "bugs"} for node in [*held, "0"]]
    invited.ok(f"POST {graph}/labels", json={"labels": votes})
    own = {one["node"]: one["label"] for one in invited.items(f"{graph}/labels")}
    assert {own[vote["node"]] for vote in votes} == {"bug"}
    assert lead.items(f"{graph}/labels", node="0")[0]["label"] == "billing"
    # The open audit's last nodes were among the leases.
    assert {one["state"] for one in lead.items("/acceptances")} == {"decided"}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.slow("postgres-c9a6274")
def test_a_releases_data_reads_back_unchanged_and_its_work_goes_on(release, tmp_path, database_url):
    then = restore(release, tmp_path / "data", database_url)
    keys = ",".join(f"{name}:{key}" for name, key in then["keys"].items())
    with Server(tmp_path, "--no-worker", database_url=database_url, api_keys=keys) as server:
        for key, answers in then["reads"].items():
            for path, answer in answers.items():
                answer = as_changed(path, answer, answers)
                assert (
                    known_part(as_released(path, read(server.client(key), path), answer), answer) == answer
                ), path

        api = server.client(then["keys"]["team"])
        with Command(tmp_path, "worker", database_url=database_url):
            for path, end in then["jobs"].items():
                if importlib.util.find_spec("torch") or not path.startswith("/runs"):
                    assert known_part(api.wait(path), end) == end, path
        for body, answer in then["picks"]:
            assert known_part(api.ok("POST /recommend", json=body), answer) == answer, body

        for name, token in then.get("tokens", {}).items():
            _team_goes_on(api, server.client(token), name, f"/graphs/{then['graphs']['team']}")

        # Each graph still grows as it was made, and new votes meet the old ones.
        graphs = {name: f"/graphs/{id}" for name, id in then["graphs"].items()}
        before = api.ok(f"GET {graphs['texts']}")
        grown = api.ok(f"PATCH {graphs['texts']}", files={"nodes": "id,text\nt8,brown crow\n"})
        assert (grown["edges"] - before["edges"], grown["features"]) == (2, before["features"])
        swapped = {"features": "id,size,age\nd,1,1\n"}
        assert "'age', 'size'" in api.refused(422, f"PATCH {graphs['table']}", files=swapped)
        warnings = " ".join(
            api.label(then["graphs"]["tickets"], {2: "bug", 6: "Café"}, annotator="Bo")["warnings"]
        )
        assert "'Café', 'café'" in warnings and "'Bo', 'bo'" in warnings
        assert api.items(f"{graphs['tickets']}/labels", node="2")[0]["label"] == "bug"


@pytest.mark.parametrize("release", RELEASES)
def test_a_migration_that_is_killed_loses_nothing(release, tmp_path, database_url, request):
    restore(release, tmp_path, database_url)

    def contents():
        if database_url:
            return request.getfixturevalue("postgres").dump(database_url)
        with contextlib.closing(sqlite3.connect(tmp_path / "labelcover.db")) as connection:
            return list(connection.iterdump())

    before, writes = contents(), 2
    command = [sys.executable, "-c", KILLED_MIGRATION]
    while status := subprocess.call([*command, str(writes), tmp_path, database_url], env=clean_environment()):
        assert (status, contents()) == (-signal.SIGKILL, before), f"killed after {writes} writes"
        writes *= 2
    assert (contents() != before) == (writes > 2)


def test_old_votes_are_tallied_by_todays_rules_and_a_name_that_was_both_is_split(tmp_path):
    graph = restore("6f9c8ba", tmp_path / "data", "")["graphs"]["team"]
    with sqlite3.connect(tmp_path / "data" / "labelcover.db") as connection:
        connection.execute("UPDATE votes SET annotator = 'ann' WHERE source = 'model' AND node = '1'")
        given_up = "SET status = 'unlabelable', label = NULL WHERE graph_id = ? AND node = '6'"
        connection.execute(f"UPDATE votes {given_up} AND annotator = 'bo'", [graph])
        connection.execute(f"UPDATE labels {given_up}", [graph])
    connection.close()
    with Embedded(tmp_path, api_keys="team:key") as service:
        api = service.client("key")
        assert api.items(f"/graphs/{graph}/labels", node="6")[0]["status"] == "conflict"
        kinds = {one["name"]: one["kind"] for one in api.ok(f"GET /graphs/{graph}/annotators")["items"]}
        assert kinds.items() >= {"ann": "person", "ann (model)": "model", "rules": "model"}.items()
        export = {"file": api.ok(f"GET /graphs/{graph}/labels?format=csv")}
        assert (
            api.ok(f"POST /graphs/{graph}/labels", files=export).items() >= {"added": 0, "changed": 0}.items()
        )
