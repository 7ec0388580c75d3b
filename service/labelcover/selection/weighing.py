"""Putting a request's costs and importances into its problem, and their figures into its result."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.selection import amounts
from labelcover.selection.amounts import Amounts
from labelcover.selection.cover.credit import gains_in_turn
from labelcover.selection.problem import Problem
from labelcover.selection.request import Request
from labelcover.selection.result import Result


@dataclass(frozen=True)
class Weighed:
    """A problem and its request as a strategy takes them, in whole units. A budget has become `k`."""

    problem: Problem
    request: Request
    costs: Amounts | None
    importance: Amounts | None
    warning: Message | None = None
    buys_all: bool = False
    """Whether the budget is more than all the nodes that may be picked cost."""

    def shown(self, worth: int) -> float:
        """So much of the targets, in the user's unit."""
        return self.importance.shown(worth) if self.importance else worth


def weigh(problem: Problem, request: Request) -> Weighed:
    importance = None
    if request.importance_column is not None:
        name = request.importance_column
        values = amounts.read_column(problem.graph, "importance_column", name, problem.targets)
        if not values.any():
            raise BadInput("importance_all_zero", column=name)
        importance = amounts.in_units(values)
        problem = replace(problem, targets=values > 0, importance=importance.unequal)
    if request.cost_column is None:
        return Weighed(problem, request, None, importance)

    prices = amounts.read_column(problem.graph, "cost_column", request.cost_column, problem.eligible)
    if request.budget is None:
        costs = amounts.in_units(prices)
        return Weighed(_at_cost(problem, costs), request, costs, importance)
    budget, offered = float(request.budget), problem.eligible
    problem = replace(problem, eligible=offered & (prices <= budget))
    costs, most = amounts.within_budget(prices * problem.eligible, budget)
    everything, warning = amounts.total(costs.units), None
    buys_all = np.array_equal(offered, problem.eligible) and most > everything
    if buys_all:
        count = np.count_nonzero(offered)
        warning = Message("budget_buys_all", budget=budget, count=count, cost=costs.shown(everything))
    elif offered.any() and not problem.eligible.any():
        cheapest = np.flatnonzero(offered)[[prices[offered].argmin()]]
        node = problem.graph.names(cheapest)[0]
        warning = Message("budget_buys_nothing", budget=budget, node=node, cost=prices[offered].min())
    request = replace(request, k=min(most, everything), budget=None)
    return Weighed(_at_cost(problem, costs), request, costs, importance, warning, buys_all)


def _at_cost(problem: Problem, costs: Amounts) -> Problem:
    return problem if (costs.units[problem.eligible] == 1).all() else replace(problem, costs=costs.units)


def reported(result: Result, plain: Problem, weighed: Weighed) -> Result:
    """From a result in the units of `weighed`, one that counts the targets of `plain` and adds weights."""
    costs, importance = weighed.costs, weighed.importance
    if costs:
        units = costs.units[result.picks].tolist()
        spent = list(map(costs.shown, accumulate(units)))
        result = replace(result, costs=list(map(costs.shown, units)), spent_after=spent)
    if measure := importance if weighed.request.g is None else costs:
        to_safe_side = math.ceil if weighed.request.g is None else math.floor
        bound = to_safe_side(result.bound * measure.unit)
        result = replace(result, bound=bound, weighted_bound=measure.shown(result.bound))
    if importance:
        uncovered, before = plain.open_targets
        gains = gains_in_turn(plain, uncovered, result.picks)
        running = list(accumulate(result.gains, initial=result.covered - sum(result.gains)))
        result = replace(
            result,
            gains=gains.tolist(),
            covered=before + int(gains.sum()),
            total=plain.total,
            weighted_gains=list(map(importance.shown, result.gains)),
            weighted_after=list(map(importance.shown, running[1:])),
            weighted_covered=importance.shown(result.covered),
            weighted_total=importance.shown(result.total),
        )
    return result
