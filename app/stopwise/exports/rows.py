"""An export's rows, as a few at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import get_args

import numpy as np
import polars as pl

from stopwise.contract.results import Source
from stopwise.core.predictions import PoolLabels
from stopwise.items import Items, Packed

_FIRST_ROWS = 4_096
_MOST_ROWS = 65_536
_MOST_BYTES = 2**23
_SAMPLE = 1_000


class Rows:
    def __init__(self, items: Items, labels: PoolLabels, classes: Sequence[str], columns: bool) -> None:
        self.items = items
        self._labels = labels
        self._classes = pl.Series([*classes, None], dtype=pl.String)
        self.originals = _schema_of(items.contents) if columns else {}
        self.schema = self._frame(slice(0, 0)).schema

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The first is small, so that the download starts at once."""
        start, count, offsets = 0, _FIRST_ROWS, self.items.contents.offsets
        while start < len(self):
            stop = min(start + count, len(self))
            if self.originals:
                stop = min(stop, int(np.searchsorted(offsets, offsets[start] + _MOST_BYTES)))
            yield self._frame(slice(start, stop))
            start, count = stop, min(2 * count, _MOST_ROWS)

    def _frame(self, rows: slice) -> pl.DataFrame:
        found = self._labels.part(rows)
        ids = pl.Series(_cut(self.items.ids, rows), dtype=pl.Binary).cast(pl.String)
        frame = pl.DataFrame({"id": ids} | found).with_columns(
            label=self._classes.gather(found["label"]),
            source=pl.Series(get_args(Source)).gather(found["source"]),
        )
        if not self.originals:
            return frame
        lines = b"\n".join(line.rstrip() for line in _cut(self.items.contents, rows))
        originals = (
            pl.read_ndjson(lines, schema=self.originals) if lines else pl.DataFrame(schema=self.originals)
        )
        originals.columns = _free_names(originals.columns, frame.columns)
        return frame.hstack(originals)


def _cut(packed: Packed, rows: slice) -> list[bytes]:
    offsets = packed.offsets[rows.start : rows.stop + 1]
    data = packed.data[offsets[0] : offsets[-1]].tobytes()
    return [data[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist())]


def _schema_of(contents: Packed) -> dict[str, pl.DataType]:
    """From rows all over the data set. A column that is blank in all of them is written as text."""
    count = min(_SAMPLE, len(contents), max(_MOST_BYTES * len(contents) // len(contents.data), 2))
    positions = np.linspace(0, len(contents) - 1, count).astype(int).tolist()
    sample = pl.read_ndjson(b"\n".join(contents[at].rstrip() for at in positions), infer_schema_length=None)
    return {name: pl.String() if dtype == pl.Null else dtype for name, dtype in sample.schema.items()}


def _free_names(names: list[str], reserved: list[str]) -> list[str]:
    def free(name: str) -> str:
        while name in reserved or name in names:
            name = f"original_{name}"
        return name

    return [free(name) if name in reserved else name for name in names]
