import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import labelcover
from labelcover.selection.registry import STRATEGIES
from tests.samples import ASYNC, communities, csv_rows, edge_file, path, power_law_edges, slow_request

PLAIN = [name for name, one in STRATEGIES.items() if not (one.needs_class or one.revisits)]


def test_an_answer_is_stored_and_exported(any_api):
    files = {"file": ("e.csv", edge_file(path(5))), "nodes": ("n.csv", "id,text,label\n2,middle,x\n9,far,\n")}
    graph = any_api.ok("POST /graphs", files=files)["id"]
    answer = any_api.ok("POST /recommend", json={"graph_id": graph, "k": 2})
    assert answer["nodes"] == [{"id": "2", "gain": 5, "covered": 5}, {"id": "9", "gain": 1, "covered": 6}]
    figures = {"covered": 6, "total": 6, "coverage": 1, "bound": 6, "optimal": True, "exact": True}
    assert answer.items() >= (figures | {"status": "succeeded", "stopped": "budget", "warnings": []}).items()
    assert [any_api.ok(f"GET /recommendations/{answer['id']}")] == [answer]
    assert any_api.items("/recommendations", graph_id=graph) == [answer]
    row = {"rank": "1", "id": "2", "gain": "5", "covered": "5", "text": "middle", "data_label": "x"}
    assert csv_rows(any_api.ok(f"GET /recommendations/{answer['id']}?format=csv"))[0] == row


def test_a_stored_graph_inline_edges_and_a_file_give_the_same_picks(api):
    edges = power_law_edges(200) + path(200)
    lists = {
        "labelled": [3],
        "exclude": ["5", 8],
        "candidates": list(range(150)),
        "targets": list(range(50, 200)),
    }
    fields = {"k": 6, "r": 1, "seed": 4}
    inline = api.ok("POST /recommend", json={"edges": edges, **fields, **lists})
    form = fields | lists | {"targets": json.dumps(lists["targets"])}
    sent = api.ok("POST /recommend", files={"file": ("e.csv", edge_file(edges[::-1]))}, data=form)
    assert (inline["id"], api.items("/graphs"), api.items("/recommendations")) == (None, [], [])
    stored = api.ok("POST /recommend", json={"graph_id": api.upload(edges), **fields, **lists})
    assert inline["nodes"] == sent["nodes"] == stored["nodes"]
    assert stored["total"] == 150


@pytest.mark.parametrize("strategy", PLAIN)
def test_every_strategy_is_offered_and_gives_its_own_picks(api, strategy):
    edges = power_law_edges(80)
    assert strategy in [one["name"] for one in api.ok("GET /methods")["strategies"]]
    picks = api.picks(api.upload(edges), k=40, strategy=strategy, seed=3)
    alike = [name for name in PLAIN if labelcover.recommend(edges, 40, strategy=name, seed=3).ids == picks]
    assert alike == [strategy]


@pytest.mark.parametrize(
    ("fields", "count", "covered", "stopped"),
    [
        ({"k": 100}, 9, 9, "exhausted"),
        ({"k": 3, "r": 0}, 3, 3, "budget"),
        ({"g": 1, "r": 1000}, 3, 9, "target"),
        ({"g": 1, "r": 0}, 9, 9, "target"),
        ({"g": 0.9, "candidates": [0, 1]}, 1, 4, "exhausted"),
        ({"g": 0.5, "labelled": [2]}, 0, 5, "target"),
        ({"k": 1, "candidates": []}, 0, 0, "exhausted"),
        ({"k": 1.0, "g": None}, 1, 5, "budget"),
    ],
)
def test_edge_cases(api, fields, count, covered, stopped):
    answer = api.ok("POST /recommend", json={"edges": [*path(6), ["x", "y"]], "nodes": ["loner"], **fields})
    assert (len(answer["nodes"]), answer["covered"], answer["stopped"]) == (count, covered, stopped)
    assert bool(answer["warnings"]) == (stopped == "exhausted")


@pytest.mark.parametrize(
    ("fields", "mention"),
    [
        ({}, "neither"),
        ({"k": 1, "g": 0.5}, "both"),
        ({"g": 90}, "For 90%, give 0.9"),
        ({"g": 0}, "above 0"),
        ({"k": 0}, "`k` must be from 1"),
        ({"k": 2.7}, "whole number, not 2.7"),
        ({"k": "3"}, "whole number"),
        ({"k": True}, "whole number"),
        ({"k": 1, "r": -1}, "`r`"),
        ({"k": 1, "labeled": [1]}, "Did you mean `labelled`?"),
        ({"k": 1, "exclude": ["007"]}, "`exclude` names nodes that the graph does not have: '007'"),
        ({"k": 1, "targets": "0"}, "`targets` must be a list"),
        ({"k": 1, "targets": []}, "`targets` is empty"),
        ({"k": 1, "labelled": [None]}, "node ids"),
        ({"k": 1, "strategy": "best"}, "must be one of cover"),
        ({"g": 1, "strategy": "random"}, "`cover` only"),
        ({"k": 1, "time_limit": 5}, "`optimize`"),
        ({"k": 1, "optimize": True, "time_limit": 9000}, "Prefer: respond-async"),
        ({"k": 1, "audit": True}, "random"),
        ({"k": 1, "reserve": 60}, "stored graph"),
        ({"k": 1, "graph_id": "x"}, "exactly one graph"),
    ],
)
def test_a_bad_request_names_its_cause(api, fields, mention):
    assert mention in api.refused(422, "POST /recommend", json={"edges": path(9), **fields})


@pytest.mark.parametrize(
    ("body", "content_type", "status", "mention"),
    [
        ('{"k": 1}', "application/x-www-form-urlencoded", 415, "Content-Type: application/json"),
        ('{"k": 1}', None, 415, "missing"),
        ('{"k": 1,}', "application/json", 422, "column 9"),
        ('{"k": 1, "k": 2}', "application/json", 400, "'k' is given 2 times"),
        ('{"g": NaN}', "application/json", 422, "a number"),
        ("[1]", "application/json", 422, "object"),
        (b"\xff", "application/json", 400, "UTF-8"),
        ("[" * 100_000, "application/json", 413, "LABELCOVER_MAX_NESTING"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_names_its_cause(api, body, content_type, status, mention):
    assert mention in api.refused(
        status, "POST /recommend", data=body, headers={"Content-Type": content_type}
    )


def test_exported_ids_are_text_in_a_spreadsheet_and_come_back_the_same(api):
    ids = ["=1+1", "-5", "-x", "@a", "+1", "'=b", "007", " padded ", 'a,"b"', "#c"]
    answer = api.ok("POST /recommend", json={"graph_id": api.upload([], ids), "g": 1})
    exported = api.ok(f"GET /recommendations/{answer['id']}?format=csv")
    assert {row["id"] for row in csv_rows(exported) if row["id"][0] in "=+-@"} == {"-5"}
    again = api.ok("POST /graphs", files={"nodes": ("picks.csv", exported)})
    assert {node["id"] for node in api.items(f"/graphs/{again['id']}/nodes")} == set(ids)


def test_callers_who_reserve_at_once_get_different_nodes(any_api):
    graph = any_api.upload(power_law_edges(300))
    with ThreadPoolExecutor(8) as pool:
        batches = list(pool.map(lambda _: any_api.picks(graph, k=5, reserve=600), range(8)))
    assert len({node for batch in batches for node in batch}) == 40


def test_reserved_picks_steer_others_away_but_cover_nothing(api):
    graph = api.upload([*path(7), ["x", "y"]])
    assert api.picks(graph, k=1, r=3, reserve=600) == ["3"]
    answer = api.ok("POST /recommend", json={"graph_id": graph, "k": 1, "r": 3})
    assert (answer["nodes"][0]["id"] in "xy", answer["covered"]) == (True, 2)


def test_a_reservation_ends_when_it_is_freed_or_expires(any_api):
    graph = any_api.upload(path(5))
    held = any_api.ok("POST /recommend", json={"graph_id": graph, "k": 1, "reserve": 600})
    assert any_api.picks(graph, k=1) != ["2"]
    any_api.ok(f"DELETE /recommendations/{held['id']}/reservation")
    assert any_api.picks(graph, k=1, reserve=0.2) == ["2"]
    time.sleep(0.25)
    assert any_api.picks(graph, k=1) == ["2"]


@pytest.mark.parametrize("stored", [True, False])
def test_an_asynchronous_answer_is_the_same(any_api, stored):
    edges = power_law_edges(300)
    body = {"g": 0.9, **({"graph_id": any_api.upload(edges)} if stored else {"edges": edges})}
    response = any_api.post("/recommend", json=body, headers=ASYNC)
    assert (response.status_code, response.json()["status"], response.json()["nodes"]) == (202, "queued", [])
    done = any_api.wait(response.headers["Location"])
    assert (done["status"], done["progress"], done["error"]) == ("succeeded", 1, None)
    assert done["nodes"] == any_api.ok("POST /recommend", json=body)["nodes"]
    assert "already succeeded" in any_api.refused(409, f"POST /recommendations/{done['id']}/cancel")
    assert "'x'" in any_api.refused(422, "POST /recommend", json=body | {"exclude": ["x"]}, headers=ASYNC)


def test_an_asynchronous_answer_says_how_its_file_was_read(api):
    options = {"files": {"file": ("e.csv", "x,y\na,b\nc,d\n")}, "data": {"k": 1}}
    now = api.ok("POST /recommend", **options)
    later = api.wait(api.post("/recommend", headers=ASYNC, **options).headers["Location"])
    assert "header" in now["warnings"][0]
    assert (later["warnings"], later["read_as"]) == (now["warnings"], now["read_as"])


def test_a_cancelled_job_stays_cancelled(served_api):
    place = served_api.post("/recommend", json=slow_request(served_api), headers=ASYNC).headers["Location"]
    served_api.wait(place, ["running"])
    assert "running" in served_api.refused(409, f"GET {place}?format=csv")
    assert served_api.ok(f"POST {place}/cancel")["status"] == "cancelled"
    assert served_api.ok(f"POST {place}/cancel")["nodes"] == []


@pytest.mark.parametrize("n", [40, 4000])
def test_the_layout_shows_each_pick_with_its_ball(api, n):
    answer = api.ok("POST /recommend", json={"graph_id": api.upload(power_law_edges(n)), "k": 3, "r": 1})
    drawing = api.ok(f"GET /recommendations/{answer['id']}/layout")
    nodes = drawing["nodes"]
    assert drawing["sampled"] == (n > 1500) == (len(nodes) < n / 2)
    assert {node["rank"]: node["id"] for node in nodes if node["hops"] == 0} == {
        rank: pick["id"] for rank, pick in enumerate(answer["nodes"], 1)
    }
    linked = {(nodes[a]["id"], nodes[b]["id"]) for edge in drawing["edges"] for a, b in (edge, edge[::-1])}
    for node in nodes:
        assert node["hops"] != 1 or (node["id"], answer["nodes"][node["rank"] - 1]["id"]) in linked


def test_find_and_review_give_reasons(api):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in list(truth)[::6]} | {"1": "other"})
    ask = {"graph_id": graph, "k": 3}
    found = api.ok("POST /recommend", json={**ask, "strategy": "find", "class": "bug"})["nodes"]
    assert [(truth[pick["id"]], "'bug'" in pick["reason"]) for pick in found] == [("bug", True)] * 3
    doubted = api.ok("POST /recommend", json={**ask, "strategy": "review", "reserve": 60})
    assert doubted["nodes"][0]["id"] == "1" and "'billing'" in doubted["nodes"][0]["reason"]
    assert api.ok(f"GET /recommendations/{doubted['id']}")["nodes"] == doubted["nodes"]
    assert "needs `class`" in api.refused(422, "POST /recommend", json={**ask, "strategy": "find"})


def test_an_answer_says_what_was_asked_and_its_sheet_can_be_filled_in(api):
    graph = api.ok("POST /graphs", files=communities()[0])["id"]
    asked = [{}, {"optimize": True, "time_limit": 0.1}, {"strategy": "find", "class": "bug"}]
    made = [api.ok("POST /recommend", json={"graph_id": graph, "k": 2, **one}) for one in asked]
    assert [(one.get("optimize"), one.get("class")) for one in made] == [
        (None, None),
        (True, None),
        (None, "bug"),
    ]

    plain, blank = (
        api.ok(f"GET /recommendations/{made[0]['id']}?format=csv{more}").splitlines()
        for more in ("", "&fill_in=true")
    )
    assert blank == [f"{plain[0]},label", *(f"{line}," for line in plain[1:])]
    filled = "\n".join([blank[0], f"{blank[1]}bug", blank[2]])
    assert api.ok(f"POST /graphs/{graph}/labels", files={"file": filled})["added"] == 1
