"""Label files from other tools are read right, or named in a warning or a refusal."""

import json

import numpy as np
import pandas as pd
import pytest

from labelcover.ingest.formats.votes.files import read_file
from labelcover.labels.classes import ClassList
from labelcover.project.votes.checks import checked
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

TEXTS = ["lamp flickers", "door squeaks", "tap drips", "roof leaks", "fan rattles", "key stuck"]


@pytest.fixture
def send(read, saved):
    """The labels that a file gives to the nodes 0 to 5, and its warnings as one text."""

    def send(content, nodes=None, **fields):
        graph = read(nodes=nodes or pd.DataFrame({"id": range(6), "text": TEXTS}).to_csv(index=False)).graph
        submission = read_file(saved(content, "votes"), Settings(), graph, **fields)
        votes = checked(graph, ClassList(), submission)
        submission.refuse_bad_rows("")
        return {vote.node: vote.label for vote in votes}, " ".join(submission.warnings)

    return send


def column(*labels):
    return pd.DataFrame({"node": range(len(labels)), "label": labels}).to_csv(index=False)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "labels",
    [
        ("-1", "0", "2"),
        ("-1.0", "0.0", "2.0"),
        ("-100", "3", "4"),
        ("-1", "spam", "ham"),
        ("unknown", "0", "1"),
        ("N/A", "spam", "ham"),
        ("nan", "spam", "ham"),
        ("#REF!", "spam", "ham"),
        ("Unlabeled", "spam", "ham"),
    ],
)
def test_placeholders_are_left_out_and_told(send, labels):
    found, told = send(column(*labels))
    assert found == {"1": labels[1], "2": labels[2]}
    assert repr(labels[0]) in told
    assert send(column(*labels), verbatim=True)[0]["0"] == labels[0]


@pytest.mark.parametrize(
    "labels",
    [("-1", "1"), ("-1", "0", "1"), ("-2", "-1", "3"), ("-", "+"), ("NA", "EU"), ("unknown", "spam")],
)
def test_what_may_be_a_class_stays_until_it_is_named(send, labels):
    assert tuple(send(column(*labels))[0].values()) == labels
    assert tuple(send(column(*labels), no_label=f"x, {labels[0]}")[0].values()) == labels[1:]


@pytest.mark.parametrize(
    "file",
    [
        "id,label,answer\n0,x,accept\n1,x,reject\n2,x,ignore\n",
        "id,label,Review\n0,x,to do\n1,x,Rejected\n",
        "id,label,approved\n0,x,TRUE\n1,x,FALSE\n",
        "id,label,is_rejected\n0,x,0\n1,x,1\n",
        "id,status,label\n0,Completed,x\n1,discarded,x\n2,in progress,\n",
        lines(
            *({"meta": {"id": v}, "accept": ["x"], "answer": a} for v, a in enumerate(["accept", "reject"]))
        ),
        pd.DataFrame(
            {
                "id": [0, 1],
                "status": "pending",
                "topic.responses": [["x", "y"], ["y"]],
                "topic.responses.users": [["ann", "bo"], ["bo"]],
                "topic.responses.status": [["submitted", "draft"], ["discarded"]],
            }
        ),
    ],
)
def test_answers_that_nobody_stands_by_are_left_out(send, file):
    found, told = send(file)
    assert (found, "were left out" in told) == ({"0": "x"}, True)


def test_numbers_as_numpy_saves_them(send):
    assert send(lambda file: np.savetxt(file, [[0, 2], [1, -1], [2, 0], [3, 2]]))[0] == {
        "0": "2",
        "2": "0",
        "3": "2",
    }


def test_a_file_without_rows_is_told(send):
    assert send("node,label\n") == ({}, "votes has no rows, and so no votes.")


def test_columns_that_only_might_judge_a_label(send):
    assert send("id,label,review\n0,x,no\n2,y,yes\n")[0] == {"0": "x", "2": "y"}
    found, told = send("id,label,qa\n0,x,rejected\n")
    assert (found, "'qa' marks some rows as rejected" in told) == ({"0": "x"}, True)
    with pytest.raises(BadInput, match="rename it"):
        send("id,label,status\n0,x,open\n")
    table = "id,label,status\n0,x,open\n1,,closed\n"
    assert send(table, nodes=table)[0] == {"0": "x"}


@pytest.mark.parametrize("cell", ["['x']", '["x"]', "('x',)", 'c("x")', "{'x'}"])
def test_a_list_of_one_class_is_that_class(send, cell):
    assert send(column(cell, "[]"))[0] == {"0": "x"}


@pytest.mark.parametrize(
    "file",
    [
        *map(column, ["['x', 'y']", "['x' 'y']", "[0, 1, 0]", '{"x": 1}']),
        lines({"node": 0, "label": ["x", "y"]}),
        pd.DataFrame({"node": [0], "label": [["x", "y"]]}),
    ],
)
def test_several_classes_are_a_bad_row(send, file):
    with pytest.raises(BadInput, match="several classes"):
        send(file)


@pytest.mark.parametrize("cell", ["p#q", "p|q", "p; q", "p, q", "[p, q]", "x/y", "x and y"])
def test_joined_classes_are_kept_as_one_and_told(send, cell):
    found, told = send(column(cell, "x", "y"))
    assert (found, f"{cell!r} may list several" in told) == ({"0": cell, "1": "x", "2": "y"}, True)


def test_names_with_marks_are_only_names(send):
    labels = ("C#", "C++", "R&D", "I/O", "[spam]", "(1)")
    assert send(column(*labels)) == (dict(zip("012345", labels, strict=True)), "")


FRAME = pd.DataFrame({"id": [0, 4], "text": [TEXTS[0], TEXTS[4]], "label": ["x", "y"]})


@pytest.mark.parametrize(
    "file",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"0": "x", "4": "y"}),
        FRAME.assign(node_id=[0, 4], id=[1, 2], label=[["x"], ["y"]]).to_json(orient="records", lines=True),
    ],
)
def test_json_in_any_layout(send, file):
    assert send(file)[0] == {"0": "x", "4": "y"}


@pytest.mark.parametrize(("ours", "theirs"), [("text", "text"), ("body", "text"), ("text", "data")])
def test_ids_that_belong_to_other_texts_are_refused(send, ours, theirs):
    nodes = pd.DataFrame({"id": range(6), ours: TEXTS}).to_csv(index=False)
    frame = FRAME.rename(columns={"text": theirs})
    for file in (frame.assign(id=[1, 5]).to_csv(), frame.assign(id=[1, 2]).to_json(orient="records")):
        with pytest.raises(BadInput, match=r"the text of node '0'.*do not match"):
            send(file, nodes)


def test_texts_may_be_retyped_and_an_edit_is_told(send):
    retyped = FRAME.assign(text=["Lamp  flickers.", "FAN RATTLES"])
    assert send(retyped.to_csv(index=False)) == ({"0": "x", "4": "y"}, "")
    found, told = send(FRAME.assign(text=[TEXTS[0], "fan hums"]).to_csv(index=False))
    assert (found, "1 of 2 rows differ" in told) == ({"0": "x", "4": "y"}, True)


def test_label_studio_tasks_of_another_graph_are_refused(send):
    row = {"id": 7, "annotation_id": 9, "annotator": 1, "node_id": "0", "label": "x"}
    assert send(lines(row | {"text": "lamp flickered"})) == ({"0": "x"}, "")
    with pytest.raises(BadInput, match="the text of node '3'"):
        send(lines(row | {"text": TEXTS[3]}))


def test_without_texts_the_ids_themselves_tell(send):
    found, told = send("id,label\n1,x\n2,y\n3,x\n")
    assert (found, "like row numbers" in told) == ({"1": "x", "2": "y", "3": "x"}, True)
    with pytest.raises(BadInput, match="each one higher"):
        send("id,label\n2,x\n6,y\n")
    with pytest.raises(BadInput, match="'ticket' matches the graph's ids"):
        send("id,ticket,label\n41,0,x\n42,3,y\n")


@pytest.mark.parametrize("file", [np.arange(6), "0\n1\n1\n", "id,text\n0,lamp\n"])
def test_a_file_without_nodes_or_without_labels_is_refused(send, file):
    with pytest.raises(BadInput, match="`node` and `label`"):
        send(file, nodes="id\n0\n1\n")
