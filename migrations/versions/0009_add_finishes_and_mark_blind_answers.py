"""Add finishes, mark blind answers, freeze each acceptance's total, and sum the risks of a graph's tries"""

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
    op.create_table(
        "finishes",
        sa.Column("graph_id", sa.Text(), nullable=False),
        sa.Column("goal", sa.JSON(), nullable=False),
        sa.Column("is_set", sa.Boolean(), nullable=False),
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("previous_blob", sa.Text(), nullable=True),
        sa.Column("merges", sa.BigInteger(), nullable=False),
        sa.Column("planned_from", sa.Text(), nullable=False),
        sa.Column("graph_version", sa.BigInteger(), nullable=False),
        sa.Column("answered", sa.BigInteger(), nullable=False),
        sa.Column("asked", sa.BigInteger(), nullable=False),
        sa.Column("forecast", sa.JSON(), nullable=False),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["graph_id"], ["graphs.id"], name="fk_finishes_graph_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("graph_id", name="pk_finishes"),
    )
    op.add_column(
        "label_queues", sa.Column("may_end", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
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
