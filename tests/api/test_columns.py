"""A graph's columns are settled at the upload, remembered by each PATCH, and can be changed."""

import io

import networkx as nx
import pandas as pd
import pytest

import labelcover
from labelcover.project.items.tables import GraphRow
from tests.samples import ASYNC

TICKETS = """id,text,team,minutes,opened,urgent,zip,email,label
t1,my parcel is late,post,3,2031-04-01,true,00100,a@example.org,delivery
t2,I forgot my password,login,4.5,2031-04-02,false,00200,b@example.org,
t3,the parcel never came,post,,2031-04-03,false,00300,c@example.org,delivery
t4,my password is refused,login,12,2031-04-04,TRUE,00400,d@example.org,account
"""
EDGES = "source,target\na,b\nb,c\n"


def upload(api, nodes=TICKETS, **fields):
    return api.ok("POST /graphs", files={"nodes": nodes}, data={"text_column": "text", **fields})


def patch(api, graph, nodes, **fields):
    return api.ok(f"PATCH /graphs/{graph['id']}", files={"nodes": nodes}, data=fields)


def refusal(api, graph, nodes, **fields):
    """The code of a refused PATCH, which must change nothing."""
    before = api.ok(f"GET /graphs/{graph['id']}")
    problem = api.problem(422, f"PATCH /graphs/{graph['id']}", files={"nodes": nodes}, data=fields)
    assert api.ok(f"GET /graphs/{graph['id']}") == before
    return problem["code"]


def change(api, graph, *changes):
    return api.ok(f"PATCH /graphs/{graph['id']}", json={"columns": changes})


def of_columns(graph, field):
    return {column["name"]: column[field] for column in graph["columns"] if column[field]}


def cells(api, graph, column):
    return {node["id"]: node["data"].get(column) for node in api.items(f"/graphs/{graph['id']}/nodes")}


def codes(graph):
    return [warning["code"] for warning in graph["warning_codes"] if warning["code"] != "texts_became_tf_idf"]


def test_an_upload_settles_each_column(any_api):
    graph = upload(any_api, hidden_columns="email, ZIP")
    assert [
        tuple(column[field] for field in ("name", "type", "role", "hidden")) for column in graph["columns"]
    ] == [
        ("id", "text", "id", False),
        ("text", "text", "text", False),
        ("team", "category", None, False),
        ("minutes", "number", None, False),
        ("opened", "date", None, False),
        ("urgent", "boolean", None, False),
        ("zip", "text", None, True),
        ("email", "text", None, True),
        ("label", "text", "label", True),
    ]
    assert codes(graph) == ["label_column_hidden"]
    assert any_api.items(f"/graphs/{graph['id']}/labels") == []
    assert any_api.ok(f"GET /graphs/{graph['id']}") == graph
    assert cells(any_api, graph, "email")["t1"] == "a@example.org"
    with any_api.store.session() as session:
        assert session.get(GraphRow, graph["id"]).recipe.hidden == {"zip", "email", "label"}


@pytest.mark.parametrize(
    ("table", "hidden"),
    [
        ("id,Gold Label,predicted_label,class,travel_class\na,x,x,1,1\nb,y,y,2,1\nc,z,z,3,2\n", 3),
        ("id,label\na,x\nb,y\nc,z\n", 1),
        ("Id,Label\na,spam\nb,spam\nc,ham\n", 1),
        ("Id,Label\na,Ansa\nb,Bo\nc,Cy\n", 0),
    ],
)
def test_columns_named_like_labels_are_hidden_but_not_gephis_names(api, table, hidden):
    graph = api.ok("POST /graphs", files={"file": EDGES, "nodes": table})
    names = table.partition("\n")[0].split(",")[1 : 1 + hidden]
    assert list(of_columns(graph, "hidden")) == names
    assert [name for name, role in of_columns(graph, "role").items() if role == "label"] == names


def test_a_graph_files_attributes_are_columns_too(api):
    network, file = nx.path_graph("abc"), io.BytesIO()
    nx.set_node_attributes(network, {"a": "Ansa", "b": "Bo", "c": "Cy"}, "label")
    nx.set_node_attributes(network, {"a": 1, "b": 1, "c": 2}, "class")
    nx.write_gexf(network, file)
    graph = api.ok("POST /graphs", files={"file": file.getvalue()})
    assert of_columns(graph, "type") == {"label": "text", "class": "number"}
    assert list(of_columns(graph, "hidden")) == ["class"]


def test_columns_that_are_features_say_so_until_the_features_are_replaced(api):
    table = "id,age,town\na,30,Oulu\nb,41,Pori\nc,25,Oulu\n"
    graph = api.ok("POST /graphs", files={"file": EDGES, "nodes": table, "features": table})
    assert of_columns(graph, "role") == {"id": "id", "age": "feature"}
    shown = change(api, graph, {"name": "town", "role": "text"})
    assert (of_columns(shown, "role")["town"], shown["version"], shown["features"]) == ("text", 1, 1)
    body = {"columns": [{"name": "age", "role": None}]}
    assert api.problem(422, f"PATCH /graphs/{graph['id']}", json=body)["code"] == "feature_role_fixed"
    replaced = api.ok(f"PATCH /graphs/{graph['id']}", files={"features": "id,x\na,1\nb,2\nc,3\n"})
    assert of_columns(replaced, "role") == {"id": "id", "town": "text"}


def test_none_numbers_the_rows_now_and_later(api):
    graph = upload(api, "id,text\n1,late parcel\n2,lost parcel\n", id_column="none")
    assert (codes(graph), of_columns(graph, "role")) == ([], {"text": "text"})
    assert codes(patch(api, graph, "id,text\n1,wet parcel\n")) == []
    patch(api, graph, "node,text\n0,very late parcel\n")
    assert cells(api, graph, "text") == {"0": "very late parcel", "1": "lost parcel", "2": "wet parcel"}
    assert cells(api, graph, "id") == {"0": "1", "1": "2", "2": "1"}


def test_none_numbers_rows_of_features_and_of_a_data_frame(api):
    graph = api.ok("POST /graphs", files={"features": "age,size\n30,1\n41,2\n"}, data={"id_column": "none"})
    assert (graph["features"], list(cells(api, graph, "age"))) == (2, ["0", "1"])
    frame = pd.DataFrame({"text": ["late parcel", "lost parcel"]}, index=["x", "y"])
    assert sorted(labelcover.recommend(frame, g=1, r=0, id_column="none").nodes) == [0, 1]


def test_a_column_that_is_called_none_can_hold_the_ids(api):
    graph = upload(api, "text,none\nlate parcel,x\nlost parcel,y\n", id_column="none")
    assert list(cells(api, graph, "text")) == ["x", "y"]


def test_a_patch_reads_the_ids_where_the_upload_did(api):
    graph = upload(api, "id,sku,text\n1,p,late parcel\n2,q,lost parcel\n", id_column="sku")
    assert codes(patch(api, graph, "id,text,SKU\n1,wet parcel,r\n")) == []
    assert cells(api, graph, "text") == {"p": "late parcel", "q": "lost parcel", "r": "wet parcel"}
    assert refusal(api, graph, "id,text\n1,torn parcel\n") == "id_column_missing"


def test_features_are_read_by_the_remembered_ids_too(api):
    sent = {"files": {"features": "name,sku,x,y\nAn,p,1,0\nBo,q,0,1\n"}, "data": {"id_column": "sku"}}
    graph = api.ok("POST /graphs", **sent)
    api.ok(f"PATCH /graphs/{graph['id']}", files={"features": "name,sku,x,y\nCy,r,1,1\n"})
    assert list(cells(api, graph, "x")) == ["p", "q", "r"]


def test_a_table_without_the_ids_is_refused_and_both_remedies_work(api):
    graph = upload(api, "id,text\n1,late parcel\n2,lost parcel\n")
    assert refusal(api, graph, "No.,text\n1,wet parcel\n") == "id_column_missing"
    patch(api, graph, "No.,text\n1,wet parcel\n", id_column="none")
    assert cells(api, graph, "text") == {"1": "late parcel", "2": "lost parcel", "3": "wet parcel"}
    assert refusal(api, graph, "ticket,text\n2,found parcel\n") == "id_column_missing"
    assert (
        of_columns(patch(api, graph, "ticket,text\n2,found parcel\n", id_column="ticket"), "role")["ticket"]
        == "id"
    )
    assert cells(api, graph, "text")["2"] == "found parcel"


@pytest.mark.parametrize("table", ["town,node_id\nPori,b\n", "town,person\nPori,b\n"])
def test_renamed_ids_are_matched_by_their_name_or_by_their_cells(api, table):
    graph = api.ok("POST /graphs", files={"file": EDGES, "nodes": "id,age\na,1\nb,2\nc,3\n"})
    grown = patch(api, graph, table, header=True)
    assert (codes(grown), of_columns(grown, "role")) == (["id_column_matched"], {"id": "id"})
    assert cells(api, graph, "town") == {"a": None, "b": "Pori", "c": None}


@pytest.mark.parametrize("edges", [{}, {"file": EDGES}], ids=["linked", "with edges"])
def test_a_renamed_heading_leaves_no_item_without_its_text(api, edges):
    files = {"nodes": "id,text\na,late parcel\nb,lost parcel\nc,new password\n", **edges}
    graph = api.ok("POST /graphs", files=files, data={"text_column": "text"})
    assert refusal(api, graph, "id,body\nd,old password\n") == "text_column_missing"
    assert (
        refusal(api, graph, "id,text,body\nd,old,password\n", text_column="body") == "text_column_incomplete"
    )
    grown = patch(api, graph, "id,body\nd,old password\n", text_column="body")
    assert (codes(grown), of_columns(grown, "role")) == (
        ["text_column_matched"],
        {"id": "id", "text": "text"},
    )
    assert list(cells(api, graph, "text").values()) == [
        "late parcel",
        "lost parcel",
        "new password",
        "old password",
    ]


def test_a_patch_keeps_what_was_settled_and_adds_to_it(api):
    graph = upload(api, hidden_columns="email")
    graph = change(api, graph, {"name": "label", "hidden": False})
    grown = patch(
        api,
        graph,
        "id,text,EMAIL,label,phone\nt5,late again,e@example.org,x,+358 1\n",
        hidden_columns="phone",
    )
    assert grown["columns"] == [
        *graph["columns"],
        {"name": "phone", "type": "text", "role": None, "hidden": True},
    ]


def test_columns_change_without_a_new_version(api):
    graph = upload(api)
    assert change(api, graph, *graph["columns"]).items() >= graph.items()
    changed = change(
        api,
        graph,
        {"name": "team", "role": "label"},
        {"name": "label", "role": None, "hidden": False, "type": "category"},
    )
    assert (of_columns(changed, "role"), changed["version"]) == (
        {"id": "id", "text": "text", "team": "label"},
        1,
    )
    assert (list(of_columns(changed, "hidden")), of_columns(changed, "type")["label"]) == (
        ["team"],
        "category",
    )
    api.ok(f"PATCH /graphs/{graph['id']}", json={"hidden_columns": ["email"]})
    job = api.patch(f"/graphs/{graph['id']}", files={"hidden_columns": (None, "zip")}, headers=ASYNC)
    assert api.wait(job.headers["Location"])["status"] == "succeeded"
    now = api.ok(f"GET /graphs/{graph['id']}")
    assert (list(of_columns(now, "hidden")), now["version"]) == (["team", "zip", "email"], 1)


def test_features_of_texts_follow_the_role(api):
    graph = upload(api)
    changed = change(api, graph, {"name": "team", "role": "text"})
    assert (changed["version"], changed["features"], changed["read_as"]["text_column"]) == (2, 2, "team")
    assert of_columns(changed, "role") == {"id": "id", "team": "text", "label": "label"}


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ([{"name": "mail", "hidden": True}], "unknown_graph_column"),
        ([{"name": "id", "hidden": True}], "id_column_fixed"),
        ([{"name": "email", "role": "id"}], "id_column_fixed"),
        ([{"name": "id", "role": "feature"}], "id_column_fixed"),
        ([{"name": "team", "type": "number"}], "cells_not_of_type"),
        ([{"name": "text", "role": None}], "text_role_needed"),
        ([{"name": "text", "role": "text"}, {"name": "team", "role": "text"}], "several_text_columns"),
    ],
)
def test_a_change_that_cannot_be_made_changes_nothing(api, changes, code):
    graph = upload(api)
    body = {"columns": [{"name": "zip", "hidden": True}, *changes]}
    assert api.problem(422, f"PATCH /graphs/{graph['id']}", json=body)["code"] == code
    assert api.ok(f"GET /graphs/{graph['id']}") == graph


def test_bad_fields_are_named(api):
    sent = {"files": {"nodes": TICKETS}, "data": {"hidden_columns": "mail"}}
    assert "no column 'mail'. Its columns are 'id', 'text'" in api.refused(422, "POST /graphs", **sent)
    at = f"PATCH /graphs/{api.upload([[1, 2]])}"
    assert api.problem(422, at, json={"hidden_columns": ["email"]})["code"] == "graph_without_columns"
    assert "columns[0][shown]" in api.refused(422, at, json={"columns": [{"name": "x", "shown": True}]})
    assert "columns[0][role]" in api.refused(422, at, json={"columns": [{"name": "x", "role": "boss"}]})


def test_a_batch_hides_columns_of_each_graph(api):
    fields = {"k": 1, "text_column": "text", "hidden_columns": "email"}
    batch = api.ok("POST /batches", files={"files": ("tickets.csv", TICKETS)}, data=fields)
    assert api.wait(f"/batches/{batch['id']}")["done"] == 1
    assert list(of_columns(api.items("/graphs")[0], "hidden")) == ["email", "label"]
