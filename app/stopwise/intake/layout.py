"""Finds the table in a grid of cells: its header under any title, and the rows that hold no data."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.limits import MAX_NAME_LENGTH, check_shape
from stopwise.intake.numbers import GAPS
from stopwise.intake.table import Flags, Table, as_text, fold, listing, quote, tidy_name

Row = list[str]
_FIGURES = re.compile(r"[-+(]?[$€£]?[.,]?\d[\d.,:/ -]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_HEAD_ROWS = 60


def head_size(options: ReadOptions) -> int:
    return _HEAD_ROWS + (options.header_row or 0)


def find_header(head: list[Row], options: ReadOptions, known: Collection[str]) -> tuple[int, Row]:
    """The header's row number, or 0 if there is none, and its cells. `known` are names expected in it."""
    width = max(map(len, head), default=0)
    check_shape(0, width)
    grid = [
        [""] * width
        if number in options.skip_rows
        else [cell.strip() for cell in row] + [""] * (width - len(row))
        for number, row in enumerate(head, 1)
    ]
    if not any(map(any, grid)):
        raise InvalidInput("empty_file", f"The file has no value in its first {_HEAD_ROWS} rows.")
    if options.header_row == 0:
        return 0, [""] * next(len(row) for row, cells in zip(head, grid, strict=True) if any(cells))
    if options.header_row is None:
        index = _guess_header(grid, known)
    elif (index := options.header_row - 1) >= len(grid) or not any(grid[index]):
        raise InvalidInput("no_header", f"header_row is {options.header_row}, but that row is empty.")
    return index + 1, head[index]


def _guess_header(grid: list[Row], known: Collection[str]) -> int:
    rows = [row for row in grid if any(row)]
    used = [j for j, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    # A hundred columns tell as much as thousands.
    numeric = [j for j in used[:100] if _mostly_figures([row[j] for row in rows[max(len(rows) // 2, 1) :]])]
    index = _likeliest_header(grid, used, numeric)

    def named(row: Row) -> int:
        return len(names.intersection(map(fold, row)))

    names = set(map(fold, known))
    if names and not named(grid[index]):
        index = max([index, *range(min(len(grid), 20))], key=lambda at: named(grid[at]))
    header, below = grid[index], [row for row in grid[index + 1 :] if any(row)]
    # A line that is as full as the rows of data may be the true header, not a title.
    crowded = index and below and _filled(grid[index - 1]) >= median(map(_filled, below))
    if not named(header) and (crowded or _is_data(header, below, used[:100], numeric)):
        raise InvalidInput(
            "no_header",
            f"The file is not a table with a clear header: row {index + 1} looks like data: "
            f"{listing(header, 5)}. Set header_row to the row of column names, or to 0 if there is none.",
        )
    if len(below) > 2 and len(numeric) > 1 and _is_second_header(below[0], header, numeric):
        number = grid.index(below[0], index + 1) + 1
        raise InvalidInput(
            "two_headers",
            f"Row {number} looks like units or a second header: {listing(below[0], 5)}. Delete it, or set "
            f"skip_rows={number}, or header_row={number} to take the column names from it.",
        )
    return index


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _likeliest_header(grid: list[Row], used: list[int], numeric: list[int]) -> int:
    """The first row that fills most columns, unless a row of words soon after it has a better claim."""
    filled = list(map(_filled, grid))
    # An index column, as pandas writes it, has no name.
    wide = [i for i, row in enumerate(grid) if filled[i] and 2 * (filled[i] + (not row[used[0]])) > len(used)]
    index = wide[0] if wide else filled.index(max(filled))
    for later in range(index + 1, min(index + 20, len(grid) - 1)):
        fuller, apart = filled[later] > max(filled[:later]), not filled[later - 1]
        names_numbers = numeric and all(_is_word(grid[later][j]) for j in numeric)
        claims = (fuller or apart) if names_numbers else (fuller and apart)
        if claims and not any(map(_FIGURES.fullmatch, grid[later])):
            return later
    return index


def _is_word(cell: str) -> bool:
    return cell.lower() not in GAPS and not _FIGURES.fullmatch(cell)


def _mostly_figures(cells: Row) -> bool:
    values = [cell for cell in cells if cell.lower() not in GAPS][:12]
    return 2 * sum(bool(_FIGURES.fullmatch(cell)) for cell in values) > len(values)


def _is_data(row: Row, below: list[Row], used: list[int], numeric: list[int]) -> bool:
    if any(_is_word(row[j]) for j in numeric):
        return False
    if figures := [row[j] for j in numeric if row[j]]:
        # Columns are often named 0, 1, 2 or 2019, 2020, 2021.
        steps = (
            {int(b) - int(a) for a, b in pairwise(figures)}
            if re.fullmatch(r"(\d{1,9} )+", " ".join([*figures, ""]))
            else set()
        )
        return not (steps == {1} and (len(figures) > 2 or figures[0] == "0"))
    repeating = [j for j in used if 2 * len({other[j] for other in below}) <= len(below)]
    others = [other for other in below if other != row]
    return bool(repeating) and all(any(other[j] == row[j] for other in others) for j in repeating)


def _is_second_header(row: Row, header: Row, numeric: list[int]) -> bool:
    cells = [row[j] for j in numeric]
    units = any(map(_is_word, cells)) or set(row) <= {"-", ""}
    return row != header and units and not any(map(_FIGURES.fullmatch, cells))


def name_columns(names: Sequence[str], columns: Sequence[pl.Series]) -> dict[str, pl.Series]:
    """A column with no name is called by its position, or dropped if it has no values either."""
    named = [
        (tidy_name(name) or f"column_{position}", column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True), 1)
        if name.strip() or as_text(column).count()
    ]
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise InvalidInput("repeated_column", f"{count} columns are named {quote(name)}. Rename them.")
        if len(name) > MAX_NAME_LENGTH:
            detail = f"The column name {quote(name)} is over {MAX_NAME_LENGTH:,} characters, the limit."
            raise TooLarge("name_too_long", detail)
    return dict(named)


def table_under(
    header_row: int, header: Row, columns: Sequence[pl.Series], format: str, options: ReadOptions
) -> Table:
    """The table whose `columns` hold every row below the header."""
    cells = name_columns(header, columns)
    notes = [f"The header is row {header_row}; the rows above it were left out."] if header_row > 1 else []
    if unused := len(columns) - len(cells):
        notes.append(f"Left out columns with neither name nor values: {unused}.")
    table = Table(cells, np.arange(len(columns[0])) + header_row + 1, format, notes)
    table = table.without(np.isin(table.rows, options.skip_rows), "as asked")
    table = table.without(_rows_equal_to(table, dict.fromkeys(cells)), "as empty")
    if len(cells) > 1:
        table = table.without(_rows_equal_to(table, {name: name for name in cells}), "as a repeated header")
    return table.without((table.rows == table.rows[-1]), "as totals") if _ends_in_totals(table) else table


def _rows_equal_to(table: Table, row: dict[str, str | None] | dict[str, str]) -> Flags:
    positions = np.arange(len(table))
    for name, value in row.items():
        if not len(positions):
            break
        positions = positions[as_text(table.cells[name].gather(positions)).eq_missing(value).to_numpy()]
    flags = np.zeros(len(table), bool)
    flags[positions] = True
    return flags


def _ends_in_totals(table: Table) -> bool:
    """The last row alone says "Total", and one of its numbers is the sum of those above."""
    columns = list(table.cells.values())
    if len(table) < 3 or not any(
        _TOTAL.fullmatch(str(column[-1]).strip()) and (column == column[-1]).sum() == 1
        for column in columns[:3]
    ):
        return False
    for column in columns:
        # Without its marks a number keeps its digits in any spelling, if the decimals are fixed.
        for cells in (column, as_text(column).str.replace_all(r"[^\d-]", "")):
            values = cells.cast(pl.Float64, strict=False).fill_nan(None)
            if values[-1] and math.isclose(values[:-1].sum(), values[-1], rel_tol=1e-4):
                return True
    return False
