"""Keep the earlier forecasts of each finish"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("finishes", sa.Column("forecasts", sa.JSON(), nullable=True))
