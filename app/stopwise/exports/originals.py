"""A data set's own columns, for an export."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from stopwise.intake.items import Cells, Packed

_MOST_BYTES = 2**23
_SAMPLE = 1_000


class Originals:
    def __init__(self, cells: Cells, *, is_one_file: bool) -> None:
        self._cells = cells
        # Where an added file spelt a number as text, the whole column becomes text.
        self._others = _schema_of(cells.others, is_one_file)

    def batch_end(self, start: int) -> int:
        """Of as many rows as fit in little memory."""
        offsets, width = self._cells.others.offsets, self._cells.numbers.shape[1]
        by_text = int(np.searchsorted(offsets, offsets[start] + _MOST_BYTES))
        return min(by_text, start + _MOST_BYTES // max(width, 1) // 4, len(offsets) - 1)

    def columns(self, rows: slice) -> dict[str, pl.Series]:
        cells, found = self._cells, {}
        if self._others:
            lines = _lines(cells.others.cut(rows))
            frame = pl.read_ndjson(lines, schema=self._others) if lines else pl.DataFrame(schema=self._others)
            found = frame.to_dict()
        across = np.ascontiguousarray(cells.numbers[rows].T)
        for name, values, whole in zip(cells.number_columns, across, cells.whole, strict=True):
            numbers = pl.Series(values, nan_to_null=True).cast(pl.Int64 if whole else pl.Float64)
            found[name] = found[name].fill_null(numbers.cast(pl.String)) if name in found else numbers
        return {name: found[name] for name in cells.columns}


def _schema_of(records: Packed, is_one_file: bool) -> dict[str, pl.DataType]:
    """A column has one type within a file, so a sample shows it. One that is blank there counts as text."""
    step = min(_SAMPLE, max(_MOST_BYTES * len(records) // len(records.data), 1))
    batches: Iterable[Iterable[bytes]]
    if is_one_file:
        batches = [(records[at] for at in range(0, len(records), -(-len(records) // step)))]
    else:
        batches = (records.cut(slice(at, at + step)) for at in range(0, len(records), step))
    kinds = (pl.read_ndjson(_lines(batch), infer_schema_length=None).clear() for batch in batches)
    schema = pl.concat(kinds, how="diagonal_relaxed").schema
    return {name: pl.String() if dtype == pl.Null else dtype for name, dtype in schema.items()}


def _lines(records: Iterable[bytes]) -> bytes:
    return b"\n".join(record.rstrip() for record in records)
