"""Node tables and features as JSON, and as graph libraries save them."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelcover.ingest.formats.nodes.screening import digest
from labelcover.ingest.recipe import Recipe

EDGES = "source,target\na,b\nb,c\n"
ROWS = np.array([[0.5, 0.25, 0], [0, 0.75, 1.5], [0.125, 1, 0.5]])
NOTES = pd.DataFrame({"id": list("cab"), "text": ["three", "one", "two"]})
WIDE = pd.DataFrame(ROWS, columns=["e0", "e1", "e2"], index=pd.Index(list("abc"), name="id"))
LISTS = pd.DataFrame({"embedding": ROWS.tolist()}, index=WIDE.index)
SECONDS = [1_700_000_000, 1_700_090_000, 1_700_180_000]


def as_json(frame):
    return [
        *(frame.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")),
        frame.to_json(orient="records", lines=True),
        frame.set_index("id").to_json(orient="index"),
        json.dumps(frame.to_dict("list")),
        json.dumps({"nodes": frame.to_dict("records"), "links": []}, indent=2),
    ]


def told(reading):
    return " ".join(reading.warnings)


@pytest.mark.parametrize("table", as_json(NOTES))
def test_a_node_table_as_json(read, data, table):
    reading = read(EDGES, table)
    assert {node: row["text"] for node, row in data(reading).items()} == dict(NOTES.to_numpy())


@pytest.mark.parametrize(
    "table",
    [
        *(form for form in as_json(WIDE.reset_index()) if "schema" not in form),
        *(form for form in as_json(LISTS.reset_index()) if "schema" not in form),
        json.dumps(dict(zip("abc", ROWS.tolist(), strict=True))),
        json.dumps(dict(zip("abc", ROWS.astype(str).tolist(), strict=True))),
        LISTS.assign(text=["1984", "¡hola!", "[bug] two"], tags=[["p"], [], ["q"]])
        .reset_index()
        .to_json(orient="records", lines=True),
    ],
)
def test_features_as_json(read, table):
    assert read(EDGES, features=table).graph.features.tolist() == ROWS.tolist()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('{"id": "a"}\n{"id": "b",}\n', "line 2"),
        ('{"id": "a"}\n{"text": "x"}\n', "line 2: a node id is missing"),
        ('[{"id": "a"}, "b"]', "item 2"),
        ("[]", "no rows"),
    ],
)
def test_bad_json_is_refused_with_its_place(refusal, table, cause):
    assert cause in refusal(EDGES, table)


@pytest.mark.parametrize(
    "form",
    [
        "{}, {}, {}",
        "{},{},{}",
        "{} {} {}",
        "{};{};{}",
        "({}, {}, {})",
        "{{{},{},{}}}",
        "tensor([{}, {}, {}])",
    ],
)
def test_a_list_of_numbers_in_any_wrapping(read, form):
    table = pd.DataFrame({"v": [form.format(*row) for row in ROWS]}, index=WIDE.index)
    assert read(EDGES, features=table.to_csv()).graph.features.tolist() == ROWS.tolist()


@pytest.mark.parametrize("cell", ["1,234,567", "1 234", "1.234,5", "1,234.5"])
def test_thousands_are_no_list(refusal, cell):
    assert "thousands" in refusal(EDGES, features=f'id,x\na,"{cell}"\nb,"{cell}"\nc,"{cell}"\n')


def packed(array, form):
    return gzip.compress(pd.DataFrame(array).to_csv(index=False, header=False, float_format=form).encode())


def whole(file):
    np.savez(file, edge_index=np.array([[0, 2, 0], [2, 0, 0]]), x=ROWS, y=np.arange(3))


DGL = pd.DataFrame(
    {
        "node_id": [0, 1, 2],
        "label": [1, 0, 1],
        "train_mask": True,
        "feat": [str(r)[1:-1] for r in ROWS.tolist()],
    }
)
PYG_JSON = json.dumps({"edge_index": [[0], [2]], "x": ROWS.tolist(), "y": [0, 1, 0]})
LINQS = "".join(f"{v}\t" + "\t".join(map(str, ROWS[at])) + "\tMoss\n" for at, v in enumerate([30, 47, 58]))


@pytest.mark.parametrize(
    ("file", "features"),
    [
        (np.array([[0, 2, 0], [2, 0, 0]]), ROWS),
        (np.array([[1, 3]]), ROWS),
        (whole, whole),
        (PYG_JSON, PYG_JSON),
        (packed([[0, 2]], None), packed(ROWS, "%.6f")),
        ("src_id,dst_id,label\n0,2,1\n", DGL[::-1].to_csv(index=False)),
        ("30\t58\n", LINQS),
        ("30\t58\n", LINQS.replace("\t", " ")),
        ("30\t58\n", LINQS.replace("\n", "\t\n")),
    ],
    ids=["pyg", "from-one", "pyg-npz", "pyg-json", "ogb", "dgl", "linqs", "linqs-spaced", "linqs-padded"],
)
def test_the_layouts_of_graph_libraries_keep_nodes_without_edges(read, file, features):
    reading = read(file, features=features)
    assert (reading.graph.features.tolist(), reading.graph.degrees.tolist()) == (ROWS.tolist(), [1, 0, 1])
    assert "added without edges" in told(reading)


def test_a_header_of_numbers_never_becomes_a_further_node(refusal):
    assert "5 rows" in refusal("0,1\n2,3\n", features="0,1\n0,0\n0,1\n1,1\n1,0\n")


@pytest.mark.parametrize("name", ["label", "Labels", "class_id", "target", "y", "ground truth", "test_mask"])
def test_the_answers_are_no_feature(read, name):
    reading = read(EDGES, features=WIDE.assign(**{name: [0, 1, 0]}).to_csv())
    assert reading.graph.features.tolist() == ROWS.tolist()
    assert f"{name!r} may hold the answers" in told(reading)


@pytest.mark.parametrize(
    ("table", "last"),
    [
        (WIDE.assign(k=[0, 1, 0]).to_csv(), [0, 1, 0]),
        (WIDE.assign(k=[0, 1, 0]).to_csv(header=False), [0, 1, 0]),
        (WIDE.assign(age=[7, 8, 9], category=[0, 1, 2]).to_csv(), [0, 1, 2]),
        ((WIDE > 0.3).astype(int).assign(k=[0, 4, 4]).to_csv(header=False), [0, 4, 4]),
    ],
)
def test_what_may_be_the_answers_is_learnt_from_only_on_request(read, table, last):
    width = table.partition("\n")[0].count(",")
    reading, kept = read(EDGES, features=table), read(EDGES, features=table, keep_columns=str(width + 1))
    assert (reading.graph.features.shape[1], "`keep_columns`" in told(reading)) == (width - 1, True)
    assert (kept.graph.features[:, -1].tolist(), "answers" in told(kept)) == (last, False)
    rows = table.splitlines(keepends=True)
    one_more = "".join(rows[:-3]) + "d" + rows[-1][1:]
    for base in (reading, kept):
        assert (
            read("c,d\n", features=one_more, base=base).graph.features[3].tolist()
            == base.graph.features[2].tolist()
        )


def test_plain_columns_draw_no_warning(read):
    assert read(EDGES, features="id,x,y,age\na,1,2,30\nb,3,4,41\nc,5,6,30\n").warnings == []


@pytest.mark.parametrize("embedding", [WIDE, LISTS])
@pytest.mark.parametrize(
    "cells", [SECONDS, np.multiply(SECONDS, 1000), [2019, 2020, 2021], ["2031-04-01 10:00"] * 3], ids=str
)
def test_a_large_number_beside_an_embedding_does_not_decide_the_neighbours(read, embedding, cells):
    reading = read(features=embedding.assign(seen=cells).to_csv())
    assert (reading.graph.features.tolist(), "'seen'" in told(reading)) == (ROWS.tolist(), True)


def test_large_numbers_that_stay_are_told(read):
    for embedding in (WIDE, LISTS):  # Models scale each column, so with edges nothing is swamped.
        reading = read(EDGES, features=embedding.assign(seen=SECONDS).to_csv())
        assert (reading.graph.features.shape, "'seen'" in told(reading)) == ((3, 4), True)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_a_large_raw_column_does_not_decide_the_neighbours(read, stored):
    rng, group = np.random.default_rng(0), np.arange(300) % 3
    rows = np.c_[np.eye(3)[group], np.eye(3)[group], rng.lognormal(10, 1, 300)]
    graph = read(features=stored(rows)).graph
    assert np.equal(*(group[ends] for ends in graph.edges())).mean() > 0.9


def test_a_graph_grows_by_the_columns_that_it_has(read):
    table, new = WIDE.assign(views=[900, 800, 700], label=0), "id,e0,e1,e2,views,label\nd,1,0,1,0,1\n"
    assert read(features=new, base=read(features=table.to_csv())).graph.features[3].tolist() == [1, 0, 1]
    released = read(EDGES, features=table.rename(columns={"label": "k"}).to_csv())
    released = replace(released, recipe=Recipe(columns_digest=digest(table.columns)))
    assert read("c,d\n", features=new, base=released).graph.features[3].tolist() == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("own", [[7001, 7002, 7003, 7004], [1, 2, 3, 4]])
def test_the_column_that_matches_every_node_holds_the_ids(read, data, own):
    table = pd.DataFrame({"id": own, "days": [1, 2, 3, 3], "rank": [0, 1, 2, 3], "new_id": [2, 0, 3, 1]})
    reading = read("from,to\n0,1\n2,3\n", table.to_csv(index=False))
    assert (reading.graph.n, data(reading)["2"]["id"]) == (4, str(own[0]))
    assert "'new_id' was taken" in told(reading)


def test_what_a_node_table_holds_in_vain_is_told(read):
    reading = read(EDGES, "id,label\na,x\nb,\nc,\n")
    assert "filled for 1 of 3 nodes" in told(reading)
    assert (reading.graph.data["label"].to_pylist(), reading.recipe.hidden) == (["x", None, None], {"label"})
    assert read(EDGES, "Id,Label\na,Ansa\nb,Bo\nc,Cy\n").warnings == []
    table = LISTS.reset_index().to_json(orient="records")
    alone, both = read(EDGES, table), read(EDGES, table, table)
    assert (alone.graph.data_columns, alone.graph.features) == (["embedding"], None)
    assert (both.warnings, both.graph.features.tolist()) == ([], ROWS.tolist())
