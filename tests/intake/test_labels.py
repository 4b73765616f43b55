"""Known labels as people and their tools save them, and columns that must not be learned from."""

import json

import pytest

from stopwise.errors import InvalidInput
from tests.intake.samples import MOODS, TEXTS, contents, kinds, lines


def labelled(*labels):
    return lines("x\ty", *(f"{n * n}.5\t{label}" for n, label in enumerate(labels)))


@pytest.mark.parametrize(
    ("written", "options", "meant"),
    [
        (["1.0", "", "0.0", "1"], {}, ["1", None, "0", "1"]),
        (["1.0", "1.5"], {}, ["1.0", "1.5"]),
        (["a", "NA", "?", "-", "nan", "none"], {}, ["a", None, None, None, None, "none"]),
        (["+", "-", "?"], {}, ["+", "-", None]),
        (["EU", "NA", "todo"], {"no_label": ["todo"]}, ["EU", "NA", None]),
        (['["a"]', "['b']", "[]", "[2]", "[draft]"], {}, ["a", "b", None, "2", "[draft]"]),
    ],
)
def test_spellings(read, written, options, meant):
    known = read(labelled(*written), label_column="y", **options).pool.known_labels()
    assert [known.get(row) for row in range(len(written))] == meant


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", '[[0, 4, "PER"]]'])
def test_several_labels_for_an_item_are_refused_by_row(read, cell):
    with pytest.raises(InvalidInput, match="row 3, but an item has one class"):
        read(labelled("a", cell), label_column="y")


def test_added_labels_are_spelt_as_the_data_sets(read, add):
    old = read(labelled("1.0", "1.5"), label_column="y")
    assert add(old, "x,y\n7,1.0\n", label_column="y").report.labels == {"1.0": 2, "1.5": 1}


def studio(n, text, mood):
    result = [{"value": {"choices": [mood]}, "from_name": "mood", "type": "choices"}]
    annotations = [{"id": n, "result": result, "was_cancelled": n > 3}] if n < 6 else []
    return {
        "id": n + 1,
        "annotations": annotations,
        "data": {"text": text},
        "total_annotations": len(annotations),
    }


def prodigy(n, text, mood):
    answer = "accept" if n < 4 else "reject"
    return {"text": text, "accept": [mood], "answer": answer, "_input_hash": n * n, "_task_hash": -n}


def doccano(n, text, mood):
    return {"id": n + 1, "text": text, "label": [mood] if n < 4 else [], "Comments": []}


@pytest.mark.parametrize(
    ("record", "options"), [(studio, {}), (prodigy, {}), (doccano, {"label_column": "label"})]
)
def test_another_tools_export(read, add, record, options):
    records = [record(n, TEXTS[n], MOODS[n]) for n in range(8)]
    prepared = read(json.dumps(records), features="tfidf", **options)
    assert prepared.pool.known_labels() == dict(enumerate(MOODS[:4]))
    assert [column.name for column in prepared.report.columns if column.learned] == [prepared.text_column]
    assert "bad" not in str(contents(prepared)[0])
    more = json.dumps([records[1] | {"id": 20}, records[7] | {"id": 21}])
    assert add(prepared, more, **options).pool.known[8:].tolist() == [1, -1]


def test_prodigys_answers_to_one_label_are_the_classes(read):
    answers = ["accept", "reject", "ignore", "reject"] * 2
    records = [
        {"text": t, "label": "RUDE", "answer": a, "_input_hash": 1}
        for t, a in zip(TEXTS, answers, strict=True)
    ]
    assert read(json.dumps(records), features="tfidf").report.labels == {"accept": 2, "reject": 4}


def test_fasttext(read):
    prepared = read(lines(*(f"__label__{MOODS[n]} {TEXTS[n]}" for n in range(8))), features="tfidf")
    assert contents(prepared) == [{"text": text} for text in TEXTS]
    assert list(prepared.pool.known_labels().values()) == MOODS


def test_what_is_filled_only_with_the_label_is_not_learned_from(read):
    rows = [
        f"{n * n},{n % 3 or ''}," + (f"{MOODS[n]},{'ann' if n else 'bo'}" if n < 4 else ",")
        for n in range(12)
    ]
    prepared = read(lines("x,gappy,mood,checked_by", *rows), label_column="mood")
    assert kinds(prepared) == {"x": "number", "gappy": "number", "mood": "label", "checked_by": "ignored"}


@pytest.mark.parametrize(("marks", "answers"), [(["b", "a"], ["a", "b"]), (["1.0", "0.0"], ["0", "1"])])
@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_mostly_blank_column_is_reported_with_its_values(read, marks, answers, blank):
    content = labelled(*marks, *[blank] * 6)
    assert [column.answers for column in read(content).report.columns] == [[], answers]
    assert read(content, category_columns=["y"]).report.columns[1].answers == []
    assert read(labelled(*marks * 3, blank)).report.columns[1].answers == []
