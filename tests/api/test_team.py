"""Money, each annotator's own answers and rights, and items that nobody is left waiting for."""

import pytest

from tests.helpers import Queue, ok, problem, upload

PRICES = {"label": 0.5, "error": 1, "predictions": 100_000}


@pytest.fixture
def invite(http, server):
    """Gives a view of a queue through a new annotator's token."""
    clients = []

    def make(queue, name, **rights):
        token = ok(
            http.post("/v1/tokens", json={"role": "annotator", "name": name, "queue": queue.name} | rights)
        )
        view = Queue.__new__(Queue)
        clients.append(server.client(token["token"]))
        vars(view).update(vars(queue), http=clients[-1], token_id=token["id"])
        return view

    yield make
    for client in clients:
        client.close()


def correct(queue, annotator, item, label):
    revision = queue.get(f"items/{item}")["revision"]
    return queue.post("answers", annotator=annotator, item=item, revision=revision, label=label, next=False)


def undo(queue, annotator, item):
    return queue.post(
        "undos", annotator=annotator, item=item, revision=queue.get(f"items/{item}")["revision"]
    )


def test_each_answer_costs_what_it_did_when_it_was_given(new_queue):
    queue = new_queue(gamma=None, prices=PRICES, stopping="never")
    asked, _ = queue.label(48)
    assert queue.change(prices=PRICES | {"label": 0.05})["spent"] == {
        "labels": 48,
        "cost": pytest.approx(24e-5),
        "money": 24,
    }
    queue.label(10)
    ok(correct(queue, "a2", asked[0], "a"))
    ok(undo(queue, "a1", asked[1]))
    assert queue.status()["spent"]["money"] == pytest.approx(24 + 10 * 0.05 - 0.5)


def test_undoing_a_correction_brings_back_the_answer_before_it(new_queue):
    queue = new_queue()
    item = queue.next("ann")["item"]["id"]
    for name, label in (("ann", "a"), ("bob", "b")):
        ok(correct(queue, name, item, label))
    assert ok(undo(queue, "bob", item))["next"]["item"]["id"] != item
    state = queue.get(f"items/{item}")
    assert (state["label"], state["annotator"], queue.status()["labels"]) == ("a", "ann", 1)
    assert {each["name"]: each["labels"] for each in queue.get("annotators")["annotators"]} == {
        "ann": 1,
        "bob": 0,
    }


def test_an_annotator_sees_and_changes_only_their_own_answers(new_queue, invite):
    queue = new_queue(gamma=None, prices=PRICES, budget=2)
    ann, eve, bob = invite(queue, "ann"), invite(queue, "eve"), invite(queue, "bob", reviewer=True)
    ok(correct(ann, "ann", "1", "a"))
    ok(queue.post("imports", labels=[{"item": "2", "label": "b"}]))
    for item in "12":
        assert (eve.get(f"items/{item}")["label"], eve.get(f"items/{item}")["annotator"]) == (None, None)
        problem(correct(eve, "eve", item, "a"), 403, "not_yours")
    problem(undo(eve, "eve", "1"), 403, "not_yours")
    assert eve.get("answers", annotator="ann")["total"] == 0

    assert [bob.get(f"items/{item}")["label"] for item in "12"] == ["a", "b"]
    ok(correct(bob, "bob", "1", "b"), 201)
    assert ann.get("items/1")["label"] == ann.get("answers")["answers"][0]["label"] == "a"
    problem(correct(ann, "ann", "1", "a"), 403, "not_yours")

    stop, status = eve.label(annotator="eve")[1], eve.status()
    for shown in (stop, status, status["stop"], ok(eve.http.get("/v1/queues"))["queues"][0]):
        assert (shown["gamma"], shown["gain"], shown["spent"]) == (
            None,
            None,
            {"labels": 2, "cost": None, "money": None},
        )
    assert (status["settings"]["prices"], queue.status()["spent"]["money"]) == (None, 1)


def test_an_expired_lease_on_a_skipped_item_holds_up_no_stop(new_queue):
    queue = new_queue(6, stopping="never", lease_seconds=1)
    skipped = queue.next("eve")["item"]["id"]
    ok(queue.post("skips", annotator="eve", item=skipped, next=False))
    assert queue.next("walt")["item"]["id"] == skipped
    asked, stop = queue.label(annotator="eve")
    assert (len(asked), stop["reason"], queue.status()["leased"]) == (5, "pool_exhausted", 0)


@pytest.mark.parametrize("how", ["one item", "signing out", "revoking"])
def test_an_item_that_is_given_back_frees_the_end_of_a_budget(new_queue, invite, http, how):
    queue = new_queue(budget=1)
    walt = invite(queue, "walt")
    item = walt.next("walt")["item"]["id"]
    assert ok(queue.post("releases", annotator="eve", item=item)) == {"released": 0}
    assert queue.next("eve", wait=0)["reason"] == "items_held"
    if how == "one item":
        assert [ok(walt.post("releases", item=item))["released"] for _ in range(2)] == [1, 0]
    elif how == "signing out":
        assert ok(walt.http.post("/v1/me/releases", json={})) == {"released": 1}
    else:
        assert http.delete(f"/v1/tokens/{walt.token_id}").status_code == 204
    assert queue.next("eve")["item"]["id"] == item


def test_an_audit_item_that_is_skipped_again_goes_to_others(new_queue):
    queue = new_queue(gamma=0.01)
    queue.label()
    ok(queue.post("audit", labels=1))
    item = queue.next()["item"]["id"]
    assert ok(queue.post("skips", annotator="a1", item=item))["next"]["item"]["id"] == item
    assert ok(queue.post("skips", 0, annotator="a1", item=item))["next"]["reason"] == "items_held"
    assert queue.next("a2")["item"]["id"] == item


def test_answers_that_are_undone_at_a_stop_all_come_back(new_queue):
    queue = new_queue(gamma=0.003)
    asked, stop = queue.label()
    for item in asked[:3]:
        query = ok(undo(queue, "a1", item))["next"]
    queue.change(gamma=0.3)
    ok(queue.answer(query, next=False), 201)
    assert (queue.status()["status"], queue.status()["forecast"]["labels"]) == ("open", 2)
    again, end = queue.label()
    assert (sorted(again), end["labels"]) == (sorted(asked[:2]), stop["labels"])


def test_labels_from_the_file_are_counted_shown_and_overridden_like_imported_ones(http):
    queue = Queue(http, upload(http, b"x,known\n1,a\n2,a\n3,b\n4,\n1,\n", label_column="known"), None)

    def counts():
        status = queue.status()
        return status["class_counts"], status["imported"], status["rows"]

    assert counts() == ({"a": 2, "b": 1}, 3, {"human": 0, "imported": 4, "model": 1})
    assert [queue.get(f"items/{item}")["label"] for item in range(5)] == ["a", "a", "b", None, "a"]
    assert ok(queue.post("imports", labels=[{"item": "1", "label": "a"}])) == {"imported": 0, "unchanged": 1}
    ok(correct(queue, "a1", "4", "b"))
    assert counts() == ({"a": 1, "b": 2}, 2, {"human": 2, "imported": 2, "model": 1})
    ok(undo(queue, "a1", "4"))
    assert (counts()[:2], queue.get("items/0")["source"]) == (({"a": 2, "b": 1}, 3), "imported")


def test_a_class_name_means_what_it_meant_when_it_was_used(http):
    dataset = upload(http, b"x,known\n1,other\n2,cat\n3,\n4,\n", label_column="known")
    queue = Queue(http, dataset, None, classes=["cat", "other", "kitten"], open_classes=True)
    held = queue.next()
    ok(queue.post("merges", old="other", new="dog"))
    ok(queue.post("classes", name="other"))
    ok(queue.post("merges", old="kitten", new="cat"))
    ok(queue.add(b"x,known\n5,other\n6,kitten\n"))
    for status in (201, 200):
        ok(queue.answer(held, label="kitten", next=False), status)
    labels = {row["id"]: row["label"] for row in queue.export()}
    assert [labels[item] for item in ("0", "4", "5", held["item"]["id"])] == ["dog", "other", "cat", "cat"]
    assert queue.status()["classes"] == ["cat", "dog", "other"]


@pytest.mark.parametrize("twin", ["Number", "human_being", "human-being", "cafe\u0301"])
def test_a_name_that_looks_like_a_class_is_refused_unless_the_caller_insists(new_queue, twin):
    queue = new_queue(20, classes=["number", "human being", "caf\xe9", "1"])
    problem(queue.post("classes", name=twin), 422, "similar_class")
    problem(queue.post("merges", old="1", new=twin), 422, "similar_class")
    ok(queue.post("classes", name="-1"))
    assert twin in ok(queue.post("merges", old="1", new=twin, force=True))["classes"]
    assert "NUMBER" in ok(queue.post("merges", old=twin, new="NUMBER", force=True))["classes"]
    assert "Human being" in ok(queue.post("merges", old="human being", new="Human being"))["classes"]


def test_an_answer_is_not_undone_if_it_could_not_be_given_again(new_queue):
    queue = new_queue()
    asked, _ = queue.label(3)
    queue.change(budget=2)
    problem(undo(queue, "a1", asked[0]), 409, "over_budget")
    assert queue.status()["labels"] == 3


def test_an_annotator_cannot_end_an_audit_with_an_item_that_nobody_asked_about(new_queue, invite):
    queue = new_queue(gamma=0.01)
    queue.label()
    ok(queue.post("audit", labels=1))
    queue.label()
    unasked = next(row["id"] for row in queue.export() if row["source"] == "model")
    problem(correct(invite(queue, "eve"), "eve", unasked, "a"), 409, "not_held")
