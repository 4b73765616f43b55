"""Numbers as people write them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stopwise.core.pool import Floats
from stopwise.intake.parsed import Parsed
from stopwise.intake.table import as_text

GAPS = frozenset(
    {
        "",
        "?",
        "-",
        "--",
        "\u2013",
        "\u2014",
        ".",
        "..",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "nat",
        "null",
        "none",
        "nil",
    }
    | {"missing", "unknown", "<na>", r"\n", "inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""What stands for a gap among numbers or dates, in lower case. Among words each is a word."""

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?(?:(?<currency>{_CURRENCY}) ?)?(?<inner>[-(])?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?)"
    r"(?<unit> ?(?:%|\p{Sc}|[a-z°\u03bc][\p{L}/23]{0,5}|\p{L}[\p{L}/23]{1,5})| \p{L})?"
    r"(?<after>-)?(?<close>\))?$"
)
_EXPONENT = r"([eE][-+]?\d+)?$"
_POINT = r"^(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?" + _EXPONENT
_COMMA = r"^(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?" + _EXPONENT
# A decimal mark that cannot be one between thousands.
_SURE = {
    way: re.compile(rf"^-?(0?{mark}\d+|\d{{4,}}{mark}\d+|\d+{mark}(\d\d?|\d{{4,}}))$", re.MULTILINE)
    for way, mark in [("point", r"\."), ("comma", ",")]
}


def has_decimal_point(cells: Sequence[str]) -> bool:
    """Whether all are bare numbers or blank, and one has a fraction after an unmistakable point."""
    text = "\n".join(cells)
    fractions = (found[0] for found in _SURE["point"].finditer(text))
    return not text.strip("0123456789.-+eE\n") and any(
        not cell.rstrip("0").endswith(".") for cell in fractions
    )


def parse_plain(cells: pl.Series) -> Parsed | None:
    """The quick way, for a column of nothing but bare numbers, with one decimal mark, and gaps."""
    if cells.dtype.is_nested():
        return None
    if cells.dtype.is_numeric():
        return Parsed({"point": as_floats(cells)}, np.zeros(len(cells), bool))
    start = "\n".join(filter(None, cells.head(30).to_list()))
    shown = {way for way, pattern in _SURE.items() if pattern.search(start)}
    if shown == {"comma"} and not cells.str.contains(".", literal=True).any():
        way, cells = "comma", cells.str.replace(",", ".", literal=True)
    else:
        way = "point"
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        others = cells.filter(numbers.is_null()).unique()
        if len(others) > 50 or any((cell or "").strip().lower() not in GAPS for cell in others):
            return None
    return Parsed({way: as_floats(numbers)}, np.zeros(len(cells), bool), shown, plain=not shown)


def parse_numbers(cells: pl.Series) -> Parsed:
    """Also with signs in any place, thousands separators, a currency, a percent sign or a unit."""
    text = without_gaps(cells).str.normalize("NFKC").str.replace_many(["\u2212", "\u2019"], ["-", "'"])
    digits, part = pl.col("digits"), pl.col
    bracket = (part("open") == "(") | (part("inner") == "(")
    negative = pl.any_horizontal(bracket, *(part(name) == "-" for name in ["sign", "inner", "after"]))
    unit = pl.coalesce("currency", part("unit").str.strip_chars())
    # An exponent divides by 100 exactly as if the number had been written so.
    percent = pl.when(unit == "%").then(pl.lit("e-2")).otherwise(pl.lit(""))

    def value(pattern: str, bare: pl.Expr) -> pl.Expr:
        number = (bare + percent).cast(pl.Float64, strict=False)
        valid = digits.str.contains(pattern) & (bracket.fill_null(False) == part("close").is_not_null())
        return pl.when(valid).then(pl.when(negative).then(-number).otherwise(number))

    read = (text.str.extract_groups(_PARTS).struct.unnest()).select(
        point=value(_POINT, digits.str.replace_many([",", " ", "'"], [""])),
        comma=value(_COMMA, digits.str.replace_many([".", " ", "'", ","], ["", "", "", "."])),
        unit=unit.fill_null(""),
    )
    parsed = Parsed.of(
        {way: as_floats(read[way]) for way in ["point", "comma"]}, text.is_not_null().to_numpy()
    )
    return _with_one_unit(parsed, read["unit"])


def _with_one_unit(parsed: Parsed, units: pl.Series) -> Parsed:
    """10k among bare numbers, or 300 g among kilograms, is a stray. A currency may be left off."""
    matters = np.abs(parsed.values()) > 0
    counts = units.filter(pl.Series(matters)).value_counts(name="count").rows()
    ranked = [unit for unit, _ in sorted(counts, key=lambda pair: (-pair[1], pair[0]))]
    unit = next((unit for unit in ranked if unit == ranked[0] != "" or is_currency(unit)), "")
    odd = ~units.is_in([unit] if unit == "%" else [unit, ""]).to_numpy()
    return replace(parsed, strays=parsed.strays | (odd & matters), unit=unit or None)


def is_currency(unit: str) -> bool:
    return bool(pl.Series([unit]).str.contains(f"^({_CURRENCY})$").item())


def without_gaps(cells: pl.Series) -> pl.Series:
    text = pl.first()
    return (
        as_text(cells).to_frame().select(pl.when(~text.str.to_lowercase().is_in(GAPS)).then(text)).to_series()
    )


def as_floats(numbers: pl.Series) -> Floats:
    # By way of text, so that a float32 0.1 is the 0.1 that it prints as.
    exact = numbers.cast(pl.String) if numbers.dtype == pl.Float32 else numbers
    values = exact.cast(pl.Float64).to_numpy()
    return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values
