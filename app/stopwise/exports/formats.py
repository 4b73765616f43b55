"""Writers that pass each few rows on before they take the next."""

from collections.abc import Callable, Iterable
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from stopwise.contract.results import ExportFormat
from stopwise.exports.answers import AnswerRows
from stopwise.exports.rows import Rows
from stopwise.exports.workbook import write_xlsx

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^ *[+-]([\d.,]*\d([eE][+-]?\d+)?)?$"
# Where lists are written with semicolons or tabs, a spreadsheet would start a new cell, or formula, there.
_NEEDS_QUOTES = r'[",;\t\r\n]'
_NO_BARE_NUMBER = r"[^0-9.-]|.-"
_ROW_GROUP = 32_768


def write_jsonl(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for frame in frames:
        file.write(frame.write_ndjson().encode())


def write_csv(frames: Iterable[pl.DataFrame], file: IO[bytes], *, escape: bool = True) -> None:
    for number, frame in enumerate(frames):
        if number == 0:
            _write_lines(pl.DataFrame([frame.columns], orient="row"), file, escape)
        _write_lines(frame, file, escape)


def _write_lines(frame: pl.DataFrame, file: IO[bytes], escape: bool) -> None:
    """A spreadsheet would run a cell that starts like a formula, but not after an apostrophe."""
    # One look spares columns of bare numbers the rest.
    looks = frame.select(pl.col(pl.String).str.contains(_NO_BARE_NUMBER).any())
    cells = pl.selectors.by_name([look.name for look in looks if look.item()]).as_expr()
    if escape:
        runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
        frame = frame.with_columns(pl.when(runs).then("'" + cells).otherwise(cells).name.keep())
    quoted = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
    frame = frame.with_columns(
        pl.when(cells.str.contains(_NEEDS_QUOTES)).then(quoted).otherwise(cells).name.keep()
    )
    file.write(frame.write_csv(include_header=False, line_terminator="\r\n", quote_style="never").encode())


def write_parquet(rows: Rows | AnswerRows, file: IO[bytes]) -> None:
    group = min(_ROW_GROUP, 2**20 // len(rows.schema))
    register_io_source(lambda *_: iter(rows), schema=rows.schema).sink_parquet(file, row_group_size=group)


WRITERS: dict[ExportFormat, Callable[[Rows | AnswerRows, IO[bytes]], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}
