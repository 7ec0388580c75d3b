"""Add the details of events that are no vote, and the graph that a stored reply is about"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("history", sa.Column("details", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("replies", sa.Column("graph_id", sa.Text(), nullable=True))
