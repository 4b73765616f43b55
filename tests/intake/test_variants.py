"""However a table was saved, it gives the same items and features."""

import csv
import datetime
import gzip
import io
import json
import unicodedata

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from stopwise.errors import InvalidInput
from tests.intake.samples import contents, zipped

HEADER = ["id", "city", "amount", "count", "joined", "member", "label"]
ROWS = [
    ["007", "Zürich", 1234.5, 1200, datetime.date(2024, 1, 31), True, "yes"],
    ["008", "NA", -0.25, 7, datetime.date(2024, 2, 1), False, "no"],
    ["x9", 'Oslo, "old"\ntown', None, 35000, datetime.date(2023, 12, 5), True, None],
    ["10", "NA", 1.234, 12, None, False, "no"],
    ["11", None, 99.0, 4, datetime.date(2024, 3, 3), True, "yes"],
]
OPTIONS = {"id_column": "id", "label_column": "label"}


def text(separator=",", *, header=HEADER, number=str, date=str, gap="", above=(), below=(), **dialect):
    def cell(position, value):
        if value is None:
            return gap if position in (2, 4) else ""
        return {2: number, 3: number, 4: date}.get(position, str)(value)

    out = io.StringIO()
    rows = [[cell(*pair) for pair in enumerate(row)] for row in ROWS]
    csv.writer(out, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(
        [*above, header, *rows, *below]
    )
    return out.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def frame():
    return pl.DataFrame(ROWS, HEADER, orient="row")


def records():
    return json.loads(frame().write_json())


def parquet():
    frame().with_columns(
        pl.col("amount").cast(pl.Float32), pl.col("city").cast(pl.Categorical)
    ).write_parquet(out := io.BytesIO())
    return out.getvalue()


def workbook(*sheets):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"default_date_format": "dd/mm/yyyy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


VARIANTS = {
    "gzip": lambda: gzip.compress(text().encode()),
    "zip": lambda: zipped({"a/t.csv": text(), "__MACOSX/a/._t.csv": b"\0", "README.txt": "Hello"}),
    "tabs": lambda: text("\t"),
    "pipes": lambda: text("|"),
    "decimal commas": lambda: text(";", number=german),
    "sep line": lambda: "sep=;\r\n" + text(";"),
    "thousands commas": lambda: text(number="{:,}".format),
    "thousands spaces": lambda: text(";", number=lambda value: german(value).replace(".", "\u202f")),
    "brackets": lambda: text(number=lambda value: f"({-value})" if value < 0 else str(value)),
    "exponents": lambda: text(number="{:e}".format),
    "byte-order mark": lambda: text().encode("utf-8-sig"),
    "utf-16": lambda: text("\t").encode("utf-16"),
    "windows-1252": lambda: text().encode("cp1252"),
    "separate accents": lambda: unicodedata.normalize("NFD", text()),
    "crlf": lambda: text().replace("\n", "\r\n"),
    "cr": lambda: text(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title": lambda: text(above=[["Members, 2024"], []]),
    "export details": lambda: text(above=[["Exported", "2024-05-01"], ["By", "Ann"], []]),
    "group names": lambda: text(above=[["Who", "", "Money", "", "Status", "", "Target"]]),
    "empty rows": lambda: text(below=[[], [""] * 7, ["  "]]).replace("\n008", "\n\n008"),
    "empty column": lambda: text(lineterminator=",\n"),
    "totals": lambda: text(below=[["Total", "", "1334.484", "36223", "", "", ""]]),
    "repeated header": lambda: text().replace("\n008", "\n" + ",".join(HEADER) + "\n008"),
    "spaces in names": lambda: text(header=[f" {name} " for name in HEADER]),
    "spaces in cells": lambda: text(";").replace(";", "; "),
    "question marks": lambda: text(gap="?"),
    "n/a": lambda: text(gap=" N/A"),
    "day first": lambda: text(date="{:%d/%m/%Y}".format),
    "month first": lambda: text(date="{:%m/%d/%y}".format),
    "dotted dates": lambda: text(date="{:%d.%m.%Y}".format),
    "month names": lambda: text(date="{:%A, %B %d, %Y}".format),
    "midnights": lambda: text(date="{}T02:00:00+02:00".format),
    "json": lambda: json.dumps(records(), indent=2),
    "wrapped json": lambda: json.dumps({"count": 5, "results": records()}),
    "json columns": lambda: json.dumps(
        {name: dict(enumerate(r[name] for r in records())) for name in HEADER}
    ),
    "json lines": lambda: frame().write_ndjson() + "\n",
    "parquet": parquet,
    "xlsx": lambda: workbook([HEADER, *ROWS]),
    "xlsx with notes": lambda: workbook(
        [["Read me"]], [["Title"], [], *([None, *row] for row in [HEADER, *ROWS])]
    ),
    "xlsx half typed": lambda: workbook([HEADER, [*ROWS[0][:2], "1.234,5", *ROWS[0][3:]], *ROWS[1:]]),
}


def numbers(spell):
    return {"amount": spell, "count": spell}


LOWER_CASE = {"member": lambda value: str(value).lower()}
SPELLINGS = {
    "decimal commas": numbers(german),
    "thousands commas": numbers("{:,}".format),
    "thousands spaces": numbers(lambda value: german(value).replace(".", "\u202f")),
    "brackets": numbers(lambda value: f"({-value})" if value < 0 else value),
    "exponents": numbers("{:e}".format),
    "separate accents": {"city": lambda value: unicodedata.normalize("NFD", value)},
    "crlf": {"city": lambda value: value.replace("\n", "\r\n")},
    "day first": {"joined": "{:%d/%m/%Y}".format},
    "month first": {"joined": "{:%m/%d/%y}".format},
    "dotted dates": {"joined": "{:%d.%m.%Y}".format},
    "month names": {"joined": "{:%A, %B %d, %Y}".format},
    "midnights": {"joined": "{}T02:00:00+02:00".format},
    "xlsx half typed": LOWER_CASE | {"amount": lambda value: "1.234,5" if value == 1234.5 else value},
} | dict.fromkeys(
    ["json", "wrapped json", "json columns", "json lines", "parquet", "xlsx", "xlsx with notes"], LOWER_CASE
)


def own_cells(variant):
    """For each row, the cells that the variant writes in its own way."""
    gap = {"question marks": "?", "n/a": " N/A"}.get(variant)
    for values in ROWS:
        row = dict(zip(HEADER, values, strict=True))
        spelt = {
            name: spell(row[name])
            for name, spell in SPELLINGS.get(variant, {}).items()
            if row[name] is not None
        }
        gaps = {name: gap for name in ("amount", "joined") if row[name] is None}
        yield gaps | {name: cell for name, cell in spelt.items() if cell != str(row[name])}


def test_the_clean_file(read):
    clean = read(text(), **OPTIONS)
    assert contents(clean)[:2] == [
        {
            "id": "007",
            "city": "Zürich",
            "amount": 1234.5,
            "count": 1200,
            "joined": "2024-01-31",
            "member": "True",
        },
        {"id": "008", "city": "NA", "amount": -0.25, "count": 7, "joined": "2024-02-01", "member": "False"},
    ]
    assert [clean.items.find(row[0]) for row in ROWS] == [0, 1, 2, 3, 4]
    assert clean.items.find("7") is None
    assert clean.pool.known_labels() == {0: "yes", 1: "no", 3: "no", 4: "yes"}
    assert clean.report.labels == {"no": 2, "yes": 2}
    assert [(column.read_as, column.gaps) for column in clean.report.columns] == [
        ("id", 0), ("category", 1), ("number", 1), ("number", 0), ("date", 1), ("category", 0), ("label", 1),
    ]  # fmt: skip


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_like_the_clean_file(read, predict, variant):
    clean, content = read(text(), **OPTIONS), VARIANTS[variant]()
    other = read(content, "misleading.png", **OPTIONS)
    assert [column.read_as for column in other.report.columns] == [c.read_as for c in clean.report.columns]
    assert contents(other) == [
        row | cells for row, cells in zip(contents(clean), own_cells(variant), strict=True)
    ]
    assert other.pool.known_labels() == clean.pool.known_labels()
    np.testing.assert_array_equal(other.pool.features.matrix, clean.pool.features.matrix)
    assert predict(clean, content) == ([row[0] for row in ROWS], clean.pool.features.matrix.tolist())


@pytest.mark.parametrize(
    "content",
    [
        lambda: text(header=[name.upper() for name in HEADER]),
        lambda: text(number="€{:,}".format),
        lambda: text(";", number=lambda value: f"{german(value)} EUR"),
        lambda: text(number=lambda value: f"{round(100 * value, 6)}%"),
        lambda: frame().select(reversed(HEADER)).write_csv(),
    ],
)
def test_what_annotators_see_differently_has_the_same_features(read, predict, content):
    clean = read(text(), **OPTIONS)
    np.testing.assert_array_equal(read(content(), **OPTIONS).pool.features.matrix, clean.pool.features.matrix)
    assert predict(clean, content())[1] == clean.pool.features.matrix.tolist()


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("title", "header is row 3"),
        ("empty rows", "as empty: row 3, 8, 9, 10"),
        ("empty column", "neither name nor values: 1"),
        ("totals", "as totals: row 7"),
        ("repeated header", "repeated header: row 3"),
        ("xlsx with notes", "left out 'Sheet1'"),
    ],
)
def test_whatever_is_passed_over_is_reported(read, variant, note):
    assert note in " ".join(read(VARIANTS[variant](), **OPTIONS).report.notes)


def test_a_last_row_called_total_stays_if_it_is_no_sum_or_a_common_value(read):
    assert len(read("name,x\nShell,1\nEsso,5\nTotal,2\n").items) == 3
    assert len(read("name,x\nTotal,1\nEsso,5\nTotal,6\n").items) == 3


def test_two_sheets_with_tables_need_a_choice(read):
    book = workbook([HEADER, *ROWS], [HEADER, *ROWS[:3]])
    with pytest.raises(Exception, match=r"'Sheet1', 'Sheet2'.*sheet option"):
        read(book)
    assert len(read(book, sheet="sheet2").items) == 3


def test_a_value_merged_over_rows_holds_for_each(read):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 4, 1, 9])
        sheet.write_column("B1", ["y", "a"])
        sheet.merge_range("B3:B4", "b")
    assert read(out.getvalue(), label_column="y").pool.known_labels() == {0: "a", 1: "b", 2: "b"}


@pytest.mark.parametrize("late", ["?", " 2.5", '"2.5"', "1e3", "inf", "", '"1,234.5"', "2.5 ", "007", "many"])
def test_a_late_oddity_among_decimals_reads_the_same_in_any_column(read, late):
    """All but the first column of decimals are first tried as plain numbers."""
    rows = [f"{row}.25,{row}.25" for row in range(100)]

    def outcome(last):
        try:
            prepared = read("\n".join(["a,b", *rows, last, "3.5,3.5"]).encode())
        except InvalidInput as error:
            return error.code
        return sorted(map(str, prepared.items.cells[100].values())), sorted(
            prepared.pool.features.matrix[100]
        )

    assert outcome(f"1.5,{late}") == outcome(f"{late},1.5")
