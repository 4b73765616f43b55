from pathlib import Path

import click

from stopwise.cli._options import data_dir_option


@click.command()
@data_dir_option
def migrate(data_dir: Path | None) -> None:
    """Bring the database to this version's schema."""
    from stopwise.settings import Settings
    from stopwise.store import migrate as schema
    from stopwise.store.site import Site, plain_failures

    with plain_failures():
        schema.migrate(Site.open(Settings.load(data_dir)).database)
    click.echo(f"The database is at revision {schema.revisions()[0]}.")


COMMANDS = [migrate]
