from pathlib import Path
from typing import TYPE_CHECKING

import click

from stopwise.cli._options import data_dir_option
from stopwise.errors import Conflict, NotFound

if TYPE_CHECKING:
    from stopwise.server.store.backup import Contents


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, data_dir: Path | None) -> None:
    """Write all data sets, queues, labels and tokens to FILE, a zip. The service may be running."""
    from stopwise.server.settings import Settings
    from stopwise.server.store.backup import write
    from stopwise.server.store.context import AppContext, plain_failures

    settings = Settings.load(data_dir)
    if file.exists():
        raise Conflict("file_exists", f"{file} exists. Name a new file.")
    if not file.parent.is_dir():
        raise NotFound("no_folder", f"There is no folder {file.parent}.")
    if not settings.database_url and not settings.data_dir.exists():
        raise NotFound("no_database", f"There is no data folder {settings.data_dir}. Give --data-dir.")
    with plain_failures():
        click.echo(f"Wrote {_summary(write(AppContext.open(settings), file))} to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
def restore(file: Path, data_dir: Path | None) -> None:
    """Read a backup into an empty database, SQLite or PostgreSQL."""
    from stopwise.server.settings import Settings
    from stopwise.server.store.backup import restore
    from stopwise.server.store.context import AppContext, plain_failures

    with plain_failures():
        click.echo(f"Restored {_summary(restore(AppContext.open(Settings.load(data_dir)), file))}.")


def _summary(contents: "Contents") -> str:
    nouns = {"datasets": "data set", "queues": "queue", "events": "event", "tokens": "token"}
    counts = {noun: contents.rows[table] for table, noun in nouns.items()}
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


COMMANDS = [backup, restore]
