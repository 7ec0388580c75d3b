"""recommend: the service's main job, with no server."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelcover.cli import output, reading
from labelcover.cli.reading import FILE
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings
from labelcover.selection.registry import DEFAULT_STRATEGY, STRATEGIES
from labelcover.selection.request import ENGINES, NODE_LISTS, WEIGHING, Request

if TYPE_CHECKING:
    from labelcover.graph.core import Graph

_REQUEST = ("k", "g", "r", "strategy", "seed", "engine", "optimize", "time_limit", "wanted", *WEIGHING)


@click.command()
@click.argument("file", type=FILE, required=False)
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
@click.option("--labelled", type=FILE, help="A list of nodes that are already labelled, or a file of votes.")
@click.option("--multi-label", is_flag=True, help="A vote in --labelled may have several classes.")
@click.option("--exclude", type=FILE, help="A table or list of nodes never to pick.")
@click.option("--candidates", type=FILE, help="A table or list of the only nodes to pick from.")
@click.option("--targets", type=FILE, help="A table or list of the only nodes that need covering.")
@click.option("--seed", type=int, help="Breaks ties and drives sampling.")
@click.option("--engine", help=f"One of {', '.join(ENGINES)}. By default, auto.")
@click.option("--optimize", is_flag=True, help="Improve on greedy, and try to prove the optimum.")
@click.option("--time-limit", type=float, help="Seconds that --optimize may take (default 10).")
@reading.read_options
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
    from labelcover.ingest.formats.nodes.nodelists import holds_votes, read_ids
    from labelcover.ingest.texts import with_names
    from labelcover.labels.state import LabelState
    from labelcover.selection.result import weighted_columns
    from labelcover.selection.select import select

    given = reading.given_in(options)
    if curve and curve.suffix.lower() != ".svg":
        raise BadInput("curve_not_svg", name=curve.stem)
    asked = {name: given.pop(name) for name in _REQUEST if name in given}
    request = Request(**asked).checked()  # Before a large file is read.
    lists = {name: given.pop(name) for name in NODE_LISTS if name in given}
    settings, encoding = Settings.from_env(), given.get("encoding")

    with output.Status() as status:
        status.begin("Reading")
        read, listed = reading.read(given, settings, status.progress)
        labels = LabelState()
        if "labelled" in lists and holds_votes(lists["labelled"], settings, encoding, multi_label):
            votes = reading.votes(lists.pop("labelled"), read, settings, encoding, multi_label)
            labels = reading.labels([votes], read, multi_label)
        elif multi_label:
            raise BadInput("multi_label_without_votes")
        ids: dict[str, Any] = {name: read_ids(source, settings, encoding) for name, source in lists.items()}
        status.begin("Picking")
        labels = with_names(labels, read.graph, read.recipe, listed, request.wanted, settings)
        result = select(read.graph, replace(request, **ids), labels, progress=status.progress)
        if curve:
            status.begin("Drawing the curve")
            _save_curve(curve, read.graph, request, max(2 * len(result.ids), 10))

    result = replace(result, read_as=read.read_as, warnings=read.warnings + result.warnings)
    asked = {"class" if name == "wanted" else name: value for name, value in asked.items()}
    style = style or ("table" if sys.stdout.isatty() else "csv")
    output.show({**asked, **result.shown()}, style, weighted_columns(request))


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
