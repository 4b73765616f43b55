"""A user's own file, from the upload through a queue to the export."""

import csv
import io
import json

import pytest

from tests.helpers import Queue, ok, problem, unique_name, upload
from tests.intake.samples import zipped


def table(*labels):
    return "\n".join(["size,topic", *(f"{n * n}.5,{label}" for n, label in enumerate(labels))]).encode()


def create(http, dataset, **spec):
    return http.put(f"/v1/queues/{unique_name()}", json={"dataset": dataset, "gamma": 0.01} | spec)


def exported(queue, **params):
    return [
        json.loads(line) for line in queue.http.get(f"{queue.path}/export", params=params).text.splitlines()
    ]


def test_an_export_joins_on_the_files_own_columns(http):
    rows = [f"{n + 1},{5_000 + n * 7 % 11},{n}.10,@ann;{n % 2}" for n in range(6)]
    queue = Queue(http, upload(http, "\n".join(["id,Order No,size,by", *rows]).encode()), None)
    query = queue.next()
    ok(queue.answer(query, label="b"), 201)
    assert [(row["id"], row["Order No"]) for row in exported(queue)] == [
        tuple(row.split(",")[:2]) for row in rows
    ]
    assert [(row["id"], row["label"]) for row in exported(queue, source="human")] == [
        (query["item"]["id"], "b")
    ]
    assert exported(queue, source="imported") == []

    def cells(**params):
        reply = http.get(f"{queue.path}/export", params={"format": "csv", "columns": True} | params)
        return [",".join(row[4:-1]) for row in csv.reader(io.StringIO(reply.text))][1:]

    assert cells(escape=False) == rows
    assert cells() == [row.replace("@", "'@") for row in rows]


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_an_export_may_have_no_rows(new_queue, format):
    queue = new_queue(20)
    reply = queue.http.get(f"{queue.path}/export", params={"format": format, "source": "human"})
    assert (reply.status_code, reply.content[:2]) == (
        200,
        {"csv": b"id", "parquet": b"PA", "xlsx": b"PK"}[format],
    )


def test_an_unknown_query_parameter_is_refused(new_queue):
    queue = new_queue(20)
    assert "'format'" in problem(queue.http.get(f"{queue.path}/model?format=onnx"), 422, "invalid_request")
    assert "columns" in problem(queue.http.get(f"{queue.path}/export?column=true"), 422, "invalid_request")


def test_a_queue_takes_its_classes_from_known_labels(http):
    dataset = upload(http, table("q", "-1", "p", "", "r"), label_column="topic")
    assert ok(create(http, dataset), 201)["classes"] == ["p", "q", "r"]
    assert "row 6: The label 'r'" in problem(create(http, dataset, classes=["p", "q"]), 422, "unknown_class")
    problem(create(http, upload(http, table("1", "-1", "0"), label_column="topic")), 422, "invalid_request")


@pytest.mark.parametrize(("classes", "imported"), [(["0", "1"], "02"), (["-1", "0", "1"], "0124")])
def test_minus_one_is_a_label_only_where_it_is_a_class(http, classes, imported):
    dataset = upload(http, table("0", "-1", "1", ""), label_column="topic")
    queue = Queue(http, dataset, None, classes=classes)
    ok(http.post(f"/v1/datasets/{dataset}/items", files={"file": ("more.csv", b"size,topic\n77,-1\n")}))
    assert [row["id"] for row in exported(queue, source="imported")] == list(imported)
    assert {row["label"] for row in exported(queue)} <= set(classes)


def test_a_queue_over_its_own_answers_is_refused(http):
    dataset = upload(http, table("Sport", "News", "", "", "", "Sport", ""))
    refusal = create(http, dataset, classes=["sport", "news", "arts"])
    assert "label_column=topic" in problem(refusal, 422, "answers_in_column")
    ok(create(http, dataset, classes=["sport", "news"], force=True), 201)
    ok(create(http, dataset, classes=["urgent", "routine"]), 201)


def test_the_file_that_made_a_data_set_adds_nothing(http):
    dataset = upload(http, content := table("a", "b", "a"))
    for again in (content, content.replace(b"\n", b"\r\n")):
        reply = http.post(f"/v1/datasets/{dataset}/items", files={"file": ("again.csv", again)})
        assert ok(reply) == {"added": 0, "items": 3}


def test_each_table_of_one_file_is_added_once(http):
    dataset = upload(http, table("a", "b", "a"))
    both = zipped({"may.csv": "size,topic\n70.5,a\n", "june.csv": "size,topic\n80.5,a\n90.5,b\n"})
    added = [
        ok(http.post(f"/v1/datasets/{dataset}/items", files={"file": both}, data={"sheet": sheet}))["added"]
        for sheet in ("may.csv", "june.csv", "may.csv", "june.csv")
    ]
    assert added == [1, 2, 0, 0]
