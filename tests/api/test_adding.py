"""Adding data is safe: rows are the same only by a real id or, where there is none, by equal content."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from labelcover.project.items.tables import GraphRow
from tests.samples import ASYNC, FIXTURES

FIRST = ["late parcel", "lost parcel", "card fee"]
NEXT = ["new password", "locked password"]


def upload(api, nodes, **fields):
    return api.ok("POST /graphs", files={"nodes": nodes}, data={"text_column": "text", **fields})["id"]


def patch(api, graph, nodes, **fields):
    answer = api.ok(f"PATCH /graphs/{graph}", files={"nodes": nodes}, data=fields)
    return answer["added"], answer["replaced"], answer["unchanged"]


def texts(api, graph):
    return {node["id"]: node["data"].get("text") for node in api.items(f"/graphs/{graph}/nodes")}


def statuses(api, graph):
    return {row["node"]: row["status"] for row in api.items(f"/graphs/{graph}/labels")}


def sheet(heading, first_cells, rows):
    return f"{heading},text\n" + "".join(f"{a},{text}\n" for a, text in zip(first_cells, rows, strict=False))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("No.", "123"),
        ("", "012"),
        ("Unnamed: 0", "012"),
        ("date", ["2031-04-01", "2031-04-02", "2031-04-03"]),
        ("email", ["a@example.org", "b@example.org", "c@example.org"]),
        ("name", ["Ansa", "Bo", "Cy"]),
    ],
)
def test_a_first_column_that_happens_to_be_distinct_replaces_nothing(api, heading, cells):
    graph = upload(api, sheet(heading, cells, FIRST))
    api.label(graph, {"0": "post"})
    assert patch(api, graph, sheet(heading, cells, NEXT)) == (2, 0, 0)
    assert texts(api, graph) == dict(zip("01234", FIRST + NEXT, strict=True))
    assert statuses(api, graph) == {"0": "labelled"}


def test_another_tools_row_numbers_replace_none_of_ours(api):
    graph, later = upload(api, sheet("No.", "123", FIRST)), sheet("id", "12", NEXT)
    assert "only guessed" in api.refused(422, f"PATCH /graphs/{graph}", files={"nodes": later})
    assert patch(api, graph, later, id_column="id", dry_run=True) == (0, 2, 0)
    assert patch(api, graph, later, id_column="none") == (2, 0, 0)


def test_an_empty_cell_in_a_first_column_that_holds_no_ids(api):
    assert len(texts(api, upload(api, (FIXTURES / "reported/first-column.nodes.csv").read_bytes()))) == 3


@pytest.mark.parametrize(("heading", "fields"), [("Ticket ID", {}), ("ticket", {"id_column": "ticket"})])
def test_real_ids_replace_and_send_only_changed_texts_to_review(any_api, heading, fields):
    graph = upload(any_api, sheet(heading, "abc", FIRST), **fields)
    any_api.label(graph, dict.fromkeys("abc", "x"))
    later = f"team,{heading},text\n,a,late parcel \npost,b,lost parcel\n,c,card lost\n,d,card found\n"
    assert patch(any_api, graph, later) == (1, 2, 1)
    assert statuses(any_api, graph) == {"a": "labelled", "b": "labelled", "c": "conflict"}


def test_without_a_text_column_a_replaced_shown_cell_sends_to_review(api):
    files = {"file": "a,b\nb,c\n", "nodes": "id,town,phone\na,Oulu,1\nb,Pori,2\nc,,3\n"}
    graph = api.ok("POST /graphs", files=files, data={"hidden_columns": "phone"})["id"]
    api.label(graph, dict.fromkeys("abc", "x"))
    assert patch(api, graph, "id,town,phone\na,Kemi,1\nb,Pori,9\nc,Salo,3\n") == (0, 3, 0)
    assert statuses(api, graph) == {"a": "conflict", "b": "labelled", "c": "labelled"}


@pytest.mark.parametrize("heading", ["No.", "customer_id"])
@pytest.mark.parametrize("remedy", ["none", "named"])
def test_guessed_ids_replace_nothing_and_both_remedies_work(api, heading, remedy):
    graph = upload(api, sheet(heading, "123", FIRST), id_column=heading)
    with api.store.session() as session:  # A release did not store whether it had guessed.
        row = session.get(GraphRow, graph)
        row.recipe = replace(row.recipe, ids_named=False)
    assert patch(api, graph, sheet(heading, "1234", [*FIRST, "wet parcel"])) == (1, 0, 3)
    later = sheet(heading, "12", NEXT)
    problem = api.problem(422, f"PATCH /graphs/{graph}", files={"nodes": later})
    assert (problem["code"], problem["values"]["ids"]) == ("guessed_ids_would_replace", ["1", "2"])
    if remedy == "none":
        assert patch(api, graph, later, id_column="none") == (2, 0, 0)
        assert patch(api, graph, sheet(heading, "1", ["torn parcel"])) == (1, 0, 0)
    else:
        assert patch(api, graph, later, id_column=heading) == (0, 2, 0)
        assert patch(api, graph, sheet(heading, "1", ["torn parcel"])) == (0, 1, 0)


@pytest.mark.parametrize(
    ("later", "counts"),
    [
        ("No.,text,note\n1,ok,\n2,late,x\n3,ok,\n4,lost,\n", (1, 0, 3)),
        ("No.,text,note\n1,lost,\n2,ok,\n3,ok,\n4,late,x\n", (1, 0, 3)),
        ("text\nok\nok\nok\n", (1, 0, 2)),
        ("text,note\nok,seen\nlate,\nok,\n", (0, 1, 2)),
        ("text,note\nlate,y\n", (1, 0, 0)),
        ("text,note,label\nlate,x,post\n", (0, 0, 1)),
    ],
    ids=["grown", "sorted", "repeats", "filled in", "another cell", "labelled"],
)
def test_without_ids_rows_are_the_same_by_their_content(api, later, counts):
    graph = upload(api, "No.,text,note\n1,ok,\n2,late,x\n3,ok,\n")
    assert patch(api, graph, later) == counts
    assert list(texts(api, graph).values())[:3] == ["ok", "late", "ok"]
    assert patch(api, graph, later) == (0, 0, sum(counts))


def test_a_sheet_is_the_same_in_another_format(api):
    frame = pd.DataFrame({"text": FIRST, "cost": [1.0, 2.5, None], "paid": [True, False, True]})
    graph, book = upload(api, frame.to_parquet()), io.BytesIO()
    frame.to_excel(book, index=False)
    for later in (frame.to_csv(), frame.to_json(orient="records"), book.getvalue()):
        assert patch(api, graph, later) == (0, 0, 3)


def test_features_tell_rows_apart_where_their_cells_do_not(api):
    def sent(rows):
        file = io.BytesIO()
        np.save(file, np.array(rows))
        return {"files": {"nodes": "kind,size\n" + "a,1\n" * len(rows), "features": file.getvalue()}}

    graph = api.ok("POST /graphs", **sent([[1, 0], [0, 1], [1, 1]]))["id"]
    answer = api.ok(f"PATCH /graphs/{graph}", **sent([[2, 1], [0, 1]]))
    assert (answer["added"], answer["replaced"], answer["unchanged"]) == (1, 0, 1)


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("ids", ["id", "No."])
def test_our_download_comes_back_as_it_is(api, format, ids):
    graph = upload(api, f"{ids},text,source,label\n1,late parcel,web,x\n2,card fee,mail,\n")
    before = api.items(f"/graphs/{graph}/nodes")
    api.label(graph, {before[1]["id"]: "billing"})
    download = api.get(f"/graphs/{graph}/dataset", params={"format": format}).content
    assert patch(api, graph, download) == (0, 0, 2)
    assert (
        api.items(f"/graphs/{graph}/nodes") == api.items(f"/graphs/{upload(api, download)}/nodes") == before
    )


def test_a_dry_run_says_the_same_and_stores_nothing(any_api):
    api, later = any_api, "id,text,class\na,torn parcel,\nb,lost parcel,post\nd,new card,\n"
    graph = upload(api, sheet("id", "abc", FIRST))
    api.label(graph, {"a": "post"})
    before = api.ok(f"GET /graphs/{graph}"), statuses(api, graph), api.service.blobs()
    sent = {"files": {"nodes": later}, "data": {"label_column": "class"}}
    tried = api.ok(f"PATCH /graphs/{graph}?dry_run=true", **sent)
    sent["data"]["dry_run"] = True
    job = api.wait(api.patch(f"/graphs/{graph}", headers=ASYNC, **sent).headers["Location"])
    assert (api.ok(f"GET /graphs/{graph}"), statuses(api, graph)) == before[:2]
    assert {path for path in api.service.blobs() - before[2] if graph in str(path)} == set()
    sent["data"]["dry_run"] = False
    assert api.ok(f"PATCH /graphs/{graph}", **sent) == tried | {"dry_run": False}
    counts = {"added": 1, "replaced": 1, "unchanged": 1, "votes": {"added": 1, "changed": 0, "unchanged": 0}}
    assert counts.items() <= tried.items() and counts.items() <= job.items()


WEEKS = [[f"{word} parcel {at}" for at in range(8)] for word in ("late", "lost", "wet")]


@pytest.mark.parametrize(
    ("ids", "heading"), [("12345678", "text"), ("87654321", "text"), ("12345678", "body")]
)
def test_ids_that_start_again_replace_no_sheet(api, ids, heading):
    graph = upload(api, sheet("ID", "12345678", WEEKS[0]))
    later, route = sheet("ID", ids, WEEKS[1]).replace("text", heading), f"PATCH /graphs/{graph}"
    assert "only runs 1, 2, 3" in api.refused(
        422, route, files={"nodes": later}, data={"text_column": heading}
    )
    assert patch(api, graph, sheet("ID", "12345678", ["card fee", *WEEKS[0][1:]]), dry_run=True) == (0, 1, 7)
    assert patch(api, graph, sheet("ID", ids, WEEKS[1]), id_column="ID", dry_run=True) == (0, 8, 0)
    assert patch(api, graph, later, id_column="none", text_column=heading) == (8, 0, 0)
    assert patch(api, graph, sheet("ID", ids, WEEKS[2])) == (8, 0, 0)
    assert list(texts(api, graph).values()) == [text for week in WEEKS for text in week]
    assert [column["name"] for column in api.ok(f"GET /graphs/{graph}")["columns"]] == ["text", "ID"]


@pytest.mark.parametrize(("heading", "cells"), [("date", ["1/4/2031"] * 9), ("id", "abcdefghi")])
def test_a_sheet_whose_other_cells_have_changed_is_not_doubled(api, heading, cells):
    graph, grown = upload(api, sheet("date", ["2031-04-01"] * 8, WEEKS[0])), [*WEEKS[0], "card fee"]
    later = sheet(heading, cells, grown)
    assert f"differ in '{heading}'" in api.refused(422, f"PATCH /graphs/{graph}", files={"nodes": later})
    assert patch(api, graph, later, id_column="id" if heading == "id" else "none", dry_run=True) == (9, 0, 0)
    assert patch(api, graph, "\n".join(["text", *grown])) == (1, 0, 8)


def test_a_renamed_heading_of_texts_makes_no_second_column(api):
    graph = upload(api, "\n".join(["text", *FIRST]))
    assert patch(api, graph, "\n".join(["body", *FIRST, *NEXT]), text_column="body") == (2, 0, 3)
    assert list(texts(api, graph).values()) == FIRST + NEXT


def test_a_patch_that_changes_nothing_makes_no_version(api):
    graph = upload(api, sheet("id", "abc", FIRST))
    assert patch(api, graph, sheet("id", "cba", FIRST[::-1])) == (0, 0, 3)
    assert api.ok(f"GET /graphs/{graph}")["version"] == 1
    assert list(texts(api, graph).values()) == FIRST


def test_a_data_set_comes_back_from_json_lines(api):
    graph = upload(
        api, "id,text,source,topic\na,late parcel,web,post\nb,lost parcel,app,\n", label_column="topic"
    )
    lines = api.get(f"/graphs/{graph}/dataset?format=jsonl").text
    assert patch(api, graph, lines) == (0, 0, 2)
    assert api.ok("POST /previews", files={"file": lines})["text_column"] == "text"
    lines = lines.replace('"label":null,"source":null', '"label":"post","source":"predicted"')
    assert "predicted" in lines
    copy = upload(api, lines, label_column="label")
    assert api.items(f"/graphs/{copy}/nodes") == api.items(f"/graphs/{graph}/nodes")
    assert statuses(api, copy) == {"a": "labelled"}
