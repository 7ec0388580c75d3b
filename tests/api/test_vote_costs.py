"""What a vote and `next` cost, counted and not timed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from labelcover.project.items import locks
from labelcover.project.queue import preparing
from tests.api.test_team import ask, invite, nodes
from tests.samples import path


@pytest.mark.parametrize("invited", [False, True])
@pytest.mark.parametrize("items", [[], [{"name": "a"}, {"name": "b"}]], ids=["unlisted", "listed"])
def test_a_vote_takes_at_most_10_statements_and_next_at_most_6(any_api, invited, items):
    graph = any_api.upload(path(300))
    any_api.ok(f"PUT /graphs/{graph}/classes", json={"items": items})
    any_api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "cover", "overlap": 0.2})
    ask(any_api, graph, "first")
    ann = invite(any_api, graph)[1] if invited else any_api
    for label in "aabb":
        with any_api.service.statements() as sent:
            node = nodes(ask(ann, graph, "ann", 10))[0]
        assert 3 <= len(sent) <= 6, sent
        for annotator, said in [("ann", label), ("ann", "b")] + [(f"new {node}", f"new {node}")] * (
            not invited
        ):
            with any_api.service.statements() as sent:
                ann.label(graph, {node: said}, annotator=annotator)
            assert 4 <= len(sent) <= 10, sent


def calls(action):
    """How many functions it calls, Python's own among them."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("listed", [False, True])
def test_the_work_of_a_vote_does_not_grow_with_the_classes(api, listed):
    def work(classes):
        graph, names = api.upload(path(classes + 2)), [f"class {at}" for at in range(classes)]
        api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": name} for name in names if listed]})
        api.label(graph, dict(enumerate([names[0], *names])))
        return calls(lambda: api.label(graph, {classes + 1: names[0]}))

    work(10)  # Statements are compiled on first use.
    assert work(2000) < 1.05 * work(10)


def test_a_vote_waits_only_for_its_own_node(any_api):
    graph, workspace = any_api.upload(path(9)), any_api.ok("GET /me")["workspace"]
    assert locks.stripe("0") != locks.stripe("1")
    with ThreadPoolExecutor(1) as pool:
        with any_api.store.work(workspace) as work:
            locks.lock_votes(work, graph, ["0"])
            locks.lock_assignments(work, graph)
            waiting = pool.submit(any_api.service.client(any_api.key).label, graph, {0: "a"})
            assert any_api.label(graph, {1: "a"})["added"] == 1 and not waiting.done()
        assert waiting.result()["added"] == 1


def test_next_serves_earlier_picks_while_those_of_a_new_version_are_not_ready(api):
    graph, workspace = api.upload(path(300)), api.ok("GET /me")["workspace"]
    first = ask(api, graph, "ann")
    with api.store.work(workspace) as work:
        work.lock(preparing.task(graph)[0])  # So no picks can be prepared.
        api.ok(f"PATCH /graphs/{graph}", json={"edges": [[0, "new"]]})
        assert len({*nodes(ask(api, graph, "bo", 5) + first)}) == 6
