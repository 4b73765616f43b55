"""Machines over HTTP: their columns, imports and live loop."""

import numpy as np
import pytest

from tests.helpers import Queue, as_csv, blobs, ok, problem, unique_name, upload

COLUMNS = {"suggestion_column": "said", "confidence_column": "sure"}
BOT = {"bot": {"kind": "machine", "price": 0.02}}


def with_answers(features, answers):
    header, *rows = as_csv(features).decode().splitlines()
    lines = [f"{row},{answer},0.9" for row, answer in zip(rows, answers, strict=True)]
    return "\n".join([f"{header},said,sure", *lines]).encode()


@pytest.fixture
def live(http):
    features, truth = blobs(200)
    return Queue(http, upload(http, as_csv(features)), truth, annotators=BOT, gamma=1e-3)


def test_columns_are_neither_shown_nor_learned_from_nor_labels(http):
    features, truth = blobs(60)
    dataset = upload(http, with_answers(features, truth), **COLUMNS)
    report = ok(http.get(f"/v1/datasets/{dataset}"))["report"]
    assert [c["name"] for c in report["columns"] if not c["learned"]] == ["said", "sure"]
    queue = Queue(http, dataset, truth, classes=[])
    assert list(queue.next()["item"]["fields"]) == ["x0", "x1", "x2", "x3"]
    status = queue.status()
    assert (status["classes"], status["labels"], status["imported"]) == (["a", "b"], 0, 0)
    assert status["settings"]["annotators"]["said"]["kind"] == "machine"

    assert "row 2" in problem(queue.add(with_answers(features[:1] + 9, ["c"])), 422, "unknown_class")
    ok(queue.add(with_answers(features[:2] + 9, ["a", ""])))
    ok(queue.add(as_csv(features[:1] + 19)))
    assert queue.status()["items"] == 63
    assert "x0" in queue.get("items/60")["item"]["fields"]
    assert "said" not in queue.get("items/60")["item"]["fields"]
    spec = {"dataset": dataset, "classes": ["a", "z"], "gamma": 1}
    assert "'b'" in problem(http.put(f"/v1/queues/{unique_name()}", json=spec), 422, "unknown_class")


def test_a_machine_holds_an_item_in_each_slot_and_pays_its_price(live):
    first, second = (ok(live.post("next", annotator="bot", slot=slot)) for slot in (1, 2))
    assert first["item"]["id"] != second["item"]["id"]
    assert ok(live.post("next", annotator="bot", slot=1))["item"] == first["item"]
    problem(live.post("next", annotator="ann", slot=1), 422, "not_a_machine")

    problem(live.answer(first, "bot", label="z"), 422, "unknown_class")
    problem(live.answer(first, "bot", confidence=1.5), 422, "invalid_request")
    ok(live.answer(first, "bot", label="a", confidence=0.8, next=False), 201)
    ok(live.answer(first, "bot", label="a", next=False), 200)
    problem(live.answer(first, "bot", label="b"), 409, "already_answered")
    after = ok(live.post("skips", annotator="bot", item=second["item"]["id"], slot=2))["next"]
    assert after["item"]["id"] not in (first["item"]["id"], second["item"]["id"])

    status = live.status()
    assert (status["labels"], status["leased"]) == (0, 0)
    assert status["spent"]["cost"] == pytest.approx(0.02 * 1e-3)
    assert live.get(f"items/{first['item']['id']}")["label"] is None
    assert live.get("answers")["total"] == 0
    ok(live.answer(first, "ann", label="b", next=False), 201)
    change = {"annotators": {"bot": {"kind": "person"}}}
    problem(live.http.patch(live.path, json=change), 409, "kind_is_fixed")


def test_an_import_with_a_machines_name_is_free_and_no_label(live):
    labels = [{"item": str(row), "label": name, "confidence": 0.7} for row, name in enumerate(live.truth)]
    assert ok(live.post("imports", annotator="bot", labels=labels))["imported"] == 200
    assert ok(live.post("imports", annotator="bot", labels=labels))["unchanged"] == 200
    status = live.status()
    assert (status["labels"], status["imported"], status["spent"]["cost"]) == (0, 0, 0)
    assert live.next("bot")["reason"] == "pool_exhausted"
    assert np.all([row["source"] == "model" for row in live.export()])


def test_an_audit_scores_each_machine_even_with_no_features(http):
    truth = ["a", "b"] * 40
    said = ["b" if row % 8 == 0 else name for row, name in enumerate(truth)]
    content = "\n".join(["said,sure", *(f"{name},90%" for name in said)]).encode()
    queue = Queue(http, upload(http, content, **COLUMNS), truth, annotators=BOT, budget=0)
    assert [row["label"] for row in queue.export()] == said
    ok(queue.post("audit", labels=40))
    asked, _ = queue.label()
    assert len(asked) == 40
    labels = [{"item": item, "label": truth[int(item)]} for item in asked[:30]]
    ok(queue.post("imports", annotator="bot", labels=labels))

    bot, column = queue.get("audits/1")["machines"]
    assert (bot["name"], bot["judged"], bot["unanswered"], bot["mistakes"]) == ("bot", 30, 10, 0)
    assert column["mistakes"] == sum(int(item) % 8 == 0 for item in asked)
    assert column["low"] < 1 / 8 < column["high"]
    queue.change(annotators={"said": {"excluded": True}})
    assert [each["name"] for each in queue.get("audits/1")["machines"]] == ["bot"]
    predicted = http.post(f"{queue.path}/predict", files={"file": ("new.csv", content)})
    problem(predicted, 409, "no_features")


def test_an_annotators_token_sees_no_machines_answer(http, live):
    ok(live.post("imports", annotator="bot", labels=[{"item": "0", "label": "a"}]))
    token = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "ann", "reviewer": True}))["token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert ok(http.get(f"{live.path}/items/0", headers=headers))["label"] is None
    assert ok(http.get(f"{live.path}/answers?annotator=bot", headers=headers))["answers"] == []
    for route in ("log", "export", "annotators", "audits"):
        assert http.get(f"{live.path}/{route}", headers=headers).status_code == 403


def test_the_list_of_annotators_says_what_each_machine_is_worth(live):
    live.change(annotators={"liar": BOT["bot"]}, gamma=1e-5)
    ok(
        live.post(
            "imports",
            annotator="bot",
            labels=[{"item": str(row), "label": live.truth[row]} for row in range(200)],
        )
    )
    live.label(15)
    reply, count = live.next("liar"), 0
    while reply["kind"] == "query":
        wrong = "ab"[live.truth[int(reply["item"]["id"])] == "a"]
        reply, count = ok(live.answer(reply, "liar", label=wrong))["next"], count + 1
    assert reply["reason"] == "not_worth_it"

    live.status()
    found = {each["name"]: each for each in live.get("annotators")["annotators"]}
    bot, liar = found["bot"], found["liar"]
    assert (bot["kind"], bot["answers"], bot["agreement"], bot["spent"]["cost"]) == ("machine", 200, 1, 0)
    assert bot["accuracy"]["mean"] > 0.9 > 0.3 > liar["accuracy"]["mean"]
    assert (liar["stopped"]["reason"], bot["stopped"]) == ("inaccurate", None)
    assert liar["spent"]["cost"] == pytest.approx(count * 0.02 * 1e-5)
