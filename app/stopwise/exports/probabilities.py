"""Every class's probability, as columns of a file."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from stopwise.core.pool import Floats

Layout = Literal["nested", "flat"]
"""One object by class name, for JSON; or a column for each class."""


def probability_columns(table: Floats, classes: Sequence[str], layout: Layout) -> list[pl.Series]:
    prefix = "probability_" if layout == "flat" else ""
    columns = [
        pl.Series(prefix + name, column, nan_to_null=True)
        for name, column in zip(classes, table.T, strict=True)
    ]
    if layout == "flat":
        return columns
    frame = pl.DataFrame(columns) if columns else pl.DataFrame(height=len(table))
    return [frame.to_struct("probabilities")]
