import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelcover.ingest.given import Edges
from labelcover.ingest.upload import read_graph
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

EDGES = "source,target\na,b\nb,c\n"
NODES = "id\nc\na\nb\n"
ROWS = np.array([[5.0, 0.5], [1, 0], [3, -4]])
IN_ORDER = ROWS[[1, 2, 0]].tolist()
FRAME = pd.DataFrame(ROWS, index=["c", "a", "b"])
TEXTS = "id,Text\nc1,cats purr\nc2,my cats purr loudly\ns1,ships sail\ns2,tall ships sail far\n"


@pytest.mark.parametrize(
    "table",
    [
        "id,text\nb,two\na,one\nc,\n",
        "text,ID\ntwo,b\none,a\n,c\n",
        ",account,text\n0,b,two\n1,a,one\n2,c,\n",
        "text,account\ntwo,b\none,a\n,c\n",
        "user:ID(User),text\nb,two\na,one\nc\n",
        pd.DataFrame({"text": ["two", "one", None]}, index=["b", "a", "c"]),
        pd.DataFrame({"text": ["two", "one", ""], "node": list("bac")}),
    ],
)
def test_node_tables(read, data, table):
    assert data(read(EDGES, table)) == {"a": {"text": "one"}, "b": {"text": "two"}, "c": {}}


def test_a_node_table_without_known_names(read, data):
    assert data(read(EDGES, "a,one\nb,two\nc,three\n"))["a"] == {"column 2": "one"}
    assert data(read(EDGES, "account,2030\na,1\nb,2\nc,3\n")) == {
        node: {"2030": value} for node, value in zip("abc", "123", strict=True)
    }
    assert read(EDGES, "Nodes of March\nid\na\nb\nc\n").graph.n == 3
    assert read(EDGES, "a\nAnsa Vell\nb\nZoë Marn\n").graph.n == 5
    assert data(read(EDGES, "id,peer\na,b\n", id_column="peer"))["b"] == {"id": "a"}


def test_data_is_flat_and_safe_for_json(read, data):
    columns = {
        "id": ["a"],
        "x": [np.inf],
        "tags": [["p"]],
        "day": [pd.Timestamp("2031-04-01").date()],
        "ok": [True],
    }
    assert data(read(EDGES, pd.DataFrame(columns)))["a"] == {"tags": '["p"]', "day": "2031-04-01", "ok": True}


def test_a_node_table_that_spells_ids_otherwise_is_refused_or_told(read, refusal):
    assert "Its ids are '01', '02', '03', and theirs are '1'" in refusal("1,2\n2,3\n", "id\n01\n02\n03\n")
    reading = read("1,2\n2,3\n", "id\n1\n02\n03\n")
    assert ("no row for 2" in reading.warnings[0], "adds 2 nodes" in reading.warnings[1]) == (True, True)
    assert reading.graph.ids.to_pylist() == ["1", "2", "3", "02", "03"]


def test_a_repeated_id_names_both_lines(refusal):
    assert "line 4: the id 'a' has a row already, on line 2" in refusal(EDGES, "id\na\nb\na\n")


@pytest.mark.parametrize(
    "features", [ROWS, np.asfortranarray(ROWS), ROWS.astype(">f2"), lambda f: np.savez(f, x=ROWS)]
)
def test_an_array_follows_the_node_table(read, features):
    found = read(EDGES, NODES, features).graph.features
    assert (found.dtype, found.tolist()) == (np.float32, IN_ORDER)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_features_stay_sparse(read, kind):
    found = read(EDGES, NODES, kind(ROWS)).graph.features
    assert (type(found), found.dtype, found.toarray().tolist()) == (sparse.csr_array, np.float32, IN_ORDER)


@pytest.mark.parametrize(
    "table",
    [
        FRAME.to_csv(),
        FRAME.to_csv(header=False),
        FRAME.to_csv(header=False, sep=" "),
        "3 2\n" + FRAME.to_csv(header=False, sep=" "),  # word2vec and node2vec
        FRAME.to_csv(sep=";", decimal=",", index_label="node"),
        FRAME.rename_axis("account").reset_index().to_csv(),
        FRAME.assign(note="some words").to_csv(index_label="id"),
        FRAME.rename(columns=str),
        pd.DataFrame({"embedding": list(ROWS), "id": FRAME.index}),
        pd.DataFrame({"id": FRAME.index, "embedding": list(ROWS)}).to_csv(index=False),
        pd.DataFrame({"id": FRAME.index, "embedding": ROWS.tolist()}).to_csv(index=False),
    ],
)
def test_a_feature_table_is_keyed_by_id(read, table):
    assert read(EDGES, features=table).graph.features.tolist() == IN_ORDER


@pytest.mark.parametrize("table", [lambda file: np.savetxt(file, ROWS), FRAME.to_csv(index=False)])
def test_a_feature_table_without_ids_follows_the_node_table(read, table):
    assert read(EDGES, NODES, table).graph.features.tolist() == IN_ORDER


def test_ids_that_look_like_features_are_known_by_the_graph(read):
    assert read("2.10,2.1\n", features="2.10,7\n2.1,8\n").graph.features.tolist() == [[8], [7]]
    saved = read("1,2\n", features=lambda file: np.savetxt(file, [[2, 0.5], [1, 4]]))
    assert saved.graph.features.tolist() == [[4], [0.5]]


def test_an_array_without_a_node_table(read, refusal):
    assert read("2,1\n1,0\n", features=ROWS).graph.features.tolist() == ROWS.tolist()
    assert read("*Vertices 3\n1 c\n2 a\n3 b\n", features=ROWS).graph.features.tolist() == IN_ORDER
    assert "Send `nodes`" in refusal(EDGES, features=ROWS)


def broken_sparse(**parts):
    whole = {"format": b"csr", "shape": [3, 2], "data": [1.0], "indices": [0], "indptr": [0, 1, 1, 1]}
    return lambda file: np.savez(file, **whole | parts)


@pytest.mark.parametrize(
    ("features", "told"),
    [
        (ROWS[:2], "2 rows, but 3 nodes"),
        (np.where(ROWS == 3, np.nan, ROWS), "row 2, column 0, counting from 0, is NaN"),
        (sparse.csr_array(np.where(ROWS == -4, np.inf, ROWS)), "row 2, column 1"),
        (ROWS * 1e300, "too large"),
        (np.array([{}, {}, {}]), "pickled"),
        (lambda file: np.savez(file, x=np.array([{}])), "pickled"),
        (lambda file: np.savez(file, x=ROWS, y=ROWS), "'x', 'y'"),
        (np.array([["a"]] * 3), "real numbers"),
        (np.ones((3, 2, 2)), "shape"),
        (broken_sparse(indices=[2]), "indices"),
        (broken_sparse(indices=[-1]), "indices"),
        (broken_sparse(indptr=[0, 9, 0, 0]), "pointers"),
        ("id,x\na,1\nb,2\nc,3\nd,4\n", "unknown ids, which the graph lacks: 'd'"),
        ("id,x\na,1\nb,2\n", "none for the nodes 'c'"),
        ("id,x\na,1\nb,NaN\nc,3\n", "line 3, column 'x': 'NaN'"),
        ("id,x\na,1\nb,\nc,3\n", "line 3, column 'x': the cell is empty"),
        ("id;x\na;1,234\nb;2\nc;3\n", "thousands comma"),
        ("id;x\na;1.234\nb;0,5\nc;3\n", "'1.234' has a point"),
        ("id,x\na,0,5\nb,1,5\nc,2,5\n", "line 2: the row has 3 cells"),
        ('"id","x"\n"a",0,5\n"b",1,5\n"c",2,5\n', "line 2: the row has 3 cells"),
        (pd.DataFrame({"id": list("abc"), "x": [[1.0], [1.0, 2.0], [1.0]]}), "row 2"),
    ],
)
def test_bad_features_are_refused_by_name(refusal, features, told):
    assert told in refusal(EDGES, NODES, features)


def test_decimal_commas_between_commas_are_not_taken_for_row_names(refusal):
    assert "3 cells" in refusal("1,2\n2,3\n", features="id,x\n1,0,5\n2,1,5\n3,2,5\n")


def test_features_alone_make_a_graph(read, edges):
    points = np.array([[1, 0.1], [0.1, 1], [9, 0], [0, 2], [0, 0]])
    reading = read(features=points, neighbours=1)
    assert (edges(reading), reading.read_as["neighbours"]) == ({("0", "2"), ("1", "3")}, 1)
    assert "'4'" in reading.warnings[0]


def test_the_neighbour_graph_does_not_depend_on_row_order(read, edges):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(60, 4)))  # Many ties.
    tables = [frame.sample(frac=1, random_state=seed).to_csv(index_label="id") for seed in (0, 1)]
    assert edges(read(features=tables[0], neighbours=3)) == edges(read(features=tables[1], neighbours=3))


def test_text_makes_features_and_edges(read, edges, data, refusal):
    reading = read(nodes=TEXTS, text_column="text")
    assert edges(reading) == {("c1", "c2"), ("s1", "s2")}
    assert (reading.graph.features.shape, data(reading)["s1"]) == ((4, 8), {"Text": "ships sail"})
    assert edges(read(nodes="text\n猫が好き\n船に乗る\n猫が寝る時\n", text_column="text", neighbours=1)) >= {
        ("0", "2")
    }
    assert edges(read("c1,s1\n", TEXTS, text_column="text")) == {("c1", "s1")}
    assert "'Text'" in refusal(nodes=TEXTS, text_column="body")
    assert "no words" in refusal(nodes="id,text\na,?\n", text_column="text")


def test_growth_adds_nodes_edges_data_and_features(read, edges, data):
    base = read(EDGES, "id,text\nc,three\na,one\nb,two\n", sparse.csr_array(ROWS))
    grown = read("0,a\nb,a\n", "id,text,age\n0,new,5\nb,,7\n", np.array([[8, 9], [6, 7]]), base=base)
    assert edges(grown) == {("0", "a"), ("a", "b"), ("b", "c")}
    assert grown.graph.features.toarray().tolist() == [[8, 9], [1, 0], [6, 7], [5, 0.5]]
    assert (data(grown)["b"], grown.read_as["repeats"]) == ({"text": "two", "age": "7"}, 1)


def test_growth_keeps_every_node_with_features(read, refusal):
    base = read(EDGES, features="id,x,y\na,1,2\nb,3,4\nc,5,6\n")
    assert "'d'" in refusal("c,d\n", base=base)
    assert "has 1 feature columns" in refusal("c,d\n", features="id,x\nd,1\n", base=base)
    assert "another order" in refusal("c,d\n", features="id,y,x\nd,1,2\n", base=base)
    assert read("c,d\n", features=np.array([[7, 8]]), base=base).graph.features[3].tolist() == [7, 8]
    assert read_graph(Edges([["a", "c"]], []), Settings(), base).graph.features.shape == (3, 2)
    with pytest.raises(BadInput, match="width 2"):
        read_graph(Edges([], ["d"]), Settings(), base)


def test_growth_of_a_column_with_another_type(read, data):
    base = read(EDGES, pd.DataFrame({"id": ["a"], "age": [5]}))
    assert data(read(nodes="id,age\nb,7\n", base=base))["b"] == {"age": 7}
    assert [row.get("age") for row in data(read(nodes="id,age\nb,07\n", base=base)).values()] == [
        "5",
        "07",
        None,
    ]


def test_a_neighbour_graph_grows_as_it_was_made(read, edges):
    base = read(features=np.array([[1, 0.1], [0.1, 1], [9, 0], [0, 2]]), neighbours=1)
    assert edges(read(features=np.array([[0, 5]]), base=base)) == edges(base) | {("3", "4")}
    base = read(nodes=TEXTS, text_column="text", neighbours=1)
    grown = read(nodes="id,text\nnew,tall masts\n", base=base)
    grown = read(nodes="id,TEXT\nlast,masts\n", base=grown)
    assert edges(grown) == edges(base) | {("new", "s2"), ("last", "new")}
    assert grown.graph.features.shape == (6, 9)


NUMBERED = pd.DataFrame(ROWS, columns=["x", "y"])
SHUFFLED = "id\n2\n0\n1\n"


@pytest.mark.parametrize(
    ("file", "nodes", "features", "told", "order"),
    [
        ("1,2\n2,0\n", SHUFFLED, NUMBERED, "order in which the nodes are listed: '2', '0', '1'", [1, 2, 0]),
        (
            "*Vertices 3\n1 2\n2 0\n3 1\n*Edges\n1 2\n",
            None,
            ROWS,
            "order in which the nodes are listed",
            [1, 2, 0],
        ),
    ],
)
def test_rows_that_could_follow_the_list_or_the_numbers_are_told(read, file, nodes, features, told, order):
    reading = read(file, nodes, features)
    assert told in " ".join(reading.warnings)
    assert reading.graph.features.tolist() == ROWS[order].tolist()


def test_row_numbers_that_may_be_ids_are_refused_and_both_remedies_work(read, refusal):
    assert "Call it `id`" in refusal("1,2\n2,0\n", SHUFFLED, NUMBERED.to_csv())
    for saved, order in ((NUMBERED.to_csv(index_label="id"), [0, 1, 2]), (NUMBERED, [1, 2, 0])):
        assert read("1,2\n2,0\n", SHUFFLED, saved).graph.features.tolist() == ROWS[order].tolist()


def test_rows_whose_order_is_plain_draw_no_warning(read):
    for nodes, features in ((SHUFFLED, ROWS), ("id\n0\n1\n2\n", NUMBERED.to_csv())):
        assert read("from,to\n1,2\n2,0\n", nodes, features).warnings == []


def test_row_numbers_that_are_no_ids_follow_the_node_table(read):
    assert read(EDGES, NODES, NUMBERED.to_csv()).graph.features.tolist() == IN_ORDER
    base = read("0,1\n1,2\n", features=ROWS)
    grown = read("2,3\n3,4\n", "id\n4\n3\n", NUMBERED[:2].to_csv(), base=base)
    assert grown.graph.features.tolist() == ROWS[[0, 1, 2, 1, 0]].tolist()


@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, lambda frame: frame, np.asarray, sparse.csr_array])
def test_rows_without_ids_are_added_once_and_overwrite_nothing(read, save):
    base, new = read(features=save(NUMBERED)), pd.DataFrame([[7.5, 8], [9, 1]], columns=["x", "y"])
    whole = pd.concat([NUMBERED, new], ignore_index=True)
    for sent in (new, whole, whole.iloc[[3, 2, 4]].reset_index(drop=True)):
        grown = read(features=save(sent), base=base)
        assert sparse.csr_array(grown.graph.features).toarray().tolist() == whole.to_numpy().tolist()
        assert grown.changes[:3] == (2, 0, len(sent) - 2)


def test_growth_refuses_other_columns_however_far_along(read, refusal):
    frame = pd.DataFrame(np.eye(3, 12), index=list("abc")).add_prefix("f").rename_axis("id")
    base = read(EDGES, features=frame.to_csv())
    base = read("c,d\n", features=np.ones((1, 12)), base=base)  # An array has no names, and keeps them.
    for columns in ([*frame.columns[:10], "f11", "f10"], [*frame.columns[:11], "age"]):
        other = frame.set_axis(columns, axis=1)
        assert "other columns" in refusal(features=other.to_csv(), base=base)
    assert read(features=frame.rename(columns=str.upper).to_csv(), base=base).graph.n == 4
    assert read(features="id,age\na,1\nb,2\nc,3\nd,4\n", base=base).graph.features.shape == (4, 1)


def test_a_table_without_the_ids_of_the_edges_is_refused(read, refusal, data):
    table = pd.DataFrame({"text": list("xyz")})
    assert "reset_index" in refusal("1,2\n2,0\n", table)
    assert data(read("1,2\n2,0\n", table, id_column="none"))["2"] == {"text": "z"}


def test_a_guessed_column_of_a_feature_table_replaces_nothing(read, refusal):
    base, later = read(features="No.,x,y\n1,0.5,1\n2,1,0\n"), "No.,x,y\n1,7,7\n"
    assert "only guessed" in refusal(features=later, base=base)
    assert read(features=later, base=base, id_column="No.").changes[:3] == (0, 1, 0)
    words = read(features="cat 0.5 1\ndog 1 0\n")
    assert read(features="cat 7 7\ndog 1 0\n", base=words).changes[:3] == (0, 1, 1)


def test_the_first_column_holds_the_ids_that_a_feature_table_has_too(read, data):
    reading = read(nodes="account,text\nb,two\na,one\n", features="account,x,y\na,0.5,1\nb,1,0\n")
    assert (data(reading)["a"], reading.graph.features[0].tolist()) == ({"text": "one"}, [0.5, 1])
