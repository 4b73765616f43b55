import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.contract.results import ExportFormat


@click.command()
@click.argument("queue")
@click.argument("file", type=Path, required=False)
@click.option(
    "--format", type=click.Choice(["csv", "jsonl", "parquet", "xlsx"]), help="[default: from FILE, else csv]"
)
@click.option("--columns", is_flag=True, help="Add the data set's own columns.")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--answers", is_flag=True, help="A row for every answer, in place of each item's label.")
@click.option("--source", type=click.Choice(["human", "imported", "model"]), help="Only these rows.")
@click.option(
    "--escape/--no-escape", default=True, help="In CSV, an apostrophe before what looks like a formula."
)
@remote
def export(
    client: "Client", queue: str, file: Path | None, format: "ExportFormat | None", **options: Any
) -> None:
    """Save a label for every item of QUEUE in FILE, or write them to standard output."""
    if file and file != Path("-"):
        _saved(client.queue(queue).export(file, format=format, **options))
    else:
        usual: ExportFormat = "jsonl" if click.get_current_context().meta["json"] else "csv"
        client.queue(queue).export_to(sys.stdout.buffer, format=format or usual, **options)


@click.command()
@click.argument("queue")
@click.argument("file", type=Path, required=False)
@remote
def download_model(client: "Client", queue: str, file: Path | None) -> None:
    """Save the model of QUEUE, for `stopwise predict`, in FILE or QUEUE.zip."""
    _saved(client.queue(queue).download_model(file or f"{queue}.zip"))


def _saved(path: Path) -> None:
    show({"path": path, "bytes": path.stat().st_size}, f"Saved {path}")


COMMANDS = [export, download_model]
