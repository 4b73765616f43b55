"""What each column is taken for, the features it gives, and how a later file is read by them."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from stopwise.errors import InvalidInput

COUNT = 40


def table(**columns):
    return pl.DataFrame(columns).write_csv()


@pytest.mark.parametrize(
    ("name", "cell", "kind"),
    [
        ("n", lambda n: n + 1, "row_number"),
        ("", lambda n: n, "row_number"),
        ("", lambda n: n * 37 % 101, "identifier"),
        ("CustomerId", lambda n: n * 37 % 101, "identifier"),
        ("Customer No", lambda n: 70_000 + n * 37 % 101, "identifier"),
        ("account_number", lambda n: 70_000 + n * 37 % 23, "identifier"),
        ("floor_no", lambda n: n % 7, "number"),
        ("postcode", lambda n: str(20_000 + 911 * (n % 20)) if n else "1011 AB", "category"),
        ("district", lambda n: f"{n % 20:02}" if n else "2B", "category"),
        ("diagnosis", lambda n: f"{250 + n % 20}.1" if n % 13 else "V57", "category"),
        ("sent", lambda n: f"Tue Mar {n % 28 + 1:02} 08:15:00 +0100 2021", "date"),
        ("paid", lambda n: n * 37 % 101, "number"),
        ("key", lambda n: f"K-{n * 37:x}", "identifier"),
        ("c", lambda n: "same", "constant"),
        ("c", lambda n: None, "empty"),
        ("c", lambda n: ["none", "unknown"][n % 2], "category"),
        ("c", lambda n: ["x", None][n % 2], "category"),
        ("c", lambda n: ["1", "2", "3", "4", "5more"][n % 5], "category"),
        ("zip", lambda n: ["02134", "90210"][n % 2], "category"),
        ("version", lambda n: f"1.{n % 3}.10", "category"),
        ("weight", lambda n: f"{n * n} kg", "number"),
        ("time", lambda n: f"{n % 12 + 1}:30 pm", "date"),
        ("name", lambda n: f"Smith{n}, {['Mr.', 'Mrs.'][n % 2]} John Jacob", "words"),
        ("remark", lambda n: f"the parcel came {n} days late", "text"),
        ("remark", lambda n: f"包裹晚了{n}天才送到我家里", "text"),
        ("remark", lambda n: f"the parcel came {n % 3} days late", "category"),
        ("title", lambda n: f"Acme X{n} Cordless Drill 18V", "text"),
        ("title", lambda n: f"{['Clerk', 'Cook'][n % 2]} Grade {n}", "words"),
        ("label", lambda n: f'[[{n}, {n + 4}, "PLACE"]]' if n % 3 else "[]", "ignored"),
        ("entities", lambda n: f'[{{"text": "the old mill", "start": {n}, "end": {n + 12}}}]', "ignored"),
        ("tokens", lambda n: str(list(range(n, 2 * n + 20))), "words"),
        ("tags", lambda n: str(list(range(n % 3 + 2))), "category"),
    ],
)
def test_kinds(read, name, cell, kind):
    content = table(**{name: [cell(n) for n in range(COUNT)], "x": np.sin(range(COUNT))})
    assert read(content, features="tfidf").report.columns[0].read_as == kind


def test_numbers_keep_their_units_and_gaps_get_the_median_and_a_flag(read):
    assert read("x\n10\n?\n-3\n250\n").pool.features.matrix.tolist() == [[10, 0], [10, 1], [-3, 0], [250, 0]]


def test_numbers_past_float32_stay_finite_and_apart(read):
    prepared = read("a,b\n1e300,1700000000001\n-1e300,1700000000003\ninf,1700000000002\n")
    assert np.isfinite(prepared.pool.features.matrix).all()
    assert prepared.pool.features.matrix[:, 2].tolist() == [0, 2, 1]
    assert all(column.note for column in prepared.report.columns)


def test_a_date_gives_its_day_month_weekday_and_hour(read):
    matrix = read("t\n1970-01-02 06:00\n1970-02-01T12:00:00Z\n").pool.features.matrix
    assert matrix.tolist() == [[1.25, 1, 4, 6], [31.5, 2, 6, 12]]


def test_duplicates_agree_in_all_that_annotators_see_but_their_ids(read):
    content = "k,x,c,note,y\na,1.0,p,u,A\nb,1.0,p,u,B\nc,1.00000001,p,u,\nd,,P,u,\ne,,P,u,\nf,1.0,p,v,\n"
    prepared = read(content, id_column="k", label_column="y", ignore_columns=["note"])
    assert prepared.pool.duplicates.tolist() == [0, 0, 2, 3, 3, 5]
    assert prepared.report.duplicates == 2
    assert prepared.items.cells[1] == {"k": "b", "x": 1, "c": "p", "note": "u"}


def test_many_valued_categories_have_bounded_width_and_stay_apart(read, predict):
    prepared = read(table(c=[f"v{n % 300}" for n in range(3_000)]))
    matrix = prepared.pool.features.matrix
    assert matrix.shape[1] == 65
    assert len(np.unique(matrix, axis=0)) == 300
    [unseen] = predict(prepared, "c\nnew")[1]
    assert not any(unseen[:64]) and unseen[64] > matrix[:, 64].max()


def test_a_later_file_is_read_by_the_schema(read, predict):
    content = "k,x,c,code,note,y\na,1.5,red,007,u,A\nb,2.5,green,010,v,B\nc,3.5,blue,010,v,B\n"
    prepared = read(content, id_column="k", label_column="y", ignore_columns=["note"])
    first = prepared.pool.features.matrix[0].tolist()
    assert predict(prepared, "CODE,extra, X ,c\n7,?,1.5,Red") == (["0"], [first])
    assert predict(prepared, '{"k": 5, "x": 1.5, "c": "red", "code": "007"}') == (["5"], [first])
    assert predict(prepared, "x,c,code\n,pink,999") == (["0"], [[0, 0, 0, 0.5, 2.5]])
    with pytest.raises(InvalidInput, match="no column 'x'"):
        predict(prepared, "c,code\nred,007")
    with pytest.raises(InvalidInput, match="'x' has 'many' in row 2"):
        predict(prepared, "x,c,code\nmany,red,007")


def test_a_later_file_inherits_what_it_cannot_show(read, predict):
    prepared = read("d;x\n13/01/1970;0,5\n14/01/1970;1500\n")
    assert predict(prepared, "d;x\n02/01/1970;1.234")[1] == [[1, 4, 1234]]
    assert predict(prepared, "d,x\n1970-01-02,1.250")[1] == [[1, 4, 1.25]]


def test_percentages_are_put_on_the_scale_of_the_data_set(read, predict):
    assert predict(read("x\n10\n80\n"), "x\n50%")[1] == [[50]]
    assert predict(read("x\n0.1\n0.8\n"), "x\n50%")[1] == [[0.5]]
    assert predict(read("x\n10%\n80%\n"), "x\n50")[1] == [[0.5]]
    with pytest.raises(InvalidInput, match="numbers in kg"):
        predict(read("x\n10 kg\n80 kg\n"), "x\n50 g")


def test_numbered_columns_are_a_header(read):
    assert read(",0,1\n0,0.5,7\n1,0.1,9\n").pool.features.matrix.shape == (2, 2)


def test_quotes_in_tab_separated_text_are_characters(read):
    prepared = read('y\tc\nham\t"Hi" he said\nspam\t5" nail\n', label_column="y")
    assert [prepared.items.cells[n]["c"] for n in range(2)] == ['"Hi" he said', '5" nail']


def test_nested_json_is_flattened_and_late_keys_are_gaps_before(read):
    prepared = read('{"a": {"b": 1}}\n{"a": {"b": 5}}\n' * 2_600 + '{"a": {"b": 2.5}, "c": "x"}')
    assert prepared.items.cells[0] == {"a.b": 1, "c": None}
    assert prepared.items.cells[5_200] == {"a.b": 2.5, "c": "x"}


def test_own_embeddings_stand_for_the_text_and_need_no_model(read, predict, monkeypatch, tmp_path):
    monkeypatch.setenv("STOPWISE_MODEL_DIR", str(tmp_path))
    vectors = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)[[0, 1, 0]]
    texts = pl.DataFrame({"text": ["one thing", "another thing", "a third thing"]})
    np.save(array := io.BytesIO(), vectors)
    with zipfile.ZipFile(both := io.BytesIO(), "w") as archive:
        archive.writestr("texts.csv", texts.write_csv())
        archive.writestr("vectors.npy", array.getvalue())
    together = texts.with_columns(embedding=pl.Series(vectors).arr.to_list())
    together.write_parquet(parquet := io.BytesIO())
    for content in (both.getvalue(), together.write_ndjson(), parquet.getvalue()):
        prepared = read(content, text_column="text")
        assert (prepared.kind, prepared.items.cells[1]) == ("text", {"text": "another thing"})
        assert prepared.pool.features.matrix.tolist() == vectors.tolist()
        assert prepared.pool.duplicates.tolist() == [0, 1, 2]
        assert predict(prepared, array.getvalue())[1] == vectors.tolist()
    assert read(array.getvalue()).pool.features.matrix.tolist() == vectors.tolist()


def test_a_named_column_shows_the_header_where_the_layout_cannot(read):
    assert len(read("Source,CRM\n\nc,label\nu,p\nv,n\n", label_column="label").items) == 2
    stray_note = "c,\nu,\nv,check\nw,\nz,\n"
    assert len(read(stray_note, category_columns=["c"]).items) == 4
    with pytest.raises(InvalidInput, match="header_row"):
        read(stray_note)


def test_labels_that_look_alike_are_kept_apart_and_pointed_out(read):
    report = read("x,y\n4,Yes\n1,yes.\n9,no\n", label_column="y").report
    assert report.labels == {"Yes": 1, "no": 1, "yes.": 1}
    assert report.notes == ["The labels 'Yes', 'yes.' look alike but stay apart."]


@pytest.mark.parametrize(
    "content",
    ['x\n"3,000"\n"1,250"\n"2,001"\n129', "x;c\n3.000;a\n1.250;a\n2.001;a\n129;a", 'x\n"$3,000"\n"$1,250"'],
)
def test_thousands_that_the_whole_column_makes_plain(read, content):
    assert read(content).pool.features.matrix[:2].tolist() == [[3000], [1250]]


@pytest.mark.parametrize(("cell", "stray"), [("{}", "3-4"), ("{} Mar 2021", "2021")])
def test_a_mixed_column_beside_texts_is_shown_but_not_learned_from(read, predict, cell, stray):
    cells = [*(cell.format(n + 1) for n in range(20)), stray]
    with pytest.raises(InvalidInput, match="row 22"):
        read(table(issue=cells))
    content = table(issue=cells, title=[f"a study of {n} sleepy owls" for n in range(21)])
    prepared = read(content, features="tfidf")
    issue = prepared.report.columns[0]
    assert issue.read_as == "ignored" and "row 22" in issue.note
    assert prepared.items.cells[20]["issue"] == stray and len(predict(prepared, content)[0]) == 21


def test_single_words_are_texts_if_there_is_nothing_else(read):
    words = [
        start + end for start in ("sun", "moon", "star", "day") for end in ("", "s", "lit", "light", "y")
    ]
    assert read(table(word=words), features="tfidf").kind == "text"
    with pytest.raises(InvalidInput, match="No column can be learned"):
        read(table(picture=[f"/uploads/{word}.png" for word in words]))


def test_a_column_called_id_that_cannot_give_the_ids_is_pointed_out(read):
    assert "ids are positions" in read("id,x\n1,5\n1,9\n2,4\n").report.notes[0]
    assert not read("id,x\n1,5\n3,9\n2,4\n").report.notes


def test_stored_options_are_not_held_to_the_rules_for_requests(read, predict, add):
    prepared = read("x\n5\n9\n")
    prepared = replace(prepared, encoder=prepared.encoder.reading({"encoding": "utf 8", "retired": True}))
    assert predict(prepared, "x\n7\n")[1] == [[7]]
    assert len(add(prepared, "x\n7\n").items) == 3
