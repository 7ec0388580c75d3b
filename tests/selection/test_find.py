import numpy as np
import pytest

from labelcover import recommend
from labelcover.features.embedding import embed
from labelcover.labels.state import LabelState
from labelcover.runtime.errors import BadInput
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import blob_table, linked

TABLE, BLOB, CENTRES = blob_table([150] * 6 + [20, 20])
GRAPH = linked(TABLE)


def search(rare, rounds, several=False, **names):
    """Whether each pick, in rounds of 10 from no labels, has the class."""
    nodes, embedding = np.empty(0, int), embed(GRAPH)
    for _ in range(rounds):
        known = np.sort(nodes)
        members = np.column_stack([~rare[known], rare[known]]) if several else None
        state = LabelState(
            known, rare[known].astype(int), ["ham", "spam"], members=members, name_vectors=names
        )
        result = select(GRAPH, Request(k=10, strategy="find", wanted="spam"), state, embedding)
        assert len(result.reasons) == 10
        nodes = np.r_[nodes, result.picks]
    return rare[nodes]


@pytest.mark.parametrize("several", [False, True])
def test_it_finds_both_clusters_of_a_rare_class_from_no_labels(several):
    assert search(BLOB >= 6, 9, several).sum() >= 38  # Of 40. Random picks would meet 4.


def test_a_name_leads_straight_to_the_class_and_a_wrong_one_is_given_up():
    assert search(BLOB == 7, 1, spam=CENTRES[7]).sum() >= 9
    assert search(BLOB == 7, 8, spam=CENTRES[0]).sum() >= 18


def test_with_nothing_to_go_on_it_says_that_it_explores():
    result = select(GRAPH, Request(k=3, strategy="find", wanted="spam"))
    assert "so these picks explore" in result.warnings[0]
    assert all("explores" in pick["reason"] for pick in result.rows())


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"strategy": "find"}, "needs `class`"),
        ({"strategy": "cover", "wanted": "a"}, "goes with the strategy `find`"),
    ],
)
def test_the_class_goes_with_find_alone(fields, words):
    with pytest.raises(BadInput, match=words):
        Request(k=1, **fields).checked()


def test_the_library_finds_from_labels():
    labels = {0: "ham", 200: "ham", 939: "spam"}
    found = recommend(GRAPH.adjacency(), 8, strategy="find", features=TABLE, labels=labels, class_="spam")
    assert BLOB[found.nodes].tolist() == [7] * 8
