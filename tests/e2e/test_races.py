"""Votes, picks, growth and deletion at once."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Client, until
from tests.samples import path


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow("postgres-s3-1")
def test_no_fault_no_node_given_twice_and_no_blob_left(served_api, request, seed):
    graph = served_api.upload(path(400))
    given, statuses = [], []

    def work(person):
        rng, api = random.Random(f"{seed} {person}"), Client(served_api.url, served_api.key)

        def call(line, **options):
            response = api.request(*line.split(), **options)
            statuses.append((response.status_code, response.text))
            return response.json() if response.status_code == 200 else None

        for turn in itertools.count():
            if person == 0 and turn == 5 + seed:
                call(f"DELETE /graphs/{graph}")
            if person == 1:
                answer = call(f"PATCH /graphs/{graph}", json={"edges": [[rng.randrange(400), f"new{turn}"]]})
            else:
                strategy = rng.choice(["cover", "cover", "random", "soft_cover"])
                asked = {"graph_id": graph, "k": 2, "r": 1, "reserve": 600, "strategy": strategy}
                if answer := call("POST /recommend", json=asked):
                    given.extend(picks := [pick["id"] for pick in answer["nodes"]])
                    votes = [{"node": node, "label": rng.choice("ab")} for node in picks]
                    if call(f"POST /graphs/{graph}/labels", json={"labels": votes}):
                        call(f"DELETE /recommendations/{answer['id']}/reservation")
            if not answer:
                break

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, range(5)))
    assert [answer for answer in statuses if answer[0] not in (200, 204, 404)] == []
    assert len(given) == len(set(given)) >= 10
    server = request.getfixturevalue(request.node.callspec.params["served_api"])
    url = server.environment.get("LABELCOVER_BLOB_URL")
    stored = (lambda: request.getfixturevalue("s3").keys(url)) if url else server.blobs
    until(lambda: not [key for key in stored() if graph in str(key)], 20)


@pytest.mark.slow("postgres")
def test_under_merges_growth_undos_and_two_tabs_no_vote_is_lost_or_doubled_and_no_item_shared(served_api):
    """On PostgreSQL there are two API processes. Each person works in two tabs, until nothing is left."""
    api, graph = served_api, served_api.upload(path(150))
    api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "cover"})
    tokens = {
        name: api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": name})["token"] for name in "abc"
    }
    given, acknowledged, sent, ended = [], {}, [], threading.Event()

    def annotate(name, tab):
        rng, own = random.Random(name + tab), Client(api.url, tokens[name])
        while items := own.ok(f"POST /graphs/{graph}/next", json={"k": 3, "tab": tab})["items"]:
            given.extend((item["node"], name, tab) for item in items)
            node = items[0]["node"]
            for is_undone in [True] * (rng.random() < 0.3) + [False]:
                label = rng.choice(["kept", "name 0"])
                body = {"json": {"labels": [{"node": node, "label": label}], "tab": tab}}
                for _ in range(rng.choice([1, 2])):  # As when an answer is lost on its way.
                    answer = own.ok(
                        f"POST /graphs/{graph}/labels",
                        **body,
                        headers={"Idempotency-Key": f"{node} {is_undone}"},
                    )
                assert answer["added"] == 1
                sent.append((node, "vote"))
                if is_undone:
                    own.ok(f"DELETE /graphs/{graph}/labels", params={"node": node, "tab": tab})
                    sent.append((node, "retraction"))
            acknowledged[node] = name, label

    def lead():
        own = Client(api.url, api.key)
        own.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "name 0"}]})
        turn = 0
        while not ended.wait(0.3):
            own.ok(
                f"POST /graphs/{graph}/classes/merge",
                json={"from": [f"name {turn}"], "to": f"name {turn + 1}"},
            )
            own.ok(f"PATCH /graphs/{graph}", json={"edges": [[turn % 150, f"new {turn % 10}"]]})
            turn += 1
        return f"name {turn}"

    with ThreadPoolExecutor(7) as pool:
        leading = pool.submit(lead)
        try:
            list(pool.map(annotate, "aabbcc", "121212"))
        finally:
            ended.set()
    names = {"kept": "kept", "name 0": leading.result()}
    stored = {
        one["node"]: [(v["annotator"], v["label"]) for v in one["votes"]]
        for one in api.items(f"/graphs/{graph}/labels")
    }
    assert stored == {node: [(name, names[label])] for node, (name, label) in acknowledged.items()}
    assert len({*given}) == len({node for node, _, _ in given}) == len(stored) > 150
    events = [(one["node"], one["action"]) for one in api.items(f"/graphs/{graph}/labels/history")]
    assert Counter(event for event in events if event[1] != "merge") == Counter(sent)
