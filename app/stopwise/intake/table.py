"""A file's cells, before any of them is given a meaning."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.contract.datasets import Learned, LeftOut
from stopwise.core.pool import Indices
from stopwise.errors import InvalidInput
from stopwise.intake.limits import MAX_NAME_LENGTH
from stopwise.intake.lines import Lines

Flags = NDArray[np.bool_]
_PADDING = "0\u202f"
"""Beside typed-in text such as 12,5 a true 1.234 must not pass for a thousand and more."""


@dataclass(frozen=True)
class Table:
    cells: dict[str, pl.Series]
    """Strings, or numbers and lists of numbers where the format itself says so."""
    rows: Indices
    """The number under which the user finds each row in the file."""
    format: str
    notes: list[str] = field(default_factory=list)
    row_noun: str = "row"
    encoding: str | None = None
    ids: pl.Series | None = None
    """Where the format gives them apart from the cells."""
    roles: dict[str, Learned | LeftOut] = field(default_factory=dict)
    """What the format says that columns hold."""
    lines: Lines | None = None
    """The file's own, if it is mostly numbers."""
    places: dict[str, int] = field(default_factory=dict)
    """Of each column in those lines."""

    def __len__(self) -> int:
        return len(self.rows)

    def having(self, pattern: str, names: Iterable[str]) -> set[str]:
        """Those of the named columns in which some string matches. One pass, as there may be thousands."""
        names = [name for name in names if self.cells[name].dtype == pl.String]
        if not names:
            return set()
        hits = pl.concat([self.cells[name] for name in names]).str.contains(pattern).fill_null(False)
        return set(compress(names, hits.to_numpy().reshape(len(names), -1).max(axis=1)))

    def match(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs from it in case and spaces."""
        if name in self.cells:
            return name
        close = [column for column in self.cells if fold(column) == fold(name)]
        return close[0] if len(close) == 1 else None

    def find(self, name: str, purpose: str) -> str:
        if (column := self.match(name)) is None:
            names = dict.fromkeys([*get_close_matches(name, list(self.cells)), *self.cells])
            detail = f"The file has no column {quote(name)} ({purpose}). It has: {listing(names)}."
            raise InvalidInput("unknown_column", detail)
        return column

    def key(self, name: str) -> str | None:
        """The column of that name, if its values can be ids."""
        if (column := self.match(name)) is None:
            return None
        ids = as_text(self.cells[column])
        fit = not ids.has_nulls() and (ids.str.len_chars() <= MAX_NAME_LENGTH).all()
        return column if fit and ids.n_unique() == len(ids) else None

    def place(self, position: int) -> str:
        return f"{self.row_noun} {self.rows[position]}"

    def cite(self, name: str, position: int) -> str:
        value = quote(str(self.cells[name][position]))
        return f"Column {quote(name)} has {value} in {self.place(position)}"

    def without(self, unwanted: Flags, what: str) -> "Table":
        if not unwanted.any():
            return self
        wanted = pl.Series(~unwanted)
        note = f"Left out {what}: {self.row_noun} {listing(self.rows[unwanted].tolist())}."
        cells = {name: column.filter(wanted) for name, column in self.cells.items()}
        ids = None if self.ids is None else self.ids.filter(wanted)
        lines = self.lines and replace(self.lines, spans=self.lines.spans[~unwanted])
        notes = [*self.notes, note]
        return replace(self, cells=cells, rows=self.rows[~unwanted], notes=notes, ids=ids, lines=lines)


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    return tidy_name(name).casefold()


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listing(things: Iterable[str | int], most: int = 30) -> str:
    things = list(things)
    shown = ", ".join(quote(thing) if isinstance(thing, str) else str(thing) for thing in things[:most])
    return shown if len(things) <= most else f"{shown} and {len(things) - most:,} more"


def first(flags: Flags) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as strings, without the differences that nobody sees. A blank is null."""
    if cells.dtype.is_nested():
        cells = as_series(
            [None if cell is None else json.dumps(cell, default=float) for cell in cells.to_list()]
        )
    elif cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    cells = cells.cast(pl.String)
    if not cells.str.contains(r"^$|^\s|\s$|[^ -~]").any():
        return cells
    text = pl.first().str.strip_chars(" \t\r\n\0\u00a0\u202f\u200b\u3000\ufeff")
    text = text.str.replace_many(["\u00a0", "\u202f", "\r\n"], [" ", " ", "\n"]).str.normalize("NFC")
    return cells.to_frame().select(pl.when(text != "").then(text)).to_series()


def as_written(cells: pl.Series) -> pl.Series:
    """Cells as strings, just as the file has them."""
    if cells.dtype != pl.String:
        return as_text(cells)
    if not cells.str.contains(f"^$|{_PADDING}$").any():
        return cells
    return cells.str.strip_suffix(_PADDING).replace("", None)


def read_lines(lines: Lines, rows: slice | Indices) -> dict[int, pl.Series]:
    """The cells in some lines, by column."""
    schema = {str(place): pl.String for place in range(len(lines.columns))}
    # A header keeps lines that are blank from being skipped.
    text = lines.separator.join(schema).encode() + b"\n" + lines.text(rows)
    frame = pl.read_csv(text, separator=lines.separator, schema=schema)
    return {column: frame[:, place] for column, place in lines.places.items()}


def sample(cells: pl.Series, size: int = 100) -> list[str]:
    """Filled cells from all over a column of strings."""
    filled = cells.drop_nulls() if cells.has_nulls() else cells
    return [filled.item(position) for position in range(0, len(filled), max(len(filled) // size, 1))]


def positions(text: pl.Series, values: Sequence[str] | pl.Series) -> Indices:
    """Where each cell stands among the distinct `values`; -1 for a gap."""
    codes = text.cast(pl.Enum(values)).to_physical().cast(pl.Int64)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy(writable=True)


def as_series(values: Sequence[Any]) -> pl.Series:
    """A column of a format whose cells each have their own type."""
    types = set(map(type, values)) - {type(None)}
    try:
        if types <= {str}:
            return pl.Series(values, dtype=pl.String)
        if types <= {int, float}:
            return pl.Series(values, dtype=pl.Float64 if float in types else pl.Int64)
    except (OverflowError, TypeError, UnicodeError):  # A huge integer, or half of a surrogate pair.
        pass
    return pl.Series([None if value is None else spell(value) for value in values], dtype=pl.String)


def spell(value: Any) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return text + _PADDING if text[-4:-3] == "." else text
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value).encode(errors="replace").decode()
