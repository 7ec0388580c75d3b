import numpy as np
import pandas as pd
import pytest
from scipy import sparse

EDGES = "source,target\n0,1\n1,2\n2,3\n"
HOLED = np.array([[1, 2], [3, 4], [np.nan] * 2, [np.nan] * 2])


def without(reading):
    nodes = reading.graph.featureless
    return [] if nodes is None else reading.graph.names(nodes)


@pytest.mark.parametrize(
    "files",
    [
        {"features": "id,a,b\n1,3,4\n0,1,2\n"},
        {"features": "id,a,b\n0,1,2\n1,3,4\n2,,\n3,NA,NaN\n"},
        {"features": pd.DataFrame({"id": range(4), "row": [[1.0, 2], [3, 4], None, None]})},
        {"features": HOLED},
        {"features": HOLED[:2]},
        {"features": sparse.csr_array(HOLED[1::-1]), "nodes": "id\n1\n0\n"},
    ],
    ids=["rows left out", "empty rows", "null lists", "NaN", "short", "follows nodes"],
)
def test_rows_may_be_missing_only_with_the_field(read, refusal, files):
    reading = read(EDGES, **files, partial_features=True)
    assert sparse.csr_array(reading.graph.features).toarray().tolist() == np.nan_to_num(HOLED).tolist()
    assert (without(reading), reading.read_as["without_features"]) == (["2", "3"], 2)
    assert "`partial_features`" in refusal(EDGES, **files)


def test_empty_texts_are_missing_rows(read):
    reading = read(EDGES, "id,text\n0,red pear\n1,red owl\n2, \n", text_column="text", partial_features=True)
    assert without(reading) == ["2", "3"]
    assert without(read(nodes="id,text\n3,an owl\n", base=reading)) == ["2"]


def test_a_patch_adds_nodes_without_rows_and_fills_rows_in(read, refusal):
    whole = read(EDGES, features=np.arange(8.0).reshape(4, 2))
    assert "`partial_features`" in refusal("source,target\n3,4\n", base=whole)
    grown = read("source,target\n4,5\n", base=read("source,target\n3,4\n", base=whole, partial_features=True))
    assert without(grown) == ["4", "5"]
    filled = read(features="id,a,b\n4,9,9\n", base=grown)
    assert (without(filled), filled.graph.features[3:5].tolist()) == (["5"], [[6, 7], [9, 9]])
    assert without(read(features="id,a,b\n5,1,1\n", base=filled)) == []
    assert "stays on" in refusal(EDGES, base=grown, partial_features=False)


def test_nodes_that_no_row_reaches_are_named(read):
    reading = read(EDGES + "8,9\n", features="id,a\n0,1\n1,2\n", partial_features=True)
    assert "'8', '9'" in reading.warnings[-1]
    assert reading.graph.names(reading.graph.featureless) == ["2", "3", "8", "9"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"file": EDGES}, "needs both"),
        ({"features": HOLED}, "needs both"),
        ({"file": EDGES, "features": "id,a,b\n0,1,2\n1,3,\n"}, "line 3"),
        ({"file": EDGES, "features": HOLED * np.nan}, "no node with features"),
        ({"file": EDGES, "features": "id,a\n0,1\n9,2\n"}, "'9'"),
    ],
)
def test_what_cannot_be_filled_in_is_refused(refusal, files, cause):
    assert cause in refusal(**files, partial_features=True)
