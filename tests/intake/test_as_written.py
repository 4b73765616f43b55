"""Annotators and exports get each cell as it was written, and each row under its own id."""

import csv
import gzip
import io
import json

import polars as pl
import pytest

from stopwise.errors import InvalidInput
from stopwise.exports.formats import write_csv
from stopwise.exports.originals import Originals
from stopwise.intake.items import Items
from tests.intake.samples import column, contents, kinds, lines
from tests.vision.pictures import ids

HEADER = ["first", "version", "share", "phone", "sent", "member", "plain"]
ROWS = [
    ["0.25", "3.10", "2%", "+442079460001", "2024-03-10T23:30:00-08:00", "Yes", "1.25"],
    ["0.25", "3.1", "2%", "+442079460001", "2024-03-10T23:30:00-08:00", "Yes", "1.25"],
    ["1.75", "+4.50", "7.5%", "+442079460002", "2024-03-11T09:00:00-08:00", "NO", ""],
    ["1.75", "1e3", "n/a", "+442079460002", "", "no", "-3"],
]


def exported(prepared, **options):
    originals = Originals(prepared.items.cells, is_one_file=False, **options)
    return pl.DataFrame(originals.columns(slice(0, len(prepared.items))))


def as_csv(frame, **options):
    write_csv([frame], out := io.BytesIO(), **options)
    return out.getvalue().decode()


def written_back(prepared):
    return list(csv.reader(io.StringIO(as_csv(exported(prepared, as_text=True), escape=False), newline="")))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("width", [2, 7])
def test_cells_come_back_as_written(read, add, end, width):
    rows = [row[:width] for row in [HEADER, *ROWS]]
    prepared = read(end.join(map(",".join, rows)))
    assert written_back(prepared) == rows
    assert column(prepared, "version") == ["3.10", 3.1, "+4.50", "1e3"]
    assert prepared.pool.duplicates.tolist() == [0, 1, 2, 3]
    more = [rows[1], ["9.000", "07", "0.5%", "+442079460003", "2024-01-02", "YES", "2.5"][:width]]
    grown = add(prepared, lines(*(";".join(reversed(row)) for row in [rows[0], *more])), decimal="point")
    assert written_back(grown) == rows + more
    assert grown.pool.duplicates.tolist() == [0, 1, 2, 3, 0, 5]


def test_typed_exports_have_numbers_only_where_no_cell_changes(read):
    frame = exported(read("a,b,c\n1,1.25,1.25\n-7,,3.10\n,4,2\n"))
    assert frame.to_dict(as_series=False) == {
        "a": [1, -7, None],
        "b": [1.25, None, 4],
        "c": ["1.25", "3.10", "2"],
    }


def test_numbers_of_typed_formats_are_not_respelt(read, add):
    prepared = read(json.dumps([{"x": 1.234, "y": 3}, {"x": "n/a", "y": 0.5}, {"x": 2, "y": 7}]))
    grown = add(prepared, "x,y\n5,1.50\n6,8\n")
    assert written_back(grown)[1:] == [["1.234", "3"], ["n/a", "0.5"], ["2", "7"], ["5", "1.50"], ["6", "8"]]
    assert column(grown, "y") == [3, 0.5, 7, "1.50", 8]


def test_a_remark_among_numbers_may_span_lines(read):
    prepared = read(
        'x,note\n"ask,\n""Ann""",a long remark\n2,another remark\n5,a long remark\n', number_columns=["x"]
    )
    assert column(prepared, "x") == ['ask,\n"Ann"', 2, 5]
    assert exported(prepared)["x"].to_list() == ['ask,\n"Ann"', "2", "5"]


def test_items_stored_without_lines_still_open(read):
    prepared = read('[{"x": 1.5, "c": "p"}, {"x": 4, "c": "q"}]')
    arrays = {name: array for name, array in prepared.items.arrays().items() if ".lines." not in name}
    assert Items.restore(arrays).cells[0] == {"x": 1.5, "c": "p"}


def test_csv_quotes_what_any_spreadsheet_would_split():
    frame = pl.DataFrame({"t": ["a;=1+1", "b\t=2", "@ann", "-5", None], "n": range(5)})
    assert as_csv(frame).splitlines()[1:] == ['"a;=1+1",0', '"b\t=2",1', "'@ann,2", "-5,3", ",4"]
    assert as_csv(frame, escape=False).splitlines()[3] == "@ann,2"


def test_a_unique_column_named_id_gives_the_ids(read, predict):
    prepared = read("ID,x\n1,0.5\n2,7\n3,4\n")
    assert (ids(prepared), kinds(prepared)["ID"]) == (["1", "2", "3"], "id")
    assert predict(prepared, "id,x\n9,1")[0] == ["9"]
    assert ids(read("id,x\n1,0.5\n1,7\n3,4\n")) == ids(read("id,x\n1,0.5\n,7\n3,4\n")) == ["0", "1", "2"]
    assert ids(read("id,k,x\n1,a,0.5\n2,b,7\n", id_column="k")) == ["a", "b"]


@pytest.mark.parametrize("start", ["x", "id"])
def test_the_same_rows_saved_again_add_nothing(read, add, start):
    content = f"{start},y\n1,0.5\n5,7\n3,4\n"
    old = read(content)
    assert add(old, gzip.compress(content.replace("\n", "\r\n").encode())) is old
    assert contents(add(old, f"{start},y\n2,0.5\n6,7\n4,4\n"))[3]["y"] == 0.5


def test_a_changed_row_under_a_known_id_is_refused(read, add):
    with pytest.raises(InvalidInput, match="already has an item '1'"):
        add(read("id,y\n1,0.5\n5,7\n"), "id,y\n1,0.5\n5,8\n")
