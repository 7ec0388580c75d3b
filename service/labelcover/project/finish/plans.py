"""Planning a finish's next items, for the queue and for batches, and storing that plan."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.threads import single_threaded_blas
from labelcover.labels.state import LabelState
from labelcover.learning.items import Nodes
from labelcover.project.finish import disagreement, finishes
from labelcover.project.finish.finishes import Finish
from labelcover.project.finish.tables import LEDGER, FinishRow
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.votes import feed, known
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish import model, planning
from labelcover.selection.finish.ledger import Ledger
from labelcover.selection.finish.planning import Demand, Forecast
from labelcover.selection.finish.status import Status

MOST_FORECASTS = 60


def lock_name(graph_id: str) -> str:
    """One plan is made at a time. The queue's task has this name, and so holds that lock."""
    return f"prepare {graph_id}"


def is_outdated(finish: Finish) -> bool:
    """Whether more has changed since its plan than the answers that it asked for."""
    row, status = finish.row, finish.status
    if not row or (row.planned_from, row.graph_version) != (_basis(finish), finish.owner.version):
        return True
    return status.is_refuted or not -planning.FEWEST <= finish.answered - row.answered <= 2 * row.asked


def _basis(finish: Finish) -> str:
    return f"{finish.status.goal!r} {finish.classes.version} {finish.guesses.bit_length()}"


def free(finish: Finish, state: LabelState) -> np.ndarray:
    """Give the nodes that it wants, and that nobody holds or has skipped."""
    nodes = finish.status.wanted
    return nodes[~np.isin(nodes, np.concatenate([state.reserved, state.audited, state.skipped]))]


def planned(work: UnitOfWork, finish: Finish, state: LabelState, demand: Demand) -> Finish:
    """Train and plan. It writes no row, so the result is to be passed to `store`."""
    owner = finish.owner
    priors = known.to_learn_from(work, owner, finish.classes)
    files = graphs.path(work, owner.blob), embeddings.path(work, owner.blob)
    state = replace(state, **priors)
    status, forecast = work.compute(_plan, *files, file := work.scratch(), state, finish.status, demand)
    row = FinishRow(graph_id=owner.id, workspace=work.workspace, goal=status.goal, is_set=True)
    row.merges, row.planned_from, row.graph_version = (
        len(finish.classes.merges),
        _basis(finish),
        owner.version,
    )
    row.answered, row.asked, row.forecast = finish.answered, len(status.wanted), [*forecast]
    row.forecasts = [*_earlier_forecasts(finish), [finish.answered, *forecast]]
    row.warnings = disagreement.warnings(work, owner.id, status.goal)
    row.blob = put(work, owner.id, file)
    row.previous_blob = finish.row.blob if finish.row else None
    return replace(finish, row=row, status=status)


def _earlier_forecasts(finish: Finish) -> list[list[int]]:
    """Give those for the same goal, and every other one of them once they are many."""
    row = finish.row
    earlier = row.forecasts or [] if row and row.goal == finish.status.goal else []
    earlier = [one for one in earlier if one[0] < finish.answered]
    return earlier[::2] if len(earlier) >= MOST_FORECASTS else earlier


def write(file: Path, ledger: Ledger, graph: Graph) -> None:
    arrays.write_arrays(file, ledger.as_arrays() | {"ids": graph.ids})


def put(work: UnitOfWork, graph_id: str, file: Path) -> str:
    return work.put(f"graphs/{graph_id}/finish", {LEDGER: file})


def store(work: UnitOfWork, finish: Finish) -> None:
    if finish.row and finish.row not in work.session:
        if (old := finishes.row_of(work, finish.owner.id)) and old.previous_blob:
            work.discard(old.previous_blob)
        work.session.merge(finish.row)
    feed.announce_finish(work, finish.owner.id, finish.status.state)


def batch(work: UnitOfWork, graph_id: str, k: int, annotator: str | None) -> tuple[Finish, np.ndarray]:
    """Give up to `k` nodes. Someone who names themselves also gets those that need a second opinion."""
    work.lock(lock_name(graph_id))
    finish = finishes.required(work, graph_id)
    state = known.state(work, graph_id, finish.graph, finish.classes, annotator)
    if finish.status.state != "done" and (is_outdated(finish) or len(free(finish, state)) < k):
        finish = planned(work, finish, state, Demand(k))
    nodes = free(finish, state)
    if annotator is not None:
        wanted = finish.status.wanted
        tied = state.conflicts[: 0 if finish.status.state == "done" else None]
        skipped = wanted[finish.status.is_skipped[wanted]]
        others = np.unique(np.concatenate([*finish.status.awaiting_others(), tied, skipped]))
        nodes = np.r_[others[~np.isin(others, np.r_[state.voted, state.reserved])], nodes]
    return finish, nodes[:k]


@single_threaded_blas()  # The team's own requests need a core.
def _plan(
    graph_path: Path, embedding: Path, file: Path, state: LabelState, status: Status, demand: Demand
) -> tuple[Status, Forecast]:
    graph = graph_file.read_graph(graph_path)
    fitted = model.fit(Nodes(graph, embeddings.read(embedding)), state, status.goal.seed)
    is_held = np.isin(np.arange(graph.n), np.r_[state.reserved, state.audited])
    planner = planning.plan(status, fitted, is_held, demand)
    write(file, planner.ledger, graph)
    return planner.status, planner.forecast()
