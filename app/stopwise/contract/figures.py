"""Estimates, as statuses and audits give them."""

from collections.abc import Iterable, Mapping
from typing import Any

from stopwise.contract.base import Reply

FIGURES = ("share", "recall", "precision")


class Interval(Reply):
    """A mean and the ends of its interval, which is of 90% unless a `confidence` stands beside it."""

    mean: float
    low: float
    high: float


class ClassFigures(Reply):
    """How well one class is served."""

    name: str
    share: Interval
    """Of the items that have a class, those of this one."""
    recall: Interval
    """Of the class's items, those that are given it."""
    precision: Interval
    """Of the items that are given the class, those that are of it. From 0 to 1 if none is."""


class AuditedClass(Reply):
    """One class on an audit's random rows."""

    name: str
    rows: int
    """Of the judged rows, those that were answered with it."""
    share: Interval
    """Of the data set's rows: the model's count of them, corrected for the mistakes that the audit found."""
    recall: Interval | None
    """None if no row was of the class."""
    precision: Interval | None
    """None if no row was given the class."""


def class_table(per_class: Iterable[Mapping[str, Any]]) -> list[str]:
    """Dumped `ClassFigures` as lines of text."""
    lines = ["".join(f"{figure.title():<26}" for figure in FIGURES) + "Class"]
    for found in per_class:
        cells = ("{mean:.1%} ({low:.1%} to {high:.1%})".format_map(found[figure]) for figure in FIGURES)
        lines.append("".join(f"{cell:<25} " for cell in cells) + found["name"])
    return lines
