"""An export's rows, as a few at a time."""

from collections.abc import Iterator, Sequence

import polars as pl

from stopwise.contract.queues import Source
from stopwise.core.row_labels import SOURCES
from stopwise.exports.labels import PoolLabels
from stopwise.exports.originals import Originals
from stopwise.exports.probabilities import Layout, probability_columns
from stopwise.intake.items import Items

_FIRST_ROWS = 4_096
_MOST_ROWS = 65_536
_MOST_CELLS = 2**20


class Rows:
    def __init__(
        self,
        items: Items,
        labels: PoolLabels,
        classes: Sequence[str],
        originals: Originals | None,
        source: Source | None = None,
        probabilities: Layout | None = None,
    ) -> None:
        """With a `source`, only the rows whose label has it."""
        self._layout, self._names = probabilities, classes
        self._most = min(_MOST_ROWS, _MOST_CELLS // (len(classes) + 1)) if probabilities else _MOST_ROWS
        self._source = source
        self.items = items
        self._labels = labels
        self._classes = pl.Series([*classes, None], dtype=pl.String)
        self.originals = originals
        self.schema = self._frame(slice(0, 0)).schema

    def __len__(self) -> int:
        return self._labels.count(self._source)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The first is small, so that the download starts at once."""
        start, count, total = 0, min(_FIRST_ROWS, self._most), len(self._labels)
        while start < total:
            stop = min(start + count, total, self.originals.batch_end(start) if self.originals else total)
            frame = self._frame(slice(start, stop))
            yield frame.filter(frame["source"] == self._source) if self._source else frame
            start, count = stop, min(2 * count, self._most)

    def _frame(self, rows: slice) -> pl.DataFrame:
        found = self._labels.part(rows)
        ids = pl.Series(self.items.ids.cut(rows), dtype=pl.Binary).cast(pl.String)
        frame = pl.DataFrame({"id": ids} | found).with_columns(
            label=self._classes.gather(found["label"]),
            source=pl.Series(SOURCES).gather(found["source"]),
        )
        if "rank" in found:
            frame = frame.with_columns(pl.col("rank").replace(0, None), pl.col("chance").fill_nan(None))
        if self._layout:
            table = self._labels.probabilities(rows, found["label"], found["confidence"])
            frame = frame.hstack(probability_columns(table, self._names, self._layout))
        authors = self._labels.authors.names(rows)
        originals = self.originals.columns(rows) if self.originals else {}
        names = _free_names(list(originals), [*frame.columns, authors.name])
        renamed = [cells.alias(name) for name, cells in zip(names, originals.values(), strict=True)]
        return frame.hstack([*renamed, authors])


def _free_names(names: list[str], reserved: list[str]) -> list[str]:
    def free(name: str) -> str:
        while name in reserved or name in names:
            name = f"original_{name}"
        return name

    return [free(name) if name in reserved else name for name in names]
