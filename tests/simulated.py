"""Finishes that are played out against a model and annotators who do their worst."""

from dataclasses import dataclass, replace

import numpy as np

from labelcover.labels.consensus import Consensus
from labelcover.labels.node_labels import NodeLabels
from labelcover.selection.finish import planning
from labelcover.selection.finish.findings import Finding
from labelcover.selection.finish.goal import Goal
from labelcover.selection.finish.ledger import Ledger
from labelcover.selection.finish.model import Model
from labelcover.selection.finish.status import Status

KINDS = [None, *(Consensus("labelled", name, False) for name in "ab"), Consensus("skipped", None, False)]
SKIPPED = 3


@dataclass(frozen=True)
class Case:
    """The model predicts `a` and `b` by turns, and expects far fewer errors than there are."""

    doubts: str = "random"
    """`honest` ones are higher for errors, and those that are `upside down` are lower."""
    holders: int = 1
    """With several, whoever holds an error takes ten times as long over it."""
    skipped: float = 0
    """The share of the errors that nobody answers."""
    excess: float = 1.15
    """The errors, as a multiple of those that are allowed."""
    n: int = 4000


WORST = {
    "errors just above the target": Case("honest"),
    "random confidence": Case(),
    "confidence upside down": Case("upside down"),
    "20 people, slow on errors": Case(holders=20),
    "half of the errors skipped": Case(skipped=0.5),
}


def is_broken(case, seed, confidence=0.95):
    """Whether a finish is ever done, or bounds its errors too low, while it has more than it allows."""
    rng, goal = np.random.default_rng(seed), Goal(confidence=confidence, seed=seed)
    allowed = goal.allowed(case.n, case.n)
    is_wrong = rng.permutation(case.n) < case.excess * allowed
    lean = {"honest": 2, "random": 1, "upside down": 0.1}[case.doubts]
    doubts = rng.exponential(0.015, case.n) * np.where(is_wrong, lean, 1)
    truth, of_b = (np.arange(case.n) + is_wrong) % 2, np.abs(np.arange(case.n) % 2 - doubts)
    model = Model("ab", np.c_[1 - of_b, of_b], False, 1000, lambda pool, k, _: pool[:k])
    replies = np.where(is_wrong & (rng.random(case.n) < case.skipped), SKIPPED, 1 + truth)
    which, ledger, findings, due = (
        np.zeros(case.n, np.int32),
        replace(Ledger.empty(case.n), is_steady=True),
        {},
        {},
    )
    for now in range(10 * case.n):
        status = Status(goal, ledger, NodeLabels(KINDS, which.copy(), np.ones(case.n, bool)), findings)
        errors = int(is_wrong[status.is_open].sum())
        if errors <= allowed or status.is_held_by_skips:
            return False  # It can no longer be broken.
        if status.state == "done" or sum(status.bounds[status.claims[0]].values()) < errors:
            return True
        free = [node for node in status.wanted.tolist() if not which[node] and node not in due]
        if not free:
            is_held = np.isin(np.arange(case.n), [*due])
            planner = planning.plan(status, model, is_held, planning.Demand(least=max(20, 2 * case.holders)))
            ledger, status = planner.ledger, planner.status
            free = [node for node in status.wanted.tolist() if not which[node] and node not in due]
        assert free or due, "The finish is stuck."
        if case.holders == 1:  # The bound rests on the greatest wealth so far, so no look is missed.
            due = dict.fromkeys(free, now)
        else:
            due |= {node: now + 10 * is_wrong[node] for node in free[: case.holders - len(due)]}
        for node in [node for node, at in due.items() if at <= now]:
            which[node] = replies[node]
            del due[node]
            if which[node] != SKIPPED:
                findings[node] = Finding("ab"[truth[node]], "wrong" if is_wrong[node] else "right")
    raise AssertionError("The finish does not end.")
