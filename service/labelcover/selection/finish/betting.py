"""A bound on the loss of frozen predictions, which holds however often it is looked at.

Items leave a pool one at a time, and people answer them. An item is either chosen at will, or drawn with a
known chance q. Let M be the total loss of the pool just before a draw, so that loss / q has the mean M. Let R
be the loss of the predictions that no answer has replaced by now. M is R, plus the loss of the items that
have been answered from that draw on, less that of the earlier items which have not. So each candidate for R
implies an M, and the draw multiplies that candidate's wealth by

    1 + bet * (M - loss / q),

where the bet is fixed before the draw, and is below the least q. For the true R the wealth is a non-negative
martingale, so it ever reaches 1 / risk with a chance of at most `risk` (Ville's inequality; Waudby-Smith and
Ramdas 2024). A candidate whose wealth does is ruled out, and with it every larger one.

A loss that is not yet known is given the value that lowers the wealth. So the bound holds whichever items
people skip, dispute, or are slow to answer.
"""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Evidence:
    """Each array has an entry for each item that has left the pool, in their order."""

    chances: np.ndarray
    """With which each was drawn, or 0 for one that was chosen."""
    bets: np.ndarray
    least: np.ndarray
    most: np.ndarray
    """With `least`, what is known of each loss, which is from 0 to 1."""
    is_open: np.ndarray
    """Whether its prediction still stands, for want of an answer."""
    erased: np.ndarray = field(default_factory=lambda: np.empty((0, 5)))
    """A row for each item that has been erased since: how many of those above came before it, its chance,
    its bet, and its least and most loss."""

    @cached_property
    def _draws(self) -> tuple[np.ndarray, np.ndarray]:
        """The bet of each draw, and its factor if R is 0."""
        places, *erased = self.erased.T
        own = self.chances, self.bets, self.least, self.most, self.is_open
        chances, bets, least, most, is_open = (
            np.insert(column.astype(float), places.astype(int), more)
            for column, more in zip(own, [*erased, 0], strict=True)
        )
        drawn = np.flatnonzero(bets)
        later = np.cumsum((least * (1 - is_open))[::-1])[::-1]
        earlier = np.cumsum(is_open) - is_open
        gaps = (later - earlier)[drawn] - most[drawn] / chances[drawn]
        return np.r_[0, bets[drawn]], np.r_[1, 1 + bets[drawn] * gaps]

    def log_wealth(self, totals: np.ndarray | float) -> np.ndarray:
        """Give (..., draws + 1): the logarithm of each candidate's wealth, at first and after each draw."""
        bets, factors = self._draws
        with np.errstate(divide="ignore"):
            return np.log((factors + bets * np.expand_dims(totals, -1)).clip(min=0)).cumsum(axis=-1)

    def rules_out(self, total: float, risk: float) -> bool:
        return bool(self.log_wealth(total).max() >= -np.log(risk))

    def least_ruled_out(self, most: int, risk: float) -> int:
        """Give the least whole number that R is below, where it cannot exceed `most`."""
        return bisect_left(range(most + 1), True, key=lambda total: self.rules_out(total, risk))
