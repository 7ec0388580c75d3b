from collections import Counter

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


def assess(shared):
    return agreement.assess(
        {vote.annotator: "person" for votes in shared for vote in votes}, Counter(), shared
    )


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
    *careful, last = assess(shared)["items"]
    assert last["name"] == "p2"
    assert last["interval"][0] < last["reliability"] < last["interval"][1] < careful[0]["interval"][1]


def test_without_enough_to_tell_there_is_no_figure():
    few = assess(team([0.9] * 3, 3, 2, 6)[2])
    assert (few["alpha"], {one["agreement"] for one in few["items"]}) == (None, {None})
    assert "too little overlap" in few["warnings"][0]
    same = assess([[Vote(str(v), name, "labelled", "fine") for name in "abc"] for v in range(12)])
    assert (same["alpha"], [one.code for one in same["warnings"]]) == (None, ["one_class_only"])
    two = assess(team([0.9, 0.5], 3, 2)[2])
    assert two["alpha"] > 0 and [one["reliability"] for one in two["items"]] == [None, None]


def erring(accuracies, truth, classes, seed):
    """Two votes on each node, each wrong as often as its author's accuracy says."""
    rng = np.random.default_rng(seed)
    return [
        Vote(
            str(v),
            f"p{p}",
            "labelled",
            str((true + (rng.random() > accuracies[p]) * rng.integers(1, classes)) % classes),
        )
        for v, true in enumerate(truth)
        for p in rng.choice(len(accuracies), 2, replace=False)
    ]


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_the_interval_holds_the_true_accuracy_nine_times_in_ten_or_more(classes):
    accuracies, held = [0.9, 0.9, 0.6, 0.8, 0.95], []
    for seed in range(30):
        votes = erring(
            accuracies, np.random.default_rng(seed).integers(classes, size=150), classes, seed + 100
        )
        for one in assess(weighted.overlapping(counted(votes).values()))["items"]:
            held.append(one["interval"][0] <= accuracies[int(one["name"][1:])] <= one["interval"][1])
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("people", [2, 4])
def test_a_tie_between_equals_stays_a_conflict_however_rare_one_class_is(people):
    votes = erring([0.9] * people, np.arange(1000) % 20 == 0, 2, 0)
    weights = weighted.fit(weighted.overlapping(counted(votes).values()))
    assert tally(votes, weights.choose) == tally(votes)
    assert sum(one.status == "conflict" for one in tally(votes).values()) > 100


def test_rulings_say_who_was_right_and_are_no_opinions():
    truth = np.arange(300) % 3
    votes = erring([0.95, 0.6], truth, 3, 0)
    tied = [node for node, one in tally(votes).items() if one.status == "conflict"]
    rulings = [Vote(node, "p0", "labelled", str(truth[int(node)]), final=True) for node in tied]
    before, after = (
        assess(weighted.overlapping(counted(some).values())) for some in (votes, votes + rulings)
    )
    assert (after["alpha"], after["shared"]) == (before["alpha"], before["shared"])
    assert [one["reliability"] for one in after["items"]] == pytest.approx([0.95, 0.6], abs=0.06)
