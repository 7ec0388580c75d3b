"""The votes in an upload's `label_column`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest.formats.nodes.downloads import label_cells
from labelcover.ingest.formats.parsed import LabelCells
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.votes.answers import Answers, Row
from labelcover.ingest.formats.votes.rows import read_rows
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Labelling, Recipe, labelling_of
from labelcover.ingest.sameness import comparable
from labelcover.labels.classes import ClassList
from labelcover.messages import Message


@dataclass(frozen=True)
class Sheet:
    """The cells that are to become votes, once the graph's class list is at hand."""

    file: str
    rows: list[Row]
    labelling: Labelling
    is_signed: bool
    """Whether this request names their annotator. Only then may they replace that person's votes."""
    predictions: int
    is_download: bool
    """Whether they are our own download's, which repeats what people have said already."""
    version: int | None = None
    """The earliest version of the graph that they may be about, unless they came with their texts."""

    def votes(self, classes: ClassList, in_use: Collection[str] = ()) -> Submission:
        how = self.labelling
        marks = [mark.strip() for mark in how["no_label"].split(",")]
        answers = Answers(self.file, how["verbatim"], marks, classes, in_use)
        submission = read_rows(answers.votes(self.rows), how["annotator"], classes.multi_label, how["source"])
        submission.votes = [
            vote._replace(unsigned=not self.is_signed, version=self.version) for vote in submission.votes
        ]
        submission.warnings += answers.warnings
        if self.predictions:
            submission.warnings.append(
                Message("predicted_cells_left_out", file=self.file, count=self.predictions)
            )
        submission.is_file = True
        return submission


def of_upload(
    found: LabelCells,
    ids: pa.Array,
    options: ReadOptions,
    earlier: tuple[Graph, Recipe] | None,
    outdated: Sequence[str],
) -> Sheet:
    """Take the filled cells, which are about the nodes `ids`, but for those that say nothing new.

    A cell that the graph has already was a vote before, and may have been corrected or retracted since.
    It counts again only under an annotator's name, and never for a text that has changed beside it.
    """
    remembered = earlier[1].labelling if earlier and found.column else None
    labelling = labelling_of(options, found.column or "label", remembered)
    is_new = pc.not_equal(found.cells, "").to_numpy()
    names = {key(name): name for name in earlier[0].data_columns} if earlier else {}
    if earlier and earlier[0].data is not None and (name := names.get(key(found.column or ""))):
        nodes = pc.index_in(ids, earlier[0].ids)
        stored = comparable(earlier[0].data[name].take(nodes))
        is_stored = pc.equal(stored, comparable(found.cells)).to_numpy()
        if options.annotator or labelling != remembered:
            is_stored = is_stored & np.asarray(pc.is_in(ids, pa.array(outdated, ids.type)))
        is_new = is_new & ~is_stored
    rows = np.flatnonzero(is_new)
    cells = zip(rows.tolist(), ids.take(rows).to_pylist(), found.cells.take(rows).to_pylist(), strict=True)
    votes: list[Row] = [
        (found.place(row) if found.place else f"{found.file}, node {id!r}", {"node": id, "label": label})
        for row, id, label in cells
    ]
    return Sheet(
        found.file, votes, labelling, bool(options.annotator), found.predictions, is_download=not found.column
    )


def of_stored(graph: Graph, recipe: Recipe, options: ReadOptions) -> Sheet:
    """Take a column that the graph has already. Its cells may be older than a text that was replaced."""
    assert graph.data is not None and recipe.labelling
    name = recipe.labelling["column"]
    columns = dict(zip(graph.data_columns, graph.data.columns, strict=True))
    found = label_cells(columns, name, f"The column {name!r}")
    assert found
    sheet = of_upload(found, graph.ids, options, None, [])
    return replace(sheet, labelling=recipe.labelling, version=1)
