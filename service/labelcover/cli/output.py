"""What the command line shows: a table for people, CSV or JSON for pipes, and progress meanwhile."""

import json
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any

import click

from labelcover.messages import code_of


def show(answer: dict[str, Any], style: str, weighted: list[str]) -> None:
    """`weighted` names the columns that each pick has beyond the usual ones."""
    from labelcover.ingest.formats.tables.export import write_csv
    from labelcover.ingest.formats.votes.headings import PICK_COLUMNS

    if style == "json":
        click.echo(
            json.dumps(answer | {"warning_codes": list(map(code_of, answer["warnings"]))}, default=list)
        )
        return
    rows = [[rank, *pick.values()] for rank, pick in enumerate(answer["nodes"], 1)]
    extra = ["reason"] if rows and len(rows[0]) > len(PICK_COLUMNS) and not weighted else weighted
    if style == "csv":
        chunks = write_csv([*PICK_COLUMNS, *extra], rows, marked=False)  # Programs read a pipe, not Excel.
        sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
    else:
        _table(rows, answer["total"], weighted)
        click.echo(f"\n{_summary(answer)}")
    warn(answer["warnings"])


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


def _table(rows: list[list[Any]], total: int, weighted: list[str]) -> None:
    cells = [["rank", "id", "gain", "covered", "coverage", *weighted]]
    for rank, id, gain, covered, *more in rows:
        amounts = more[: len(weighted)]
        text = id if id.isprintable() else ascii(id)  # An id must not be able to steer the terminal.
        counts = [f"{gain:,}", f"{covered:,}", f"{covered / total:.1%}"]
        cells.append([str(rank), text, *counts, *(f"{amount:,.10g}" for amount in amounts)])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row, reason in zip(cells, [[], *(row[4 + len(weighted) :] for row in rows)], strict=True):
        aligned = zip(row, "><>>>" + ">" * len(weighted), widths, strict=True)
        click.echo("  ".join([*(f"{cell:{side}{width}}" for cell, side, width in aligned), *reason]))


def _summary(answer: dict[str, Any]) -> str:
    covered = "Covers {covered:,} of {total:,} ({coverage:.1%}) at r = {r}.".format(**answer)
    if "weighted_total" in answer:
        covered += " By importance, that is {weighted_coverage:.1%}.".format(**answer)
    if "spent" in answer:
        covered += " It costs {spent:,.10g}.".format(**answer)
    if answer["optimal"]:
        return f"{covered} That is proved optimal."
    bound = f"{answer.get('weighted_bound', answer['bound']):,.10g}"
    if "g" in answer:
        return (
            f"{covered} No set {'that costs less' if 'spent' in answer else 'of fewer'} than {bound} will do."
        )
    within = "within the budget" if "budget" in answer else "of this size"
    return (
        f"{covered} No set {within} covers more {'importance ' * ('weighted_total' in answer)}than {bound}."
    )


class Status:
    """One line of progress on a terminal's standard error, for work that takes over half a second."""

    def __init__(self) -> None:
        self._step, self._share = "", 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def begin(self, step: str) -> None:
        self._step, self._share = step, 0.0

    def progress(self, share: float) -> None:
        self._share = share

    def __enter__(self) -> "Status":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def _draw(self) -> None:
        if not sys.stderr.isatty():
            return
        started = time.monotonic()
        while not self._done.wait(0.5):
            bar = f" [{'#' * int(20 * self._share):<20}] {self._share:.0%}" if self._share else "..."
            click.echo(f"\r\033[K{self._step}{bar} {time.monotonic() - started:.0f} s", err=True, nl=False)
        click.echo("\r\033[K", err=True, nl=False)
