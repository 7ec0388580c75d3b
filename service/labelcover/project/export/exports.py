"""A recommendation's picks as a file or a drawing, each with what annotators need to see of its node."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.votes.headings import PICK_COLUMNS, export_names
from labelcover.ingest.formats.votes.label_config import Choices
from labelcover.ingest.formats.votes.label_studio import AUDIT_COLUMN
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.label_studio import label_studio
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs import predictions
from labelcover.reports.drawing import Drawing, draw
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import FINISH
from labelcover.selection.result import Pick, Result


def as_csv(work: UnitOfWork, row: RecommendationRow, fill_in: bool = False) -> Iterator[str]:
    picks, columns, data = _picks(work, row, for_annotators=fill_in)
    rows = (
        [
            rank,
            pick["id"],
            pick["gain"],
            pick["covered"],
            *cells.values(),
            *([pick["reason"]] if "reason" in pick else []),
            *[""] * fill_in,
        ]
        for rank, (pick, cells) in enumerate(zip(picks, data, strict=True), 1)
    )
    last = ["pick_reason"] * bool(_result(row).reasons) + ["label"] * fill_in
    return write_csv([*PICK_COLUMNS, *columns, *last], rows)


def as_tasks(
    work: UnitOfWork, row: RecommendationRow, choices: Choices, ranked: bool = False
) -> list[dict[str, Any]]:
    """Label Studio's tasks. Every one has `text`, since a config may ask only for fields that all have."""
    picks, _, data = _picks(work, row, for_annotators=True)
    ids = [pick["id"] for pick in picks]
    guesses = label_studio.predict(work, row.graph_id, ids, choices) if row.graph_id else [None] * len(ids)
    tasks, version = [], label_studio.model_version(work, row.graph_id) if row.graph_id else "labelcover"
    for rank, (node, cells, guess) in enumerate(zip(ids, data, guesses, strict=True), 1):
        text = cells.get("text") or "\n".join(f"{name}: {cell}" for name, cell in cells.items() if cell != "")
        if ranked:
            guess = label_studio.with_score(guess, version, rank / len(ids))
        task = {"node_id": node, **cells, "text": str(text or node), "rank": rank}
        task |= {AUDIT_COLUMN: row.id} if row.audit or row.request.method is FINISH else {}
        tasks.append(
            {"data": task, "meta": {"recommendation_id": row.id}, "predictions": [guess] * bool(guess)}
        )
    return tasks


def as_drawing(work: UnitOfWork, row: RecommendationRow) -> Drawing:
    result = _result(row)
    if row.graph_id is None:
        raise Conflict("graph_not_stored")
    file = graphs.path(work, work.get(GraphRow, row.graph_id).blob)
    return work.compute(_draw, file, result.ids, row.request.r)


def _draw(file: Path, ids: list[str], r: int) -> Drawing:
    graph = graph_file.read_graph(file)
    return draw(graph, graph.find(ids), r)


def _result(row: RecommendationRow) -> Result:
    predictions.require_succeeded(row, "recommendation")
    assert row.result
    return row.result


def _picks(
    work: UnitOfWork, row: RecommendationRow, for_annotators: bool
) -> tuple[list[Pick], list[str], list[dict[str, Any]]]:
    picks = list(_result(row).rows())
    if row.graph_id is None:
        return picks, [], [{} for _ in picks]
    stored = work.get(GraphRow, row.graph_id)
    graph, hidden = graphs.load(work, stored.blob), stored.recipe.hidden if for_annotators else ()
    names = {old: new for old, new in export_names(graph.data_columns).items() if old not in hidden}
    rows = graph.rows(graph.find([pick["id"] for pick in picks]))
    return (
        picks,
        list(names.values()),
        [{new: row.get(old, "") for old, new in names.items()} for row in rows],
    )
