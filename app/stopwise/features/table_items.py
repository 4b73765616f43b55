"""A table's rows as items: their ids, given labels and duplicates, and what annotators see."""

import io
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.contract.base import MAX_CLASSES
from stopwise.core.pool import Floats, Indices
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.columns import Column, is_whole
from stopwise.intake.items import NOT_CONTENT, Cells, Items, Packed
from stopwise.intake.table import Table, as_text, first, listing, positions, quote

_MOST_ID_LENGTH = 1_000
_BLOCK_ROWS = 4_096
_HASHED_ROWS = 65_536
"""Hashing copies the vectors that it is given."""


def read_ids(table: Table, name: str | None) -> pl.Series:
    if name is None:
        return pl.Series(np.arange(len(table))).cast(pl.String)
    ids = as_text(table.cells[name])
    if (blank := first(ids.is_null().to_numpy())) is not None:
        raise InvalidInput("blank_id", f"The id column {quote(name)} is blank in {table.place(blank)}.")
    if (long := first(ids.str.len_chars().to_numpy() > _MOST_ID_LENGTH)) is not None:
        detail = f"{table.cite(name, long)}, but an id is at most {_MOST_ID_LENGTH:,} characters."
        raise TooLarge("id_too_long", detail)
    return ids


def check_distinct(table: Table, name: str, ids: pl.Series) -> None:
    if (again := first(~ids.is_first_distinct().to_numpy())) is not None:
        earlier = table.place(int((ids == ids[again]).to_numpy().argmax()))
        raise InvalidInput("repeated_id", f"{table.cite(name, again)} and in {earlier}. Ids must differ.")


def read_labels(table: Table, column: Column | None) -> tuple[Indices, list[str]]:
    if column is None:
        return np.full(len(table), -1), []
    labels: pl.Series = column.values
    names = labels.drop_nulls().unique().sort()
    if len(names) > MAX_CLASSES:
        detail = (
            f"The label column {quote(column.name)} has {len(names):,} values; the limit is {MAX_CLASSES:,}."
        )
        raise TooLarge("too_many_classes", detail)
    if len(unfit := names.filter(~names.str.contains(r"^[^\x00-\x1f\x7f]{1,200}$"))):
        cell = table.cite(column.name, labels.index_of(unfit[0]) or 0)
        raise InvalidInput("bad_label", f"{cell}, but a label is one line of at most 200 characters.")
    return positions(labels, names), names.to_list()


def lookalikes(labels: Sequence[str]) -> list[str]:
    """Notes on labels that may be one class typed in two ways. Case can mean something, so none is merged."""
    groups = defaultdict(list)
    for label in labels:
        groups[unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").rstrip(".")].append(label)
    return [
        f"The labels {listing(group)} look alike but stay apart." for group in groups.values() if group[1:]
    ]


def find_duplicates(table: Table, columns: Sequence[Column]) -> Indices:
    """For each row, the first that annotators and models cannot tell from it."""
    compared = [_shown(table, column) for column in columns if column.kind not in NOT_CONTENT]
    frame = pl.DataFrame([pl.Series(str(j), values) for j, values in enumerate(compared)])
    duplicates = np.arange(len(frame))
    # Hashes rule out most rows, and the rest are compared in full.
    hashes = pl.concat(part.hash_rows() for part in frame.iter_slices(_HASHED_ROWS))
    alike = np.flatnonzero(hashes.is_duplicated().to_numpy())
    if len(alike):
        groups = frame[alike].with_columns(row=alike).select(pl.col("row").min().over(frame.columns))
        duplicates[alike] = groups.to_series().to_numpy()
    return duplicates


def pack_items(
    table: Table, columns: Sequence[Column], ids: pl.Series, duplicates: Indices, like: Cells | None = None
) -> Items:
    """`like` are the cells that these are to be added to."""
    shown = {
        column.name: _shown(table, column) for column in columns if column.kind not in ("label", "vector")
    }
    order = ids.arg_sort().cast(pl.Int64).to_numpy()
    offsets = np.append(0, ids.str.len_bytes().to_numpy().cumsum(dtype=np.int64))
    packed_ids = Packed(np.frombuffer(ids.str.join().item().encode(), np.uint8), offsets)
    return Items(packed_ids, order, duplicates, _cells(shown, len(table), like), Packed.of([]))


def _cells(shown: dict[str, Floats | pl.Series], rows: int, like: Cells | None) -> Cells:
    plain = {name: cells for name, cells in shown.items() if isinstance(cells, np.ndarray)}
    names, numeric = (like.columns, like.number_columns) if like else (list(shown), list(plain))
    gaps, apart = np.full(rows, np.nan), plain.keys() & numeric
    numbers = [plain.get(name, gaps) for name in numeric]
    others = {name: _for_json(cells) for name, cells in shown.items() if name not in apart}
    return Cells(
        names=Packed.of(map(str.encode, names)),
        numeric=np.flatnonzero(np.isin(names, numeric)),
        whole=np.array([is_whole(values) for values in numbers], bool),
        numbers=as_rows(numbers, np.empty((rows, len(numbers)))),
        others=_json_rows(pl.DataFrame(others)) if others else Packed.of([b"{}"] * rows),
    )


def as_rows(columns: Sequence[NDArray[Any]], rows: NDArray[Any]) -> NDArray[Any]:
    """Fills `rows` from columns or groups of them. Blocks that fit the processor's cache are far quicker."""
    across = [np.atleast_2d(part.T) for part in columns]
    for start in range(0, len(rows) if across else 0, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows[block] = np.concatenate([part[:, block] for part in across], dtype=rows.dtype).T
    return rows


def _for_json(cells: Floats | pl.Series) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells
    return pl.Series(cells, nan_to_null=True).cast(pl.Int64 if is_whole(cells) else pl.Float64)


def _shown(table: Table, column: Column) -> Floats | pl.Series:
    """One spelling for numbers and dates, unless it would hide a unit, a remark or a digit."""
    values = column.values
    if isinstance(values, pl.Series) or column.kind == "vector":
        return cast(Floats | pl.Series, values)
    if column.kind == "date":
        present = values[~np.isnan(values)]
        if ((present >= 0) & (present < 86_400)).all():
            return as_text(table.cells[column.name])
        moments = pl.Series(np.rint(values * 1e3), nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))
        return moments.dt.to_string("%Y-%m-%d" if is_whole(present / 86_400) else "%Y-%m-%d %H:%M:%S%.f")
    if column.unit or column.strays or (is_whole(values) and (np.abs(values) >= 2**53).any()):
        return as_text(table.cells[column.name])
    numbers: Floats = values
    return numbers


def _json_rows(frame: pl.DataFrame) -> Packed:
    lines = io.BytesIO()
    frame.write_ndjson(lines)
    data, step = np.frombuffer(lines.getbuffer(), np.uint8), 2**20
    ends = [np.flatnonzero(data[at : at + step] == ord("\n")) + at + 1 for at in range(0, len(data), step)]
    return Packed(data, np.concatenate([[0], *ends]))
