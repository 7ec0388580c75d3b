import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from labelcover.labels.sets import join
from labelcover.learning.evaluation.metrics import held_out, wilson


def score(predicted, truth, names, trained):
    known = names[: max(trained) + 1]
    return held_out(
        np.eye(len(known))[predicted], known, [names[c] for c in truth], [names[c] for c in trained]
    )


@pytest.mark.parametrize(("right", "count"), [(0, 1), (1, 1), (0, 9), (7, 9), (50, 100), (1000, 1000)])
def test_the_interval_is_wilsons(right, count):
    assert wilson(right, count) == pytest.approx(binomtest(right, count).proportion_ci(method="wilson"))


def test_without_held_out_labels_there_is_no_accuracy_but_a_way_to_get_it():
    result = score([], [], ["a", "b"], [0, 1])
    assert result["accuracy"] is result["interval"] is result["majority_baseline"] is None
    assert result["held_out"] == 0
    assert "audit" in result["note"] and "held out" in result["note"]


def test_accuracy_overall_and_per_class():
    result = score([0, 0, 1, 1, 0], [0, 1, 1, 1, 3], ["a", "b", "absent", "new"], [0, 0, 1, 2])
    assert (result["accuracy"], result["held_out"]) == (0.6, 5)
    assert [(row["label"], row["held_out"], row["accuracy"]) for row in result["per_class"]] == [
        ("a", 1, 1),
        ("b", 3, 2 / 3),
        ("absent", 0, None),
        ("new", 1, 0),
    ]
    assert "never saw" in result["note"]
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_the_baseline_answers_the_commonest_training_class_and_the_best_of_a_tie():
    assert score([0] * 4, [0, 1, 1, 1], ["a", "b"], [0, 0, 1])["majority_baseline"] == 0.25
    assert score([0] * 4, [0, 1, 1, 1], ["a", "b"], [0, 1])["majority_baseline"] == 0.75


def test_the_note_says_when_the_model_does_not_beat_the_baseline():
    truth = [0, 1] * 50
    assert "not clearly better" in score([0] * 100, truth, ["a", "b"], [0, 1])["note"]
    assert "not clearly better" not in score(truth, truth, ["a", "b"], [0, 1])["note"]


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_scikit_learns(classes, seed):
    rng, names = np.random.default_rng(seed), [f"c{c}" for c in range(classes)]
    truth = rng.integers(min(classes, 6), size=80)
    rows = (np.eye(classes)[truth] / 2 + rng.random((80, classes))).round(1)
    rows[:, 0] = 1.2 - rows[:, 1] if classes == 2 else rows[:, 0]
    ours, guesses = held_out(rows, names, [names[c] for c in truth], names), rows.argmax(axis=1)
    theirs = metrics.precision_recall_fscore_support(
        truth, guesses, labels=range(classes), zero_division=np.nan
    )
    for name, values in zip(("precision", "recall", "f1"), theirs, strict=False):
        assert np.allclose(np.array([row[name] for row in ours["per_class"]], float), values, equal_nan=True)
    assert ours["macro_f1"] == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))
    assert ours["macro_f1_interval"][0] < ours["macro_f1"] < ours["macro_f1_interval"][1]
    assert ours["confusion"]["counts"] == metrics.confusion_matrix(truth, guesses).tolist()
    if classes == 2:
        assert ours["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, rows[:, 1]))
        assert ours["average_precision"] == pytest.approx(metrics.average_precision_score(truth, rows[:, 1]))
    assert json.loads(json.dumps(ours, allow_nan=False)) == ours


def test_so_are_those_of_several_classes():
    rng, names = np.random.default_rng(0), np.array([*"abcd"])
    truth, rows = rng.random((60, 4)) < 0.3, rng.random((60, 4))
    ours = held_out(rows, names.tolist(), [join(names[row]) for row in truth], ["a"], multi_label=True)
    assert ours["accuracy"] == metrics.accuracy_score(truth, rows >= 0.5)
    for kind in ("micro", "macro"):
        assert ours[f"{kind}_f1"] == pytest.approx(metrics.f1_score(truth, rows >= 0.5, average=kind))
