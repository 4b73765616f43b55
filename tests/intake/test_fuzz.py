"""Bounded fuzzing. Set FUZZ_EXAMPLES for a longer run."""

import contextlib
import csv
import io
import json
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.exports.originals import Originals
from stopwise.intake import delimited
from stopwise.intake.numbers import parse_numbers
from stopwise.intake.table import as_series

bounded = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRICKY = [
    "", " ", "0", "1", "2", "007", "-0", "1.5", "1,5", "1.234", "1,234", "(3)", "5%", "0%", "$2", "3 kg",
    "1e400", "1e308", "-1e308", "1e-320", "?", "NA", "nan", "a", "b", "é", "true", "Total", "2024-01-02",
    "1/2/03", "31/02/2024", "9999-12-31 24:00", "0000-01-01", "12:30", "[1, 2.5]", "a b c d e", "x y",
    '"', "\n", "\0", "*", "^a.*$", "row", "column_1", "\u0663", "\u00a0",
]  # fmt: skip
cells = st.sampled_from(TRICKY) | st.text(max_size=4)
options = st.fixed_dictionaries(
    {"features": st.just("tfidf")},
    optional={
        **dict.fromkeys(["id_column", "label_column", "text_column"], st.sampled_from("abc")),
        **dict.fromkeys(["number_columns", "category_columns"], st.lists(st.sampled_from("abc"), max_size=1)),
        "decimal": st.sampled_from(["point", "comma"]),
    },
)


def reads_or_refuses(read, predict, content, **options):
    try:
        prepared = read(content, **options)
    except InvalidInput as refusal:
        # That message is for what libraries say of a file, and must not hide a fault in our own code.
        assert "damaged" not in refusal.detail or isinstance(content, bytes)
        return
    matrix = prepared.pool.features.matrix
    assert matrix.dtype == np.float32 and np.isfinite(matrix).all() and matrix.size
    for position in range(len(matrix)):
        assert prepared.items.find(prepared.items.id(position)) == position
        assert isinstance(prepared.items.cells[position], dict)
    for as_text in (True, False):
        originals = Originals(prepared.items.cells, is_one_file=True, as_text=as_text)
        for name, cells in originals.columns(slice(0, len(matrix))).items():
            shown = [prepared.items.cells[position][name] for position in range(len(matrix))]
            assert all(a == b or float(a) == float(b) for a, b in zip(cells, shown, strict=True))
    np.testing.assert_allclose(matrix[prepared.pool.duplicates], matrix, atol=1e-6)
    json.dumps(prepared.encoder.recipe, allow_nan=False)
    with contextlib.suppress(InvalidInput):
        assert len(predict(prepared, content)[0]) == len(matrix)


@bounded
@given(st.data(), st.sampled_from(",;\t"), options)
def test_any_grid_is_read_or_refused(read, predict, data, separator, options):
    names = data.draw(st.just(["a", "b", "c"]) | st.lists(cells, min_size=1, max_size=3))
    pools = [st.sampled_from(data.draw(st.lists(cells, min_size=1, max_size=4))) for _ in names]
    rows = data.draw(st.lists(st.tuples(*pools), min_size=1, max_size=8))
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([names, *rows])
    reads_or_refuses(
        read, predict, out.getvalue(), **options if names == ["a", "b", "c"] else {"features": "tfidf"}
    )


scalars = st.none() | st.booleans() | st.integers() | st.floats() | cells | st.just("\ud83d")
keys = st.sampled_from(["a", "b", "", "0", "data", "columns", "\ud83d", "*"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=6
)


@bounded
@given(values | st.lists(st.dictionaries(keys, values), min_size=2, max_size=4))
def test_any_json_is_read_or_refused(read, predict, document):
    reads_or_refuses(read, predict, json.dumps(document), features="tfidf")


@bounded
@given(
    st.sampled_from(["csv", "ndjson", "excel", "parquet"]),
    st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3)), max_size=3),
)
def test_a_damaged_file_is_read_or_refused(read, predict, writer, damages):
    frame = as_series([1.5, None, 3, 8]).to_frame("a").with_columns(b=as_series(["x", 'y,"z"', None, "x"]))
    getattr(frame, f"write_{writer}")(out := io.BytesIO())
    content = bytearray(out.getvalue())
    for share, junk in damages:
        at = int(share * len(content))
        content[at : at + max(len(junk), 1)] = junk
    reads_or_refuses(read, predict, bytes(content), features="tfidf")


@bounded
@given(
    st.lists(
        st.sampled_from(
            ["x", "1", ",", ",", "\n", "\r\n", "\r", " ", '"', '"p,\n""q"', "u,v\n", '""', "\\", "#"]
        )
    )
)
def test_the_quick_reader_agrees_with_the_careful_one(monkeypatch, pieces):
    def outcome():
        content = ("a,b\n" + "".join(pieces)).encode()
        try:
            table = delimited.read_delimited(content, "", ReadOptions(separator="comma", header_row=1), [])
        except InvalidInput as refusal:
            return refusal.detail
        return table.rows.tolist(), [
            [(cell or "").strip() for cell in cells] for cells in table.cells.values()
        ]

    quick = outcome()
    with monkeypatch.context() as patch:
        patch.setattr(delimited, "_read_quickly", lambda *_, **__: None)
        assert outcome() == quick


@bounded
@given(
    st.decimals(-(10**9), 10**9, places=2),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "USD {}", "{} kg"]),
)
def test_a_formatted_number_keeps_its_value(number, marks, form):
    written = form.format(f"{number:,}".translate(str.maketrans(",.", marks)))
    assert parse_numbers(as_series([written])).values().tolist() == [float(number)]
