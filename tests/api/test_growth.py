"""Adding items to a data set that queues are labelling."""

import json

import numpy as np
import pytest

from tests.helpers import THESIS, Queue, as_csv, blobs, ok, problem, upload


def add(http, dataset, content):
    return http.post(f"/v1/datasets/{dataset}/items", files={"file": ("more.csv", content)})


def test_new_items_are_asked_about_and_no_label_is_lost(http):
    dataset = upload(
        http,
        b"id,size,colour,known\nm,1.5,red,a\nz,7,blue,\nc,3,red,\n",
        id_column="id",
        label_column="known",
    )
    queue = Queue(http, dataset, None, stopping="never")
    first = queue.next()
    held = ok(queue.answer(first, label="b"))["next"]
    copy = ",".join(str(first["item"]["fields"][name]) for name in ("colour", "size"))

    more = f"colour,size,known,id\ngreen,9,,a\n{copy},,copy\nred,2,b,zz\n".encode()
    assert ok(add(http, dataset, more)) == {"added": 3, "items": 6}
    assert ok(add(http, dataset, more)) == {"added": 0, "items": 6}
    assert ok(add(http, dataset, b"id,size,colour\nd,4,blue\n")) == {"added": 1, "items": 7}
    asked, reply = set(), ok(queue.answer(held, label="a"), 201)["next"]
    while reply["kind"] == "query":
        asked.add(reply["item"]["id"])
        assert list(reply["item"]["fields"]) == list(first["item"]["fields"])
        reply = ok(queue.answer(reply, label="a"), 201)["next"]
    assert (asked, reply["reason"]) == ({"a", "d"}, "pool_exhausted")

    rows = {row["id"]: (row["label"], row["source"]) for row in queue.export()}
    assert list(rows) == ["m", "z", "c", "a", "copy", "zz", "d"]
    assert (rows[first["item"]["id"]], rows["copy"], rows["zz"]) == (("b", "human"),) * 2 + (
        ("b", "imported"),
    )


def test_a_faulty_file_adds_nothing(http):
    dataset = upload(http, b"id,size,known\nm,1.5,a\nz,7,\n", id_column="id", label_column="known")
    queue = Queue(http, dataset, None)
    assert "'z'" in problem(add(http, dataset, b"id,size\nk,2\nz,3\n"), 422, "repeated_id")
    assert f"{queue.name}', row 2" in problem(
        add(http, dataset, b"id,size,known\nk,2,c\n"), 422, "unknown_class"
    )
    assert "'id'" in ok(add(http, dataset, b"size\n2\n"), 422)["detail"]
    assert ok(http.get(f"/v1/datasets/{dataset}"))["items"] == queue.status()["items"] == 2
    assert ok(add(http, dataset, b"id,size\nk,2\n"))["items"] == 3


@pytest.mark.parametrize("method", [THESIS | {"sampling": "random"}, {}])
def test_the_estimate_follows_a_pool_that_turns_harder(http, method):
    easy, truth = blobs(400, spread=0.1)
    queue = Queue(http, upload(http, as_csv(easy)), truth, gamma=3e-4, max_lag=0, **method)
    before = queue.label()[1]["expected_error"]
    assert before["high"] < 0.15

    noise = np.random.default_rng(1)
    truth += noise.choice(["a", "b"], 1_600).tolist()
    ok(add(http, queue.spec["dataset"], as_csv(noise.normal(size=(1_600, 4)).round(4))))
    assert queue.status()["status"] == "open"
    asked, stop = queue.label()
    assert np.median(list(map(int, asked[:10]))) >= 400
    after = stop["expected_error"]
    assert before["high"] < after["low"] < 0.4 < after["high"]
    assert after["mean"] == pytest.approx(0.4, abs=0.13)


def test_new_items_withdraw_a_certificate(http):
    features, truth = blobs(600, spread=0.3)
    goal = {"kind": "dataset", "max_error": 0.1}
    queue = Queue(http, upload(http, as_csv(features[:300])), truth, gamma=None, goal=goal)
    assert queue.label()[1]["reason"] == "certified"
    ok(add(http, queue.spec["dataset"], as_csv(features[300:])))
    problem(http.get(f"{queue.path}/certificate"), 409, "not_certified")
    assert queue.label()[1]["reason"] == "certified"
    certificate = ok(http.get(f"{queue.path}/certificate"))
    assert (certificate["items"], certificate["audits"] > 1) == (600, True)


def test_added_rows_keep_their_own_spelling_in_items_and_exports(http):
    dataset = upload(
        http, b"count,price,note\n1,2.5,x\n7,,y\n3,4,x\n", ignore_columns="note", number_columns="price"
    )
    queue = Queue(http, dataset, None)
    ok(add(http, dataset, b"price,count\nask,2.5\n"))
    assert ok(http.get(f"{queue.path}/items/3"))["item"]["fields"] == {"count": 2.5, "price": "ask"}
    rows = map(json.loads, http.get(f"{queue.path}/export?columns=true").text.splitlines())
    cells = [(row["count"], row["price"], row["note"]) for row in rows]
    assert cells == [(1, "2.5", "x"), (7, None, "y"), (3, "4", "x"), (2.5, "ask", None)]
