"""The promise about accepted predictions, against the truth."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from labelcover.project.acceptances import risk
from labelcover.project.acceptances.risk import Decision, Plan, Target

AUDITS = 1000
MOST_BROKEN = 73


def evenly(n, rate):
    """Errors just above `rate` in every share."""
    return np.diff(np.floor(rate * np.arange(n + 1)) + (np.arange(n + 1) > 0)) > 0


def worst_cases():
    rng, rising = np.random.default_rng(0), np.linspace(0.002, 0.2, 5000)
    yield "just above everywhere", rising, evenly(5000, 0.051), 300
    yield "just above, and overconfident", rising / 10, evenly(5000, 0.051), 300
    yield "little larger than its audit", rising[:400], evenly(400, 0.05), 300
    yield "random confidence", np.sort(rng.random(5000)) / 5, rng.random(5000) < 0.06, 300
    yield "upside down", rising, rng.random(5000) < rising[::-1] / 2, 300


def broken_promises(decide, target, doubts, wrong, size):
    plan, rng = risk.plan(target, doubts, len(wrong), size), np.random.default_rng(1)
    before, broken, accepted = np.r_[0, np.cumsum(wrong)], 0, 0
    for _ in range(AUDITS):
        audit = plan.draw(rng)
        share = decide(plan, target, audit, wrong[audit]).share
        rest, errors = share - np.sum(audit < share), before[share] - wrong[audit[audit < share]].sum()
        broken += errors > target.max_error * (rest if target.scope == "accepted" else len(wrong))
        accepted += rest
    return broken, accepted / AUDITS


@pytest.mark.parametrize("scope", ["accepted", "dataset"])
@pytest.mark.parametrize("case", [*worst_cases()], ids=lambda case: case[0])
def test_the_promise_holds_in_the_worst_cases(case, scope):
    assert broken_promises(risk.decide, Target(0.05, scope), *case[1:])[0] <= MOST_BROKEN


def best_passing_share(plan, target, audit, is_wrong):
    ends = np.append(np.sort(audit[is_wrong]), plan.frame)
    chance = stats.binom.cdf(np.arange(len(ends)), np.searchsorted(np.sort(audit), ends), target.max_error)
    return Decision(int(ends[chance <= 1 - target.confidence].max(initial=0)), 0)


def test_taking_the_best_passing_share_would_break_it():
    assert broken_promises(best_passing_share, Target(0.05), *next(worst_cases())[1:])[0] > MOST_BROKEN


def test_a_focused_audit_accepts_more_than_a_uniform_one_and_about_what_was_forecast():
    doubts = np.r_[np.linspace(0.002, 0.04, 3000), np.linspace(0.04, 0.6, 7000)]
    wrong, target = np.random.default_rng(0).random(10_000) < doubts, Target(0.05)
    plan = risk.plan(target, doubts, 10_000, 300)
    accepted = broken_promises(risk.decide, target, doubts, wrong, 300)[1]
    assert plan.frame < 5000 and plan.forecast[0] <= accepted <= plan.forecast[2]
    assert accepted > 1.5 * broken_promises(risk.decide, target, doubts / 1000, wrong, 300)[1]


@pytest.mark.parametrize("stated", [lambda p: p / 20, np.square, np.sqrt], ids=["sure", "steep", "modest"])
def test_labels_that_the_run_has_not_seen_correct_its_confidence(stated):
    rates = np.r_[np.linspace(0.002, 0.04, 3000), np.linspace(0.04, 0.6, 3000)]
    wrong, target, rng = (
        np.diff(np.cumsum(np.r_[0, rates]).round()) > 0,
        Target(0.05),
        np.random.default_rng(0),
    )
    plan = risk.plan(
        target, stated(rates), 6000, 300, risk.Tested(stated(rates[::30]), rng.random(200) < rates[::30])
    )
    shares = [risk.decide(plan, target, audit := plan.draw(rng), wrong[audit]).share for _ in range(200)]
    assert np.percentile(shares, 25) > 1200


def test_the_risk_is_exact():
    plan = Plan(14, 14, 14, 6, counts=[0, 2, 3], bounds=[2, 4, 5])
    audits = [np.array(audit) for audit in combinations(range(14), 6)]
    fails = [
        any(np.sum(audit <= r + k) <= k for k, r in zip(plan.counts, plan.bounds, strict=True))
        for audit in audits
    ]
    assert risk.risk(plan) == pytest.approx(np.mean(fails))


@pytest.mark.parametrize("seed", range(12))
def test_any_plan_keeps_within_its_confidence(seed):
    rng = np.random.default_rng(seed)
    n = int(10 ** rng.uniform(1, 4.5))
    target = Target(rng.choice([0.01, 0.1, 0.5]), ["accepted", "dataset"][seed % 2], rng.choice([0.8, 0.99]))
    plan = risk.plan(target, np.sort(rng.random(n)) ** 4, n + 5, int(rng.integers(1, min(n, 500))))
    assert risk.risk(plan) <= 1 - target.confidence + 1e-9
    assert list(plan.bounds) == sorted(plan.bounds)


def test_the_smallest_audit_is_the_textbook_one():
    assert risk.smallest_audit(Target(0.05), 10**6, 10**6) == 59
    assert risk.smallest_audit(Target(0.05), 10, 10) is None
