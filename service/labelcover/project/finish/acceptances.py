"""Acceptances: freezing a run's ranking, and drawing its audit."""

import math
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from labelcover.labels.classes import ClassList
from labelcover.learning.answers import answers
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.finish import risk
from labelcover.project.finish.risk import LARGEST_AUDIT, Plan, Target
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs import predictions
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import history, rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import Request
from labelcover.selection.result import Result
from labelcover.selection.select import scored

FILE = "ranking.arrow"
USUAL_ERRORS = 15
"""By default, an audit is as large as would meet this many errors at `max_error`: 300 at 5%."""


def create(
    work: UnitOfWork, run_id: str, target: Target, size: int | None, seed: int, dry_run: bool = False
) -> AcceptanceRow:
    """A dry run gives a row that has its plan alone, and is not stored."""
    _check(target)
    run = work.get(RunRow, run_id)
    work.lock(f"accept {run.graph_id}")
    predictions.require_current(work, run)
    graph, stored = work.get(GraphRow, run.graph_id), predictions.Predictions(work, run)
    created, classes, after = time.time(), rules.class_list(work, graph.id), history.last(work, graph.id)
    if stored.multi_label != classes.multi_label:
        raise Conflict("multi_label_switched_since_run")
    known = node_labels(work, graph.id, stored.graph)
    # No two audits share a node, or one audit could be tried against several runs or targets. Nor does one
    # take a node that somebody holds, since they may have been shown a suggestion.
    is_open = known.subjects & ~known.having(lambda one: one.is_answered)
    is_open[
        stored.graph.find(list(assignments.audited(work, graph.id) | assignments.leased(work, graph.id)))
    ] = False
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
        target,
        total,
        size,
        [seed, graph.tries],
    )
    if dry_run:
        return row
    row.blob = work.put(_folder(row), {FILE: file})
    locks.lock_assignments(work, graph.id)
    given_meanwhile = sa.update(AssignmentRow).where(
        AssignmentRow.graph_id == graph.id, among(AssignmentRow.node, audit.ids)
    )
    work.session.connection().execute(given_meanwhile.values(label=None))
    request = Request(k=size, strategy="random", seed=seed, audit=True, narrowed=True)
    picks = RecommendationRow(request=request, audit=True)
    recommendations.finish(work, picks, graph, audit, "acceptance")
    row.recommendation_id, graph.tries = picks.id, graph.tries + 1
    return work.add(row)


def _check(target: Target) -> None:
    if not 0 < target.max_error < 1:
        raise BadInput("bad_max_error", value=target.max_error)
    if not 0.5 <= target.confidence < 1:
        raise BadInput("bad_confidence", value=target.confidence)


def _audit_size(target: Target, size: int | None, population: int, total: int) -> int:
    least = risk.smallest_audit(target, population, total)
    if least is None:
        raise BadInput("no_audit_can_show", most=LARGEST_AUDIT, unlabelled=population)
    size = size or max(least, math.ceil(min(USUAL_ERRORS / target.max_error, population // 2, LARGEST_AUDIT)))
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
    plan = risk.plan(target, 1 - found.confidence[ranking], total, size)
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
    """Its audit's labels stay, and are no longer held out. Once one has come, it still counts as a try."""
    work.lock(f"accept {work.get(AcceptanceRow, id).graph_id}")
    work.session.expire_all()
    row = work.get(AcceptanceRow, id)
    audit = work.get(RecommendationRow, row.recommendation_id)
    assert audit.result
    if not history.of_nodes(work, row.graph_id, audit.result.ids, row.after_event):
        work.get(GraphRow, row.graph_id).tries -= 1
    work.session.delete(row)
    work.session.flush()
    work.session.delete(audit)
    work.discard(_folder(row))


def _folder(row: AcceptanceRow) -> str:
    return f"graphs/{row.graph_id}/acceptances/{row.id}"
