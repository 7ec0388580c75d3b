"""JSON and JSON Lines as a table: records, any of pandas' orients, or an object keyed by id."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from labelcover.ingest.formats.tables.layout import recognised
from labelcover.ingest.formats.tables.values import from_values
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

IsHeader = Callable[[list[list[str]]], bool]
"""Decides on the first of some rows."""
FEATURE_NAMES = ("x", "node_feat", "feat", "features", "node_features")
"""What PyTorch Geometric, OGB and DGL call them, beside an `edge_index`."""


@dataclass(frozen=True)
class JsonTable:
    names: list[str]
    """Empty strings where the rows are lists, and for the keys of an object, as for pandas' index."""
    columns: list[Sequence[Any]]
    warnings: list[Message] = field(default_factory=list)

    def arrays(self) -> list[pa.ChunkedArray]:
        return [pa.chunked_array([_array(values)]) for values in self.columns]


def json_table(document: Any, name: str, known: Collection[str], is_header: IsHeader) -> JsonTable:
    """The `known` names of columns, or else `is_header`, tell an object of columns from one of nodes."""
    if not document or not isinstance(document, list | dict):
        raise BadInput("json_without_rows", file=name, value=document)
    if isinstance(document, list):
        return _of_rows(document, name, known)

    held = [document[key] for key in FEATURE_NAMES if isinstance(document.get(key), list)]
    if held and "edge_index" in document:
        return _of_rows(held[0], name, known)
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # pandas' split.
        names, rows = list(map(str, document["columns"])), _of_rows(document["data"], name, ())
        index = document.get("index")
        if len(names) != len(rows.columns):
            raise BadInput("json_columns_mismatch", file=name, count=len(names))
        table = JsonTable(names, rows.columns)
        return _indexed(index, table, name) if isinstance(index, list) else table
    lists = {key: rows for key, rows in document.items() if isinstance(rows, list) and rows}
    records = [key for key, rows in lists.items() if isinstance(rows[0], dict)]
    is_row = any(not isinstance(document[key], list | dict) for key in document if key in ("id", "node_id"))
    if "nodes" in records or (len(records) == 1 and not is_row):
        return _of_rows(lists["nodes" if "nodes" in records else records[0]], name, known)

    if all(isinstance(value, dict) for value in values):
        return _of_objects(document, name, known, is_header)
    if not recognised(list(document), known):
        return JsonTable(["id", "value"], [list(document), values])
    if len(lists) == len(document) and len(set(map(len, values))) == 1:
        return JsonTable(list(document), values)
    return _of_records([document], name)


def _of_rows(rows: list[Any], name: str, known: Collection[str]) -> JsonTable:
    def shape(row: Any) -> Any:
        return dict if isinstance(row, dict) else len(row) if isinstance(row, list) else None

    if not rows or rows[0] == []:
        raise BadInput("json_first_row_empty", file=name)
    first = shape(rows[0])
    if odd := next((at for at, row in enumerate(rows, 1) if shape(row) != first), None):
        raise BadInput("json_rows_differ", file=name, item=odd, row=rows[odd - 1], first=rows[0])
    if first is dict:
        return _of_records(rows, name)
    if first is None:
        return JsonTable([""], [rows])
    columns = list(zip(*rows, strict=True))
    if all(isinstance(cell, str) for cell in rows[0]) and recognised(rows[0], known):
        return JsonTable(rows[0], [column[1:] for column in columns])
    return JsonTable([""] * first, list(columns))


def _of_records(records: Sequence[dict[str, Any]], name: str) -> JsonTable:
    """An object within a record gives columns such as `meta.id`."""
    columns: dict[str, list[Any]] = {}
    filled = 0
    for at, record in enumerate(records):
        for key, value in record.items():
            inner = [(f"{key}.{k}", v) for k, v in value.items()] if type(value) is dict else [(key, value)]
            for column, cell in inner:
                filled += 1
                if column not in columns:
                    # Each key costs a cell in every row, so a small file could ask for any amount of memory.
                    if len(columns) > 100 and len(columns) * len(records) > 10_000_000 + 100 * filled:
                        raise BadInput("too_many_json_keys", file=name)
                    columns[column] = [None] * len(records)
                columns[column][at] = cell
    if not columns:
        raise BadInput("json_without_rows", file=name, value=records)
    return JsonTable(list(columns), list(columns.values()))


def _of_objects(
    document: dict[str, dict], name: str, known: Collection[str], is_header: IsHeader
) -> JsonTable:
    """By column and then by row, which is pandas' default, or the other way round."""
    first = next(iter(document.values()))
    outer, inner = (recognised(list(keys), known) > 0 for keys in (document, first))
    if not outer and not inner:
        outer, inner = (is_header([list(filter(str.isprintable, keys))]) for keys in (document, first))
    guessed = outer == inner
    by_columns = len(document) <= len(first) if guessed else outer
    rows = document
    if by_columns:
        rows = {}
        for column, cells in document.items():
            for index, cell in cells.items():
                rows.setdefault(index, {})[column] = cell
    table = _indexed(list(rows), _of_records(list(rows.values()), name), name)
    if guessed and by_columns:
        table.warnings.append(Message("keys_taken_as_columns", file=name))
    elif guessed:
        table.warnings.append(Message("keys_taken_as_ids", file=name))
    return table


def _indexed(index: list[Any], table: JsonTable, name: str) -> JsonTable:
    if len(index) != len(table.columns[0]):
        raise BadInput("json_index_mismatch", file=name, rows=len(table.columns[0]), count=len(index))
    return JsonTable(["", *table.names], [index, *table.columns])


def _array(values: Sequence[Any]) -> pa.Array:
    """Lists of numbers stay lists, as in Parquet, since they may be features."""
    first = next((value for value in values if value is not None), None)
    if isinstance(first, list) and first and type(first[0]) in (int, float):
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, ValueError):
            pass
    return from_values(values)
