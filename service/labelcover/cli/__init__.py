"""The `labelcover` command. Each command imports what it needs when it runs, so that --help is quick."""

from typing import Any

import click

from labelcover.cli import backups, methods, recommend, service, training
from labelcover.runtime.errors import Refusal


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from None


@click.group(
    cls=_Commands,
    commands=[
        recommend.recommend,
        training.train,
        training.predict,
        methods.methods,
        service.serve,
        service.worker,
        service.migrate,
        service.check,
        backups.backup,
        backups.restore,
    ],
)
@click.version_option(package_name="labelcover")
def main() -> None:
    """Say which nodes of a graph to label. Settings are LABELCOVER_* environment variables."""
