"""Adding a node table or a file of features to a draft, and telling which nodes its rows are about."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.grow import spread
from labelcover.ingest import linking, sameness, traits
from labelcover.ingest.draft import Draft, Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.twomode import kinds_of
from labelcover.ingest.formats.ids import NO_IDS, counted
from labelcover.ingest.formats.nodes.features import FeatureRows, is_array, read_features
from labelcover.ingest.formats.nodes.nodetable import is_id_name, read_nodes
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.given import Upload
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput


def read_node_table(draft: Draft, source: Source, upload: Upload) -> Parsed:
    """Read the table as the graph so far asks for. Rows without ids get those of equal nodes, or new ones."""
    kinds, makes_nodes = draft.kinds, bool(draft.recipe.neighbours) and not upload.file
    known = kinds.spellings if kinds else NO_IDS if makes_nodes else draft.ids
    # Beside a graph's own edges, the texts may be in the graph file, or in an earlier table.
    options = upload if makes_nodes else replace(upload, text_column=None)
    may_be_keyed = False
    if upload.features and not len(known):
        with opened(upload.features, draft.settings, upload.encoding) as content:
            may_be_keyed = not is_array(content)
    with opened(source, draft.settings, upload.encoding) as content:
        table = read_nodes(content, options, draft.recipe, known, may_be_keyed)
    id_column = table.read_as.get("id_column")
    if draft.base and not id_column:
        table.ids = _by_content(draft, draft.base, table, upload)
    elif not (id_column or upload.id_column):
        table.warnings.append(Message("rows_numbered", file=source.name, first="0"))
    if kinds:
        table.ids = kinds.named(table.ids, id_column or "", source.name)
    if draft.base and draft.base.recipe.text_column and draft.recipe.text_column:
        _follow_texts(draft, draft.base, table, upload, source.name)
    return table


def _by_content(draft: Draft, base: Reading, table: Parsed, upload: Upload) -> pa.LargeStringArray:
    """Compare the columns that the table shares with the graph, but for labels and row numbers."""
    headings = {name.lower(): name for name in table.data if not table.labels or name != table.labels.column}
    text = base.recipe.text_column
    if text and table.text_column:  # It may have another heading.
        headings.setdefault(text.lower(), table.text_column)
    names = (column["name"] for column in base.recipe.columns if column["role"] not in ("id", "label"))
    shared = {name: table.data[headings[name.lower()]] for name in names if name.lower() in headings}
    counters = [
        name for name in shared if name != text and sameness.is_counter(base.graph, name, shared[name])
    ]
    compared = {name: cells for name, cells in shared.items() if name not in counters} or shared
    features = None
    if upload.features and not text:
        rows = _read_features(draft, upload.features, upload.for_later_files(), NO_IDS).matrix
        features = rows if rows.shape[0] == len(table.ids) else None
    known = replace(base.graph, features=traits.sent_features(base.graph, base.recipe))
    ids = sameness.ids_of_rows(known, compared, text, features, len(table.ids), base.recipe.next_number)
    new = np.flatnonzero(pc.invert(pc.is_in(ids, base.graph.ids)))
    for name in counters:  # A known row keeps its number.
        table.data[headings[name.lower()]] = spread(shared[name].take(new), new, len(ids))
    return ids


def add_nodes(draft: Draft, source: Source, upload: Upload, linked: np.ndarray | None) -> None:
    """`linked` are the nodes of the graph file, if there is one."""
    table = read_node_table(draft, source, upload)
    listed, draft.listed_by_table = draft.add(table), True
    draft.mark_kinds(listed)
    draft.table_columns = list(table.data)
    draft.read_as["nodes"] = table.read_as
    draft.recipe = replace(draft.recipe, text_column=table.text_column or draft.recipe.text_column)
    recipe, id_column = draft.recipe, table.read_as.get("id_column")
    if not (recipe.id_column or recipe.numbered):
        draft.recipe = replace(recipe, id_column=id_column, numbered=not id_column)
    elif not id_column and (old := recipe.id_column) and (old in table.data or _is_guess(draft, upload, old)):
        draft.recipe = replace(recipe, id_column=None, numbered=True, ids_named=False)
    if id_column and not (draft.base and table.read_as.get("download")):
        _note_ids(draft, upload, source.name, id_column)
    if _only_count(draft, upload, table):
        if recipe.numbered:  # Another tool's own count of its rows meets our numbers by chance.
            draft.doubtful_ids = source.name, str(id_column)
        elif recipe.neighbours:
            draft.counting_ids = source.name, str(id_column)
    if linked is not None:
        _compare(draft, linked, listed, source.name)


def _only_count(draft: Draft, upload: Upload, table: Parsed) -> bool:
    """Tell whether a table's ids are 1 to n in any order, in a column that is neither ours nor named."""
    is_vouched = (
        upload.id_column or draft.recipe.ids_named or table.read_as.get("id_column") in (None, "node")
    )
    if is_vouched or (count := len(table.ids)) < 2:
        return False
    return any(not pc.is_in(table.ids, counted(first, count)).false_count for first in (0, 1))


def _note_ids(draft: Draft, upload: Upload, file: str, column: str) -> None:
    """Remember a column of ids that the user names, and keep a guessed one from replacing anything."""
    if upload.id_column:
        draft.recipe = replace(draft.recipe, id_column=column, ids_named=True)
    elif _is_guess(draft, upload, column):
        draft.doubtful_ids = file, column


def _is_guess(draft: Draft, upload: Upload, column: str) -> bool:
    """Tell whether nothing vouches for a column of ids: not the user, its name, or an edge list."""
    has_edges = not draft.recipe.neighbours and (upload.file or (draft.base and draft.base.graph.edge_count))
    return not (draft.recipe.ids_named or is_id_name(column) or has_edges)


def _follow_texts(draft: Draft, base: Reading, table: Parsed, upload: Upload, name: str) -> None:
    """Keep every node's text in one column, where a later table lacks it or has another heading for it."""
    recipe, old, found = draft.recipe, str(base.recipe.text_column), table.text_column
    makes_nodes = bool(recipe.neighbours) and not upload.file
    if found is None:
        adds_nodes = pc.is_in(table.ids, base.graph.ids).false_count
        may_lack = recipe.partial_features or recipe.prefixes
        from_file = [column for _, cells in draft.layers[1:] for column in cells]
        is_needed = makes_nodes or (adds_nodes and not may_lack)
        if is_needed and key(str(recipe.text_column)) not in map(key, from_file):
            raise BadInput("text_column_missing", file=name, column=recipe.text_column)
    elif found.lower() not in map(str.lower, base.graph.data_columns):
        with_text = base.graph.ids.filter(~linking.are_blank(base.graph, old))
        left_out = with_text.filter(pc.invert(pc.is_in(with_text, table.ids)))
        if len(left_out) and old in table.data:
            raise BadInput("text_column_incomplete", column=found, file=name, ids=left_out)
        # Only real ids can say that a new column's texts are about the same items.
        lacks_ids = makes_nodes and (not table.read_as.get("id_column") or _only_count(draft, upload, table))
        if len(left_out) or (lacks_ids and old not in table.data):
            table.data[old], table.text_column = table.data.pop(found), old
            table.warnings.append(Message("text_column_matched", file=name, found=found, column=old))


def add_features(draft: Draft, source: Source, upload: Upload) -> None:
    recipe, kinds = draft.recipe, draft.kinds
    is_of_table = recipe.text_column or recipe.feature_columns
    alone = len(upload.files) == 1 and recipe.neighbours is not None and not is_of_table
    known = kinds.spellings if kinds else NO_IDS if alone else draft.ids
    rows = _read_features(draft, source, upload, known)
    if rows.numbered and recipe.numbered and upload.nodes:  # Both files only count their rows.
        rows = replace(rows, ids=None)
    draft.add_features(rows, source.name, makes_nodes=alone)
    column = None if rows.numbered else rows.read_as.get("id_column")
    if not (recipe.id_column or recipe.numbered):
        draft.recipe = replace(draft.recipe, id_column=column)
    # word2vec's first cells, and the words of a data frame's index, are ids by their format.
    is_by_format = column == "column 1" and not (
        rows.columns and pc.all(pc.ascii_is_decimal(rows.ids)).as_py()
    )
    if column and not upload.nodes and not is_by_format:
        _note_ids(draft, upload, source.name, column)


def _read_features(draft: Draft, source: Source, upload: Upload, known: pa.Array) -> FeatureRows:
    width = 0 if draft.features is None else draft.features.shape[1]
    with opened(source, draft.settings, upload.encoding) as content:
        return read_features(content, upload, draft.recipe, known, width)


def _compare(draft: Draft, linked: np.ndarray, listed: np.ndarray, name: str) -> None:
    """Warn where the node table lacks nodes of the graph file, as when the two spell ids differently."""
    lacking = np.zeros(len(draft.ids), bool)
    lacking[linked] = True
    lacking[listed] = lacking[: draft.old] = False
    if draft.recipe.prefixes:  # A table may be about one kind alone.
        kinds = kinds_of(draft.ids, draft.recipe.prefixes)
        lacking &= np.isin(kinds, kinds[listed])
    if not lacking.any():
        return
    missing = draft.ids.filter(lacking)
    extra = draft.ids.take(listed[listed > max(linked.max(), draft.old - 1)])
    if len(extra) == len(listed) and not draft.base:
        raise BadInput("table_of_other_nodes", file=name, ids=extra[:3], graph_ids=missing[:3])
    draft.warnings.append(Message("table_lacks_nodes", file=name, count=len(missing), ids=missing[:3]))
    if len(extra):
        draft.warnings.append(Message("table_adds_nodes", file=name, count=len(extra), ids=extra[:3]))
