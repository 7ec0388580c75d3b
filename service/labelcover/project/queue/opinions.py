"""Picking the labels that get a second vote."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from labelcover.labels.state import LabelState
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue.settings import DEPTH, QueueSettings
from labelcover.project.queue.stock import Pick
from labelcover.project.votes import known, rules
from labelcover.project.votes.tables import VoteRow
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select

REVIEW = next(one.name for one in STRATEGIES.values() if one.revisits)


def second_opinions(
    work: UnitOfWork, graph: GraphRow, state: LabelState, settings: QueueSettings, left: int | None
) -> dict[str, list[Pick]]:
    """For labels that rest on one person. `left` counts the first picks that are yet to be labelled."""
    if not (share := settings.overlap + settings.review):
        return {}
    people = sa.select(VoteRow.node, sa.func.count()).filter_by(
        graph_id=graph.id, status="labelled", outdated=False
    )
    votes, file = (
        dict(work.session.execute(people.group_by(VoteRow.node)).all()),
        graphs.path(work, graph.blob),
    )
    open_nodes = np.setdiff1d(state.nodes, np.concatenate([state.final, state.reserved]))
    doubtful = [node for node in graph_file.read_graph(file).names(open_nodes) if votes.get(node, 0) < 2]
    count = 2 * DEPTH
    if left is not None and share < 1:  # They go on only until they have had their share.
        owed = math.ceil((len(state.nodes) + left) * share / (1 - share)) - (sum(votes.values()) - len(votes))
        count = max(0, min(count, owed))
    single = np.random.default_rng().permutation(
        np.array([node for node in doubtful if node in votes], object)
    )
    chosen = {"overlap": list(single[: math.ceil(count * settings.overlap / share)])}
    if (reviews := math.ceil(count * settings.review / share)) and doubtful:
        embedding = embeddings.path(work, graph.blob)
        if settings.finishing:  # Its state was read without what only a learner needs.
            state = replace(state, **known.to_learn_from(work, graph, rules.class_list(work, graph.id)))
        chosen["review"] = work.compute(_doubted, file, embedding, state, doubtful, reviews)
    return {kind: [Pick(node) for node in nodes] for kind, nodes in chosen.items()}


def _doubted(file: Path, embedding: Path, state: LabelState, among: list[str], count: int) -> list[str]:
    request = Request(k=min(count, len(among)), strategy=REVIEW, candidates=among)
    return select(graph_file.read_graph(file), request, state, embeddings.read(embedding)).ids
