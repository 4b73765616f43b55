"""The main job, from upload to predictions."""

import csv
import gzip
import json

import numpy as np
import pytest

from tests.helpers import THESIS, Queue, as_csv, blobs, ok, upload


@pytest.mark.parametrize("methods", [THESIS, {}])
def test_label_until_the_stop_then_export_and_predict(new_queue, http, methods):
    queue = new_queue(600, gamma=None, prices={"label": 0.5, "error": 0.1, "predictions": 5000}, **methods)
    asked, stop = queue.label()

    assert (stop["kind"], stop["reason"], stop["gamma"]) == ("stop", "not_worth_it", 0.001)
    assert 5 < len(asked) == len(set(asked)) == stop["labels"] < 300
    assert stop["spent"] == {
        "labels": len(asked),
        "cost": pytest.approx(0.001 * len(asked)),
        "money": 0.5 * len(asked),
    }
    status = queue.status()
    assert (status["status"], status["lag"], status["trained_on"]) == ("stopped", 0, len(asked))
    error = status["expected_error"]
    assert 0 <= error["low"] <= error["mean"] <= error["high"] < 0.5

    rows = queue.export()
    assert [row["id"] for row in rows] == [str(position) for position in range(600)]
    assert {row["id"]: row["label"] for row in rows if row["source"] == "human"} == {
        item: queue.truth[int(item)] for item in asked
    }
    table = list(csv.DictReader(http.get(f"{queue.path}/export?format=csv").text.splitlines()))
    assert [(row["id"], row["label"]) for row in table] == [(row["id"], row["label"]) for row in rows]

    features, truth = blobs(400, seed=1)
    reply = ok(http.post(f"{queue.path}/predict", files={"file": ("new.csv", as_csv(features))}))
    assert reply["trained_on"] == len(asked)
    assert (
        np.mean([row["label"] == name for row, name in zip(reply["predictions"], truth, strict=True)]) > 0.65
    )


@pytest.mark.parametrize("sampling", ["random", "mixed", "active"])
def test_a_sequential_run_is_repeatable(new_queue, sampling):
    spec = THESIS | {"sampling": sampling, "max_lag": 0, "gamma": 0.003, "classes": ["a", "b", "c"]}
    runs = [new_queue(seed=seed, **spec) for seed in (1, 1, 2)]
    (first, stop), (again, _), (other, _) = (queue.label() for queue in runs)
    assert first == again != other
    assert stop["gain"]["expected"] < stop["gain"]["price"]
    draws = [event["stamp"] for event in runs[0].log() if "stamp" in event]
    assert [stamp["trained_on"] for stamp in draws] == list(range(len(first)))
    lanes = {"random": ["random"] * 2, "mixed": ["random", "active"], "active": ["active"] * 2}[sampling]
    assert [stamp["lane"] for stamp in draws[:4]] == lanes * 2


def test_budget_is_a_hard_cap_even_with_items_held(new_queue):
    queue = new_queue(budget=3)
    held = {name: queue.next(name) for name in ("a1", "a2", "a3")}
    assert queue.next("a4", wait=0)["reason"] == "items_held"
    for name, query in held.items():
        ok(queue.answer(query, name, next=False), 201)
    assert queue.next("a4")["reason"] == "budget"
    queue.change(budget=5)
    assert len(queue.label()[0]) == 2


def test_a_lower_gamma_reopens_a_stopped_queue_as_forecast(new_queue, http):
    queue = new_queue(gamma=0.01, max_lag=0)
    queue.label()
    assert ok(http.get(f"{queue.path}/forecast"))["would_stop"]
    what_if = ok(http.get(f"{queue.path}/forecast?gamma=0.00001"))
    assert not what_if["would_stop"]
    queue.change(gamma=1e-5)
    status = queue.status()
    assert (status["status"], status["expected_error"]) == ("open", what_if["expected_error"])
    assert status["forecast"]["labels"] > 0
    assert queue.next()["kind"] == "query"
    assert len(ok(http.get(f"{queue.path}/assessments"))["assessments"]) > 2


def test_pause_keeps_late_answers(new_queue):
    queue = new_queue()
    query = queue.next()
    assert queue.change(paused=True)["status"] == "paused"
    assert ok(queue.answer(query), 201)["next"]["reason"] == "paused"
    assert queue.change(paused=False)["labels"] == 1
    assert queue.next()["kind"] == "query"


def test_a_dear_label_is_never_asked_for(new_queue):
    stop = new_queue(gamma=0.3, **THESIS).next()
    assert (stop["reason"], stop["labels"], stop["unseen_classes"]) == ("not_worth_it", 0, ["a", "b"])


def test_identical_items_are_asked_about_once_and_share_the_answer(http):
    rows = [{"size": position % 5, "colour": ["red", None][position % 5 % 2]} for position in range(20)]
    content = gzip.compress("\n".join(map(json.dumps, rows)).encode())
    truth = ["ab"[position % 5 > 2] for position in range(20)]
    queue = Queue(http, upload(http, content, "items.jsonl.gz"), truth, stopping="never", gamma=None)
    asked, stop = queue.label()
    assert (len(asked), stop["reason"]) == (5, "pool_exhausted")
    assert [(row["label"], row["source"]) for row in queue.export()] == [(name, "human") for name in truth]


def test_known_labels_train_for_free_and_are_not_asked_about(http):
    features, truth = blobs(40)
    lines = as_csv(features).decode().splitlines()
    known = ["known", *truth[:20], *[""] * 20]
    content = "\n".join(f"{line},{label}" for line, label in zip(lines, known, strict=True)).encode()
    queue = Queue(http, upload(http, content, label_column="known"), truth, stopping="never")
    imports = {"labels": [{"item": str(item), "label": truth[item]} for item in range(20, 30)]}
    assert ok(queue.post("imports", **imports)) == {"imported": 10, "unchanged": 0}
    assert ok(queue.post("imports", **imports)) == {"imported": 0, "unchanged": 10}
    status = queue.status()
    assert (status["labels"], status["imported"], status["trained_on"]) == (0, 30, 30)
    assert "known" not in queue.next()["item"]["fields"]
    assert sorted(queue.label()[0]) == [str(item) for item in range(30, 40)]
    assert [row["source"] for row in queue.export()] == ["imported"] * 30 + ["human"] * 10
