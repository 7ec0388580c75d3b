"""Label files from other tools are read right, or named in a warning or a refusal."""

import json

import numpy as np
import pandas as pd
import pytest

from labelcover.ingest.formats.votes.files import read_file
from labelcover.labels import sets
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
        votes = checked(graph, fields.get("classes", ClassList()), submission)
        submission.refuse_bad_rows("")
        return {vote.node: vote.label for vote in votes}, " ".join(submission.warnings)

    return send


def column(*labels):
    return pd.DataFrame({"node": range(len(labels)), "label": labels}).to_csv(index=False)


def listing(*names, several=False):
    return ClassList([{"name": name, "description": ""} for name in names], multi_label=several)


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
        ("NA", "spam", "ham"),
        ("NA", "yes", "no"),
        ("-100", "0", "1"),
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
    [
        ("-1", "1"),
        ("-2", "-1", "3"),
        ("-", "+"),
        ("NA", "EU"),
        ("NA", "Asia"),
        ("Na", "Cl", "K"),
        ("unknown", "spam"),
    ],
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


def test_minus_one_beside_zero_and_one_is_refused_until_something_tells(send):
    file = column("-1", "0", "1")
    with pytest.raises(BadInput, match="may be a class, or stand for no label"):
        send(file)
    for told in ({"verbatim": True}, {"classes": listing("-1")}, {"in_use": ["-1"]}):
        assert send(file, **told)[0] == {"0": "-1", "1": "0", "2": "1"}
    for told in ({"no_label": "-1"}, {"classes": listing("0", "1")}):
        assert send(file, **told)[0] == {"1": "0", "2": "1"}


@pytest.mark.parametrize("slip", ["Late fee", "late fee.", "late\xa0fee", "late  fee", "ｌate fee"])
def test_a_class_that_is_typed_in_two_ways_is_one(send, slip):
    file = column(slip, "late fee", "late fee")
    assert {*send(file)[0].values()} == {"late fee"}
    assert {*send(file, classes=listing(several=True))[0].values()} == {"late fee"}
    assert send(file, verbatim=True)[0]["0"] == send(file, in_use=[slip, "late fee"])[0]["0"] == slip


def test_a_known_class_is_found_as_a_tool_has_retyped_it(send):
    found, _ = send(column("Billing", "1.0", "2.0"), classes=listing("billing"), in_use=["1"])
    assert found == {"0": "billing", "1": "1", "2": "2.0"}


def test_a_listed_class_is_no_placeholder_in_any_case(send):
    assert send(column("na", "spam"), classes=listing("NA", "spam"))[0] == {"0": "NA", "1": "spam"}


@pytest.mark.parametrize("label", [1.0, [1.0]])
def test_whole_floats_in_json_are_whole_numbers(send, label):
    assert send(lines({"node": 0, "label": label}, {"node": 1, "label": None}))[0] == {"0": "1"}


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
    with pytest.raises(BadInput, match=r"'qa' marks some rows as rejected.*call it `answer`"):
        send("id,label,qa\n0,x,rejected\n")
    assert send("id,label,answer\n0,x,rejected\n1,y,fine\n")[0] == {"1": "y"}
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


@pytest.mark.parametrize("cell", ["p#q", "p|q", "p; q", "x, q", "[p, q]", "[0, 10]", "x/y", "x and y"])
def test_joined_classes_are_a_bad_row_unless_they_are_known_as_one(send, cell):
    file = column(cell, "x", "y")
    with pytest.raises(BadInput, match="several classes"):
        send(file)
    for told in ({"verbatim": True}, {"classes": listing(cell)}, {"in_use": [cell]}):
        assert send(file, **told)[0] == {"0": cell, "1": "x", "2": "y"}


def test_a_name_may_have_a_comma(send):
    found, told = send(column("p, q", "x"))
    assert (found, "'p, q' may list several" in told) == ({"0": "p, q", "1": "x"}, True)


@pytest.mark.parametrize("cells", [("x;", "y"), ("[x]", "[y]"), ("{x}", "{y}")])
def test_brackets_and_spare_separators_are_no_part_of_a_single_class(send, cells):
    assert send(column(*cells))[0] == {"0": "x", "1": "y"}


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        *((cell, ["C#", "Java"]) for cell in ("C#,Java", "Java,C#", "C##Java", "Java#C#", "C#; Java;")),
        *((cell, ["a", "b"]) for cell in ("[a, b]", "{a,b}", "(a, b)", "a, b,", "|a|b|", "a\nb", "[a; b]")),
        *((cell, ["a"]) for cell in ("[a]", "a;", ", a")),
        *((name, [name]) for name in ("[0, 10]", "(10, 20]", "Inns, bars", "no #1", "pay (card, cash)")),
        ("a, Inns, bars", ["Inns, bars", "a"]),
        ("[0, 10]; a", ["[0, 10]", "a"]),
        ("[0, 10], (10, 20]", ["(10, 20]", "[0, 10]"]),
        ("a, b; c", ["a", "b", "c"]),
        ("p, q|a", ["a", "p, q"]),
        ("[0, 2]", ["0", "2"]),
    ],
)
def test_the_classes_in_a_cell(send, cell, names):
    classes = listing("a", "b", "[0, 10]", "(10, 20]", "Inns, bars", several=True)
    assert sets.split(send(column(cell), classes=classes)[0]["0"]) == names


@pytest.mark.parametrize("cell", ["[1, 0, 0]", "[0, 1]", "[1. 0. 1.]", "1;0;0", "0 1 0", "[True, False]"])
def test_a_vector_is_refused(send, cell):
    with pytest.raises(BadInput, match="a vector of 0 and 1"):
        send(column(cell), classes=listing("a", "b", "c", several=True))


def test_a_row_for_each_class_gives_them_all_but_two_lists_are_no_union(send):
    classes = listing(several=True)
    for file in (
        "id,label\n0,a\n1,a\n0,b\n",
        f"text,label\n{TEXTS[0]},a\n{TEXTS[1]},a\n{TEXTS[0]},b\n",
        lines(*({"node": node, "label": name} for node, name in ("0a", "1a", "0b"))),
    ):
        assert send(file, classes=classes)[0] == {"0": sets.join("ab"), "1": "a"}
    with pytest.raises(BadInput, match="votes differently"):
        send("id,label\n0,a|b\n0,c\n", classes=classes)


def test_columns_of_ticks_follow_the_class_list(send):
    assert send("id,a,b\n0,1,0\n2,0,1\n3,0,0\n", classes=listing("a", "b"))[0] == {"0": "a", "2": "b"}
    assert send("id,a,approved\n0,1,1\n2,1,0\n", classes=listing(several=True))[0] == {"0": "a"}
    with pytest.raises(BadInput, match="ticks under 'checked'"):
        send("id,a,checked\n0,1,1\n", classes=listing("a", "b", several=True))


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


def test_texts_may_be_retyped_and_an_edit_is_a_bad_row(send):
    retyped = FRAME.assign(text=["Lamp  flickers.", "FAN RATTLES"])
    assert send(retyped.to_csv(index=False)) == ({"0": "x", "4": "y"}, "")
    with pytest.raises(BadInput, match="line 3: it has 'fan hums'"):
        send(FRAME.assign(text=[TEXTS[0], "fan hums"]).to_csv(index=False))
    assert send(FRAME.assign(text=[TEXTS[0], ""]).to_csv(index=False))[0] == {"0": "x", "4": "y"}


def test_label_studio_tasks_of_another_graph_are_refused(send):
    row = {"id": 7, "annotation_id": 9, "annotator": 1, "node_id": "0", "label": "x"}
    assert send(lines(row | {"text": "Lamp flickers"})) == ({"0": "x"}, "")
    with pytest.raises(BadInput, match="another project's"):
        send(lines(row | {"text": TEXTS[3]}))


def test_without_texts_the_ids_themselves_tell(send):
    file = "id,label\n1,x\n2,y\n3,x\n"
    assert send(file)[0] == {"1": "x", "2": "y", "3": "x"}
    with pytest.raises(BadInput, match=r"like row numbers.*set `id_column` to id"):
        send(file + "4,x\n5,x\n6,x\n")
    assert send(file, id_column="id") == ({"1": "x", "2": "y", "3": "x"}, "")
    with pytest.raises(BadInput, match="each one higher"):
        send("id,label\n2,x\n6,y\n")
    with pytest.raises(BadInput, match="'ticket' matches the graph's ids"):
        send("id,ticket,label\n41,0,x\n42,3,y\n")


@pytest.mark.parametrize("file", [np.arange(6), "0\n1\n1\n", "id,text\n0,lamp\n", "id,notes\n0,ask Bo\n"])
def test_a_file_without_nodes_or_without_labels_is_refused(send, file):
    with pytest.raises(BadInput, match="and `label`"):
        send(file, nodes="id\n0\n1\n")
