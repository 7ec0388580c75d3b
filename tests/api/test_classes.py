"""The class list, merges, several classes for a node, and kinds of vote."""

import json
from xml.etree import ElementTree

import pytest

from tests.samples import csv_rows, path


@pytest.fixture
def at(api):
    return f"/graphs/{api.upload(path(12))}"


def listing(*names):
    return [{"name": name} for name in names]


def vote(api, at, *rows, **more):
    return api.ok(f"POST {at}/labels", json={"labels": list(rows), **more})


def labels(api, at, field="label"):
    return {one["node"]: one[field] for one in api.items(f"{at}/labels")}


def test_the_list_keeps_what_is_not_sent_and_what_get_gives_can_be_put(api, at):
    vote(api, at, {"node": 0, "label": "bug"}, {"node": 1, "label": "bug"})
    assert api.ok(f"GET {at}/classes")["items"] == [
        {"name": "bug", "description": "", "count": 2, "listed": False}
    ]
    api.ok(
        f"PUT {at}/classes",
        json={"items": [{"name": "Billing", "description": "Money"}], "guidelines": "Read."},
    )
    got = api.ok(f"PUT {at}/classes", json={"closed": True})
    assert ([one["name"] for one in got["items"]], got["guidelines"]) == (["Billing", "bug"], "Read.")
    assert "'bug' have votes" in got["warnings"][0]
    assert api.ok(f"PUT {at}/classes", json=got)["warnings"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"items": listing("a", "a")}, "more than once"),
        ({"items": ["a"]}, "must be an object"),
        ({"items": listing(" ")}, "must be a name"),
        ({"closed": True}, "no classes"),
    ],
)
def test_a_bad_list_is_refused(api, at, body, cause):
    assert cause in api.refused(422, f"PUT {at}/classes", json=body)


def test_a_name_close_to_a_listed_class_gets_it_suggested(api, at):
    api.ok(f"PUT {at}/classes", json={"items": listing("Billing", "Bug", "n/a")})
    assert "Did you mean 'Billing'?" in vote(api, at, {"node": 0, "label": "Biling"})["warnings"][0]
    api.ok(f"PUT {at}/classes", json={"closed": True})
    sheet = {"file": "node,label\n1,n/a\n2,Biling\n"}
    assert (
        "line 3: 'Biling' is not on the class list, which is closed. Did you mean 'Billing'?"
        in api.refused(422, f"POST {at}/labels", files=sheet)
    )
    assert api.ok(f"POST {at}/labels?partial=true", files=sheet)["added"] == 1


def test_votes_conflicts_late_votes_and_old_exports_follow_a_merge(any_api):
    api, at = any_api, f"/graphs/{any_api.upload(path(12))}"
    api.ok(f"PUT {at}/classes", json={"items": listing("pay", "bug", "fee"), "closed": True})
    vote(api, at, {"node": 0, "label": "pay"}, {"node": 1, "label": "fee"}, annotator="ann")
    vote(api, at, {"node": 0, "label": "fee"}, annotator="bo")
    export = api.ok(f"GET {at}/labels?format=csv")
    assert "Did you mean 'pay'" in api.refused(
        422, f"POST {at}/classes/merge", json={"from": ["payy"], "to": "x"}
    )
    merged = api.ok(f"POST {at}/classes/merge", json={"from": ["pay", "fee"], "to": "billing"})
    assert ([(one["name"], one["count"]) for one in merged["items"]], merged["changed"]) == (
        [("billing", 2), ("bug", 0)],
        3,
    )
    assert api.ok(f"POST {at}/labels", files={"file": export})["unchanged"] == 3

    api.ok(f"POST {at}/classes/merge", json={"from": ["billing"], "to": "pay"})
    vote(api, at, {"node": 2, "label": "fee"}, {"node": 3, "label": "billing"})
    assert labels(api, at) == dict.fromkeys("0123", "pay")
    story = [
        (one["action"], one["previous"], one["label"])
        for one in api.items(f"{at}/labels/history", node=1, limit=2)
    ]
    assert story == [("vote", None, "fee"), ("merge", "fee", "billing"), ("merge", "billing", "pay")]


def test_label_studios_config_comes_from_the_list_and_names_stay_text(api, at):
    names = ['<b> & "c"', "over $100"]
    api.refused(409, f"GET {at}/label-studio/config")
    api.ok(
        f"PUT {at}/classes", json={"items": listing(*names), "guidelines": "Mind $text", "multi_label": True}
    )
    config = api.ok(f"GET {at}/label-studio/config")
    view = ElementTree.fromstring(config)
    assert [one.get("alias") or one.get("value") for one in view.iter("Choice")] == names
    assert (view.find("Choices").get("choice"), config.count("$text")) == ("multiple", 1)


def test_rulings_guesses_dry_runs_and_the_history(api, at):
    vote(api, at, {"node": 0, "label": "a"}, {"node": 1, "label": "a"})
    votes = [{"node": 2, "label": "c"}, {"node": 0, "label": "b"}, {"node": 1, "label": "a"}]
    dry = api.ok(f"POST {at}/labels?dry_run=true", json={"labels": votes})
    assert dry["changes"] == [
        {"node": "0", "previous": "a", "label": "b", "status": "labelled"},
        {"node": "2", "previous": None, "label": "c", "status": "labelled"},
    ]
    assert (labels(api, at), len(api.items(f"{at}/labels/history"))) == ({"0": "a", "1": "a"}, 2)
    assert vote(api, at, *votes) == dry | {"dry_run": False}
    vote(api, at, {"node": 0, "label": "a", "source": "model", "confidence": 0.25})

    vote(api, at, {"node": 0, "label": "b"}, annotator="bo")
    vote(api, at, {"node": 0, "label": "=c", "final": True}, annotator="lead")
    export = api.ok(f"GET {at}/labels?format=csv")
    assert export.lstrip("\ufeff").startswith("node,label,annotator,status,holdout,vote_final,vote_source,")
    copy = f"/graphs/{api.upload(path(12))}"
    api.ok(f"POST {copy}/labels", files={"file": export})
    assert api.items(f"{copy}/labels") == api.items(f"{at}/labels") and labels(api, copy)["0"] == "=c"

    vote(api, at, {"node": 0, "label": "d"}, annotator="bo")
    api.ok(f"DELETE {at}/labels?annotator=lead")
    rows = csv_rows(api.ok(f"GET {at}/labels/history?node=0&format=csv"))[-2:]
    assert [(row["annotator"], row["action"], row["previous"]) for row in rows] == [
        ("bo", "correction", "b"),
        ("lead", "retraction", "'=c"),
    ]


def annotation(id, person, choices, **more):
    result = [{"type": "choices", "from_name": "label", "value": {"choices": choices}}] * bool(choices)
    return {"id": id, "completed_by": person, "result": result, **more}


def export(*annotations):
    return {"file": json.dumps([{"id": 1, "data": {"node_id": "0"}, "annotations": annotations}])}


def test_label_studios_ground_truth_is_a_final_vote(api, at):
    others = annotation(1, 1, ["a"]), annotation(2, 2, ["a"])
    for is_truth, label in ((True, "b"), (False, "a")):
        api.ok(f"POST {at}/labels", files=export(*others, annotation(3, 3, ["b"], ground_truth=is_truth)))
        assert labels(api, at) == {"0": label}


def test_weighted_consensus_follows_new_votes_and_can_be_switched_off(api):
    at = f"/graphs/{api.upload(path(61))}"
    api.ok(f"PUT {at}/classes", json={"consensus": "weighted"})
    vote(
        api,
        at,
        {"node": 60, "label": "a", "annotator": "good"},
        {"node": 60, "label": "b", "annotator": "poor"},
    )
    assert labels(api, at)["60"] is None
    for person, period in (("good", 3), ("fine", 3), ("poor", 2)):
        vote(api, at, *({"node": v, "label": "abc"[v % period]} for v in range(60)), annotator=person)
    assert labels(api, at)["60"] == "a"
    team = api.ok(f"GET {at}/annotators")
    assert (team["items"][-1]["name"], team["items"][-1]["votes"], 0 < team["alpha"] < 1) == (
        "poor",
        61,
        True,
    )
    api.ok(f"PUT {at}/classes", json={"consensus": "majority"})
    assert [one["node"] for one in api.items(f"{at}/labels", status="conflict")] == ["60"]


@pytest.mark.parametrize(
    "text",
    [
        "node,labels\n0,a|b c\n1,[]\n2,a\n3,\n",
        'node,label\n0,"b c, a"\n1,[]\n2,a\n',
        "id,label\n0,\"['a', 'b c']\"\n1,[]\n2,['a']\n",
        "id,a,b c\n0,1,1\n1,0,0\n2,x,\n3,,\n",
        "id;a;b c\n0;1,0;1e0\n1;0.00;0\n2;TRUE;FALSE\n3;NA;NA\n",
        '{"id": 0, "label": ["a", "b c"]}\n{"id": 1, "label": []}\n{"id": 2, "label": ["a"]}\n',
        '[{"node": 0, "labels": ["a", "b c"]}, {"node": 1, "labels": []}, {"node": 2, "label": "a"}]',
    ],
)
def test_files_with_several_classes(api, at, text):
    api.ok(f"PUT {at}/classes", json={"multi_label": True})
    api.ok(f"POST {at}/labels", files={"file": text})
    assert labels(api, at, "labels") == {"0": ["a", "b c"], "1": [], "2": ["a"]}
    assert (
        api.ok(f"POST {at}/labels", files={"file": api.ok(f"GET {at}/labels?format=csv")})["unchanged"] == 3
    )


def test_a_slip_in_the_column_of_a_class_is_refused_and_not_taken_for_no_tick(api, at):
    api.ok(f"PUT {at}/classes", json={"multi_label": True})
    files = {"file": "id,a,b\n0,1,1\n1,0,#N/A\n2,1,0\n3,0,1\n"}
    assert "line 3: 'b' is taken for a class" in api.refused(422, f"POST {at}/labels", files=files)


def test_switching_multi_label_loses_no_vote(api, at):
    vote(api, at, {"node": 5, "label": "a"})
    assert "`multi_label`" in api.refused(
        422, f"POST {at}/labels", json={"labels": [{"node": 1, "labels": ["a"]}]}
    )
    api.ok(f"PUT {at}/classes", json={"multi_label": True})
    api.ok(
        f"POST {at}/labels",
        files=export(annotation(1, 1, ["a", "b"]), annotation(2, 2, []), annotation(3, 3, ["b"])),
    )
    assert labels(api, at, "labels") == {"0": ["b"], "5": ["a"]}
    assert "lose 2 votes" in api.refused(409, f"PUT {at}/classes", json={"multi_label": False})
    api.ok(f"POST {at}/classes/merge", json={"from": ["a"], "to": "b"})
    api.ok(f"DELETE {at}/labels?annotator=2")
    api.ok(f"PUT {at}/classes", json={"multi_label": False})
    assert labels(api, at) == {"0": "b", "5": "b"}


@pytest.mark.parametrize(
    ("item", "code", "field"),
    [
        (None, "field_required", "items[0]"),
        ("spam", "field_not_object", "items[0]"),
        ({"name": "spam", "colour": "red"}, "field_not_known", "items[0][colour]"),
    ],
)
def test_a_bad_item_of_a_list_is_named_by_its_place(api, item, code, field):
    graph = api.upload([["a", "b"]])
    problem = api.put(f"/graphs/{graph}/classes", json={"items": [item]}).json()
    values = {"field": field} | (
        {"known": ["name", "description", "count", "listed"]} if item == "spam" else {}
    )
    assert (problem["status"], problem["code"], problem["values"]) == (422, code, values)
    assert ("with the fields name, description" in problem["detail"].replace("`", "")) == (item == "spam")
