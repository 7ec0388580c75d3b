"""train and predict: a model in a file, with no server."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelcover.cli import output, reading
from labelcover.cli.reading import FILE
from labelcover.ingest.formats.source import Source
from labelcover.ingest.options import ReadOptions
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

if TYPE_CHECKING:
    from labelcover.library.training import Predictions
    from labelcover.project.runs.bundle import Bundle

ROWS_AT_ONCE = 10_000


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--labelled", type=FILE, help="A file of votes.")
@click.option("--label-column", help="The column of the node table that has labels.")
@click.option("--multi-label", is_flag=True, help="A label may have several classes.")
@click.option("--model", default=DEFAULT_MODEL, show_default=True, help=f"One of {', '.join(MODELS)}.")
@click.option("--seed", type=int, default=0, help="The same seed gives the same model on the CPU.")
@click.option("--device", default="auto", help="cpu or cuda. By default a GPU, where there is one.")
@reading.read_options
@click.option(
    "--save", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The zip file to write."
)
def train(save: Path, multi_label: bool, model: str, seed: int, device: str, **options: Any) -> None:
    """Train on the labels of FILE, a graph or a table, and save the model for `predict`."""
    from labelcover.ingest.texts import with_names
    from labelcover.labels.classes import ClassList
    from labelcover.learning.config import resolve
    from labelcover.library.reading import Given
    from labelcover.library.training import fitted

    given, config, settings = (
        reading.given_in(options),
        resolve(model=model, seed=seed, device=device),
        Settings.from_env(),
    )
    if not given.keys() & {"labelled", "label_column", "classes"}:
        raise click.UsageError("Give the labels as --labelled or as --label-column.")
    if not save.parent.is_dir():  # Before the work, which may be long.
        raise BadInput("cannot_write_file", path=save, reason="its folder does not exist")
    source = given.pop("labelled", None)
    with output.Status() as status:
        status.begin("Reading")
        read, listed = reading.read(given, settings, status.progress)
        votes = [read.sheet.votes(ClassList(multi_label=multi_label))] if read.sheet else []
        votes += [reading.votes(source, read, settings, given.get("encoding"), multi_label)] if source else []
        labels = reading.labels(votes, read, multi_label)
        labels = with_names(labels, read.graph, read.recipe, listed, None, settings)
        status.begin("Training")
        ids = read.graph.names(read.graph.upload_order)
        try:
            made = fitted(Given(read.graph, {id: id for id in ids}, None, read.recipe), labels, {}, config)
            made.save(save)
        except ImportError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            raise BadInput("cannot_write_file", path=save, reason=error.strerror) from None
    output.warn(read.warnings)
    click.echo(f"Saved {save}: {len(made.predictions.classes):,} classes, from {len(labels.nodes):,} labels.")


@click.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE, required=False)
@click.option("--features", type=FILE, help="The new items' features, where the model was given some.")
@click.option("--sheet", help="The workbook's sheet.")
@click.option("--delimiter", help="The character between cells, where the guess is wrong.")
@click.option("--encoding", help="That of the text, where the guess is wrong.")
def predict(model: Path, table: Path | None, features: Path | None, **options: Any) -> None:
    """Print as CSV what MODEL predicts for the rows of TABLE or, without any, for its own nodes.

    MODEL is a file of `train`, or a run's bundle. TABLE has the columns that it learnt from.
    """
    from labelcover.ingest.formats.tables.export import write_csv
    from labelcover.labels import sets
    from labelcover.library.training import load
    from labelcover.project.runs import bundle

    if table or features:
        rows_file, features_file = (Source(file, file.name) if file else None for file in (table, features))
        found = _of_files(
            bundle.read(model, Settings.from_env()), rows_file, features_file, ReadOptions(**options)
        )
    else:
        found = load(model).predictions
    cells = (
        sets.cell(sets.join(map(str, one)), True) if isinstance(one, list) else one for one in found.labels
    )
    rows = zip(found.nodes, cells, found.confidence.tolist(), found.probabilities, strict=True)
    columns = ["node", "label", "confidence", *(f"p({name})" for name in found.classes)]
    chunks = write_csv(
        columns, ([*own, *row.astype(float).round(6).tolist()] for *own, row in rows), marked=False
    )
    sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)


def _of_files(
    model: "Bundle", table: Source | None, features: Source | None, options: ReadOptions
) -> "Predictions":
    import numpy as np

    from labelcover.ingest.new_items import read_items
    from labelcover.library.training import predictions_of

    settings = Settings.from_env()
    items = read_items(model.graph, model.recipe, table, features, options, settings)
    output.warn(items.warnings)
    parts = (items.part(slice(at, at + ROWS_AT_ONCE)) for at in range(0, len(items.ids), ROWS_AT_ONCE))
    rows = [model.predict(*part, [None] * part[0], settings) for part in parts]
    return predictions_of(model, items.ids.to_pylist(), np.concatenate(rows))
