"""Add the runs that ask a language model, and the guesses that are sent with a training run"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("runs", sa.Column("guesses", sa.JSON(none_as_null=True), nullable=True))
    op.execute("UPDATE runs SET guesses = '[]'")  # Their guesses are among their labels.
    op.create_table(
        "llm_runs",
        sa.Column("graph_id", sa.Text(), nullable=False, index=True),
        sa.Column("llm", sa.Text(), nullable=False),
        sa.Column("k", sa.BigInteger(), nullable=True),
        sa.Column("prompt", sa.JSON(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("is_cancelled", sa.Boolean(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False, index=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["graph_id"], ["graphs.id"], name="fk_llm_runs_graph_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_llm_runs"),
    )
    counts = "answered", "abstained", "refused", "prompt_tokens", "completion_tokens"
    op.create_table(
        "llm_parts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False, index=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False, index=True),
        sa.Column("nodes", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts),
        sa.ForeignKeyConstraint(["run_id"], ["llm_runs.id"], name="fk_llm_parts_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_llm_parts"),
    )
