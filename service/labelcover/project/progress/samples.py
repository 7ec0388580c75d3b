"""The labels that were drawn by chance. Only they measure anything: other picks are made for being hard."""

import numpy as np
import sqlalchemy as sa

from labelcover.project.finish import finishes
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.votes import labels
from labelcover.project.votes.tables import LabelRow
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import STRATEGIES


def uniform(work: UnitOfWork, graph_id: str) -> dict[str, str]:
    """Give the labels of the nodes that were picked at random from the whole graph."""
    row, names = RecommendationRow, [one.name for one in STRATEGIES.values() if one.uniform]
    drawn = sa.select(row.request, row.result).where(
        row.graph_id == graph_id, sa.type_coerce(row.request, sa.JSON)["strategy"].as_string().in_(names)
    )
    results = (result for asked, result in work.session.execute(drawn) if result and not asked.restricts)
    said = labels.consensus(work, graph_id, {id for result in results for id in result.ids})
    return {id: one.label for id, one in said.items() if one.label is not None}


def fair(work: UnitOfWork, graph_id: str) -> dict[str, tuple[str, float]]:
    """Give some labels that stand for the whole graph, each with its weight.

    They are the random picks and the held-out labels or, where that says more, a finish's draws for the nodes
    that it froze beside all other labels for themselves.
    """
    held = sa.select(LabelRow.node, LabelRow.label).filter_by(
        graph_id=graph_id, status="labelled", holdout=True
    )
    drawn = {id: str(label) for id, label in work.session.execute(held)} | uniform(work, graph_id)
    even = {id: (label, 1.0) for id, label in drawn.items()}
    if not (row := finishes.row_of(work, graph_id)):
        return even
    finish = finishes.read(work, graph_id, row, row.goal)
    ledger, known = finish.status.ledger, finish.status.known
    weights = known.having(lambda one: one.label is not None).astype(float)
    for part, size in finish.status.sizes.items():
        is_drawn = (ledger.chances > 0) & (ledger.parts[ledger.taken] == part) & (weights[ledger.taken] > 0)
        if is_drawn.any():
            odds = 1 / ledger.chances[is_drawn]
            weights[ledger.taken[is_drawn]] += size * odds / odds.sum()
    nodes = np.flatnonzero(weights)
    if weights.sum() < 0.9 * known.total or effective(weights[nodes]) <= len(even):
        return even
    return dict(
        zip(finish.graph.names(nodes), zip(known.labels(nodes), weights[nodes], strict=True), strict=True)
    )


def effective(weights: np.ndarray) -> float:
    """Give the size of an even sample that says as much (Kish 1965)."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0
