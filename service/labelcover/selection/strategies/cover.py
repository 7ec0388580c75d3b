"""Cover: the picks whose balls hold the most targets, or a minimal set whose balls hold a fraction.

With costs, it takes the better of greedy by gain for each unit of cost and greedy by gain alone. Either can
be poor, but the better has at least (1 - 1/e) / 2 of the optimum (Leskovec et al. 2007).
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from labelcover.runtime.progress import Progress, part
from labelcover.selection.cover import bounds, coverage, credit, greedy, weighted_bounds
from labelcover.selection.cover.optimise.improve import Best, improve, load_kernels
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request
from labelcover.selection.suitability import suitability_warnings
from labelcover.selection.wasted import empty_or_duplicate

RESHUFFLES = 24
RESHUFFLE_WORK = 3_000_000
"""Each costs a few passes over the graph, so a large graph gets fewer, or none."""
GIVEN_BACK = 0.3


def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    if request.optimize:
        load_kernels()
    if request.g is None:
        return _cover_budget(problem, request, progress)
    return _cover_fraction(problem, request.g, request, progress)


def _cover_budget(problem: Problem, request: Request, progress: Progress) -> Selection:
    k, uncovered = request.count, problem.open_targets[0]
    started, everything = time.monotonic(), problem.worth(uncovered)
    tries = _greedy_tries(problem, k, everything, request, progress)
    first, found = tries[0], max(tries, key=lambda one: one.gains.sum())
    if problem.weighted:
        bound = weighted_bounds.most_covered(problem, k, first.picks, first.gains, greedy=True)
    else:
        bound = bounds.most_covered(k, first.gains, first.state, problem.eligible, greedy=first.exact)
    picks, gains = found.picks, found.gains
    best = Best(picks, int(gains.sum()), bound, k=k)
    if problem.costs is not None:
        _reshuffle(problem, uncovered, best, k)
    _optimise(problem, best, request, started, progress)
    if best.value > gains.sum():
        ordered = greedy.greedy(_among(problem, best.picks), uncovered, k, everything, "compiled")
        # Picks that the others make needless leave room for more.
        left = ordered.state.uncovered.astype(bool)
        more = greedy.greedy(problem, left, k - problem.cost(ordered.picks), everything, request.engine)
        picks = np.concatenate([ordered.picks, more.picks])
        gains = np.concatenate([ordered.gains, more.gains])
    picks, rest_exact = greedy.spend_rest(problem, picks, k, request.engine)
    gains = np.pad(gains, (0, len(picks) - len(gains)))
    return _selection(problem, picks, gains, found.exact and rest_exact, best)


def _cover_fraction(problem: Problem, g: float, request: Request, progress: Progress) -> Selection:
    uncovered, before = problem.open_targets
    need = min(max(problem.fraction(g) - before, 0), problem.worth(uncovered))
    started = time.monotonic()
    tries = _greedy_tries(problem, None, need, request, progress)
    first = tries[0]
    if problem.weighted:
        bound = weighted_bounds.least_cost(problem, need, first.picks, first.gains)
    else:
        state = coverage.start(problem.graph, problem.r, uncovered)
        bound = bounds.fewest_picks(need, first.gains[: None if first.exact else 0], state, problem.eligible)
    picks = min((credit.minimal(problem, uncovered, one.picks, need) for one in tries), key=problem.cost)
    best = Best(picks, problem.cost(picks), bound, need=need)
    if _optimise(problem, best, request, started, progress):
        ordered = greedy.greedy(_among(problem, best.picks), uncovered, None, need, "compiled")
        picks = credit.minimal(problem, uncovered, ordered.picks, need)
    return _selection(problem, picks, credit.gains_in_turn(problem, uncovered, picks), first.exact, best)


def _greedy_tries(
    problem: Problem, most: int | None, need: int, request: Request, progress: Progress
) -> list[greedy.Greedy]:
    """The first is by gain for cost."""
    rules = [True] if problem.costs is None else [True, False]
    share = (0.1 if request.optimize else 1) / len(rules)
    steps = [part(progress, at * share, (at + 1) * share) for at in range(len(rules))]
    run = partial(greedy.greedy, problem, problem.open_targets[0], most, need, request.engine)
    return [run(step, rule) for step, rule in zip(steps, rules, strict=True)]


def _reshuffle(problem: Problem, uncovered: np.ndarray, best: Best, budget: int) -> None:
    """Greedy spends the end of a budget badly. So give back some picks, spend again, and keep the better."""
    graph, rng = problem.graph, np.random.default_rng(problem.seed)
    work = graph.n + 2 * graph.edge_count * max(1, problem.r - 1) ** 2
    for _ in range(min(RESHUFFLES, RESHUFFLE_WORK // work)):
        if best.proved:
            return
        kept = best.picks[rng.random(len(best.picks)) > GIVEN_BACK]
        left = uncovered & (credit.first_pick(graph, problem.r, uncovered, kept) == len(kept))
        more = greedy.greedy(problem, left, budget - problem.cost(kept), greedy.UNLIMITED, "compiled")
        if (value := problem.worth(uncovered > left) + int(more.gains.sum())) > best.value:
            best.picks, best.value = np.concatenate([kept, more.picks]), value


def _optimise(problem: Problem, best: Best, request: Request, started: float, progress: Progress) -> bool:
    """Improve `best` if that was asked for. Returns whether its picks changed."""
    before = best.value
    if request.optimize:
        # Putting the better picks in order takes up to as long as greedy did.
        deadline = started + 0.97 * request.seconds - (time.monotonic() - started)
        improve(problem, problem.open_targets[0], best, deadline, part(progress, 0.1, 1))
    return best.value != before


def _among(problem: Problem, nodes: np.ndarray) -> Problem:
    return replace(problem, eligible=np.bincount(nodes, minlength=problem.graph.n) > 0)


def _selection(problem: Problem, picks: np.ndarray, gains: np.ndarray, exact: bool, best: Best) -> Selection:
    warnings = [best.warning] if best.warning else []
    warnings += empty_or_duplicate(problem.graph, picks) + suitability_warnings(problem.graph)
    return Selection(picks, exact, warnings, gains, best.bound)
