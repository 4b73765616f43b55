"""What each column of a new table is for: as the user says, or else as the file shows."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.contract.datasets import Learned, LeftOut, ReadOptions
from stopwise.core.pool import Indices
from stopwise.errors import InvalidInput
from stopwise.intake.columns import Column, is_whole
from stopwise.intake.items import HIDDEN
from stopwise.intake.labels import is_no_label, read_labels
from stopwise.intake.table import Table, quote, sample

Role = Learned | LeftOut
_OPTIONS: dict[Role, str] = {
    "id": "id_column", "label": "label_column", "text": "text_column",
    "suggestion": "suggestion_column", "confidence": "confidence_column",
    "ignored": "ignore_columns", "number": "number_columns", "category": "category_columns",
}  # fmt: skip
_MOST_ANSWERS = 200


def named_columns(options: ReadOptions) -> list[str]:
    """Every name that the options may mean, as a name can itself hold a comma."""
    entries = [entry for option in _OPTIONS.values() for entry in _entries(options, option)]
    return [name for entry in entries for name in (entry, *entry.split(",")) if name.strip()]


def asked_roles(table: Table, options: ReadOptions) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for role, option in _OPTIONS.items():
        wanted = _entries(options, option)
        if option.endswith("s"):
            wanted = [
                part for entry in wanted for part in ([entry] if table.match(entry) else entry.split(","))
            ]
        for name in filter(str.strip, wanted):
            earlier = roles.setdefault(table.find(name, option), role)
            if earlier != role and not (role == "ignored" and earlier in ("id", *HIDDEN)):
                detail = f"Column {quote(name)} is in {option}, but is already the {earlier} column."
                raise InvalidInput("conflicting_options", detail)
    return roles


def with_defaults(table: Table, asked: dict[str, Role]) -> dict[str, Role]:
    # The labels that a format brings are never learned from, even if the user takes others.
    roles: dict[str, Role] = {
        name: "ignored" if role == "label" and "label" in asked.values() else role
        for name, role in table.roles.items()
    }
    roles |= asked
    if "id" not in roles.values() and (name := table.key("id")) and roles.get(name, "ignored") == "ignored":
        roles[name] = "id"
    return roles


def unused_ids(table: Table, roles: dict[str, Role]) -> list[str]:
    """A note, as a join of the export's `id` with the file's would give rows the labels of others."""
    if "id" in roles.values() or not (name := table.match("id")) or table.key(name):
        return []
    return [f"The column {quote(name)} has gaps or repeats, so the ids are positions. Exports carry both."]


def _entries(options: ReadOptions, option: str) -> list[str]:
    wanted = getattr(options, option) or []
    return [wanted] if isinstance(wanted, str) else wanted


def gaps_of(column: Column) -> NDArray[np.bool_]:
    values = column.values
    return values.is_null().to_numpy() if isinstance(values, pl.Series) else np.isnan(values)


def unless_bookkeeping(column: Column, labels: Indices) -> Column:
    """What is filled only where the label is, such as who gave it, says nothing of the other items."""
    unlabelled = np.flatnonzero(labels < 0)
    if column.kind not in ("number", "date", "category", "words", "text") or not 1 < len(unlabelled) < len(
        labels
    ):
        return column
    gaps = gaps_of(column)
    by_chance = gaps.sum() > len(unlabelled) and gaps.mean() ** len(unlabelled) > 0.01
    if by_chance or not gaps[unlabelled].all():
        return column
    return replace(column, kind="ignored", note="Filled only where the label is.")


def possible_answers(table: Table, column: Column) -> list[str]:
    """The labels that a mostly blank column would give, if it has few values."""
    # A glance at the gaps spares most columns the reading.
    likely = column.kind == "number" and is_whole(column.values) and gaps_of(column).mean() >= 0.5
    if column.kind == "category":
        likely = gaps_of(column).mean() >= 0.5 or any(map(is_no_label, sample(column.values, 20)))
    if not likely or table.cells[column.name].n_unique() > _MOST_ANSWERS:
        return []
    try:
        labels = read_labels(table, column.name)
    except InvalidInput:
        return []
    return labels.names if 2 * (labels.codes < 0).sum() >= len(table) else []
