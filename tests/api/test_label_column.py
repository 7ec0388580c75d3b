"""A sheet's own labels come in with it."""

import io

import networkx as nx
import pandas as pd
import pytest

from tests.samples import ASYNC

SHEET = "text,topic\nlate parcel,post\ncard fee,bank\nlost parcel,\nlost card,N/A\n"
GIVEN = {"0": {"anonymous": "post"}, "1": {"anonymous": "bank"}}


def upload(api, nodes=SHEET, **fields):
    fields = {"text_column": "text", "label_column": "topic", **fields}
    return api.ok("POST /graphs", files={"nodes": nodes}, data=fields)


def patch(api, graph, nodes, **fields):
    return api.ok(f"PATCH /graphs/{graph['id']}", files={"nodes": nodes}, data=fields)


def votes(api, graph, source=None):
    found = {}
    for row in api.items(f"/graphs/{graph['id']}/labels"):
        for vote in row["votes"]:
            if vote.get("source") == source:
                found.setdefault(row["node"], {})[vote["annotator"]] = vote.get("labels", vote["label"])
    return found


def workbook():
    file = io.BytesIO()
    pd.read_csv(io.StringIO(SHEET)).to_excel(file, index=False)
    return file.getvalue()


@pytest.mark.parametrize("nodes", [SHEET, workbook()], ids=["csv", "xlsx"])
def test_one_request_stores_the_items_and_their_votes(any_api, nodes):
    graph = upload(any_api, nodes)
    assert (graph["nodes"], graph["votes"]["added"], votes(any_api, graph)) == (4, 2, GIVEN)
    assert graph["columns"][1].items() >= {"name": "topic", "role": "label", "hidden": True}.items()


def test_a_job_stores_them_too_and_reads_them_as_told(api):
    fields = {"text_column": "text", "label_column": 2, "annotator": "ann", "no_label": "bank", "verbatim": 1}
    sent = api.post("/graphs", files={"nodes": SHEET}, data=fields, headers=ASYNC)
    job = api.wait(sent.headers["Location"])
    assert (job["added"], job["votes"]["added"]) == (4, 2)
    assert votes(api, {"id": job["graph_id"]}) == {"0": {"ann": "post"}, "3": {"ann": "N/A"}}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"label_column": "topic"}, "bad_rows"),
        ({"label_column": "theme"}, "unknown_graph_column"),
        ({"label_column": "text"}, "label_column_has_role"),
        ({"annotator": "ann"}, "votes_without_label_column"),
    ],
)
def test_a_bad_cell_or_field_refuses_the_whole_upload(any_api, fields, code):
    sent = {
        "files": {"nodes": SHEET + "both,\"['post', 'bank']\"\n"},
        "data": {"text_column": "text", **fields},
    }
    assert any_api.problem(422, "POST /graphs", **sent)["code"] == code
    assert any_api.items("/graphs") == []


def test_a_column_that_is_stored_already_becomes_votes_but_not_for_another_text(api):
    nodes = "id,text,topic\na,late parcel,post\nb,card in parcel,\"['post', 'bank']\"\nc,card fee,bank\n"
    graph = upload(api, nodes, label_column=None)
    api.ok(f"PUT /graphs/{graph['id']}/classes", json={"items": [], "multi_label": True})
    patch(api, graph, "id,text\nc,new password\n")
    assert api.ok(f"PATCH /graphs/{graph['id']}", json={"label_column": "topic"})["version"] == 2
    labels = {row["node"]: row["labels"] for row in api.items(f"/graphs/{graph['id']}/labels")}
    assert labels == {"a": ["post"], "b": ["bank", "post"], "c": None}


def test_a_later_sheet_adds_only_what_is_new_in_it(api):
    graph = upload(api)
    api.label(graph["id"], {"0": "delivery"})
    grown = patch(api, graph, SHEET.replace("lost parcel,", "lost parcel,post") + "new card,bank\n")
    assert (grown["added"], grown["replaced"], grown["unchanged"]) == (1, 0, 4)
    labels = {node: said["anonymous"] for node, said in votes(api, graph).items()}
    assert labels == {"0": "delivery", "1": "bank", "2": "post", "4": "bank"}


@pytest.mark.parametrize("first", ["anonymous", "ann"])
def test_a_later_sheet_replaces_only_the_votes_of_the_person_it_names(api, first):
    graph, later = upload(api, annotator=first), "text,topic\nlate parcel,bank\nnew card,\n"
    assert "`annotator`" in api.refused(409, f"PATCH /graphs/{graph['id']}", files={"nodes": later})
    assert api.ok(f"GET /graphs/{graph['id']}")["nodes"] == 4
    patch(api, graph, later, annotator="bo")
    assert votes(api, graph)["0"] == {first: "post", "bo": "bank"}
    patch(api, graph, later, annotator=first)
    assert votes(api, graph)["0"] == {first: "bank", "bo": "bank"}


@pytest.mark.parametrize("field", ["source", "vote_source"])
def test_a_models_column_stays_a_models(api, field):
    graph = upload(api, annotator="tagger", **{field: "model"})
    patch(api, graph, "text,topic\nnew card,bank\n")
    assert (votes(api, graph), list(votes(api, graph, "model"))) == ({}, ["0", "1", "4"])


def test_a_downloads_predictions_are_no_votes_and_its_votes_count_once(api):
    download = "node,label,source,confidence,text\n0,post,vote,,late parcel\n1,bank,predicted,0.9,card fee\n"
    download += "2,post,accepted,0.99,lost parcel\n3,bank,,,lost card\n"
    graph = upload(api, download, label_column="label", annotator="ann")
    assert votes(api, graph) == {"0": {"ann": "post"}, "3": {"ann": "bank"}}
    assert [column["name"] for column in graph["columns"]] == ["node", "text"]
    assert patch(api, graph, download, label_column="label")["votes"]["added"] == 0
    without_ids = pd.read_csv(io.StringIO(download)).drop(columns="node").to_csv(index=False)
    assert list(votes(api, upload(api, without_ids, label_column="label"))) == ["0", "3"]


def test_a_runs_predictions_are_no_votes(api):
    predictions = "node,label,confidence,hops,text\n0,post,0.9,1,late parcel\n1,bank,0.8,2,card fee\n"
    assert upload(api, predictions, label_column="label")["votes"]["added"] == 0
    own = "text,label,confidence\nlate parcel,post,high\n"
    assert upload(api, own, label_column="label")["votes"]["added"] == 1


def test_the_column_may_be_among_features_or_a_graphs_attributes(api):
    table = "id,x,y,kind\na,0.5,1,1\nb,2,0.5,2\nc,1,3,\n"
    graph = api.ok("POST /graphs", files={"features": table}, data={"label_column": "kind"})
    grown = api.ok(f"PATCH /graphs/{graph['id']}", files={"features": "id,x,y,kind\nd,1,1,2\n"})
    assert (graph["features"], grown["features"], list(votes(api, graph))) == (2, 2, ["a", "b", "d"])
    network = nx.path_graph("abc")
    nx.set_node_attributes(network, {"a": 7}, "kind")
    file = "".join(nx.generate_graphml(network))
    graph = api.ok("POST /graphs", files={"file": file}, data={"label_column": "kind"})
    assert votes(api, graph) == {"a": {"anonymous": "7"}}


def test_a_later_sheet_spells_its_labels_as_the_classes_in_use(api):
    graph = upload(api)
    patch(api, graph, "text,topic\nnew parcel,Post \n")
    assert votes(api, graph) == GIVEN | {"4": {"anonymous": "post"}}
