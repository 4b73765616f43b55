"""Parquet tables and NumPy arrays."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.foreign import media_type
from stopwise.intake.layout import name_columns
from stopwise.intake.table import Table, as_series, listing, tidy_name


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1"))


def read_parquet(data: bytes, room: int, keep: str | None = None) -> Table:
    """Columns of raw bytes are left out, apart from `keep`."""
    scan = pl.scan_parquet(data)
    limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    frame = scan.clear().collect()
    for batch in scan.collect_batches():
        frame.vstack(batch, in_place=True)
        limits.check_bytes(int(frame.estimated_size()), room)
    parts = [part for column in frame for part in _plain(column)]
    limits.check_shape(len(frame), len(parts))
    binary = [part.name for part in parts if part.dtype == pl.Binary and part.name != keep]
    columns = [part for part in parts if part.name not in binary]
    cells, notes = name_columns([column.name for column in columns], columns)
    notes += [f"Left out as raw bytes: {listing(binary)}."] if binary else []
    return Table(cells, np.arange(len(frame)) + 1, "Parquet", notes)


def picture_column(path: Path) -> str | None:
    """The first column of a Parquet file that holds images."""
    scan = pl.scan_parquet(path, glob=False)
    raw = [name for name, dtype in scan.collect_schema().items() if dtype in (pl.Binary, pl.Struct)]
    for column in scan.select(pl.selectors.by_name(raw)).head(20).collect() if raw else ():
        for part in _plain(column):
            if part.dtype == pl.Binary and any(media_type(cell)[:5] == "image" for cell in part.drop_nulls()):
                return tidy_name(part.name)
    return None


def _plain(column: pl.Series) -> Iterator[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        for part in column.struct.unnest():
            yield from _plain(part.alias(f"{column.name}.{part.name}"))
    elif isinstance(dtype, pl.List | pl.Array):
        yield column if dtype.inner.is_numeric() else as_series(column.to_list()).alias(column.name)
    elif isinstance(dtype, pl.Datetime) and not dtype.time_zone:
        # pandas has no type for a date without a time.
        are_days = (column.dt.truncate("1d") == column).all()
        yield column.dt.to_string("%Y-%m-%d" if are_days else "%Y-%m-%d %H:%M:%S%.f")
    elif isinstance(dtype, pl.Duration):
        yield column.dt.total_seconds(fractional=True)
    else:
        yield column if dtype.is_numeric() or dtype == pl.Binary else column.cast(pl.String)


def read_embeddings(data: bytes) -> Table:
    """A .npy file with a row of numbers for each item."""
    file = io.BytesIO(data)
    version = np.lib.format.read_magic(file)
    read_header = (
        np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if len(shape) != 2 or not shape[1] or dtype.kind not in "fiub":
        detail = f"The array must have a row of numbers for each item, not shape {shape} and type {dtype}."
        raise InvalidInput("bad_embeddings", detail)
    limits.check_shape(shape[0], 1)
    limits.check_shape(1, shape[1])
    limits.check_bytes(shape[0] * shape[1] * max(dtype.itemsize, 4))
    with np.errstate(over="ignore"):
        matrix = np.load(io.BytesIO(data), allow_pickle=False).astype(np.float32, order="C", copy=False)
    return Table({"embedding": pl.Series(matrix)}, np.arange(len(matrix)) + 1, "NumPy array")
