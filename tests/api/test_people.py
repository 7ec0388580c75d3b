"""Who may see and vote on what, and whose votes replace whose."""

import json
import time

import pytest

from tests.api.test_team import ask, invite, nodes
from tests.harness import until
from tests.samples import csv_rows, edge_file, path


def vote(api, graph, node, label, **fields):
    more = {name: fields.pop(name) for name in ("tab", "source") if name in fields}
    return api.post(
        f"/graphs/{graph}/labels", json={"labels": [{"node": node, "label": label, **fields}], **more}
    )


def labels(api, graph):
    return {one["node"]: one["label"] or one["status"] for one in api.items(f"/graphs/{graph}/labels")}


def holders(api, graph):
    return {one["node"]: one["annotator"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]}


@pytest.fixture
def graph(api):
    id = api.upload(path(30))
    api.ok(f"PUT /graphs/{id}/queue", json={"strategy": "cover"})
    return id


def test_an_invitation_sees_only_its_items_and_their_neighbours_without_hidden_columns(api):
    table = "id,text,email,label\n" + "".join(
        f"{v},note {v},p{v}@example.com,{'ab'[v % 2]}\n" for v in range(30)
    )
    files = {"file": edge_file(path(30)), "nodes": table}
    graph = api.ok("POST /graphs", files=files, data={"hidden_columns": "email"})["id"]
    _, ann = invite(api, graph)
    assert ann.items(f"/graphs/{graph}/nodes") == []
    [item] = ask(ann, graph, "ann")
    at = int(item["node"])
    assert item["data"] == {"text": f"note {at}"} and 1 < at < 28
    assert ann.items(f"/graphs/{graph}/nodes") == [{"id": str(at), "degree": 2, "data": item["data"]}]
    [own], [beside] = (ann.items(f"/graphs/{graph}/nodes", node=v) for v in (at, at + 1))
    assert [one["data"] for one in own["neighbours"]] == [{"text": f"note {v}"} for v in (at - 1, at + 1)]
    assert [one["id"] for one in beside["neighbours"]] == [str(at)]
    for other in (at + 2, "none"):
        assert ann.problem(403, f"GET /graphs/{graph}/nodes?node={other}")["code"] == "node_not_given"
    vote(ann, graph, at, "a").raise_for_status()
    assert ann.items(f"/graphs/{graph}/labels", with_data=True)[0]["data"] == item["data"]
    assert api.items(f"/graphs/{graph}/nodes", node=at)[0]["data"].keys() == {"text", "email", "label"}

    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 2})["id"]
    for_annotators = [
        api.get(f"/recommendations/{picks}?format={form}").text for form in ("label-studio", "csv&fill_in=1")
    ]
    assert not any("@" in text or "data_label" in text for text in for_annotators)


def test_an_invitation_votes_only_on_what_it_was_given_and_starts_few_classes(api, graph):
    _, ann = invite(api, graph)
    [given] = nodes(ask(ann, graph, "ann"))
    every = [{"node": v, "status": "unlabelable"} for v in range(30)]
    assert (
        ann.problem(403, f"POST /graphs/{graph}/labels?partial=true", json={"labels": every})["code"]
        == "node_not_given"
    )
    assert (labels(api, graph), holders(api, graph)) == ({}, {given: "ann"})
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    many = {"labels": [{"node": given, "labels": [f"c{at}" for at in range(11)]}]}
    assert ann.problem(403, f"POST /graphs/{graph}/labels", json=many)["code"] == "too_many_new_classes"
    [reserved] = api.picks(graph, k=1, reserve=60, annotator="ann")
    ann.ok(f"DELETE /graphs/{graph}/leases")
    assert ann.label(graph, {given: "a", reserved: "b"})["added"] == 2


def test_an_invitation_lists_its_own_votes_and_learns_nothing_of_a_colleagues(api, graph):
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "a"}, {"name": "b"}]})
    _, ann = invite(api, graph)
    first, second = sorted(nodes(ask(ann, graph, "ann", 2)))
    ann.label(graph, {first: "a", second: "b"})
    reads = [
        f"GET /graphs/{graph}/{end}"
        for end in ("classes", "labels", "labels?format=csv", "labels?status=conflict", "labels?label=b")
    ]
    before = list(map(ann.ok, reads))
    api.label(graph, dict.fromkeys(range(30), "b"), annotator="bo", holdout=True)
    api.label(graph, {second: "a"}, annotator="ann", final=True)
    assert list(map(ann.ok, reads))[1:] == before[1:]
    assert [one["count"] for one in ann.ok(reads[0])["items"]] == [1, 1]
    assert [(one["node"], one["label"], len(one["votes"])) for one in before[1]["items"]] == [
        (first, "a", 1),
        (second, "b", 1),
    ]
    ann.refused(403, f"GET /graphs/{graph}/labels?annotator=bo")


def test_an_undone_item_stays_its_holders(any_api):
    graph = any_api.upload(path(6))
    _, ann = invite(any_api, graph)
    held = nodes(ask(ann, graph, "ann", 6))
    for node in held:
        ann.label(graph, {node: "a"})
        assert ask(any_api, graph, "bo") == []
        ann.ok(f"DELETE /graphs/{graph}/labels?node={node}")
        assert ask(any_api, graph, "bo") == []
    assert nodes(ask(ann, graph, "ann", 6)) == held


def test_a_skip_that_is_undone_too_late_does_not_take_the_item_from_a_colleague(api):
    graph = api.upload([], ["only"])
    ask(api, graph, "ann")
    api.label(graph, {"only": None}, annotator="ann", status="skipped")
    ask(api, graph, "bo")
    api.ok(f"DELETE /graphs/{graph}/labels?node=only&annotator=ann")
    assert [one["annotator"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]] == ["bo"]


def test_answering_and_asking_renew_a_persons_leases_and_no_one_elses(any_api):
    graph = any_api.upload(path(30))
    any_api.ok(f"PUT /graphs/{graph}/queue", json={"strategy": "cover", "lease": 5})

    def ends():
        return {one["node"]: one["until"] for one in any_api.ok(f"GET /graphs/{graph}/queue")["leases"]}

    (first, second), [other] = nodes(ask(any_api, graph, "ann", 2)), nodes(ask(any_api, graph, "bo"))
    given = ends()
    time.sleep(0.01)
    any_api.label(graph, {first: "a"}, annotator="ann")
    voted = ends()
    assert first not in voted and voted[second] > given[second] and voted[other] == given[other]
    until(lambda: ask(any_api, graph, "bo")[0]["until"] > given[other])
    assert ends()[second] == voted[second]


def test_each_tab_has_its_own_items_and_a_stale_one_changes_nothing(any_api):
    graph = any_api.upload(path(4))
    _, ann = invite(any_api, graph)

    def hold(tab, k):
        return nodes(ann.ok(f"POST /graphs/{graph}/next", json={"k": k, "tab": tab})["items"])

    first, stale = hold("first", 2), hold("stale", 2)
    assert not {*first} & {*stale}
    ann.ok(f"DELETE /graphs/{graph}/leases?tab=stale")
    assert holders(any_api, graph).keys() == {*first}
    assert {*hold("first", 4)} == {*first, *stale}
    vote(ann, graph, stale[0], "fresh", tab="first").raise_for_status()
    late = vote(ann, graph, stale[0], "stale", tab="stale").json()
    assert [row["code"] for row in late["rejected"]] == ["answered_in_another_tab"]
    ann.refused(404, f"DELETE /graphs/{graph}/labels?node={stale[0]}&tab=stale")
    assert labels(any_api, graph) == {stale[0]: "fresh"}
    for label, tab in (("corrected", "first"), ("again", None)):
        assert vote(ann, graph, stale[0], label, tab=tab).json()["changed"] == 1


def test_a_name_has_one_invitation_at_a_time(api, graph):
    at, (_, lost) = f"POST /graphs/{graph}/invitations", invite(api, graph)
    held = ask(lost, graph, "ann")
    assert api.problem(409, at, json={"annotator": "ann"})["code"] == "annotator_already_invited"
    api.refused(422, at, json={"annotator": "anonymous"})
    found = api.service.client(api.ok(at, json={"annotator": "ann", "replace": True})["token"])
    lost.refused(401, "GET /me")
    assert ask(found, graph, "ann") == held


def test_an_unnamed_file_never_replaces_another(api, graph):
    at = f"POST /graphs/{graph}/labels"
    for _ in range(2):
        api.ok(at, files={"file": "node,label\n0,a\n1,a\n"})
    second = {"file": "node,label\n1,b\n2,b\n"}
    assert api.problem(409, at, files=second)["values"] == {"nodes": ["1"]}
    assert labels(api, graph) == {"0": "a", "1": "a"}
    api.ok(at, files=second, data={"annotator": "bo"})
    assert labels(api, graph) == {"0": "a", "1": "conflict", "2": "b"}
    api.ok(at, files=second, data={"annotator": "anonymous"})
    assert labels(api, graph) == {"0": "a", "1": "b", "2": "b"}


def test_the_last_ruling_counts_and_stands_beside_its_authors_vote(any_api):
    graph = any_api.upload(path(3))
    any_api.label(graph, {0: "own"}, annotator="a")
    for lead, label in (("a", "x"), ("b", "y"), ("a", "x")):
        any_api.label(graph, {0: label}, annotator=lead, final=True)
        assert labels(any_api, graph) == {"0": label}
    assert any_api.label(graph, {0: "x"}, annotator="a", final=True)["unchanged"] == 1
    export, copy = {"file": any_api.ok(f"GET /graphs/{graph}/labels?format=csv")}, any_api.upload(path(3))
    assert any_api.ok(f"POST /graphs/{graph}/labels", files=export)["unchanged"] == 3
    any_api.ok(f"POST /graphs/{copy}/labels", files=export)
    assert labels(any_api, graph) == labels(any_api, copy) == {"0": "x"}
    assert any_api.label(graph, {0: "later"}, annotator="a")["warning_codes"][-1]["code"] == "ruling_stands"
    for lead, label in (("a", "y"), ("b", "later")):
        any_api.ok(f"DELETE /graphs/{graph}/labels?annotator={lead}&final=true")
        assert labels(any_api, graph) == {"0": label}


def test_votes_on_doubtful_labels_do_not_count_as_disagreement_and_skippers_are_listed(api):
    graph = api.upload(path(60))
    api.label(graph, {v: "ab"[v // 30] for v in range(60)}, annotator="ann")
    api.label(graph, {v: "ab"[v // 30] for v in range(0, 60, 3)}, annotator="bo")
    api.label(graph, {1: None}, annotator="cy", status="skipped")
    before = api.ok(f"GET /graphs/{graph}/annotators")
    api.label(
        graph, dict.fromkeys(api.picks(graph, k=10, strategy="review", annotator="bo"), "c"), annotator="bo"
    )
    api.ok(f"PUT /graphs/{graph}/queue", json={"review": 1})
    asked = ask(api, graph, "di", 15)
    assert {one["reason"] for one in asked} == {"conflict", "review"}
    api.label(graph, dict.fromkeys(nodes(asked), "d"), annotator="di")
    after = api.ok(f"GET /graphs/{graph}/annotators")
    assert (after["alpha"], after["shared"]) == (before["alpha"], before["shared"]) == (1, 20)
    assert {one["name"]: one["skips"] for one in after["items"]} == {"ann": 0, "bo": 0, "cy": 1, "di": 0}


def test_single_votes_lead_to_weights_by_default(api):
    graph = api.upload(path(41))
    for person in ("good", "fine"):
        api.label(graph, {v: "abc"[v % 3] for v in range(40)}, annotator=person)
    api.label(graph, {40: "a"}, annotator="good")
    for v in reversed(range(41)):
        api.label(graph, {v: "abc"[(v + 1) % 2]}, annotator="poor")
    until(lambda: labels(api, graph)["40"] == "a", 20)


def test_an_edit_of_a_class_list_that_has_changed_is_refused(api, graph):
    at = f"/graphs/{graph}/classes"
    read = api.ok(f"GET {at}")
    for _ in range(2):
        api.ok(f"PUT {at}", json=read | {"guidelines": "The first lead's"})
    assert (
        api.problem(409, f"PUT {at}", json=read | {"items": [{"name": "a"}]})["code"] == "class_list_changed"
    )
    api.label(graph, {0: "b"})
    stored = api.ok(f"PUT {at}", json=api.ok(f"GET {at}") | {"items": [{"name": "a"}]})
    assert (stored["guidelines"], stored["items"][0]["name"]) == ("The first lead's", "a")


def test_guesses_keep_their_confidence_and_keep_no_node_from_people(any_api):
    graph = any_api.upload(path(4))
    at = f"/graphs/{graph}/labels"
    file = {"file": "node;label;vote_confidence\n0;a;0,9\n1;a;75%\n2;b;\n3;b;1\n"}
    assert any_api.problem(422, f"POST {at}", files=file)["rejected"][0]["code"] == "confidence_of_a_person"
    any_api.ok(f"POST {at}", files=file, data={"source": "model", "annotator": "rules"})
    assert set(labels(any_api, graph).values()) == {"guessed"}
    assert [row["vote_confidence"] for row in csv_rows(any_api.ok(f"GET {at}?format=csv"))] == [
        "0.9",
        "0.75",
        "",
        "1.0",
    ]
    assert len(any_api.picks(graph, k=4)) == len(ask(any_api, graph, "ann", 4)) == 4
    any_api.label(graph, {0: "b"}, annotator="ann")
    rows = any_api.items(f"/graphs/{graph}/dataset")
    assert [(row["label"], row["source"]) for row in rows[:2]] == [("b", "vote"), ("a", "predicted")]
    kinds = {one["name"]: one["kind"] for one in any_api.ok(f"GET /graphs/{graph}/annotators")["items"]}
    assert kinds == {"ann": "person", "rules": "model"}
    for name, source in (("rules", "person"), ("ann", "model"), ("anonymous", "model")):
        refused = vote(any_api, graph, 1, "a", annotator=name, source=source).json()
        assert refused["rejected"][0]["code"] == "annotator_of_other_kind"
    any_api.ok(f"DELETE {at}?annotator=rules")
    assert any_api.label(graph, {1: "a"}, annotator="rules")["added"] == 1


def test_an_invited_model_guesses_every_node_but_audits_and_holds_none(api, graph):
    audit = api.picks(graph, k=5, strategy="random", audit=True)
    token = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": "bot", "kind": "model"})["token"]
    bot = api.service.client(token)
    while items := ask(bot, graph, "bot", 10):
        assert holders(api, graph) == {}
        bot.label(graph, dict.fromkeys(nodes(items), "a"), confidence=0.5)
    assert labels(api, graph) == {str(v): "guessed" for v in range(30) if str(v) not in audit}
    assert (
        vote(bot, graph, audit[0], "a").status_code
        == vote(bot, graph, 0, "a", source="person").status_code
        == 403
    )


def test_retracting_a_class_takes_it_from_the_votes_that_have_others_too(any_api):
    graph = any_api.upload([], "abc")
    any_api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    rows = [
        {"node": "a", "labels": ["Fee"]},
        {"node": "b", "labels": ["fee"]},
        {"node": "c", "labels": ["late", "fee"]},
    ]
    any_api.ok(f"POST /graphs/{graph}/labels", json={"labels": rows})
    any_api.ok(f"DELETE /graphs/{graph}/labels?label=fee")
    assert {one["node"]: one["labels"] for one in any_api.items(f"/graphs/{graph}/labels")} == {
        "a": ["Fee"],
        "c": ["late"],
    }


def test_the_queue_suggests_no_class_that_a_closed_list_refuses(api):
    graph = api.upload(path(90))
    api.label(graph, {5: "a", 45: "b", 85: "gone"})

    def suggested(annotator):
        items = ask(api, graph, annotator, 87)
        api.ok(f"DELETE /graphs/{graph}/leases")
        return {item["suggestion"]["label"] for item in items if item["suggestion"]}

    assert suggested("ann") == {"a", "b", "gone"}
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "a"}, {"name": "b"}], "closed": True})
    assert suggested("bo") == {"a", "b"}


@pytest.mark.parametrize("told_by", ["webhook", "export"])
def test_an_old_export_does_not_bring_back_a_deleted_annotation(api, graph, told_by):
    def export(time, *annotations):
        task = {"id": 1, "data": {"node_id": "0"}, "updated_at": time, "annotations": annotations}
        return api.ok(f"POST /graphs/{graph}/labels", files={"file": json.dumps([task])})

    result = [{"type": "choices", "from_name": "label", "value": {"choices": ["a"]}}]
    old = (
        "2026-01-01T00:00:00Z",
        {"id": 7, "completed_by": 1, "result": result, "updated_at": "2026-01-01T00:00:00Z"},
    )
    export(*old)
    assert labels(api, graph) == {"0": "a"}
    if told_by == "export":
        assert export("2026-01-02T00:00:00Z")["removed"] == 1
    else:
        deleted = {"action": "ANNOTATIONS_DELETED", "annotations": [{"id": 7}]}
        api.ok(f"POST /graphs/{graph}/label-studio/webhook", json=deleted)
    assert export(*old)["added"] == 0 and labels(api, graph) == {}
