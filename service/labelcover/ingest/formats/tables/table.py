"""The one reader of tables: edge lists, node tables, feature tables and label tables."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.build import buffers
from labelcover.graph.cells import Column, from_texts, shown
from labelcover.ingest.formats.content import Content, opened
from labelcover.ingest.formats.jsontext import JSON_START, read_json
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.cells import Rows
from labelcover.ingest.formats.tables.delimited import NO_SEPARATOR, Delimited, read_delimited
from labelcover.ingest.formats.tables.jsontable import IsHeader, json_table
from labelcover.ingest.formats.tables.layout import (
    HEAD,
    extent,
    find_layout,
    heads_figures,
    is_number,
    key,
    usual,
)
from labelcover.ingest.formats.tables.parquet import read_parquet
from labelcover.ingest.formats.tables.totals import ends_in_totals
from labelcover.ingest.formats.tables.values import as_text, is_text, stored
from labelcover.ingest.formats.tables.widths import check_quotes, check_widths
from labelcover.ingest.formats.tables.xlsx import column_type, read_sheet
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput, TooLarge
from labelcover.runtime.settings import Settings

LONGEST_CELL = 4_000_000
"""Bytes of text. Finding a text's words takes 25 times its size in memory."""
is_json = re.compile(JSON_START + r'|\s*+\[\s*+(?:"[^"\r\n]*+"|[-+.0-9eE]++)\s*+,').match
_DECIMAL_COMMA = r"^[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?$"
_THOUSANDS_COMMA = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
_UNITS = {"csv": "line", "jsonl": "line", "json": "item"}


@dataclass
class Table:
    name: str
    """The file's name."""
    names: list[str] = field(default_factory=list)
    """The columns' names as written, or empty strings without a header."""
    columns: list[pa.ChunkedArray] = field(default_factory=list)
    """Text, with "" for an empty cell. `load_table` leaves Parquet and JSON in their own types."""
    header: bool = True
    guessed: bool = False
    """Whether nothing told if the first row is a header."""
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    lines: list[Sequence[int] | np.ndarray] = field(default_factory=list)
    cell_types: list[pa.DataType] = field(default_factory=list)
    """Of a workbook's columns, which `columns` has as text."""

    def __len__(self) -> int:
        return sum(map(len, self.lines))

    def line(self, row: int) -> int:
        """The line of the file on which a row starts. Rows count from 0, and lines from 1."""
        for lines in self.lines:
            if row < len(lines):
                return int(lines[row])
            row -= len(lines)
        raise IndexError(row)

    def place(self, row: int) -> str:
        """The start of a message about a row, such as `edges.csv, line 5`."""
        return f"{self.name}, {_UNITS.get(self.read_as['format'], 'row')} {self.line(row)}"

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these names that the table has, in any letter case."""
        keys = list(map(key, self.names))
        return next((keys.index(name) for name in map(key, names) if name in keys), None)

    def chosen(self, wanted: str, override: str) -> int:
        """The column that an override gives, by its name or by its number from 1."""
        if wanted in self.names:
            return self.names.index(wanted)
        if (found := self.find([wanted])) is not None:
            return found
        if wanted in (numbers := [str(place + 1) for place in range(len(self.names))]):
            return numbers.index(wanted)
        raise BadInput("no_such_column", field=override, column=wanted, file=self.name, columns=self.labels)

    @property
    def labels(self) -> list[str]:
        return [self.label(column) for column in range(len(self.names))]

    def label(self, column: int) -> str:
        return self.names[column][:200] or f"column {column + 1}"

    def text(self, column: int) -> pa.ChunkedArray:
        cells = as_text(self.columns[column], f"{self.name}, column {self.label(column)!r}")
        return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])

    def typed(self, column: int) -> Column:
        """Give a column as a graph keeps it: in the file's own type, with null for an empty cell."""
        if self.read_as["format"] not in ("csv", "xlsx"):
            return stored(self.columns[column])
        texts = shown(self.columns[column])
        return from_texts(texts, self.cell_types[column]) if self.cell_types else texts


Select = Callable[[Table, list[list[str]]], list[int]]
"""Picks the columns to keep, from a table that has only its names so far, and its first rows."""


@dataclass(frozen=True)
class Wanted:
    """What a caller knows of the table."""

    known: Collection[str]
    header: bool | None = None
    delimiter: str | None = None
    sheet: str | None = None
    limit: str = "max_edges"
    """The setting that bounds the number of rows."""
    select: Select | None = None
    """Given for edge lists. The other columns are never held in memory."""
    is_header: IsHeader = lambda rows: False
    """Decides on the first of these rows, where the table itself does not tell."""


def read_table(
    source: Source,
    settings: Settings,
    *,
    known: Collection[str],
    encoding: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
) -> Table:
    """Read delimited text, JSON, Parquet or a workbook, gzipped or not. `known` names mark a header."""
    with opened(source, settings, encoding) as content:
        table = load_table(content, Wanted(set(map(key, known)), header, delimiter))
    table.columns = [table.text(column) for column in range(len(table.columns))]
    return table


def load_table(content: Content, wanted: Wanted) -> Table:
    table = Table(content.name)
    if content.kind == "parquet":
        table.read_as = {"format": "parquet"}

        def select(names: list[str], rows: int) -> list[int]:
            table.names, table.lines = names, [range(1, rows + 1)]
            return _selected(table, wanted, [])

        table.columns = read_parquet(content, wanted.limit, select)
    elif content.kind == "zip":
        sheet, blocks, table.warnings = read_sheet(content, wanted.known, wanted.sheet)
        table.read_as = {"format": "xlsx", "sheet": sheet}
        _read_rows(table, blocks, wanted, content, quoted_start=False)
    elif content.kind == "text" and not wanted.select and is_json(next(content.blocks())[:100_000]):
        table = of_json(*read_json(content), content, wanted)
    elif content.kind == "text":
        text = read_delimited(content, wanted.known, wanted.delimiter, pairs=wanted.select is not None)
        table = of_delimited(text, content, wanted)
    else:
        raise BadInput("array_as_table", file=content.name)
    if not wanted.select:  # An edge list's cells are ids, which have a limit of their own.
        check_cells(table)
    return table


def of_delimited(text: Delimited, content: Content, wanted: Wanted) -> Table:
    separator = None if text.separator == NO_SEPARATOR else text.separator
    table = Table(content.name, warnings=[*text.warnings])
    table.read_as = {"format": "csv", "encoding": content.encoding, "delimiter": separator}
    _read_rows(table, text.rows, wanted, content, text.quoted)
    if len(table) and not (wanted.select or wanted.delimiter):
        table.warnings += check_quotes(table.columns, separator, table.place)
    return table


def check_cells(table: Table) -> None:
    for column, cells in enumerate(table.columns):
        if cells.nbytes > LONGEST_CELL and (is_text(cells.type) or pa.types.is_dictionary(cells.type)):
            texts = stored(cells)
            if is_text(texts.type):
                row = pc.index(pc.greater(pc.binary_length(texts), LONGEST_CELL), True).as_py()
                if row >= 0:
                    place, name = table.place(row), table.label(column)
                    raise TooLarge("cell_too_long", place=place, column=name, most=LONGEST_CELL)


def of_json(document: Any, lines: list[int], content: Content, wanted: Wanted) -> Table:
    """From what `read_json` gives."""
    found = json_table(document, content.name, wanted.known, wanted.is_header)
    content.check_width(len(found.names) - 1)
    count, names = len(found.columns[0]), [name.encode(errors="replace").decode() for name in found.names]
    content.settings.check(wanted.limit, count, f"The number of rows in {content.name}")
    return Table(
        content.name,
        names,
        found.arrays(),
        header=any(names),
        read_as={"format": "jsonl" if lines else "json", "encoding": content.encoding},
        warnings=content.notes() + found.warnings,
        lines=[lines[len(lines) - count :] if lines else range(1, count + 1)],
    )


def decimal_comma(table: Table, columns: list[int]) -> bool:
    """Tell whether commas are decimal marks in these columns. Cells such as 1,234 do not tell."""
    doubtful = None
    for column in columns:
        values = table.columns[column]
        if not is_text(values.type) or all(ord(",") not in buffers(part)[1] for part in values.chunks):
            continue
        commas = values.filter(pc.match_substring_regex(values, _DECIMAL_COMMA))
        if len(commas) and not pc.all(pc.match_substring_regex(commas, _THOUSANDS_COMMA)).as_py():
            return True
        if len(commas) and not doubtful:
            doubtful = table.place(values.index(commas[0]).as_py()), commas[0].as_py()
    if doubtful:
        raise BadInput("decimal_or_thousands_comma", place=doubtful[0], cell=doubtful[1])
    return False


def _selected(table: Table, wanted: Wanted, body: list[list[str]]) -> list[int]:
    if wanted.select is None:
        return list(range(len(table.names)))
    kept = wanted.select(table, body)
    table.names = [table.label(column) for column in kept]
    return kept


def _read_rows(
    table: Table, blocks: Iterator[Rows], wanted: Wanted, content: Content, quoted_start: bool
) -> None:
    first: list[Rows] = []
    head: list[list[str]] = []
    lines: list[int] = []
    for block in blocks:
        content.check_width(block.widths.max() - 1)
        first.append(block)
        most = max(5, min(HEAD, 1_000_000 // int(block.widths.max())))
        head += block.head(max(0, most - len(head)))
        lines += block.lines[:HEAD].tolist()
        if len(head) >= most:
            break
    if not head:
        raise BadInput("no_rows", file=table.name)
    skip = _name_columns(table, head, lines, wanted, quoted_start)
    width = len(table.names)
    kept = _selected(table, wanted, head[skip:])

    top = Rows.of(head[skip:], lines[skip : len(head)])
    chunks: list[list[pa.Array]] = [[] for _ in kept]
    types: list[list[int]] = [[] for _ in kept]
    count, uneven = 0, None
    for block in chain(first, blocks):
        block, skip = block.after(skip), max(0, skip - len(block))
        if not len(block):
            continue
        table.lines.append(_compact(block.lines))
        if (block.widths != width).any():
            warning = check_widths(block, top, width, table.read_as, table.place, count)
            uneven = uneven or warning
        count += len(block)
        content.settings.check(wanted.limit, count, f"The number of rows in {table.name}, so far,")
        for column, chunk, flags in zip(kept, chunks, types, strict=True):
            chunk.append(block.column(column))
            if block.types is not None:
                flags.append(block.column_types(column))
    table.columns = [pa.chunked_array(chunk, pa.string()) for chunk in chunks]
    table.warnings += [uneven] if uneven else []
    table.cell_types = [column_type(flags) for flags in types if flags]
    if ends_in_totals(table.columns):
        table.warnings.append(Message("totals_skipped", place=table.place(count - 1)))
        table.columns = [column[:-1] for column in table.columns]
        table.lines[-1] = table.lines[-1][:-1]


def _name_columns(
    table: Table, head: list[list[str]], lines: list[int], wanted: Wanted, quoted_start: bool
) -> int:
    """Set the table's names, and give the number of rows above its body."""
    layout = find_layout(head, lines, wanted.known, wanted.header)
    rows = head[layout.titles :]
    header = layout.header
    has_figures = header is False and wanted.header is None and not wanted.select
    if has_figures and (not is_number(rows[0][0]) or heads_figures(rows)):
        header = None  # Columns may be named by numbers, as in `account,2030,2031`.
    table.guessed = header is None
    table.header = wanted.is_header(rows) if header is None else header
    table.read_as["header"] = table.header
    if layout.titles:
        table.read_as["title_rows"] = layout.titles
        titles = [" ".join(filter(None, row)) for row in head[: layout.titles]]
        table.warnings.append(
            Message("title_rows_skipped", file=table.name, line=lines[layout.titles], titles=titles)
        )
    if not table.header:
        sheet = table.read_as["format"] == "xlsx"  # Its cells cannot slip into other columns.
        table.names = [""] * (max(map(len, rows)) if sheet else usual(list(map(len, rows))))
        return layout.titles

    names, body = rows[0], rows[1:]
    if table.read_as["format"] == "xlsx":
        names = names + [""] * (max(map(len, rows)) - len(names))
    elif body and all(len(row) == len(names) + 1 for row in body) and any(row[-1] for row in body):
        # R's write.table gives its row names no heading. With commas, a decimal comma is the likelier cause.
        counted = [row[0] for row in body] == [str(number + 1) for number in range(len(body))]
        if (counted or quoted_start) and table.read_as["delimiter"] != ",":
            names = ["", *names]
            if not quoted_start:
                table.warnings.append(Message("header_one_short", file=table.name))
    table.names = names[: max(extent(row[: len(names)]) for row in [names, *body])]
    return layout.titles + 1


def _compact(lines: np.ndarray) -> Sequence[int] | np.ndarray:
    return range(lines[0], lines[-1] + 1) if lines[-1] - lines[0] == len(lines) - 1 else lines
