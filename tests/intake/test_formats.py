"""Archives, workbooks and reference lists, and the limits on each."""

import bz2
import io
import json
import lzma
import struct
import tarfile

import pytest

from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake import archives, limits
from tests.intake.samples import MOODS, TEXTS, column, contents, kinds, lines, tarred, zipped
from tests.vision.pictures import ids, saved, scene

TABLE = lines("size,count", *(f"{n}.5,{n * n}" for n in range(8)))
FILES = {f"set/{mood}/{n}.txt": text for n, (text, mood) in enumerate(zip(TEXTS, MOODS, strict=True))}


def ods(*rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(
        row if isinstance(row, str) else f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    content = (
        f'<office:document-content><table:table table:name="S">{body}</table:table></office:document-content>'
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def xls(cells):
    """One sheet of numbers by row and column, in the least container that holds it."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def entry(name, kind, child, size):
        written = name.encode("utf-16-le").ljust(64, b"\0")
        return written + struct.pack(
            "<HBB3i36xiQ", 2 * len(name) + 2, kind, 1, -1, -1, child, 2 if size else -2, size
        )

    start = record(0x809, struct.pack("<HH12x", 0x600, 5))
    book = start + record(0x85, struct.pack("<IHBB", 37, 0, 1, 0) + b"S") + record(0xA)
    book += record(0x809, struct.pack("<HH12x", 0x600, 0x10))
    book += b"".join(record(0x203, struct.pack("<HHHd", *at, 0, value)) for at, value in cells.items())
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10i", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    names = entry("Root Entry", 5, 1, 0) + entry("Workbook", 2, -1, 4096)
    parts = head.ljust(512, b"\xff"), sectors.ljust(512, b"\xff"), names.ljust(512, b"\0")
    return b"".join(parts) + (book + record(0xA)).ljust(4096, b"\0")


PACKED = {
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "tar": lambda text: tarred({"./data/table.csv": text, "README": "About the table"}),
    "tar.xz": lambda text: tarred({"table": text}, "xz"),
    "beside a chart": lambda text: zipped({"table.csv": text, "1.png": saved(scene("discs", 0))}),
}


@pytest.mark.parametrize("way", PACKED)
def test_a_packed_table(read, monkeypatch, way):
    assert contents(read(PACKED[way](TABLE))) == contents(read(TABLE))
    monkeypatch.setattr(limits, "FREE_BYTES", 1_000)
    monkeypatch.setattr(limits, "MAX_GROWTH", 0)
    with pytest.raises(TooLarge, match="times its size"):
        read(PACKED[way](TABLE * 100))


def test_other_workbooks(read):
    empty = '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>'
    assert contents(read(ods(["c", "x"], ["p", 1.5], ["q", 4], empty))) == [
        {"c": "p", "x": 1.5},
        {"c": "q", "x": 4},
    ]
    assert column(read(xls({(n, 0): n * n / 2 for n in range(4)}), header_row=0), "column_1") == [
        0,
        0.5,
        2,
        4.5,
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "text"), [(10**6, 90, "x"), (10**5, 1, "x" * 10**4)], ids=["cells", "text"]
)
def test_a_small_workbook_does_not_fill_memory(read, rows, columns, text):
    cell = f'table:number-columns-repeated="{columns}" office:value-type="string"><text:p>{text}</text:p>'
    row = f'table:number-rows-repeated="{rows}"><table:table-cell {cell}</table:table-cell>'
    for book in (ods(f"<table:table-row {row}</table:table-row>"), xls({(0, 0): 1, (65_535, 255): 2})):
        with pytest.raises(TooLarge):
            read(book)


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "gz")])
def test_text_files_are_items_with_their_paths_as_ids(read, predict, add, pack):
    options = {"features": "tfidf", "folder_labels": True}
    prepared = read(pack(FILES | {"README.txt": "About the set"}), **options)
    assert (prepared.kind, ids(prepared), contents(prepared)[0]) == ("text", list(FILES), {"text": TEXTS[0]})
    assert list(prepared.pool.known_labels().values()) == MOODS
    assert predict(prepared, pack(FILES)) == (list(FILES), prepared.pool.features.matrix.tolist())
    grown = add(prepared, pack({"good/a.txt": "very fine", "good/b.txt": "all fine"}), **options)
    assert (ids(grown)[-1], grown.report.labels) == ("good/b.txt", {"bad": 4, "good": 6})


def test_text_files_take_labels_from_a_table_that_lists_them(read):
    listed = lines("file,mood", *(f"{n}.txt,{MOODS[n]}" for n in (5, 0, 2)))
    prepared = read(zipped(FILES | {"labels.csv": listed}), features="tfidf", label_column="mood")
    assert prepared.pool.known_labels() == {0: "bad", 2: "bad", 5: "good"}


def test_a_tar_is_held_to_the_limits_of_a_zip(read, monkeypatch):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a" * 100_000))
    with pytest.raises(InvalidInput, match="header is too long"):
        read(out.getvalue())
    monkeypatch.setattr(archives, "MAX_FILES", 7)
    with pytest.raises(TooLarge, match="limit is 7"):
        read(tarred(FILES))


def test_references_are_learned_by_title_and_abstract(read):
    entries = [
        f"TY  - JOUR\r\nAU  - Doe, A.\r\nAU  - Roe, B.\r\n{'TI' if n else 'T1'}  - Study {n}\r\n"
        f"AB  - {text}\r\nand so on\r\nPY  - 201{n}\r\nER  - \r\n"
        for n, text in enumerate(TEXTS)
    ]
    prepared = read("\r\n".join(entries), features="tfidf")
    assert contents(prepared)[0] == {
        "type_of_reference": "JOUR",
        "authors": "Doe, A.; Roe, B.",
        "title": "Study 0",
        "abstract": f"{TEXTS[0]} and so on",
        "year": "2010",
    }
    assert [name for name, kind in kinds(prepared).items() if kind != "ignored"] == ["title", "abstract"]
    assert (len(prepared.items), prepared.text_column) == (8, "abstract")


def test_a_list_of_items_is_found_at_any_depth_of_json(read, predict):
    items = [{"text": text, "spans": [{"start": n}]} for n, text in enumerate(TEXTS)]
    for document in (
        {"meta": {"page": 1}, "result": {"hits": items}},
        dict(zip("abcdefgh", items, strict=True)),
    ):
        prepared = read(json.dumps(document), features="tfidf")
        assert column(prepared, "text") == TEXTS
    assert (
        predict(prepared, json.dumps(items[0] | {"key": "a"}))[1]
        == prepared.pool.features.matrix[:1].tolist()
    )


def test_a_wrapper_may_share_a_name_with_its_items(read):
    document = {"body": "about this file", "rows": [{"body": text} for text in TEXTS]}
    assert column(read(json.dumps(document), text_column="body", features="tfidf"), "body") == TEXTS


def test_sheet_picks_one_of_several_lists_in_json(read):
    splits = json.dumps({"train": [{"x": 1}, {"x": 5}, {"x": 2}], "test": [{"x": 9}, {"x": 4}]})
    with pytest.raises(InvalidInput, match=r"'train', 'test'\. Set sheet"):
        read(splits)
    assert column(read(splits, sheet="test"), "x") == [9, 4]
