"""Bad or ambiguous input gets a message that names the cause, and the option that it names settles it."""

import gzip
import io
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake import limits

NUMBERS = "x,y\n" + "".join(f"{n * 1.5},{n * n}\n" for n in range(20))


def saved(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def archive(*names):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as file:
        for name in names:
            file.writestr(name, NUMBERS)
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "code", "words"),
    [
        ("", {}, "empty_file", "empty"),
        ("\ufeff", {}, "empty_file", "empty"),
        (" \n\n", {}, "empty_file", "empty"),
        ("a,b\n", {}, "no_rows", "'a', 'b'"),
        ("a,b", {}, "no_rows", "'a', 'b'"),
        ("[]", {}, "no_rows", "no data rows"),
        (np.random.default_rng(0).bytes(3000), {}, "unreadable_file", "binary"),
        (b"\0" * 100, {}, "unreadable_file", "binary"),
        (b"%PDF-1.7\n1 0 obj", {}, "unreadable_file", "binary"),
        (gzip.compress(NUMBERS.encode(), mtime=0)[:-20], {}, "unreadable_file", "cut short"),
        (b"PAR1\x15\x04 and no more", {}, "unreadable_file", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "unreadable_file", ".xlsx"),
        ("<!DOCTYPE html>\n<p>a,b</p>", {}, "not_a_table", "markup"),
        ("[1, 2]", {}, "not_a_table", "record 1"),
        ('{"a": 1}\n\n{"a": 2\n', {}, "bad_json", "line 3"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {}, "ragged_row", "row 3 has 2"),
        ("a,b\n1,2\n4,5,6\n6,7\n", {}, "ragged_row", "row 3 has 3"),
        ("a,b\nr1,1,2\nr1,4,5\n", {}, "ragged_row", "row 2"),
        ("% notes\n@RELATION r\n@attribute a real\n@data\n1\n", {}, "not_a_table", "ARFF"),
        ("1 1:0.5 4:2\n-1 2:1\n", {}, "not_a_table", "LIBSVM"),
        ("@article{key,\n title={T}\n}\n", {}, "not_a_table", "BibTeX"),
        ("FN Web of Science\nVR 1.0\nPT J\n", {}, "not_a_table", "RIS"),
        ("TY  - JOUR\nTI  - One\nER  - \nTY  - JOUR\nTI  - Cut", {}, "bad_ris", "2 references"),
        (b"%PDF-1.7\n1 0 obj", {}, "unreadable_file", "PDF"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(40), {}, "unreadable_file", "one JPEG image"),
        (b"SQLite format 3\0" + bytes(40), {}, "unreadable_file", "SQLITE"),
        (
            archive("[Content_Types].xml", "word/document.xml", "word/media/1.png"),
            {},
            "unreadable_file",
            "DOCX",
        ),
        (archive("a.pdf", "b.pdf"), {}, "not_a_table", "'a.pdf'"),
        (NUMBERS, {"folder_labels": True}, "bad_option", "label_column"),
        ("k,x\na,1\nb,2\na,3\n", {"id_column": "k"}, "repeated_id", "'a' in row 4 and in row 2"),
        ("k,x\na,1\n ,2\n", {"id_column": "k"}, "blank_id", "row 3"),
        (NUMBERS, {"label_column": "z"}, "unknown_column", "'z' (label_column). It has: 'x', 'y'"),
        (NUMBERS, {"ignore_columns": ["x,z"]}, "unknown_column", "'z'"),
        (NUMBERS, {"id_column": "x", "label_column": "X"}, "conflicting_options", "'X'"),
        ("t,x\n,1\n,5\n", {"text_column": "t", "features": "tfidf"}, "no_usable_column", "blank"),
        (NUMBERS.replace("\n", "\n-,-\n", 1), {}, "two_headers", "Row 2"),
        ("x;c\n3,000;a\n1,250;b\n2,001;a\n", {}, "ambiguous_decimal", "'3,000'"),
        (NUMBERS, {"features": "classic"}, "unknown_features", "auto or tfidf"),
        ("id,same,y\n1,a,p\n2,a,q\n", {"label_column": "y"}, "no_usable_column", "'same' (constant)"),
        ('x,y\n1,"a\tb"\n5,c\n', {"label_column": "y"}, "bad_label", "row 2"),
        (archive("train.csv", "test.csv"), {}, "ambiguous_sheet", "'train.csv', 'test.csv'"),
        (saved(np.array([[{}]], object)), {}, "bad_embeddings", "object"),
        (saved(np.array([[1, 2], [3, np.nan]])), {}, "bad_embeddings", "row 2"),
        ('{"v": [0.1, 2]}\n{"v": [0.3, 4]}\n{"v": [1.5, 2, 3]}', {}, "bad_embeddings", "line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_bad_input(read, content, options, code, words):
    with pytest.raises(InvalidInput) as refusal:
        read(content, **options)
    assert refusal.value.code == code
    assert words in refusal.value.detail


@pytest.mark.parametrize(
    ("content", "words", "option", "first"),
    [
        ('x,c\n"1,234",a\n7,b\n', "'1,234' in row 2", {"decimal": "point"}, [0, 1234]),
        ('x,c\n"1,234",a\n7,b\n', "'1,234' in row 2", {"decimal": "comma"}, [0, 1.234]),
        ("x;c\n1.000;a\n7;b\n", "'1.000' in row 2", {"decimal": "comma"}, [0, 1000]),
        ("d\n01/02/1970\n03/04/1970\n", "'01/02/1970'", {"date_order": "day_first"}, [31, 2, 6]),
        ("d\n01/02/1970\n13/1/1970\n1/13/1970", "row 2", {"date_order": "month_first"}, [1, 4]),
    ],
)
def test_an_option_settles_an_ambiguous_value(read, content, words, option, first):
    with pytest.raises(InvalidInput, match=f"{words}.*{next(iter(option))}"):
        read(content)
    assert read(content, **option).pool.features.matrix[0] == pytest.approx(first)


@pytest.mark.parametrize(
    ("content", "words", "option", "first"),
    [
        ("5.1,a\n4.9,b\n", "row 1 could be data", {"header_row": 0}, {"column_1": 5.1, "column_2": "a"}),
        ("land,2020\nA,1.5\nB,2\nC,4\n", "could be data", {"header_row": 1}, {"land": "A", "2020": 1.5}),
        (
            NUMBERS.replace("\n", "\nkg,m\n", 1),
            "Row 2 looks like units",
            {"skip_rows": [2]},
            {"x": 0, "y": 0},
        ),
        (
            NUMBERS.replace("\n", "\nkg,m\nreal,int\n", 1),
            "skip_rows=2,3",
            {"skip_rows": ["2,3"]},
            {"x": 0, "y": 0},
        ),
        (NUMBERS + "Source: us\n", "row 22", {"skip_rows": [22]}, {"x": 0, "y": 0}),
        (NUMBERS + "1\n2,3\n4,5,6\n", "skip_rows=22,24", {"skip_rows": ["22,24"]}, {"x": 0, "y": 0}),
        (NUMBERS.replace("0.0", "<1", 1), "'<1' in row 2", {"number_columns": ["x"]}, {"x": "<1", "y": 0}),
        (NUMBERS.replace("3.0", "3k", 1), "'3k' in row 4", {"category_columns": ["x"]}, {"x": "0.0", "y": 0}),
        ("語,x\n、,1\n本,5\n".encode("shift_jis"), "UTF-8", {"encoding": "shift_jis"}, {"語": "、", "x": 1}),
        ("c,x\nété,1\n".encode() + b"it\x92s,5\n", "Line 3", {"encoding": "utf-8"}, {"c": "été", "x": 1}),
        (
            archive("a/train.csv", "a/test.csv"),
            "sheet=a/train.csv",
            {"sheet": "a/train.csv"},
            {"x": 0, "y": 0},
        ),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_an_option_settles_what_is_ambiguous(read, content, words, option, first):
    with pytest.raises(InvalidInput) as refusal:
        read(content)
    assert words in refusal.value.detail
    assert next(iter(option)) in refusal.value.detail
    assert read(content, **option).items.cells[0] == first


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [
        ("MAX_ROWS", 19, "too_many_rows"),
        ("MAX_CELLS", 39, "too_many_rows"),
        ("MAX_COLUMNS", 1, "too_many_columns"),
    ],
)
@pytest.mark.parametrize(
    "writer", ["write_csv", "write_ndjson", "write_json", "write_parquet", "write_excel"]
)
def test_limits_on_shape_are_exact(read, monkeypatch, writer, limit, value, code):
    getattr(pl.read_csv(NUMBERS.encode()), writer)(out := io.BytesIO())
    monkeypatch.setattr(limits, limit, value + 1)
    assert len(read(out.getvalue()).items) == 20
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLarge) as refusal:
        read(out.getvalue())
    assert refusal.value.code == code


def test_the_limits_admit_a_million_rows_of_fifty_and_five_thousand_columns():
    assert limits.most_rows(52) >= 1_000_000
    assert limits.MAX_COLUMNS > 5_000


@pytest.mark.parametrize("before", [0, 100])
def test_a_long_cell_is_refused(read, before):
    with pytest.raises(TooLarge, match=f"row {before + 2}"):
        read("a,b\n" + "1,x\n" * before + "2," + "y" * (limits.MAX_CELL_LENGTH + 1))


def test_unpacked_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5_000)
    with pytest.raises(TooLarge, match="5,000 bytes"):
        read(gzip.compress(NUMBERS.encode() * 100))


def test_one_far_off_cell_does_not_fill_memory(read):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with pytest.raises(TooLarge):
        read(out.getvalue())


def test_a_shared_string_counts_once_for_each_of_its_cells(read):
    def workbook(copies):
        with xlsxwriter.Workbook(out := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["x", *range(10_000)])
            sheet.write_column("B1", ["note", *["long " * 6_000] * copies, *["short"] * (10_000 - copies)])
        return out.getvalue()

    assert len(read(workbook(10)).items) == 10_000
    with pytest.raises(TooLarge, match="500 times its size"):
        read(workbook(10_000))


def test_too_many_classes(read):
    with pytest.raises(TooLarge, match="1,001 values"):
        read("x,y\n" + "".join(f"{n % 7},c{n}\n" for n in range(1001)), label_column="y")
