"""Graphs that other libraries write come back with the same ids and edges."""

import csv
import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io as scipy_io
from scipy import sparse

from labelcover.ingest.formats import ids
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.tables.cells import split_blocks
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.tables.streams import write_parquet
from labelcover.ingest.formats.tables.table import read_table
from labelcover.runtime.settings import Settings

TRICKY = st.sampled_from(
    ["007", "7", "2.10", "NA", "nan", "true", "-5", "R&D", "1" * 20, "1e5", "#a", "%b", "<i>"]
)
WORDS = TRICKY | st.text("abcé柳0_", min_size=1, max_size=4)
NAMES = WORDS | st.builds("{}{}{}".format, WORDS, st.sampled_from([" ", ", ", ";", '" ', "'", "]"]), WORDS)


@st.composite
def graphs(draw, names):
    nodes = draw(st.lists(names, min_size=2, max_size=8, unique=True))
    graph = nx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(draw(st.lists(st.tuples(*[st.sampled_from(nodes)] * 2), min_size=1, max_size=12)))
    return graph


def frame(graph):
    return nx.to_pandas_edgelist(graph)


def spaced(graph, file):
    file.write(b"source target\n")
    nx.write_edgelist(graph, file, data=False)


def dumped(convert):
    return lambda graph, file: file.write(json.dumps(convert(graph)).encode())


# The writer, the names that it can write, and whether it keeps nodes without edges.
WRITERS = {
    "csv": (lambda graph, file: frame(graph).to_csv(file), NAMES, False),
    "tsv": (lambda graph, file: frame(graph).to_csv(file, sep="\t", index=False), NAMES, False),
    "spaces": (spaced, WORDS, False),
    "parquet": (lambda graph, file: frame(graph).to_parquet(file), NAMES, False),
    "xlsx": (lambda graph, file: frame(graph).to_excel(file), NAMES, False),
    "graphml": (nx.write_graphml, NAMES, True),
    "gexf": (nx.write_gexf, NAMES, True),
    "gml": (nx.write_gml, NAMES, True),
    "pajek": (nx.write_pajek, NAMES.filter(lambda name: '"' not in name), True),
    "node-link": (dumped(lambda graph: nx.node_link_data(graph, edges="links")), NAMES, True),
    "adjacency": (dumped(nx.adjacency_data), NAMES, True),
    "cytoscape": (dumped(nx.cytoscape_data), NAMES, True),
    "records": (lambda graph, file: frame(graph).to_json(file, orient="records"), NAMES, False),
    "columns": (lambda graph, file: frame(graph).to_json(file), NAMES, False),
    "lines": (lambda graph, file: frame(graph).to_json(file, orient="records", lines=True), NAMES, False),
}


def pairs(graph):
    return {tuple(sorted(map(str, edge))) for edge in graph.edges if edge[0] != edge[1]}


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=25)
@given(st.data())
def test_networkx_and_pandas(read, parse, edges, kind, choices):
    write, names, keeps_isolated = WRITERS[kind]
    graph = choices.draw(graphs(names))
    file = io.BytesIO()
    write(graph, file)
    nodes = {v for v in graph if keeps_isolated or graph.degree[v]}
    reading = read(file.getvalue())
    assert (set(reading.graph.ids.to_pylist()), edges(reading)) == (nodes, pairs(graph))

    if kind not in ("parquet", "xlsx"):
        parsed = parse(file.getvalue(), block_size=200)
        names = np.array(parsed.ids.to_pylist())
        found = nx.Graph(zip(names[parsed.sources], names[parsed.targets], strict=True))
        assert (set(names), pairs(found)) == (nodes, pairs(graph))


@pytest.mark.parametrize("kind", ["graphml", "gml", "pajek"])
@settings(max_examples=20)
@given(graphs(NAMES))
def test_igraph(read, edges, tmp_path, kind, graph):
    import igraph

    igraph.Graph.from_networkx(graph, vertex_attr_hashable="name").write(str(tmp_path / "out"), kind)
    reading = read((tmp_path / "out").read_bytes())
    assert (set(reading.graph.ids.to_pylist()), edges(reading)) == (set(graph), pairs(graph))


@settings(max_examples=40)
@given(st.integers(1, 7), st.integers(0, 1000), st.booleans(), st.sampled_from([None, 1, -1]))
def test_matrix_market(read, edges, n, seed, dense, mirror):
    matrix = (np.random.default_rng(seed).random((n, n)) < 0.3) * 1.5
    matrix = matrix + mirror * matrix.T if mirror else matrix
    reading = read(lambda file: scipy_io.mmwrite(file, matrix if dense else sparse.coo_array(matrix)))
    assert (reading.graph.n, edges(reading)) == (n, pairs(nx.Graph((np.argwhere(matrix) + 1).tolist())))


CELLS = st.text("ab ,;\t\"'\r\n=-+@1.#\xa0é", max_size=6)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=4).filter(any), max_size=6), st.integers(1, 40))
def test_the_splitter_agrees_with_the_csv_module_wherever_blocks_end(rows, size):
    file = io.StringIO(newline="")
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    text = file.getvalue()
    reader = csv.reader(io.StringIO(text, newline=""))
    starts = [1, *(reader.line_num + 1 for _ in reader)][:-1]
    content = Content(io.BytesIO(text.encode()), "file", len(text.encode()), Settings(), "utf-8", size)
    blocks = list(split_blocks(content.blocks(), ",", content))
    assert [row for block in blocks for row in block.head(len(block))] == rows
    assert [line for block in blocks for line in block.lines] == starts


@settings(max_examples=300)
@given(st.lists((CELLS | TRICKY).filter(bool), min_size=1, max_size=5), st.booleans())
def test_an_export_reads_back_exactly_and_holds_no_formula(saved, names, alone):
    columns = ["node"] if alone else ["node", "gain"]
    text = "".join(write_csv(columns, [[name, 1][: len(columns)] for name in names]))
    assert read_table(saved(text), Settings(), known={"node"}).columns[0].to_pylist() == names
    for cell, *_ in csv.reader(io.StringIO(text, newline="")):
        assert not cell.lstrip(" ").startswith(("=", "+", "@", "-", "\t", "\r")) or float(cell) <= 0


def test_parquet_is_sent_a_batch_at_a_time_and_reads_back_whole():
    tables = [pa.table({"id": [f"{batch}.{row}" for row in range(500)]}) for batch in range(3)]
    pieces = list(write_parquet(tables[0].schema, tables))
    assert len(pieces) == 4 and all(pieces)
    assert pq.read_table(io.BytesIO(b"".join(pieces))).equals(pa.concat_tables(tables))


def test_an_export_of_each_kind_of_value():
    rows = [["=1+1", -5, "-5"], ["'=x", None, True], ["'a", " b", 0.5]]
    assert (
        "".join(write_csv("abc", rows, marked=False))
        == "a,b,c\r\n'=1+1,-5,-5\r\n''=x,,true\r\n'a,\" b\",0.5\r\n"
    )


@given(st.lists(st.lists(st.text("abé", max_size=3)), min_size=1, max_size=3), st.booleans())
def test_numbering_ids_agrees_with_pandas_even_when_hashes_collide(columns, collide):
    cells = [pa.array(["x", *column], pa.string())[1:] for column in columns]
    options = {"hash_cells": lambda offsets, data: np.diff(offsets) % 2} if collide else {}
    found, numbers = ids.encode(cells, **options)
    expected = pd.factorize(np.array([cell for column in columns for cell in column], object))
    assert (numbers.tolist(), found.to_pylist()) == (expected[0].tolist(), expected[1].tolist())
