"""Several people over HTTP, and through the client."""

import json

import pytest

import stopwise
from tests.helpers import Queue, ok, problem, upload

PRICES = {"label": 0.1, "error": 1, "predictions": 1_000}


def test_two_people_disagree_and_an_admin_settles_it(server, http, new_queue):
    listed = {"bob": {"price": 0.25}}
    queue = new_queue(4, gamma=None, prices=PRICES, stopping="never", answers_per_item=2, annotators=listed)
    for _ in range(4):
        ok(queue.answer(queue.next("ann"), "ann", next=False), 201)
    assert queue.status()["awaiting_others"] == 4
    reply = queue.next("ann", wait=0)
    assert reply["reason"] == "needs_others"
    assert "2 people, and 1 can" in reply["detail"]

    with server.client(
        ok(http.post("/v1/tokens", json={"role": "annotator", "name": "bob"}))["token"]
    ) as bob:
        query = ok(bob.post(f"{queue.path}/next?wait=60", json={}))
        item = query["item"]["id"]
        assert ok(bob.get(f"{queue.path}/items/{item}"))["label"] is None
        seen = ok(bob.get(queue.path))
        assert (seen["settings"]["annotators"], seen["class_counts"], seen["per_class"]) == ({}, {}, [])
        assert seen["unnameable"] is None
        problem(bob.get(f"{queue.path}/disagreements"), 403, "wrong_role")
        other = "a" if queue.truth[int(item)] == "b" else "b"
        body = {"item": item, "revision": query["revision"], "label": other, "confidence": 0.6, "next": False}
        ok(bob.post(f"{queue.path}/answers", json=body), 201)
        ok(bob.post(f"{queue.path}/answers", json=body), 200)
    assert queue.label(annotator="bob")[1]["reason"] == "pool_exhausted"
    assert queue.status()["spent"] == pytest.approx({"labels": 8, "cost": 0.0014, "money": 1.4})

    with stopwise.Client(server.url, server.token) as client:
        remote = client.queue(queue.name)
        ann, bob = remote.annotators()
        assert (ann.agreement, bob.answers, bob.spent.money) == (0.75, 4, 1)
        assert 0 < bob.accuracy.low < bob.accuracy.mean < bob.accuracy.high <= 1
        (disputed,) = remote.disagreements().items
        assert queue.export()[int(item)]["confidence"] == disputed.confidence < 1
        remote.settle(item, disputed.revision, other, "boss")
        assert remote.disagreements().total == 0
        remote.change(annotators={"bob": {"excluded": True}})
        assert remote.next("bob").only_you
        assert remote.annotators()[1].stopped.reason == "excluded"

    row = queue.export()[int(item)]
    assert (row["label"], row["confidence"], row["annotator"]) == (other, 1, "boss")
    assert queue.status()["settings"]["annotators"]["bob"]["price"] == 0.25
    answers = [json.loads(line) for line in http.get(f"{queue.path}/export?answers=true").text.splitlines()]
    assert len(answers) == 9
    assert [
        (each["annotator"], each["confidence"], each["role"], each["excluded"])
        for each in answers
        if each["id"] == item
    ] == [("ann", None, "answer", False), ("bob", 0.6, "answer", True), ("boss", None, "correction", False)]


def test_an_export_right_after_an_import_has_the_consensus(new_queue):
    queue = new_queue(40, stopping="never")
    for name in ("ann", "bob", "liar"):
        said = [{"a": "b", "b": "a"}[label] if name == "liar" else label for label in queue.truth]
        labels = [{"item": str(item), "label": label} for item, label in enumerate(said)]
        assert ok(queue.post("imports", labels=labels, annotator=name))["imported"] == 40
    rows = queue.export()
    assert [row["label"] for row in rows] == list(queue.truth)
    assert {(row["source"], row["annotator"]) for row in rows} == {("human", "ann, bob")}
    assert queue.get("annotators")["annotators"][2]["accuracy"]["high"] < 0.2
    assert queue.status()["spent"]["labels"] == 0
    logged = [event["verdicts"] for event in queue.log() if event["kind"] == "weighed"]
    assert [each["7"] for each in logged if "7" in each][-1]["confidence"] == rows[7]["confidence"]


def test_past_votes_need_only_the_ids(server, http):
    queue = Queue(http, upload(http, b"id\nx\ny\nz\n"), [], stopping="never")
    votes = {"ann": {"x": "a", "y": "b"}, "bob": {"x": "a", "y": "b", "z": "b"}, "cat": {"x": "b", "y": "b"}}
    with stopwise.Client(server.url, server.token) as client:
        assert client.queue(queue.name).import_answers(votes).imported == 7
    assert [row["label"] for row in queue.export()] == ["a", "b", "b"]
    assert queue.next("dan")["reason"] == "pool_exhausted"


def test_an_import_of_several_annotators_is_stored_whole_or_not_at_all(new_queue):
    queue, good = new_queue(4), {"item": "0", "label": "a", "annotator": "ann"}
    for bad, code in (
        ({"label": "z", "annotator": "bob"}, "unknown_class"),
        ({"item": "9", "annotator": "bob"}, "unknown_item"),
        ({"label": "b"}, "conflicting_labels"),
    ):
        problem(queue.post("imports", labels=[good, good | bad]), 422, code)
    assert queue.status()["labels"] == 0


def test_a_person_may_have_answered_identical_rows_differently(http):
    queue = Queue(http, upload(http, b"x\n1.5\n2.5\n1.5\n"), [])
    labels = [{"item": "0", "label": "a"}, {"item": "2", "label": "b"}]
    problem(queue.post("imports", labels=labels), 422, "conflicting_labels")
    assert [ok(queue.post("imports", labels=labels, annotator="ann"))["imported"] for _ in "12"] == [1, 0]
    assert queue.get("items/0")["label"] == "b"


def test_bad_settings_are_named(http, new_queue):
    queue = new_queue(4)
    for change, cause in (
        ({"annotators": {"ann": {"price": -1}}}, "annotators.ann.price"),
        ({"answers_per_item": 0}, 'or "auto"'),
        ({"annotators": {"llm": {"kind": "machine", "trusted": True}}}, "only a person"),
    ):
        assert cause in problem(http.patch(queue.path, json=change), 422, "invalid_request")
    assert "confidence" in problem(queue.answer(queue.next(), confidence=1.5), 422, "invalid_request")
    assert queue.status()["settings"]["annotators"] == {}
    assert http.get(f"{queue.path}/export?answers=true&format=csv").text.startswith("id,annotator,")


def test_someone_who_shares_no_item_is_given_no_accuracy(new_queue):
    queue = new_queue()
    queue.label(8)
    assert queue.get("annotators")["annotators"][0]["accuracy"] is None


def test_an_audit_leaves_the_past_of_the_curve_where_it_was(new_queue):
    queue = new_queue(answers_per_item=2, max_lag=0)
    for _ in range(12):
        for name in ("a1", "a2"):
            ok(queue.answer(queue.next(name), name, next=False), 201)
    queue.status()
    before = [point["paid"] for point in queue.get("forecast")["curve"] if point["labels"] < 12]
    ok(queue.post("audit", labels=5))
    ok(queue.answer(queue.next("a1"), "a1", next=False), 201)
    queue.status()
    assert before == [point["paid"] for point in queue.get("forecast")["curve"] if point["labels"] < 12] != []
