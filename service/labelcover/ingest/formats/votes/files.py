"""Votes as people send them: JSON rows, JSON Lines, tables, and Label Studio's exports."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from labelcover.graph.core import Graph
from labelcover.ingest.formats.content import Content, opened
from labelcover.ingest.formats.ids import from_savetxt
from labelcover.ingest.formats.jsontext import read_json
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table, Wanted, load_table, of_json
from labelcover.ingest.formats.votes import identity, indicators, label_studio
from labelcover.ingest.formats.votes.answers import TRUTH, Answers, Row
from labelcover.ingest.formats.votes.headings import (
    COLUMNS,
    EXPORT_COLUMNS,
    RESERVED,
    export_names,
    fields_of,
)
from labelcover.ingest.formats.votes.rows import read_rows
from labelcover.ingest.formats.votes.submission import Submission, text_of
from labelcover.labels.classes import ClassList
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def read_file(
    file: Source,
    settings: Settings,
    graph: Graph,
    *,
    annotator: str | None = None,
    source: str = "person",
    id_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    verbatim: bool = False,
    no_label: str = "",
    classes: ClassList | None = None,
) -> Submission:
    """Read a file of votes on `graph`. `no_label` lists, between commas, the labels that stand for none."""
    shown = export_names(graph.data_columns).values()  # Our exports repeat the node data.
    known = RESERVED | {"name", *map(key, filter(None, (id_column, label_column)))}
    classes = classes or ClassList()
    answers = Answers(file.name, verbatim, [mark.strip() for mark in no_label.split(",")], classes)
    with opened(file, settings, encoding) as content:
        if content.kind == "npy":
            raise BadInput("array_as_votes", file=file.name)
        if content.kind == "text" and next(content.blocks()).lstrip()[:1] in ("[", "{"):
            document, lines, named, is_body = _json(content)
            annotator = named or annotator
            items = document if isinstance(document, list) else [document]
            unit, numbers = ("line", lines) if lines else ("item", range(1, len(items) + 1))
            rows = [(f"{file.name}, {unit} {at}", row) for at, row in zip(numbers, items, strict=True)]
            records = [row for row in items if isinstance(row, dict)]
            if records and "annotations" in records[0]:
                data = [(place, row.get("data")) for place, row in rows if isinstance(row, dict)]
                return _of_tasks(
                    graph, source, label_studio.read_tasks(rows, label_column, classes.multi_label), data
                )
            if any("annotation_id" in row and row.keys() & {"node_id", "lead_time"} for row in records):
                return _of_tasks(
                    graph,
                    source,
                    label_studio.read_flat(rows, label_column, shown, classes.multi_label),
                    rows,
                )
            fields = (
                {"final", "source", "confidence", "outdated", "version", "labels"}
                if is_body
                else {"labels"}
                if classes.multi_label
                else set()
            )
            ours = records and all(row.keys() <= COLUMNS.keys() | fields for row in records)
            ours = ours and not _by_columns(document)
            if not items or (ours and not id_column and not label_column):
                return _of_rows(graph, rows, answers, annotator, source, {})
            table = of_json(document, lines, content, Wanted(known))
        else:
            table = load_table(content, Wanted(known, header, delimiter))
    table.columns = [table.text(column) for column in range(len(table.columns))]

    if table.find(["annotation_id"]) is not None and table.find(["lead_time"]) is not None:
        names = [key(name) if key(name) in RESERVED | {"text"} else name for name in table.names]
        rows = list(_rows(table, dict(enumerate(names))))
        return _of_tasks(
            graph, source, label_studio.read_flat(rows, label_column, shown, classes.multi_label), rows
        )
    if classes.multi_label and not label_column:
        indicators.gather_columns(table, shown, classes.names, id_column)
    return _of_table(
        graph, table, fields_of(table, shown, id_column, label_column), answers, annotator, source
    )


def _of_table(
    graph: Graph, table: Table, fields: dict[int, str], answers: Answers, annotator: str | None, source: str
) -> Submission:
    for at in fields:
        cells = table.columns[at].combine_chunks().dictionary_encode()
        table.columns[at] = pa.chunked_array([from_savetxt(cells.dictionary).take(cells.indices)])
    rows: list[Row] = [(place, _typed(cells)) for place, cells in _rows(table, fields)]
    others = {
        table.label(at): cells.to_pylist() for at, cells in enumerate(table.columns) if at not in fields
    }
    submission = _of_rows(graph, rows, answers, annotator, source, others)
    submission.warnings[:0] = table.warnings
    submission.is_our_export = {*fields.values()} >= {*EXPORT_COLUMNS[:5]}
    unsigned = [vote for vote in submission.votes if vote.unsigned]
    if 0 < len(unsigned) < len(submission.votes):
        submission.warnings.append(
            Message(
                "rows_without_annotator",
                count=len(unsigned),
                annotator=unsigned[0].annotator,
                first=unsigned[0].place,
            )
        )
    if table.guessed and not table.header and submission.votes:
        first = submission.votes[0]
        submission.votes[0] = first._replace(
            place=f"{first.place} (if that is a header, set `header` to true)"
        )
    return submission


def _of_rows(
    graph: Graph,
    rows: list[Row],
    answers: Answers,
    annotator: str | None,
    source: str,
    others: dict[str, list[str]],
) -> Submission:
    votes = map(_without_vote_prefix, answers.votes(rows))
    submission = read_rows(votes, annotator, answers.classes.multi_label, source)
    submission.warnings += answers.warnings if rows else [Message("no_vote_rows", file=answers.name)]
    identity.check(answers.name, graph, submission, others, [place for place, _ in rows])
    return submission


def _without_vote_prefix(row: Row) -> Row:
    """A file has `vote_final`, `vote_source` and so on, since users' own columns have the plain names."""
    place, cells = row
    if not isinstance(cells, dict):
        return row
    return place, {name.removeprefix("vote_"): cell for name, cell in cells.items()}


def _of_tasks(graph: Graph, source: str, submission: Submission, data: Collection[Row]) -> Submission:
    if source != "person":
        raise BadInput("annotations_as_guesses")
    identity.check_tasks(
        graph, submission, {at: row.get("text") for at, row in data if isinstance(row, dict)}
    )
    return submission


def _rows(table: Table, names: dict[int, str]) -> Iterator[Row]:
    cells = zip(*(table.columns[at].to_pylist() for at in names), strict=True)
    for at, row in enumerate(cells):
        yield table.place(at), dict(zip(names.values(), row, strict=True))


def _typed(cells: dict[str, str]) -> dict[str, Any]:
    row: dict[str, Any] = {field: cell for field, cell in cells.items() if cell}
    row |= {
        flag: TRUTH.get(row[flag].lower(), row[flag])
        for flag in ("holdout", "vote_final", "vote_outdated")
        if flag in row
    }
    row |= {field: key(row[field]) for field in ("status", "vote_source") if field in row}
    with suppress(KeyError, ValueError):  # Anything but a number stays as it is, to be refused.
        share, percent, _ = row["vote_confidence"].replace(",", ".").partition("%")
        row["vote_confidence"] = float(share) / (100 if percent else 1)
    with suppress(KeyError, ValueError):
        row["vote_version"] = int(row["vote_version"])
    for flag, withholds in (("approval", False), ("rejection", True)):
        if TRUTH.get(row.pop(flag, "").lower()) is withholds:
            row["verdict"] = "rejected"
    return row


def _by_columns(document: Any) -> bool:
    """As pandas writes a table, with one object for each column."""
    return isinstance(document, dict) and all(isinstance(cells, list | dict) for cells in document.values())


def _json(content: Content) -> tuple[Any, list[int], str | None, bool]:
    """What `read_json` gives, the annotator that a saved request body names, and whether it is one."""
    document, lines = read_json(content)
    rows = document.get("labels") if isinstance(document, dict) else None
    if not isinstance(rows, list) or document.keys() & set(COLUMNS["node"]) - {"name"}:
        return document, lines, None, False
    if others := sorted(document.keys() - {"labels", "annotator"}):
        raise BadInput("keys_beside_labels", file=content.name, keys=others)
    named = document.get("annotator")
    return rows, [], None if named is None else text_of(named, "annotator"), True
