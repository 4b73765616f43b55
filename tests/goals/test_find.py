"""Searches for one class, through the API."""

import csv
import io
import zipfile

import numpy as np
import pytest

from tests.helpers import Queue, as_csv, ok, problem, unique_name, upload


def rare(count=400, finds=20, gap=3.0, seed=0):
    """Rows of noise, of which `finds` are moved away by `gap`, and each row's class."""
    rng = np.random.default_rng(seed)
    is_find = rng.permutation(count) < finds
    features = rng.normal(size=(count, 4)) + gap * is_find[:, None] * [1, 1, 0, 0]
    return features.round(4), ["b" if each else "a" for each in is_find]


@pytest.fixture
def search(http):
    def make(finds=20, **numbers):
        features, truth = rare(finds=finds)
        goal = {"kind": "find", "class": "b"} | numbers
        return Queue(http, upload(http, as_csv(features)), truth, gamma=None, goal=goal)

    return make


def test_a_search_stops_by_price_and_its_export_ranks_what_is_unread(search):
    queue = search(miss_cost=30)
    asked, stop = queue.label()
    found = sum(queue.truth[int(item)] == "b" for item in asked)
    assert (stop["reason"], stop["found"]) == ("not_worth_it", found)
    assert found >= 18
    assert len(asked) < 200
    assert stop["gain"]["expected"] <= stop["gain"]["price"]
    status = queue.status()
    assert status["remaining"] == stop["remaining"]
    assert status["per_class"][1]["recall"]["mean"] == pytest.approx(
        found / (found + stop["remaining"]["mean"])
    )
    assert f'queue_found{{queue="{status["name"]}"}} {found}.0' in queue.http.get("/metrics").text
    assert "miss_cost" in problem(queue.http.get(f"{queue.path}/forecast?gamma=0.1"), 422, "invalid_request")

    rows = queue.export()
    assert {row["id"] for row in rows if row["source"] == "human"} == set(asked)
    assert all(row["rank"] is None and row["chance"] is None for row in rows if row["source"] == "human")
    unread = sorted((row for row in rows if row["source"] == "model"), key=lambda row: row["rank"])
    assert [row["rank"] for row in unread] == list(range(1, 401 - len(asked)))
    chances = [row["chance"] for row in unread]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(stop["remaining"]["mean"], rel=0.25)
    written = list(csv.DictReader(io.StringIO(queue.http.get(f"{queue.path}/export?format=csv").text)))
    assert [row["rank"] for row in written] == [str(row["rank"] or "") for row in rows]
    card = zipfile.ZipFile(io.BytesIO(queue.http.get(f"{queue.path}/model").content)).read("README.txt")
    assert b"not estimated" in card

    queue.change(goal={"miss_cost": 1e6})
    assert queue.next()["item"]["id"] == unread[0]["id"]


def test_a_certificate_states_its_cost_and_follows_renames_corrections_and_additions(search):
    queue = search(finds=60, miss_cost=20)
    queue.label()
    queue.change(goal={"recall": 0.9})
    before = queue.status()
    assert before["settings"]["goal"]["miss_cost"] is None
    asked, stop = queue.label()
    assert stop["reason"] == "certified"
    assert 0.6 < len(asked) / before["certification"]["labels_to_go"] < 1.5
    certificate = queue.get("certificate")
    assert (certificate["recall"], certificate["found"]) == (0.9, stop["found"])
    assert queue.status()["remaining"]["high"] <= certificate["allowed"]
    certified = queue.export()

    ok(queue.post("merges", old="b", new="fraud"))
    queue.truth = ["fraud" if name == "b" else name for name in queue.truth]
    assert "'fraud'" in queue.get("certificate")["statement"]

    # With fewer finds, fewer may be missed, which takes a larger sample.
    for row in [row for row in certified if row["label"] == "b"][:25]:
        ok(queue.post("answers", annotator="a1", item=row["id"], revision=1, label="a", next=False))
        queue.truth[int(row["id"])] = "a"
    assert queue.label()[1]["reason"] == "certified"
    second = queue.get("certificate")
    assert second["sampled"] > certificate["sampled"]
    assert second["audits"] == 1

    features, truth = rare(100, 10, seed=1)
    ok(queue.add(as_csv(features)))
    queue.truth += ["fraud" if name == "b" else name for name in truth]
    assert queue.status()["remaining"]["mean"] > 3
    assert queue.label()[1]["found"] >= second["found"] + 8
    then = queue.export("certificates/1/export")
    assert [(row["id"], row["source"]) for row in then] == [(row["id"], row["source"]) for row in certified]


@pytest.mark.parametrize(
    ("numbers", "reason"), [({"miss_cost": 20}, "not_worth_it"), ({"recall": 0.9}, "pool_exhausted")]
)
def test_a_pool_without_a_find_ends_plainly(search, numbers, reason):
    stop = search(finds=0, **numbers).label()[1]
    assert (stop["reason"], stop["found"], stop["remaining"]["low"]) == (reason, 0, 0)
    assert "Found: 0" in stop["detail"]


def test_a_search_starts_from_known_examples(search):
    queue = search(miss_cost=50)
    ok(queue.post("imports", labels=[{"item": str(queue.truth.index("b")), "label": "b"}]))
    assert queue.status()["found"] == 1
    assert [queue.truth[int(item)] for item in queue.label(6)[0]].count("b") >= 4


def test_a_search_starts_from_the_description(http):
    rng = np.random.default_rng(0)
    words = [f"word{number}" for number in range(200)]
    texts = [" ".join(rng.choice(words, 12)) + " stolen card" * (row % 100 == 7) for row in range(300)]
    dataset = upload(http, "\n".join(["text", *texts]).encode(), features="tfidf")
    goal, described = {"kind": "find", "class": "b", "miss_cost": 50}, {"b": "A stolen card"}
    queue = Queue(http, dataset, None, goal=goal, class_descriptions=described)
    assert queue.next()["item"]["id"] in ("7", "107", "207")


@pytest.mark.parametrize(
    ("change", "code", "remedy"),
    [
        ({"class": "B"}, "unknown_class", "Did you mean 'b'?"),
        ({"miss_cost": None, "recall": 95}, "invalid_request", "such as 0.95"),
        ({"miss_cost": None, "recall": 1}, "invalid_request", '"stopping": "never"'),
        ({"recall": 0.9}, "invalid_request", "not both"),
        ({"miss_cost": None}, "invalid_request", "a miss_cost or a recall"),
    ],
)
def test_a_goal_that_cannot_work_says_what_would(http, search, change, code, remedy):
    queue = search(miss_cost=20)
    goal = queue.spec["goal"] | change
    assert remedy in problem(
        http.put(f"/v1/queues/{unique_name()}", json=queue.spec | {"goal": goal}), 422, code
    )
    assert http.patch(queue.path, json={"goal": goal}).status_code == 422
    assert http.put(queue.path, json=queue.spec).status_code == 200


def test_a_certificates_cost_counts_every_answer(search):
    queue = search(recall=0.9)
    single = queue.status()["certification"]["labels_to_go"]
    queue.change(answers_per_item=2)
    assert queue.status()["certification"]["labels_to_go"] == 2 * single


def test_a_tighter_limit_ends_a_data_sets_certificate(new_queue):
    queue = new_queue(goal={"kind": "dataset", "max_error": 0.2})
    queue.label()
    assert queue.change(goal={"max_error": 0.03})["status"] == "open"
    queue.label()
    kept = queue.get("certificates")["certificates"]
    assert [(each["max_error"], each["allowed"]) for each in kept] == [(0.2, 60), (0.03, 9)]
    assert kept[0]["superseded"]["reason"] == "The goal changed."
