"""Metrics other than plain error, over HTTP with the default methods."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import stopwise
from tests.helpers import Queue, as_csv, ok, problem, upload
from tests.results.test_model import fetch

F1 = {"kind": "model", "metric": "macro_f1"}


def rows(count, seed):
    random = np.random.default_rng(seed)
    is_rare = random.random(count) < 0.08
    return as_csv((random.normal(size=(count, 3)) + 1.2 * is_rare[:, None]).round(3)), np.where(
        is_rare, "b", "a"
    ).tolist()


@pytest.fixture
def lopsided(http):
    content, truth = rows(500, 0)
    dataset = upload(http, content)
    return lambda **spec: Queue(http, dataset, truth, **{"gamma": 2e-3, "max_lag": 0} | spec)


def test_macro_f1_is_what_the_stop_the_audit_and_the_saved_model_go_by(lopsided, tmp_path):
    queue, (new, truth) = lopsided(goal=F1), rows(2_000, 1)
    assert queue.label()[1]["reason"] == "not_worth_it"
    path, file, served = fetch(queue, tmp_path, new)
    model, believed = stopwise.load_model(path), queue.status()["expected_error"]
    actual = 1 - f1_score(truth, [row["label"] for row in served], average="macro")
    assert believed["low"] < actual < believed["high"]
    assert model.records(file) == served
    assert any(row["label"] == "b" and row["confidence"] < 0.5 for row in served)
    assert "1 - macro-F1" in model.card.text()

    ok(queue.post("audit", labels=120))
    queue.label()
    measured = queue.status()["expected_error"]
    assert measured["low"] < actual < measured["high"]
    assert queue.get("audit")["error"] < measured["mean"] != believed["mean"]


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"goal": F1, "mistake_weights": {"b": {"a": 5}}}, "not both"),
        ({"goal": F1, "stopping": "obsv"}, "Leave out stopping"),
        ({"goal": F1 | {"metric": "f1"}}, "macro_f1"),
    ],
)
def test_settings_that_cannot_work_say_what_would(http, fields, advice):
    spec = {"dataset": "any", "classes": ["a", "b"], "gamma": 1e-3} | fields
    assert advice in problem(http.put("/v1/queues/refused", json=spec), 422, "invalid_request")


def test_new_weights_change_the_decisions_the_estimate_and_the_stop(lopsided):
    queue = lopsided()
    queue.label()
    ok(queue.post("audit", labels=5))
    queue.label()
    flagged, weights = sum(row["label"] == "b" for row in queue.export()), {"b": {"a": 30}}
    refused = queue.http.patch(queue.path, json={"mistake_weights": {"c": {"a": 30}}})
    assert "'c'" in problem(refused, 422, "invalid_request")
    assert queue.change(mistake_weights=None)["has_audit"]

    assert queue.change(mistake_weights=weights)["settings"]["mistake_weights"] == weights
    status = queue.status()
    assert (status["status"], status["has_audit"]) == ("open", False)
    assert status["expected_error"]["mean"] > 0.25
    assert sum(row["label"] == "b" for row in queue.export()) > flagged + 30
    assert queue.get("audits")["audits"][0]["superseded"]["reason"] == "The mistake weights changed."

    queue.change(mistake_weights=None)
    assert queue.status()["expected_error"]["mean"] < 0.25


def test_weights_may_name_the_classes_that_come_from_the_file(http):
    spec = {"dataset": upload(http, b"x,kind\n1,a\n2,b\n3,\n", label_column="kind"), "gamma": 1e-3}
    path = f"/v1/queues/{spec['dataset']}"
    refused = http.put(path, json=spec | {"mistake_weights": {"c": {"a": 5}}})
    assert "'c'" in problem(refused, 422, "invalid_request")
    ok(http.put(path, json=spec | {"mistake_weights": {"b": {"a": 5}}}), 201)
