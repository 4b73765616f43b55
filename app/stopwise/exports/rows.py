"""An export's rows, as a few at a time."""

from collections.abc import Iterable, Iterator, Sequence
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

Schema = dict[str, pl.DataType]


class Rows:
    def __init__(self, items: Items, labels: PoolLabels, classes: Sequence[str], originals: Schema) -> None:
        """`originals` are those of the data set's own columns to add."""
        self.items = items
        self._labels = labels
        self._classes = pl.Series([*classes, None], dtype=pl.String)
        self.originals = originals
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
        lines = _lines(_cut(self.items.contents, rows))
        originals = (
            pl.read_ndjson(lines, schema=self.originals) if lines else pl.DataFrame(schema=self.originals)
        )
        originals.columns = _free_names(originals.columns, frame.columns)
        return frame.hstack(originals)


def _cut(packed: Packed, rows: slice) -> list[bytes]:
    offsets = packed.offsets[rows.start : rows.stop + 1]
    data = packed.data[offsets[0] : offsets[-1]].tobytes()
    return [data[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist())]


def schema_of(contents: Packed, *, is_one_file: bool) -> Schema:
    """A column has one type within a file, so a sample shows it. One that is blank there counts as text."""
    step = min(_SAMPLE, max(_MOST_BYTES * len(contents) // len(contents.data), 1))
    batches: Iterable[Iterable[bytes]]
    if is_one_file:
        batches = [(contents[at] for at in range(0, len(contents), -(-len(contents) // step)))]
    else:
        batches = (_cut(contents, slice(at, at + step)) for at in range(0, len(contents), step))
    kinds = (pl.read_ndjson(_lines(batch), infer_schema_length=None).clear() for batch in batches)
    schema = pl.concat(kinds, how="diagonal_relaxed").schema
    return {name: pl.String() if dtype == pl.Null else dtype for name, dtype in schema.items()}


def _lines(records: Iterable[bytes]) -> bytes:
    return b"\n".join(record.rstrip() for record in records)


def _free_names(names: list[str], reserved: list[str]) -> list[str]:
    def free(name: str) -> str:
        while name in reserved or name in names:
            name = f"original_{name}"
        return name

    return [free(name) if name in reserved else name for name in names]
