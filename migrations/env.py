"""Alembic's entry point. `labelcover.runtime.storage.migrate` hands it an open, locked connection."""

from alembic import context

from labelcover.project import tables
from labelcover.runtime.storage.base import Base, Messages, Stored

if "upgrading" not in context.config.attributes:  # Only a comparison needs today's tables.
    tables.every()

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
