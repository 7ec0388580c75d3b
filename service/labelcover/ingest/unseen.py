"""The traits of items that a graph does not have, made as those of its own nodes were."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from labelcover.features.cells import misfits
from labelcover.features.likeness import closest
from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph, Traits
from labelcover.ingest import texts, traits
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.recipe import Recipe
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def own_names(recipe: Recipe, names: Collection[str]) -> dict[str, str]:
    """Give the graph's spelling of some names of columns, and refuse those that its upload did not have."""
    own = {spelled(one["name"]): one["name"] for spelled in (key, str) for one in recipe.columns}
    if unknown := [name for name in names if name not in own and key(name) not in own]:
        raise BadInput("unknown_item_column", names=unknown, columns=[one["name"] for one in recipe.columns])
    return {name: own.get(name) or own[key(name)] for name in names}


def learnt_columns(
    recipe: Recipe, names: Sequence[str], table: str, given: Collection[str] = ()
) -> dict[str, int]:
    """Find each column that was learnt from among a table's `names`, but for those `given` beside it."""
    learnt = [name for name in (*recipe.text_columns, *recipe.feature_columns) if name not in given]
    place = {spelled(name): at for spelled in (key, str) for at, name in enumerate(names)}
    if missing := [name for name in learnt if name not in place and key(name) not in place]:
        raise BadInput("learnt_columns_missing", file=table, names=[*dict.fromkeys(missing)], columns=names)
    return {name: place[name if name in place else key(name)] for name in learnt}


def check(
    graph: Graph, recipe: Recipe, has_text: bool, has_data: bool, width: int | None, has_neighbours: bool
) -> None:
    """Refuse an item, with a row of features of this `width`, that is unlike the graph's nodes."""
    sent = traits.sent_features(graph, recipe)
    is_made = recipe.text_column or recipe.feature_columns
    may_lack = recipe.partial_features or (sent is None and not recipe.text_column)
    if not (has_text or (has_data and is_made) or width is not None) and may_lack:
        if not has_neighbours:
            raise BadInput("item_needs_data") if recipe.feature_columns else BadInput("item_is_empty")
        return
    if has_text and not recipe.text_columns:
        raise BadInput("item_needs_data") if recipe.feature_columns else BadInput("item_has_text")
    if recipe.text_column and not (has_text or (has_data and recipe.feature_columns)):
        if width is None or graph.extra_features is not None:
            raise BadInput("item_needs_text")
        sent = graph.features  # Its row was embedded as the graph's texts were.
    if sent is None and width is not None:
        raise BadInput("item_needs_data") if recipe.feature_columns else BadInput("item_has_features")
    if sent is not None and width != sent.shape[1]:
        raise BadInput("item_of_other_width", width=width or 0, graph_width=sent.shape[1])


def traits_of(
    graph: Graph,
    recipe: Recipe,
    count: int,
    written: Sequence[str] | None,
    features: Features | None,
    data: Mapping[str, pa.Array] | None,
    settings: Settings,
) -> Traits | None:
    """Make the traits of `count` items that pass `check` alike. None if they have only neighbours.

    `data` has the graph's own names, and a column that it lacks is blank.
    """
    names, sent = [*recipe.text_columns, *recipe.feature_columns], traits.sent_features(graph, recipe)
    if written is None and (data is None or not recipe.feature_columns) and sent is None:
        return None if features is None else Traits(features)
    if written is None and features is None and sent is not None:
        return None
    cells = {name: (data or {}).get(name, pa.nulls(count, pa.large_string())) for name in names}
    if written is not None:
        cells[recipe.text_columns[0]] = pa.array(written, pa.large_string())
    table = pa.table(cells)
    for one in recipe.encoding:
        name, kind = one["name"], one["type"]
        if not one["misfits"] and len(odd := misfits(table[name], kind, one["notation"])):  # As on upload.
            raise BadInput("item_cells_not_of_type", column=name, type=kind, cells=as_texts(odd).unique())
    text = words = None
    if recipe.text_columns:
        text, words = texts.of_new(graph, recipe, traits.texts_of(table, recipe), settings)
    made = traits.joined(recipe, text, features, table, sent)
    return made and made._replace(words=words)


def linked(
    graph: Graph, recipe: Recipe, made: Traits | None, given: Sequence[np.ndarray | None]
) -> list[np.ndarray | None]:
    """Link the items that name no neighbours as a table's own rows were: by distance, and not by angle."""
    found, rows, known = list(given), made and made.features, graph.features
    is_table = recipe.neighbours and recipe.feature_columns and not recipe.text_columns
    if is_table and isinstance(rows, np.ndarray) and isinstance(known, np.ndarray):
        lone = [at for at, nodes in enumerate(given) if nodes is None]
        for at, nodes in zip(lone, closest(known, rows[lone], recipe.neighbours or 0), strict=True):
            found[at] = nodes
    return found
