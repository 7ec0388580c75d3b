"""methods: what there is to choose from."""

import click

from labelcover.learning.registry import MODELS
from labelcover.selection.registry import STRATEGIES


@click.command()
def methods() -> None:
    """List the strategies that pick nodes, and the models that the service trains."""
    page = click.HelpFormatter()
    with page.section("Strategies"):
        page.write_dl([(strategy.name, strategy.summary) for strategy in STRATEGIES.values()])
    with page.section("Models"):
        page.write_dl([(model.name, model.summary) for model in MODELS.values()])
    click.echo(page.getvalue(), nl=False)
