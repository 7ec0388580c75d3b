"""How many labels a check will take, and how they are best spent. This bears on its cost, never its validity.

People either *mend*, by labelling the most doubtful items, or answer *draws*, which are evidence about the
rest. Each mended error widens the gap between the errors that are left and those that are allowed, and the
draws that are needed fall with the square of that gap.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

STAKES = np.linspace(0.05, 0.85, 9)
"""The bets to choose between, as shares of the least chance of a draw."""
GROUPS = 48
"""Items of like doubt are planned for together."""


class Outlook(NamedTuple):
    """What is expected of one claim."""

    doubts: np.ndarray
    """The expected loss of each item in the pool."""
    room: int
    """The pool's total loss that must be ruled out."""
    needed: Callable[[np.ndarray], np.ndarray]
    """The logarithm of the wealth that is still lacking, after mending so much loss."""


class Effort(NamedTuple):
    mends: int
    draws: float
    stake: float
    """The best of `STAKES` for those draws. One serves all claims, so that a later claim has evidence too."""

    @property
    def labels(self) -> float:
        return self.mends + self.draws


def urgency(outlooks: Sequence[Outlook]) -> np.ndarray:
    """Give the share of the claims' room that each item is expected to take."""
    return np.sum([one.doubts / max(one.room, 1) for one in outlooks], axis=0)


def weights_of(urgencies: np.ndarray, count: np.ndarray | int) -> np.ndarray:
    """Draws lean to the doubtful of `count` items. Sure ones keep a fair chance, which limits the bets."""
    return np.sqrt(urgencies + 0.5 / count)


def cheapest(outlooks: Sequence[Outlook]) -> Effort:
    """Find the number of mends that leaves the fewest labels in all. The pool must not be empty."""
    urgencies = urgency(outlooks)
    order, total = np.argsort(-urgencies, kind="stable"), len(urgencies)
    starts = np.unique(np.linspace(0, 1, GROUPS, endpoint=False) ** 3 * total // 1).astype(int)
    sizes = np.diff(np.r_[starts, total])
    # Each row is one choice: to mend the groups before its own.
    counts = np.triu(np.tile(sizes, (len(sizes), 1)))
    left = total - starts
    weights = weights_of(np.add.reduceat(urgencies[order], starts) / sizes, left[:, None])
    chances = weights / (counts * weights).sum(axis=1, keepdims=True)
    draws, paces = np.zeros(len(starts)), []
    for one in outlooks:
        doubts = np.add.reduceat(one.doubts[order].astype(float), starts) / sizes
        needed = one.needed(np.cumsum(sizes * doubts) - sizes * doubts).clip(min=0)
        own, growth = _draws(counts, chances, doubts, one.room, needed)
        draws = np.maximum(draws, own * (left >= one.room))
        paces.append(growth.clip(min=1e-9) / (needed + 1e-12))
    best = int(np.argmin(starts + draws))
    stake = float(STAKES[np.min(paces, axis=0)[:, best].argmax()])
    # No draw is needed once so few items are left that all may be wrong.
    enough = min(total, max(0, total + 1 - min(one.room for one in outlooks)))
    if enough <= starts[best] + draws[best]:
        return Effort(enough, 0, stake)
    return Effort(int(starts[best]), float(draws[best]), stake)


def _draws(
    counts: np.ndarray, chances: np.ndarray, doubts: np.ndarray, room: int, needed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give for each row the draws to expect at the best stake, and the growth of the wealth at each stake."""
    bets, mass = STAKES[:, None] * chances[:, -1], counts * chances
    erring, draws = (mass * doubts).sum(axis=1), np.zeros(len(counts))
    for _ in range(3):  # The errors that the draws find are mended too, which lowers their number.
        gain = 1 + bets * (max(room, 0) + np.minimum(draws * erring, (counts * doubts).sum(axis=1)) / 2)
        lost = np.log(np.maximum(gain[..., None] - bets[..., None] / chances, 1e-9))
        growth = (1 - erring) * np.log(gain) + (mass * doubts * lost).sum(axis=2)
        draws = np.minimum(needed / np.maximum(growth.max(axis=0), 1e-12), counts.sum(axis=1))
    return draws, growth
