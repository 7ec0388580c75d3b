import gzip
import json
from pathlib import Path

import pytest

from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.votes.files import read_file
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

FOLDER = Path(__file__).parents[1] / "fixtures" / "inputs"
UPLOADS = FOLDER.with_name("uploads")
WARNED = {"semicolon-cp1252.csv": ["encoding_guessed"]}
SAMPLES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["file"])
def test_content_alone_decides_the_format_gzipped_or_not(read, refusal, codes, sample):
    content = (FOLDER / sample["file"]).read_bytes()
    for form in [content] if sample["file"].endswith(".gz") else [content, gzip.compress(content)]:
        if "error" in sample:
            assert sample["error"] in refusal(form)
        else:
            reading = read(form)
            graph = reading.graph
            assert (sorted(graph.ids.to_pylist()), graph.edge_count) == (sample["nodes"], sample["edges"])
            assert codes(reading) == WARNED.get(sample["file"], [])


def upload(name):
    return (UPLOADS / name).read_bytes()


def votes_on(graph, name):
    return read_file(Source(UPLOADS / name, "votes"), Settings(), graph)


def test_ids_that_a_tool_has_rounded_are_kept_and_told(read, edges, codes):
    reading = read(upload("graphml-rounded.g.graphml"))
    assert edges(reading) == {("1234570", "2345680"), ("2345680", "3456790")}
    assert codes(reading) == ["rounded_ids"]


def test_votes_under_the_ids_of_another_tool_are_refused(read):
    graph = read(upload("foreign-ids.edges.csv"), upload("foreign-ids.nodes.csv")).graph
    with pytest.raises(BadInput) as caught:
        votes_on(graph, "foreign-ids.labels.csv")
    assert (caught.value.message.code, caught.value.message.values["other"]) == ("ids_of_other_texts", ["5"])


def test_of_lists_in_cells_only_those_of_one_class_are_votes(read, codes):
    submission = votes_on(read(upload("list-cells.edges.csv")).graph, "list-cells.labels.csv")
    assert {vote.node: vote.label for vote in submission.votes} == {"a": "x", "d": "y"}
    assert [row["place"] for row in submission.rejected] == ["votes, line 3"]
    assert codes(submission) == ["rows_without_label"]
