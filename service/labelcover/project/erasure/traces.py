"""What every erasure does: keep others out, and clear the places that may quote anything."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from labelcover.messages import UNCODED, Code, Message, code_of
from labelcover.project.finish import plans
from labelcover.project.items import locks
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.queue.tables import QueueRow
from labelcover.project.runs.tables import RunRow, ScoringRow
from labelcover.runtime.errors import Busy
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import ERASED, JobRow, ReplyRow, TrashRow, use_of


def lock_graph(work: UnitOfWork, graph_id: str) -> GraphRow:
    """Wait for all that reads a graph and then stores, and keep out any more. Labelling goes on."""
    work.get(GraphRow, graph_id)
    try:
        for name in (use_of(graph_id), f"grow {graph_id}", f"accept {graph_id}", plans.lock_name(graph_id)):
            work.lock(name)
    except Busy:
        raise Busy("erasure_waits") from None
    return work.get(GraphRow, graph_id, anew=True)


def lock_labelling(work: UnitOfWork, graph_id: str) -> None:
    locks.lock_votes(work, graph_id)
    locks.lock_assignments(work, graph_id)


def rows_of(work: UnitOfWork, table: Any, graph_id: str) -> Sequence[Any]:
    return work.session.scalars(sa.select(table).filter_by(graph_id=graph_id).order_by(table.id)).all()


def clear(work: UnitOfWork, graph: GraphRow, erased: Collection[str]) -> None:
    """Drop the messages that quote anything, the replies that tell of the erased, and uploaded files."""
    for row in (graph, *rows_of(work, RunRow, graph.id), *rows_of(work, ScoringRow, graph.id)):
        row.warnings = _plain(row.warnings)
    for row in rows_of(work, RecommendationRow, graph.id):
        row.result = row.result and replace(row.result, warnings=_plain(row.result.warnings))
    for job in rows_of(work, JobRow, graph.id):
        if job.error and not _is_plain(job.error_code or code_of(job.error)):
            job.error = Message("error_erased")
            job.error_code = code_of(job.error)
    for upload in rows_of(work, UploadRow, graph.id):
        if upload.status not in UNFINISHED:
            discard_now(work, TrashRow.folder == f"uploads/{upload.id}")
    if queue := work.session.get(QueueRow, graph.id, populate_existing=True):
        queue.prepared_from, queue.warnings = "", []

    own = ReplyRow.workspace == work.workspace, ReplyRow.status != ERASED
    replies = sa.select(ReplyRow.key, ReplyRow.body).where(
        *own, sa.func.coalesce(ReplyRow.graph_id, graph.id) == graph.id
    )
    found = work.session.execute(replies.execution_options(yield_per=100))
    keys = [key for key, body in found if body and _tells(json.loads(body), erased)]
    work.session.connection().execute(
        sa.update(ReplyRow).where(*own, among(ReplyRow.key, keys)).values(status=ERASED, body="")
    )


def discard_now(work: UnitOfWork, *which: sa.ColumnElement[bool]) -> None:
    """Stop keeping files for those who may still read them."""
    work.session.execute(sa.update(TrashRow).where(*which).values(after_owner_id=None))
    work.has_trash = True


def _plain(messages: Iterable[Message]) -> list[Message]:
    return [one for one in messages if _is_plain(code_of(one))]


def _is_plain(code: Code) -> bool:
    """Tell whether a message has no values but numbers."""
    return code["code"] != UNCODED and all(isinstance(one, int | float) for one in code["values"].values())


def _tells(value: Any, erased: Collection[str]) -> bool:
    """Tell whether some JSON names any of the erased, or has a message, which might quote them."""
    if isinstance(value, dict):
        return any(map(value.get, ("warnings", "rejected"))) or _tells([*value.values()], erased)
    return any(_tells(one, erased) for one in value) if isinstance(value, list) else value in erased
