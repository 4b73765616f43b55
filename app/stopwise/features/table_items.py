"""A table's rows as items: their ids and duplicates, and what annotators see."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.core.pool import Floats, Indices
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.columns import Column, is_whole
from stopwise.intake.items import HIDDEN, NOT_CONTENT, Cells, Items, Packed
from stopwise.intake.lines import Lines, line_ends
from stopwise.intake.numbers import as_floats
from stopwise.intake.table import Table, as_text, as_written, first, quote, read_lines

_MOST_ID_LENGTH = 1_000
_BLOCK_ROWS = 4_096
_HASHED_ROWS = 65_536
"""Hashing copies the vectors that it is given."""


def read_ids(table: Table, name: str | None, start: int = 0) -> pl.Series:
    """Without a column or ids of the format's own, they count from `start`."""
    if name is None:
        return pl.Series(np.arange(len(table)) + start).cast(pl.String) if table.ids is None else table.ids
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


def find_duplicates(table: Table, columns: Sequence[Column]) -> Indices:
    """For each row, the first that annotators and models cannot tell from it."""
    columns = [column for column in columns if column.kind not in NOT_CONTENT]
    frame = pl.DataFrame([pl.Series(str(j), column.values) for j, column in enumerate(columns)])
    duplicates = np.arange(len(frame))
    # Hashes rule out most rows, and the rest are compared in full.
    hashes = pl.concat(part.hash_rows() for part in frame.iter_slices(_HASHED_ROWS))
    alike = np.flatnonzero(hashes.is_duplicated().to_numpy())
    if len(alike):
        spelt = _spellings(table, [column.name for column in columns if column.kind != "vector"], alike)
        frame = frame[alike].hstack([cells.alias(f"spelt {j}") for j, cells in enumerate(spelt)])
        groups = frame.with_columns(row=alike).select(pl.col("row").min().over(frame.columns))
        duplicates[alike] = groups.to_series().to_numpy()
    return duplicates


def _is_spelt(table: Table, column: Column) -> bool:
    """Whether it holds numbers that came as text."""
    if table.cells[column.name].dtype == pl.String:
        return column.kind == "number"
    return table.lines is not None


def _spellings(table: Table, names: list[str], rows: Indices) -> list[pl.Series]:
    """Equal values can look different, as 3.1 and 3.10 do."""
    if table.lines is None:
        found = [table.cells[name].gather(rows) for name in names]
        return [as_text(cells) if cells.dtype == pl.String else cells for cells in found]
    cells = read_lines(table.lines, rows)
    return [as_text(cells[table.places[name]]) for name in names]


def pack_items(
    table: Table, columns: Sequence[Column], ids: pl.Series, duplicates: Indices, like: Cells | None = None
) -> Items:
    """`like` are the cells that these are to be added to."""
    shown = [column for column in columns if column.kind not in (*HIDDEN, "vector")]
    order = ids.arg_sort().cast(pl.Int64).to_numpy()
    offsets = np.append(0, ids.str.len_bytes().to_numpy().cumsum(dtype=np.int64))
    packed_ids = Packed(np.frombuffer(ids.str.join().item().encode(), np.uint8), offsets)
    cells = _added_cells(table, shown, like) if like else _first_cells(table, shown)
    return Items(packed_ids, order, duplicates, cells, Packed.of([]))


def _first_cells(table: Table, shown: list[Column]) -> Cells:
    names = [column.name for column in shown]
    numbers = {c.name: c.values for c in shown if _is_exact(table, c)}
    lined = {column.name: at for at, column in enumerate(shown) if _is_spelt(table, column)}
    if table.lines:
        columns = np.full(len(table.lines.columns), -1)
        columns[[table.places[name] for name in lined]] = list(lined.values())
        lines = replace(table.lines, columns=columns)
    else:
        lines = _written_lines(table, names, Lines(columns=np.array(list(lined.values()), np.int64)))
    return _cells(
        table, names, numbers, lines, [name for name in names if name not in numbers and name not in lined]
    )


def _added_cells(table: Table, shown: list[Column], like: Cells) -> Cells:
    # Not the learned values, which may have been put on the data set's scale.
    exact = {c.name: as_floats(table.cells[c.name]) for c in shown if _is_exact(table, c)}
    gaps = np.full(len(table), np.nan)
    numbers = {name: exact.get(name, gaps) for name in like.number_columns}
    apart = (exact.keys() & numbers) | {like.columns[at] for at in like.lines.places}
    lines = _written_lines(table, like.columns, like.lines)
    return _cells(table, like.columns, numbers, lines, [c.name for c in shown if c.name not in apart])


def _is_exact(table: Table, column: Column) -> bool:
    """Whether the format has these as numbers of its own, and a float holds all their digits."""
    if column.kind != "number" or table.lines or not table.cells[column.name].dtype.is_numeric():
        return False
    return not (is_whole(column.values) and (np.abs(column.values) >= 2**53).any())


def _cells(
    table: Table, names: list[str], numbers: dict[str, Floats], lines: Lines, others: list[str]
) -> Cells:
    texts = pl.DataFrame({name: as_written(table.cells[name]) for name in others})
    return Cells(
        names=Packed.of(map(str.encode, names)),
        numeric=np.flatnonzero(np.isin(names, list(numbers))),
        whole=np.array([is_whole(values) for values in numbers.values()], bool),
        numbers=as_rows(list(numbers.values()), np.empty((len(table), len(numbers)))),
        others=_json_rows(texts) if others else Packed.of([b"{}"] * len(table)),
        lines=lines,
    )


def _written_lines(table: Table, names: list[str], layout: Lines) -> Lines:
    """New lines with their cells in the places that `layout` has for them."""
    if not layout.places:
        return Lines()
    blank = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    found = [table.cells.get(names[at], blank) if at >= 0 else blank for at in layout.columns.tolist()]
    frame = pl.DataFrame({str(place): as_written(cells) for place, cells in enumerate(found)})
    frame.write_csv(text := io.BytesIO(), include_header=False, separator=layout.separator)
    lines = Lines.of(text.getbuffer(), layout.separator, layout.columns)
    if len(lines.spans) == len(table):
        return lines
    # A remark among numbers can hold line breaks.
    breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
    last = (breaks.to_numpy().astype(np.int64) + 1).cumsum() - 1
    starts = lines.spans[np.append(0, last[:-1] + 1), 0]
    return replace(lines, spans=np.column_stack([starts, lines.spans[last, 1]]))


def as_rows(columns: Sequence[NDArray[Any]], rows: NDArray[Any]) -> NDArray[Any]:
    """Fills `rows` from columns or groups of them. Blocks that fit the processor's cache are far quicker."""
    across = [np.atleast_2d(part.T) for part in columns]
    for start in range(0, len(rows) if across else 0, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows[block] = np.concatenate([part[:, block] for part in across], dtype=rows.dtype).T
    return rows


def _json_rows(frame: pl.DataFrame) -> Packed:
    frame.write_ndjson(lines := io.BytesIO())
    data = np.frombuffer(lines.getbuffer(), np.uint8)
    return Packed(data, np.append(0, line_ends(data)))
