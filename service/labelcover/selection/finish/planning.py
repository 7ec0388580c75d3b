"""What a finish asks next, and how many labels it still needs.

While *learning*, people label the nodes that teach the model most. Once that saves fewer labels than it
costs, the predictions are frozen and *checked*. The model goes on learning, which from then on only tells
which items are doubtful.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelcover.selection.finish.claims import Claim
from labelcover.selection.finish.effort import Outlook, cheapest, urgency, weights_of
from labelcover.selection.finish.ledger import LOOSE, Ledger
from labelcover.selection.finish.model import Model
from labelcover.selection.finish.status import Status

FEWEST = 10
"""Items that are worth planning for at once."""
FIRST = 40
"""The labels of the first round, unless there are classes for more."""
GROWTH = 0.2
"""Each round of learning adds at most this share of the labels."""
CHOICE = 3
"""Its picks are chosen among so many times as many doubtful nodes."""
CHOSEN_FOR_CROWD = 100
"""Of a round that is large only to keep a crowd at work, so many are chosen, and the rest are sampled."""
TRUSTED_ERRORS = 8
"""The model's doubts count for as much as draws that met so many errors."""
STEADY = 0.17
"""The doubts of a model that has learnt little cannot be trusted. So it learns on, until a round changes
fewer predictions than this share of the errors that are allowed."""
WORTH_WAITING = 3
"""Nor does it wait for a round that costs so many times the draws."""
WORTH_RESTARTING = 0.6
"""A new try must cost less than this share of going on."""


class Belief(NamedTuple):
    errors: float
    """The factor on the odds of each error that the model expects, until draws tell."""
    luck: float = 0
    """What chance adds to the logarithm of the wealth that is needed."""


HOPE = Belief(0.45)
"""It plans as an optimist. Draws soon correct too much hope, whereas too little would never draw at all."""
CAUTION = Belief(1, 1)
FLAWLESS = Belief(1e-15)
RANGE = Belief(0.3, -1.5), Belief(0.6), Belief(1.1, 2.5)
"""Of the forecast."""


class Forecast(NamedTuple):
    """The labels that are still needed."""

    low: int
    likely: int
    high: int

    def after(self, labels: int) -> "Forecast":
        return Forecast(*(max(1, count - labels) for count in self))


class Demand(NamedTuple):
    batch: int = 0
    """So many are welcome at once, as far as few of them would be wasted."""
    least: int = FEWEST
    """So many keep everyone at work until the next plan."""


def plan(status: Status, model: Model, is_held: np.ndarray, demand: Demand) -> "Planner":
    """Ask for more. `is_held` marks the nodes that people have been given."""
    planner = Planner(status, model, is_held, demand).on(replace(status.ledger, lost=status.lost))
    if status.is_refuted:
        planner = planner.afresh(is_refuted=True)
    elif planner.ledger.part_count and planner.status.behind:
        likely = replace(planner, belief=RANGE[1])
        if likely.afresh().labels() + FEWEST < WORTH_RESTARTING * likely.labels():
            planner = planner.afresh()
    return planner.extended()


@dataclass(frozen=True)
class Planner:
    status: Status
    model: Model
    is_held: np.ndarray
    demand: Demand
    belief: Belief = HOPE

    @property
    def ledger(self) -> Ledger:
        return self.status.ledger

    def on(self, ledger: Ledger) -> "Planner":
        """Loose predictions follow the model, and the picks that nobody holds are made anew."""
        ledger = ledger.following(self.model.best) if self.model.names else ledger
        asked = ledger.asked[self.is_held[ledger.asked] & self.status.is_unanswered[ledger.asked]]
        return self._with(self._compared(replace(ledger, asked=asked)))

    def _compared(self, ledger: Ledger) -> Ledger:
        """After each full round of learning, note whether it has changed few predictions."""
        is_due = self.model.labels >= (1 + GROWTH) * ledger.earlier_labels - 1
        if ledger.part_count or not (is_due and self.model.names):
            return ledger
        now = ledger.checksums()
        if len(ledger.earlier):
            changed = np.count_nonzero((now != ledger.earlier) & self.status.is_open)
            ledger = replace(ledger, is_steady=bool(changed <= STEADY * self.status.claims[0].limit))
        return replace(ledger, earlier=now, earlier_labels=self.model.labels)

    def _with(self, ledger: Ledger) -> "Planner":
        return replace(self, status=self.status.on(ledger))

    def extended(self) -> "Planner":
        status, ledger = self.status, self.ledger
        if status.is_held_by_skips:
            return self
        parts = [part for part in status.behind if len(self.pool(part))]
        is_blind = not self.model.names and (status.is_open & ledger.is_blank).any()
        if is_blind and len(self.pool(LOOSE)):
            parts = [LOOSE]
        if not parts:
            return self
        if parts[0] != LOOSE:
            return self._with(self._checking(parts[0]))
        if count := self._still_to_learn():
            return self._with(replace(ledger, asked=np.r_[ledger.asked, self._picks(count)]))
        # Whoever holds a pick may have seen its prediction, so it is never drawn.
        frozen = ledger.freezing(status.is_open & (ledger.parts == LOOSE)).taking(ledger.asked)
        planner = self._with(frozen)
        return planner._with(planner._checking(ledger.part_count))

    def forecast(self) -> Forecast:
        status = self.status
        if status.state == "done":
            return Forecast(0, 0, 0)
        most = int(status.is_unanswered.sum()) + status.conflicts

        def believing(belief: Belief) -> int:
            return max(1, min(most, round(replace(self, belief=belief).labels())))

        if self.model.labels < self._first:  # The model may yet prove to be flawless, or useless.
            low = believing(FLAWLESS)
            return Forecast(low, round(math.sqrt(low * max(low, most))), max(low, most))
        return Forecast(*sorted(map(believing, RANGE)))

    def labels(self) -> float:
        """Count the labels to expect from now on."""
        status = self.status
        efforts = [cheapest(self._outlooks[part]) for part in status.behind if len(self.pool(part))]
        return len(status.wanted) + status.conflicts + sum(effort.labels for effort in efforts)

    def pool(self, part: int) -> np.ndarray:
        is_free = self.status.is_open & ~self.status.is_skipped & self.ledger.pool()
        if part == LOOSE:
            is_free &= ~self.is_held
            is_free[self.ledger.asked] = False
        return np.flatnonzero(is_free & (self.ledger.parts == part))

    def afresh(self, is_refuted: bool = False) -> "Planner":
        """Give up the evidence for today's predictions, but keep what it has shown of the model's doubts."""
        modesty = replace(self, belief=HOPE).modesty(self.status.claims[0]) / HOPE.errors
        return self.on(self.ledger.afresh(modesty, is_refuted))

    def modesty(self, claim: Claim) -> float:
        """Give the factor on the odds of the model's doubts under which the draws are likeliest."""
        status, ledger = self.status, self.ledger
        is_fair = (ledger.expected(claim.key) > 0) & np.isin(ledger.taken, [*status.findings])
        nodes, doubts = ledger.taken[is_fair], ledger.expected(claim.key)[is_fair]
        pairs = zip(ledger.predictions(nodes), map(status.findings.__getitem__, nodes.tolist()), strict=True)
        met = sum(claim.loss(prediction, finding.label) for prediction, finding in pairs)
        factor = prior = ledger.modesty * self.belief.errors
        for _ in range(5):
            factor *= (met + TRUSTED_ERRORS) / (
                _scaled(doubts, factor).sum() + TRUSTED_ERRORS * factor / prior
            )
        return factor

    @cached_property
    def _outlooks(self) -> dict[int, list[Outlook]]:
        parts = self.status.behind
        return {part: [self._outlook(claim, part) for claim in self.status.claims] for part in parts}

    def _outlook(self, claim: Claim, part: int) -> Outlook:
        """Answers that are still to come are taken to be as the model expects. Skipped nodes stay open."""
        status, ledger, modesty = self.status, self.ledger, self.modesty(claim)
        nodes, evidence = ledger.taken[ledger.parts[ledger.taken] == part], status.evidence(claim, part)
        is_awaited = evidence.is_open & ~status.is_skipped[nodes]
        losses = np.where(np.isin(nodes, [*status.findings]), evidence.most, evidence.least)
        losses[is_awaited] = _scaled(self.model.doubts(claim, ledger.predicted, nodes[is_awaited]), modesty)
        most = np.where(is_awaited, losses, evidence.most)
        evidence = replace(evidence, least=losses, most=most, is_open=evidence.is_open & ~is_awaited)
        room = math.floor(status.room(claim, part)) + (not claim.name)

        def needed(mended: np.ndarray) -> np.ndarray:
            wealth = evidence.log_wealth(room + mended)[:, -1].clip(min=-1e6)
            return self.belief.luck - np.log(status.risk(claim, part)) - wealth

        doubts = _scaled(self.model.doubts(claim, ledger.predicted, self.pool(part)), modesty)
        return Outlook(doubts, room - int((status.is_skipped & (ledger.parts == part)).sum()), needed)

    def _still_to_learn(self) -> int:
        """Give the size of the next round of learning, or 0 where it is time to freeze."""
        known, first, (batch, least) = self.model.labels, self._first, self.demand
        if known < first or not self.model.names:
            return max(first - known - len(self.ledger.asked), least, min(batch, 2 * first))
        effort = cheapest(self._outlooks[LOOSE])
        if effort.mends < FEWEST and effort.draws:
            due = math.ceil((1 + GROWTH) * self.ledger.earlier_labels) - known
            is_steady = self.ledger.is_steady or self.ledger.part_count
            return 0 if is_steady or due >= WORTH_WAITING * effort.draws else max(least, due)
        usual = max(least, min(int(GROWTH * known), effort.mends // 2), min(batch, known, effort.mends))
        return usual if effort.draws else min(usual, max(effort.mends, 1))

    @property
    def _first(self) -> int:
        return max(FIRST, 2 * len(self.model.names))

    def _picks(self, count: int) -> np.ndarray:
        pool = self.pool(LOOSE)
        if self.model.labels >= self._first and LOOSE in self._outlooks:
            pool = pool[np.argsort(-urgency(self._outlooks[LOOSE]), kind="stable")[: CHOICE * count]]
        is_for_crowd = count <= self.demand.least
        return self.model.pick(pool, min(count, len(pool)), CHOSEN_FOR_CROWD if is_for_crowd else count)

    def _checking(self, part: int) -> Ledger:
        """Take a part of what should be needed, so that the rest is planned with those answers."""
        status, ledger, pool = self.status, self.ledger, self.pool(part)
        effort, urgencies = cheapest(self._outlooks[part]), urgency(self._outlooks[part])
        waiting = int((~(self.is_held | status.is_skipped)[status.wanted]).sum())
        batch, least = self.demand
        count = min(len(pool), max(least, int(effort.labels / 5), min(batch, int(effort.labels))) - waiting)
        if count <= 0 or self._is_awaited_enough(part):
            return ledger
        # Draws come between the mends, since they tell how many of those are needed.
        mends = round(count * effort.mends / max(effort.labels, 1))
        order = np.argsort(-urgencies, kind="stable")
        ledger = ledger.taking(pool[order[: min(mends, effort.mends)]])
        if mends == count or (mends and not effort.draws):
            return ledger
        rest, count = order[min(mends, effort.mends) :], count - mends
        pool, urgencies = pool[rest], urgencies[rest]
        rng = np.random.default_rng([status.goal.seed, ledger.tries, len(pool), len(ledger.taken)])
        weights = weights_of(urgencies, len(pool))
        taken = np.argsort(rng.exponential(size=len(pool)) / weights)[:count]  # In turn, by their weights.
        left = np.delete(weights, taken).sum() + np.cumsum(weights[taken][::-1])[::-1]
        doubts = {one.key: self.model.doubts(one, ledger.predicted, pool[taken]) for one in status.claims}
        return ledger.taking(pool[taken], weights[taken] / left, effort.stake * weights.min() / left, doubts)

    def _is_awaited_enough(self, part: int) -> bool:
        """Whether the items that people hold should do. Their lack holds up the evidence of any others."""
        is_holding = self.is_held[self.status.wanted].any()
        return bool(is_holding) and cheapest(replace(self, belief=CAUTION)._outlooks[part]).labels < 1


def _scaled(doubts: np.ndarray, factor: float) -> np.ndarray:
    """Multiply their odds. So a prediction that the model has come to reject stays doubtful."""
    return factor * doubts / (1 - doubts + factor * doubts).clip(min=1e-9)
