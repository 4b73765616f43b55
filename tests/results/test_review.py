import time

import pytest

from tests.helpers import Queue, as_csv, blobs, ok, problem, upload


def answer(queue, item, label, annotator="ann", revision=0):
    body = {"item": str(item), "revision": revision, "annotator": annotator, "next": False}
    return ok(queue.post("answers", **body, **({"label": label} if label else {"unnameable": True})))


def review(queue, limit=5):
    return ok(queue.http.get(f"{queue.path}/review", params={"limit": limit}))


def records(queue):
    return {record["name"]: record for record in ok(queue.http.get(f"{queue.path}/annotators"))["annotators"]}


def test_wrong_labels_head_the_list_and_leave_it_once_reviewed(http):
    features, truth = blobs(120, spread=0.2)
    queue = Queue(http, upload(http, as_csv(features)), truth, stopping="never")
    other, flipped = {"a": "b", "b": "a"}, {"3", "20", "41"}
    for item in range(60):
        answer(queue, item, other[truth[item]] if str(item) in flipped else truth[item])
    ok(queue.post("imports", labels=[{"item": "100", "label": truth[100]}]))

    listed = review(queue)
    first, second, third, fourth, _ = listed["items"]
    assert listed["total"] == 61
    assert 3 <= listed["doubtful"] < 10
    assert {row["item"]["id"] for row in (first, second, third)} == flipped
    assert first["score"] >= second["score"] >= third["score"] > fourth["score"]
    assert (first["annotator"], first["suggested"]) == ("ann", truth[int(first["item"]["id"])])

    answer(queue, first["item"]["id"], first["label"], "bob", first["revision"])
    assert review(queue)["items"][0] == second
    answer(queue, second["item"]["id"], second["suggested"], "bob", second["revision"])
    listed = review(queue)
    assert (listed["total"], listed["items"][0]["item"]) == (59, third["item"])
    ann, bob = records(queue).values()
    assert (ann["labels"], ann["checked"], ann["agreement"]) == (60, 2, 0.5)
    assert (bob["labels"], bob["reviews"], bob["agreement"]) == (0, 2, None)


@pytest.mark.parametrize(("labels", "listed"), [([], 0), (["a"], 0), (["a", None], 0), (["a", "b"], 2)])
def test_the_first_labels_need_no_special_care(new_queue, labels, listed):
    queue = new_queue()
    for item, label in enumerate(labels):
        answer(queue, item, label)
    assert len(review(queue)["items"]) == listed


def test_an_annotators_record(new_queue):
    queue = new_queue(stopping="never", max_lag=0)
    query = queue.next("slow")
    time.sleep(0.1)
    ok(queue.post("renewals", annotator="slow", item=query["item"]["id"]))
    ok(queue.answer(query, "slow", unnameable=True, next=False))
    asked, query = queue.label(20, "quick")
    ok(queue.post("skips", annotator="quick", item=query["item"]["id"], next=False))
    ok(queue.post("undos", annotator="quick", item=asked[0], revision=1))
    before = records(queue)
    quick, slow = before.values()
    assert (quick["labels"], quick["skips"], quick["undos"], quick["unnameable"]) == (19, 1, 1, 0)
    assert (slow["labels"], slow["unnameable"], slow["model_agreement"]) == (1, 1, None)
    assert slow["seconds_per_label"] >= 0.1
    predicted = {event["item"]: event["stamp"]["prediction"] for event in queue.log() if "stamp" in event}
    agreed = [predicted[item] == queue.truth[int(item)] for item in asked[1:]]
    assert quick["model_agreement"] == pytest.approx(sum(agreed) / 19)
    ok(queue.post("merges", old="a", new="z"))
    assert records(queue) == before


@pytest.mark.parametrize("route", ["review", "annotators", "model", "export"])
def test_annotators_cannot_see_the_results(server, http, new_queue, route):
    token = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "ann"}))["token"]
    with server.client(token) as annotator:
        problem(annotator.get(f"{new_queue().path}/{route}"), 403, "wrong_role")
