"""Preparing a queue's picks ahead, so that an annotator's request only has to read them."""

import hashlib
import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from labelcover.graph.threads import steady
from labelcover.labels.classes import ClassList
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.answers import answers
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import PickRow, PreparedRow
from labelcover.project.finish import verdicts
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue.settings import QueueSettings
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import class_vectors, history, known, labels
from labelcover.project.votes.tables import LabelRow, VoteRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import Task, UnitOfWork
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select

DEPTH = 100
"""The most picks that one request may ask for. At least twice as many are prepared."""
PER_PERSON = 6
"""A busy team gets more, to last until the next are ready: for each lease, or for each recent voter."""
RECENT_SECONDS = 60
DEEPEST = 2000
REVIEW = next(one.name for one in STRATEGIES.values() if one.revisits)


class Guess(NamedTuple):
    node: str
    label: str | None = None
    confidence: float | None = None


def task(graph_id: str) -> tuple[str, Task]:
    return f"prepare {graph_id}", partial(_prepare, graph_id)


def queue_of(work: UnitOfWork, graph_id: str) -> QueueRow:
    """A graph's queue. One that is new has not been added to the session."""
    stored = work.session.get(QueueRow, work.get(GraphRow, graph_id).id, populate_existing=True)
    return stored or QueueRow(graph_id=graph_id, workspace=work.workspace, settings=QueueSettings())


def check(work: UnitOfWork, graph_id: str, settings: QueueSettings) -> None:
    """Refuse now what could not be prepared later."""
    _remainder(work, graph_id, settings)


def _remainder(work: UnitOfWork, graph_id: str, settings: QueueSettings) -> list[str] | None:
    if settings.acceptance is None:
        return None
    row = work.get(AcceptanceRow, settings.acceptance)
    if row.graph_id != graph_id:
        raise BadInput(f"That acceptance is of another graph, {row.graph_id}.")
    found = verdicts.verdict(work, row)
    if found.accepted is None:
        return []  # The queue serves its audit, and then goes on.
    return found.graph.names(verdicts.remainder(found))


def basis(graph: GraphRow, settings: QueueSettings, classes: ClassList) -> str:
    """Picks that were prepared on another basis are not served."""
    parts = graph.blob, settings, classes.names, classes.merges, classes.multi_label, classes.consensus
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _prepare(graph_id: str, work: UnitOfWork) -> None:
    graph, queue = work.get(GraphRow, graph_id), queue_of(work, graph_id)
    settings, now = queue.settings, basis(graph, queue.settings, labels.class_list(work, graph_id))
    wanted = settings.wanted and labels.class_list(work, graph_id).current(settings.wanted)
    settings = replace(settings, wanted=wanted)
    after = history.last(work, graph_id)  # Before the labels, so that a vote which they lack comes after it.
    if (queue.prepared_from, queue.prepared_after) == (now, after) and (
        queue.has_all or _is_stocked(work, graph_id)
    ):
        return
    embedding = embeddings.path(work, graph.blob) if settings.needs_embedding or after else None
    loaded, leased = graphs.load(work, graph.blob), assignments.leased(work, graph_id)
    vectors = class_vectors.of_classes(work, graph, wanted)
    state = replace(known.state(work, graph_id, loaded, None), name_vectors=vectors)
    voters = history.people_since(work, graph_id, time.time() - RECENT_SECONDS)
    depth = min(2 * DEPTH + PER_PERSON * max(len(leased), voters), DEEPEST) + len(state.skipped)
    files, left_over = (graphs.path(work, graph.blob), embedding), _remainder(work, graph_id, settings)
    first, has_all, warnings = work.compute(_first, *files, state, settings, depth, left_over)

    # Nodes that somebody holds were not picked, and are to be served if they come free.
    held = np.setdiff1d(np.concatenate([state.reserved, state.audited]), state.settled)
    waiting = [Guess(node) for node in loaded.names(held) if has_all or node in leased]
    if left_over is not None:
        waiting = [Guess(node) for node in {one.node for one in waiting}.intersection(left_over)]
    kinds = {"first": [*waiting, *first]}
    if settings.overlap or settings.review:
        kinds |= _second_opinions(work, graph, embedding, state, settings, len(first) if has_all else None)

    assignments.lock_leases(work, graph_id)
    queue = queue_of(work, graph_id)
    queue.prepared_from = now
    queue.prepared_after = after
    queue.has_all = has_all
    queue.warnings = warnings
    work.session.add(queue)
    work.session.execute(sa.delete(PreparedRow).where(PreparedRow.graph_id == graph_id))
    owner = {"graph_id": graph_id, "workspace": work.workspace}
    rows = [
        {**owner, "kind": kind, "rank": at, **one._asdict()}
        for kind, some in kinds.items()
        for at, one in enumerate(some)
    ]
    work.insert(PreparedRow, rows)


def _is_stocked(work: UnitOfWork, graph_id: str) -> bool:
    """Whether anybody could be given `DEPTH` picks, where no vote has come since they were prepared."""
    skipped = sa.select(LabelRow.node).where(LabelRow.graph_id == graph_id, LabelRow.status == "skipped")
    bound = sa.select(PickRow.node).where(assignments.is_held(graph_id) | assignments.is_audit(graph_id))
    prepared = sa.select(PreparedRow.node).filter_by(graph_id=graph_id, kind="first")
    free = work.session.scalars(
        prepared.where(PreparedRow.node.not_in(skipped), PreparedRow.node.not_in(bound))
    )
    return len({*free} - assignments.leased(work, graph_id)) >= DEPTH


@steady()  # The team's own requests need a core.
def _first(
    file: Path,
    embedding: Path | None,
    state: LabelState,
    settings: QueueSettings,
    depth: int,
    left_over: list[str] | None,
) -> tuple[list[Guess], bool, list[str]]:
    """Nodes for a first vote, whether those are all, and the strategy's warnings."""
    graph, views = graph_file.read_graph(file), embeddings.read(embedding) if embedding else None
    if left_over is not None:
        nodes, warnings = graph.find(left_over), []
        nodes = nodes[~np.isin(nodes, np.concatenate([state.reserved, state.audited]))][:depth]
    elif count := min(depth, int(np.delete(graph.subjects, state.unavailable(audit=False)).sum())):
        result = select(graph, settings.request(count), replace(state, skipped=state.skipped[:0]), views)
        nodes, warnings = result.picks, result.warnings
    else:
        return [], True, []
    guesses = [Guess(node) for node in graph.names(nodes)]
    if views and len(nodes) and (fitted := current.probabilities(views, state, nodes))[0]:
        found = answers(fitted[1], fitted[0], state.members is not None)
        columns = zip(guesses, found.codes, found.confidence.tolist(), strict=True)
        guesses = [Guess(one.node, found.labels[code], confidence) for one, code, confidence in columns]
    return guesses, len(nodes) < depth, warnings


def _doubted(file: Path, embedding: Path, state: LabelState, among: list[str], count: int) -> list[str]:
    request = Request(k=min(count, len(among)), strategy=REVIEW, candidates=among)
    return select(graph_file.read_graph(file), request, state, embeddings.read(embedding)).ids


def _second_opinions(
    work: UnitOfWork,
    graph: GraphRow,
    embedding: Path | None,
    state: LabelState,
    settings: QueueSettings,
    left: int | None,
) -> dict[str, list[Guess]]:
    """For labels that rest on one person or a model. `left` counts the last first picks."""
    people = sa.select(VoteRow.node, sa.func.count()).filter_by(
        graph_id=graph.id, status="labelled", source="person"
    )
    votes = dict(work.session.execute(people.group_by(VoteRow.node)).tuples().all())
    open_nodes = np.setdiff1d(state.nodes, np.concatenate([state.final, state.reserved]))
    doubtful = [node for node in graphs.load(work, graph.blob).names(open_nodes) if votes.get(node, 0) < 2]
    count, share = 2 * DEPTH, settings.overlap + settings.review
    if left is not None and share < 1:  # After those, they go on only until they have had their share.
        owed = math.ceil((len(state.nodes) + left) * share / (1 - share)) - (sum(votes.values()) - len(votes))
        count = max(0, min(count, owed))
    single = np.random.default_rng().permutation(
        np.array([node for node in doubtful if node in votes], object)
    )
    chosen = {"overlap": list(single[: math.ceil(count * settings.overlap / share)])}
    if (reviews := math.ceil(count * settings.review / share)) and doubtful and embedding:
        chosen["review"] = work.compute(
            _doubted, graphs.path(work, graph.blob), embedding, state, doubtful, reviews
        )
    return {kind: [Guess(node) for node in nodes] for kind, nodes in chosen.items()}
