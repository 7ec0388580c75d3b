"""The commands that run and maintain the service: serve, worker, migrate and check."""

import ipaddress
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click import ClickException

from labelcover.runtime import logs, platforms, sharing
from labelcover.runtime.settings import Settings, unknown_variables, variable
from labelcover.runtime.supervisor import Program, supervise

if TYPE_CHECKING:
    from labelcover.runtime.storage.store import Store


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
)
@click.option("--allow-open", is_flag=True, help="Serve other machines without API keys.")
@click.option("--worker/--no-worker", "with_worker", default=True, help="Whether to run a worker too.")
def serve(host: str, port: int, allow_open: bool, with_worker: bool) -> None:
    """Migrate, then run gunicorn and one worker, and restart either if it dies."""
    require_unix()
    if allow_open:
        os.environ[variable("allow_open")] = "true"
    settings = Settings.from_env()
    listener = _listen(host, port, anywhere=bool(settings.workspaces()) or settings.allow_open)
    _migrate_in_subprocess()
    warm, signal_warm = os.pipe()
    descriptors = [listener.fileno(), signal_warm]
    programs = [Program("web server", ["-m", "labelcover.api", *map(str, descriptors)], descriptors)]
    programs += [Program("worker", ["-m", "labelcover.worker"])] * with_worker
    shown, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    click.echo(f"Starting on port {port}. The first start takes longest, since it compiles.")
    threading.Thread(target=_announce, args=[warm, f"http://{shown}:{port}"], daemon=True).start()
    logs.configure()
    with tempfile.TemporaryDirectory(prefix="labelcover-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        sharing.arrange(Path(folder))
        supervise(programs)


def _announce(warm: int, url: str) -> None:
    """Give the address only once a request to it would not have to wait."""
    os.read(warm, 1)
    click.echo(f"labelcover is at {url}\nIt is ready for requests.")


def require_unix() -> None:
    if sys.platform == "win32":
        raise ClickException(platforms.WINDOWS)


def existing_store() -> "Store":
    """Open the store that the settings name, without making a database where there is none."""
    from labelcover.runtime.storage.store import Store

    settings = Settings.from_env()
    if not settings.database_url and not Path(settings.data_dir, "labelcover.db").exists():
        raise ClickException(f"There is no database in {settings.data_dir}. Set LABELCOVER_DATA_DIR.")
    return Store(settings)


def _listen(host: str, port: int, anywhere: bool) -> socket.socket:
    """The supervisor holds the socket, so that callers wait, and are not refused, while gunicorn restarts."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if host == "localhost":
            family, address = socket.AF_INET, ("127.0.0.1", port)
        if not anywhere and not ipaddress.ip_address(address[0]).is_loopback:
            raise ClickException(
                f"With no API keys, anyone who reaches {host} could read and delete everything. "
                "Set LABELCOVER_API_KEYS=team:key, or pass --allow-open if you mean that."
            )
        for _ in range(30):  # After kill -9, the last service's children hold the port for a moment.
            with suppress(OSError):
                return socket.create_server(address, family=family, backlog=2048)
            time.sleep(0.1)
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise ClickException(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --host or --port."
        ) from None


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(["cpu", "gpu"]),
    multiple=True,
    help="The jobs to take. By default cpu, and gpu too where there is one.",
)
def worker(queues: tuple[str, ...]) -> None:
    """Run one more worker, and restart it if it dies."""
    require_unix()
    probe = [sys.executable, "-P", "-m", "labelcover.runtime.device"]
    if "gpu" in queues and (fault := subprocess.check_output(probe, text=True)):
        raise ClickException(
            f"This worker cannot take the gpu queue, because {fault}. Leave out `--queue gpu`."
        )
    _migrate_in_subprocess()
    logs.configure()
    with tempfile.TemporaryDirectory(prefix="labelcover-worker-") as folder:
        sharing.arrange(Path(folder))
        supervise([Program("worker", ["-m", "labelcover.worker", *queues])])


def _migrate_in_subprocess() -> None:
    """In a process of its own, so that the supervisor stays small."""
    if unknown := unknown_variables():
        click.echo(f"Warning: there is no setting {', '.join(unknown)}. Check the spelling.", err=True)
    if status := subprocess.call([sys.executable, "-P", "-m", "labelcover", "migrate", "--quiet"]):
        sys.exit(status)


@click.command()
@click.option("--quiet", is_flag=True, help="Say nothing unless it fails.")
def migrate(quiet: bool) -> None:
    """Bring the database up to this release."""
    require_unix()
    from labelcover.project.upkeep.starting import bring_up_to_date
    from labelcover.runtime.jobs.durable import migrate_queue
    from labelcover.runtime.storage.store import Store

    store = Store(Settings.from_env())
    store.headroom.release_if_full()
    bring_up_to_date(store)
    migrate_queue(store)
    store.headroom.keep()
    if not quiet:
        click.echo("The database is up to date.")


@click.command()
@click.option("--repair", is_flag=True, help="Remove files that nothing needs, and tally wrong labels again.")
def check(repair: bool) -> None:
    """Verify the database and every stored file. The service may be running."""
    require_unix()
    from labelcover.project.upkeep.verify import verify

    left = 0
    for finding in verify(existing_store()):
        if repair and finding.repair:
            finding.repair()
        else:
            left += 1
        remedy = (" Repaired." if repair else " `--repair` mends this.") if finding.repair else ""
        click.echo(finding.text + remedy)
    if left:
        raise ClickException(f"{left:,} {'fault remains' if left == 1 else 'faults remain'}.")
    click.echo("Everything is sound.")
