from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from labelcover.graph.build import numbered
from labelcover.selection.request import Request
from labelcover.selection.select import select

BARE = numbered(5, np.empty(0, int), np.empty(0, int))


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_cover_keeps_empty_and_identical_picks_and_tells_of_them(kind):
    features = kind(np.array([[1, 2], [0, 0], [1, 2], [2, 1], [0, 3]], np.float32))
    graph = replace(BARE, features=features)
    result = select(graph, Request(k=5))
    assert result.ids == select(BARE, Request(k=5)).ids
    empty, identical = result.warnings[:2]
    assert "The picks '1' are empty" in empty
    assert all(word in identical for word in ("identical", "'0'", "'2'"))
    assert select(graph, Request(k=3, exclude=["1", "2"])).warnings == result.warnings[2:]
