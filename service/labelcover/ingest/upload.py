"""From what a user sends to a graph."""

import re
from contextlib import suppress
from dataclasses import replace

from labelcover.ingest import feature_columns
from labelcover.ingest.assemble import finish
from labelcover.ingest.draft import Draft, Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.graphs.edgelist import read_edge_list
from labelcover.ingest.formats.graphs.jsonedges import read_pairs
from labelcover.ingest.formats.graphs.jsongraph import read_json_graph
from labelcover.ingest.formats.graphs.rowwise import read_adjacency_list
from labelcover.ingest.formats.graphs.twomode import kinds_of
from labelcover.ingest.formats.ids import NO_IDS
from labelcover.ingest.formats.nodes.downloads import label_cells
from labelcover.ingest.formats.nodes.nodetable import load_keyed
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Edges, GraphInput, Upload
from labelcover.ingest.node_files import add_features, add_nodes
from labelcover.ingest.options import ReadOptions, options_of
from labelcover.ingest.recipe import (
    Recipe,
    check_options,
    label_column_after,
    recipe_for,
    text_column_after,
)
from labelcover.ingest.roles import is_node_table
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
    later = upload.for_later_files()
    linked = None
    if upload.file:
        parsed = _read_file(upload.file, upload, draft.settings)
        if wanted := label_column_after(upload, draft.recipe):
            parsed.labels = label_cells(parsed.data, wanted, upload.file.name)
        linked = draft.add_edges(parsed, upload.file.name, upload.two_mode)
        del parsed
    if upload.nodes:
        add_nodes(draft, upload.nodes, later if upload.file else upload, linked)
    if upload.features:
        add_features(draft, upload.features, later if upload.file or upload.nodes else upload)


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
