"""Let an upload be a dry run, and keep the counts of what it changed"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("uploads", sa.Column("dry_run", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("uploads", sa.Column("counts", sa.JSON()))
