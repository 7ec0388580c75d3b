"""Give every run a recipe and all fields of the metrics, and say which runs can predict new items"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("portable", sa.Boolean(), server_default=sa.false(), nullable=False))
    as_json = (sa.column(name, sa.JSON()) for name in ("settings", "metrics"))
    runs = sa.table("runs", *map(sa.column, ["id", "blob", "recipe", "portable"]), *as_json)
    database, finished = op.get_bind(), runs.c.blob.is_not(None)
    is_auto = runs.c.settings["model"].as_string() == "auto"
    database.execute(
        sa.update(runs).where(finished, is_auto, runs.c.recipe.is_not(None)).values(portable=True)
    )

    # How an earlier version of a graph was made is not known, so a run on one gets an empty recipe.
    op.execute(
        "UPDATE runs SET recipe = COALESCE((SELECT recipe FROM graphs WHERE graphs.id = runs.graph_id "
        "AND graphs.blob = runs.graph_blob), '{}') WHERE recipe IS NULL"
    )
    with op.batch_alter_table("runs") as table:
        table.alter_column("recipe", existing_type=sa.JSON(), nullable=False)

    for id, metrics in database.execute(sa.select(runs.c.id, runs.c.metrics).where(finished)).all():
        if "macro_f1" not in metrics:
            database.execute(sa.update(runs).where(runs.c.id == id).values(metrics=completed(metrics)))


def completed(metrics):
    """What was not measured is null. A class's recall is its accuracy under another name."""
    per_class = [
        one | unknown("precision", "f1") | {"recall": one["accuracy"], "recall_interval": one["interval"]}
        for one in metrics["per_class"]
    ]
    overall = unknown("macro_f1", "micro_f1", "roc_auc", "average_precision")
    return metrics | overall | {"per_class": per_class, "confusion": None, "positive": None}


def unknown(*figures):
    return {name + ending: None for name in figures for ending in ("", "_interval")}
