"""How far the labelling of a graph has come."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.learning.answers import answers
from labelcover.project.acceptances import verdicts
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.assignments import assignments
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.progress import samples
from labelcover.project.progress.advice import MORE_LABELS, Standing, advise
from labelcover.project.runs import predictions
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import history, labels, rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

MOST_RUNS = 50
FEWEST_RANDOM = 20
USUAL_MAX_ERROR = 0.05
"""What the advice aims at, until an acceptance has set a target."""


class _Stored(NamedTuple):
    predictions: Path
    graph: Path
    classes: list[str]
    multi_label: bool
    created_at: float


def progress(work: UnitOfWork, graph_id: str, finish: dict[str, Any] | None) -> dict[str, Any]:
    graph = work.get(GraphRow, graph_id)
    classes = rules.class_list(work, graph_id)
    sizes = labels.sizes(work, graph_id)
    statuses = {
        status: sum(n for one, n in sizes.items() if one.status == status) for status in LABEL_STATUSES
    }
    counts = Counter(dict.fromkeys(classes.names, 0))
    counts.update(sets.by_class((one.label, size) for one, size in sizes.items()))
    unseen, runs = _unseen(work, graph_id, counts), _runs(work, graph_id, classes)
    changed_at = history.last_change(work, graph_id)
    for one in runs:
        one["stale"] = one["created_at"] < changed_at or one["graph_version"] != graph.version
    current = [one for one in runs if one["graph_version"] == graph.version]
    drawn = assignments.held_out(work, graph_id)
    audited = labels.consensus(work, graph_id, drawn).values()
    trainable = sum(n for one, n in sizes.items() if one.label is not None and not one.holdout)
    known = node_labels(work, graph_id, graphs.load(work, graph.blob))
    nodes = int((known.subjects | known.having(lambda _: True)).sum())  # The other kind counts with votes.
    is_left = known.subjects & ~known.having(lambda one: one.is_answered)
    run = work.get(RunRow, current[-1]["id"]) if current else None
    latest = next(verdicts.newest_first(work, graph_id), None)
    standing = Standing(
        labelled=statuses["labelled"],
        left=int(is_left.sum()),
        classes=len(+counts),
        conflicts=statuses["conflict"],
        missing=[name for name, count in counts.items() if not count],
        unseen=unseen["share"],
        learnt_from=current[-1]["labels"] if current else None,
        trainable=trainable - sum(one.label is not None and not one.holdout for one in audited),
        changed=_change_since_fewer_labels(work, current, classes),
        expected_errors=work.compute(_expected_errors, _stored(work, run), is_left) if run else 0.0,
        allowed_errors=(latest.target.max_error if latest else USUAL_MAX_ERROR) * known.total,
        **(_of_acceptances(work, latest, run) if latest else {}),
    )
    return {
        "nodes": nodes,
        "statuses": statuses | {"unlabelled": nodes - sizes.total()},
        "classes": [{"name": name, "count": count} for name, count in counts.items()],
        "runs": runs,
        "unseen": unseen,
        "audit": {"drawn": len(drawn), "answered": sum(one.is_answered for one in audited)},
        "finish": finish,
        "advice": advise(standing, finish),
    }


def _change_since_fewer_labels(
    work: UnitOfWork, runs: list[dict[str, Any]], classes: ClassList
) -> float | None:
    """Compare the last run with the latest one that had clearly fewer labels. A repeat shows no stability."""
    earlier = [one for one in runs[:-1] if MORE_LABELS * one["labels"] <= runs[-1]["labels"]]
    if not earlier:
        return None
    pair = [_stored(work, work.get(RunRow, one["id"])) for one in (earlier[-1], runs[-1])]
    return runs[-1]["changed"] if earlier[-1] is runs[-2] else work.compute(_changes, pair, classes)[0]


def _of_acceptances(work: UnitOfWork, latest: AcceptanceRow, run: RunRow | None) -> dict[str, Any]:
    newest = verdicts.verdict(work, latest)
    facts = {"audit_open": newest.shown["audit_open"]}
    if newest.shown["accepted"] == 0 and run and run.id == latest.run_id:
        facts |= {"has_failed": True, "missed": newest.shown["missed_classes"]}
    found = newest if newest.shown["accepted"] else verdicts.in_force(work, latest.graph_id)
    if found and (found.places[verdicts.remainder(found)] < 0).sum() <= found.shown["audit_size"]:
        facts |= {name: found.shown[name] for name in ("accepted", "remaining")}
    return facts


def _stored(work: UnitOfWork, run: RunRow) -> _Stored:
    files = predictions.path(work, run), graphs.path(work, run.graph_blob)
    return _Stored(*files, run.classes, run.multi_label, run.created_at)


def _expected_errors(run: _Stored, is_left: np.ndarray) -> float:
    found = answers(arrays.read_arrays(run.predictions)["probabilities"], run.classes, run.multi_label)
    return float((1 - found.confidence[is_left]).sum())


def _unseen(work: UnitOfWork, graph_id: str, counts: Counter[str]) -> dict[str, Any]:
    """Good and Turing's estimate: the share of random labels that are their class's only one."""
    found = [*samples.uniform(work, graph_id).values()]
    if len(found) < FEWEST_RANDOM:
        note = (
            f"This takes {FEWEST_RANDOM} labels of random picks, such as an audit's: others are no fair "
            "sample."
        )
        return {"share": None, "random_labels": len(found), "note": note}
    alone = sum(any(counts[name] == 1 for name in sets.split(label)) for label in found)
    note = f"{alone:,} of {len(found):,} random labels are the only one of their class. It is an estimate."
    return {"share": alone / len(found), "random_labels": len(found), "note": note}


def _runs(work: UnitOfWork, graph_id: str, classes: ClassList) -> list[dict[str, Any]]:
    finished = work.select(RunRow).where(
        RunRow.graph_id == graph_id, RunRow.job.has(JobRow.status == "succeeded")
    )
    latest = finished.add_columns(sa.func.json_array_length(RunRow.labels)).order_by(RunRow.id.desc())
    rows = work.session.execute(latest.limit(MOST_RUNS + 1)).all()[::-1]
    files = [_stored(work, run) for run, _ in rows]
    changes = [None, *work.compute(_changes, files, classes)] if len(rows) > 1 else [None]
    return [
        {
            **{name: getattr(run, name) for name in ("id", "created_at", "graph_version", "metrics")},
            "model": run.config.model,
            "labels": count - run.metrics["held_out"],
            "changed": changed,
        }
        for (run, count), changed in zip(rows, changes, strict=False)
    ][-MOST_RUNS:]


def _changes(runs: list[_Stored], classes: ClassList) -> list[float]:
    """From each run to the next, the share of the earlier one's nodes whose prediction changes."""
    numbers: dict[str, int] = {}

    def predicted(run: _Stored) -> tuple[_Stored, np.ndarray]:
        found = answers(
            arrays.read_arrays(run.predictions)["probabilities"],
            run.classes,
            run.multi_label,
            lambda name: classes.since(name, run.created_at),
        )
        return run, np.array([numbers.setdefault(label, len(numbers)) for label in found.labels])[found.codes]

    changes = []
    for (old, before), (new, after) in pairwise(map(predicted, runs)):
        if old.graph != new.graph:
            after = after[
                graph_file.read_graph(new.graph).find(graph_file.read_graph(old.graph).ids.to_pylist())
            ]
        changes.append(float(np.mean((before != after)[graph_file.read_graph(old.graph).subjects])))
    return changes
