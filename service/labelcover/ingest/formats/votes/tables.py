"""The votes in a table, whatever its format."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from labelcover.ingest.formats.ids import from_savetxt
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes import crowd, downloads, identity, indicators
from labelcover.ingest.formats.votes.answers import TRUTH, Answers, Row
from labelcover.ingest.formats.votes.columns import Columns
from labelcover.ingest.formats.votes.context import Context, Options
from labelcover.ingest.formats.votes.headings import EXPORT_COLUMNS
from labelcover.ingest.formats.votes.rows import read_rows
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import sets, spelling
from labelcover.labels.votes import Vote
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput


def read_table(table: Table, context: Context, options: Options) -> Submission:
    downloads.refuse_others(table.name, table.names)
    kind = downloads.kind_of(table, options.label_column, context.shown)
    if kind == "predictions" and options.source != "model":
        raise BadInput("predictions_as_votes", file=table.name)
    if kind:
        downloads.tidy(table, kind)
    elif not (options.label_column or options.annotator_columns):
        indicators.gather_columns(table, context, options)
    columns = Columns(table, context, options)
    is_guessed = columns.has("label") and not options.label_column and options.source != "model"
    if is_guessed and downloads.names_predictions(table.names[columns.of("label")]):
        raise BadInput("predictions_as_votes", file=table.name)
    rows = _rows(columns)
    if kind == "dataset":
        rows = downloads.of_dataset(rows, options.source)
    elif kind:
        rows = [(place, downloads.as_written(row)) for place, row in rows]
    submission = of_rows(table.name, rows, context, options)
    submission.warnings[:0] = table.warnings
    submission.is_our_export = {*columns.fields.values()} >= {*EXPORT_COLUMNS[:5]}
    submission.is_dataset = kind == "dataset" and options.source == "person"
    if not (kind or submission.is_our_export):
        _reject_unsigned(submission)
        respell_annotators(submission, context)
    _place(columns, submission)
    gather_classes(submission)
    if submission.is_dataset:
        submission.predicted = [vote for vote in submission.votes if vote.source == "model"]
        submission.votes = [vote for vote in submission.votes if vote.source == "person"]
    if table.guessed and not table.header and submission.votes:
        first = submission.votes[0]
        submission.votes[0] = first._replace(
            place=f"{first.place} (if that is a header, set `header` to true)"
        )
    return submission


def of_rows(name: str, rows: list[Row], context: Context, options: Options) -> Submission:
    """Read rows that have our own fields."""
    no_label = [mark.strip() for mark in options.no_label.split(",")]
    answers = Answers(name, options.verbatim, no_label, context.classes, context.in_use)
    votes = map(_without_vote_prefix, answers.votes(rows))
    submission = read_rows(votes, options.annotator, context.classes.multi_label, options.source)
    submission.warnings += answers.warnings if rows else [Message("no_vote_rows", file=name)]
    return submission


def _without_vote_prefix(row: Row) -> Row:
    """A file has `vote_final`, `vote_source` and so on, since users' own columns have the plain names."""
    place, cells = row
    if not isinstance(cells, dict):
        return row
    return place, {name.removeprefix("vote_"): cell for name, cell in cells.items()}


def gather_classes(submission: Submission) -> None:
    """Join the rows that each give a node one class from one annotator. Rows of lists stay apart."""
    if not submission.multi_label:
        return
    groups = defaultdict(list)
    for vote in submission.votes:
        groups[vote.key, vote.source, vote.holdout, vote.outdated].append(vote)
    joined: list[Vote] = []
    for group in groups.values():
        by_class = {vote.label or "": vote for vote in group}
        label = sets.join(by_class)
        if any(len(sets.split(name)) != 1 for name in by_class) or len(label.encode()) > sets.LONGEST_LABEL:
            joined += group
            continue
        chances = [vote.confidence for vote in by_class.values() if vote.confidence is not None]
        confidence = math.prod(chances) if len(chances) == len(by_class) else None
        joined.append(group[0]._replace(label=label, confidence=confidence))
    submission.votes = joined


def _reject_unsigned(submission: Submission) -> None:
    """Among rows that name their annotators, a blank is likelier a merged cell than someone else."""
    if not all(vote.unsigned for vote in submission.votes):
        for vote in submission.votes:
            if vote.unsigned:
                submission.reject(vote.place, Message("row_without_annotator"))
        submission.votes = [vote for vote in submission.votes if not vote.unsigned]


def respell_annotators(submission: Submission, context: Context) -> None:
    usual = spelling.respelled(Counter(vote.annotator for vote in submission.votes), context.people)
    if any(name != one for name, one in usual.items()):
        submission.votes = [vote._replace(annotator=usual[vote.annotator]) for vote in submission.votes]


def _place(columns: Columns, submission: Submission) -> None:
    """Find the votes' nodes by their texts, or check their ids."""
    table, context, shared = columns.table, columns.context, columns.shared
    if shared and columns.by_text:
        gather_classes(submission)
        identity.by_text(context.graph, shared, submission)
        return
    at = columns.of("node")
    ids = table.columns[at].to_pylist()
    if shared:
        cells = table.columns[shared.at].to_pylist()
        identity.check_texts(context, shared, submission, dict(zip(_places(table), cells, strict=True)))
    others = {
        table.label(at): columns.sample(at) for at in range(len(table.names)) if at not in columns.fields
    }
    voted = [vote.node for vote in submission.votes]
    submission.hint = identity.id_hint(table.name, context, voted, others)
    vouched = ("node", "node_id", key(context.recipe.id_column or "node"))
    is_doubtful = not (columns.options.id_column or key(table.names[at]) in vouched)
    if shared and shared.is_text:
        if voted and not (submission.hint or context.has_nodes(voted)):
            submission.hint = Message("ids_unknown_beside_texts", file=table.name)
    elif is_doubtful and identity.are_row_numbers(context, ids):
        column = table.names[at] or at + 1
        submission.hint = Message("ids_like_row_numbers", file=table.name, count=len(ids), column=column)
        # People know the ids that they gave, but not that we number their rows from 0.
        if context.recipe.numbered or not context.has_nodes(ids):
            raise BadInput(submission.hint)


def _places(table: Table) -> Iterator[str]:
    return map(table.place, range(len(table)))


def cells_of(table: Table, names: dict[int, str]) -> Iterator[Row]:
    """Give each row's place, and its cells in these columns under these names."""
    cells = zip(*(table.columns[at].to_pylist() for at in names), strict=True)
    for place, row in zip(_places(table), cells, strict=True):
        yield place, dict(zip(names.values(), row, strict=True))


def _rows(columns: Columns) -> list[Row]:
    table, fields = columns.table, dict(columns.fields)
    for at in fields:
        cells = table.columns[at].combine_chunks().dictionary_encode()
        table.columns[at] = pa.chunked_array([from_savetxt(cells.dictionary).take(cells.indices)])
    if columns.by_text and columns.shared:
        fields[columns.shared.at] = "node"
    rows = [(place, _typed(cells)) for place, cells in cells_of(table, fields)]
    if columns.by_text:
        blank = Message("row_without_text")
        rows = [(place, blank if "label" in row and "node" not in row else row) for place, row in rows]
    if not columns.people:
        return rows
    people = {crowd.name_in(table.label(at)): table.columns[at].to_pylist() for at in columns.people}
    return [
        (place, row | {"annotator": name, "label": cells[at]})
        for at, (place, row) in enumerate(rows)
        for name, cells in people.items()
        if cells[at]
    ]


def _typed(cells: dict[str, str]) -> Any:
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
