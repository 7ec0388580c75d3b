"""From a request to its result, under any strategy."""

from dataclasses import replace

import numpy as np

from labelcover.features.embedding import Embedding, embed
from labelcover.graph.core import Graph
from labelcover.graph.threads import single_threaded_blas
from labelcover.labels.state import LabelState
from labelcover.learning.stack import Stack
from labelcover.messages import Message
from labelcover.runtime.progress import Progress, silent
from labelcover.selection.cover import bounds, coverage, weighted_bounds
from labelcover.selection.cover.credit import gains_in_turn
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import LARGEST_SEED, Request
from labelcover.selection.result import Result, Stopped
from labelcover.selection.wasted import skipped_again
from labelcover.selection.weighing import reported, weigh


@single_threaded_blas()
def select(
    graph: Graph,
    request: Request,
    labels: LabelState | None = None,
    embedding: Embedding | None = None,
    progress: Progress = silent,
    limits: Limits | None = None,
    stack: Stack | None = None,
) -> Result:
    """`embedding` and `stack` spare a strategy that needs them the work of making them."""
    plain = _pose(graph, request, labels or LabelState())
    weighed = weigh(plain, request)  # Before an embedding is made, since it may refuse.
    if embedding is None and request.method.needs_embedding:
        embedding = embed(graph)
    problem = replace(weighed.problem, embedding=embedding, limits=limits or Limits(), stack=stack)
    request = weighed.request
    uncovered, before = problem.open_targets
    warnings = [weighed.warning] if weighed.warning else []
    stopped: Stopped = "exhausted" if weighed.buys_all else "budget" if request.g is None else "target"
    if request.g is not None:
        asked, most = problem.fraction(request.g), before + problem.worth(uncovered)
        if most < asked:
            stopped = "exhausted"
            needed, total, reached = map(weighed.shown, (asked, problem.total, most))
            warnings.append(
                Message("g_out_of_reach", g=request.g, needed=needed, total=total, reached=reached)
            )
    elif not weighed.costs and (most := int(np.count_nonzero(problem.eligible))) < request.count:
        stopped = "exhausted"
        if request.method.revisits:
            warnings.append(Message("too_few_labels_to_review", k=request.k, count=most))
        else:
            warnings.append(Message("too_few_nodes_to_pick", k=request.k, count=most))
        request = replace(request, k=most)

    found = _pick(problem, request, progress)
    if not found.exact:
        warnings.append(Message("sampled_picks"))
    if request.annotator is None:
        warnings += skipped_again(graph, found.picks, problem.labels.skipped)
    return reported(_result(problem, request, found, stopped, warnings), plain, weighed)


def _result(
    problem: Problem, request: Request, found: Selection, stopped: Stopped, warnings: list[Message]
) -> Result:
    graph, before, gains, bound = problem.graph, problem.open_targets[1], found.gains, found.bound
    if gains is None:
        gains, bound = _count(problem, request, found.picks)
    return Result(
        ids=graph.names(found.picks),
        picks=found.picks,
        gains=gains.tolist(),
        covered=before + int(gains.sum()),
        total=problem.total,
        stopped=stopped,
        exact=found.exact,
        bound=before + bound if request.g is None else bound,
        optimal=bool(bound == (gains.sum() if request.g is None else problem.cost(found.picks))),
        warnings=[*warnings, *found.warnings],
        reasons=None if found.reasons is None else list(found.reasons),
        data=graph.rows(found.picks) if request.with_data else None,
    )


def taken(request: Request, labels: LabelState) -> np.ndarray:
    """The nodes that the state of the labelling keeps from this request."""
    if request.method.revisits:
        return np.concatenate([labels.final, labels.voted, labels.reserved])
    return labels.unavailable(request.audit)


def _pose(graph: Graph, request: Request, labels: LabelState) -> Problem:
    revisits = request.method.revisits

    def mask(name: str) -> np.ndarray:
        ids = getattr(request, name)
        chosen = np.zeros(graph.n, bool) if ids is not None else graph.subjects
        if ids is None and name == "candidates" and revisits:  # A vote on the other kind may be wrong too.
            chosen[:] = True
        if ids:
            chosen[graph.positions(ids, name)] = True
        return chosen

    labelled, targets = mask("labelled"), mask("targets")
    labelled[labels.nodes] = True
    eligible = mask("candidates") & ~mask("exclude")
    if revisits:
        eligible &= np.isin(np.arange(graph.n), np.r_[labels.nodes, labels.conflicts])
    else:
        eligible &= ~labelled
    eligible[taken(request, labels)] = False
    # An audit draws apart from the plain random picks of its seed, which may be on their way to training.
    seed = int(request.seed) ^ (LARGEST_SEED if request.audit else 0)
    r = min(int(request.r), graph.n)
    return Problem(graph, r, seed, np.flatnonzero(labelled), eligible, targets, labels)


def _pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    if request.g is None and not problem.eligible.any():
        return Selection(np.empty(0, np.int64))
    pick, awaited = request.method.pick, problem.labels.awaited
    if request.g is not None or request.optimize or not len(awaited):
        return pick(problem, request, progress)
    # Picks keep away from the labels that are about to come. Those cover nothing yet, so count again.
    labelled = np.zeros(problem.graph.n, bool)
    labelled[problem.labelled] = labelled[awaited] = True
    return replace(pick(replace(problem, labelled=np.flatnonzero(labelled)), request, progress), gains=None)


def _count(problem: Problem, request: Request, picks: np.ndarray) -> tuple[np.ndarray, int]:
    """The true gains of picks that were not chosen for them, and the most that as many picks can gain."""
    if problem.weighted:
        gains = gains_in_turn(problem, problem.open_targets[0], picks)
        return gains, weighted_bounds.most_covered(problem, request.count, picks, gains, greedy=False)
    state = coverage.start(problem.graph, problem.r, problem.open_targets[0])
    gains = coverage.cover_each(state, picks.astype(np.int64))
    return gains, bounds.most_covered(len(picks), gains, state, problem.eligible, greedy=False)


def scored(graph: Graph, picks: np.ndarray, request: Request | None = None) -> Result:
    """The result of picks that were drawn elsewhere, as those of an audit or a finish are."""
    request = replace(request or Request(), k=len(picks))
    return _result(_pose(graph, request, LabelState()), request, Selection(picks), "budget", [])
