"""recommend: the service's main job, with no server."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelcover.cli import output
from labelcover.ingest.formats.source import Source
from labelcover.ingest.options import options_of
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings
from labelcover.selection.registry import DEFAULT_STRATEGY, STRATEGIES
from labelcover.selection.request import ENGINES, NODE_LISTS, WEIGHING, Request

if TYPE_CHECKING:
    from labelcover.graph.core import Graph
    from labelcover.ingest.draft import Reading
    from labelcover.labels.state import LabelState

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_REQUEST = ("k", "g", "r", "strategy", "seed", "engine", "optimize", "time_limit", "wanted", *WEIGHING)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add a flag for each option of reading."""
    options = options_of("table", "file", "shape", "nodes")
    flags = {name: _flag(name) for name in ["nodes", "features", *(one.name for one in options)]}
    for name, kind, description in reversed(options):
        for other, flag in (flags | {"file": "FILE"}).items():
            description = description.replace(f"`{other}`", flag)
        opposite = "/--one-mode" if name == "two_mode" else "/" + _flag(f"no_{name}") if kind is bool else ""
        kind = kind if kind in (bool, int) else str
        command = click.option(flags[name] + opposite, type=kind, default=None, help=f"{description}.")(
            command
        )
    return command


@click.command()
@click.argument("file", type=_FILE, required=False)
@click.option("-k", type=int, help="How many nodes to pick.")
@click.option("-g", type=float, help="The fraction to cover, such as 0.9.")
@click.option("--budget", type=float, help="The most to spend, by --cost-column.")
@click.option("--cost-column", help="The column of the node table with each node's cost.")
@click.option("--importance-column", help="The column of the node table with what each target counts for.")
@click.option("-r", type=int, default=2, show_default=True, help="The radius in hops.")
@click.option(
    "--strategy", default=DEFAULT_STRATEGY, show_default=True, help=f"One of {', '.join(STRATEGIES)}."
)
@click.option("--class", "wanted", help="The class to find, with --strategy find.")
@click.option("--labelled", type=_FILE, help="A list of nodes that are already labelled, or a file of votes.")
@click.option("--multi-label", is_flag=True, help="A vote in --labelled may have several classes.")
@click.option("--exclude", type=_FILE, help="A table or list of nodes never to pick.")
@click.option("--candidates", type=_FILE, help="A table or list of the only nodes to pick from.")
@click.option("--targets", type=_FILE, help="A table or list of the only nodes that need covering.")
@click.option("--seed", type=int, help="Breaks ties and drives sampling.")
@click.option("--engine", help=f"One of {', '.join(ENGINES)}. By default, auto.")
@click.option("--optimize", is_flag=True, help="Improve on greedy, and try to prove the optimum.")
@click.option("--time-limit", type=float, help="Seconds that --optimize may take (default 10).")
@click.option("--nodes", type=_FILE, help="A node table. Without FILE, similar rows are linked.")
@click.option("--features", type=_FILE, help="Features. Without FILE, they make a nearest-neighbour graph.")
@click.option("--classes", help="Class names between commas, for --encoder to start from.")
@_read_options
@click.option(
    "-o",
    "--output",
    "style",
    type=click.Choice(["table", "csv", "json"]),
    help="By default a table on a terminal, and CSV in a pipe.",
)
@click.option(
    "--curve",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save coverage against k as an SVG picture.",
)
def recommend(style: str | None, curve: Path | None, multi_label: bool, **options: Any) -> None:
    """Print the nodes of FILE, a graph or a table, to label. Give -k, -g or --budget."""
    from labelcover.ingest.formats.nodes.nodelists import read_ids
    from labelcover.ingest.texts import with_names
    from labelcover.ingest.upload import Upload, of_one_file, read_graph
    from labelcover.labels.classes import Class
    from labelcover.labels.state import LabelState
    from labelcover.selection.result import weighted_columns
    from labelcover.selection.select import select

    given: dict[str, Any] = {
        name: Source(value, value.name) if isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None
    }
    if not given.keys() & {"file", "nodes", "features"}:
        raise click.UsageError("Give a graph FILE, or a table as --nodes, or --features.")
    if curve and curve.suffix.lower() != ".svg":
        raise BadInput("curve_not_svg", name=curve.stem)
    asked = {name: given.pop(name) for name in _REQUEST if name in given}
    request = Request(**asked).checked()  # Before a large file is read.
    lists = {name: given.pop(name) for name in NODE_LISTS if name in given}
    names = [name.strip() for name in given.pop("classes", "").split(",") if name.strip()]
    if "feature_columns" in given:
        given["feature_columns"] = [given["feature_columns"]]
    settings, encoding = Settings.from_env(), given.get("encoding")

    with output.Status() as status:
        status.begin("Reading")
        upload = Upload(**given)
        if upload.file and len(upload.files) == 1:
            upload = of_one_file(upload.file, upload, settings)
        reading = read_graph(upload, settings, progress=status.progress)
        votes = lists.get("labelled")
        labels = _votes(votes, reading, settings, encoding, multi_label) if votes else None
        if multi_label and not labels:
            raise BadInput("multi_label_without_votes")
        if labels:
            del lists["labelled"]
        ids: dict[str, Any] = {name: read_ids(source, settings, encoding) for name, source in lists.items()}
        status.begin("Picking")
        listed = [Class(name=name, description="") for name in names]
        labels = with_names(
            labels or LabelState(), reading.graph, reading.recipe, listed, request.wanted, settings
        )
        result = select(reading.graph, replace(request, **ids), labels, progress=status.progress)
        if curve:
            status.begin("Drawing the curve")
            _save_curve(curve, reading.graph, request, max(2 * len(result.ids), 10))

    result = replace(result, read_as=reading.read_as, warnings=reading.warnings + result.warnings)
    asked = {"class" if name == "wanted" else name: value for name, value in asked.items()}
    style = style or ("table" if sys.stdout.isatty() else "csv")
    output.show({**asked, **result.shown()}, style, weighted_columns(request))


def _votes(
    source: Source, reading: "Reading", settings: Settings, encoding: str | None, multi_label: bool
) -> "LabelState | None":
    """A file of votes counts as in the service, and adds its warnings. None for a plain list of nodes."""
    from labelcover.ingest.formats.nodes.nodelists import holds_votes
    from labelcover.ingest.formats.votes.files import read_file
    from labelcover.labels.classes import ClassList
    from labelcover.labels.state import LabelState

    if not holds_votes(source, settings, encoding, multi_label):
        return None
    graph = reading.graph
    submission = read_file(
        source, settings, graph, encoding=encoding, classes=ClassList(multi_label=multi_label)
    )
    reading.warnings.extend(submission.warnings)
    submission.refuse_bad_rows(Message("mend_rows"))
    graph.positions([v.node for v in submission.votes if v.status in ("labelled", "unlabelable")], "labelled")
    return LabelState.of_votes(graph, submission.votes, multi_label)


def _save_curve(path: Path, graph: "Graph", request: Request, most: int) -> None:
    from labelcover.reports import plots
    from labelcover.selection import score

    columns = {name: column for name, column in request.weighing.items() if name != "budget"}
    curves = {r: score.curve(graph, r, most, **columns) for r in sorted({1, 2, 3, request.r})}
    shares = {r: curve.weighted_coverage or curve.coverage for r, curve in curves.items()}
    spent = {r: curve.spent for r, curve in curves.items() if curve.spent}
    try:
        path.write_text(plots.of_curves(shares, spent), encoding="utf-8")
    except OSError as error:
        raise BadInput("cannot_write_file", path=path, reason=error.strerror) from None
