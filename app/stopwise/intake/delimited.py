"""CSV and its relatives. The standard library defines the reading; Polars does it where it surely agrees."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions, Separator
from stopwise.errors import InvalidInput
from stopwise.intake import limits, quotes
from stopwise.intake.first_row import FIGURES, Row, is_typed
from stopwise.intake.layout import find_header, head_size, skipping, table_under
from stopwise.intake.lines import Lines
from stopwise.intake.numbers import has_decimal_point
from stopwise.intake.separators import MARKS, guess_separator, split, starts_with_classes
from stopwise.intake.table import Table, fold

_SEP_LINE = re.compile(rb'"?sep=([\t;,|])"?(?=[\r\n])')
_ALL_QUOTED = re.compile(rb'(".*"\r?\n){3}')
_BATCH_CELLS = 500_000
_MOST_LISTED = 50


def read_delimited(data: bytes, filename: str, options: ReadOptions, known: Collection[str]) -> Table:
    """`data` is UTF-8."""
    separator = options.separator
    if declared := _SEP_LINE.match(data):
        data = data[declared.end() :]
        separator = separator or next(name for name in MARKS if MARKS[name] == declared[1].decode())
    separator = separator or guess_separator(data, known)
    mark = MARKS[separator]
    is_plain_text = separator == "none" and filename.lower().endswith(".txt") and not _ALL_QUOTED.match(data)
    if separator == "space":
        data = data.replace(b"\t", b" ")
    quoted, notes = False, list[str]()
    if options.separator is None and separator == "none" and starts_with_classes(data):
        data, is_plain_text = re.sub(rb"(?m)^(\S+) ", rb"\1" + mark.encode(), data), True
        notes.append(
            "Each line starts with a class, read as column_1. To keep lines whole, set separator=none."
        )
    elif options.separator != "none" and not is_plain_text:
        data, quoted, notes = _with_regular_quotes(data, separator)

    head = list(islice(split(data, mark, quoted), head_size(options)))
    if options.header_row != 0 and _has_row_names(head):
        head[0].insert(0, "row_name")
        notes.append("The header is one name short, as R writes it, so the first column is 'row_name'.")
    above, header = find_header(head, options, known, expected=not is_plain_text)
    found = None
    if quoted and separator != "space":
        some = head[above:][:30]
        numeric = _is_mostly_numbers(some)
        for decimals in dict.fromkeys([_decimal_columns(header, some, known) if numeric else (), ()]):
            found = found or _read_quickly(data, mark, above, len(header), decimals, keep_lines=numeric)
    rows = islice(enumerate(split(data, mark, quoted), 1), above, None)
    columns, lines = found or (_read_carefully(rows, header, options), None)
    limits.check_shape(len(columns[0]), len(columns))
    if _is_padded(head):
        columns = [
            cells.str.strip_chars_start(" ") if cells.dtype == pl.String else cells for cells in columns
        ]
    if separator == "none" and header == [""] and options.separator is None:
        notes.append("Read each line as one item. If the file is a table, set separator.")
    format = "one cell a line" if separator == "none" else f"{separator}-separated text"
    table = table_under(above, header, columns, format, options, lines)
    # Lines are texts however short or few, unless they are values of one kind.
    are_texts = (
        separator == "none"
        and header == [""]
        and any(" " in row[0].strip() for row in head if row)
        and not is_typed([row[0] for row in head if row])
    )
    return replace(table, notes=notes + table.notes, roles={"column_1": "text"} if are_texts else {})


def _with_regular_quotes(data: bytes, separator: Separator) -> tuple[bytes, bool, list[str]]:
    """The text, whether quotes enclose cells in it, and a note on any that break the rule."""
    mark, notes = MARKS[separator], []
    if not quotes.are_regular(data, mark):
        if doubled := quotes.without_backslashes(data, mark):
            return doubled, True, ['Read \\" as a quote inside a cell.']
        # Without commas to protect, files often have no quoting at all.
        if (separator == "tab" and not _needs_quotes(data, mark)) or (
            separator == "none" and 2 * data.count(b'\n"') < data.count(b"\n")
        ):
            return data, False, []
        if _quotes_join_rows(mended := quotes.mended(data, mark), mark):
            mended = data
        data, notes = mended, ["Quotes that neither enclose a cell nor are doubled were kept as characters."]
    if _quotes_join_rows(data, mark):
        return data, False, ["Every line is a whole row, so quotes were kept as characters."]
    return data, True, notes


def _needs_quotes(data: bytes, mark: str) -> bool:
    """Whether some cells are surely quoted: they double their own quotes, or only so are all rows whole."""

    def are_whole(text: bytes, quoted: bool) -> bool:
        return len({len(row) for row in split(text, mark, quoted) if row}) == 1

    shown = quotes.are_doubled(data, mark) or not are_whole(data, quoted=False)
    return shown and are_whole(quotes.mended(data, mark), quoted=True)


def _quotes_join_rows(data: bytes, mark: str) -> bool:
    """Whether stray quotes happen to pair up across lines, each of which is a row like the others."""
    if b'"' not in data or mark == MARKS["none"]:
        return False
    spanning = re.match(rb'(?:[^"]*+"[^"\n]*+")*+[^"]*+("[^"]*+")', data)
    if not spanning:
        return False
    start, end = data.rfind(b"\n", 0, spanning.start(1)) + 1, data.find(b"\n", spanning.end(1))
    joined = list(filter(None, split(data[start : end if end > 0 else None], mark, quoted=False)))
    others = [row for row in islice(split(data, mark), 200) if row and "\n" not in "".join(row)]
    if not others or any(len(row) != len(others[0]) for row in filter(None, split(data, mark, quoted=False))):
        return False

    def fits(place: int) -> bool:
        usual, cells = [row[place] for row in others[1:] if place < len(row)], [row[place] for row in joined]
        return is_typed(usual) and all(cell in usual or FIGURES.fullmatch(cell) for cell in cells)

    return len(others[0]) > 1 and (mark == "\t" or any(map(fits, range(len(others[0])))))


def _has_row_names(head: list[Row]) -> bool:
    """R names every column but the first, whose values all differ."""
    header, rows = head[0] if head else [], list(filter(None, head[1:]))
    return (
        len(rows) > 1
        and len(header) > 1
        and all(len(row) == len(header) + 1 for row in rows)
        and all(cell.strip() and not FIGURES.fullmatch(cell) for cell in header)
        and any(map(FIGURES.fullmatch, rows[0]))
        and len({row[0] for row in rows}) == len(rows)
        and any(row[-1].strip() for row in rows)
        and not any(cell.startswith(" ") for cell in rows[0])
    )


def _is_padded(head: list[Row]) -> bool:
    """Whether a space follows every separator of the first row, and so is part of the separator."""
    first = next((row[1:] for row in head if any(row[1:])), [])
    return bool(first) and all(cell.startswith(" ") for cell in first if cell)


def _is_mostly_numbers(rows: list[Row]) -> bool:
    """The file's lines are then worth keeping for the numbers' spelling."""
    cells = [cell for row in rows for cell in row[:100]]
    return 3 * sum(map(len, filter(FIGURES.fullmatch, cells))) > sum(map(len, cells))


def _decimal_columns(header: Row, rows: list[Row], known: Collection[str]) -> tuple[int, ...]:
    """Positions that are worth trying as numbers at once, which takes half the time and memory of text."""
    named, columns = {"id", *map(fold, known)}, zip(*rows, strict=False)
    found = [
        position
        for position, (name, cells) in enumerate(zip(header, columns, strict=False))
        if (fold(name) or f"column_{position + 1}") not in named and has_decimal_point(cells)
    ]
    # The first stays text, to show the file's other columns that its decimal mark is a point.
    return tuple(found[1:])


def _read_quickly(
    data: bytes, mark: str, above: int, width: int, decimals: Collection[int], keep_lines: bool
) -> tuple[list[pl.Series], Lines | None] | None:
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return None
    start = 0
    for _ in range(above):
        start = re.compile(rb'(?:[^"\n]++|"[^"]*+")*+\n?').match(data, start).end()  # type: ignore[union-attr]
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=mark,
            skip_lines=data.count(b"\n", 0, start),
            schema={str(position): pl.String for position in range(width)}
            | {str(position): pl.Float64 for position in decimals},
            n_rows=limits.most_rows(width) + 1,
        )
    except pl.exceptions.PolarsError:
        return None
    limits.check_shape(*frame.shape)
    columns = frame.get_columns()
    if start == len(data):
        return [column.clear() for column in columns], None
    # Polars pads short rows in silence. If it may have, the separators must add up.
    padded = frame.filter(columns[-1].is_null()) if columns[-1].has_nulls() else None
    if padded is not None and any(column.count() for column in padded):
        inside = 0
        if b'"' in data:
            inside = sum(frame.select(pl.col(pl.String).str.count_matches(mark, literal=True).sum()).row(0))
        if data.count(mark.encode(), start) - inside != len(frame) * (width - 1):
            return None
    lines = Lines.of(data, mark, np.arange(width), start) if keep_lines else None
    if lines is None or len(lines.spans) != len(frame):
        return None if decimals else (columns, None)
    # In one piece each, the numbers are later shared with NumPy instead of copied.
    del frame, padded
    for position in decimals:
        columns[position] = columns[position].rechunk()
    return columns, lines


def _read_carefully(rows: Iterator[tuple[int, Row]], header: Row, options: ReadOptions) -> list[pl.Series]:
    width, skipped, ragged = len(header), set(options.skip_rows), dict[int, int]()
    least = max((position for position, name in enumerate(header, 1) if name.strip()), default=width)

    def fitted(number: int, row: Row) -> Row:
        if len(row) == width:
            return row
        if number in skipped or not "".join(row).strip():
            return [""] * width
        if len(row) < least or "".join(row[width:]).strip():
            ragged[number] = len(row)
        return (row + [""] * width)[:width]

    columns = [pl.Series(dtype=pl.String) for _ in header]
    while len(ragged) <= _MOST_LISTED and (
        batch := [fitted(*row) for row in islice(rows, _BATCH_CELLS // width)]
    ):
        limits.check_shape(len(columns[0]) + len(batch), width)
        for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
            column.append(pl.Series([cell or None for cell in cells], dtype=pl.String))
    if ragged:
        raise _ragged(ragged, header, options)
    return columns


def _ragged(widths: dict[int, int], header: Row, options: ReadOptions) -> InvalidInput:
    number, width = next(iter(widths.items()))
    detail = f"The table's rows need {len(header)} cells, but row {number} has {width}. "
    detail += "Put quotes round cells that hold the separator" if width > len(header) else "Fill in its cells"
    if len(widths) > _MOST_LISTED:
        detail += f", there and in over {_MOST_LISTED} more rows."
    else:
        detail += f", or set {skipping(sorted({*widths, *options.skip_rows}))} to leave out all such rows."
    if not any(header):
        detail += " If the file has one text a line, set separator=none."
    return InvalidInput("ragged_row", detail)
