"""Label files find their nodes by id or by text, and their annotators by row or by column."""

import io

import pandas as pd
import pytest

from labelcover.ingest.formats.votes.files import read_file
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

LONG = " ".join(f"word{number}" for number in range(80))


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.fixture
def submit(read, saved):
    """What a file says of the nodes a, b, c and so on, which have these texts."""

    def submit(content, texts=("one", "two", "three"), nodes=None, **fields):
        nodes = nodes or table(id=[*"abcdef"[: len(texts)]], text=texts)
        reading = read(nodes=nodes)
        return read_file(saved(content, "votes"), Settings(), reading.graph, recipe=reading.recipe, **fields)

    return submit


def labels(submission):
    return {vote.node: vote.label for vote in submission.votes}


def faults(submission):
    return {row["place"].removeprefix("votes, "): row["code"] for row in submission.rejected}


@pytest.mark.parametrize(
    ("own", "saved_as"),
    [
        ('it\'s "late" - again', "It’s “late” – again."),
        ("two\r\nlines  here", "two lines here"),
        ("cafe\u0301 noir", "café\xa0noir"),
        ("café très bon", "cafÃ© trÃ¨s bon"),
        ("great parcel 😀 thanks", "great parcel ?? thanks"),
        ("007", "7"),
        (LONG, LONG[:255]),
        (LONG, LONG[:40] + "…"),
    ],
)
def test_a_text_is_found_as_a_spreadsheet_has_saved_it(submit, own, saved_as):
    for ids in ({}, {"id": ["b"]}):
        assert labels(submit(table(**ids, text=[saved_as], label=["x"]), ["other", own])) == {"b": "x"}


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ("good :)", "good :("),
        ("I like C++", "I like C#"),
        ("it is -5", "it is 5"),
        ("so good 😀", "so good 😡"),
        ("कल", "काल"),
        ("my order 1234 has still not arrived here", "my order 1235 has still not arrived here"),
        ("please cancel my order today", "please repeat my order today"),
    ],
)
def test_another_text_gets_no_vote(submit, own, other):
    for ids, code in (({}, "text_not_found"), ({"id": ["b"]}, "row_of_other_text")):
        found = submit(table(**ids, text=[other], label=["x"]), ["other", own])
        assert (labels(found), faults(found)) == ({}, {"line 2": code})


@pytest.mark.parametrize("edited", [LONG[:50], LONG + " [unsure]", LONG.replace("word7 ", "ward7 ")])
def test_an_edited_text_needs_its_own_id(submit, edited):
    found = submit(table(id=["b"], text=[edited], label="x"), ["other", LONG])
    assert (labels(found), [one.code for one in found.warnings]) == ({"b": "x"}, ["texts_edited"])
    assert faults(submit(table(text=[edited], label="x"), ["other", LONG])) == {"line 2": "text_not_found"}
    assert labels(submit(table(id=["b"], text=[edited.upper()], label="x"), [edited, LONG])) == {}


def test_row_numbers_are_refused_where_the_ids_are_ours(submit):
    file, nodes = "id,label\n1,x\n2,y\n3,x\n", table(text=["a b", "c d", "e f", "g h"])
    with pytest.raises(BadInput, match=r"like row numbers.*set `id_column` to id"):
        submit(file, nodes=nodes)
    assert labels(submit(file, nodes=nodes, id_column="id")) == {"1": "x", "2": "y", "3": "x"}


def test_another_tools_ids_are_told_that_the_texts_will_do(submit):
    file = "id,text,label\n101,two,x\n"
    assert submit(file).hint.code == "ids_unknown_beside_texts"
    assert labels(submit(file, id_column="none")) == {"b": "x"}


def test_every_copy_is_labelled_and_doubtful_rows_are_named(submit):
    texts = ["same", "same", "Apple", "apple", "lone"]
    file = table(text=["same", "same", "APPLE", "apple", "lone", "lone", ""], label=[*"xxxyxyx"])
    found = submit(file, texts)
    assert labels(found) == {"a": "x", "b": "x", "d": "y", "e": "x"}
    assert faults(found) == {
        "line 4": "text_of_several_nodes",
        "line 7": "text_labelled_twice",
        "line 8": "row_without_text",
    }


def test_rows_and_copies_do_not_multiply(submit):
    nodes = table(id=range(3000), text="same")
    assert len(submit(table(text=["same"] * 3000, label="x"), nodes=nodes).votes) == 3000


def test_a_few_swapped_ids_are_bad_rows_and_the_texts_put_them_right(submit):
    texts = ["one", "two", "three", "four", "five"]
    file = table(id=[*"bacde"], text=texts, label=[*"vwxyz"])
    assert labels(submit(file, texts)) == {"c": "x", "d": "y", "e": "z"}
    assert labels(submit(file, texts, id_column="none")) == dict(zip("abcde", "vwxyz", strict=True))


@pytest.mark.parametrize(
    "file",
    [
        ",text,label\n0,two,x\n",
        "No.,Text,Label\n1,two,x\n",
        "text,topic\ntwo,x\n",
        '{"text": "two", "label": "x"}',
        "row,text,label\na,two,x\n",
    ],
)
def test_what_is_no_id_does_not_place_a_vote(submit, file):
    assert labels(submit(file)) == {"b": "x"}


def test_ids_under_any_heading_tell_copies_apart(submit):
    assert labels(submit("ref,text,label\nb,same,x\na,same,y\n", ["same"] * 2)) == {"a": "y", "b": "x"}


def test_a_column_that_is_not_the_text_must_name_one_node(submit):
    found = submit("city,label\nOslo,x\nBern,y\n", nodes="id,city\na,Oslo\nb,Oslo\nc,Bern\n")
    assert (labels(found), faults(found)) == ({"c": "y"}, {"line 2": "text_of_several_nodes"})


def test_the_sheet_of_labels_is_found_beside_that_of_items(submit):
    def book(**labelled):
        file = io.BytesIO()
        with pd.ExcelWriter(file) as writer:
            pd.DataFrame({"id": ["a"], "text": "one"}).to_excel(writer, sheet_name="Items", index=False)
            pd.DataFrame(labelled).to_excel(writer, sheet_name="Labels", index=False)
        return file.getvalue()

    assert labels(submit(book(id=["a"], label="x"))) == {"a": "x"}
    with pytest.raises(BadInput, match="`sheet` picks another"):
        submit(book(text=["one"], topic="x"))
    assert labels(submit(book(text=["one"], topic="x"), sheet="Labels")) == {"a": "x"}


def test_a_sheet_is_chosen(submit):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name in ("x", "y"):
            pd.DataFrame({"id": ["a"], "label": name}).to_excel(writer, sheet_name=name, index=False)
    assert labels(submit(book.getvalue(), sheet="y")) == {"a": "y"}


@pytest.mark.parametrize(
    ("file", "fields"),
    [
        *(
            (f"task,{heading},label\na,ann,bug\na,bo,fee\nb,bo,bug\n", {})
            for heading in ("worker", "WorkerId", "_worker_id", "Coder", "user", "user name", "Labelled by")
        ),
        ("id,who,label\na,ann,bug\na,bo,fee\nb,bo,bug\n", {"annotator_column": "who"}),
        ("id,worker,label\na,ann,bug\na,bo,fee\nb,ｂo,bug\n", {}),
        ("text,worker,label\none,ann,bug\none,bo,fee\ntwo,bo,bug\n", {}),
        (
            "HITId,WorkerId,AssignmentStatus,Input.text,Answer.topic.label\n"
            "h1,ann,Approved,one,bug\nh1,bo,Submitted,one,fee\nh2,bo,Approved,two,bug\nh2,cy,Rejected,two,fee\n",
            {},
        ),
        ("id,ann,bo,notes\na,bug,fee,hard\nb,,bug,\n", {}),
        ("item,ann,bo\na,bug,fee\nb,,bug\n", {}),
        ("text,label_ann,label_bo\none,bug,fee\ntwo,,bug\n", {}),
        ("id,ann,bo,label\na,bug,fee,bug\nb,,bug,bug\n", {"annotator_columns": "ann, bo"}),
    ],
)
def test_crowd_tables(submit, file, fields):
    found = {(vote.node, vote.annotator): vote.label for vote in submit(file, **fields).votes}
    assert found == {("a", "ann"): "bug", ("a", "bo"): "fee", ("b", "bo"): "bug"}


def test_numbers_are_peoples_answers_under_peoples_headings(submit):
    found = submit("id,Rater 1,Rater 2\na,0,1\n").votes
    assert [(vote.annotator, vote.label) for vote in found] == [("Rater 1", "0"), ("Rater 2", "1")]


@pytest.mark.parametrize("heading", ["gold,predicted", "label_1,label_2", "primary,secondary"])
def test_columns_that_are_no_peoples_are_refused(submit, heading):
    for file in (f"id,{heading}\na,bug,bug\n", "id,spam,urgent\na,1,1\n"):
        with pytest.raises(BadInput, match="`annotator_columns`"):
            submit(file)


def test_notes_and_second_questions_are_nobodys_votes(submit):
    found = submit("id,rater_1,rater_1_comment,rater_2\na,bug,hard,fee\n").votes
    assert [(vote.annotator, vote.label) for vote in found] == [("rater_1", "bug"), ("rater_2", "fee")]
    for file in (
        "id,topic,mood\na,other,other\nb,bug,cross\n",
        "id,topic,annotator_confidence,annotator_notes\na,bug,high,hard\n",
    ):
        with pytest.raises(BadInput, match="`label_column`"):
            submit(file)


def test_a_class_named_reject_is_no_verdict(submit):
    assert labels(submit("id,label,earlier\na,reject,reject\n")) == {"a": "reject"}


def test_users_that_are_nodes_or_their_data_are_no_annotators(submit):
    for file, nodes in (("user,label\na,x\n", None), ("id,user,label\na,u1,x\n", "id,user\na,u1\n")):
        assert [vote[:2] for vote in submit(file, nodes=nodes).votes] == [("a", "anonymous")]


def test_computed_confidences_tell_of_a_model(submit):
    file = "id,label,confidence\na,x,0.8731\n"
    with pytest.raises(BadInput, match="a model's predictions"):
        submit(file)
    assert submit(file, source="model").votes[0].confidence == 0.8731
    assert labels(submit("id,label,confidence\na,x,0.8\n")) == {"a": "x"}
    assert labels(submit(file, label_column="label")) == {"a": "x"}
    for heading in ("worker", "predicted"):
        assert labels(submit(f"id,label,{heading},confidence\na,x,y,0.667\n")) == {"a": "x"}


def test_a_column_of_predictions_is_never_guessed_to_be_votes(submit):
    file = "id,predicted_label\na,x\n"
    with pytest.raises(BadInput, match="a model's predictions"):
        submit(file)
    assert labels(submit(file, source="model")) == {"a": "x"}
    assert labels(submit(file, label_column="predicted_label")) == {"a": "x"}


def test_picks_of_a_project_that_was_made_of_a_data_set_are_votes(submit):
    found = submit(
        "rank,id,gain,covered,source,label\n1,a,1,1,predicted,x\n", nodes="id,source\na,predicted\n"
    )
    assert [(vote.label, vote.source) for vote in found.votes] == [("x", "person")]


def test_rows_that_say_they_are_a_models_are_guesses(submit):
    found = submit("id,label,source,confidence\na,x,model,0.5\nb,y,person,\n").votes
    assert [(vote.source, vote.confidence) for vote in found] == [("model", 0.5), ("person", None)]
