"""The flags and the files that say what graph a command works on."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelcover.ingest.formats.source import Source
from labelcover.ingest.options import options_of
from labelcover.messages import Message
from labelcover.runtime.progress import Progress
from labelcover.runtime.settings import Settings

if TYPE_CHECKING:
    from labelcover.ingest.draft import Reading
    from labelcover.ingest.formats.votes.submission import Submission
    from labelcover.labels.classes import Class
    from labelcover.labels.state import LabelState

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_options(command: Callable[..., None]) -> Callable[..., None]:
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
    for name, value, about in (
        ("--classes", str, "Class names between commas, for --encoder to start from."),
        ("--features", FILE, "Features. Without FILE, they make a nearest-neighbour graph."),
        ("--nodes", FILE, "A node table. Without FILE, similar rows are linked."),
    ):
        command = click.option(name, type=value, help=about)(command)
    return command


def given_in(options: dict[str, Any]) -> dict[str, Any]:
    """Give the options that are set, with a `Source` for each file."""
    given = {
        name: Source(value, value.name) if isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None
    }
    if not given.keys() & {"file", "nodes", "features"}:
        raise click.UsageError("Give a graph FILE, or a table as --nodes, or --features.")
    return given


def read(given: dict[str, Any], settings: Settings, progress: Progress) -> tuple["Reading", list["Class"]]:
    """Read the graph, and the classes that are named. `given` has nothing but those."""
    from labelcover.ingest.given import Upload
    from labelcover.ingest.upload import of_one_file, read_graph

    names = [name.strip() for name in given.pop("classes", "").split(",") if name.strip()]
    if "feature_columns" in given:
        given["feature_columns"] = [given["feature_columns"]]
    upload = Upload(**given)
    if upload.file and len(upload.files) == 1:
        upload = of_one_file(upload.file, upload, settings)
    return read_graph(upload, settings, progress=progress), [
        {"name": name, "description": ""} for name in names
    ]


def votes(
    source: Source, reading: "Reading", settings: Settings, encoding: str | None, multi_label: bool
) -> "Submission":
    """Read a file of votes as the service does."""
    from labelcover.ingest.formats.votes.files import read_file
    from labelcover.labels.classes import ClassList

    return read_file(
        source, settings, reading.graph, encoding=encoding, classes=ClassList(multi_label=multi_label)
    )


def labels(submissions: list["Submission"], reading: "Reading", multi_label: bool) -> "LabelState":
    """Tally votes, and add their warnings to the reading's."""
    from labelcover.labels.state import LabelState

    for one in submissions:
        reading.warnings.extend(one.warnings)
        one.refuse_bad_rows(Message("mend_rows"))
    every = [vote for one in submissions for vote in one.votes]
    reading.graph.positions([v.node for v in every if v.status in ("labelled", "unlabelable")], "labelled")
    return LabelState.of_votes(reading.graph, every, multi_label)
