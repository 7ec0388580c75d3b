"""Accepting a run's most confident predictions, with a guarantee on their errors.

The predictions are ranked, and a share is the first s of them. The audit is a uniform draw of n from one
share, the frame. Number the frame's errors in their order, and let H(t) count the audited ones among the
first t. Wherever the errors lie, H is the same hypergeometric process. So bounds r_k can be fixed before the
draw, such that

    P(H(r_k + k + 1) <= k for some k) <= 1 - confidence.

Outside that event, every share in which the audit finds k errors has at most r_k among its unaudited nodes.
That holds for all shares at once, so the largest that meets the target may be taken. The model's
confidence only guides the choice of frame and bounds: a poor one costs accepted nodes, never validity.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import special

from labelcover.selection.finish.goal import Scope

LARGEST_AUDIT = 10_000
MOST_BOUNDS = 10
"""Counts of errors that get a bound of their own. Each other count takes the next higher one's."""
SPANS = (1.0, 0.6, 0.3, 0.0)
"""The lowest count with a bound of its own, as a part of the highest. Fewer bounds are each tighter."""
FRAMES = 40
POWERS = (1.0, 0.5, 0.25, 2.0)
"""The chance of an error may grow as any of these powers of the run's doubt."""
STEPS = 150


@dataclass(frozen=True)
class Target:
    max_error: float
    scope: Scope = "accepted"
    confidence: float = 0.95

    def allowed(self, accepted: np.ndarray | int, total: int) -> np.ndarray:
        """The errors that `accepted` predictions may have, in a data set of `total` nodes."""
        rate = Fraction(self.max_error).limit_denominator(10**6)
        return np.where(self.scope == "accepted", accepted, total) * rate.numerator // rate.denominator


class Tested(NamedTuple):
    """How a run has done on labels that it did not learn from."""

    doubts: np.ndarray
    is_wrong: np.ndarray


UNTESTED = Tested(np.empty(0), np.empty(0, bool))


@dataclass(frozen=True)
class Plan:
    population: int
    total: int
    """The items of the whole data set at the draw."""
    frame: int
    size: int
    counts: Sequence[int]
    bounds: Sequence[int]
    """r_k for each k of `counts`. Both rise."""
    forecast: Sequence[int] = ()
    """How many will be accepted: the 10th, 50th and 90th percentiles."""
    smallest: int | None = None
    """The `smallest_audit`."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The ranks to audit, in a random order."""
        return rng.choice(self.frame, self.size, replace=False)


@dataclass(frozen=True)
class Decision:
    share: int
    """All unaudited nodes before this rank are accepted."""
    most_errors: int


def decide(plan: Plan, target: Target, audit: np.ndarray, is_wrong: np.ndarray) -> Decision:
    """The largest share that meets the target. It can only end before an audited error, or with the frame."""
    ends = np.append(np.sort(audit[is_wrong]), plan.frame)
    rest = ends - np.searchsorted(np.sort(audit), ends)
    bounds = np.append(plan.bounds, plan.frame)[np.searchsorted(plan.counts, np.arange(len(ends)))]
    errors = np.minimum(bounds, rest).astype(np.int64)
    passing = np.flatnonzero((errors <= target.allowed(rest, plan.total)) & (rest > 0))
    return Decision(int(ends[passing[-1]]), int(errors[passing[-1]])) if len(passing) else Decision(0, 0)


def smallest_audit(target: Target, population: int, total: int) -> int | None:
    """The fewest labels that can accept all the rest, if none of them shows an error."""
    for size in range(1, min(population, LARGEST_AUDIT + 1)):
        if (
            _at_most(0, int(target.allowed(population - size, total)) + 1, population, size)
            <= 1 - target.confidence
        ):
            return size
    return None


def plan(target: Target, doubts: np.ndarray, total: int, size: int, tested: Tested = UNTESTED) -> Plan:
    """The frame and bounds that should accept the most. `doubts` are the ranked chances of being wrong."""
    population, forecast = len(doubts), _Forecast(target, doubts, total, size, tested)
    frames = np.unique(np.linspace(size + 1, population, FRAMES).astype(int))
    options = []
    for span in SPANS if target.scope == "accepted" else SPANS[:1]:
        level = _level(target, population, total, size, span)
        options += [
            (_bounded(target, population, int(frame), total, size, span, level), span) for frame in frames
        ]
    # The root prefers a sure part to a gamble for all, which may accept nothing.
    worth = [np.sqrt(forecast.accepted(option)).mean() for option, _ in options]
    best, span = options[max(range(len(options)), key=lambda at: (worth[at], options[at][0].frame))]
    level = _level(target, best.frame, total, size, span)
    chosen = _bounded(target, population, best.frame, total, size, span, level)
    spread = np.percentile(forecast.accepted(chosen), [10, 50, 90])
    return replace(
        chosen, forecast=spread.astype(int).tolist(), smallest=smallest_audit(target, population, total)
    )


def _level(target: Target, frame: int, total: int, size: int, span: float) -> float:
    """The highest chance of failing that each bound can have, for all together to keep the promise."""
    most = 1 - target.confidence
    low, high = most / MOST_BOUNDS, most
    for level in (most, *[None] * 8):
        level = level or math.sqrt(low * high)
        holds = risk(_bounded(target, frame, frame, total, size, span, level)) <= most
        low, high = (level, high) if holds else (low, level)
        if low == most:
            break
    return low


def _bounded(
    target: Target, population: int, frame: int, total: int, size: int, span: float, level: float
) -> Plan:
    """Bounds that each fail with a chance of `level` at most. The last is what the whole frame may have."""
    cap = min(int(target.allowed(frame - size, total)), frame - size)

    def holds(count: int, bound: int) -> bool:
        return _at_most(count, bound + count + 1, frame, size) <= level

    highest = bisect_left(range(size), True, key=lambda count: not holds(count, cap)) - 1
    counts = sorted({*np.linspace(span * highest, highest, MOST_BOUNDS).round().astype(int).tolist()} - {-1})
    counts = counts if highest >= 0 else []
    bounds = [bisect_left(range(cap), True, key=lambda bound: holds(count, bound)) for count in counts[:-1]]
    return Plan(population, total, frame, size, counts, [*bounds, cap][: len(counts)])


def _log_choose(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
    """Minus infinity where there is no way."""
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def _at_most(count: int, errors: int, frame: int, size: int) -> float:
    """The chance that an audit meets at most `count` of so many errors."""
    if errors > frame:
        return 0.0
    met = np.arange(count + 1)
    ways = _log_choose(errors, met) + _log_choose(frame - errors, size - met)
    return float(np.exp(ways - _log_choose(frame, size)).sum())


def risk(plan: Plan) -> float:
    """The exact chance that any bound fails, for the worst errors.

    A uniform draw of n is independent draws, given that they come to n. Those are followed from one bound
    to the next by convolution, and each path that fails is weighed by the chance that it ends at n.
    """
    if not plan.counts:
        return 0.0
    rate = plan.size / plan.frame

    def binomial(hits: np.ndarray | int, tries: int) -> np.ndarray:
        return np.exp(_log_choose(tries, hits) + hits * math.log(rate) + (tries - hits) * math.log1p(-rate))

    met = np.arange(plan.counts[-1] + 1)
    paths, seen, failing = (met == 0).astype(float), 0, 0.0
    for count, bound in zip(plan.counts, plan.bounds, strict=True):
        if (errors := bound + count + 1) > plan.frame:
            break
        paths, seen = np.convolve(paths, binomial(met, errors - seen))[: len(met)], errors
        failing += paths[: count + 1] @ binomial(plan.size - met[: count + 1], plan.frame - errors)
        paths[: count + 1] = 0
    return float(failing / binomial(plan.size, plan.frame))


class _Forecast:
    """Audits as they might go, if the chance of an error is some factor times some power of the doubt.

    A third take the doubts at their word. In the others, the share that has half the errors allowed ends at
    any rank with the same chance. Labels that the run did not learn from weigh each by its likelihood.
    """

    def __init__(self, target: Target, doubts: np.ndarray, total: int, size: int, tested: Tested) -> None:
        rng, self.target = np.random.default_rng(0), target
        self.shares = np.linspace(0, len(doubts), STEPS + 1)
        ends, step = self.shares[1:], self.shares[1]
        stated = np.maximum(doubts[(ends - step / 2).astype(int)], 1e-6)
        allowed = target.max_error * (ends if target.scope == "accepted" else total)
        fitting = [allowed / 2 / np.cumsum(stated**power * step) for power in POWERS]
        trusting = np.ones(STEPS * len(POWERS) // 2)
        factors, powers = np.concatenate([trusting, *fitting]), np.r_[trusting, np.repeat(POWERS, STEPS)]

        def chances(some: np.ndarray) -> np.ndarray:
            return np.clip(factors[:, None] * np.maximum(some, 1e-6) ** powers[:, None], 1e-6, 0.9)

        seen = chances(tested.doubts)
        weights = special.softmax(np.log(np.where(tested.is_wrong, seen, 1 - seen)).sum(axis=1))
        evenly = (np.arange(len(weights)) + 0.5) / len(weights)
        rates = chances(stated)[np.searchsorted(np.cumsum(weights), evenly)]
        self.errors = np.pad(np.cumsum(rates * step, axis=1), ((0, 0), (1, 0)))
        """(audits, shares): the errors in each share."""
        self.arrivals = np.cumsum(rng.exponential(size=(len(rates), size + 1)), axis=1)
        """(audits, counts): how many errors each audit was due to meet by the time that it met its next."""

    def accepted(self, plan: Plan) -> np.ndarray:
        counts, sampled = np.array(plan.counts, int), plan.size / plan.frame
        due = self.arrivals[:, counts] / sampled
        reach = (self.errors[:, None, 1:] < due[:, :, None]).sum(axis=2)
        rest = (np.minimum(self.shares[reach], plan.frame) * (1 - sampled)).round().astype(np.int64)
        passes = np.array(plan.bounds, int) <= self.target.allowed(rest, plan.total)
        return (rest * passes).max(axis=1, initial=0)
