import json
import re
from pathlib import Path

import pytest
from scipy.stats import binomtest

from tests.helpers import Queue, as_csv, blobs, ok, problem, upload

GOAL = {"kind": "dataset", "max_error": 0.05}


def exported(queue):
    return [json.loads(line) for line in queue.http.get(f"{queue.path}/export").text.splitlines()]


def verify(queue):
    """With the manual's own script."""
    script = {}
    exec(re.search(r"```python\n(.*?)```", Path("docs/certification.md").read_text(), re.S)[1], script)
    certificate = ok(queue.http.get(f"{queue.path}/certificate"))
    script["check"](certificate, queue.log(), exported(queue))
    return certificate


def test_a_certificate_can_be_recomputed_and_follows_corrections(http):
    features, truth = blobs(900, spread=0.6)
    features[800:], truth[800:] = features[:100], truth[:100]
    queue = Queue(http, upload(http, as_csv(features)), truth, gamma=None, goal=GOAL, max_lag=4)
    assert queue.status()["certification"]["phase"] == "training"
    problem(http.get(f"{queue.path}/certificate"), 409, "not_certified")
    asked, stop = queue.label()
    assert (stop["reason"], queue.status()["certification"]["labels_to_go"]) == ("certified", 0)
    assert len(asked) < 450

    certificate, rows = verify(queue), exported(queue)
    assert certificate["model_labelled"] == sum(row["source"] == "model" for row in rows)
    assert (
        sum(row["label"] != name for row, name in zip(rows, truth, strict=True))
        <= certificate["allowed"]
        == 45
    )

    # Overturn the audit at the top of the ranking: the model must lose what lies below.
    audit = [event for event in queue.log() if event["kind"] == "frozen"][-1]
    sample = audit["sample"][: certificate["sampled"]]
    top = {audit["ranking"][place]: audit["predictions"][place] for place in sorted(sample)}
    for item, label in list(top.items())[: certificate["tolerated"] + 1]:
        ok(queue.post("answers", annotator="a2", item=item, revision=1, label="ab"[label == "a"], next=False))
    assert queue.status()["status"] == "open"
    problem(http.get(f"{queue.path}/certificate"), 409, "not_certified")
    assert queue.label()[1]["reason"] == "certified"
    ok(queue.post("merges", old="a", new="first"))
    assert verify(queue)["model_labelled"] < certificate["model_labelled"]


def test_with_a_useless_model_people_label_nearly_everything_skipped_items_too(http):
    features, truth = blobs(120, spread=100)
    queue = Queue(http, upload(http, as_csv(features)), truth, gamma=None, goal=GOAL)
    skipped = queue.next()["item"]["id"]
    ok(queue.post("skips", annotator="a1", item=skipped))
    asked, stop = queue.label()
    assert (stop["reason"], skipped in asked, len(asked) > 90) == ("certified", True, True)
    verify(queue)


@pytest.mark.parametrize(
    ("max_error", "code", "advice"),
    [(0, "invalid_request", "0.02"), (1.5, "invalid_request", "0.02"), (0.01, "pool_too_small", "100 items")],
)
def test_impossible_goals_say_what_would_work(new_queue, http, max_error, code, advice):
    spec = new_queue(50).spec | {"goal": {"kind": "dataset", "max_error": max_error}}
    assert advice in problem(http.put("/v1/queues/impossible", json=spec), 422, code)


def test_an_audit_tests_the_model_that_is_delivered(new_queue, http):
    queue = new_queue(400, gamma=0.003, max_lag=0)
    trained, _ = queue.label()
    predicted = {row["id"]: row["label"] for row in exported(queue)}
    problem(http.get(f"{queue.path}/audit"), 404, "no_audit")
    problem(queue.post("audit", labels=300), 422, "pool_too_small")
    assert ok(queue.post("audit", labels=40)) == ok(queue.post("audit", labels=40))

    audited, stop = queue.label()
    assert (len(audited), stop["reason"], stop["labels"]) == (40, "not_worth_it", len(trained) + 40)
    mistakes = sum(predicted[item] != queue.truth[int(item)] for item in audited)
    audit = ok(http.get(f"{queue.path}/audit"))
    assert (audit["low"], audit["high"]) == pytest.approx(tuple(binomtest(mistakes, 40).proportion_ci()))
    assert {row["id"]: row["label"] for row in exported(queue)} == predicted | {
        item: queue.truth[int(item)] for item in audited
    }
    problem(queue.post("audit", labels=80), 409, "audit_exists")

    queue.change(gamma=1e-6)
    queue.label(1)
    problem(http.get(f"{queue.path}/audit"), 404, "no_audit")
    assert queue.status()["trained_on"] == len(trained) + 41
