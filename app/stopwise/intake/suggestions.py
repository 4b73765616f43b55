"""A machine's answers and its confidence, from two columns of a table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.intake.labels import read_labels
from stopwise.intake.numbers import without_gaps
from stopwise.intake.table import Table, first
from stopwise.queues.suggestions import Suggestions

_LONGEST_NAME = 200


def read_suggestions(
    table: Table, options: ReadOptions, earlier: Suggestions | None = None
) -> tuple[Suggestions | None, dict[str, str]]:
    """With where each answer is first found. A file that adds to `earlier` ones may lack the columns."""
    if not options.suggestion_column:
        return None, {}

    def column(name: str | None, option: str) -> str | None:
        return (table.match(name) if earlier else table.find(name, option)) if name else None

    answers = column(options.suggestion_column, "suggestion_column")
    labels = read_labels(table, answers, options.no_label, earlier.names if earlier else ())
    confidence = read_confidence(table, column(options.confidence_column, "confidence_column"))
    machine = earlier.machine if earlier else str(answers)[:_LONGEST_NAME]
    return Suggestions(machine, labels.names, labels.codes, confidence), labels.places


def read_confidence(table: Table, name: str | None) -> NDArray[np.float32]:
    if name is None:
        return np.full(len(table), np.nan, np.float32)
    # No confidence has a thousands separator, so a comma is a decimal mark.
    text = without_gaps(table.cells[name]).str.replace(",", ".", literal=True)
    values = text.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    values = np.where(text.str.ends_with("%").fill_null(False).to_numpy(), values / 100, values)
    if (wrong := first(text.is_not_null().to_numpy() & ~((values >= 0) & (values <= 1)))) is not None:
        detail = f"{table.cite(name, wrong)}, but a confidence is from 0 to 1, a percentage with %, or blank."
        raise InvalidInput("bad_confidence", detail)
    return values.astype(np.float32)
