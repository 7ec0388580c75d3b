"""Storing a graph's files again without some nodes. No row is written here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfile
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors.numpy

from labelcover.features import columns
from labelcover.graph import shrink
from labelcover.graph.core import Graph
from labelcover.graph.shrink import Removal
from labelcover.graph.threads import single_threaded_blas
from labelcover.ingest.formats.ids import counts_rows, next_number
from labelcover.ingest.recipe import Recipe
from labelcover.learning.stack import Stack
from labelcover.project.acceptances import acceptances, verdicts
from labelcover.project.acceptances.audit import Audit, Erased
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.finish import plans
from labelcover.project.finish.finishes import Finish
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.runs import predictions, runs, unseen
from labelcover.project.runs.tables import RunRow
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.status import Status


@dataclass(frozen=True)
class Version:
    """One version of a graph, as it is after the erasure."""

    blob: str
    graph: Graph
    removal: Removal
    ids_before: pa.Array

    def recipe(self, old: Recipe) -> Recipe:
        data = self.graph.data
        encoding = [columns.forgetting(one, data[one["name"]]) for one in old.encoding] if data else ()
        is_counted = old.numbered or old.next_number or counts_rows(self.ids_before)
        number = max(old.next_number, next_number(self.ids_before)) if is_counted else 0
        return replace(old, encoding=encoding, next_number=number)


def removal_of(graph: Graph, ids: Sequence[str]) -> Removal:
    return Removal(~np.isin(np.arange(graph.n), graph.find(ids)))


def version(work: UnitOfWork, graph_id: str, blob: str, removal: Removal, its_runs: list[RunRow]) -> Version:
    """An embedding that no run needs is left to be made again, so that nothing of the nodes is in it."""
    files = {graphs.FILE: work.scratch()}
    graph = shrink.without(before := graphs.load(work, blob), removal)
    graph_file.write_graph(files[graphs.FILE], graph)
    for name, path in dict(unseen.embedding_of(work, run) for run in its_runs if run.portable).items():
        files[name] = _written(work, embeddings.read(path).without(removal).as_arrays())
    return Version(work.put(f"graphs/{graph_id}", files), graph, removal, before.ids)


@single_threaded_blas()
def run(work: UnitOfWork, row: RunRow, removal: Removal) -> str:
    stored = arrays.read_arrays(predictions.path(work, row))
    files = {
        predictions.FILE: _written(work, {name: array[removal.kept] for name, array in stored.items()}),
        runs.WEIGHTS: copyfile(predictions.path(work, row, runs.WEIGHTS), work.scratch()),
    }
    if row.portable:
        model = arrays.read_arrays(predictions.path(work, row, runs.PORTABLE))
        stack = Stack.from_arrays(model).without(removal, embeddings.read(unseen.embedding_of(work, row)[1]))
        files[runs.PORTABLE] = _written(work, model := model | stack.as_arrays())
        weights = {name: np.ascontiguousarray(array) for name, array in model.items()}
        safetensors.numpy.save_file(weights, files[runs.WEIGHTS], {"model": row.config.model})
    return work.put(runs.folder(row), files)


def acceptance(work: UnitOfWork, row: AcceptanceRow, removal: Removal) -> str:
    audit, contradicted = Audit(work, row), verdicts.verdict(work, row).contradicted
    goes, was = ~removal.is_kept[audit.ranking[audit.ranks]], audit.erased
    counts = np.sum(~removal.is_kept & audit.graph.subjects), np.sum(~removal.is_kept[contradicted])
    errors = np.r_[audit.errors()[goes], was.errors].astype(np.int8)
    pairs = np.array(audit.pairs(), object)[np.r_[goes, np.ones(len(was.ranks), bool)]]
    said, predicted = (pa.array(labels, pa.large_string()) for labels in pairs.T)
    erased = Erased(np.r_[audit.ranks[goes], was.ranks], errors, was.counts + counts, said, predicted)
    frozen = arrays.read_arrays(work.blobs.path(f"{row.blob}/{acceptances.FILE}"))
    frozen |= {name: frozen[name][removal.kept] for name in ("codes", "confidence")}
    frozen |= {"ranking": removal.places[audit.ranking], "audit": audit.ranks[~goes], **erased.as_arrays()}
    return work.put(acceptances.folder(row), {acceptances.FILE: _written(work, frozen)})


def finish(work: UnitOfWork, found: Finish, after: Version) -> str:
    """One that is done stays so: its promise is a number of errors, and holds for what is left."""
    status, removal = found.status, after.removal
    ledger = status.ledger.without(removal, status.findings)
    if status.state == "done":
        known = replace(status.known, which=status.known.which[removal.kept], subjects=after.graph.subjects)
        findings, deadlocks = _moved(status.findings, removal), _moved(status.deadlocks, removal)
        left = Status(status.goal, replace(ledger, granted=after.graph.n), known, findings, deadlocks)
        ledger = replace(ledger, granted=max(left.most_errors, 4 * len(left.ties)))
    plans.write(file := work.scratch(), ledger, after.graph)
    return plans.put(work, found.owner.id, file)


def _moved(of_nodes: Mapping[int, Any], removal: Removal) -> dict[int, Any]:
    return {int(removal.places[node]): one for node, one in of_nodes.items() if removal.is_kept[node]}


def _written(work: UnitOfWork, named: dict) -> Path:
    arrays.write_arrays(file := work.scratch(), named)
    return file
