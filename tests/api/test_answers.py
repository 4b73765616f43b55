"""Several annotators, retries, skips, corrections and undos."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import THESIS, ok, problem


def other(label):
    return {"a": "b", "b": "a"}[label]


def test_next_and_answer_are_safe_to_repeat(new_queue):
    queue = new_queue()
    query = queue.next()
    assert set(query) == {"kind", "item", "revision", "expires_at", "lag"}
    assert queue.next() == query
    first, again = ok(queue.answer(query), 201), ok(queue.answer(query), 200)
    assert first["next"]["item"] == again["next"]["item"] != query["item"]
    problem(queue.answer(query, label=other(queue.truth[int(query["item"]["id"])])), 409, "stale_revision")
    assert queue.status()["labels"] == 1


def test_annotators_at_once_never_share_an_item(new_queue):
    queue = new_queue(120, stopping="never")
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda number: queue.label(annotator=f"a{number}"), range(8)))
    assert sorted(int(item) for asked, _ in runs for item in asked) == list(range(120))
    assert {stop["reason"] for _, stop in runs} == {"pool_exhausted"}


def test_a_skipped_item_goes_to_another_annotator_first(new_queue):
    queue = new_queue()
    skipped = queue.next()["item"]
    for _ in range(2):
        assert ok(queue.post("skips", annotator="a1", item=skipped["id"]))["next"]["item"] != skipped
    assert (queue.status()["skipped"], queue.status()["labels"]) == (1, 0)
    assert queue.next("a2")["item"] == skipped
    problem(queue.post("skips", annotator="a3", item=skipped["id"]), 409, "not_held")


def test_an_annotator_who_skips_everything_reaches_a_stop(new_queue):
    queue = new_queue(12, max_lag=0)
    reply = queue.next()
    for _ in range(12):
        reply = ok(queue.post("skips", annotator="a1", item=reply["item"]["id"]))["next"]
    assert reply["reason"] == "pool_exhausted"
    assert queue.next("a2")["kind"] == "query"


def test_an_expired_lease_passes_on_with_its_first_stamp(new_queue):
    queue = new_queue(lease_seconds=1.5)
    query = queue.next()
    item = query["item"]["id"]
    assert ok(queue.post("renewals", annotator="a1", item=item))["expires_at"] > query["expires_at"]
    time.sleep(1.6)
    assert queue.next("a2")["item"]["id"] == item
    problem(queue.post("renewals", annotator="a1", item=item), 409, "not_held")
    assert ["stamp" in event for event in queue.log() if event["kind"] == "leased"] == [True, False, False]


def test_an_item_held_by_another_cannot_be_answered(new_queue):
    queue = new_queue()
    problem(queue.answer(queue.next("a1"), "a2"), 409, "held_by_another")


def test_the_estimate_follows_a_correction_and_an_undo(new_queue, http):
    queue = new_queue(**THESIS | {"sampling": "random"}, max_lag=0, gamma=1e-5)
    asked, _ = queue.label(19)
    before_last = queue.status()["expected_error"]
    (item,), _ = queue.label(1)
    before = queue.status()["expected_error"]
    right = queue.truth[int(item)]

    ok(queue.post("answers", annotator="a1", item=item, revision=1, label=other(right), next=False), 201)
    assert queue.status()["expected_error"] != before
    state = ok(http.get(f"{queue.path}/items/{item}"))
    assert (state["label"], state["revision"], state["annotator"]) == (other(right), 2, "a1")

    for _ in range(2):
        again = ok(queue.post("undos", annotator="a1", item=item, revision=2))["next"]
    assert (again["item"]["id"], again["revision"]) == (item, 3)
    assert queue.next()["item"]["id"] == item
    status = queue.status()
    assert (status["labels"], status["trained_on"], status["expected_error"]) == (19, 19, before_last)

    ok(queue.answer(again), 201)
    assert queue.status()["expected_error"] == before
    history = ok(http.get(f"{queue.path}/answers?annotator=a1&limit=2"))
    assert (history["total"], [row["item"]["id"] for row in history["answers"]]) == (20, [item, asked[-1]])


def test_an_unnameable_item_is_paid_for_but_is_no_evidence(new_queue):
    queue = new_queue(**THESIS | {"sampling": "random"}, max_lag=0)
    queue.label(5)
    before = queue.status()["expected_error"]
    ok(queue.answer(queue.next(), unnameable=True), 201)
    status = queue.status()
    assert (status["labels"], status["unnameable"], status["trained_on"]) == (6, 1, 5)
    assert status["expected_error"] == before


def test_open_classes_are_named_renamed_and_merged(new_queue):
    queue = new_queue(classes=[], open_classes=True, stopping="never")
    for label in ("Red fox", "owl", "fox"):
        ok(queue.answer(queue.next(), label=label), 201)
    assert "'Red fox'" in problem(queue.answer(queue.next(), label="red  Fox"), 422, "similar_class")
    ok(queue.post("classes", name="OWL", force=True))
    ok(queue.answer(queue.next(), label="OWL"), 201)

    ok(queue.post("merges", old="Red fox", new="fox"))
    ok(queue.post("merges", old="OWL", new="hawk"))
    status = queue.status()
    assert (status["class_counts"], status["trained_on"]) == ({"owl": 1, "fox": 2, "hawk": 1}, 4)


def test_the_status_shows_the_price_of_refusals_and_the_share_of_unseen_classes(new_queue):
    queue = new_queue(classes=[], open_classes=True, gamma=1e-6, max_lag=0)
    queue.label(15)
    before = queue.status()
    for _ in range(10):
        ok(queue.answer(queue.next(), unnameable=True), 201)
    ok(queue.answer(queue.next(), label="rare"), 201)
    after = queue.status()

    gain = after["gain"]
    assert before["gain"]["refusals"] == 0
    assert gain["refusals"] / gain["labels"] == pytest.approx(10 / 21)
    assert gain["price"] == pytest.approx(1e-6 * (gain["labels"] + gain["refusals"]))
    assert 0 < before["unseen_share"] < after["unseen_share"] < after["expected_error"]["mean"]
    assert new_queue().status()["unseen_share"] is None
