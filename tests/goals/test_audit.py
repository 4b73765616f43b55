"""The audit of a model, over HTTP."""

import io
import json
import zipfile

import numpy as np
import pytest
from scipy.stats import binomtest

import stopwise
from tests.helpers import Queue, as_csv, blobs, ok, problem, upload


def audited(queue, labels, **request):
    ok(queue.post("audit", labels=labels, **request))
    asked, stop = queue.label()
    return queue.get("audit"), asked, stop


def predictions(queue, features):
    reply = queue.http.post(f"{queue.path}/predict", files={"file": ("all.csv", as_csv(features))})
    return [row["label"] for row in ok(reply)["predictions"]]


def flip(queue, item):
    state = queue.get(f"items/{item}")
    other = next(name for name in queue.status()["classes"] if name != state["label"])
    ok(
        queue.post("answers", annotator="a2", item=item, revision=state["revision"], label=other, next=False),
        201,
    )


def test_an_audit_tests_the_model_that_is_delivered(new_queue, http):
    queue, features = new_queue(250, gamma=0.003, max_lag=0), blobs(250)[0]
    trained, _ = queue.label()
    predicted = predictions(queue, features)
    problem(http.get(f"{queue.path}/audit"), 404, "no_audit")
    assert str(250 - len(trained)) in problem(queue.post("audit", labels=250), 422, "pool_too_small")
    assert ok(queue.post("audit", labels=200)) == ok(queue.post("audit", labels=200))
    assert (
        queue.status()["forecast"]
        == queue.get("forecast")["forecast"]
        == dict.fromkeys(["labels", "low", "high"], 200)
    )

    audit, asked, stop = audited(queue, 200)
    assert (len(asked), stop["reason"], stop["labels"]) == (200, "not_worth_it", len(trained) + 200)
    assert predictions(queue, features) == predicted
    [sample] = [event for event in queue.log() if event["kind"] == "heldout"]
    assert sample["predictions"] == {item: predicted[int(item)] for item in asked}
    judged = sample["predictions"] | sample["answered"]
    mistakes = sum(name != queue.truth[int(item)] for item, name in judged.items())
    assert (audit["mistakes"], audit["judged"], audit["error"]) == (
        mistakes,
        len(judged),
        mistakes / len(judged),
    )
    assert audit["high"] == pytest.approx(binomtest(mistakes, len(judged)).proportion_ci().high)
    assert audit["low"] == pytest.approx(
        binomtest(mistakes - audit["recalled"], len(judged)).proportion_ci().low
    )
    problem(queue.post("audit", labels=20), 409, "audit_exists")

    at_90 = queue.get("audit", confidence=0.9)
    estimate = pytest.approx({"mean": at_90["error"], "low": at_90["low"], "high": at_90["high"]})
    assert stop["expected_error"] == queue.status()["expected_error"] == estimate
    card = zipfile.Path(io.BytesIO(http.get(f"{queue.path}/model").content), "README.txt").read_text()
    assert f"{mistakes} of {len(judged)} random rows wrong" in card


def test_an_audit_is_kept_with_its_model_when_it_is_superseded(new_queue, http, tmp_path):
    queue, features = new_queue(gamma=0.003, max_lag=0), blobs()[0]
    trained, _ = queue.label()
    audit, _, stop = audited(queue, 30, name="Before launch")
    predicted = predictions(queue, features)
    for old, new in (("a", "first"), ("first", "a")):
        queue.change(paused=old == "a")
        ok(queue.post("merges", old=old, new=new))
        assert queue.get("audit") == json.loads(json.dumps(audit).replace('"a"', f'"{new}"'))
    assert queue.next()["expected_error"] == stop["expected_error"]

    for item in trained[:5]:
        flip(queue, item)
    assert "audits/1" in problem(http.get(f"{queue.path}/audit"), 404, "no_audit")
    [kept] = queue.get("audits")["audits"]
    assert (kept | {"superseded": None}, kept["name"]) == (audit, "Before launch")
    assert "labels that train the model changed" in kept["superseded"]["reason"]
    assert queue.status()["trained_on"] == len(trained) + 30
    (tmp_path / "audited.zip").write_bytes(http.get(f"{queue.path}/audits/1/model").content)
    (tmp_path / "items.csv").write_bytes(as_csv(features))
    model = stopwise.load_model(tmp_path / "audited.zip")
    assert (
        [row.label for row in model.predict(tmp_path / "items.csv")]
        == predicted
        != predictions(queue, features)
    )
    assert model.card.audit == kept
    problem(http.get(f"{queue.path}/audits/2/model"), 404, "unknown_guarantee")


def test_an_audit_works_after_a_budget_stop_and_can_be_cancelled(new_queue, http):
    queue = new_queue(budget=10, gamma=1e-6)
    assert queue.label()[1]["reason"] == "budget"
    forecast = queue.get("forecast", gamma=1e-9)
    assert (forecast["would_stop"], forecast["stop_reason"], forecast["forecast"]["high"]) == (
        True,
        "budget",
        0,
    )
    ok(queue.post("audit", labels=50))
    queue.label(3)
    ok(queue.post("releases", annotator="a1"))
    assert [http.delete(f"{queue.path}/audit").status_code for _ in range(2)] == [204, 204]
    status = queue.status()
    assert (status["stop"]["reason"], status["settings"]["budget"], status["trained_on"]) == (
        "budget",
        13,
        13,
    )

    audit, asked, stop = audited(queue, 20)
    assert (audit["number"], len(asked), stop["reason"], stop["labels"]) == (2, 20, "budget", 33)
    problem(http.delete(f"{queue.path}/audit"), 409, "audit_finished")


def test_an_answer_that_was_out_when_the_audit_began_leaves_it_standing(new_queue):
    queue = new_queue(gamma=1e-6)
    _, held = queue.label(10)
    ok(queue.post("audit", labels=5))
    ok(queue.answer(held, next=False), 201)
    queue.label(2)
    assert (queue.get("audit")["superseded"], queue.status()["trained_on"]) == (None, 10)


def test_unnameable_rows_are_in_neither_the_counts_nor_the_interval(new_queue):
    queue = new_queue(gamma=0.01)
    queue.label()
    before = ok(queue.post("audit", labels=20))["judged"]
    for _ in range(8):
        ok(queue.answer(queue.next(), unnameable=True, next=False), 201)
    queue.label()
    audit = queue.get("audit")
    assert (audit["answered"], audit["judged"]) == (20, before + 12)
    assert audit["error"] == audit["mistakes"] / audit["judged"]


def test_copies_weigh_as_much_as_their_rows(http):
    """A fifth of the rows are one item, which the model gets wrong."""
    features, truth = blobs(500, spread=0.3)
    features[400:], truth[400:] = features[truth.index("a")] + 0.01, ["b"] * 100
    queue = Queue(http, upload(http, as_csv(features)), truth, budget=0)
    ok(queue.post("imports", labels=[{"item": str(item), "label": truth[item]} for item in range(40)]))
    audit, *_ = audited(queue, 100)
    assert audit["low"] < np.mean(np.array(predictions(queue, features)) != truth) == 0.2 < audit["high"]


def test_added_items_are_drawn_no_more_often_than_the_old(http):
    hard, truth = blobs(300, spread=3)
    queue = Queue(http, upload(http, as_csv(hard)), truth, sampling="random", stopping="never", budget=60)
    queue.label()
    easy, more = blobs(300, seed=1, spread=0.1)
    truth += more
    ok(queue.add(as_csv(easy)))
    _, asked, _ = audited(queue, 100)
    assert 30 < sum(int(item) < 300 for item in asked) < 60


def test_imported_labels_are_audited_and_reviewed(http):
    features, truth = blobs(300, spread=0.3)
    queue = Queue(http, upload(http, as_csv(features)), truth)
    wrong = set(range(0, 300, 10))
    labels = [
        {"item": str(at), "label": "ab"[(name == "b") ^ (at in wrong)]} for at, name in enumerate(truth)
    ]
    ok(queue.post("imports", labels=labels))
    review = queue.get("review", limit=30)
    assert (review["total"], {row["annotator"] for row in review["items"]}) == (300, {None})
    assert len({int(row["item"]["id"]) for row in review["items"]} & wrong) >= 27
    audit, asked, _ = audited(queue, 100)
    assert (audit["imported"], audit["imported_mistakes"]) == (100, len(wrong & set(map(int, asked))))
    assert audit["error"] < 0.05


def test_no_other_answer_uses_up_an_audits_budget(new_queue):
    queue = new_queue(budget=6, gamma=1e-6)
    late = queue.next("walt")
    ok(queue.post("skips", annotator="walt", item=late["item"]["id"], next=False))
    ok(queue.post("skips", annotator="a1", item=queue.next()["item"]["id"], next=False))
    asked, _ = queue.label()
    ok(queue.post("undos", annotator="a1", item=asked[0], revision=1))
    ok(queue.post("releases", annotator="a1"))
    ok(queue.post("audit", labels=5))
    problem(queue.answer(late, "walt"), 409, "over_budget")
    assert queue.label()[1]["labels"] == 11
    assert queue.get("audit")["finished_at"]


def test_every_copy_shows_the_label_that_it_is_exported_with(http):
    features, truth = blobs(20)
    queue = Queue(http, upload(http, as_csv(np.tile(features, (6, 1)))), truth * 6, budget=8)
    trained, _ = queue.label()
    audited(queue, 40)
    for item in trained[:3]:
        flip(queue, item)
    for row in queue.export():
        state = queue.get(f"items/{row['id']}")
        assert (state["label"], state["source"]) == (
            (row["label"], "human") if row["source"] == "human" else (None, None)
        )
