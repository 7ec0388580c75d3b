"""The Lagrangian bound.

Put a price on each column. A ball earns the prices of its columns, and a column that is counted as
covered pays its own. Balls and columns can then be chosen apart, and whatever the prices, the best such
choice bounds the optimum. Subgradient steps move the prices toward the tightest bound.
"""

import math
import time
from collections.abc import Callable

import numpy as np

from labelcover.graph.jit import kernel
from labelcover.graph.search import Csr
from labelcover.selection.cover.optimise.instance import Instance, lists

SLACK = 1e-6
"""Allowance for rounding, always to the safe side."""
_FREE = 1e-6
"""Stands for a cost of 0 in a ratio."""
_PATIENCE = 15
_MEMORY = 0.85
"""Share of the last direction that is kept, which stops the steps from zigzagging."""


def bound(
    instance: Instance, best: int, smallest_step: float, deadline: float
) -> tuple[int | None, np.ndarray]:
    """A bound on the optimum, if there was time for one, and a mask of the rows that could beat `best`.

    With `k` both count covered weight, and with `need` they count cost.
    """
    coin = float(instance.costs.mean()) or 1.0
    balls, weights, costs = lists(instance.balls), instance.weights / instance.grain, instance.costs / coin
    relax: Callable[..., tuple[float, np.ndarray, float, float]]
    if instance.need is None:
        relax, sign, scale, goal = _relax_k, -1, instance.grain, (instance.k or 0) / coin
    else:
        spare = int(instance.weights.sum()) - instance.need
        relax, sign, scale, goal = _relax_need, 1, coin, spare / instance.grain
    better = (sign * best - 1) / scale + SLACK
    prices, direction = weights.copy(), np.zeros(len(weights))
    if instance.needs_all:
        prices /= _largest(lists(instance.coverers), _sums(balls, weights) / np.maximum(costs, _FREE))
    useful = np.ones(len(instance.centres), bool)
    top, step, stale = -math.inf, 1.0, 0  # Times `sign`, so that higher is tighter in both cases.
    while step > smallest_step and top <= better and time.monotonic() < deadline:
        earnings = _sums(balls, prices)
        value, rows, rate, unit = relax(goal, weights, costs, prices, earnings)
        # Forcing a row into the relaxed choice costs what it earns less than at the rate of the last one.
        penalties = np.maximum(rate * costs - earnings, 0) / unit
        useful &= sign * value + penalties <= better
        stale = 0 if sign * value > top + 1e-3 else stale + 1
        top = max(top, sign * value)
        if stale >= _PATIENCE:
            step, stale = step / 2, 0
        slope = 1 - _times_covered(balls, rows, len(prices))
        slope[np.where(slope < 0, prices == 0, prices == weights)] = 0
        direction = _MEMORY * direction + (1 - _MEMORY) * slope
        scaled = direction * weights
        if (length := float(scaled @ direction)) < 1e-12:
            break
        gap = (sign * best / scale - top + 0.1) * unit
        prices = np.clip(prices + 0.2 * step * gap / length * scaled, 0, weights)
    return (None if math.isinf(top) else sign * math.ceil((top - SLACK) * scale)), useful


def _relax_k(
    budget: float, weights: np.ndarray, costs: np.ndarray, prices: np.ndarray, earnings: np.ndarray
) -> tuple[float, np.ndarray, float, float]:
    """The most that a budget can cover, the rows that do it, the last in part, what that one earns for its
    cost, and the worth of one unit of the bound.
    """
    rates = earnings / np.maximum(costs, _FREE)
    most = int(min(len(costs), budget / max(costs.min(), _FREE) + 1))
    order = np.argpartition(-rates, most - 1)[:most]
    order = order[np.argsort(-rates[order])]
    last = min(int(np.searchsorted(np.cumsum(costs[order]), budget)), most - 1)
    # Any rate of 0 or more gives a bound. The last row's makes it the tightest.
    rate = rates[order[last]] if costs[order[last]] and costs.sum() > budget else 0.0
    value = (weights - prices).sum() + rate * budget + np.maximum(earnings - rate * costs, 0).sum()
    return value, order[: last + 1], rate, 1.0


def _relax_need(
    spare: float, weights: np.ndarray, costs: np.ndarray, prices: np.ndarray, earnings: np.ndarray
) -> tuple[float, np.ndarray, float, float]:
    """The same for the least cost at which that bound leaves only `spare` uncovered."""
    missing, rates = prices.sum() - spare, earnings / np.maximum(costs, _FREE)
    order = np.argsort(-rates)
    last = min(int(np.searchsorted(np.cumsum(earnings[order]), missing)), len(order) - 1)
    rate = max(rates[order[last]], 1e-4)
    return (missing - np.maximum(earnings - rate * costs, 0).sum()) / rate, order[: last + 1], rate, rate


@kernel
def _sums(matrix: Csr, values: np.ndarray) -> np.ndarray:
    indptr, indices = matrix
    sums = np.empty(len(indptr) - 1)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            total += values[indices[entry]]
        sums[row] = total
    return sums


@kernel
def _largest(matrix: Csr, values: np.ndarray) -> np.ndarray:
    indptr, indices = matrix
    largest = np.ones(len(indptr) - 1)
    for row in range(len(largest)):
        for entry in range(indptr[row], indptr[row + 1]):
            largest[row] = max(largest[row], values[indices[entry]])
    return largest


@kernel
def _times_covered(balls: Csr, rows: np.ndarray, columns: int) -> np.ndarray:
    indptr, indices = balls
    times = np.zeros(columns)
    for row in rows:
        for entry in range(indptr[row], indptr[row + 1]):
            times[indices[entry]] += 1
    return times
