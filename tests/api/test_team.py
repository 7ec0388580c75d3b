"""The queue, and invitations."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.test_access import ROUTES
from tests.harness import Client, Server, until
from tests.samples import communities, csv_rows, path


def ask(api, graph, annotator, k=1, **options):
    return api.ok(f"POST /graphs/{graph}/next", json={"annotator": annotator, "k": k}, **options)["items"]


def nodes(items):
    return [item["node"] for item in items]


@pytest.fixture
def project(api):
    files, truth = communities()
    return api.ok("POST /graphs", files=files)["id"], truth


def test_items_are_one_persons_until_they_vote_or_skip(api, project):
    graph, truth = project
    first = ask(api, graph, "ann", 3)
    assert first[0]["data"] == {"text": f"note {first[0]['node']}"} and first[0]["reason"] == "soft_cover"
    assert ask(api, graph, "ann", 3) == first and ask(api, graph, "ann") == first[:1]
    voted, skipped, kept = nodes(first)
    others = nodes(ask(api, graph, "bo", 2)) + api.picks(graph, k=500, reserve=0.001)
    assert not {*others} & {voted, skipped, kept} and len({*others}) == len(truth) - 3
    assert Counter(one["annotator"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]) == {
        "ann": 3,
        "bo": 2,
    }

    votes = [{"node": voted, "label": truth[voted]}, {"node": skipped, "status": "skipped"}]
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": votes, "annotator": "ann"})
    again = nodes(ask(api, graph, "ann", 100))
    assert again[0] == kept and not {voted, skipped} & {*again}
    answer = api.ok(f"POST /graphs/{graph}/next", json={"annotator": "cy", "k": 100})
    assert skipped in nodes(answer["items"]) and len(answer["items"]) == len(truth) - 103
    assert "Nothing more is left" in answer["note"] and ask(api, graph, "di") == []


def test_a_lease_ends_and_a_late_vote_is_kept(api):
    graph = api.upload(path(2))
    api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "cover", "lease": 0.5})
    late, other = nodes(ask(api, graph, "ann", 2))
    api.ok(f"PUT /graphs/{graph}/queue", json={"lease": 600})
    assert {*nodes(until(lambda: ask(api, graph, "bo", 2)))} == {late, other}
    assert api.label(graph, {late: "a"}, annotator="ann")["added"] == 1


def test_a_retry_neither_leases_nor_votes_twice_and_an_undo_frees_the_node(api):
    graph, key = api.upload(path(1), [0]), {"headers": {"Idempotency-Key": "next"}}
    first = ask(api, graph, "ann", **key)
    vote = {
        "json": {"labels": [{"node": 0, "label": "a"}], "annotator": "ann"},
        "headers": {"Idempotency-Key": "vote"},
    }
    api.ok(f"POST /graphs/{graph}/labels", **vote)
    assert ask(api, graph, "ann", **key) == first and ask(api, graph, "ann") == []
    api.ok(f"DELETE /graphs/{graph}/labels?node=0")
    api.ok(f"POST /graphs/{graph}/labels", **vote)
    assert nodes(ask(api, graph, "ann")) == ["0"]


def test_audits_and_conflicts_come_first_and_audits_and_overlap_blend_in(api, project):
    graph, truth = project
    known = {node: truth[node] for node in map(str, range(0, 180, 4))}
    api.label(graph, known, annotator="ann")
    api.label(graph, {"0": "bug"}, annotator="bo")
    audit = api.picks(graph, k=5, strategy="random", audit=True)
    api.ok(f"PUT /graphs/{graph}/queue", json={"overlap": 0.3})
    items = ask(api, graph, "cy", 100)
    assert {*nodes(items[:5])} == {*audit} and (items[5]["node"], items.pop(5)["reason"]) == ("0", "conflict")
    assert {item["reason"] for item in items} == {"soft_cover"}
    blind = [item for item in items if item["node"] in known or item["node"] in audit]
    assert 15 < len(blind) <= 49 and not any(item["suggestion"] for item in blind)
    guesses = {item["node"]: item["suggestion"] for item in items if item not in blind}
    right = [one["label"] == truth[node] for node, one in guesses.items() if one]
    assert len(guesses) / 3 < len(right) < len(guesses) and sum(right) > 0.8 * len(right)
    assert not {*nodes(ask(api, graph, "ann", 50))} & known.keys()


@pytest.mark.parametrize(
    ("body", "cause"),
    [({"overlap": 10}, "shares from 0 to 1"), ({"lease": 0}, "`lease`"), ({"strategy": "best"}, "one of")],
)
def test_bad_settings_are_refused(api, body, cause):
    assert cause in api.refused(422, f"PUT /graphs/{api.upload(path(3))}/queue", json=body)


def test_a_team_labels_each_node_once_and_overlap_takes_its_share(any_api):
    graph = any_api.upload(path(150))
    any_api.ok(f"PUT /graphs/{graph}/queue", json={"overlap": 0.1})

    def work(person):
        api = Client(any_api.url, any_api.key)
        while items := ask(api, graph, person, 2):
            api.label(graph, {node: "ab"[int(node) // 75] for node in nodes(items)}, annotator=person)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, "uvwxyz"))
    votes = Counter(len(one["votes"]) for one in any_api.items(f"/graphs/{graph}/labels"))
    assert (votes.total(), max(votes), 10 <= votes[2] <= 35) == (150, 2, True)
    assert {one["action"] for one in any_api.items(f"/graphs/{graph}/labels/history")} == {"vote"}


@pytest.mark.server
@pytest.mark.slow("postgres")
def test_after_kill_9_no_vote_is_lost_and_everyone_gets_their_own_items_back(tmp_path, database_url):
    with Server(tmp_path, "--no-worker", database_url=database_url) as server:
        graph, answered, held = server.client().upload(path(2000)), [], {}

        def work(person):
            api = server.client()
            while True:
                held[person] = nodes(ask(api, graph, person, 3))
                api.label(graph, {held[person][0]: person}, annotator=person)
                answered.append(held[person][0])

        with ThreadPoolExecutor(4) as pool:
            team = [pool.submit(work, person) for person in "abcd"]
            until(lambda: len(answered) > 40 or any(one.done() for one in team), pause=0.01)
            server.kill()
        api = server.start().client()
        stored = {one["node"] for one in api.items(f"/graphs/{graph}/labels")}
        assert stored >= {*answered} and len(answered) > 40
        for person, own in held.items():
            left = [node for node in own if node not in stored]
            assert nodes(ask(api, graph, person, len(left))) == left


def invite(api, graph, annotator="ann", **options):
    invitation = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": annotator}, **options)
    return invitation, Client(api.url, invitation["token"])


def test_a_token_reaches_only_its_own_routes_and_a_revoked_one_none(api):
    graph, other = api.upload(path(5)), api.upload(path(5))
    (invitation, ann), reached = invite(api, graph), set()
    guarded = [(method, route) for method, route, about in ROUTES if about.get("security") != []]
    for method, route in guarded:
        if (
            ann.request(
                method, route.format(id=graph, name="ann") + "?node=0" * (method == "DELETE"), json={}
            ).status_code
            != 403
        ):
            reached.add(f"{method} {route.removeprefix('/graphs/{id}')}")
        if "{id}" in route:
            ann.refused(403, f"{method} {route.format(id=other, name='ann')}", json={})
    assert reached == {
        "POST /next",
        "GET /labels",
        "GET /labels/download",
        "POST /labels",
        "DELETE /labels",
        "DELETE /leases",
        "GET /classes",
        "GET /answers",
        "GET /nodes",
        "GET /me",
    }
    assert ann.ok("GET /me") == api.ok("GET /me") | {
        "graph_id": graph,
        "graph_name": "graph",
        "annotator": "ann",
    }

    ann.ok(f"POST /graphs/{graph}/next", json={})
    api.ok(f"DELETE /invitations/{invitation['id']}")
    assert api.ok(f"GET /graphs/{graph}/queue")["leases"] == api.items(f"/graphs/{graph}/invitations") == []
    for method, route in guarded:
        assert "revoked" in ann.refused(401, f"{method} {route.format(id=graph, name='ann')}")


def test_a_token_casts_only_its_own_ordinary_votes_and_is_never_stored(api, server):
    graph, key = api.upload(path(5)), {"headers": {"Idempotency-Key": "invite"}}
    invitation, ann = invite(api, graph, **key)
    assert invite(api, graph, **key)[0] == invitation | {"token": None}
    assert not any(
        invitation["token"].encode() in file.read_bytes()
        for file in server.data.glob("*.db*")
        if file.is_file()
    )
    api.label(graph, {0: "a"}, annotator="bo")
    api.label(graph, {1: "a"}, annotator="ann", final=True)
    labels = f"/graphs/{graph}/labels"
    for more in ({"annotator": "bo"}, {"final": True}, {"source": "model"}, {"holdout": True}):
        ann.refused(403, f"POST {labels}", json={"labels": [{"node": 0, "label": "b", **more}]})
    ann.refused(403, f"POST {labels}", files={"file": "node,label,annotator\n0,b,bo\n"})
    ann.refused(403, f"POST /graphs/{graph}/next", json={"annotator": "bo"})
    ann.refused(403, f"DELETE {labels}?node=0&annotator=bo")
    ann.label(graph, {1: "b"})
    ann.ok(f"DELETE {labels}?node=1")
    ann.refused(404, f"DELETE {labels}?node=1")
    api.ok(f"PUT /graphs/{graph}/queue", json={"overlap": 1})
    assert "0" in nodes(ask(ann, graph, "ann", 5))
    assert ann.label(graph, {0: "b"}).items() >= {"added": 1, "changes": []}.items()
    assert {row["annotator"] for row in csv_rows(ann.ok(f"GET {labels}/download"))} == {"ann"}
    ann.ok(f"DELETE {labels}?node=0")
    assert [[vote["annotator"] for vote in one["votes"]] for one in api.items(labels)] == [["bo"], ["ann"]]
    [node] = ann.ok(f"GET /graphs/{graph}/nodes?node=1")["items"]
    assert [one["id"] for one in node["neighbours"]] == ["0", "2"]


def test_the_queue_finds_a_class_and_reviews_wrong_labels(api, project):
    graph, truth = project
    api.label(
        graph, {node: truth[node] for node in map(str, range(0, 180, 3))} | {"3": "other"}, annotator="ann"
    )
    assert "needs `class`" in api.refused(422, f"PUT /graphs/{graph}/queue", json={"strategy": "find"})
    settings = api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "find", "class": "bug"})
    assert [truth[node] for node in nodes(ask(api, graph, "bo", 10))].count("bug") >= 7
    assert api.ok(f"PUT /graphs/{graph}/queue", json=settings | {"review": 1})["class"] == "bug"
    assert [(item["node"], item["reason"]) for item in ask(api, graph, "cy")] == [("3", "review")]
    assert api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "cover"})["class"] is None


def test_on_request_label_studios_scores_are_the_queues_order(api):
    graph = api.upload(path(30))
    audit = api.ok("POST /recommend", json={"graph_id": graph, "k": 2, "strategy": "random", "audit": True})
    tasks = api.ok(f"GET /recommendations/{audit['id']}?format=label-studio&score=order")
    assert [(task["predictions"][0]["score"], task["predictions"][0]["result"]) for task in tasks] == [
        (0.5, []),
        (1, []),
    ]
    api.ok(f"PUT /graphs/{graph}/queue", json={"label_studio_score": "order"})
    order = nodes(ask(api, graph, "ann", 30))
    asked = {"tasks": [{"data": {"node_id": node}} for node in order[1:]]}
    scores = [
        one["score"] for one in api.ok(f"POST /graphs/{graph}/label-studio/predict", json=asked)["results"]
    ]
    assert scores == sorted({*scores})


def test_held_items_can_be_given_back(api):
    graph = api.upload(path(6))
    _, ann = invite(api, graph)
    held = {name: nodes(ask(api, graph, name, 2)) for name in ("ann", "bo", "cy")}

    def holders():
        return {one["annotator"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]}

    ann.refused(403, f"DELETE /graphs/{graph}/leases?annotator=bo")
    ann.ok(f"DELETE /graphs/{graph}/leases")
    assert holders() == {"bo", "cy"} and {*nodes(ask(api, graph, "di", 6))} == {*held["ann"]}
    api.ok(f"DELETE /graphs/{graph}/leases?annotator=bo")
    assert holders() == {"cy", "di"}
    api.ok(f"DELETE /graphs/{graph}/leases")
    assert holders() == set()


def test_a_person_lists_their_own_answers_latest_first_and_nobody_elses(any_api):
    table = "id,text,label\n" + "".join(f"{v},note {v},secret\n" for v in range(5))
    graph = any_api.ok("POST /graphs", files={"nodes": table}, data={"text_column": "text"})["id"]
    ann, answers = invite(any_api, graph)[1], f"/graphs/{graph}/answers"
    for node, label in ((3, "a"), (1, "a"), (2, "a"), (1, "b")):
        any_api.label(graph, {node: label}, annotator="ann")
    any_api.label(graph, {0: None}, annotator="ann", status="skipped")
    any_api.label(graph, {4: "a"}, annotator="ann", final=True)
    any_api.label(graph, {3: "c", 4: "c"}, annotator="bo")
    own = ann.items(answers, limit=3)
    assert [(one["node"], one["label"]) for one in own] == [("0", None), ("1", "b"), ("2", "a"), ("3", "a")]
    assert own[1]["data"] == {"text": "note 1"} and own == any_api.items(answers, annotator="ann")
    assert [ann.ok(f"GET {answers}?limit=1{more}")["total"] for more in ("", "&status=skipped")] == [4, 1]
    ann.refused(403, f"GET {answers}?annotator=bo")
    assert "`annotator`" in any_api.refused(422, f"GET {answers}")

    assert ann.ok("GET /me").items() >= {"text_column": "text", "linked_by_likeness": True}.items()
    assert not any("status" in one for one in ann.items(f"/graphs/{graph}/nodes", with_labels=True))
    found = any_api.items(f"/graphs/{graph}/nodes", with_labels=True, q="note")
    assert [one["status"] for one in found] == ["skipped", "labelled", "labelled", "conflict", "labelled"]
    assert [one["labelled"] for one in any_api.items("/graphs")] == [3]
