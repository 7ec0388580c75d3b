"""Looking at a file before it is uploaded."""

import io

import numpy as np
import pytest

from tests.samples import ROOT

SENTENCE = "The parcel came late and the box was wet"


def preview(api, content, **fields):
    return api.ok("POST /previews", files={"file": ("mine", content)}, data=fields)


def array():
    file = io.BytesIO()
    np.save(file, np.full((5, 4), 0.5))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "role", "text_column"),
    [
        ("source,target\na,b\n", "file", None),
        ("1 2\n2 3\n", "file", None),
        ("Ann Lee,Bo van Dam\nBo van Dam,Cy Twombly\n", "file", None),
        (f"source,target,message\na,b,{SENTENCE}\n", "file", "message"),
        ("From,To,Subject,Body\na,b,Hi,See you\nb,a,Re: Hi,Yes\n", "nodes", "Body"),
        ("Product,Feedback\nKettle,Too loud\nKettle,Fine\n", "nodes", "Feedback"),
        ("Product,Opinion\nKettle,Too loud\nLamp,Fine\n", "nodes", None),
        ("mentor,pupil\nAnn Lee,Bo Dam\nBo Dam,Cy Orr\nmentor,Cy Orr\n", "file", None),
        ("user,movie\nAnn Lee,Red Sky\nBo Dam,Red Sky\n", "file", None),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}', "file", None),
        ("id,text\n1,Hello\n2,Bye\n", "nodes", "text"),
        (f"ticket;comment\nt1;{SENTENCE}\nt2;{SENTENCE} too\n", "nodes", "comment"),
        ("编号,内容\n1,包裹到得很晚而且箱子是湿的\n2,我被重复扣款了两次请退款\n", "nodes", "内容"),
        (f'[{{"id": 1, "text": "{SENTENCE}"}}]', "nodes", "text"),
        ("id,kind\n1,a\n2,b\n", "nodes", None),
        ("id,x,y\na,0.5,1\nb,2,3\n", "features", None),
        (array(), "features", None),
        ("customerID,gender,partner,tenure,plan\nc1,F,Yes,3,DSL\nc2,M,No,8,DSL\n", "nodes", None),
    ],
    ids=range(18),
)
def test_the_role_and_the_text_column_are_guessed(api, content, role, text_column):
    seen = preview(api, content)
    assert (seen["role"], seen["text_column"], seen["error"], seen["error_code"]) == (
        role,
        text_column,
        None,
        None,
    )


def test_it_reads_as_an_upload_would_and_stores_nothing(api):
    content = (ROOT / "examples/edges.csv").read_text()
    seen = preview(api, content)
    assert seen["columns"] == ["source", "target"]
    assert seen["rows"] == [line.split(",") for line in content.splitlines()[1:6]]
    assert preview(api, content, header="false")["rows"][0] == ["source", "target"]
    assert preview(api, content, role="nodes")["role"] == "nodes"
    assert api.items("/graphs") == []
    assert seen["read_as"] == api.ok("POST /graphs", files={"file": content})["read_as"]


def test_a_broken_file_has_the_error_of_its_upload(api):
    files = {"file": ("mine", "source,target\na,b\nc\n")}
    seen, problem = api.ok("POST /previews", files=files), api.problem(422, "POST /graphs", files=files)
    assert seen["error"] == problem["detail"]
    assert seen["error_code"] == {"code": problem["code"], "values": problem["values"]}
    assert "empty" in api.refused(422, "POST /previews", files={"file": ""})
    assert "`role`" in api.refused(422, "POST /previews", files=files, data={"role": "edges"})


@pytest.mark.parametrize(
    ("field", "table", "fields"),
    [
        ("nodes", "id,text\n1,late\n1,lost\n", {}),
        ("nodes", "id,text\n1,late\n,lost\n", {}),
        ("nodes", "ticket,text\n1,late\n1,lost\n", {"id_column": "ticket"}),
        ("features", "id,x,y\na,0.5,1\na,2,3\n", {}),
    ],
)
def test_bad_ids_fail_as_they_would_in_the_upload(api, field, table, fields):
    seen = preview(api, table, **fields)
    refused = api.refused(422, "POST /graphs", files={field: ("mine", table)}, data=fields)
    assert (seen["role"], seen["error"], len(seen["rows"])) == (field, refused, 2)
    assert preview(api, table, id_column="none")["error"] is None


def test_an_addition_is_read_as_its_graph_would_read_it(api):
    fields = {"id_column": "ref", "text_column": "said"}
    graph = api.ok("POST /graphs", files={"nodes": "ref,source,target,said\n1,a,b,late\n"}, data=fields)["id"]
    seen = preview(api, "ref,source,target,said\n2,a,b,lost\n", graph_id=graph)
    assert (seen["role"], seen["text_column"], seen["read_as"]["id_column"]) == ("nodes", "said", "ref")
    assert preview(api, "said\nlost\n", graph_id=graph)["error_code"]["code"] == "id_column_missing"
    assert preview(api, f"id,text\n1,{SENTENCE}\n", graph_id=api.upload([[1, 2]]))["text_column"] is None


@pytest.mark.parametrize(
    ("column", "cells", "offered"),
    [
        ("Label", ["a", "b", "", ""], [(True, 10, ["a", "b"])]),
        ("Label", ["Spam", "SPAM", "Spam", "ham"], [(True, 20, ["Spam", "ham"])]),
        ("class", ["0", "1", "1", "1"], [(True, 20, ["1", "0"])]),
        ("Team", ["post ", "post", "money", ""], [(False, 15, ["post", "money"])]),
        ("Topic", ["post", "post", "post", "money"], [(False, 20, ["post", "money"])]),
        ("Plan", ["DSL", "Fibre", "DSL", "DSL"], []),
        ("Discount", ["5", "10", "", ""], []),
        ("Label", ["", "", "", ""], []),
    ],
)
def test_the_columns_that_may_hold_labels_are_offered_with_their_classes(api, column, cells, offered):
    seen = preview(
        api, f"text,{column}\n" + "".join(f"{SENTENCE} {at},{cells[at % 4]}\n" for at in range(20))
    )
    assert [(one["named"], one["filled"], one["classes"]) for one in seen["label_columns"]] == offered
    assert seen["row_count"] == 20
