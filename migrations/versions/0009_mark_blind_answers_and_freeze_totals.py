"""Mark blind answers, freeze each acceptance's total, and sum the risks of a graph's tries"""

import math

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_LABELLED_BEFORE = sa.text(
    "SELECT count(DISTINCT node) FROM history JOIN labels USING (graph_id, node) "
    "WHERE graph_id = :graph AND history.id <= :event AND history.source = 'person' "
    "AND labels.status = 'labelled'"
)


def upgrade() -> None:
    op.add_column("history", sa.Column("blind", sa.Boolean(), server_default=sa.true(), nullable=False))
    op.add_column("graphs", sa.Column("risk", sa.Double(), server_default="0", nullable=False))
    # The confidence of a deleted try was not kept, so it is taken for the default.
    op.execute("UPDATE graphs SET risk = 0.05 * tries")
    columns = map(sa.column, ("id", "graph_id", "after_event"))
    acceptances = sa.table("acceptances", *columns, sa.column("target", sa.JSON), sa.column("plan", sa.JSON))
    connection = op.get_bind()
    for id, graph, event, target, plan in connection.execute(sa.select(acceptances)).all():
        total = plan["population"] + connection.scalar(_LABELLED_BEFORE, {"graph": graph, "event": event})
        if target["scope"] == "dataset" and plan["bounds"]:  # The last bound is what the total allowed.
            total = max(total, math.ceil(plan["bounds"][-1] / target["max_error"]))
        connection.execute(acceptances.update().filter_by(id=id).values(plan=plan | {"total": total}))
        connection.execute(
            sa.text("UPDATE graphs SET risk = risk + :more WHERE id = :graph"),
            {"more": 0.95 - target["confidence"], "graph": graph},
        )
