import numpy as np
import pytest

from labelcover.labels import weighted
from labelcover.labels.consensus import counted, majority, tally
from labelcover.labels.votes import Vote
from labelcover.project.annotators import agreement


def test_alpha_agrees_with_krippendorffs_worked_example():
    """Example C of "Computing Krippendorff's Alpha-Reliability" (2011): four observers, with gaps."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert agreement.alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert agreement.alpha([["a", "a"], ["a", "a"]]) is None


def team(accuracies, classes, each, nodes=400, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=nodes)
    votes = [
        Vote(
            str(v), f"p{p}", "labelled", str(true if rng.random() < accuracies[p] else rng.integers(classes))
        )
        for v, true in enumerate(truth)
        for p in rng.choice(len(accuracies), each, replace=False)
    ]
    return votes, truth, weighted.overlapping(counted(votes).values())


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_weights_beat_the_majority_where_some_are_careless(classes):
    votes, truth, shared = team([0.95, 0.95, 0.3, 0.3, 0.3], classes, 3)
    plain, weighed = (
        np.mean([one.label == str(truth[int(v)]) for v, one in tally(votes, rule).items()])
        for rule in (majority, weighted.fit(shared).choose)
    )
    assert weighed > plain + 0.03


@pytest.mark.parametrize("seed", range(5))
def test_a_careless_annotator_among_five_comes_last(seed):
    shared = team([0.9, 0.9, 0.55, 0.9, 0.9], 6, 2, 150, seed)[2]
    *careful, last = agreement.assess({f"p{p}": 60 for p in range(5)}, shared)["items"]
    assert last["name"] == "p2"
    assert last["interval"][0] < last["reliability"] < last["interval"][1] < careful[0]["interval"][1]


def test_without_enough_to_tell_there_is_no_figure():
    few = agreement.assess({"p0": 99, "p1": 99, "p2": 99}, team([0.9] * 3, 3, 2, 6)[2])
    assert (few["alpha"], {one["agreement"] for one in few["items"]}) == (None, {None})
    assert "too little overlap" in few["warnings"][0]
    two = agreement.assess({"p0": 400, "p1": 400}, team([0.9, 0.5], 3, 2)[2])
    assert two["alpha"] > 0 and [one["reliability"] for one in two["items"]] == [None, None]
