"""Settles which convention a file's numbers and dates follow, or says why it cannot."""

from collections.abc import Mapping

import numpy as np

from stopwise.errors import InvalidInput
from stopwise.intake.numbers import is_currency, parse_numbers
from stopwise.intake.parsed import Parsed
from stopwise.intake.table import Table

_CHOICES = {
    "decimal": ("point", "comma", "whose mark may stand before decimals or between thousands"),
    "date_order": ("day_first", "month_first", "which may start with the day or with the month"),
}


def settle(
    table: Table, columns: dict[str, Parsed], option: str, asked: str | None, habit: str | None
) -> str | None:
    """Leave one reading in each of `columns`, and return the convention of the file, if it has one.

    The user's word counts most, then a column's own cells, then the other columns, then the `habit` of
    the file that the data set was made from.
    """
    shown = {way for parsed in columns.values() for way in parsed.shown}
    usual = asked or _only(shown) or (None if shown else habit)
    if option == "decimal":
        columns |= _doubt_points(table, columns, usual, inherited=not (asked or shown))
        usual = usual or _only({way for parsed in columns.values() for way in parsed.shown})
    for name, parsed in columns.items():
        way = asked or (_only(parsed.shown) if parsed.shown else usual)
        if way is None and parsed.doubt is not None and option == "decimal" and not shown:
            way = _grouping(parsed)
        if way is None and parsed.doubt is not None:
            one, other, why = _CHOICES[option]
            detail = f"{table.cite(name, parsed.doubt)}, {why}. Set {option}={one} or {option}={other}."
            raise InvalidInput(f"ambiguous_{option}", detail)
        columns[name] = parsed.by(way)
    return usual


def _only(ways: set[str]) -> str | None:
    return next(iter(ways)) if len(ways) == 1 else None


def _grouping(parsed: Parsed) -> str | None:
    """The way in which the marks stand between thousands, if the column as a whole leaves no real doubt.

    Whatever writes 7 and 129 with no decimals would not write 3,000 for three. Nor has money three decimals.
    """
    point, comma = parsed.ways["point"], parsed.ways["comma"]
    marked, bare = (
        np.fmax(np.abs(point), np.abs(comma))[np.abs(point - comma) > 0],
        np.abs(point[point == comma]),
    )
    way = "point" if abs(point[parsed.doubt]) >= 1_000 else "comma"
    padded = len(marked) >= 3 and (marked % 10 == 0).any() and 0 < bare.max(initial=0) < 1_000
    money = way == "point" and is_currency(parsed.unit or "")
    return way if padded or money else None


def _doubt_points(
    table: Table, columns: Mapping[str, Parsed], usual: str | None, inherited: bool
) -> dict[str, Parsed]:
    """A bare 1.234 is what it seems, except in a file with decimal commas or their telltale semicolons."""
    commas = usual == "comma" and not (inherited and table.format.startswith(("comma", "one cell")))
    if not commas and not (usual is None and table.format.startswith("semicolon")):
        return {}
    doubted = table.having(r"\.", (name for name, parsed in columns.items() if parsed.plain))
    return {name: parse_numbers(table.cells[name]) for name in doubted}
