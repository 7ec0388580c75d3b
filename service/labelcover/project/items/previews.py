"""A look at one file before anything is made of it: its first rows, and which part of an upload it is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from statistics import fmean
from typing import Any, Literal

from labelcover.ingest.assemble import Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.graphs.endnames import PAIRS, SHORT
from labelcover.ingest.formats.ids import NO_IDS
from labelcover.ingest.formats.nodes.nodetable import ID_NAMES, is_numeric, load_keyed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.upload import Upload, read_graph
from labelcover.messages import Code, Message, code_of
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

Role = Literal["file", "nodes", "features"]
ROWS, COLUMNS, CELL = 5, 200, 200
"""The most that is shown: rows, columns, and characters of a cell."""
_TEXT_NAMES = ("text", "body", "message", "content", "sentence", "abstract")
_SAMPLE = 200
_SHORTEST_TEXT = 20
"""The mean bytes of a column of texts. People's names, which may well be an edge's ends, have fewer."""


@dataclass
class Preview:
    role: Role
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    text_column: str | None = None
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    error: str | None = None
    error_code: Code | None = None


def look(source: Source, role: Role | None, options: ReadOptions, settings: Settings) -> Preview:
    """Without `role`, it is guessed. A graph file is read just as an upload would read it."""
    upload = Upload(source, **options.as_dict())
    with opened(source, settings, upload.encoding) as content:
        kind = detect(content, upload.format)
    table, read = None, cache(lambda: read_graph(upload, settings))
    if kind not in READERS or (kind == "json" and (role in ("nodes", "features") or not _has_edges(read))):
        try:
            table = _table(source, options, settings)
        except BadInput:  # The reader of graphs knows more layouts, and says what is wrong if it must.
            if role in ("nodes", "features"):
                raise
    preview = Preview(role or (_role_of(table) if table else "file"))
    if preview.role == "file":
        try:
            reading = read()
        except BadInput as refusal:
            if role is None and kind in ("npy", "npz"):
                return Preview("features", read_as={"format": kind})
            preview.error, preview.error_code = refusal.message, code_of(refusal.message)
        else:
            preview.read_as, preview.warnings = reading.read_as, reading.warnings
            header = reading.read_as.get("header")
            if table and header not in (None, table.header):
                table = _table(source, replace(options, header=header), settings)
    elif table:
        preview.read_as, preview.warnings = table.read_as, table.warnings
    if table:
        shown = range(min(len(table.names), COLUMNS))
        preview.columns = [table.names[at] or str(at + 1) for at in shown]
        cells = [table.columns[at][:ROWS].to_pylist() for at in shown]
        preview.rows = [[_shown(cell) for cell in row] for row in zip(*cells, strict=True)]
        preview.text_column = None if (at := _text_column(table)) is None else table.names[at] or str(at + 1)
    return preview


def _has_edges(read: Callable[[], Reading]) -> bool:
    with suppress(BadInput):
        return read().graph.edge_count > 0
    return False


def _shown(cell: Any) -> str:
    return "" if cell is None else str(cell)[:CELL]


def _table(source: Source, options: ReadOptions, settings: Settings) -> Table:
    with opened(source, settings, options.encoding) as content:
        return load_keyed(content, options, Recipe(), NO_IDS)


def _role_of(table: Table) -> Role:
    if any(all(table.find([end]) is not None for end in pair) for pair in [*PAIRS, *SHORT]):
        return "file"
    if _text_column(table) is not None or len(table.names) == 1:
        return "nodes"
    ids = table.find(ID_NAMES)
    others = [at for at in range(min(len(table.names), COLUMNS)) if at != (ids or 0)]
    with suppress(BadInput):
        if len(others) > (1 if ids is not None else 3) and all(is_numeric(table, at) for at in others):
            return "features"
    return "file" if ids is None else "nodes"


def _text_column(table: Table) -> int | None:
    """By its name, or else the longest that has words. Some scripts put no spaces between those."""
    if (named := table.find(_TEXT_NAMES)) is not None:
        return named
    lengths = {}
    for at, column in enumerate(table.columns[:COLUMNS]):
        cells = [cell for cell in column[:_SAMPLE].to_pylist() if cell and isinstance(cell, str)]
        if cells and fmean(cell.count(" ") > 1 or not cell.isascii() for cell in cells) > 0.5:
            lengths[at] = fmean(len(cell.encode()) for cell in cells)
    longest = max(lengths, key=lengths.__getitem__, default=None)
    return longest if longest is not None and lengths[longest] >= _SHORTEST_TEXT else None
