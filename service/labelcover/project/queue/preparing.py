"""Preparing a queue's picks ahead, so that an annotator's request only has to read them."""

import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from labelcover.graph.threads import single_threaded_blas
from labelcover.labels.classes import ClassList
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.answers import answers
from labelcover.learning.items import Nodes
from labelcover.messages import Message
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.finish import verdicts
from labelcover.project.finish.audit import Audit
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import embeddings, graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue.settings import QueueSettings
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import class_vectors, history, known, labels, rules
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


class Pick(NamedTuple):
    node: str
    label: str | None = None
    """With `confidence`, the suggestion."""
    confidence: float | None = None


def task(graph_id: str) -> tuple[str, Task]:
    return f"prepare {graph_id}", partial(_prepare, graph_id)


def queue_of(work: UnitOfWork, graph_id: str) -> QueueRow:
    """A graph's queue. One that is new has not been added to the session."""
    row = work.session.get(QueueRow, work.get(GraphRow, graph_id).id, populate_existing=True)
    return row or QueueRow(graph_id=graph_id, workspace=work.workspace, settings=QueueSettings(), warnings=[])


def remainder(work: UnitOfWork, graph_id: str, settings: QueueSettings) -> list[str] | None:
    """What the queue's acceptance leaves over. If it accepts nothing, the one in force takes its place."""
    if settings.acceptance is None:
        return None
    row = work.get(AcceptanceRow, settings.acceptance)
    if row.graph_id != graph_id:
        raise BadInput("of_another_graph", what="acceptance", graph_id=row.graph_id)
    found = verdicts.verdict(work, row)
    if found.accepted is None:
        return []  # The queue serves its audit, and then goes on.
    serving = found if found.shown["accepted"] else verdicts.in_force(work, graph_id)
    return serving.graph.names(verdicts.remainder(serving)) if serving else None


def basis(settings: QueueSettings, classes: ClassList) -> str:
    """Picks that were prepared on another basis are not served."""
    return f"{settings!r} {classes.version}"


def _prepare(graph_id: str, work: UnitOfWork) -> None:
    graph, rule, _ = rules.read(work, graph_id)
    queue, classes = queue_of(work, graph_id), rule.classes
    after = labels.revision(work, graph_id).latest  # Before the labels, so that those it lacks come after it.
    source = basis(queue.settings, classes), graph.version, after
    is_fresh = source == (queue.prepared_from, queue.prepared_version, queue.prepared_after)
    if is_fresh and (queue.has_all or _is_stocked(work, graph_id)):
        return
    settings = replace(
        queue.settings, wanted=queue.settings.wanted and classes.current(queue.settings.wanted)
    )
    embedding = embeddings.path(work, graph.blob) if settings.needs_embedding or after else None
    file, leased = graphs.path(work, graph.blob), assignments.leased(work, graph_id)
    loaded, vectors = (
        graph_file.read_graph(file),
        class_vectors.of_classes(work, graph, classes, settings.wanted),
    )
    state = replace(known.state(work, graph_id, loaded, classes), name_vectors=vectors)
    voters = history.people_since(work, graph_id, time.time() - RECENT_SECONDS)
    depth = min(2 * DEPTH + PER_PERSON * max(len(leased), voters), DEEPEST) + len(state.skipped)
    left_over = remainder(work, graph_id, settings)
    first, has_all, warnings = work.compute(_first, file, embedding, state, settings, depth, left_over)

    # Nodes that somebody holds were not picked, and are to be served if they come free.
    held = loaded.names(np.setdiff1d(np.concatenate([state.reserved, state.audited]), state.settled))
    waiting = [node for node in held if has_all or node in leased]
    if left_over is not None:
        waiting = [*set(waiting).intersection(left_over)]
    picks = {"label": [*map(Pick, waiting), *first]}
    if settings.overlap or settings.review:
        picks |= _second_opinions(
            work, graph_id, file, embedding, state, settings, len(first) if has_all else None
        )

    if latest := next(verdicts.newest_first(work, graph_id), None):
        picks["audit"], picks["conflict"] = ([*map(Pick, some)] for some in Audit(work, latest).waiting())

    locks.lock_assignments(work, graph_id)
    queue = queue_of(work, graph_id)
    queue.prepared_from, queue.prepared_version, queue.prepared_after = source
    queue.has_all, queue.warnings = has_all, warnings
    work.session.add(queue)
    work.session.execute(sa.delete(AssignmentRow).where(assignments.is_a(graph_id, "prepared")))
    for purpose, some in picks.items():
        assignments.add(work, graph_id, "prepared", map(Pick._asdict, some), purpose=purpose)


def _is_stocked(work: UnitOfWork, graph_id: str) -> bool:
    """Whether anybody could be given `DEPTH` picks, where no vote has come since they were prepared."""
    skipped = work.session.scalars(sa.select(LabelRow.node).filter_by(graph_id=graph_id, status="skipped"))
    taken = {
        *skipped,
        *assignments.nodes(work, assignments.is_held(graph_id)),
        *assignments.audited(work, graph_id),
    }
    return len(assignments.nodes(work, assignments.is_a(graph_id, "prepared", "label")) - taken) >= DEPTH


@single_threaded_blas()  # The team's own requests need a core.
def _first(
    file: Path,
    embedding: Path | None,
    state: LabelState,
    settings: QueueSettings,
    depth: int,
    left_over: list[str] | None,
) -> tuple[list[Pick], bool, list[Message]]:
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
    picks = [Pick(node) for node in graph.names(nodes)]
    if views and len(nodes) and (fitted := current.probabilities(Nodes(graph, views), state, nodes))[0]:
        found = answers(fitted[1], fitted[0], state.members is not None)
        columns = zip(picks, found.codes, found.confidence.tolist(), strict=True)
        picks = [Pick(one.node, found.labels[code], confidence) for one, code, confidence in columns]
    return picks, len(nodes) < depth, warnings


def _doubted(file: Path, embedding: Path, state: LabelState, among: list[str], count: int) -> list[str]:
    request = Request(k=min(count, len(among)), strategy=REVIEW, candidates=among)
    return select(graph_file.read_graph(file), request, state, embeddings.read(embedding)).ids


def _second_opinions(
    work: UnitOfWork,
    graph_id: str,
    file: Path,
    embedding: Path | None,
    state: LabelState,
    settings: QueueSettings,
    left: int | None,
) -> dict[str, list[Pick]]:
    """For labels that rest on one person. `left` counts the last first picks."""
    people = sa.select(VoteRow.node, sa.func.count()).filter_by(
        graph_id=graph_id, status="labelled", outdated=False
    )
    votes = dict(work.session.execute(people.group_by(VoteRow.node)).all())
    open_nodes = np.setdiff1d(state.nodes, np.concatenate([state.final, state.reserved]))
    doubtful = [node for node in graph_file.read_graph(file).names(open_nodes) if votes.get(node, 0) < 2]
    count, share = 2 * DEPTH, settings.overlap + settings.review
    if left is not None and share < 1:  # After those, they go on only until they have had their share.
        owed = math.ceil((len(state.nodes) + left) * share / (1 - share)) - (sum(votes.values()) - len(votes))
        count = max(0, min(count, owed))
    single = np.random.default_rng().permutation(
        np.array([node for node in doubtful if node in votes], object)
    )
    chosen = {"overlap": list(single[: math.ceil(count * settings.overlap / share)])}
    if (reviews := math.ceil(count * settings.review / share)) and doubtful and embedding:
        chosen["review"] = work.compute(_doubted, file, embedding, state, doubtful, reviews)
    return {kind: [Pick(node) for node in nodes] for kind, nodes in chosen.items()}
