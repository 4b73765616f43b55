from pathlib import Path

import click

from stopwise.cli._options import data_dir_option


@click.command()
@data_dir_option
def migrate(data_dir: Path | None) -> None:
    """Bring the database and the data sets to this version's format."""
    from stopwise.server.settings import Settings
    from stopwise.server.store import migrate as schema
    from stopwise.server.store.context import AppContext, plain_failures
    from stopwise.server.store.upgrade import upgrade

    with plain_failures():
        upgrade(AppContext.open(Settings.load(data_dir)))
    click.echo(f"The database is at revision {schema.revisions()[0]}.")


COMMANDS = [migrate]
