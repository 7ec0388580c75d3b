"""The picks that a queue's strategy prepares, with the model's suggestions."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labelcover.graph.threads import single_threaded_blas
from labelcover.labels.classes import ClassList
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.answers import answers
from labelcover.learning.items import Nodes
from labelcover.messages import Message
from labelcover.project.assignments import assignments
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue.opinions import second_opinions
from labelcover.project.queue.settings import DEPTH, RECENT_SECONDS, QueueSettings
from labelcover.project.queue.stock import Pick, Stock, held_first
from labelcover.project.votes import history, known
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.limits import Limits
from labelcover.selection.select import select

PER_PERSON, DEEPEST = 6, 3000
"""Twice `DEPTH` picks are prepared, and so many more for each lease or recent voter, up to the second."""
FEWEST_CHOSEN = 30


class _Order(NamedTuple):
    depth: int
    chosen: int
    """Those that will likely be served before the next refresh. The rest are a reserve, and cost little."""
    left_over: list[str] | None


def stock(
    work: UnitOfWork,
    graph: GraphRow,
    classes: ClassList,
    settings: QueueSettings,
    has_labels: bool,
    pace: int,
    left_over: list[str] | None,
) -> Stock:
    """`pace` is the number of answers to expect until the next refresh."""
    settings = replace(settings, wanted=settings.wanted and classes.current(settings.wanted))
    embedding = embeddings.path(work, graph.blob) if settings.needs_embedding or has_labels else None
    file, leased = graphs.path(work, graph.blob), assignments.leased(work, graph.id)
    loaded, priors = graph_file.read_graph(file), known.to_learn_from(work, graph, classes, settings.wanted)
    state = replace(known.state(work, graph.id, loaded, classes), **priors)
    voters = history.people_since(work, graph.id, time.time() - RECENT_SECONDS)
    least = DEEPEST // 2 if settings.has_cheap_reserve else 0  # A crowd may come at any time.
    depth = max(least, min(2 * DEPTH + PER_PERSON * max(len(leased), voters), DEEPEST)) + len(state.skipped)
    order = _Order(depth, min(max(pace + len(leased), FEWEST_CHOSEN), DEPTH), left_over)
    first, has_all, warnings = work.compute(_first, file, embedding, state, settings, order)

    # Nodes that somebody holds were not picked, and are to be served if they come free.
    held = loaded.names(np.setdiff1d(np.concatenate([state.reserved, state.audited]), state.settled))
    waiting = [node for node in held if has_all or node in leased]
    if left_over is not None:
        waiting = [*set(waiting).intersection(left_over)]
    seconds = second_opinions(work, graph, state, settings, len(first) if has_all else None)
    return Stock({"label": held_first([*map(Pick, waiting)], first)} | seconds, has_all, warnings)


@single_threaded_blas()  # The team's own requests need a core.
def _first(
    file: Path, embedding: Path | None, state: LabelState, settings: QueueSettings, order: _Order
) -> tuple[list[Pick], bool, list[Message]]:
    """Give nodes for a first vote, whether those are all, and the strategy's warnings."""
    graph, views = graph_file.read_graph(file), embeddings.read(embedding) if embedding else None
    count = min(order.depth, int(np.delete(graph.subjects, state.unavailable(audit=False)).sum()))
    if not count and order.left_over is None:
        return [], True, []
    names, model = current.fit(Nodes(graph, views), current.thinned(state)) if views else ([], None)
    if order.left_over is not None:
        nodes, warnings = graph.find(order.left_over), []
        nodes = nodes[~np.isin(nodes, np.concatenate([state.reserved, state.audited]))][: order.depth]
    else:
        asked = graph, settings.request(count), replace(state, skipped=state.skipped[:0]), views
        result = select(*asked, limits=Limits(chosen=order.chosen), stack=model.stack if model else None)
        nodes, warnings = result.picks, result.warnings
    picks = [Pick(node) for node in graph.names(nodes)]
    if views and model and len(nodes):
        chances = model.stack.chances(model.stack.logits_of(Nodes(graph, views), nodes))
        found = answers(chances, names, state.members is not None)
        columns = zip(picks, found.codes, found.confidence.tolist(), strict=True)
        picks = [Pick(one.node, found.labels[code], confidence) for one, code, confidence in columns]
    return picks, len(nodes) < order.depth, warnings
