"""Reads a later file's columns as the data set's were read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Floats
from stopwise.errors import InvalidInput
from stopwise.intake.columns import Column
from stopwise.intake.conventions import settle
from stopwise.intake.dates import parse_dates
from stopwise.intake.numbers import is_currency, parse_numbers, parse_plain
from stopwise.intake.parsed import Parsed
from stopwise.intake.table import Table, as_text, first
from stopwise.intake.vectors import parse_vectors

Spec = dict[str, Any]
"""A column of a recipe: its name and kind, and what its features are made by."""


def renamed_like(table: Table, specs: Sequence[Spec]) -> Table:
    """Texts on their own need no name: a list, a folder and a file of lines each call them something else."""
    if [spec["kind"] for spec in specs] != ["text"] or len(table.cells) > 1:
        return table
    [(name, cells)] = table.cells.items()
    unnamed = name == "column_1" or specs[0]["name"] == "column_1" or table.ids is not None
    return replace(table, cells={specs[0]["name"]: cells}) if unnamed else table


def read_like(
    table: Table, specs: Sequence[Spec], habits: Mapping[str, str | None], options: ReadOptions
) -> list[Column]:
    names = [table.find(spec["name"], "which the model learned from") for spec in specs]
    table = replace(
        table, cells={spec["name"]: table.cells[name] for spec, name in zip(specs, names, strict=True)}
    )
    cells = table.cells

    def named(kind: str) -> list[str]:
        return [spec["name"] for spec in specs if spec["kind"] == kind]

    numbers = {name: parse_plain(cells[name]) or parse_numbers(cells[name]) for name in named("number")}
    dates = {name: parse_dates(cells[name]) for name in named("date")}
    settle(table, numbers, "decimal", options.decimal, habits["decimal"])
    settle(table, dates, "date_order", options.date_order, habits["date_order"])

    def values(spec: Spec) -> Any:
        name = spec["name"]
        if parsed := numbers.get(name) or dates.get(name):
            return _checked(table, spec, parsed)
        return parse_vectors(table, name, spec["width"]) if spec["kind"] == "vector" else as_text(cells[name])

    strays = {name: int(parsed.strays.sum()) for name, parsed in numbers.items()}
    return [
        Column(spec["name"], spec["kind"], values(spec), strays=strays.get(spec["name"], 0)) for spec in specs
    ]


def _checked(table: Table, spec: Spec, parsed: Parsed) -> Floats:
    values, unit, expected = parsed.values(), parsed.unit, spec.get("unit")
    wrong = None if spec.get("lenient") else first(parsed.strays)
    if unit not in (None, expected) and (expected or not (unit == "%" or is_currency(unit))):
        wrong = first(np.abs(values) > 0)
    if wrong is not None:
        kind = f"{spec['kind']}s in {expected}" if expected else f"plain {spec['kind']}s"
        raise InvalidInput(
            "mixed_column", f"{table.cite(spec['name'], wrong)}, but the data set has {kind} there."
        )
    if (unit == "%") != (expected == "%") and (np.abs(values) > 0).any():
        # Without its sign, 12% is 12 to one program and 0.12 to another. The data set's range tells which.
        factor = 100 if unit == "%" else 0.01
        if abs(np.log(np.nanmax(np.abs(values)) * factor / spec["reach"])) < abs(
            np.log(np.nanmax(np.abs(values)) / spec["reach"])
        ):
            return values * factor
    return values
