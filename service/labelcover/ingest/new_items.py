"""Reading files of items that a model is to predict."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph
from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.ids import NO_IDS, counted
from labelcover.ingest.formats.nodes import downloads
from labelcover.ingest.formats.nodes.features import read_features
from labelcover.ingest.formats.nodes.nodetable import load_keyed, numbers_rows, wanted_of
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.parts import table_parts
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import check, learnt_columns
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

    @classmethod
    def of(
        cls, recipe: Recipe, ids: pa.Array, cells: dict[str, pa.Array], warnings: list[Message]
    ) -> "NewItems":
        is_one_text = recipe.text_column and not recipe.feature_columns
        texts = as_texts(cells[str(recipe.text_column)]).fill_null("") if is_one_text else None
        return cls(ids, texts, None, cells, warnings)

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
    items = NewItems(NO_IDS, None, None, None, [])
    if table:
        with opened(table, settings, options.encoding) as content:
            items = _of_table(recipe, load_keyed(content, options, recipe, NO_IDS), options)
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


def item_parts(
    recipe: Recipe, source: Source, options: ReadOptions, settings: Settings
) -> Iterator[NewItems]:
    """Read a table of any length, a part at a time."""
    count = 0
    with opened(source, settings, options.encoding) as content:
        for table in filter(len, table_parts(content, wanted_of(options, recipe, NO_IDS))):
            downloads.flatten(table)
            yield _of_table(recipe, table, options, count)
            count += len(table)
    if not count:
        raise BadInput("node_table_without_rows", file=source.name)


def _of_table(recipe: Recipe, table: Table, options: ReadOptions, first: int = 0) -> NewItems:
    found = learnt_columns(recipe, table.labels, table.name)
    cells = {name: pa.chunked_array(table.typed(at)).combine_chunks() for name, at in found.items()}
    if numbers_rows(table, options):
        named = None
    elif options.id_column:
        named = table.chosen(options.id_column, "id_column")
    else:
        named = table.find([recipe.id_column or "id", "id"])
    ids = (
        counted(first, len(table))
        if named is None
        else table.text(named).combine_chunks().cast(pa.large_string())
    )
    return NewItems.of(recipe, ids, cells, table.warnings)
