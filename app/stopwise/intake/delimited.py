"""CSV and its relatives. The standard library defines the reading; Polars does it where it surely agrees."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

import polars as pl

from stopwise.contract.datasets import ReadOptions, Separator
from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.layout import Row, find_header, head_size, table_under
from stopwise.intake.numbers import has_decimal_point
from stopwise.intake.table import Table, fold, quote

# In order of preference: commas also occur inside numbers. No text file holds the last.
_MARKS: dict[Separator, str] = {
    "tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " ", "none": "\x1f",
}  # fmt: skip
_SEP_LINE = re.compile(rb'"?sep=([\t;,|])"?(?=[\r\n])')
_BATCH_CELLS = 500_000
_ONE_PER_LINE = "For a file with one text per line, set separator=none and header_row=0."


def read_delimited(data: bytes, filename: str, options: ReadOptions, known: Collection[str]) -> Table:
    """`data` is UTF-8."""
    csv.field_size_limit(limits.MAX_CELL_LENGTH)
    separator = options.separator
    if declared := _SEP_LINE.match(data):
        data = data[declared.end() :]
        separator = separator or next(name for name in _MARKS if _MARKS[name] == declared[1].decode())
    separator = separator or _guess_separator(data)
    mark = _MARKS[separator]
    regular = _quotes_are_regular(data, mark)
    # Tab-separated files often have no quoting at all, so that a quote is just a character.
    quoted = separator != "none" and (regular or separator != "tab")

    head = list(islice(_rows(data, mark, quoted), head_size(options)))
    header_row, header = find_header(head, options, known)
    if options.header_row is None:
        _check_names(header, filename, known)
    columns = None
    if regular and quoted and separator != "space":
        for decimals in dict.fromkeys([_decimal_columns(header, head[header_row:], known), ()]):
            columns = columns or _read_quickly(data, mark, header_row, len(header), decimals)
    if columns is None:
        rows = islice(enumerate(_rows(data, mark, quoted), 1), header_row, None)
        columns = _read_carefully(rows, header, set(options.skip_rows))
    limits.check_shape(len(columns[0]), len(columns))
    return table_under(header_row, header, columns, f"{separator}-separated text", options)


def _rows(data: bytes, mark: str, quoted: bool = True, strict: bool = True) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace", newline="")
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    count = 0
    try:
        for row in csv.reader(lines, delimiter=mark, quoting=quoting, skipinitialspace=True, strict=strict):  # type: ignore[arg-type]
            count += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(f"row {count + 1}") from error
        raise InvalidInput(
            "bad_quotes",
            f"Row {count + 1} has a quote that is not closed, or text after a closing quote. "
            f'Inside a quoted cell, write a quote as "". {_ONE_PER_LINE}',
        ) from error


def _guess_separator(data: bytes) -> Separator:
    """The one that cuts the most rows into the same number of cells."""
    start = data[:500_000]

    def agreement(separator: Separator) -> tuple[int, bool]:
        if _MARKS[separator].encode() not in start:
            return 0, separator == "comma"
        widths = [len(row) for row in islice(_rows(start, _MARKS[separator], strict=False), 40) if row]
        width, count = (
            Counter(width for width in widths if width > 1).most_common(1)[0]
            if max(widths, default=0) > 1
            else (1, 0)
        )
        if 2 * count < len(widths) and widths[0] == 1:
            return 0, separator == "comma"
        return count, widths[:1] == [width]

    candidates: list[Separator] = ["tab", "semicolon", "comma", "pipe"]
    return max(candidates, key=agreement)


def _quotes_are_regular(data: bytes, mark: str) -> bool:
    """Every quote opens a cell, closes it, or is doubled inside it."""
    if b'"' not in data:
        return True
    edge = re.escape(mark) + r"\r\n"
    pattern = rf'(?:[^"]*+(?<![^{edge}])(?:"[^"]*+")++(?![^{edge}]))*+[^"]*+'
    return re.fullmatch(pattern.encode(), data) is not None


def _check_names(header: Row, filename: str, known: Collection[str]) -> None:
    """Prose can be read as one column, or as several if it has commas, so the names must look like names."""
    if not set(map(fold, known)).isdisjoint(map(fold, header)):
        return
    document = filename.lower().endswith((".txt", ".md"))
    if len(header) == 1:
        prose = document or not re.fullmatch(r"[\w()%/-]+( [\w()%/-]+){0,2}", header[0].strip())
    else:
        prose = document and len(" ".join(header).split()) >= 3 * len(header)
    if prose:
        raise InvalidInput(
            "not_a_table",
            f"The file is text but not a table: {quote(', '.join(header))} is no row of column names. "
            f"If it is one, set header_row. {_ONE_PER_LINE}",
        )


def _decimal_columns(header: Row, rows: list[Row], known: Collection[str]) -> tuple[int, ...]:
    """Positions that are worth trying as numbers at once, which takes half the time and memory of text."""
    named, columns = set(map(fold, known)), zip(*rows[:30], strict=False)
    found = [
        position
        for position, (name, cells) in enumerate(zip(header, columns, strict=False))
        if fold(name) not in named and has_decimal_point(cells)
    ]
    # The first stays text, to show the file's other columns that its decimal mark is a point.
    return tuple(found[1:])


def _read_quickly(
    data: bytes, mark: str, header_row: int, width: int, decimals: Collection[int]
) -> list[pl.Series] | None:
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return None
    start = 0
    for _ in range(header_row):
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
        return [column.clear() for column in columns]
    # Polars pads short rows in silence. If it may have, the separators must add up.
    padded = frame.filter(columns[-1].is_null()) if columns[-1].has_nulls() else None
    if padded is not None and any(column.count() for column in padded):
        inside = 0
        if b'"' in data:
            inside = sum(frame.select(pl.col(pl.String).str.count_matches(mark, literal=True).sum()).row(0))
        if data.count(mark.encode(), start) - inside != len(frame) * (width - 1):
            return None
    return columns


def _read_carefully(rows: Iterator[tuple[int, Row]], header: Row, skipped: set[int]) -> list[pl.Series]:
    width = len(header)
    least = max((position for position, name in enumerate(header, 1) if name.strip()), default=width)

    def fitted(number: int, row: Row) -> Row:
        if len(row) == width:
            return row
        if number in skipped or not "".join(row).strip():
            return [""] * width
        if len(row) < least or "".join(row[width:]).strip():
            raise InvalidInput(
                "ragged_row",
                f"The file is not a regular table: its rows need {width} cells, but row {number} has "
                f"{len(row)}. Put quotes round cells that hold the separator, or set skip_rows={number}. "
                f"{_ONE_PER_LINE}",
            )
        return (row + [""] * width)[:width]

    columns = [pl.Series(dtype=pl.String) for _ in header]
    while batch := [fitted(*row) for row in islice(rows, _BATCH_CELLS // width)]:
        limits.check_shape(len(columns[0]) + len(batch), width)
        for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
            column.append(pl.Series([cell or None for cell in cells], dtype=pl.String))
    return columns
