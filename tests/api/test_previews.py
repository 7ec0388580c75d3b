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
        (f"from,to,message\na,b,{SENTENCE}\n", "file", "message"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}', "file", None),
        ("id,text\n1,Hello\n2,Bye\n", "nodes", "text"),
        (f"ticket;comment\nt1;{SENTENCE}\nt2;{SENTENCE} too\n", "nodes", "comment"),
        ("编号,内容\n1,包裹到得很晚而且箱子是湿的\n2,我被重复扣款了两次请退款\n", "nodes", "内容"),
        (f'[{{"id": 1, "text": "{SENTENCE}"}}]', "nodes", "text"),
        ("id,kind\n1,a\n2,b\n", "nodes", None),
        ("id,x,y\na,0.5,1\nb,2,3\n", "features", None),
        (array(), "features", None),
    ],
    ids=range(12),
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
