"""The feed of events, and waiting in one request."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from labelcover.api import routing
from tests.api.test_finish import Project
from tests.embedded import Embedded
from tests.harness import until
from tests.samples import ASYNC, path, slow_request


def told(api, graph, *fields, **query):
    items = api.ok(f"GET /graphs/{graph}/events", params={"limit": 10_000, **query})["items"]
    return [(one["type"], *map(one.get, fields)) for one in items]


def test_votes_and_the_labels_that_they_change_come_in_order(any_api):
    api, graph = any_api, any_api.upload(path(4))
    api.label(graph, {0: "a"}, annotator="ann")
    api.label(graph, {0: "a"}, annotator="bo")
    api.label(graph, {0: "b"}, annotator="bo")
    api.label(graph, {1: "a"}, annotator="rule", source="model")
    api.ok(f"DELETE /graphs/{graph}/labels?annotator=ann")
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["b"], "to": "c"})
    api.ok(f"POST /graphs/{graph}/labels?dry_run=true", json={"labels": [{"node": 2, "label": "a"}]})
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[3, 4]]})
    assert told(api, graph, "annotator", "action", "status", "previous", "label") == [
        ("vote", "ann", "vote", "labelled", None, "a"),
        ("label", None, None, "labelled", None, "a"),
        ("vote", "bo", "vote", "labelled", None, "a"),
        ("vote", "bo", "correction", "labelled", "a", "b"),
        ("label", None, None, "conflict", "a", None),
        ("vote", "rule", "vote", "labelled", None, "a"),
        ("vote", "ann", "retraction", None, "a", None),
        ("label", None, None, "labelled", None, "b"),
        ("vote", "bo", "merge", "labelled", "b", "c"),
        ("label", None, None, "labelled", "b", "c"),
        ("graph", None, None, None, None, None),
    ]
    assert len(api.items(f"/graphs/{graph}/labels/history")) == 6
    first = api.ok(f"GET /graphs/{graph}/events?limit=10")
    second = api.ok(f"GET {first['next']}")
    assert [one["version"] for one in second["items"]] == [2]
    assert api.ok(f"GET {second['next']}") == second | {"items": []}


def test_a_run_tells_how_it_ends(api, monkeypatch):
    pytest.importorskip("torch")
    graph = api.upload(path(6))
    api.label(graph, {0: "a", 5: "b"})
    cursor, good = (
        api.ok(f"GET /graphs/{graph}/events")["cursor"],
        api.train(graph, model="gcn", epochs=1)["id"],
    )
    may_fail = threading.Event()
    monkeypatch.setattr("labelcover.project.runs.training.run_job", lambda *_: may_fail.wait() / 0)
    bad, stopped = (api.ok("POST /train", json={"graph_id": graph})["id"] for _ in range(2))
    for _ in range(2):
        api.ok(f"POST /runs/{stopped}/cancel")
    may_fail.set()
    assert api.ok(f"GET /runs/{bad}/summary", headers={"Prefer": "wait=60"})["status"] == "failed"
    api.ok(f"DELETE /runs/{good}")
    assert [one[1:] for one in told(api, graph, "run_id", "status", after=cursor)] == [
        (good, "queued"),
        (good, "succeeded"),
        (bad, "queued"),
        (stopped, "queued"),
        (stopped, "cancelled"),
        (bad, "failed"),
        (good, "deleted"),
    ]


def test_a_finish_tells_each_state_once_even_if_nobody_asks_for_items(api):
    project = Project(api, n=450)

    def states():
        return [state for kind, state in told(api, project.id, "status") if kind == "finish"]

    project.set(max_error=0.1)
    project.work()
    assert states() == ["learning", "checking", "done"]
    project.vote([row["node"] for row in project.rows("accepted")[:150]], say=lambda node: "other")
    until(lambda: states()[3:])
    api.ok(f"DELETE {project.at}/finish")
    assert states()[3:] == ["learning", "deleted"]


def test_those_who_wait_hold_no_place_and_hear_of_the_next_vote(tmp_path, monkeypatch):
    monkeypatch.setattr(routing, "MAX_LIGHT_REQUESTS", 1)
    with Embedded(tmp_path) as service, ThreadPoolExecutor(6) as pool:
        api, started = service.client(), time.monotonic()
        graph = api.upload(path(3))
        assert told(api, graph, wait=1) == [] and time.monotonic() - started >= 1
        waiting = [pool.submit(told, service.client(), graph, "node", wait=60) for _ in range(6)]
        time.sleep(0.3)
        assert api.picks(graph, k=1, r=1) == ["1"] and not any(one.done() for one in waiting)
        api.label(graph, {2: "a"})
        assert [one.result() for one in waiting] == [[("vote", "2"), ("label", "2")]] * 6


def test_each_kind_of_job_can_be_waited_for(api, server):
    wait = {"headers": {"Prefer": "respond-async, wait=100"}}
    upload = api.post("/graphs", json={"edges": path(5)}, headers=ASYNC).headers["Location"]
    graph = api.ok(f"GET {upload}", **wait)["graph_id"]
    picks = api.post("/recommend", json={"graph_id": graph, "k": 1}, headers=ASYNC).headers["Location"]
    assert api.ok(f"GET {picks}/download", **wait).splitlines()[1].startswith("1,2,")
    batch = api.post("/batches", files={"files": ("e.csv", "a,b\nb,c\n")}, data={"k": 1}).headers["Location"]
    assert api.ok(f"GET {batch}", **wait)["done"] == 1

    slow, started = (
        api.post("/recommend", json=slow_request(api), headers=ASYNC).headers["Location"],
        time.monotonic(),
    )
    assert api.ok(f"GET {slow}", headers={"Prefer": "wait=1"})["status"] in ("queued", "running")
    assert time.monotonic() - started >= 1
    api.ok(f"POST {slow}/cancel")


def test_a_reader_misses_nothing_and_sees_nothing_twice_while_two_processes_take_votes(served_api):
    api, people, nodes = served_api, 6, 40
    graph, seen = api.upload(path(nodes)), []

    def vote(person):
        for node in range(nodes):  # Each on a new connection, which either process may take.
            with api.service.client(api.key) as own:
                own.label(graph, {(node + 7 * person) % nodes: "ab"[person % 3 == 0]}, annotator=f"p{person}")

    with ThreadPoolExecutor(people) as pool:
        voting, url = (
            [pool.submit(vote, person) for person in range(people)],
            f"/graphs/{graph}/events?limit=9",
        )
        while True:
            is_over, page = all(one.done() for one in voting), api.service.client(api.key).ok(f"GET {url}")
            seen, url = seen + page["items"], page["next"]
            if is_over and not page["items"]:
                break
    assert [one.result() for one in voting] == [None] * people
    assert seen == api.ok(f"GET /graphs/{graph}/events?limit=10000")["items"][: len(seen)]
    votes = [(one["node"], one["annotator"]) for one in seen if one["type"] == "vote"]
    assert len(votes) == len({*votes}) == people * nodes
    labels = {}
    for one in (one for one in seen if one["type"] == "label"):
        assert labels.get(one["node"]) == one["previous"]
        labels[one["node"]] = one["label"]
    assert labels == {one["node"]: one["label"] for one in api.items(f"/graphs/{graph}/labels")}


def test_a_cursor_from_before_a_restore_is_refused(any_api):
    graph = (api := any_api).upload([("a", "b")])
    api.label(graph, {"a": "x"})
    cursor = api.ok(f"GET /graphs/{graph}/events")["cursor"]
    assert api.ok(f"GET /graphs/{graph}/events?after={cursor}")["items"] == []
    assert api.problem(409, f"GET /graphs/{graph}/events?after={cursor + 1}")["code"] == "cursor_past_feed"
