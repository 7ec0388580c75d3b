"""From what a user sends to a graph."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelcover.features import encoder
from labelcover.ingest.assemble import Draft, Reading
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.graphs.edgelist import read_edge_list
from labelcover.ingest.formats.graphs.jsonedges import read_pairs
from labelcover.ingest.formats.graphs.jsongraph import read_json_graph
from labelcover.ingest.formats.graphs.rowwise import read_adjacency_list
from labelcover.ingest.formats.graphs.twomode import kinds_of
from labelcover.ingest.formats.ids import NO_IDS, some
from labelcover.ingest.formats.nodes.features import read_features
from labelcover.ingest.formats.nodes.nodetable import Options, read_nodes
from labelcover.ingest.formats.nodes.screening import Use
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.parquet import index_advice
from labelcover.ingest.recipe import Overrides, Recipe, usual_neighbours
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings


@dataclass(frozen=True)
class Upload:
    """The files of one graph, and overrides for what is otherwise guessed.

    `header`, `delimiter` and `sheet` are about the first file given, and `encoding` is about all.
    """

    file: Source | None = None
    nodes: Source | None = None
    features: Source | None = None
    format: str | None = None
    header: bool | None = None
    source: str | None = None
    target: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    id_column: str | None = None
    text_column: str | None = None
    neighbours: int | None = None
    encoder: str | None = None
    two_mode: bool | None = None
    """None leaves it to the file, or to the graph that grows."""
    weight_column: str | None = None
    partial_features: bool | None = None

    @property
    def files(self) -> dict[str, Source]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Source)}


@dataclass(frozen=True)
class Edges:
    """A graph as a JSON body gives it: pairs of ids, and further ids, each a string or an integer."""

    edges: Sequence[Any] = ()
    nodes: Sequence[Any] = ()
    two_mode: bool | None = None
    weight_column: str | None = None
    """Any name. An edge then has its weight after its two ends."""
    partial_features: bool | None = None


GraphInput = Upload | Edges


def read_graph(
    given: GraphInput, settings: Settings, base: Reading | None = None, progress: Progress = silent
) -> Reading:
    """With `base`, the result is that graph and what is given besides."""
    if isinstance(given, Upload):
        return _read_upload(given, settings, base).finish(progress)
    check_shape(given, base.recipe if base else None)
    shape = {name: getattr(given, name) for name in ("weight_column", "partial_features")}
    draft = _begin(Upload(**shape), settings, base)
    weight, is_split = draft.recipe.weight_column, given.two_mode or draft.recipe.prefixes
    parsed = read_pairs(given.edges, () if is_split else given.nodes, settings, weight)
    draft.add_edges(parsed, "`edges`", given.two_mode)
    if is_split:
        further, prefixes = read_pairs((), given.nodes, settings), [*draft.recipe.prefixes]
        if len(bare := further.ids.filter(kinds_of(further.ids, prefixes) < 0)):
            raise BadInput(
                f"With `two_mode`, each of `nodes` starts with its kind, one of {quoted(prefixes)}. "
                f"These do not: {some(bare)}."
            )
        draft.add(replace(further, ordered=False))
    return draft.finish(progress)


def check_shape(given: GraphInput, base: Recipe | None) -> None:
    """Refuse a `two_mode`, `weight_column` or `partial_features` that could not take effect."""
    upload = given if isinstance(given, Upload) else Upload()
    has_edges = isinstance(given, Edges) or upload.file
    if base and given.two_mode is not None and given.two_mode != bool(base.prefixes):
        raise BadInput(
            f"The graph has {'two kinds' if base.prefixes else 'one kind'} of node, and `two_mode` cannot "
            "change that, since its ids would change. Upload a new graph."
        )
    if given.two_mode and not (has_edges or base):
        raise BadInput("`two_mode` is about the two ends of edges. Send them as `file`, or leave it out.")
    if given.weight_column is not None:
        if not given.weight_column.strip():
            raise BadInput("`weight_column` is empty. Name the edges' weights, or leave it out.")
        if not (has_edges or (base and base.weight_column == given.weight_column)):
            raise BadInput("`weight_column` names a column of edges. Send them as `file`, or leave it out.")
        if base and base.neighbours:
            raise BadInput(
                "This graph links similar nodes, and those edges have no weights, so it cannot take "
                "`weight_column`. Upload a new graph with a `file`."
            )
    if base and base.partial_features and given.partial_features is False:
        raise BadInput("`partial_features` stays on for a graph that has it. Leave it out.")
    if given.partial_features and not base and not (has_edges and (upload.features or upload.text_column)):
        raise BadInput(
            "`partial_features` lends nodes their neighbours' features, so it needs both a `file` of edges, "
            "and `features` or `text_column`."
        )


def check(upload: Upload, settings: Settings, base: Recipe | None) -> None:
    """What can be refused before any file is read."""
    if not (
        upload.file or upload.nodes or upload.features or (base and (upload.text_column or upload.encoder))
    ):
        raise BadInput("There is nothing to read. Send a graph as `file`, or `features`, or `nodes`.")
    if upload.encoder:
        encoder.source_of(upload.encoder, settings)
        if not (upload.text_column or (base and base.text_column)):
            raise BadInput("`encoder` makes features from texts. Name their column in `text_column`.")
    elif upload.text_column and upload.features and not (base and base.encoder):
        raise BadInput(
            "`text_column` makes features from text, so send either it or `features`, "
            "or add an `encoder` to use both."
        )
    if upload.neighbours is not None and upload.neighbours < 1:
        raise BadInput("`neighbours` must be 1 or more.")
    check_shape(upload, base)


def _read_upload(upload: Upload, settings: Settings, base: Reading | None) -> Draft:
    check(upload, settings, base.recipe if base else None)
    draft = _begin(upload, settings, base)
    text_column, neighbours = draft.recipe.text_column, draft.recipe.neighbours
    options = Options(upload.id_column, upload.text_column, upload.header, upload.delimiter, upload.sheet)
    later = Options(upload.id_column, upload.text_column)

    linked = None
    if upload.file:
        parsed = _read_file(upload.file, replace(upload, weight_column=draft.recipe.weight_column), settings)
        linked = draft.add_edges(parsed, upload.file.name, upload.two_mode)
        options = later
        del parsed
    if upload.nodes:
        kinds = draft.kinds
        known = kinds.spellings if kinds else draft.ids if upload.file or not neighbours else NO_IDS
        options = replace(options, text_column=None if upload.file else text_column if neighbours else None)
        with opened(upload.nodes, settings, upload.encoding) as content:
            table = read_nodes(
                content,
                replace(options, prefixes=draft.recipe.prefixes),
                known,
                draft.old,
                bool(upload.features),
            )
        if kinds:
            table.ids = kinds.named(table.ids, table.read_as["id_column"], upload.nodes.name)
        listed, draft.listed_by_table = draft.add(table), True
        draft.describe(listed)
        draft.read_as["nodes"] = table.read_as
        draft.recipe = replace(draft.recipe, text_column=table.text_column or text_column)
        if linked is not None:
            _compare(draft, linked, listed, upload.nodes.name)
        options = later
    if upload.features:
        alone = not upload.file and not upload.nodes and neighbours is not None and not text_column
        with opened(upload.features, settings, upload.encoding) as content:
            recipe, kinds = draft.recipe, draft.kinds
            use = Use(neighbours is not None, recipe.columns_digest, recipe.left_out, recipe.partial_features)
            known = kinds.spellings if kinds else NO_IDS if alone else draft.ids
            rows = read_features(content, replace(options, prefixes=recipe.prefixes), known, use)
        draft.add_features(rows, upload.features.name, makes_nodes=alone)
        del rows
    return draft


def _begin(upload: Upload, settings: Settings, base: Reading | None) -> Draft:
    """A graph grows as it was made, unless the upload says otherwise."""
    model = (
        encoder.resolve(upload.encoder, settings) if upload.encoder else base.recipe.encoder if base else None
    )
    if base is None:
        similar = not upload.file and (upload.features or upload.text_column)
        neighbours = (upload.neighbours or usual_neighbours(model)) if similar else None
        recipe = Recipe(upload.text_column or None, model, neighbours, weight_column=upload.weight_column)
        return Draft(settings, recipe=replace(recipe, partial_features=bool(upload.partial_features)))
    recipe = replace(
        base.recipe,
        encoder=model,
        text_column=None if upload.features and not model else upload.text_column or base.recipe.text_column,
        neighbours=base.recipe.neighbours and (upload.neighbours or base.recipe.neighbours),
        weight_column=upload.weight_column or base.recipe.weight_column,
        partial_features=upload.partial_features or base.recipe.partial_features,
    )
    still_true = {name: base.read_as[name] for name in ["features"] if name in base.read_as}
    return Draft(settings, base.graph, recipe, base.recipe, read_as=still_true)


def of_one_file(source: Source, overrides: Overrides, settings: Settings) -> Upload:
    """A batch's file is a graph. With `text_column` it may be a table of texts, as no edge list has any."""
    upload = Upload(source, **overrides)
    if not upload.text_column or upload.two_mode or upload.weight_column:
        return upload
    with opened(source, settings, upload.encoding) as content:
        kind = detect(content, upload.format)
    with suppress(BadInput):
        if kind in READERS and (kind != "json" or _read_file(source, upload, settings).data):
            return upload
    return replace(upload, file=None, nodes=source)


def _read_file(source: Source, upload: Upload, settings: Settings) -> Parsed:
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
            parsed = read_adjacency_list(content, upload.weight_column, upload.delimiter)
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
    if count := np.count_nonzero(lacking):
        note = f"{name} has no row for {count:,} of the graph's nodes, such as "
        note += quoted(draft.ids.filter(lacking)[:3].to_pylist())
        if len(extra := listed[listed > max(linked.max(), draft.old - 1)]):
            note += f", and adds {len(extra):,} without edges, such as "
            note += quoted(draft.ids.take(extra[:3]).to_pylist())
        note += ". Ids must match exactly, and `id_column` picks their column."
        draft.warnings.append(note + index_advice(draft.read_as["nodes"]))
