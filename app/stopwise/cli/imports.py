from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client

_Answers = tuple[dict[str, str], dict[str, float]]
"""Labels and confidences, by item."""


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
    if annotator and columns["annotator_column"]:
        raise click.UsageError("Give --annotator or --annotator-column, not both.")
    if (machine or columns["confidence_column"]) and not (annotator or columns["annotator_column"]):
        raise click.UsageError("--machine and --confidence-column need --annotator or --annotator-column.")
    found, target = _read(file, columns, annotator), client.queue(queue)
    if machine:
        target.change(annotators={name: {"kind": "machine"} for name in found})
    results = [target.import_labels(labels, name, confidence=sure) for name, (labels, sure) in found.items()]
    imported, unchanged = sum(each.imported for each in results), sum(each.unchanged for each in results)
    show(
        {"imported": imported, "unchanged": unchanged},
        f"Imported {imported:,} labels; {unchanged:,} changed nothing.",
    )


def _read(file: Path, columns: dict[str, str | None], annotator: str | None) -> dict[str | None, _Answers]:
    from stopwise.contract.datasets import ReadOptions
    from stopwise.errors import InvalidInput
    from stopwise.features.table_items import read_ids
    from stopwise.intake.files import read_table
    from stopwise.intake.labels import read_labels
    from stopwise.intake.suggestions import read_confidence

    table = read_table(file, file.name, ReadOptions(), [name for name in columns.values() if name])
    named = {
        option: name and table.find(name, f"--{option.replace('_', '-')}") for option, name in columns.items()
    }
    ids, labels = read_ids(table, named["id_column"]).to_list(), read_labels(table, named["label_column"])
    sure = read_confidence(table, named["confidence_column"])
    whose = read_ids(table, named["annotator_column"]).to_list() if named["annotator_column"] else None
    found: defaultdict[str | None, _Answers] = defaultdict(lambda: ({}, {}))
    for row in (labels.codes >= 0).nonzero()[0].tolist():
        given, confidence = found[whose[row] if whose else annotator]
        if given.setdefault(ids[row], label := labels.names[labels.codes[row]]) != label:
            raise InvalidInput(
                "conflicting_labels", f"The item {ids[row]!r} has another label in {table.place(row)}."
            )
        if sure[row] >= 0:
            confidence[ids[row]] = round(float(sure[row]), 6)
    return found


COMMANDS = [import_answers]
