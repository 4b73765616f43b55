"""Works out what each column of a new table holds."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from stopwise.contract.datasets import Learned, LeftOut, ReadOptions
from stopwise.core.pool import Floats
from stopwise.errors import InvalidInput
from stopwise.intake.conventions import settle
from stopwise.intake.dates import looks_like_date, parse_dates
from stopwise.intake.first_row import UNSPACED
from stopwise.intake.numbers import GAPS, parse_numbers, parse_plain
from stopwise.intake.parsed import Parsed
from stopwise.intake.table import Table, as_text, sample
from stopwise.intake.vectors import holds_vectors, parse_vectors

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|index|idx)(_*|_level_0__)$|^unnamed: \d+$|^row|^column_1$|^id[\W_])|[a-z]I[dD]$"
)
_KEY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|num|number|nummer|ref|reference|key|code|phone)\.?$|(#|编号|番号|번호)$|^(pm|user|tweet)id$)"
    r"|[a-z](I[dD]|No|Nr|Number|Key|Code)$"
)
_CODE = r"^[A-Z]{1,4}[-/. ]{0,2}\d"
_TEXT_NAME = re.compile(
    r"(?i)^(text|message|review|comment|body|content|sentence|tweet|question|utterance)s?$"
)
_TITLE_NAME = re.compile(r"(?i)(^|[\W_])(title|headline|description)s?$")
_SPANS = r'^\[(\[\d+, ?\d+, ?"|\{[^{}]*"start(_offset)?": ?\d)'
_NUMBER_LIKE = re.compile(r"\s*\D{0,5}\d")
_FEW_VALUES = 15


@dataclass(frozen=True)
class Column:
    name: str
    kind: Learned | LeftOut
    values: Any
    """An array of numbers, seconds or vectors, with NaN for a gap; otherwise a series of strings."""
    unit: str | None = None
    strays: int = 0
    """Cells that are no number, which the user asked to have read as gaps."""
    note: str | None = None


def read_columns(
    table: Table, roles: dict[str, Learned | LeftOut], options: ReadOptions
) -> tuple[list[Column], dict[str, str | None]]:
    """Every column in order, and the conventions of the file. `roles` are the kinds that the user set."""
    columns: dict[str, Column] = {}
    numbers: dict[str, Parsed] = {}
    dates: dict[str, Parsed] = {}
    for name, cells in table.cells.items():
        role = roles.get(name)
        if role == "number":
            numbers[name] = parse_plain(cells) or parse_numbers(cells)
        elif role is not None:
            columns[name] = Column(name, role, as_text(cells))
        elif plain := parse_plain(cells):
            numbers[name] = plain
        elif _mostly(cells, looks_like_date) and _fits(parsed := parse_dates(cells)):
            dates[name] = parsed
        elif (
            _mostly(cells, _NUMBER_LIKE.match)
            and _fits(parsed := parse_numbers(cells))
            and not _are_codes(table, name, parsed)
        ):
            numbers[name] = parsed
        elif holds_vectors(cells):
            columns[name] = Column(name, "vector", parse_vectors(table, name))
        else:
            columns[name] = _strings(name, as_text(cells))

    has_texts = any(column.kind == "text" for column in columns.values())
    for what, found in (("numbers", numbers), ("dates", dates)):
        for name in [name for name in found if name not in roles and found[name].strays.any()]:
            fault = _mixed(table, name, found.pop(name), what)
            # Texts can be labelled and learned without the volume or date that stands beside them.
            if not has_texts:
                raise InvalidInput("mixed_column", fault)
            columns[name] = Column(name, "ignored", as_text(table.cells[name]), note=fault)

    habits = {
        "decimal": settle(table, numbers, "decimal", options.decimal, None),
        "date_order": settle(table, dates, "date_order", options.date_order, None),
    }
    whole = {name for name, parsed in numbers.items() if name not in roles and is_whole(parsed.values())}
    has_header = not all(name.startswith("column_") for name in table.cells)
    codes = table.having(r"^\s*(0\d+|\+\d{9,})\s*$", whole)
    for name, parsed in numbers.items():
        if name in codes:
            columns[name] = _strings(name, as_text(table.cells[name]), "Codes, as some start with 0 or +.")
        elif name in whole and (kind := _counting(name, parsed.values(), has_header)):
            columns[name] = Column(name, kind, as_text(table.cells[name]))
        else:
            columns[name] = _measured(table, name, "number", parsed)
    columns |= {name: _measured(table, name, "date", parsed) for name, parsed in dates.items()}
    return _choose_texts([columns[name] for name in table.cells]), habits


def _mostly(cells: pl.Series, test: Callable[[str], object]) -> bool:
    """A glance that spares plain words the full parsers."""
    if cells.dtype != pl.String:
        return False
    some = [cell for cell in sample(cells, 40) if cell.strip().lower() not in GAPS]
    return 2 * sum(len(cell) < 50 and bool(test(cell)) for cell in some) >= len(some)


def _fits(parsed: Parsed) -> bool:
    """Whether the column holds these values, perhaps with a few strays among many of them."""
    if not parsed.strays.any():
        return True
    values = next(iter(parsed.ways.values()))
    values = values[~np.isnan(values)]
    filled = np.count_nonzero(~np.isnan(parsed.values()) | parsed.strays)
    graded = len(np.unique(values)) <= min(_FEW_VALUES, len(values) / 2)  # Such as 1, 2, 3, "4 or more".
    return bool(len(values) >= 0.8 * filled) and not graded


def _mixed(table: Table, name: str, parsed: Parsed, what: str) -> str:
    stray = int(parsed.strays.argmax())
    gaps = f"number_columns={name} to read such cells as gaps, or " if what == "numbers" else ""
    return (
        f"{table.cite(name, stray)}, unlike its other {what} (such cells: {parsed.strays.sum():,}). "
        f"Correct them, or set {gaps}category_columns={name}, or ignore_columns={name}."
    )


def _are_codes(table: Table, name: str, parsed: Parsed) -> bool:
    """V57 among diagnoses, K1A 0B1 among postcodes or 2A beside 01 is no mistyped amount."""
    if not parsed.strays.any():
        return False
    text = as_text(table.cells[name])
    strays, others = (
        text.filter(pl.Series(parsed.strays)),
        text.filter(pl.Series(~parsed.strays)).drop_nulls(),
    )
    if strays.str.contains(_CODE).all() or others.str.contains(r"^0\d+$").any():
        return True
    lengths = others.str.len_chars()
    one_length = lengths[0] >= 4 and (lengths == lengths[0]).sum() >= 0.9 * len(lengths)
    alike = one_length or _KEY_NAME.search(name) is not None
    return (
        alike and others.str.contains(r"^\d+$").all() and strays.str.contains(r"^[\w -]*\d[A-Z\d -]*$").all()
    )


def is_whole(values: Floats) -> bool:
    return not any((np.abs(part - np.rint(part)) > 0).any() for part in (values[:20], values))


def _counting(name: str, values: Floats, has_header: bool) -> LeftOut | None:
    """Learning from a row's number or key would only learn the order of the file."""
    named = _ID_NAME.search(name) is not None
    steps_up = len(values) > 1 and values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all()
    if steps_up and (named or (len(values) >= 5 and values[0] in (0, 1)) or len(values) >= 100):
        return "row_number"
    keyed = _KEY_NAME.search(name) is not None
    if not named and not keyed:
        return None
    present = values[~np.isnan(values)]
    distinct = len(np.unique(present))
    # Long numbers may come back, as a customer does with each order. Short ones may well be counts.
    long = distinct > _FEW_VALUES and present.min() >= 1_000
    # Under a header, only the index of pandas or R has no name. Without one, this may be any column.
    if name == "column_1" and not has_header:
        return "identifier" if long and distinct == len(present) >= 100 else None
    unique = distinct == len(present) >= 5
    return "identifier" if unique or (keyed and long and distinct > len(present) / 10) else None


def _measured(table: Table, name: str, kind: Learned, parsed: Parsed) -> Column:
    values = parsed.values()
    if np.isnan(values[0]) and np.isnan(values).all():
        return _strings(name, as_text(table.cells[name]))
    if values[0] == values[-1] and (values == values[0]).all():
        return Column(name, "constant", as_text(table.cells[name]))
    notes = []
    if parsed.doubt is not None or "comma" in parsed.shown:
        way = next(iter(parsed.ways))
        notes.append(f"Read with a decimal {way}." if kind == "number" else f"Read {way.replace('_', ' ')}.")
    if parsed.unit:
        notes.append("Percentages, read as fractions." if parsed.unit == "%" else f"In {parsed.unit}.")
    if parsed.strays.any():
        notes.append(f"Cells that are no number, read as gaps: {parsed.strays.sum():,}.")
    return Column(name, kind, values, parsed.unit, int(parsed.strays.sum()), " ".join(notes) or None)


def _as_categories(text: pl.Series, distinct: Collection[str | None]) -> pl.Series:
    """Spreadsheets write TRUE for true. Otherwise letter case may mean something, and is kept."""
    flags = len(distinct) < 12 and {cell.lower() for cell in distinct if cell} <= {
        "true",
        "false",
        "yes",
        "no",
    }
    return text.str.to_lowercase() if flags else text


def _strings(name: str, text: pl.Series, note: str | None = None) -> Column:
    distinct = text.unique()
    if len(distinct) == 1:
        return Column(name, "constant" if text.count() else "empty", text)
    if distinct.str.contains(_SPANS).any():
        return Column(name, "ignored", text, note="Spans that were marked in a text.")
    count, filled = distinct.count(), text.count()
    varied = count > filled / 2
    if varied or count > (_FEW_VALUES if _TEXT_NAME.search(name) else max(200, filled / 10)):
        some = sample(text)
        words = [word for cell in some for word in cell.split()]
        length = (len(words) + len(UNSPACED.findall(" ".join(some))) / 2) / len(some)
        named = (_TEXT_NAME.search(name) and length >= 1.5) or (_TITLE_NAME.search(name) and length >= 4)
        if named or _is_prose(words, length):
            return Column(name, "text", text)
        if varied and count > _FEW_VALUES and length >= 1.5:
            return Column(name, "words", text)
    if count > 0.95 * filled and count > (4 if _ID_NAME.search(name) else _FEW_VALUES):
        return Column(name, "identifier", text, note="Nearly every value occurs once.")
    return Column(name, "category", _as_categories(text, distinct), note=note)


def _is_prose(words: list[str], length: float) -> bool:
    """Names and addresses are short, capitalised or full of figures. `length` is in words a cell."""
    initials = [word[0] for word in words if word[0].isalpha()]
    small = sum(not initial.isupper() for initial in initials)
    return (
        (length >= 4 and small > len(words) / 2)
        or (length >= 7 and len(initials) > 0.8 * len(words))
        or (length >= 15 and any(map(str.isalpha, "".join(words))))
    )


def _choose_texts(columns: list[Column]) -> list[Column]:
    """Phrases that are all there is to learn from are texts, however short. Failing those, so are words."""
    if any(column.kind in ("number", "date", "category", "text", "vector") for column in columns):
        return columns
    texts = {column.name for column in columns if column.kind == "words"} or {
        column.name
        for column in columns
        if column.kind == "identifier"
        and 10 * column.values.str.contains(r"[\d/]").sum() < len(column.values)
    }
    return [Column(c.name, "text", c.values) if c.name in texts else c for c in columns]
