"""Votes as people send them: JSON rows, JSON Lines, tables, and Label Studio's exports."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa

from labelcover.graph.core import Graph
from labelcover.ingest.formats.content import Content, opened
from labelcover.ingest.formats.jsontext import read_json
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table, Wanted, load_table, of_json
from labelcover.ingest.formats.votes import downloads, identity, label_studio, tables
from labelcover.ingest.formats.votes.answers import Row
from labelcover.ingest.formats.votes.context import Context, Options
from labelcover.ingest.formats.votes.headings import COLUMNS, RESERVED, export_names
from labelcover.ingest.formats.votes.rows import FIELDS
from labelcover.ingest.formats.votes.submission import Submission, text_of
from labelcover.ingest.formats.votes.tags import Tags
from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import ClassList
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def read_file(
    file: Source,
    settings: Settings,
    graph: Graph,
    *,
    classes: ClassList | None = None,
    recipe: Recipe | None = None,
    in_use: Collection[str] = (),
    people: Collection[str] = (),
    replaced: Collection[str] = (),
    **given: Any,
) -> Submission:
    """Read a file of votes on `graph`. The other arguments are the fields of `Options`."""
    context = Context(graph, recipe or Recipe(), classes or ClassList(), in_use, people, replaced)
    options = Options(**given)
    named = options.id_column, options.label_column, options.annotator_column
    text = key(context.text_column or "text")
    known = RESERVED | {"name", *map(key, filter(None, (*named, context.recipe.id_column)))} - {"none"}

    def is_header(rows: list[list[str]]) -> bool:
        """Beyond an id and a label, columns can be told only by their headings or their numbers."""
        is_named = len({*rows[0]}) > 2 and not any(name and name.isdecimal() for name in named)
        return text in map(key, rows[0]) or (is_named and bool((graph.find(rows[0]) < 0).all()))

    with opened(file, settings, options.encoding) as content:
        if content.kind != "zip":  # Or a workbook's sheet of items would look like its sheet of labels.
            known |= {text}
        wanted = Wanted(known, options.header, options.delimiter, options.sheet, is_header=is_header)
        if content.kind == "npy":
            raise BadInput("array_as_votes", file=file.name)
        if content.kind == "text" and next(content.blocks()).lstrip()[:1] in ("[", "{"):
            return _of_json(content, wanted, context, options)
        return _of_table(load_table(content, wanted), context, options)


def _of_json(content: Content, wanted: Wanted, context: Context, options: Options) -> Submission:
    document, lines = read_json(content)
    listed, annotator = _request_rows(content.name, document)
    options = replace(options, annotator=annotator or options.annotator)
    if listed is not None:
        document, lines = listed, []
    elif isinstance(document, dict) and document.keys() == {"items", "next"}:
        document = document["items"]
    items = document if isinstance(document, list) else [document]
    unit, numbers = ("line", lines) if lines else ("item", range(1, len(items) + 1))
    rows = [(f"{content.name}, {unit} {at}", row) for at, row in zip(numbers, items, strict=True)]
    records = [row for row in items if isinstance(row, dict)]
    downloads.refuse_others(content.name, records[0] if records else ())
    if records and "annotations" in records[0]:
        return _of_label_studio(rows, context, options, is_flat=False)
    if any("annotation_id" in row and row.keys() & {"node_id", "lead_time"} for row in records):
        return _of_label_studio(rows, context, options, is_flat=True)
    if (votes := downloads.listed_votes(rows)) is not None:
        submission = tables.of_rows(content.name, votes, context, options)
        submission.is_our_export = True
        return submission

    fields = {*COLUMNS, *(FIELDS if listed is not None else ["labels"] * context.classes.multi_label)}
    is_ours = records and all(row.keys() <= fields for row in records) and not _by_columns(document)
    if is_ours and not options.names_columns:
        submission = tables.of_rows(content.name, rows, context, options)
        tables.respell_annotators(submission, context)
        tables.gather_classes(submission)
        submission.hint = identity.id_hint(content.name, context, [v.node for v in submission.votes], {})
        return submission
    return _of_table(of_json(document, lines, content, wanted), context, options)


def _of_table(table: Table, context: Context, options: Options) -> Submission:
    table.columns = [_as_text(table, column, context) for column in range(len(table.columns))]
    if table.find(["annotation_id"]) is None or table.find(["lead_time"]) is None:
        return tables.read_table(table, context, options)
    names = [key(name) if key(name) in RESERVED | {"text"} else name for name in table.names]
    rows = list(tables.cells_of(table, dict(enumerate(names))))
    return _of_label_studio(rows, context, options, is_flat=True)


def _as_text(table: Table, column: int, context: Context) -> pa.ChunkedArray:
    """Our data set repeats the node data, which may have what no id or label can be, such as an image."""
    try:
        return table.text(column)
    except BadInput:
        if key(table.names[column]) not in context.shown:
            raise
        return pa.chunked_array([pa.repeat("", len(table))])


def _of_label_studio(rows: list[Row], context: Context, options: Options, is_flat: bool) -> Submission:
    if options.source != "person":
        raise BadInput("annotations_as_guesses")
    classes = context.classes
    tags = Tags(lambda: {*classes.names, *classes.aliases, *context.in_use}, options.label_column)
    if is_flat:
        shown: Collection[str] = export_names(context.graph.data_columns).values()
        submission = label_studio.read_flat(rows, tags, shown, classes.multi_label)
    else:
        submission = label_studio.read_tasks(rows, tags, classes.multi_label)
    data = {place: row if is_flat else row.get("data") for place, row in rows if isinstance(row, dict)}
    identity.check_tasks(context, submission, data)
    return submission


def _by_columns(document: Any) -> bool:
    """As pandas writes a table, with one object for each column."""
    return isinstance(document, dict) and all(isinstance(cells, list | dict) for cells in document.values())


def _request_rows(name: str, document: Any) -> tuple[list[Any] | None, str | None]:
    """Give the rows of a saved request body, if it is one, and the annotator that it names."""
    rows = document.get("labels") if isinstance(document, dict) else None
    if not isinstance(rows, list) or document.keys() & {*COLUMNS["node"], "text"} - {"name"}:
        return None, None
    if others := sorted(document.keys() - {"labels", "annotator"}):
        raise BadInput("keys_beside_labels", file=name, keys=others)
    named = document.get("annotator")
    return rows, None if named is None else text_of(named, "annotator")
