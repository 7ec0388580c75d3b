"""`labelcover.Finish`."""

import numpy as np
import pandas as pd
import pytest

from labelcover import Finish
from tests.generators import blob_table

ROWS, TRUTH, _ = blob_table([300, 300, 100], spread=0.25)


def test_ask_tell_and_read_the_result_in_the_callers_own_terms():
    frame = pd.DataFrame(ROWS, index=[f"row {at}" for at in range(len(ROWS))]).add_prefix("x")
    truth = dict(zip(frame.index, TRUTH.tolist(), strict=True))
    finish = Finish(frame, dict([*truth.items()][::70]), min_recall={2: 0.7})
    assert finish.ask(5) == finish.ask(5) and finish.result().promise is None
    while nodes := finish.ask(25):
        assert len(nodes) <= 25 and finish.result().forecast.likely > 0
        finish.tell({node: truth[node] for node in nodes})
    result = finish.result()
    sources = [*result.sources.values()]
    assert (result.state, sources.count("vote"), sources.count("accepted")) == (
        "done",
        result.labelled,
        result.accepted,
    )
    assert result.labelled + result.accepted == 700 and result.labelled < 350
    assert (
        sum(result.labels[node] != label for node, label in truth.items()) <= result.error_bound * 700 <= 35
    )
    assert sum(result.labels[node] == label == 2 for node, label in truth.items()) >= 70


def test_skipped_nodes_are_not_asked_again_and_unlabelable_ones_are_left_out():
    finish = Finish(None, features=ROWS, max_error=0.1, classes=["any"], min_recall={"any": 0.5})
    skipped, given_up, *_ = finish.ask()
    finish.skip([skipped])
    finish.skip([given_up], unlabelable=True)
    while nodes := finish.ask():
        assert not {skipped, given_up} & {*nodes}
        finish.tell({node: ["any", str(TRUTH[node])] for node in nodes})
    result = finish.result()
    assert (result.sources[skipped], result.sources[given_up], result.labels[given_up]) == (
        "accepted",
        None,
        None,
    )
    assert np.mean([result.labels[node] == [str(TRUTH[node]), "any"] for node in range(700)]) > 0.9


@pytest.mark.parametrize(
    ("target", "named"),
    [
        ({"max_error": "5%"}, "max_error"),
        ({"min_recall": {"spam": 0.9}}, "spam"),
        ({"scope": "all"}, "scope"),
    ],
)
def test_a_bad_target_is_refused_by_name(target, named):
    with pytest.raises(ValueError, match=named):
        Finish([(0, 1), (1, 2)], **target)
