from dataclasses import replace

import numpy as np

from labelcover.labels.state import LabelState
from labelcover.selection.request import Request
from labelcover.selection.select import select
from labelcover.selection.strategies.review import TIED, UNJUDGED
from tests.generators import blob_table, linked

TABLE, TRUTH, _ = blob_table([60] * 4)
GRAPH, NODES, WRONG = linked(TABLE), np.arange(0, 240, 4), [4, 100, 200]
GIVEN = np.where(np.isin(NODES, WRONG), (TRUTH[NODES] + 1) % 4, TRUTH[NODES])
STATE = LabelState(NODES, GIVEN, list("abcd"), settled=NODES)


def review(state, k, **fields):
    return select(GRAPH, Request(k=k, strategy="review", **fields), state)


def test_ties_come_first_and_then_the_wrong_labels_with_their_reasons():
    result = review(replace(STATE, conflicts=np.array([7])), 4)
    assert (result.picks[0], result.reasons[0], sorted(result.picks[1:])) == (7, TIED, WRONG)
    reason = result.reasons[result.picks.tolist().index(100)]
    assert reason.startswith("It is labelled 'c'.") and "and 'b' " in reason


def test_rulings_ones_own_votes_and_held_nodes_are_left_out():
    state = replace(STATE, final=np.array([4]), voted=np.array([100]), reserved=np.array([200]))
    result = review(state, 99, exclude=["0"])
    assert (set(result.picks), result.stopped) == (set(NODES) - {0, *WRONG}, "exhausted")


def test_the_only_label_of_a_class_is_not_taken_for_the_worst():
    state = replace(STATE, classes=np.where(NODES == 8, 4, GIVEN), names=list("abcde"))
    result = review(state, 4)
    assert sorted(result.picks[:3]) == WRONG and "only label of 'e'" in result.reasons[3]


def test_with_several_classes_the_doubtful_one_is_named():
    members = np.column_stack([TRUTH < 2, TRUTH % 2 == 0])[NODES]
    members[1, 1] = False
    result = review(replace(STATE, names=["low", "even"], members=members), 1)
    assert result.picks.tolist() == [4] and result.reasons[0].startswith("It lacks 'even'")


def test_one_class_or_no_labels_get_a_plain_answer():
    assert review(LabelState(NODES, GIVEN * 0, ["a"]), 2).reasons == [UNJUDGED] * 2
    assert "only 0 labelled nodes" in review(LabelState(), 2).warnings[0]
