"""Dates and times as people write them, read as seconds since 1970."""

import re

import polars as pl

from stopwise.intake.numbers import without_gaps
from stopwise.intake.parsed import Parsed

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DAY = r"[0-9]{1,2}"
_YEAR = r"[0-9]{4}|[0-9]{2}"
_SPELLINGS = [
    rf"(?P<year0>[0-9]{{4}})[-/.](?P<month0>{_DAY})[-/.](?P<day0>{_DAY})",
    rf"(?P<day1>{_DAY})(?:st|nd|rd|th|\.)?[- /]?(?P<month1>{_MONTH})[-/., ]*(?P<year1>{_YEAR})",
    rf"(?P<month2>{_MONTH})[-. ]+(?P<day2>{_DAY})(?:st|nd|rd|th)?[-, ]+(?P<year2>{_YEAR})",
    # With points the day comes first, and 1.2.10 is a version.
    rf"(?P<day3>{_DAY})\. ?(?P<month3>{_DAY})\. ?(?P<year3>[0-9]{{4}})",
    r"(?P<day4>[0-9]{2})\.(?P<month4>[0-9]{2})\.(?P<year4>[0-9]{2})",
    rf"(?P<first>{_DAY})[-/](?P<second>{_DAY})[-/](?P<year5>{_YEAR})",
]
_PARTS = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{'|'.join(_SPELLINGS)})?"
    rf"(?:(?:^|t|,? +)(?P<hour>{_DAY}):(?P<minute>[0-9]{{2}})(?::(?P<seconds>[0-9]{{2}}(?:\.[0-9]+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<east>[-+])(?P<zone>[0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?)?$"
)
_ONE_DATE = re.compile(_PARTS)
# As Twitter and Unix write it: Mon May 06 10:00:25 +0000 2024. A zone given by its letters is passed over.
_YEAR_LAST = r"^([a-z]{3} [a-z]{3}) +([0-9]{1,2}) ([0-9:]{8}) (?:([-+][0-9]{4}) |[a-z]{3,4} )?([0-9]{4})$"


def looks_like_date(cell: str) -> bool:
    cell = " ".join(cell.lower().split())
    return bool(_ONE_DATE.match(cell) or re.match(_YEAR_LAST, cell))


def parse_dates(cells: pl.Series) -> Parsed:
    """A time with no date counts as one of 1 January 1970. A time with a zone is moved to UTC."""
    text = without_gaps(cells)
    distinct = text.drop_nulls().unique()
    in_order = distinct.str.to_lowercase().str.replace(_YEAR_LAST, "${1} ${2} ${5} ${3}${4}")
    parts = in_order.str.extract_groups(_PARTS).struct.unnest()
    numbered = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    year, month, day = (pl.coalesce(pl.col(rf"^{part}\d$")) for part in ["year", "month", "day"])
    century = pl.when(year.str.len_bytes() == 4).then(pl.lit("")).when(year < "69").then(pl.lit("20"))
    year = century.otherwise(pl.lit("19")) + year
    month = month.str.head(3).replace(numbered)

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half, hour = pl.col("half"), number("hour")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = (60 * number("zone") + number("zone_minutes")) * (
        1 - 2 * pl.col("east").eq_missing("-").cast(pl.Int8)
    )
    clock = pl.when((hour <= 24) & (number("minute") < 60)).then(
        60 * (60 * hour + number("minute") - zone) + number("seconds")
    )

    def moment(day_part: str, month_part: str) -> pl.Expr:
        written = pl.concat_str(
            year, pl.coalesce(month, month_part), pl.coalesce(day, day_part), separator="-"
        )
        days = written.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
        return 86_400 * pl.when(year.is_null() & pl.col("hour").is_not_null()).then(0).otherwise(days) + clock

    read = parts.select(day_first=moment("first", "second"), month_first=moment("second", "first"))
    ways = {
        way.name: text.replace_strict(distinct, way, default=None, return_dtype=pl.Float64).to_numpy()
        for way in read
    }
    return Parsed.of(ways, text.is_not_null().to_numpy())
