"""Votes, picks, growth and deletion at once."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Client, until
from tests.samples import path


@pytest.mark.parametrize("seed", range(3))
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
