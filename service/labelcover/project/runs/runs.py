"""Training runs: asking for one, and the job that does it."""

from collections import Counter
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from labelcover.ingest.formats.votes import checks
from labelcover.labels import sets, spelling
from labelcover.labels.classes import MOST_CLASSES
from labelcover.labels.consensus import Consensus, majority, majority_of_each, tally
from labelcover.learning.config import Config
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.messages import quoted
from labelcover.project.assignments import assignments
from labelcover.project.finish import acceptances
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow, UsedLabel
from labelcover.project.votes import labels, votes
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow, WorkerRow

WEIGHTS = "model.safetensors"
PORTABLE = "model.arrow"
"""What `unseen.predict` takes. Runs of other models than `auto`, and of earlier releases, lack it."""
NO_EXTRA = "Training needs torch and torch-geometric. Install labelcover's `train` extra on the workers."


def submit(work: UnitOfWork, graph_id: str, config: Config, inline: list[Any] | None = None) -> RunRow:
    """Queue a run on the labels as they stand now, or on `inline` ones."""
    graph, listing = work.get(GraphRow, graph_id), labels.class_list(work, graph_id)
    found = labels.consensus(work, graph_id) if inline is None else _inline_labels(work, graph, inline)
    unfair = assignments.drawn_by_acceptances(work, graph_id) & found.keys()
    for node in assignments.audited(work, graph_id) & found.keys():
        found[node] = found[node]._replace(holdout=True)
    # What is held out is taken for the truth, which a model's label never is.
    used = [
        _used(node, one.label, one.holdout, listing.multi_label)
        for node, one in found.items()
        if one.label is not None and node not in unfair and not (one.holdout and one.basis == "model")
    ]
    sizes = Counter(name for row in used if not row["holdout"] for name in row.get("labels", [row["label"]]))
    described = listing.items if graph.recipe.encoder and MODELS[config.model].reads_names else []
    classes = sorted({*sizes, *(item["name"] for item in described)})
    if len(classes) < (1 if listing.multi_label and sizes else 2):
        counts = Counter("held out" if one.label and one.holdout else one.status for one in found.values())
        kinds = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        has = (f"only {quoted(classes)}" if classes else "none") + (f" ({kinds})" if kinds else "")
        raise BadInput(
            f"Training needs labels of at least two classes, but has {has}. Label more nodes first."
            + f" Or list the classes, and `{DEFAULT_MODEL}` starts from their names."
            * bool(graph.recipe.encoder)
        )
    if len(classes) > MOST_CLASSES:
        raise BadInput(f"The labels have {len(classes):,} classes, past the limit of {MOST_CLASSES:,}.")
    warnings = spelling.of_classes(sizes)
    if tied := [node for node, one in found.items() if one.status == "conflict"]:
        warnings.append(f"The votes on {quoted(tied)} are tied, so they were left out. Another vote decides.")

    if unfair:
        warnings.append(
            f"{len(unfair):,} labels of an acceptance's audit were neither learnt from nor counted in the "
            "metrics, since they were drawn from confident predictions. Deleting the acceptance frees them "
            "for training."
        )

    chosen = _queue_for(work, config.device)
    durable.check_room(work)
    run = RunRow(id=new_id(), graph_id=graph_id, graph_version=graph.version, graph_blob=graph.blob)
    run.config, run.labels, run.classes, run.warnings = config, used, classes, warnings
    run.recipe, run.described, run.multi_label = graph.recipe, [*described], listing.multi_label
    work.add(run)
    durable.enqueue(work, [JobRow(id=run.id, kind="run", owner_id=run.id, graph_id=graph_id)], chosen)
    return run


def _used(node: str, label: str, holdout: bool, multi_label: bool) -> UsedLabel:
    if not multi_label:
        return {"node": node, "label": label, "holdout": holdout}
    return {
        "node": node,
        "label": ", ".join(sets.split(label)),
        "labels": sets.split(label),
        "holdout": holdout,
    }


def _inline_labels(work: UnitOfWork, graph: GraphRow, rows: list[Any]) -> dict[str, Consensus]:
    submission = votes.from_rows(work, graph.id, rows)
    listing = labels.class_list(work, graph.id)
    good = checks.checked(graphs.load(work, graph.blob), listing, submission)
    submission.refuse_bad_rows("Mend these rows.")
    return tally(sorted(good, key=attrgetter("node")), majority_of_each if listing.multi_label else majority)


def _queue_for(work: UnitOfWork, device: str) -> str:
    workers = work.session.scalars(sa.select(WorkerRow)).all()
    if workers and not any(worker.trains for worker in workers):
        raise Conflict(NO_EXTRA)
    has_gpu = any("gpu" in worker.queues for worker in workers)
    if device == "cuda" and not has_gpu:
        raise Conflict(
            "`device` is cuda, but no GPU worker is running. Start `labelcover worker --queue gpu` on a "
            "machine with a GPU, or use the device `auto`."
        )
    return "gpu" if has_gpu and device != "cpu" else "cpu"


def delete(work: UnitOfWork, id: str) -> None:
    run = work.get(RunRow, id)
    work.lock(f"accept {run.graph_id}")
    acceptances.refuse_to_delete(work, AcceptanceRow.run_id, id, "run")
    durable.delete(work, run)
    work.discard(folder(run))


def folder(run: RunRow) -> str:
    return f"graphs/{run.graph_id}/runs/{run.id}"


def is_portable(run: RunRow) -> bool:
    """Whether it keeps what new items need."""
    return run.recipe is not None and MODELS[run.config.model].portable
