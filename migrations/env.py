"""Alembic's entry point. `labelcover.runtime.storage.migrate` hands it an open, locked connection."""

import importlib
from pathlib import Path

from alembic import context

from labelcover import project
from labelcover.runtime.storage.base import Base, Messages, Stored

for subject in Path(project.__file__).parent.glob("*/tables.py"):
    importlib.import_module(f"{project.__name__}.{subject.parent.name}.tables")

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    # A migration must not import today's classes.
    render_item=lambda kind, item, _: kind == "type" and isinstance(item, Stored | Messages) and "sa.JSON()",
    # On SQLite the job queue keeps its own tables beside ours.
    include_name=lambda name, kind, parents: kind != "table" or name in Base.metadata.tables,
)
with context.begin_transaction():
    context.run_migrations()
