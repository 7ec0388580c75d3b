"""The commands that take a backup and restore one."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labelcover.cli.service import existing_store, require_unix
from labelcover.runtime.settings import Settings

if TYPE_CHECKING:
    from labelcover.project.upkeep.backup_file import Manifest

_file = click.argument("file", type=click.Path(path_type=Path))


@click.command()
@_file
def backup(file: Path) -> None:
    """Write the database and every stored file to a new FILE, as of one moment. The service may be in use."""
    _prepare()
    from labelcover.project.upkeep.backup import back_up

    click.echo(f"Backed up {_contents(back_up(existing_store(), file))}, to {file}.")


@click.command()
@_file
def restore(file: Path) -> None:
    """Restore the backup in FILE into an empty database and blob store, of either kind."""
    _prepare()
    from labelcover.project.upkeep.restore import restore

    click.echo(f"Restored {_contents(restore(Settings.from_env(), file))}.")


def _prepare() -> None:
    require_unix()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It then tidies up, as on Ctrl-C.


def _contents(manifest: "Manifest") -> str:
    counts = {"graphs": manifest["tables"]["graphs"], "votes": manifest["tables"]["votes"]}
    counts["files"] = len(manifest["blobs"])
    said = (f"{count:,} {name.removesuffix('s') if count == 1 else name}" for name, count in counts.items())
    return "{}, {} and {}, as of {}".format(*said, manifest["taken_at"])
