"""Reading files of items that a model is to predict."""

from typing import NamedTuple

import pyarrow as pa

from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.ids import NO_IDS, counted
from labelcover.ingest.formats.nodes.features import read_features
from labelcover.ingest.formats.nodes.nodetable import load_keyed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import check
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


class NewItems(NamedTuple):
    ids: pa.Array
    """From the column that the graph's own came from, or else the rows' numbers from 0."""
    texts: pa.Array | None
    features: Features | None
    data: dict[str, pa.Array] | None
    warnings: list[Message]

    def part(self, rows: slice) -> tuple[int, list[str] | None, Features | None, dict[str, pa.Array] | None]:
        """Give the count, the texts, the features and the columns of some."""
        return (
            len(self.ids[rows]),
            None if self.texts is None else self.texts[rows].to_pylist(),
            None if self.features is None else self.features[rows],
            self.data and {name: cells[rows] for name, cells in self.data.items()},
        )


def read_items(
    graph: Graph,
    recipe: Recipe,
    table: Source | None,
    features: Source | None,
    options: ReadOptions,
    settings: Settings,
) -> NewItems:
    """The table must have each column that was learnt from, and may have others. Features follow its rows."""
    items = _of_table(recipe, table, options, settings) if table else NewItems(NO_IDS, None, None, None, [])
    if features:
        with opened(features, settings, options.encoding) as content:
            rows = read_features(content, ReadOptions() if table else options, recipe, NO_IDS, 0)
        count = rows.matrix.shape[0]
        ids = items.ids if table else counted(0, count) if rows.ids is None else rows.ids
        if len(ids) != count or not (rows.ids is None or rows.numbered or rows.ids.equals(ids)):
            raise BadInput("features_of_other_rows", file=features.name, count=len(ids))
        items = items._replace(ids=ids, features=rows.matrix)
    width = None if items.features is None else items.features.shape[1]
    check(graph, recipe, items.texts is not None, bool(items.data), width, has_neighbours=False)
    return items


def _of_table(recipe: Recipe, source: Source, options: ReadOptions, settings: Settings) -> NewItems:
    learnt = [*dict.fromkeys([*recipe.text_columns, *recipe.feature_columns])]
    with opened(source, settings, options.encoding) as content:
        table = load_keyed(content, options, recipe, NO_IDS)
    place = {spelled(table.label(at)): at for spelled in (key, str) for at in range(len(table.columns))}
    found = {name: place.get(name, place.get(key(name))) for name in [*learnt, recipe.id_column or "id"]}
    if missing := [name for name in learnt if found[name] is None]:
        raise BadInput("learnt_columns_missing", file=source.name, names=missing, columns=table.labels)
    cells = {
        name: pa.chunked_array(table.typed(at)).combine_chunks()
        for name, at in found.items()
        if at is not None
    }
    named = cells.get(recipe.id_column or "id")
    ids = counted(0, len(table)) if named is None else as_texts(named).fill_null("")
    is_one_text = recipe.text_column and not recipe.feature_columns
    texts = as_texts(cells[str(recipe.text_column)]).fill_null("") if is_one_text else None
    return NewItems(ids, texts, None, {name: cells[name] for name in learnt}, table.warnings)
