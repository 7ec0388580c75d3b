"""The learner with cheap labellers among its members. Their guesses are evidence, and never labels.

A second stack is *taught* by the guesses. It smooths away a labeller's slips, and reaches the nodes that have
no guess. `trust.py` weighs it, the guesses themselves and the stack of people's labels.
"""

from dataclasses import dataclass, replace

import numpy as np

from labelcover.graph.threads import single_threaded_blas
from labelcover.learning import names, stack, trust
from labelcover.learning.items import MAIN, Items
from labelcover.learning.member import Member, Task, one_hot
from labelcover.learning.stack import Fit, Key, Stack

TEACHER = "guesses"
FEWEST_MET = 10
MOST_TAUGHT, MOST_CENTRES = 5000, 1000
"""The guessed nodes that the second stack learns from, and those that its members hold."""


@dataclass(frozen=True)
class Guessed(Member):
    """What guesses add to the logits of the graph's own nodes. New items have none, so it is not stored."""

    places: np.ndarray
    """Each node's row of `table`, whose last is zeros."""
    table: np.ndarray

    def scores(self, items: Items, source: str) -> np.ndarray | None:
        return None if items.nodes is None else self.table[self.places[items.nodes]]


@single_threaded_blas()
def fit(task: Task, guesses: trust.PlacedGuesses | None) -> Fit:
    """`guesses` are on all the graph's nodes, and in the task's classes."""
    if guesses is None:
        return stack.fit(task)
    guessed, known = np.unique(guesses.rows), guesses.on(task.nodes)
    on_guessed, places = guesses.on(guessed), np.full(guesses.count, len(guessed))
    places[guessed] = np.arange(len(guessed))
    taught, corrections = _taught(task, on_guessed, guessed, known)
    taught_logits = taught.logits_of(task.among, task.nodes) + corrections[places[task.nodes]]

    named = names.named(task.name_vectors) if task.name_vectors is not None else ()
    has_own = len(np.union1d(np.flatnonzero(task.targets.any(axis=0)), named)) > task.exclusive
    own, left_out = stack.weighed(task) if has_own else (None, np.zeros_like(task.targets))
    promise = _promise(task, own, left_out, guesses, known) if own else np.ones(1 + guesses.team)
    judged = left_out * task.judged[:, None]
    weights = trust.fit(known, judged, taught_logits, task.targets, task.exclusive, promise)

    table = np.float32(weights.taught) * corrections
    table[:-1] += weights.scores(on_guessed)
    key = Key(TEACHER, MAIN)
    whole = Stack({key: Guessed(places, table)}, {key: 1.0}, np.zeros_like(taught.offset), task.exclusive)
    whole = whole.beside(taught, weights.taught, TEACHER if own else "")
    whole = whole.beside(own, weights.own) if own else whole
    together = (weights.own * left_out + weights.taught * taught_logits + weights.scores(known)).astype("f4")
    return stack.calibrated(Fit(whole, together), task)


def _promise(
    task: Task, own: Stack, left_out: np.ndarray, guesses: trust.PlacedGuesses, known: trust.PlacedGuesses
) -> np.ndarray:
    """From 0 to 1: how much of the usual prior trust the taught stack deserves, and then each labeller.

    The taught stack would bury a class that no guess names. A labeller that has met few of the labels is
    judged by how far it agrees with their model, in so far as that model is better than chance.
    """
    promise = np.ones(1 + guesses.team)
    if not task.exclusive:
        return promise
    promise[0] = np.isin(np.flatnonzero(task.targets.any(axis=0)), guesses.members.indices).all()
    is_unmet = np.bincount(known.labellers, minlength=guesses.team) < FEWEST_MET
    if is_unmet.any() and len(task.nodes):
        said = one_hot(own.logits(task.sampled).argmax(axis=1), task.targets.shape[1])
        shares, some = said.mean(axis=0), guesses.on(task.sample)
        chance = shares @ task.targets.mean(axis=0)
        right = task.targets[np.arange(len(left_out)), left_out.argmax(axis=1)].sum() / (len(left_out) + 2)
        skill = max(0, right - chance) / max(1 - chance, 1e-6)
        agreeing, expected = some.members.multiply(said[some.rows]).sum(axis=1), some.members @ shares
        lead, room = (
            np.bincount(some.labellers, x, guesses.team) for x in (agreeing - expected, 1 - expected)
        )
        shortfall = np.clip(1 - 2 * (lead + 1) / (skill * room + 2), 0, 1)
        promise[1:] -= is_unmet * shortfall * skill**2 / (skill**2 + 0.05)
    return promise


def _taught(
    task: Task, guesses: trust.PlacedGuesses, nodes: np.ndarray, known: trust.PlacedGuesses
) -> tuple[Stack, np.ndarray]:
    """Learn the majority of the guesses on `nodes`, in which those who agree with people count for more.

    Also gives what turns each node's logits into its left-out ones, and a last row of zeros.
    """
    is_right = abs(known.members - task.targets[known.rows]).sum(axis=1) == 0
    right, seen = (np.bincount(known.labellers, some, known.team) for some in (is_right, None))
    worth = ((right + 3) / (seen + 4)) ** 4
    votes = guesses.votes(worth[guesses.labellers] * (1 + guesses.sureness))
    targets = votes >= votes.max(axis=1, keepdims=True) - 1e-9 if task.exclusive else votes > 0
    clear = np.flatnonzero((targets.sum(axis=1) == 1) | (not task.exclusive))
    rng = np.random.default_rng(task.seed)
    chosen = np.sort(rng.permutation(clear if len(clear) else len(nodes))[:MOST_TAUGHT])
    wanted = one_hot(votes[chosen].argmax(axis=1), votes.shape[1]) if task.exclusive else targets[chosen]
    lesson = replace(task, nodes=nodes[chosen], targets=wanted.astype("f4"), name_vectors=None)
    taught, left_out = stack.fit(replace(lesson, most_centres=MOST_CENTRES, is_guessed=True))
    corrections = np.zeros((len(nodes) + 1, votes.shape[1]), np.float32)
    corrections[chosen] = left_out - taught.logits_of(task.among, nodes[chosen])
    return taught, corrections
