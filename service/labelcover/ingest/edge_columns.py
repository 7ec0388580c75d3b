"""What each column of a graph's edges holds, and which of them annotators are not shown."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from labelcover.features import cells
from labelcover.graph.core import Graph
from labelcover.graph.edges import EdgeTable
from labelcover.ingest.formats.nodes.screening import LABEL_NAMES
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.recipe import Recipe

_END = "source|src|from|target|dst|to"
_IDS = re.compile(r"(.*[_.:]|edge)?(id|uuid|key|index|idx)|#|no_?")
_CODES = re.compile(r"(.*[_.:]|e|edge)?(type|kind|relation|rel|category|code)")
_SAMPLE = 1000


def types(table: EdgeTable, recipe: Recipe) -> list[str]:
    """Say what each column holds. Labels, such as `source_class`, and hidden cells are not learnt from."""
    labels = (re.escape(key(column["name"])) for column in recipe.columns if column["role"] == "label")
    is_label, is_hidden = _named_like([LABEL_NAMES, ".*_labels?", *labels]), _hidden_by(recipe)
    found = []
    for name, column in table.columns.items():
        kind = "label" if is_label(key(name)) else _type_of(name, column)
        found.append("hidden" if is_hidden(key(name)) and kind in ("number", "date", "category") else kind)
    return found


def _named_like(patterns: list[str]) -> Callable[[str], object]:
    """Match a name alone, or as a join with the nodes' table repeats it for an end: `source_age`, `age_x`."""
    return re.compile(rf"(({_END})[_.]?)?({'|'.join(patterns)})([_.]({_END}|[xyab])|[_.]?[12])?").fullmatch


def _hidden_by(recipe: Recipe) -> Callable[[str], object]:
    names = (*recipe.hidden, *recipe.hidden_edge_columns)
    return _named_like([re.escape(key(name)) for name in names] or ["(?!)"])


def hidden(recipe: Recipe, table: EdgeTable) -> set[str]:
    """List the columns that annotators are not shown: labels, and those named like a hidden column."""
    is_hidden = _hidden_by(recipe)
    columns = zip(table.columns, table.types, strict=True)
    return {name for name, kind in columns if kind == "label" or is_hidden(key(name))}


def hide(recipe: Recipe, graph: Graph, names: list[str]) -> tuple[Recipe, list[str]]:
    """Hide the edges' columns of these names. Also gives the names that are left for the nodes' columns."""
    of_edges = {key(name) for name in graph.edge_table.columns} if graph.edge_table else set()
    only = of_edges - {key(column["name"]) for column in recipe.columns}
    hidden = sorted({*recipe.hidden_edge_columns, *(only & set(map(key, names)))})
    left = [name for name in names if key(name) not in only]
    return replace(recipe, hidden_edge_columns=hidden or recipe.hidden_edge_columns), left


def _type_of(name: str, column: pa.DictionaryArray) -> str:
    values, filled = column.dictionary, len(column) - column.null_count
    repeats = len(values) <= max(filled / 2, 2)
    if _IDS.fullmatch(key(name)) or re.search("[a-z]I[dD]$", name):
        return "category" if repeats and len(values) <= 100 else "id"
    if _CODES.fullmatch(key(name)):
        return "category"
    sample = column.drop_null().take(np.arange(0, filled, filled // _SAMPLE + 1)).dictionary_decode()
    kind = cells.type_of(sample)
    if kind in ("number", "date"):
        return "id" if kind == "number" and _counts_rows(values, filled) else kind
    return "category" if repeats or kind == "boolean" else "text"


def _counts_rows(values: pa.Array, filled: int) -> bool:
    """Tell whether the cells run 1, 2, 3 in any order. Rows of loops may be missing among them."""
    with suppress(pa.ArrowInvalid):
        if len(values) == filled >= 20:
            numbers = values.cast(pa.int64()).to_numpy()
            return bool(numbers.min() >= 0 and numbers.max() <= 1.1 * filled)
    return False
