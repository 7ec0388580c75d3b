"""Give jobs' errors their codes, and mark each graph for the part of the upgrade that SQL cannot do"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("error_code", sa.JSON()))
    op.add_column("graphs", sa.Column("outdated", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute("UPDATE graphs SET outdated = true")

    # Each workspace is a partition of the queue, and DBOS passes over what the first release queued without.
    schema = None if op.get_bind().dialect.name == "sqlite" else "dbos"
    if sa.inspect(op.get_bind()).has_table("workflow_status", schema):
        queued = sa.table("workflow_status", key := sa.column("queue_partition_key"), schema=schema)
        op.execute(sa.update(queued).where(key.is_(None)).values({key: "-"}))
