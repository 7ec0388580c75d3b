"""Reading a table of any length, a part at a time. Only delimited text and Parquet are never held whole."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import chain, islice

from labelcover.ingest.formats import content as contents
from labelcover.ingest.formats.content import Content, Streamed
from labelcover.ingest.formats.tables.cells import Rows
from labelcover.ingest.formats.tables.delimited import read_delimited
from labelcover.ingest.formats.tables.parquet import read_parts
from labelcover.ingest.formats.tables.table import (
    Table,
    Wanted,
    check_cells,
    is_json,
    load_table,
    of_delimited,
)

BLOCKS, ROWS = 8, 50_000
"""In a part: of text, and of Parquet."""


def table_parts(content: Content, wanted: Wanted) -> Iterator[Table]:
    """Each part has the table's names, and knows its rows' places in the file."""
    streamed = Streamed(*(getattr(content, one.name) for one in fields(content)))
    if content.kind == "parquet":
        parts = _of_parquet(content)
    elif (
        content.kind == "text"
        and content.size > contents.STREAMED_FROM
        and not is_json(streamed.whole[:100_000])
    ):
        parts = _of_text(streamed, wanted)
    else:
        parts = iter([load_table(content, wanted)])
    for part in parts:
        check_cells(part)
        yield part


def _of_parquet(content: Content) -> Iterator[Table]:
    line = 1
    for names, columns in read_parts(content, ROWS):
        lines = range(line, line := line + len(columns[0]))
        yield Table(content.name, [*names], columns, read_as={"format": "parquet"}, lines=[lines])


def _of_text(content: Content, wanted: Wanted) -> Iterator[Table]:
    text = read_delimited(content, wanted.known, wanted.delimiter, pairs=False)
    above: list[Rows] = []
    while blocks := [*islice(text.rows, BLOCKS)]:
        part = of_delimited(replace(text, rows=chain(above, blocks)), content, wanted)
        above, wanted = [Rows.of([part.names], [0])] * part.header, replace(wanted, header=part.header)
        yield part
