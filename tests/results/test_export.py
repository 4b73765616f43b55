import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from tests.helpers import Queue, ok, problem, upload

AWKWARD = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", 'a "b", c\nd', "<&>é猫", "_x0041_", "bell\x07!", "007"]


def download(queue, format, **params):
    response = queue.http.get(f"{queue.path}/export", params={"format": format} | params)
    assert response.status_code == 200, response.text
    return response.content


def read(queue, format, **params):
    content = download(queue, format, **params)
    if format == "jsonl":
        return [json.loads(line) for line in content.splitlines()]
    if format == "csv":
        return list(csv.DictReader(io.StringIO(content.decode(), newline="")))
    if format == "parquet":
        return pl.read_parquet(content).to_dicts()
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_jsonl(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def test_every_format_gives_the_same_rows_across_many_parts(new_queue):
    queue = new_queue(15_000, stopping="never")
    asked, _ = queue.label(12)
    rows = read(queue, "jsonl")
    assert list(rows[0]) == ["id", "label", "source", "confidence", "annotator"]
    assert [row["id"] for row in rows] == list(map(str, range(15_000)))
    assert {row["id"] for row in rows if row["source"] == "human"} == set(asked)
    assert {row["id"] for row in rows if row["annotator"]} == set(asked)
    assert read(queue, "parquet") == rows
    for format in ("xlsx", "csv"):
        assert rows == [
            row | {"confidence": float(row["confidence"]), "annotator": row["annotator"] or None}
            for row in read(queue, format)
        ]

    wide = read(queue, "parquet", columns=True)
    assert wide[-1] == rows[-1] | ok(queue.http.get(f"{queue.path}/items/14999"))["item"]["fields"]


@pytest.fixture
def awkward(http):
    rows = [{"id": text, "=note": text, "size": n - 1.5, "big": 10**17 + n} for n, text in enumerate(AWKWARD)]
    dataset = upload(http, as_jsonl(rows), "items.jsonl", id_column="id", ignore_columns="=note,big")
    queue = Queue(http, dataset, None, classes=["=A1", "-1"])
    labels = [{"item": text, "label": ["=A1", "-1"][n % 2]} for n, text in enumerate(AWKWARD)]
    ok(queue.post("imports", labels=labels))
    return queue


@pytest.mark.parametrize("format", ["jsonl", "parquet", "xlsx"])
def test_text_comes_back_exactly(awkward, format):
    rows = read(awkward, format, columns=True)
    assert list(rows[0])[3:] == ["confidence", "original_id", "=note", "size", "big", "annotator"]
    assert [row["id"] for row in rows] == [row["=note"] for row in rows] == AWKWARD
    assert (rows[0]["label"], rows[0]["size"], str(rows[1]["big"])) == ("=A1", -1.5, str(10**17 + 1))


def test_no_cell_of_a_spreadsheet_runs(awkward):
    rows = read(awkward, "csv", columns=True)
    assert [row["'=note"] for row in rows] == [f"'{text}" for text in AWKWARD[:4]] + AWKWARD[4:]
    assert [row["label"] for row in rows[:2]] + [rows[0]["size"]] == ["'=A1", "-1", "-1.5"]
    book = zipfile.ZipFile(io.BytesIO(download(awkward, "xlsx", columns=True)))
    tags = {
        node.tag.rpartition("}")[2]
        for node in ElementTree.parse(book.open("xl/worksheets/sheet1.xml")).iter()
    }
    assert tags == {"worksheet", "sheetData", "row", "c", "is", "t", "v"}


def test_a_cell_too_long_for_a_workbook_is_refused(http):
    rows = [{"size": n / 3, "note": "x" * (40_000 if n == 2 else n + 1)} for n in range(5)]
    queue = Queue(http, upload(http, as_jsonl(rows), "items.jsonl", ignore_columns="note"), None)
    refusal = http.get(f"{queue.path}/export?format=xlsx&columns=true")
    assert "item '2'" in problem(refusal, 413, "too_large_for_xlsx")
    assert len(read(queue, "xlsx")) == 5


def test_an_export_follows_a_correction(new_queue):
    queue = new_queue()
    query = queue.next()
    for revision, label in enumerate("ab"):
        ok(queue.answer(query | {"revision": revision}, label=label))
        assert read(queue, "jsonl")[int(query["item"]["id"])]["label"] == label


def test_added_rows_may_be_of_other_types(http):
    dataset = upload(
        http, as_jsonl({"size": n * n % 5_003, "age": n % 7} for n in range(3_001)), "items.jsonl"
    )
    added = as_jsonl([{"size": 3, "age": 1.5}])
    ok(http.post(f"/v1/datasets/{dataset}/items", files={"file": ("more.jsonl", added)}))
    assert [row["age"] for row in read(Queue(http, dataset, None), "parquet", columns=True)[-2:]] == [4, 1.5]
