"""The edges that we make follow the texts and features, and the order of the upload is kept."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from labelcover.project.items import graph_file
from labelcover.project.upkeep import first_release

TEXTS = "id,text\nf1,apple pear\nf2,apple plum\nf3,pear plum fig\nb1,owl crow jay\nb2,owl wren\nb3,jay wren\n"
POINTS = np.array([[1, 0.1], [0.1, 1], [9, 0], [0, 2], [1, 0.3]])


@pytest.fixture
def stored(tmp_path):
    def stored(reading):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.arrow"
        graph_file.write_graph(path, reading.graph)
        return replace(reading, graph=graph_file.read_graph(path))

    return stored


def around(node, edges):
    return {end for edge in edges if node in edge for end in edge} - {node}


def test_a_corrected_text_gets_new_neighbours(read, edges, stored):
    base = stored(read(nodes=TEXTS, text_column="text", neighbours=2))
    assert around("f1", edges(base)) == {"f2", "f3"}
    assert around("f1", edges(read(nodes="id,text\nf1,owl crow\n", base=base))) == {"b1", "b2"}
    assert edges(read(nodes="id,text,team\nf1,apple pear,red\n", base=base)) == edges(base)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_new_features_get_new_neighbours_and_so_do_those_left_behind(read, edges, stored, kind):
    base = stored(read(features=kind(POINTS), neighbours=1))
    assert edges(base) == {("0", "2"), ("0", "4"), ("1", "3")}
    assert edges(read(features="id,p,q\n0,0,7\n", base=base)) == {("0", "3"), ("1", "3"), ("2", "4")}


def test_another_text_column_makes_the_graph_anew(read, edges):
    table = "id,title,body\na,x,p\nb,x,q\nc,y,p\nd,y,q\n"
    base = read(nodes=table, text_column="title")
    assert edges(read(nodes=table, text_column="body", base=base)) == {("a", "c"), ("b", "d")}


@pytest.mark.parametrize("is_released", [False, True])
def test_edges_that_were_sent_outlast_a_correction(read, edges, stored, is_released):
    base = stored(read("source,target\nf1,b3\n", base=read(nodes=TEXTS, text_column="text", neighbours=2)))
    if is_released:
        released = replace(base.graph, sent_edges=None, listed=None)
        base = stored(replace(base, graph=first_release.with_sent_edges(released, 2)))
    base = stored(read(nodes="id,text\na,fig\n", base=base))
    assert around("f1", edges(read(nodes="id,text\nf1,crow\n", base=base))) == {"b1", "b3"}


def test_growth_takes_the_number_of_neighbours_that_is_the_default(read, edges):
    base = read(features=np.random.default_rng(0).random((20, 3)), neighbours=2)
    assert len(around("20", edges(read(features=np.ones((1, 3)), neighbours=10, base=base)))) == 10


def test_the_order_of_the_upload_is_kept(read, stored):
    def order(reading):
        return reading.graph.names(reading.graph.upload_order)

    base = stored(read("source,target\na,zz\nzz,10\n", "id\nzz\n9\na\n"))
    assert order(base) == ["zz", "9", "a", "10"]
    assert order(read(nodes="id\nc\na\nb\n", base=base)) == ["zz", "9", "a", "10", "c", "b"]
    assert order(read(features="id,p,q\nb,1,2\na,2,1\n")) == ["b", "a"]
