import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import stopwise
from tests.helpers import Queue, as_csv, blobs, ok, problem, upload

GOAL = {"kind": "dataset", "max_error": 0.05}


def verify(queue):
    """With the manual's own script."""
    script = {}
    exec(re.search(r"```python\n(.*?)```", Path("docs/certification.md").read_text(), re.S)[1], script)
    certificate = ok(queue.http.get(f"{queue.path}/certificate"))
    script["check"](certificate, queue.log(), queue.export())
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

    certificate, rows = verify(queue), queue.export()
    assert certificate["model_labelled"] == sum(row["source"] == "model" for row in rows)
    assert queue.status()["rows"] == {"imported": 0} | Counter(row["source"] for row in rows)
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


def wrong_share(queue):
    return np.mean([row["label"] != name for row, name in zip(queue.export(), queue.truth, strict=True)])


@pytest.mark.parametrize("options", [{}, {"ignore_columns": "url"}, {"id_column": "url"}])
def test_rows_that_are_judged_by_a_column_that_is_not_learned_from_are_all_asked_about(http, options):
    truth = np.random.default_rng(0).choice(["a", "b"], 100).tolist()
    lines = [f"https://{name}.example/{at},{'xyz'[at % 3]}" for at, name in enumerate(truth)]
    dataset = upload(http, "\n".join(["url,channel", *lines]).encode(), **options)
    queue = Queue(http, dataset, truth, gamma=None, goal=GOAL, max_lag=0)
    while (query := queue.next())["kind"] == "query":
        ok(queue.answer(query, label=query["item"]["fields"]["url"][8], next=False), 201)
    assert (query["reason"], query["labels"] > 80) == ("certified", True)
    assert wrong_share(queue) <= 0.05
    verify(queue)


def test_good_imported_labels_make_a_certificate_cheap_and_bad_ones_dear(http):
    features, truth = blobs(300, spread=3)
    dataset, labels = upload(http, as_csv(features)), {}
    for wrong in (0, 21):
        queue = Queue(http, dataset, truth, gamma=None, goal=GOAL, max_lag=0)
        names = ["ab"[(name == "b") ^ (at % 100 < wrong)] for at, name in enumerate(truth)]
        ok(queue.post("imports", labels=[{"item": str(at), "label": name} for at, name in enumerate(names)]))
        labels[wrong] = queue.label()[1]["labels"]
        assert wrong_share(queue) <= 0.05
        verify(queue)
    assert 30 < labels[0] < 100 < labels[21]


@pytest.mark.parametrize("open_classes", [False, True])
def test_a_class_that_splits_another_supersedes_the_certificate_which_is_kept(http, tmp_path, open_classes):
    features, finer = blobs(200, classes=3, spread=0.3)
    truth = [name.replace("c", "a") for name in finer]
    queue = Queue(
        http,
        upload(http, as_csv(features)),
        truth,
        gamma=None,
        goal=GOAL,
        max_lag=0,
        open_classes=open_classes,
    )
    asked, _ = queue.label()
    first, exported = verify(queue), queue.export()
    queue.change(paused=True)
    assert queue.change(paused=False)["stop"]["reason"] == "certified"
    assert queue.get("certificate") == first

    if open_classes:
        ok(queue.post("undos", annotator="a1", item=asked[0], revision=1))
    ok(queue.post("classes", name="c"))
    truth[:] = finer
    detail = problem(http.get(f"{queue.path}/certificate"), 409, "not_certified")
    assert ("withdrawn" if open_classes else "class was added") in detail
    assert queue.label()[1]["reason"] == "certified"
    assert wrong_share(queue) <= 0.05
    kept, second = queue.get("certificates")["certificates"]
    assert (kept | {"superseded": None}, second) == (first, verify(queue))
    assert queue.export("certificates/1/export") == exported
    (tmp_path / "model.zip").write_bytes(http.get(f"{queue.path}/certificates/1/model").content)
    assert stopwise.load_model(tmp_path / "model.zip").classes == ["a", "b"]
