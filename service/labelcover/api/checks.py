"""/graphs/{id}/finish/errors and /acceptances/{id}/errors"""

from typing import Any

from labelcover.api import common, outputs
from labelcover.api.routing import Routes
from labelcover.labels import sets
from labelcover.labels.judging import FailedCheck
from labelcover.project.acceptances.audit import Audit
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.finish import finishes
from labelcover.project.items.nodes import with_data
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Finishing")


class FailedCheckSchema(outputs.Schema):
    node = outputs.text()
    predicted = outputs.list_of(outputs.text(), "The class that was predicted, or the classes")
    answered = outputs.list_of(outputs.text(), "What people said. Null if they gave no label", null=True)
    data = outputs.mapping("Its row of the node table")


class FailedChecks(outputs.Schema):
    items = outputs.ready_list(FailedCheckSchema)
    next = outputs.text("The URL of the next page", null=True)
    total = outputs.whole("Those on all pages")


@routes("GET /graphs/{id}/finish/errors", {200: FailedChecks()}, query=common.NodePageQuery())
def list_finish_errors(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List the checks of a finish's present try on which the prediction was wrong, the latest first."""
    return _page(work, id, finishes.required(work, id).failed_checks(), query)


@routes("GET /acceptances/{id}/errors", {200: FailedChecks()}, query=common.NodePageQuery())
def list_acceptance_errors(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List the audit's nodes that count against the run. There are none until the acceptance is decided."""
    row = work.get(AcceptanceRow, id)
    return _page(work, row.graph_id, Audit(work, row).failed_checks(), query)


def _page(
    work: UnitOfWork, graph_id: str, checks: list[FailedCheck], query: dict[str, Any]
) -> dict[str, Any]:
    def read(start: int, count: int) -> list[dict[str, Any]]:
        items = (
            {
                "node": node,
                "predicted": sets.split(prediction),
                "answered": None if label is None else sets.split(label),
            }
            for node, prediction, label in checks[start : start + count]
        )
        return list(with_data(work, work.get(GraphRow, graph_id).blob, items))

    return common.node_page(read, len(checks), query) | {"total": len(checks)}
