"""Graph files that look like something else than they are."""

import io
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

from labelcover.ingest.given import Upload
from labelcover.ingest.upload import read_graph
from labelcover.runtime.errors import TooLarge
from labelcover.runtime.settings import Settings

INDEX = np.array([range(7), range(1, 8)])
PATH = {(str(a), str(b)) for a, b in INDEX.T}


@pytest.mark.parametrize(
    "file",
    [
        lambda file: np.savetxt(file, INDEX),
        lambda file: np.savetxt(file, INDEX, "%d", ","),
        lambda file: np.savetxt(file, INDEX, "%.1f"),
        str(INDEX.tolist()),
        pd.DataFrame(INDEX).to_csv(),
        pd.DataFrame(INDEX).to_csv(index=False),
    ],
)
def test_an_edge_index_as_text(read, edges, file):
    assert edges(read(file)) == PATH


@pytest.mark.parametrize("file", ["0 1 2\n1 2 3\n", "[[0, 1, 2], [1, 2, 3]]"])
def test_two_short_rows_are_edges_with_a_warning(read, edges, file):
    reading = read(file)
    assert (edges(reading), "`edge_index`" in reading.warnings[0]) == ({("0", "1"), ("1", "2")}, True)


@pytest.mark.parametrize("size", [12, 600])
@pytest.mark.parametrize("both_ways", [True, False])
def test_an_adjacency_list_is_read_or_named(read, refusal, edges, size, both_ways):
    network = nx.random_regular_graph(4, size, seed=0)
    lines = list(nx.generate_adjlist(network.to_directed() if both_ways else network))
    text, whole = "\n".join(lines), {tuple(sorted(map(str, edge))) for edge in network.edges}
    assert edges(read(text, format="adjlist")) == whole
    if not both_ways:
        assert "adjacency list" in refusal(text)
    else:
        assert edges(read(text)) == whole


def test_an_adjacency_list_with_a_header_is_read_or_named(read, refusal, edges):
    ring = {("1", "2"), ("1", "3"), ("2", "4"), ("3", "4")}
    assert edges(read("node,n1,n2\n1,2,3\n2,1,4\n3,1,4\n4,2,3\n")) == ring
    one_way = "who,first,second\n1,2,3\n2,4,1\n3,4,1\n"
    assert "adjacency list" in refusal(one_way)
    assert edges(read(one_way, format="adjlist")) == ring
    assert "adjacency list" in refusal("node,neighbours\n1,2 3\n2,1\n3,1\n")
    assert "adjacency list" in refusal('node,neighbours\n1,"[2, 3]"\n2,[1]\n3,[1]\n')


def test_weights_are_no_neighbours(read, edges):
    reading = read("1 2 5\n2 3 1\n3 4 7\n4 5 1\n")
    assert edges(reading) == {("1", "2"), ("2", "3"), ("3", "4"), ("4", "5")}
    assert "adjacency" not in " ".join(reading.warnings)


@pytest.mark.parametrize(
    "file",
    [
        "DL N=3 FORMAT=EDGELIST1\nLABELS EMBEDDED\nDATA:\na b 1\nb c 2\n",
        "dl n = 3, format = nodelist1\nlabels:\na,b,c\ndata:\n2 1 3\n",
        "dl n=3\nlabels:\na b c\ndata:\n0 1 0\n1 0 1\n0 1 0\n",
        "dl n=3 format=fullmatrix labels embedded\ndata:\n a b c\na 0 1 0\nb 1 0 1\nc 0 1 0\n",
        "b: a c\nc: b\n",
        '*Vector v\n*Vertices 3\n.1\n.2\n.3\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2\n2 3\n',
        'A pond\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2\n2 3\n',
        '[{"Sender": "a", "Recipient": "b"}, {"Sender": "b", "Recipient": "c"}]',
    ],
)
def test_other_dialects(read, edges, file):
    assert edges(read(file)) == {("a", "b"), ("b", "c")}


def test_refusals_name_the_cause(read, refusal, edges):
    assert "UCINET" in refusal("dl nr=2 nc=2\ndata:\n1 0\n0 1\n")
    assert "line 3" in refusal("dl n=2 format=edgelist1\ndata:\n1 9\n")
    assert "the fields `source` and `target`" in refusal('[{"p": 1, "q": 2}]')
    assert edges(read('{"p": 1, "q": 2}\n{"p": 3, "q": 2}\n', source="p", target="q")) == {
        ("1", "2"),
        ("2", "3"),
    }
    assert "torch.save" in refusal(lambda file: zipfile.ZipFile(file, "w").writestr("x/data.pkl", ""))


@pytest.mark.parametrize(
    ("file", "is_refused", "expected"),
    [
        ("userId,movieId,rating\n1,1,4\n1,2,5\n2,1,3\n", True, {("1", "2")}),
        ('[{"user": 1, "item": 2}, {"user": 2, "item": 3}]', True, {("1", "2"), ("2", "3")}),
        ("user_id,item_id\nu1,i1\nu1,i2\n", False, {("i1", "u1"), ("i2", "u1")}),
        ("user1,user2\n1,2\n2,3\n", False, {("1", "2"), ("2", "3")}),
    ],
)
def test_two_modes_that_share_ids_merge_only_on_request(read, refusal, edges, file, is_refused, expected):
    if is_refused:
        assert "`two_mode`" in refusal(file)
        assert read(file, two_mode=True).graph.n == 4
    assert edges(read(file, two_mode=False if is_refused else None)) == expected


def test_an_explicit_zero_is_no_edge(read):
    matrix = sparse.coo_array(([1.0, 0.0], ([0, 1], [1, 2])), shape=(3, 3))
    for file in (matrix, lambda file: scipy_io.mmwrite(file, matrix)):
        assert read(file).graph.degrees.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    "file",
    [
        '<gexf><graph><nodes><node id="a"><nodes><node id="b"/></nodes>'
        '<attvalues><attvalue for="k" value="v"/></attvalues></node></nodes></graph></gexf>',
        '<graphml><graph><node id="a"><graph><node id="b"/></graph><data key="k">v</data></node>'
        "</graph></graphml>",
    ],
)
def test_attributes_after_nested_nodes_are_the_parents(read, data, file):
    assert data(read(file)) == {"a": {"k": "v"}, "b": {}}


def test_a_strict_workbook(read, edges):
    usual, strict = io.BytesIO(), io.BytesIO()
    pd.DataFrame(INDEX.T, columns=["source", "target"]).to_excel(usual, index=False)
    with zipfile.ZipFile(usual) as old, zipfile.ZipFile(strict, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for kind in (b"spreadsheetml", b"officeDocument"):
                part = part.replace(
                    b"schemas.openxmlformats.org/%s/2006" % kind, b"purl.oclc.org/ooxml/" + kind
                )
            new.writestr(name, part)
    assert edges(read(strict.getvalue())) == PATH


@pytest.mark.parametrize("extension", ["json", "gml", "graphml", "mtx"])
def test_a_table_under_any_name(saved, edges, extension):
    upload = Upload(saved("source,target\na,b\n", f"edges.{extension}"))
    assert edges(read_graph(upload, Settings())) == {("a", "b")}


@pytest.mark.parametrize(
    "file",
    [
        "%%MatrixMarket matrix coordinate pattern general\n20000000 20000000 1\n1 2\n",
        "*Vertices 20000000\n*Edges\n1 2\n",
        "dl n=20000000 format=edgelist1\ndata:\n1 2\n",
        sparse.coo_array(([1], ([0], [1])), shape=(20_000_000, 20_000_000)),
    ],
    ids=["mtx", "pajek", "dl", "npz"],
)
def test_a_tiny_file_cannot_declare_millions_of_nodes(read, file):
    with pytest.raises(TooLarge, match="declares 20,000,000 nodes in only"):
        read(file)


def test_a_no_break_space_parts_an_adjacency_list_as_a_space_does(read, edges):
    assert edges(read("a:\xa0b c\xa0d\nb: a\n", format="adjlist")) == {("a", "b"), ("a", "c"), ("a", "d")}
