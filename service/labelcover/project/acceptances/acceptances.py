"""Acceptances: freezing a run's ranking, and drawing its audit."""

import math
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from labelcover.labels.classes import ClassList
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import answers
from labelcover.project.acceptances import risk
from labelcover.project.acceptances.risk import LARGEST_AUDIT, Plan, Target
from labelcover.project.acceptances.tables import FILE, AcceptanceRow
from labelcover.project.assignments import assignments
from labelcover.project.items import graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs import predictions
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import feed, history, rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.goal import Goal
from labelcover.selection.request import Request
from labelcover.selection.result import Result
from labelcover.selection.select import scored

USUAL_ERRORS = 15
"""By default, an audit is at least as large as would meet this many errors at `max_error`: 300 at 5%."""
MOST_TESTED = 2000


def create(
    work: UnitOfWork, run_id: str, target: Target, size: int | None, seed: int, dry_run: bool = False
) -> AcceptanceRow:
    """A dry run gives a row that has its plan alone, and is not stored."""
    Goal(**vars(target)).checked()
    run = work.get(RunRow, run_id)
    graph = graphs.in_use(work, run.graph_id)
    work.lock(f"accept {graph.id}")
    work.session.expire_all()
    predictions.require_current(work, run)
    stored = predictions.Predictions(work, run)
    created, classes, after = time.time(), rules.class_list(work, graph.id), history.last(work, graph.id)
    if stored.multi_label != classes.multi_label:
        raise Conflict("multi_label_switched_since_run")
    known = node_labels(work, graph.id, stored.graph)
    # No two audits share a node, or one audit could be tried against several runs or targets. Nor does one
    # take a node that is out for labelling, or that someone has seen with a suggestion.
    is_open = known.subjects & ~known.having(lambda one: one.is_answered)
    taken = assignments.nodes(work, assignments.is_audit(graph.id) | assignments.is_held(graph.id))
    taken |= {node for node, _ in assignments.predictions_shown(work, graph.id)}
    is_open[stored.graph.find([*taken])] = False
    is_open[recommendations.pending(work, graph.id, stored.graph)] = False
    total = known.total
    size = _audit_size(target, size, int(is_open.sum()), total)

    file = work.scratch()
    row = AcceptanceRow(id=new_id(), graph_id=graph.id, run_id=run.id, created_at=created)
    row.target, row.seed, row.after_event = target, seed, after
    files = predictions.path(work, run), graphs.path(work, graph.blob), file
    row.plan, audit = work.compute(
        _freeze,
        *files,
        run.classes,
        run.created_at,
        classes,
        is_open,
        _tested(stored, known, classes),
        target,
        total,
        size,
        [seed, graph.tries],
    )
    if dry_run:
        return row
    row.blob = work.put(folder(row), {FILE: file})
    locks.lock_assignments(work, graph.id)
    request = Request(k=size, strategy="random", seed=seed, audit=True, narrowed=True)
    picks = RecommendationRow(request=request, audit=True)
    recommendations.finish(work, picks, graph, audit, "acceptance")
    row.recommendation_id, graph.tries = picks.id, graph.tries + 1
    graph.risk += 1 - target.confidence
    return work.add(row)


def _tested(stored: predictions.Predictions, known: NodeLabels, classes: ClassList) -> risk.Tested:
    """Compare a run with the labels that it did not learn from, such as those of an earlier audit."""
    is_new = known.having(lambda one: one.label is not None)
    is_new[stored.graph.find([row["node"] for row in stored.run.labels if not row["holdout"]])] = False
    if not is_new.any():
        return risk.UNTESTED
    nodes = np.flatnonzero(is_new)[:: int(is_new.sum()) // MOST_TESTED + 1]
    said = stored.answers(classes, nodes)
    predicted = np.array(said.labels, object)[said.codes]
    return risk.Tested(1 - said.confidence, predicted != np.array(known.labels(nodes), object))


def _audit_size(target: Target, size: int | None, population: int, total: int) -> int:
    least = risk.smallest_audit(target, population, total)
    if least is None:
        raise BadInput("no_audit_can_show", most=LARGEST_AUDIT, unlabelled=population)
    # An audit of n leaves a margin of some population / sqrt(n) nodes to people. This minimises the sum.
    usual = max(USUAL_ERRORS / target.max_error, (population / 2) ** (2 / 3))
    size = size or max(least, math.ceil(min(usual, population // 2, LARGEST_AUDIT)))
    if size < least:
        raise BadInput("audit_too_small", size=size, least=least)
    if size >= population:
        raise BadInput("audit_too_large", size=size, unlabelled=population)
    return size


def _freeze(
    run_file: Path,
    graph_path: Path,
    file: Path,
    names: list[str],
    trained_at: float,
    classes: ClassList,
    is_open: np.ndarray,
    tested: risk.Tested,
    target: Target,
    total: int,
    size: int,
    seeds: list[int],
) -> tuple[Plan, Result]:
    """The ranking and the plan are fixed first, and only then is the audit drawn."""
    probabilities = arrays.read_arrays(run_file)["probabilities"]
    found = answers(probabilities, names, classes.multi_label, lambda name: classes.since(name, trained_at))
    rng = np.random.default_rng(seeds)
    nodes = rng.permutation(np.flatnonzero(is_open))
    ranking = nodes[np.argsort(-found.confidence[nodes], kind="stable")]
    plan = risk.plan(target, 1 - found.confidence[ranking], total, size, tested)
    audit = plan.draw(rng)
    frozen = {"labels": pa.array(found.labels), "codes": found.codes, "confidence": found.confidence}
    arrays.write_arrays(file, {"ranking": ranking.astype(np.int32), "audit": audit, **frozen})
    return plan, scored(graph_file.read_graph(graph_path), ranking[audit])


def refuse_to_lose(work: UnitOfWork, row: RunRow | RecommendationRow) -> None:
    """Before a run or an audit is deleted."""
    work.lock(f"accept {row.graph_id}")
    rests = (AcceptanceRow.run_id == row.id) | (AcceptanceRow.recommendation_id == row.id)
    if resting := work.session.scalar(sa.select(AcceptanceRow.id).where(rests).limit(1)):
        raise Conflict("acceptance_rests_on_it", acceptance=resting)


def delete(work: UnitOfWork, id: str) -> None:
    """Its audit's labels stay. Once one has come, or may have been erased, it still counts as a try."""
    work.lock(f"accept {work.get(AcceptanceRow, id).graph_id}")
    work.session.expire_all()
    row = work.get(AcceptanceRow, id)
    audit = work.get(RecommendationRow, row.recommendation_id)
    assert audit.result
    is_answered = history.of_nodes(work, row.graph_id, audit.result.ids, row.after_event)
    if not (is_answered or feed.has_news(work, row.graph_id, "erasure", row.after_event)):
        graph = work.get(GraphRow, row.graph_id)
        graph.tries, graph.risk = graph.tries - 1, graph.risk - (1 - row.target.confidence)
    work.session.delete(row)
    work.session.flush()
    work.session.delete(audit)
    work.discard(folder(row))


def folder(row: AcceptanceRow) -> str:
    return f"graphs/{row.graph_id}/acceptances/{row.id}"
