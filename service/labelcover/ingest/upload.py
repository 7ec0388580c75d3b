"""From what a user sends to a graph."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.grow import spread
from labelcover.ingest import feature_columns, linking, sameness, traits
from labelcover.ingest.assemble import finish
from labelcover.ingest.draft import Draft, Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.graphs.edgelist import read_edge_list
from labelcover.ingest.formats.graphs.jsonedges import read_pairs
from labelcover.ingest.formats.graphs.jsongraph import read_json_graph
from labelcover.ingest.formats.graphs.rowwise import read_adjacency_list
from labelcover.ingest.formats.graphs.twomode import kinds_of
from labelcover.ingest.formats.ids import NO_IDS, counted
from labelcover.ingest.formats.nodes.downloads import label_cells
from labelcover.ingest.formats.nodes.features import FeatureRows, is_array, read_features
from labelcover.ingest.formats.nodes.nodetable import is_id_name, load_keyed, read_nodes
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.options import ReadOptions, options_of
from labelcover.ingest.recipe import (
    Recipe,
    check_options,
    label_column_after,
    recipe_for,
    text_column_after,
)
from labelcover.ingest.roles import is_node_table
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

_ABOUT_COLUMNS = {"source", *(option.name for option in options_of("hidden", "labels", "changes"))}
_WITHOUT_FILES = {
    "text_column",
    "feature_columns",
    "encoder",
    "columns",
    "hidden_columns",
    "label_column",
    "directed",
}


@dataclass(frozen=True)
class GraphInput(ReadOptions):
    """What is sent of one graph, and how to read it."""

    @property
    def files(self) -> dict[str, Source]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Source)}


@dataclass(frozen=True)
class Upload(GraphInput):
    file: Source | None = None
    nodes: Source | None = None
    features: Source | None = None


@dataclass(frozen=True)
class Edges(GraphInput):
    """A graph as a JSON body gives it: pairs of ids, and further ids, each a string or an integer."""

    edges: Sequence[Any] = ()
    nodes: Sequence[Any] = ()


def read_graph(
    given: GraphInput, settings: Settings, base: Reading | None = None, progress: Progress = silent
) -> Reading:
    """Make a graph of what is given, and of `base` if there is one."""
    before = base.recipe if base else None
    draft = Draft(settings, recipe_for(given, settings, before, *_parts(given, before)), base)
    if isinstance(given, Edges):
        _add_pairs(draft, given)
    elif isinstance(given, Upload):
        _add_files(draft, given)
    return finish(draft, given, progress)


def check(given: GraphInput, settings: Settings, base: Recipe | None) -> None:
    """Refuse at once what a job would refuse before it reads any file."""
    check_options(given, settings, base, *_parts(given, base))


def changes_only_columns(given: GraphInput, base: Recipe) -> bool:
    """Tell whether the nodes, edges and features all stay as they are."""
    asked = {name for name, value in vars(given).items() if value is not None}
    is_same_text = text_column_after(given, base) == base.text_column
    return asked <= _ABOUT_COLUMNS and is_same_text and not feature_columns.are_touched(given, base)


def _parts(given: GraphInput, base: Recipe | None) -> tuple[bool, bool]:
    """Tell whether it has edges, and whether it has features."""
    if isinstance(given, Edges):
        return bool(given.edges) or not (base and base.usable), False
    changes = given.as_dict().keys() & _WITHOUT_FILES
    if not (given.files or (base and changes)):
        raise BadInput("nothing_to_read")
    return "file" in given.files, "features" in given.files


def _add_pairs(draft: Draft, given: Edges) -> None:
    is_split = given.two_mode or draft.recipe.prefixes
    parsed = read_pairs(
        given.edges, () if is_split else given.nodes, draft.settings, draft.recipe.weight_column
    )
    draft.add_edges(parsed, "`edges`", given.two_mode)
    if is_split:
        further, prefixes = read_pairs((), given.nodes, draft.settings), [*draft.recipe.prefixes]
        if len(bare := further.ids.filter(kinds_of(further.ids, prefixes) < 0)):
            raise BadInput("nodes_without_kind", prefixes=prefixes, ids=bare)
        draft.add(replace(further, ordered=False))


def _add_files(draft: Draft, upload: Upload) -> None:
    upload = replace(upload, weight_column=draft.recipe.weight_column)
    later = _for_later_files(upload)
    linked = None
    if upload.file:
        parsed = _read_file(upload.file, upload, draft.settings)
        if wanted := label_column_after(upload, draft.recipe):
            parsed.labels = label_cells(parsed.data, wanted, upload.file.name)
        linked = draft.add_edges(parsed, upload.file.name, upload.two_mode)
        del parsed
    if upload.nodes:
        _add_nodes(draft, upload.nodes, later if upload.file else upload, linked)
    if upload.features:
        _add_features(draft, upload.features, later if upload.file or upload.nodes else upload)


def _for_later_files(upload: Upload) -> Upload:
    return replace(upload, header=None, delimiter=None, sheet=None)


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
        rows = _read_features(draft, upload.features, _for_later_files(upload), NO_IDS).matrix
        features = rows if rows.shape[0] == len(table.ids) else None
    known = replace(base.graph, features=traits.sent_features(base.graph, base.recipe))
    ids = sameness.ids_of_rows(known, compared, text, features, len(table.ids), base.recipe.next_number)
    new = np.flatnonzero(pc.invert(pc.is_in(ids, base.graph.ids)))
    for name in counters:  # A known row keeps its number.
        table.data[headings[name.lower()]] = spread(shared[name].take(new), new, len(ids))
    return ids


def _add_nodes(draft: Draft, source: Source, upload: Upload, linked: np.ndarray | None) -> None:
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


def _add_features(draft: Draft, source: Source, upload: Upload) -> None:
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


def of_one_file(source: Source, options: ReadOptions, settings: Settings) -> Upload:
    """Take a lone file for a graph, unless the options are about its columns or it is plainly a table."""
    upload = Upload(source, **options.as_dict())
    if upload.two_mode or upload.weight_column or upload.target:
        return upload
    is_table = bool(upload.text_column or upload.feature_columns)
    with suppress(BadInput):
        with opened(source, settings, upload.encoding) as content:
            kind = detect(content, upload.format)
        is_table = is_table or (kind not in READERS and _is_table(source, upload, settings))
        if kind in READERS and (kind != "json" or not is_table or _read_file(source, upload, settings).data):
            return upload
    return replace(upload, file=None, nodes=source) if is_table else upload


def _is_table(source: Source, options: ReadOptions, settings: Settings) -> bool:
    """A text of few columns is not read for that."""
    with opened(source, settings, options.encoding) as content:
        if content.kind == "text":
            lines = next(content.blocks())[:100_000].splitlines()[:20]
            if not any(len(re.findall("[,;|\t]", line)) > 2 for line in lines):
                return False
    with opened(source, settings, options.encoding) as content:
        return is_node_table(load_keyed(content, options, Recipe(), NO_IDS))


def _read_file(source: Source, upload: ReadOptions, settings: Settings) -> Parsed:
    with opened(source, settings, upload.encoding) as content:
        kind = detect(content, upload.format)
        if kind not in READERS:
            delimiter = upload.delimiter or {"tsv": "tab"}.get(kind)
            return read_edge_list(
                content,
                upload.header,
                upload.source,
                upload.target,
                delimiter,
                upload.sheet,
                upload.weight_column,
            )
        if kind == "json":
            parsed = read_json_graph(content, upload.weight_column, upload.source, upload.target)
        elif kind == "adjlist":
            parsed = read_adjacency_list(content, upload.weight_column, upload.delimiter, upload.header)
        else:
            parsed = READERS[kind](content, upload.weight_column)
        parsed.read_as = {"format": kind} | parsed.read_as
        if content.kind == "text":
            parsed.read_as["encoding"] = content.encoding
            parsed.warnings += [note for note in content.notes() if note not in parsed.warnings]
        return parsed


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
