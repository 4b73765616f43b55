"""Finds the table in a grid of cells: its header under any title, and the rows that hold no data."""

import math
import re
from collections.abc import Collection, Sequence
from statistics import median, mode

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.first_row import FIGURES, Row, is_word, judge, mostly_figures, repeats, word_count
from stopwise.intake.limits import MAX_NAME_LENGTH, check_shape
from stopwise.intake.lines import Lines
from stopwise.intake.table import Flags, Table, as_text, fold, listing, quote, tidy_name

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_SURVEY_ROW = re.compile(r'\{"ImportId":.*|Open-Ended Response')
_HEAD_ROWS = 60


def head_size(options: ReadOptions) -> int:
    return _HEAD_ROWS + (options.header_row or 0)


def find_header(
    head: list[Row], options: ReadOptions, known: Collection[str], *, expected: bool = True
) -> tuple[int, Row]:
    """How many rows stand above the data, and the column names, which are blank if no row has them.

    `known` are names to look for. If a header is not `expected`, the first row must show that it is one.
    """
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
    if options.header_row is None:
        index, is_header = _guess_header(grid, list(map(len, head)), known, expected)
    elif options.header_row == 0:
        index, is_header = next(at for at, row in enumerate(grid) if any(row)), False
    else:
        index, is_header = options.header_row - 1, True
        if index >= len(grid) or not any(grid[index]):
            raise InvalidInput("no_header", f"header_row is {options.header_row}, but that row is empty.")
    return (index + 1, head[index]) if is_header else (index, [""] * len(head[index]))


def _guess_header(
    grid: list[Row], widths: list[int], known: Collection[str], expected: bool
) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    rows = [row for row in grid if any(row)]
    used = [j for j, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    # A hundred columns tell as much as thousands.
    numeric = [j for j in used[:100] if mostly_figures([row[j] for row in rows[max(len(rows) // 2, 1) :]])]
    index = _likeliest_header(grid, used, numeric)

    def named(row: Row) -> int:
        return len(names.intersection(map(fold, row)))

    names = set(map(fold, known))
    if names and not named(grid[index]):
        index = max([index, *range(min(len(grid), 20))], key=lambda at: named(grid[at]))
    header, below = grid[index], [row for row in grid[index + 1 :] if any(row)]
    if any(_SURVEY_ROW.fullmatch(cell) for row in below[:2] for cell in row):
        return index, True
    verdict = "names" if named(header) else judge(header, below)
    # Columns that are asked for by position, though this row would name them, show that it does not.
    positions = {f"column_{position}" for position, cell in enumerate(header, 1) if cell}
    if verdict in ("either", "unknown") and names and names <= positions:
        verdict = "data"
    if not expected and not named(header) and (verdict != "names" or " " in header[0]):
        verdict = "data"
    # A line that is as full as the rows of data may be the true header, not a title.
    crowded = index and below and _filled(grid[index - 1]) >= median(map(_filled, below))
    above = [at for at in range(index) if any(grid[at])]
    if verdict == "data" and all(widths[at] < widths[index] for at in above):
        return index, False
    if verdict in ("data", "either") or (crowded and not named(header)):
        titles = [at + 1 for at in [*above, index] if widths[at] != mode(widths[index:])]
        raise InvalidInput(
            "no_header",
            f"The table has no clear header: row {index + 1} could be data: {listing(header, 5)}. Set "
            f"header_row={index + 1} if it names the columns, or else header_row to the row that does. If "
            f"none does, set header_row=0{f' and {skipping(titles)}' if titles else ''}.",
        )
    _check_one_header(grid, index, numeric)
    return index, True


def skipping(rows: Sequence[int]) -> str:
    return f"skip_rows={','.join(map(str, rows))}"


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
        names_numbers = numeric and all(is_word(grid[later][j]) for j in numeric)
        claims = (fuller or apart) if names_numbers else (fuller and apart)
        if claims and not any(map(FIGURES.fullmatch, grid[later])):
            return later
    return index


def _check_one_header(grid: list[Row], index: int, numeric: list[int]) -> None:
    below = [at for at in range(index + 1, len(grid)) if any(grid[at])]
    extra = []
    while len(below) > 2 and _is_second_header(
        grid[below[0]], grid[index], [grid[at] for at in below[1:]], numeric
    ):
        extra.append(below.pop(0) + 1)
    if extra:
        raise InvalidInput(
            "two_headers",
            f"Row {extra[0]} looks like units or a second header: {listing(grid[extra[0] - 1], 5)}. Set "
            f"{skipping(extra)}, or header_row={extra[-1]} to take the column names from that row, or "
            f"header_row={index + 1} if it is data.",
        )


def _is_second_header(row: Row, header: Row, below: list[Row], numeric: list[int]) -> bool:
    cells = [row[j] for j in numeric]
    if row == header or any(map(FIGURES.fullmatch, cells)):
        return False
    if len(numeric) > 1 and (any(map(is_word, cells)) or set(row) <= {"-", ""}):
        return True
    # A survey's questions stand over its scores and choices.
    return any(
        word_count(cell) >= 3
        and (j in numeric or (cell.endswith("?") and _are_choices([other[j] for other in below])))
        for j, cell in enumerate(row[:100])
    )


def _are_choices(column: Row) -> bool:
    return repeats(column) and not any(value.endswith("?") for value in column)


def name_columns(
    names: Sequence[str], columns: Sequence[pl.Series]
) -> tuple[dict[str, pl.Series], list[str]]:
    """The columns by name, and notes. One with no name is called by its position, or dropped if empty."""
    cells: dict[str, pl.Series] = {}
    taken, renamed, copies = set(map(tidy_name, names)), [], dict[str, int]()
    for position, (written, column) in enumerate(zip(names, columns, strict=True), 1):
        if not written.strip() and not as_text(column).count():
            continue
        name = stem = tidy_name(written) or f"column_{position}"
        if len(name) > MAX_NAME_LENGTH:
            detail = f"The column name {quote(name)} is over {MAX_NAME_LENGTH:,} characters, the limit."
            raise TooLarge("name_too_long", detail)
        while name in cells or (name != stem and name in taken):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        renamed += [name] * (name != stem)
        cells[name] = column
    notes = [f"Columns that repeat a name got a number: {listing(renamed)}."] if renamed else []
    if unused := len(columns) - len(cells):
        notes.append(f"Left out columns with neither name nor values: {unused}.")
    return cells, notes


def table_under(
    above: int,
    header: Row,
    columns: Sequence[pl.Series],
    format: str,
    options: ReadOptions,
    lines: Lines | None = None,
) -> Table:
    """The table whose `columns` and `lines` hold every row but those `above` the data."""
    cells, notes = name_columns(header, columns)
    if any(header) and above > 1:
        notes.insert(0, f"The header is row {above}; the rows above it were left out.")
    elif not any(header) and options.header_row is None:
        note = (
            f"Found no header, so row {above + 1} is the first item. If it names the columns, set header_row."
        )
        notes.insert(0, note)
    elif (
        options.header_row is None and len(columns) == 1 and judge(header, _first_rows(columns[0])) != "names"
    ):
        notes.insert(0, f"Took {quote(header[0])} for the column's name. If it is an item, set header_row=0.")
    place_of = {id(column): place for place, column in enumerate(columns)}
    places = {name: place_of[id(column)] for name, column in cells.items()}
    table = Table(cells, np.arange(len(columns[0])) + above + 1, format, notes, lines=lines, places=places)
    table = table.without(_survey_rows(table), "as a survey's further headers")
    table = table.without(np.isin(table.rows, options.skip_rows), "as asked")
    table = table.without(_rows_equal_to(table, dict.fromkeys(cells)), "as empty")
    if len(cells) > 1:
        table = table.without(_rows_equal_to(table, {name: name for name in cells}), "as a repeated header")
    return table.without((table.rows == table.rows[-1]), "as totals") if _ends_in_totals(table) else table


def _first_rows(cells: pl.Series) -> list[Row]:
    return [[cell] for cell in as_text(cells.head(_HEAD_ROWS)).drop_nulls()]


def _survey_rows(table: Table) -> Flags:
    """Qualtrics and SurveyMonkey write up to two more rows of names, and the last of them is unmistakable."""
    texts = [cells for cells in table.cells.values() if cells.dtype == pl.String]
    marked = [
        at for at in range(min(len(table), 2)) if any(_SURVEY_ROW.fullmatch(c[at] or "") for c in texts)
    ]
    return np.arange(len(table)) <= max(marked, default=-1)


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
