"""A data set's own columns, for an export."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from stopwise.contract.datasets import Report
from stopwise.intake.items import Cells
from stopwise.intake.lines import PLAIN, PLAIN_WHOLE
from stopwise.intake.table import read_lines

_MOST_BYTES = 2**23


def identifiers(report: Report) -> list[str]:
    """The columns that people may join an export on, besides the id."""
    return [
        column.name
        for column in report.columns
        if column.read_as in ("identifier", "row_number")
        or (column.name.lower() == "id" and column.read_as != "id")
    ]


class Originals:
    def __init__(
        self, cells: Cells, *, is_one_file: bool, only: Collection[str] | None = None, as_text: bool = False
    ) -> None:
        """Unless all is wanted `as_text`, a number column is of numbers if that changes none of its cells."""
        self._cells, self._as_text = cells, as_text
        self.names = [name for name in cells.columns if only is None or name in only]
        wanted = set(self.names)
        self._lined = {at: cells.columns[at] for at in cells.lines.places if cells.columns[at] in wanted}
        self._numeric = {at: name for at, name in enumerate(cells.number_columns) if name in wanted}
        numeric = set(self._numeric.values())
        apart = {*self._lined.values(), *(numeric if is_one_file else ())}
        self._others = {name: pl.String for name in self.names if name not in apart}
        spelt = [*self._lined.values(), *(name for name in self._others if name in numeric)]
        self._types = {} if as_text else self._number_types(spelt)

    def batch_end(self, start: int) -> int:
        """Of as many rows as fit in little memory."""
        offsets, width = self._cells.others.offsets, len(self.names)
        by_text = int(np.searchsorted(offsets, offsets[start] + _MOST_BYTES))
        return min(by_text, start + _MOST_BYTES // max(width, 1) // 4, len(offsets) - 1)

    def columns(self, rows: slice) -> dict[str, pl.Series]:
        frame = self._frame(rows)
        typed = (pl.nth(at).str.strip_chars(" ").cast(dtype) for at, dtype in self._types.items())
        return dict(zip(self.names, frame.with_columns(typed), strict=True))

    def _frame(self, rows: slice) -> pl.DataFrame:
        cells, found = self._cells, {}
        if self._others:
            lines = b"\n".join(record.rstrip() for record in cells.others.cut(rows))
            frame = pl.read_ndjson(lines, schema=self._others) if lines else pl.DataFrame(schema=self._others)
            found = frame.to_dict()
        if self._lined:
            spelt = read_lines(cells.lines, rows)
            found |= {name: spelt[at] for at, name in self._lined.items()}
        across = np.ascontiguousarray(cells.numbers[rows][:, list(self._numeric)].T)
        for (at, name), values in zip(self._numeric.items(), across, strict=True):
            numbers = pl.Series(values, nan_to_null=True).cast(pl.Int64 if cells.whole[at] else pl.Float64)
            if name in found or self._as_text:
                numbers = numbers.cast(pl.String).str.strip_suffix(".0")
            found[name] = found[name].fill_null(numbers) if name in found else numbers
        return pl.DataFrame({str(at): found[name] for at, name in enumerate(self.names)})

    def _number_types(self, names: list[str]) -> dict[int, type[pl.DataType]]:
        """By position, for those whose every cell is a plain number."""
        wanted = set(names)
        types: dict[int, type[pl.DataType]] = {at: pl.Int64 for at, n in enumerate(self.names) if n in wanted}
        for rows in self._batches():
            if not types:
                break
            frame = self._frame(rows)
            for dtype, pattern in ((pl.Int64, PLAIN_WHOLE), (pl.Float64, PLAIN)):
                tested = [str(at) for at in types if types[at] == dtype]
                for fits in frame.select(pl.col(tested).str.contains(f"^ *(?:{pattern}) *$").all()):
                    if not fits.item() and types.pop(int(fits.name)) == pl.Int64:
                        types[int(fits.name)] = pl.Float64
        return types

    def _batches(self) -> Iterator[slice]:
        start = 0
        while start < len(self._cells.others):
            yield slice(start, start := self.batch_end(start))
