"""The other columns of an edge list, and the attributes of other files' edges."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import Column, is_plain, is_text
from labelcover.ingest.formats.parsed import MOST_EDGE_COLUMNS, Parsed
from labelcover.ingest.formats.tables.layout import HEAD
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.tables.values import flat, from_values
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_CELL = (str, int, float, datetime.date)
"""Lists and objects on edges are not kept."""


def edge_cells(table: Table, columns: Sequence[int]) -> dict[str, Column]:
    """Give the columns of texts, numbers, booleans and dates. No fault in one keeps the edges out."""
    if columns and not table.header and str(table.columns[columns[0]][:1].to_pylist())[2:3] == "{":
        return _of_dicts(pc.binary_join_element_wise(*(table.columns[at] for at in columns), " "))
    data: dict[str, Column] = {}
    for at in columns:
        name = table.names[at]
        while name in data:
            name += "_"
        with suppress(BadInput, pa.ArrowException, ValueError):
            if is_plain((cells := table.typed(at)).type):
                data[name] = flat(cells, table.name)
    return data


class Attributes:
    """Gathers edges' attributes into columns. That called `weight`, in any letter case, is always kept."""

    def __init__(self, weight: str | None = None) -> None:
        self.weight = weight
        self.values: dict[str, list[Any]] = {}
        self.is_cut = False

    def is_weight(self, name: str) -> bool:
        return self.weight is not None and name.lower() == self.weight.lower()

    def set(self, edge: int, name: str, value: Any) -> None:
        """Edges come in rising order."""
        if name not in self.values:
            if self.is_weight(name):
                name = next(filter(self.is_weight, self.values), name)
            elif not isinstance(value, _CELL):
                return
            elif len(self.values) >= MOST_EDGE_COLUMNS:
                self.is_cut = True
                return
        cells = self.values.setdefault(name, [])
        cells[edge:] = [*[None] * (edge - len(cells)), value]

    def of(self, name: str, count: int) -> list[Any]:
        cells = self.values.get(name, [])
        return cells + [None] * (count - len(cells))

    def default(self, name: str, value: Any, count: int) -> None:
        """Fill the empty cells of an attribute that some edge has."""
        if name in self.values:
            self.values[name] = [value if cell is None else cell for cell in self.of(name, count)]

    def add_to(self, parsed: Parsed, file: str) -> None:
        for name in self.values:
            cells = (one if isinstance(one, _CELL) else None for one in self.of(name, len(parsed.sources)))
            parsed.edge_data[name.encode(errors="replace").decode()] = from_values(list(cells))
        if self.is_cut:
            parsed.warnings.append(Message("edge_columns_left_out", file=file, kept=MOST_EDGE_COLUMNS))


def attribute_of_dicts(dicts: Column, name: str) -> Column:
    """Read one attribute of the dicts that end NetworkX's rows, as in `{'weight': 3}`."""
    pattern = rf"""'{re.escape(name)}': *(?:np\.\w+\()?(?P<value>'[^']*'|"[^"]*"|[^,)}}]*)"""
    return pc.utf8_trim(pc.struct_field(pc.extract_regex(dicts, pattern), "value"), "'\"")


def _of_dicts(dicts: Column) -> dict[str, Column]:
    sample = dicts[:: len(dicts) // (10 * HEAD) + 1].to_pylist()
    names = sorted({name for row in sample for name in re.findall(r"[{ ]'([\w -]{1,200})':", row)})
    return {name: attribute_of_dicts(dicts, name) for name in names[:MOST_EDGE_COLUMNS]}


def without_directions(data: dict[str, Column]) -> tuple[dict[str, Column], np.ndarray | None]:
    """Take out Gephi's column `Type`, which says of each edge whether it is directed."""
    for name, cells in data.items():
        if name.lower() == "type" and is_text(cells.type) and len(cells):
            words = {str(word).lower() for word in cells.unique()[:5].to_pylist()}
            if words <= {"directed", "undirected"}:
                directed = pc.equal(pc.utf8_lower(cells), "directed").to_numpy(zero_copy_only=False)
                return {other: data[other] for other in data if other != name}, directed
    return data, None
