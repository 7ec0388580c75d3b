"""Costs and importances: read from a column of the node data, and counted in whole units.

Sums of whole units are exact, so a budget of 0.3 buys 0.1 and 0.2, and is never exceeded by a rounding.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.runtime.errors import BadInput

MOST_DECIMALS = 9
LARGEST_AMOUNT = 1e100
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GROUPED = r"^[1-9]\d?\d?,\d{3}$"


@dataclass(frozen=True)
class Amounts:
    units: np.ndarray
    """int64, for each node. It is 0 for those that play no part."""
    unit: Fraction

    @property
    def unequal(self) -> np.ndarray | None:
        """The units, unless none is above 1."""
        return self.units if self.units.max(initial=0) > 1 else None

    def shown(self, units: int) -> float:
        return int(units) * self.unit.numerator / self.unit.denominator


def require_column(graph: Graph, field: str, name: str) -> pa.ChunkedArray:
    alike = [one for one in graph.data_columns if one.lower() == name.lower()]
    name = alike[0] if len(alike) == 1 else name
    if graph.data is None or name not in graph.data_columns:
        if not graph.data_columns:
            raise BadInput("amounts_without_node_table", field=field, column=name)
        raise BadInput("unknown_amount_column", field=field, column=name, columns=graph.data_columns)
    stored = graph.data[name]  # `column` would show an infinity as an empty cell.
    return stored if pa.types.is_float64(stored.type) else graph.column(name)


def read_column(graph: Graph, field: str, name: str, needed: np.ndarray) -> np.ndarray:
    """The numbers of the column that a request's `field` names. Only `needed` nodes must have one."""
    cells = require_column(graph, field, name).combine_chunks()
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers, empty = cells, cells.is_null(nan_is_null=True)
    else:
        text = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")
        text = _with_decimal_points(text)
        numbers, empty = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None), pc.equal(text, "")
    values = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    missing = empty.to_numpy(zero_copy_only=False)
    bad = np.where(missing, needed, ~((values >= 0) & (values <= LARGEST_AMOUNT)))
    if bad.any():
        raise _refusal(graph, field, name, cells, bad, missing)
    return np.where(needed, values, 0)


def _with_decimal_points(text: pa.Array) -> pa.Array:
    """A cell such as 1,5 shows that commas are decimal marks, and 1,234 does not. 1.234 must then fail."""
    commas = text.filter(pc.match_substring_regex(text, r"^\d*,\d+$"))
    if not pc.match_substring_regex(commas, _GROUPED).false_count:
        return text
    is_grouped = pc.match_substring_regex(text, _GROUPED.replace(",", r"\."))
    return pc.if_else(is_grouped, "?", pc.replace_substring(text, ",", "."))


def _refusal(
    graph: Graph, field: str, column: str, cells: pa.Array, bad: np.ndarray, missing: np.ndarray
) -> BadInput:
    """Say what the first `bad` node has, and name the others."""
    rows = np.flatnonzero(bad[graph.upload_order])
    first, nodes = graph.upload_order[rows[0]], graph.names(graph.upload_order[rows])
    row, node, cell = rows[0] + 1, nodes[0], str(cells[first].as_py())
    if missing[first]:
        return BadInput("missing_amount", field=field, column=column, node=node, nodes=nodes)
    if graph.listed is None:  # The order of its rows was not kept.
        return BadInput("bad_amount", field=field, column=column, node=node, cell=cell, nodes=nodes)
    return BadInput("bad_amount_row", field=field, column=column, row=row, node=node, cell=cell, nodes=nodes)


def in_units(values: np.ndarray) -> Amounts:
    """Exact for decimals of a usual length. Others are rounded to a unit that no sum can overflow in."""
    most = min(2**50, 2**62 // (len(values) + 1))
    return _decimal(values, most) or _binary(values, values.sum(), most, np.rint)


def within_budget(costs: np.ndarray, budget: float) -> tuple[Amounts, int]:
    """Costs, of which none is above the budget, and the budget in their unit. Any rounding raises a cost."""
    if amounts := _decimal(costs, 2**50):
        return amounts, Fraction(str(budget)) // amounts.unit
    amounts = _binary(costs, min(budget, 2 * costs.sum()), 2**60, np.ceil)
    return amounts, Fraction(budget) // amounts.unit


def total(units: np.ndarray) -> int:
    """A sum that cannot overflow."""
    return (int((units >> 31).sum()) << 31) + int((units & 2**31 - 1).sum())


def _decimal(values: np.ndarray, most: int) -> Amounts | None:
    for decimals in range(MOST_DECIMALS + 1):
        units = np.rint(values * 10**decimals)
        if units.sum() > most:
            break
        if np.array_equal(units / 10**decimals, values):
            return _reduced(units, Fraction(1, 10**decimals))
    return None


def _binary(values: np.ndarray, largest: float, most: int, whole: np.ufunc) -> Amounts:
    shift = most.bit_length() - 1 - math.frexp(largest)[1]
    return _reduced(np.maximum(whole(np.ldexp(values, shift)), values > 0), Fraction(2) ** -shift)


def _reduced(units: np.ndarray, unit: Fraction) -> Amounts:
    """In the largest unit that does. Equal amounts are then ones, and need no weighing."""
    whole = units.astype(np.int64)
    common = int(np.gcd.reduce(whole)) or 1
    return Amounts(whole // common, unit * common)
