"""The estimate and the stop follow edits, and every reply tells one story."""

import numpy as np
import pytest

from tests.helpers import THESIS, Queue, as_csv, blobs, ok, upload


def test_one_more_row_does_not_hide_an_addition(http):
    easy, truth = blobs(400, spread=0.1)
    queue = Queue(http, upload(http, as_csv(easy)), truth, gamma=3e-4, max_lag=0)
    queue.label()
    noise = np.random.default_rng(1)
    truth += noise.choice(["a", "b"], 1_601).tolist()
    for rows in (1_600, 1):
        ok(queue.add(as_csv(noise.normal(size=(rows, 4)).round(4))))
    asked, stop = queue.label()
    assert len(asked) >= 10
    assert stop["expected_error"]["low"] < 0.4 < stop["expected_error"]["high"]


def test_correcting_careless_answers_gives_the_estimate_and_stop_of_a_fresh_queue(http):
    features, truth = blobs(600, classes=4, spread=0.8)
    dataset, spec = upload(http, as_csv(features)), {"classes": list("abcd"), "gamma": 1e-3, "max_lag": 0}
    careless = Queue(http, dataset, np.random.default_rng(5).choice(list("abcd"), 600).tolist(), **spec)
    asked, stop = careless.label()
    fresh = Queue(http, dataset, truth, **spec)
    for queue, revision in ((careless, 1), (fresh, 0)):
        for item in asked:
            ok(
                queue.post(
                    "answers",
                    annotator="a1",
                    item=item,
                    revision=revision,
                    label=truth[int(item)],
                    next=False,
                )
            )
    mended, expected = careless.status(), fresh.status()
    assert mended["expected_error"]["mean"] < stop["expected_error"]["low"]
    assert mended["expected_error"] == pytest.approx(expected["expected_error"])
    assert mended["status"] == expected["status"]
    assert (mended["status"] == "stopped") == (mended["gain"]["expected"] < mended["gain"]["price"])


def test_the_estimate_follows_a_merge_of_classes_that_cannot_be_told_apart(http):
    features, truth = blobs(600, spread=0.2)
    truth = [name if name == "a" else "bc"[at % 2] for at, name in enumerate(truth)]
    queue = Queue(http, upload(http, as_csv(features)), truth, classes=list("abc"), gamma=1e-4, max_lag=0)
    assert queue.label()[1]["expected_error"]["mean"] > 0.1
    ok(queue.post("merges", old="c", new="b"))
    assert queue.status()["expected_error"]["mean"] < 0.02


@pytest.mark.parametrize("methods", [{}, THESIS])
@pytest.mark.parametrize("budget", [None, 40])
def test_the_expected_stop_is_the_minimum_of_the_cost_curve(new_queue, methods, budget):
    queue = new_queue(500, classes=list("abcde"), gamma=2e-4, budget=budget, **methods)
    for _ in range(12):
        _, reply = queue.label(7)
        status, forecast = queue.status(), queue.get("forecast")
        best = min(
            (point for point in forecast["curve"] if point["paid"] >= status["labels"]),
            key=lambda point: point["mean"] + 2e-4 * point["paid"],
        )
        assert status["forecast"] == forecast["forecast"]
        assert status["forecast"]["labels"] == pytest.approx(best["paid"] - status["labels"], abs=1)
        assert status["labels"] + status["forecast"]["high"] <= (budget or 500)
        assert (np.diff([point["mean"] for point in forecast["curve"]]) < 1e-9).all()
        if reply["kind"] == "stop":
            assert reply == status["stop"]
            break
