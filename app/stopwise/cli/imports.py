from pathlib import Path
from typing import TYPE_CHECKING

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client


@click.command("import")
@click.argument("queue")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--id-column", default="id", show_default=True)
@click.option("--label-column", default="label", show_default=True, help="Rows with a blank are left out.")
@click.option("--confidence-column")
@click.option("--annotator", help="Whose answers they are.  [default: nobody's, as known labels]")
@click.option(
    "--annotator-column", help="In place of --annotator, for a table of several annotators' answers."
)
@click.option("--machine", is_flag=True, help="First list those annotators as machines.")
@remote
def import_answers(
    client: "Client", queue: str, file: Path, annotator: str | None, machine: bool, **columns: str | None
) -> None:
    """Add the labels in the table FILE to QUEUE, free of charge."""
    from stopwise.features.answer_tables import read_answers

    if annotator and columns["annotator_column"]:
        raise click.UsageError("Give --annotator or --annotator-column, not both.")
    if (machine or columns["confidence_column"]) and not (annotator or columns["annotator_column"]):
        raise click.UsageError("--machine and --confidence-column need --annotator or --annotator-column.")
    found, target = read_answers(file, columns, annotator), client.queue(queue)
    if machine:
        target.change(annotators={name: {"kind": "machine"} for name in found})
    result = target.import_answers(
        {name: labels for name, (labels, _) in found.items()},
        confidence={name: sure for name, (_, sure) in found.items()},
    )
    show(result.model_dump(), f"Imported {result.imported:,} labels; {result.unchanged:,} changed nothing.")


COMMANDS = [import_answers]
