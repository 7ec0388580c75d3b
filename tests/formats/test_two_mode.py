import json

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

RATINGS = "userId,movieId,rating\n1,1,4\n1,2,5\n2,1,3\n3,2,1\n"
PAIRS = [(1, 1), (1, 2), (2, 1), (3, 2)]
MOVIES = "id,title\n1,Up\n2,Heat\n"


def ids(reading, nodes=None):
    graph = reading.graph
    return graph.names(np.flatnonzero(graph.subjects) if nodes is None else nodes)


def prefixed(first, second, start=1):
    return {tuple(sorted([f"{first}{a - 1 + start}", f"{second}{b - 1 + start}"])) for a, b in PAIRS}


@pytest.mark.parametrize(
    ("file", "prefixes"),
    [
        (RATINGS, ["user:", "movie:"]),
        ("Gene ID;Größe\n1;1\n1;2\n2;1\n3;2\n", ["gene:", "größe:"]),
        ("1 1\n1 2\n2 1\n3 2\n", ["source:", "target:"]),
        ("a_id,a_ID\n1,1\n1,2\n2,1\n3,2\n", ["source:", "target:"]),
        (json.dumps([{"user": a, "item": b} for a, b in PAIRS]), ["user:", "item:"]),
        (np.array(PAIRS).T, ["source:", "target:"]),
    ],
    ids=range(6),
)
def test_the_two_ends_are_read_apart(read, edges, file, prefixes):
    reading = read(file, two_mode=True)
    assert (reading.read_as["prefixes"], edges(reading)) == (prefixes, prefixed(*prefixes))
    assert len(ids(reading)) == 5 and not any("two-mode" in warning for warning in reading.warnings)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("% bip unweighted\n1 1\n1 2\n2 1\n3 2\n", prefixed("source:", "target:")),
        (
            "%%MatrixMarket matrix coordinate pattern general\n3 2 4\n1 1\n1 2\n2 1\n3 2\n",
            prefixed("row:", "column:"),
        ),
        ("%%MatrixMarket matrix array real general\n3 2\n1\n1\n0\n1\n0\n1\n", prefixed("row:", "column:")),
        (sparse.csr_array([[1, 1], [1, 0], [0, 1]]), prefixed("row:", "column:", 0)),
    ],
    ids=["konect", "coordinate", "array", "npz"],
)
def test_a_file_that_declares_two_modes_needs_no_field(read, edges, file, expected):
    reading = read(file)
    assert edges(reading) == expected and "`two_mode`" in reading.warnings[0]


def test_without_the_field_ids_stay_as_they_are(read, refusal):
    assert "`two_mode` set to true" in refusal(RATINGS)
    assert ids(read(RATINGS, two_mode=False)) == ["1", "2", "3"]
    assert ids(read("% bip\nu1 i1\nu2 i1\n")) == ["i1", "u1", "u2"]
    assert ids(read("% bip\n1 1\n2 1\n", two_mode=False)) == ["1", "2"]
    assert ids(read("*Vertices 3 2\n*Edges\n1 3\n2 3\n")) == ["1", "2", "3"]
    assert "3 rows and 2 columns" in refusal(sparse.csr_array(np.ones((3, 2))), two_mode=False)


def test_a_file_that_lists_its_nodes_tells_their_kinds(read, refusal):
    network = nx.Graph([("x", "ann"), ("bo", "x")])
    assert "`bipartite`" in refusal(lambda file: nx.write_graphml(nx.path_graph(3), file), two_mode=True)
    nx.set_node_attributes(network, {"ann": 0, "bo": 0, "x": 1}, "bipartite")
    found = read(lambda file: nx.write_graphml(network, file), two_mode=True)
    assert sorted(ids(found)) == ["source:ann", "source:bo", "target:x"]
    found = read("*Vertices 3 2\n*Edges\n3 1\n2 3\n", two_mode=True)
    assert ids(found) == ["source:1", "source:2", "target:3"]
    assert "of one kind" in refusal("*Vertices 3 2\n*Edges\n1 2\n2 3\n", two_mode=True)


@pytest.mark.parametrize(
    "nodes",
    [
        MOVIES,
        MOVIES.replace("id", "movieId"),
        "id,title\nmovie:1,Up\nmovie:2,Heat\n",
        "title,id\nHeat,2\nUp,1\n",
    ],
)
def test_a_node_table_describes_one_kind(read, data, nodes):
    reading = read(RATINGS, nodes, two_mode=True)
    assert (ids(reading), reading.read_as["described"]) == (["movie:1", "movie:2"], ["movie:"])
    assert (data(reading)["movie:2"], data(reading)["user:2"]) == ({"title": "Heat"}, {})
    assert not any("no row" in warning for warning in reading.warnings)


def test_a_table_that_fits_both_kinds_is_refused_until_it_names_its_kind(read, refusal, codes):
    both = "user,item\n1,1\n2,2\n"
    assert "called one of 'user', 'item'" in refusal(both, MOVIES, two_mode=True)
    reading = read(both, MOVIES.replace("id", "item"), two_mode=True)
    assert (ids(reading), codes(reading)) == (["item:1", "item:2"], ["texts_became_tf_idf"])


@pytest.mark.parametrize(
    "files",
    [
        {"features": np.array([[1.0, 2], [3, 4]])},
        {"features": np.array([[3.0, 4], [1, 2]]), "nodes": "id\n2\n1\n"},
        {"features": "movie,a,b\n2,3,4\n1,1,2\n"},
        {"features": "a,b,movieId\n3,4,2\n1,2,1\n"},
        {"features": "id,a,b\nmovie:2,3,4\nmovie:1,1,2\n", "nodes": MOVIES},
    ],
)
def test_features_may_be_for_one_kind(read, files):
    reading = read(RATINGS, **files, two_mode=True)
    graph = reading.graph
    assert graph.features[graph.find(["movie:1", "movie:2"])].tolist() == [[1, 2], [3, 4]]
    assert (ids(reading), ids(reading, graph.featureless)) == (
        ["movie:1", "movie:2"],
        ["user:1", "user:2", "user:3"],
    )


def test_texts_may_be_for_one_kind(read):
    reading = read(RATINGS, "movie,text\n1,red pear\n2,red owl\n", text_column="text", two_mode=True)
    assert ids(reading, reading.graph.featureless) == ["user:1", "user:2", "user:3"]
    assert not any("empty" in warning or "no text" in warning for warning in reading.warnings)


def test_it_grows_apart_whichever_way_round_the_columns_come(read, refusal, edges):
    first = read(RATINGS, features="movie,a\n1,1\n2,2\n", two_mode=True)
    for more in ("user,movie\n4,1\n", "movie,user\n1,4\n", "source,target\nmovie:1,user:4\n", "4 1\n"):
        assert edges(read(more, base=first)) - edges(first) == {("movie:1", "user:4")}
    assert "'movie:3'" in refusal("user,movie\n1,3\n", base=first)
    grown = read("user,movie\n1,3\n", features="id,a\n3,7\n", base=first)
    assert ids(grown) == ["movie:1", "movie:2", "movie:3"] and grown.read_as["prefixes"] == [
        "user:",
        "movie:",
    ]
    both = read(nodes="user,age\n1,30\n", base=first)
    assert len(ids(both)) == 5 and "Both kinds" in both.warnings[-1]


def test_what_cannot_be_done_is_refused_by_name(read, refusal):
    symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"
    assert "symmetric" in refusal(symmetric, two_mode=True)
    assert "`two_mode`" in refusal(features=np.eye(3), two_mode=True)
    assert "`two_mode` cannot" in refusal(RATINGS, base=read(RATINGS, two_mode=False), two_mode=True)
    assert "`two_mode` cannot" in refusal(RATINGS, base=read(RATINGS, two_mode=True), two_mode=False)
    assert "'movie:2'" in refusal(RATINGS, features="movie,a\n1,1\n", two_mode=True)
    assert "none of the graph's ids" in refusal(RATINGS, "id\nx\n", two_mode=True)
    assert "prefix, but not '2'" in refusal(RATINGS, "id\nmovie:1\n2\n", two_mode=True)
    assert "3 'user:' and 2 'movie:'" in refusal(RATINGS, features=np.ones((1, 2)), two_mode=True)
