"""The integer program, solved by HiGHS."""

import math

import numpy as np
from scipy import sparse

from labelcover.selection.cover.optimise.instance import Instance

ENTRIES_PER_SECOND = 20_000
_TOLERANCE = 1e-3
LARGEST_SUM = 10**7
"""Units finer than this many to the whole are beyond HiGHS's tolerances, and are scaled down."""


def fits(instance: Instance, seconds: float, most_entries: int) -> bool:
    return seconds > 0 and instance.balls.nnz <= min(most_entries, ENTRIES_PER_SECOND * seconds)


def solve(instance: Instance, seconds: float) -> tuple[np.ndarray | None, int | None]:
    """The rows of the best solution found and the bound proved, each if there is one."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    rows, columns = instance.balls.shape
    covering = instance.coverers.astype(float)
    costs, weights = instance.costs.astype(float), instance.weights.astype(float)
    cost_unit = max(1.0, (costs.sum() if instance.k is None else instance.k) / LARGEST_SUM)
    weight_unit = max(1.0, weights.sum() / LARGEST_SUM)
    if instance.needs_all:
        cost, constraints = costs / cost_unit, [LinearConstraint(covering, lb=1)]
    else:
        # A variable for each ball, then one for each column, which cannot exceed its chosen coverers.
        price = np.concatenate([costs / cost_unit, np.zeros(columns)])
        weight = np.concatenate([np.zeros(rows), weights / weight_unit])
        constraints = [LinearConstraint(sparse.hstack([covering, -sparse.eye_array(columns)]), lb=0)]
        if instance.need is not None:
            cost = price
            constraints.append(LinearConstraint(weight, lb=instance.need / weight_unit))
        else:
            cost = -weight
            constraints.append(LinearConstraint(price, ub=(instance.k or 0) / cost_unit))
    result = milp(
        cost,
        constraints=constraints,
        integrality=np.arange(len(cost)) < rows,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    chosen = None if result.x is None else np.flatnonzero(result.x[:rows] > 0.5)
    least = result.mip_dual_bound
    if least is None or not math.isfinite(least):
        return chosen, None
    unit, sign = (cost_unit, 1) if instance.k is None else (weight_unit, -1)
    bound = math.ceil((least - _TOLERANCE) * unit)
    if chosen is not None:
        reached = instance.costs[chosen] if sign > 0 else instance.weights[instance.covered_by(chosen)]
        # In fine units the tolerance spans many. A solution within it of the bound is taken as the optimum.
        if 0 <= (value := sign * int(reached.sum())) - bound <= 2 * _TOLERANCE * unit:
            bound = value
    return chosen, sign * bound
