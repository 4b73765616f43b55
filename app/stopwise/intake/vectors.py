"""Columns whose cells are lists of numbers: users' own embeddings."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.table import Table, as_text, first, sample

_LIST = re.compile(r"\[\s*[-+.\d][-+.\deE]*([,\s]+[-+.\d][-+.\deE]*)+\s*\]")


def holds_vectors(cells: pl.Series) -> bool:
    """Lists of ids or tags, which differ in length, are not vectors."""
    if isinstance(cells.dtype, pl.Array):
        return True
    some = sample(as_text(cells.drop_nulls().head(20)) if cells.dtype.is_nested() else cells, 20)
    if not some or not all(map(_LIST.fullmatch, some)):
        return False
    return "." in some[0] or len({len(re.split(r"[,\s]+", cell[1:-1].strip())) for cell in some}) == 1


def parse_vectors(table: Table, name: str, width: int | None = None) -> NDArray[np.float32]:
    cells = table.cells[name]
    if not cells.dtype.is_nested():
        cells = as_text(cells).str.extract_all(r"[^\[\],\s]+")
    lists = cells.cast(pl.List(pl.Float32), strict=False)
    lengths = lists.list.len().fill_null(0).to_numpy()
    width = width or max(int(np.median(lengths)), 1)
    limits.check_bytes(4 * width * len(table))
    wrong = first(lengths != width)
    if wrong is None:
        matrix = lists.list.to_array(width).to_numpy()
        if (wrong := first(~np.isfinite(matrix).all(axis=1))) is None:
            return matrix
    raise InvalidInput(
        "bad_embeddings", f"Column {name!r} must have {width} finite numbers in {table.place(wrong)}."
    )
