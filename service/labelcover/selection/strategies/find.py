"""Find: the nodes likeliest to be of one class, however rare.

Kernel ridge regression of "has the class" scores every node, from a start of 0, or from its similarity to the
class's name. Nodes that score well are picked. When none is left, the picks explore as `soft_cover`'s do, so
that a first member turns up, or a separate cluster of them. They lean to sparse parts.
"""

from dataclasses import replace

import numpy as np

from labelcover.features.embedding import Embedding, usual_shares
from labelcover.labels.state import LabelState
from labelcover.learning import names
from labelcover.learning.items import Nodes
from labelcover.learning.member import Task, one_hot
from labelcover.learning.members.kernel import Kernel, prior
from labelcover.learning.ridge import NOISE, Ridge, kernel
from labelcover.learning.views import weigh
from labelcover.messages import Message
from labelcover.runtime.progress import Progress
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request
from labelcover.selection.strategies import soft_cover

PROMISING = 0.2
"""The least score that is worth more than exploring."""
NAME_SCORE = 0.5
"""The score of the node that is most like the class's name, before any label."""
DENSITY_SCALE = 3
"""Times squared distances, where the kernel is to tell how crowded a node's surroundings are."""
PROBES = 1000
EXPLORING = "It explores a part of the data that the labels say little about."


def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    embedding, labels, k, wanted = problem.embedding, problem.labels, request.count, request.wanted
    assert embedding is not None and wanted is not None
    rng, has = np.random.default_rng(problem.seed), _members(labels, wanted)
    eligible, tiers = soft_cover.in_order(problem, embedding, rng)
    # Copies of an item are members too, but add nothing that one of them does not tell.
    candidates = eligible[tiers == 0]
    scores = _scores(problem.among, labels, wanted, problem.seed)[candidates]
    best = np.argsort(-scores, kind="stable")[:k]
    likely = candidates[best[scores[best] >= PROMISING]]

    source = f"the items labelled {wanted!r}" if has.any() else f"the name {wanted!r}"
    source += " or a guess of that class" * bool(labels.guesses and wanted in labels.guesses.classes)
    exact = True
    picks, reasons, warnings = likely, [f"It is like {source}."] * len(likely), []
    if rest := k - len(likely):
        left = problem.eligible.copy()
        left[likely] = False
        blind = replace(problem, eligible=left, labelled=np.r_[problem.labelled, likely], labels=LabelState())
        explored = soft_cover.pick(_by_sparseness(blind, embedding, rng), replace(request, k=rest), progress)
        picks = np.r_[likely, explored.picks]
        exact = explored.exact and problem.total <= problem.limits.pool
        reasons += [EXPLORING] * rest
    if not len(likely) and has.any():
        warnings.append(Message("no_more_like_class", name=wanted))
    elif not len(likely):
        warnings.append(Message("none_like_class", name=wanted))
    progress(1.0)
    return Selection(picks, exact, warnings, reasons=reasons)


def _by_sparseness(problem: Problem, embedding: Embedding, rng: np.random.Generator) -> Problem:
    """With a sample of its targets, each counting for more the fewer nodes are like it."""
    targets = rng.permutation(np.flatnonzero(problem.targets))[: problem.limits.pool]
    rows = embedding.rows[targets] * embedding.scales(DENSITY_SCALE * usual_shares())
    importance = np.zeros(problem.graph.n, np.int64)
    importance[targets] = PROBES**2 / (1 + kernel(rows, rows[:PROBES]).sum(axis=1))
    return replace(problem, targets=importance > 0, importance=importance)


def _members(labels: LabelState, wanted: str) -> np.ndarray:
    """Whether each labelled node has the class."""
    if wanted not in labels.names:
        return np.zeros(len(labels.nodes), bool)
    place = labels.names.index(wanted)
    return labels.classes == place if labels.members is None else labels.members[:, place]


def _scores(among: Nodes, labels: LabelState, wanted: str, seed: int) -> np.ndarray:
    """Give the mean score over the graph's embeddings. A few members of a class could not weigh them."""
    embedding, has, name = among.embedding, _members(labels, wanted), labels.name_vectors.get(wanted)
    start = np.zeros(len(embedding.rows), np.float32)
    if name is not None and embedding.projection is not None:
        similarity = names.similarity(embedding, name[None], embedding.rows)[:, 0].clip(min=0)
        start = (similarity / (similarity.max() + 1e-9)) ** 2 * NAME_SCORE
    if labels.guesses:  # Those of the class start as high as people have borne such guesses out.
        is_said = labels.guesses.members([wanted]).sum(axis=1) > 0
        said = labels.guesses.nodes[is_said]
        is_judged = np.isin(labels.nodes, said)
        precision = (has[is_judged].sum() + 1) / (is_judged.sum() + 2)
        np.maximum.at(start, said, precision * (1 + labels.guesses.sureness[is_said] / 2))
    if not has.any() and not start.any():
        return start
    task = Task(among, labels.nodes, one_hot(has.astype(int), 2), seed=seed)
    held = task.rare_first[: task.most_centres]
    nodes, total, weight = labels.nodes[held], np.zeros_like(start), 0.0
    for source, one in among.embeddings.items():
        if share := prior(among, source):
            scales = weigh(one, task.labelled.rows[source], task)[0]
            centres = one.rows[nodes] * scales
            duals = Ridge(kernel(centres, centres), NOISE).solve(task.targets[held, 1:] - start[nodes, None])
            total += share * Kernel.plain(scales, centres, duals).of_rows(one.rows)[:, 0]
            weight += share
    return start + total / weight
