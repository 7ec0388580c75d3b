"""Features: an array with a row for each node, or a table keyed by id."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.graph.core import Features
from labelcover.ingest.formats.arrays import is_npz, read_npy, read_npz
from labelcover.ingest.formats.content import Content, damaged
from labelcover.ingest.formats.ids import counted, from_savetxt
from labelcover.ingest.formats.nodes import nodetable
from labelcover.ingest.formats.nodes.nodetable import has_only, is_numeric
from labelcover.ingest.formats.nodes.screening import digest, is_answer, of_graph, screened
from labelcover.ingest.formats.parsed import LabelCells
from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table, decimal_comma
from labelcover.ingest.formats.tables.values import (
    PLAIN_NUMBER,
    flat,
    is_list,
    is_text,
    without_decimal_commas,
)
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_MEANT_AS_NUMBER = (
    r"^([-+(\[.,$€£]*[0-9][^ ]*( [^ ]*)?|-?[0-9][-+0-9.e, ]*|\[[^a-z]*[0-9].*|nan?|inf|true|false)$"
)
DATE = r"^([0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4})([T ].*)?$"
_TEXTS = {"text", "title", "name", "description", "body", "content", "abstract"}
_BRACKETED = re.compile(r"(tensor\(|array\()?\[[\s'\"]*([-+.0-9]|np\.)|[({][^,]*,[\s-]*[0-9]*\.")
_WRAPPING = r"^(tensor|array)\(|, *(dtype|device|grad_fn)=.*|np\.[a-z]+[0-9]+\(|[)'\"]"
_BARE_LIST = re.compile(r"\{?[-+.0-9][-+.0-9eE]*+([,;|\s]++[-+.0-9][-+.0-9eE]*+)++\}?")
_ONE_NUMBER = re.compile(r"[-+]?([1-9][0-9]{0,2}([,.\s][0-9]{3})+|[0-9]*)([.,][0-9]+)?([eE][-+]?[0-9]+)?")
"""With a decimal comma, or separators of thousands."""


@dataclass
class FeatureRows:
    matrix: Features
    ids: pa.Array | None
    """None where the rows are in the order of the nodes."""
    read_as: dict[str, Any]
    warnings: list[Message] = field(default_factory=list)
    numbered: bool = False
    """Whether `ids` may be no ids at all: an unnamed column that counts the rows, as pandas and R write."""
    is_array: bool = False
    columns_digest: str | None = None
    columns: list[str] = field(default_factory=list)
    """Their names, where they have any."""
    left_out: list[str] = field(default_factory=list)
    ends_in_class: bool = False
    labels: LabelCells | None = None
    blank: np.ndarray | None = None
    """A mask of the rows that stand for no features, and have become zeros."""


def is_array(content: Content) -> bool:
    return content.kind == "npy" or (content.kind == "zip" and is_npz(content))


def read_features(
    content: Content, options: ReadOptions, recipe: Recipe, graph_ids: pa.Array, graph_width: int = 0
) -> FeatureRows:
    """Read features. `graph_width` is that of the features which the graph has already."""
    if content.kind == "npy":
        rows = FeatureRows(read_npy(content), None, {"format": "npy"}, is_array=True)
    elif is_array(content):
        rows = FeatureRows(read_npz(content), None, {"format": "npz"}, is_array=True)
    else:
        rows = _from_table(content, options, recipe, graph_ids, graph_width)
    if recipe.partial_features and rows.is_array:
        rows.matrix, rows.blank = without_nan_rows(rows.matrix)
    matrix = rows.matrix
    values = matrix.data if isinstance(matrix, sparse.csr_array) else matrix
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        at = int(np.argmin(np.isfinite(values)))
        if isinstance(matrix, sparse.csr_array):
            row, column = int(np.searchsorted(matrix.indptr, at, "right")) - 1, matrix.indices[at]
        else:
            row, column = divmod(at, matrix.shape[1])
        raise BadInput("feature_not_finite", file=content.name, row=row, column=column)
    return rows


def without_nan_rows(matrix: Features) -> tuple[Features, np.ndarray | None]:
    """With zeros for the rows that are all NaN, and the mask of those."""
    if not isinstance(matrix, np.ndarray):
        return matrix, None
    blank = np.asarray(np.isnan(matrix).all(axis=1))
    return (np.where(blank[:, None], np.float32(0), matrix), blank) if blank.any() else (matrix, None)


def _drop_blank_rows(table: Table, kept: list[int]) -> np.ndarray:
    """Gives their mask."""
    blank = np.ones(len(table), bool)
    for column in kept:
        rows = np.flatnonzero(blank)
        cells = table.columns[column].take(rows)
        empty = cells.is_null(nan_is_null=True)
        if is_text(cells.type):
            empty = pc.or_(empty, pc.is_in(pc.utf8_lower(cells), pa.array(["", "na", "nan", "null"])))
        blank[rows] = empty.to_numpy()
    if blank.all():
        raise BadInput("features_all_blank", file=table.name)
    if blank.any():
        table.columns = [column.filter(~blank) for column in table.columns]
        table.lines = [np.concatenate(table.lines)[~blank]]
    return blank


def id_column(table: Table, options: ReadOptions, recipe: Recipe, graph_ids: pa.Array) -> int | None:
    wanted = options.id_column
    if nodetable.numbers_rows(table, options):
        return None
    # Beside a node table, the option may be for that alone.
    if wanted and (not len(graph_ids) or wanted.isdecimal() or table.find([wanted]) is not None):
        return table.chosen(wanted, "id_column")
    known = nodetable.remembered_ids(table, recipe)
    if known is not None and table.names[known] and (not len(graph_ids) or has_only(table, known, graph_ids)):
        return known
    if nodetable.named_ids(table, recipe.prefixes) is not None or not _is_keyless(table, graph_ids):
        return nodetable.guessed_ids(table, graph_ids, recipe.prefixes)
    if not is_list(table.columns[0].type) and table.names[0] != "0":
        table.warnings.append(Message("features_without_ids", file=table.name))
    return None


def _from_table(
    content: Content, options: ReadOptions, recipe: Recipe, graph_ids: pa.Array, graph_width: int
) -> FeatureRows:
    table = nodetable.load_keyed(content, options, recipe, graph_ids)
    column = id_column(table, options, recipe, graph_ids)
    ids = None if column is None else nodetable.keys(table, column, content.settings)

    label, labels = nodetable.label_column(table, options, recipe), None
    if label is not None and label != column:
        labels = nodetable.labels_of(replace(table), {table.label(label): table.columns[label]}, label)

    others = (other for other in range(len(table.names)) if other not in (column, label))
    numeric = [other for other in others if _is_feature(table, other)]
    spared = {table.chosen(name.strip(), "keep_columns") for name in _listed(options.keep_columns)}
    settled = None if spared else of_graph(table, numeric, recipe, graph_width)
    answers = [other for other in numeric if other not in spared and is_answer(table, other, recipe)]
    kept = settled or sorted({*numeric} - {*answers})
    if left_out := [table.label(other) for other in answers if other not in kept]:
        table.warnings.append(Message("answers_left_out", file=table.name, columns=left_out))
    if not kept:
        raise BadInput("no_feature_columns", file=table.name)
    blank = _drop_blank_rows(table, kept) if recipe.partial_features else np.zeros(len(table), bool)
    _spread_lists(table, kept)
    comma = decimal_comma(table, kept)
    parts = {other: _numbers(table, other, comma) for other in kept}
    kept = settled or screened(table, parts, recipe, spared)
    if not kept:
        raise BadInput("no_feature_columns", file=table.name)
    width = sum(parts[other].shape[1] for other in kept)
    content.settings.check("max_feature_width", width, f"The number of feature columns in {table.name}")
    read_as = table.read_as | ({"decimal": ","} if comma else {})
    unnamed = (
        ids is not None and column == 0 and table.header and not table.names[0] and options.id_column != "1"
    )
    numbered = unnamed and any(counted(first, len(blank)).equals(ids) for first in (0, 1))
    rows = FeatureRows(np.hstack([parts[other] for other in kept]), ids, read_as, table.warnings, numbered)
    rows.labels = labels
    if blank.any():
        rows.matrix, given, rows.blank = np.zeros((len(blank), width), np.float32), rows.matrix, blank
        rows.matrix[~blank] = given
    rows.left_out = [key(table.label(other)) for other in sorted({*numeric} - {*kept})]
    if table.header:
        rows.columns_digest = digest(table.names[other] for other in kept)
        rows.columns = list(map(table.label, kept))
    else:
        rows.ends_in_class = any(other[0].as_py() for other in table.columns[numeric[-1] + 1 :])
    return rows


def _listed(names: str | None) -> list[str]:
    return names.split(",") if names else []


def _is_feature(table: Table, column: int) -> bool:
    """All columns are, but for pandas' row numbers, unnamed empty ones, dates and those that hold words."""
    name, values = table.names[column], table.columns[column]
    if not name and column == 0 and table.header:
        return False
    if is_text(values.type) or pa.types.is_dictionary(values.type):
        first = str(values[0].as_py() or "")
        if key(name) not in _TEXTS and (is_number(first) or _holds_lists(table, column)):
            return True
        cells = flat(values, table.name).cast(pa.large_string())
        if cells.null_count == len(cells):
            return bool(name) and not is_answer(table, column, Recipe())
        # Without a header, only the last column may be words: LINQS has the class there.
        followed = not name and any(other[0].as_py() for other in table.columns[column + 1 :])
        if followed or not _is_words(cells, key(name)):
            return True
    elif not pa.types.is_temporal(values.type):
        return True
    table.warnings.append(Message("words_left_out_of_features", file=table.name, column=table.label(column)))
    return False


def _is_words(cells: pa.ChunkedArray, name: str) -> bool:
    """One number among words may be a column of numbers that is damaged, unless its name says otherwise."""
    if pc.all(pc.match_substring_regex(cells, DATE)).as_py():
        return True
    numbers = pc.sum(pc.match_substring_regex(cells, _MEANT_AS_NUMBER, ignore_case=True)).as_py()
    return not numbers or (name in _TEXTS and numbers < len(cells) - cells.null_count)


def _is_keyless(table: Table, graph_ids: pa.Array) -> bool:
    """Whether the first column already holds features: fractions, lists, or numbers that repeat."""
    first = table.columns[0]
    if is_list(first.type) or pa.types.is_floating(first.type):
        return not any(is_text(c.type) or pa.types.is_dictionary(c.type) for c in table.columns)
    if not is_numeric(table, 0) or not all(is_numeric(table, c) for c in range(min(20, len(table.names)))):
        return False
    cells = table.text(0)[:1000]
    distinct = cells.unique().cast(pa.large_string())
    if len(distinct) == len(cells) and pc.is_in(graph_ids, from_savetxt(distinct)).true_count == len(cells):
        return False
    if pc.any(pc.match_substring_regex(cells, r"[.,]")).as_py():
        return True
    if table.header:  # Columns such as f0, f1, ... or V1, V2, ...
        return len({name.rstrip("0123456789") for name in table.names}) == 1 and table.names[0] != ""
    return len(distinct) <= 0.7 * len(cells)


def _spread_lists(table: Table, kept: list[int]) -> None:
    """pandas writes a column of embeddings to CSV as `[0.1, 0.2]` or `[0.1 0.2]`, and DGL as `0.1, 0.2`."""
    for column in kept:
        values = table.columns[column]
        if _holds_lists(table, column):
            if (first := values[0].as_py()).count("(") or first[1:2] in "'\"":
                values = pc.replace_substring_regex(values, _WRAPPING, "")
            table.columns[column] = pc.split_pattern_regex(pc.utf8_trim(values, "[](){}, \r\n"), r"[,;|\s]+")


def _holds_lists(table: Table, column: int) -> bool:
    cells = table.columns[column]
    first = (cells[0].as_py() or "") if is_text(cells.type) else ""
    if _BRACKETED.match(first):
        return True
    if not _BARE_LIST.fullmatch(first):
        return False
    if key(table.names[column]) in ("feat", "embedding") and table.read_as.get("delimiter") == ",":
        return True
    return not all(
        _ONE_NUMBER.fullmatch(cell) for cell in cells[:100].to_pylist() if _BARE_LIST.fullmatch(cell or "")
    )


def _numbers(table: Table, column: int, comma: bool) -> np.ndarray:
    """A column of numbers, or of lists of numbers, as float32 rows."""
    values, width = table.columns[column], 1
    name = table.names[column][:200] or str(column + 1)
    if is_list(values.type):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        width = int(lengths[0])
        if not width or (lengths != width).any():
            row = int(np.argmax(lengths != width))
            place = table.place(row)
            raise BadInput("feature_lists_uneven", place=place, column=name, length=lengths[row], width=width)
        values = pc.list_flatten(values)
    numbers = (
        values if pa.types.is_floating(values.type) or is_text(values.type) else flat(values, table.name)
    )
    if is_text(numbers.type):
        if comma:
            numbers = without_decimal_commas(numbers)
        numbers = _parse(numbers)
    with damaged(table.name, "numbers"), np.errstate(over="ignore"):
        found = numbers.cast(pa.float32(), safe=False).to_numpy()
    if not np.isfinite(found).all():
        at = int(np.argmin(np.isfinite(found)))
        place, cell = table.place(at // width), values[at].as_py()
        if cell in (None, ""):
            raise BadInput("feature_cell_empty", place=place, column=name)
        if comma and "." in str(cell):
            raise BadInput("feature_cell_has_point", place=place, column=name, cell=str(cell))
        raise BadInput("feature_cell_not_number", place=place, column=name, cell=str(cell))
    return found.reshape(-1, width)


def _parse(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text as numbers, with null for anything else."""
    try:
        return cells.cast(pa.float32())
    except pa.ArrowInvalid:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        for word, digit in (("true", "1"), ("false", "0")):
            cells = pc.if_else(pc.equal(cells, word), digit, cells)
        return pc.if_else(pc.match_substring_regex(cells, PLAIN_NUMBER), cells, None).cast(pa.float32())
