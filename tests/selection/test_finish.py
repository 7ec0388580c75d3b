"""The promise of a finish, and the evidence behind it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.runtime.storage.arrays import read_arrays, write_arrays
from labelcover.selection.finish.betting import Evidence
from labelcover.selection.finish.claims import Claim
from labelcover.selection.finish.goal import Goal
from labelcover.selection.finish.ledger import Ledger
from labelcover.selection.finish.status import Status
from tests.simulated import KINDS, WORST, is_broken

PROJECTS, CONFIDENCE = 16, 0.8
MOST_BROKEN = stats.binom.isf(0.01, PROJECTS * len(WORST), 1 - CONFIDENCE)


def broken():
    cases = itertools.product(WORST.values(), range(PROJECTS))
    return sum(is_broken(replace(case, n=1500), seed, CONFIDENCE) for seed, (case, _) in enumerate(cases))


def test_the_promise_holds_in_the_worst_cases():
    assert broken() <= MOST_BROKEN


def test_the_simulation_catches_an_interval_that_is_looked_at_again_and_again(monkeypatch):
    def rules_out(self, total, risk):
        drawn = (self.bets > 0) & ~self.is_open
        estimates = self.most[drawn] / self.chances[drawn]
        margin = stats.norm.isf(risk) * estimates.std() / len(estimates) ** 0.5 if drawn.any() else 0
        return drawn.sum() >= 10 and estimates.mean() + margin < total

    monkeypatch.setattr(Evidence, "rules_out", rules_out)
    assert broken() > MOST_BROKEN


@pytest.mark.parametrize("seed", range(5))
def test_the_true_wealth_is_a_martingale_and_missing_answers_only_lower_it(seed):
    """Every order of three items from five, of which the second is chosen and not drawn."""
    rng = np.random.default_rng(seed)
    losses, weights, mean = rng.choice([0, 0.25, 1], 5), rng.uniform(1, 3, 5), 0
    for first, last in itertools.permutations(range(5), 2):
        chosen = min({*range(5)} - {first})
        if last == chosen:
            continue
        taken = [first, chosen, last]
        left = np.array([weights.sum(), 1, np.delete(weights, taken[:2]).sum()])
        chances, bets = weights[taken] / left * [1, 0, 1], 0.8 * weights.min() / left * [1, 0, 1]
        whole = Evidence(chances, bets, losses[taken], losses[taken], np.zeros(3, bool))
        wealth = whole.log_wealth(np.delete(losses, taken).sum())
        mean += chances[0] * chances[2] * np.exp(wealth[-1])
        for is_open in map(np.array, itertools.product([False, True], repeat=3)):
            part = Evidence(
                chances, bets, losses[taken] * ~is_open, np.maximum(losses[taken], is_open), is_open
            )
            assert (part.log_wealth(losses.sum() - losses[taken][~is_open].sum()) <= wealth + 1e-12).all()
    assert mean == pytest.approx(1)


@pytest.mark.parametrize("recall", [0.3, 0.5, 0.8])
def test_a_claim_on_a_class_holds_exactly_when_its_recall_is_reached(recall):
    for hits, misses, alarms in itertools.product(range(1, 9), repeat=3):
        claim = Claim.of_class("a", recall, hits + alarms, 0.05)
        loss = misses * claim.loss("b", "a") + alarms * claim.loss("a", "b") + claim.loss("a", "a")
        assert (loss <= claim.limit + 1e-9) == (hits / (hits + misses) >= recall)


def test_tries_and_parts_share_one_risk():
    ledger = Ledger.empty(100).following(Answers(["a"], np.zeros(100, int), np.ones(100)))
    ledger = ledger.freezing(np.arange(100) < 70).freezing(np.arange(100) >= 70)
    known, spent = NodeLabels(KINDS, np.zeros(100, int), np.ones(100, bool)), 0
    for tries in range(1, 200):
        status = Status(Goal(min_recall={"a": 0.5}), replace(ledger, tries=tries), known, {})
        spent += sum(status.risk(claim, part) for claim in status.claims for part in (0, 1))
    assert 0.0499 < spent <= 0.05


def test_a_ledger_is_stored_and_follows_its_nodes_into_a_larger_graph(tmp_path):
    ledger = Ledger.empty(3).following(Answers(["a", "b"], np.array([0, 1, 1]), np.ones(3)))
    ledger = ledger.freezing(np.arange(3) > 0).taking(np.array([2]), 0.5, 0.1, {"x": [0.2]})
    write_arrays(tmp_path / "ledger", ledger.as_arrays())
    grown = Ledger.from_arrays(read_arrays(tmp_path / "ledger")).moved(np.array([3, 0, 2]), 4)
    assert (grown.parts.tolist(), grown.is_blank.tolist()) == ([0, -1, 0, -1], [False, True, False, False])
    assert (grown.predictions(np.array([3, 0])), grown.taken.tolist()) == (["a", "b"], [2])
    assert (grown.bets.tolist(), grown.doubts["x"].tolist()) == ([0.1], [0.2])
