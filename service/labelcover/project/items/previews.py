"""A look at one file before anything is made of it: its first rows, and which part of an upload it is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from labelcover.ingest.draft import Draft, Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.ids import NO_IDS
from labelcover.ingest.formats.nodes.features import id_column
from labelcover.ingest.formats.nodes.nodetable import keys, load_keyed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.tables.values import flat
from labelcover.ingest.given import Upload
from labelcover.ingest.label_columns import LabelColumn, candidates
from labelcover.ingest.node_files import read_node_table
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe, recipe_for
from labelcover.ingest.roles import Role, guess_role, guess_text
from labelcover.ingest.upload import read_graph
from labelcover.messages import Code, Message, code_of
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import UnitOfWork

ROWS, COLUMNS, CELL = 5, 200, 200
"""The most that is shown: rows, columns, and characters of a cell."""


@dataclass
class Preview:
    role: Role
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    row_count: int = 0
    text_column: str | None = None
    label_columns: list[LabelColumn] = field(default_factory=list)
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    error: str | None = None
    error_code: Code | None = None


def preview(
    work: UnitOfWork, source: Source, role: Role | None, options: ReadOptions, graph_id: str | None
) -> Preview:
    """With `graph_id`, the file is read as an addition to that graph."""
    row = work.get(GraphRow, graph_id) if graph_id else None
    stored = (graphs.path(work, row.blob), row.recipe) if row else None
    return work.compute(_look, source, role, options, work.settings, stored)


def _look(
    source: Source,
    role: Role | None,
    options: ReadOptions,
    settings: Settings,
    stored: tuple[Path, Recipe] | None,
) -> Preview:
    """Without `role`, it is guessed. A graph file is read just as an upload would read it."""
    base = Reading(graph_file.read_graph(stored[0]), stored[1], {}, []) if stored else None
    recipe = base.recipe if base else Recipe()
    two_mode = True if recipe.prefixes else options.two_mode
    upload = Upload(source, **replace(options, id_column=None, text_column=None, two_mode=two_mode).as_dict())
    with opened(source, settings, upload.encoding) as content:
        kind = detect(content, upload.format)
    table, read = None, cache(lambda: read_graph(upload, settings))
    if kind not in READERS or (kind == "json" and (role in ("nodes", "features") or not _has_edges(read))):
        try:
            table = _table(source, options, recipe, settings)
        except BadInput:  # The reader of graphs knows more layouts, and says what is wrong if it must.
            if role in ("nodes", "features"):
                raise
    seen = Preview(role or (guess_role(table, recipe) if table else "file"))
    try:
        if seen.role == "file":
            seen.read_as, seen.warnings = read().read_as, read().warnings
            header = seen.read_as.get("header")
            if table and header not in (None, table.header):
                table = _table(source, replace(options, header=header), recipe, settings)
        if table and (not base or recipe.text_column) and (at := guess_text(table, recipe)) is not None:
            seen.text_column = table.names[at] or str(at + 1)
        if table and seen.role != "file":
            seen.read_as, seen.warnings = table.read_as, table.warnings
            _check_ids(source, table, seen, options, settings, base)
        if table and seen.role == "nodes":
            taken = options.text_column or seen.text_column, seen.read_as.get("id_column")
            seen.label_columns = candidates(table, taken)
    except BadInput as refusal:
        if role is None and kind in ("npy", "npz"):
            return Preview("features", read_as={"format": kind})
        seen.error, seen.error_code = refusal.message, code_of(refusal.message)
    if table:
        shown = range(min(len(table.names), COLUMNS))
        seen.columns = [table.names[at] or str(at + 1) for at in shown]
        cells = [_first_cells(table, at) for at in shown]
        seen.row_count = len(table)
        seen.rows = [list(row) for row in zip(*cells, strict=True)]
    return seen


def _check_ids(
    source: Source,
    table: Table,
    seen: Preview,
    options: ReadOptions,
    settings: Settings,
    base: Reading | None,
) -> None:
    """Refuse repeated and missing ids, as the upload would."""
    if seen.role == "features":
        column = id_column(table, options, base.recipe if base else Recipe(), NO_IDS)
        if column is not None:
            keys(table, column, settings)
        return
    text = options.text_column or seen.text_column
    upload = Upload(nodes=source, **replace(options, text_column=text, two_mode=None).as_dict())
    recipe = recipe_for(upload, settings, base.recipe if base else None, has_edges=False, has_features=False)
    seen.read_as = read_node_table(Draft(settings, recipe, base), source, upload).read_as


def _has_edges(read: Callable[[], Reading]) -> bool:
    with suppress(BadInput):
        return read().graph.edge_count > 0
    return False


def _first_cells(table: Table, column: int) -> list[str]:
    cells = table.columns[column][:ROWS]
    return [cell[:CELL] for cell in flat(cells, table.name).cast(pa.large_string()).fill_null("").to_pylist()]


def _table(source: Source, options: ReadOptions, recipe: Recipe, settings: Settings) -> Table:
    with opened(source, settings, options.encoding) as content:
        return load_keyed(content, options, recipe, NO_IDS)
