"""A table of answers, with a row for each."""

from collections import defaultdict
from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.features.table_items import read_ids
from stopwise.intake.files import read_table
from stopwise.intake.labels import read_labels
from stopwise.intake.suggestions import read_confidence

Answers = tuple[dict[str, str], dict[str, float]]
"""Labels and confidences, by item."""


def read_answers(
    file: Path, columns: dict[str, str | None], annotator: str | None
) -> dict[str | None, Answers]:
    """By annotator. `columns` has the id, label, confidence and annotator columns, as `stopwise import`."""
    table = read_table(file, file.name, ReadOptions(), [name for name in columns.values() if name])
    named = {
        option: name and table.find(name, f"--{option.replace('_', '-')}") for option, name in columns.items()
    }
    ids, labels = read_ids(table, named["id_column"]).to_list(), read_labels(table, named["label_column"])
    sure = read_confidence(table, named["confidence_column"])
    whose = read_ids(table, named["annotator_column"]).to_list() if named["annotator_column"] else None
    found: defaultdict[str | None, Answers] = defaultdict(lambda: ({}, {}))
    for row in (labels.codes >= 0).nonzero()[0].tolist():
        given, confidence = found[whose[row] if whose else annotator]
        if given.setdefault(ids[row], label := labels.names[labels.codes[row]]) != label:
            raise InvalidInput(
                "conflicting_labels", f"The item {ids[row]!r} has another label in {table.place(row)}."
            )
        if sure[row] >= 0:
            confidence[ids[row]] = round(float(sure[row]), 6)
    return found
