"""Several answers an item: who is asked, what is paid, and what counts."""

import numpy as np
import pytest

from stopwise.errors import Conflict, Forbidden, InvalidInput
from stopwise.queues import commands
from stopwise.queues.dispatch import Stop, Wait
from stopwise.queues.events import Skipped

OTHER = {"a": "b", "b": "a"}


def test_each_item_gets_its_answers_from_different_people(desk):
    queue = desk(12, answers_per_item=3, gamma=0.01, annotators={"dan": {"price": 2}})
    assert set(queue.work("ann", "bob", "cat", "dan").values()) == {Stop("pool_exhausted")}
    assert {len(answers) for answers in queue.state.answers.by_item.values()} == {3}
    spend = queue.state.answers.spend(None)
    assert (len(queue.state.labels), queue.state.paid) == (12, 36)
    assert spend["dan"][1] == pytest.approx(0.02 * spend["dan"][0])
    assert queue.state.answers.cost() == pytest.approx(0.01 * (36 + spend["dan"][0]))


def test_people_hold_and_answer_one_item_at_once(desk):
    queue = desk(answers_per_item=2)
    first, second, third = (queue.next(name).item for name in ("ann", "bob", "cat"))
    assert first == second != third
    assert [queue.answer(name, first, "a", revision=0) for name in ("ann", "bob")] == [True, True]
    assert [queue.answer(name, first, "a", revision=0) for name in ("ann", "bob")] == [False, False]
    with pytest.raises(Conflict, match="revision 2"):
        queue.answer("ann", first, "b", revision=0)
    assert [event.revision for event in queue.dispatcher.unsaved if hasattr(event, "revision")] == [0, 1]
    assert queue.answer("ann", first, "b", revision=1)
    assert queue.state.paid == 2


def test_an_undo_hands_the_item_back_while_another_holds_it(desk):
    queue = desk(answers_per_item=2)
    queue.answer("ann", item := queue.next("ann").item)
    assert queue.next("bob").item == queue.undo("ann", item).item == item
    assert queue.state.paid == 0
    assert queue.next("cat").item != item


def test_too_few_people_is_a_reason_to_wait_and_loses_nothing(desk):
    queue = desk(6, answers_per_item=3)
    assert set(queue.work("ann", "bob").values()) == {Wait("needs_others")}
    assert (queue.dispatcher.stop(0), len(queue.state.short)) == (None, 6)
    queue.change(answers_per_item=2)
    assert (queue.next("ann"), queue.state.paid) == (Stop("pool_exhausted"), 12)


def test_an_item_that_the_others_skip_holds_up_no_stop(desk):
    queue = desk(2, answers_per_item=2)
    queue.work("ann")
    for _ in range(2):
        commands.skip(queue.dispatcher, Skipped(0, queue.next("bob").item, "bob"))
    assert queue.next("ann") == queue.next("bob") == Stop("pool_exhausted")


def test_a_budget_counts_answers_and_keeps_room_for_those_owed(desk):
    queue = desk(answers_per_item=3, budget=12)
    assert queue.work("ann") == {"ann": Wait("needs_others")}
    assert set(queue.work("bob", "cat").values()) == {Stop("budget")}
    assert (len(queue.state.labels), queue.state.paid, queue.state.short) == (4, 12, {})


def test_a_trusted_answer_or_a_reviewer_settles_an_item(desk):
    queue = desk(answers_per_item=3, annotators={"boss": {"trusted": True}})
    for name in ("ann", "bob"):
        queue.answer(name, 0, "a")
        queue.answer(name, 1, "a")
    queue.answer("boss", 0, "b")
    with pytest.raises(Forbidden):
        queue.answer("cat", 1, "b", settles=True, may_review=False)
    with pytest.raises(Conflict, match="revision 2"):
        queue.answer("cat", 1, "b", revision=1, settles=True)
    queue.answer("cat", 1, "b", settles=True)
    assert (queue.labels(), queue.state.short, queue.state.paid) == ({0: "b", 1: "b"}, {}, 5)
    assert [queue.state.labels[item].confidence for item in (0, 1)] == [1, 1]


@pytest.mark.parametrize("answers_per_item", [1, 2, "auto"])
def test_an_exclusion_is_as_if_they_never_answered_and_can_be_undone(desk, answers_per_item):
    queue, without = (desk(answers_per_item=answers_per_item, gamma=0.01) for _ in range(2))
    for item in range(20):
        if item % 3:
            queue.answer("ann", item)
            without.answer("ann", item)
        if item % 2:
            queue.answer("bob", item, OTHER[queue.truth[item]])
    before, trained, spent = queue.labels(), queue.workers.train().items, queue.state.answers.cost()
    held = queue.dispatcher.lease(25, "bob", 0).item
    queue.change(annotators={"bob": {"excluded": True}})
    assert (queue.labels(), queue.state.short) == (without.labels(), without.state.short)
    assert queue.workers.train().items.tolist() == without.workers.train().items.tolist()
    assert (queue.next("bob"), queue.state.answers.cost()) == (Stop("not_worth_it", only_you=True), spent)
    with pytest.raises(Conflict, match="no more answers"):
        queue.answer("bob", held)
    queue.change(annotators={"bob": {"excluded": False}})
    assert queue.labels().keys() == before.keys()
    assert answers_per_item != 1 or queue.labels() == before
    assert queue.workers.train().items.tolist() == trained.tolist()


def test_past_votes_are_free_and_outvote_each_other_but_are_no_reference(desk):
    queue = desk(duplicates=np.array([0, 0, *range(2, 30)]), is_blank=True)
    for name, label in (("ann", "a"), ("bob", "a"), ("cat", "b")):
        assert commands.import_answers(queue.dispatcher, name, {1: label, 5: label}, {}, 0) == 2
    assert commands.import_answers(queue.dispatcher, "cat", {0: "b"}, {}, 0) == 0
    with pytest.raises(InvalidInput, match="not one of the classes"):
        commands.import_answers(queue.dispatcher, "dan", {7: "a", 8: "z"}, {}, 0)
    assert (queue.labels(), queue.state.paid, queue.state.references()) == ({0: "a", 5: "a"}, 0, [])
    queue.answer("eve", 5, "b")
    assert (queue.labels()[5], queue.state.paid, queue.state.references()) == ("b", 1, [5])


def test_a_dear_annotator_stops_before_a_cheap_one(desk):
    queue = desk(200, stopping="auto", gamma=0.001, annotators={"dear": {"price": 20}})
    steps = queue.work("cheap", "dear")
    counts = {name: len(given) for name, given in queue.state.answers.by_annotator.items()}
    assert steps["cheap"] == Stop("not_worth_it")
    assert 0 < 2 * counts["dear"] < counts["cheap"]


def test_the_stop_weighs_what_a_label_really_costs(desk):
    dear = desk(200, stopping="auto", gamma=0.0005, annotators={"ann": {"price": 4}})
    plain = desk(200, stopping="auto", gamma=0.002)
    assert dear.work("ann") == plain.work("ann")
    assert dear.state.paid == plain.state.paid


@pytest.mark.parametrize(("answers_per_item", "each"), [(3, 3), ("auto", 2)])
def test_an_audit_takes_the_majority_and_outlasts_the_votes(desk, answers_per_item, each):
    queue = desk(60, answers_per_item=answers_per_item, budget=15)
    queue.work("ann", "bob", "cat")
    queue.dispatcher.record(queue.workers.engine.goal.draw_audit(queue.state, queue.workers.train(), 10, 0))
    audit, model = queue.state.audit, queue.workers.train().model
    queue.change(budget=None, gamma=1, stopping="never")
    while audit.unanswered:
        for name in ("ann", "bob", "cat"):
            if audit.unanswered and hasattr(step := queue.next(name), "item"):
                queue.answer(name, step.item)
    assert (queue.state.audit, queue.workers.train().model) == (audit, model)
    assert {len(queue.state.answers.by_item[item]) for item in audit.sample.predictions} == {each}
    assert audit.answers.items() <= dict(enumerate(queue.truth)).items()
    queue.change(annotators={"ann": {"excluded": True}})
    assert "whose answers count" in audit.end.reason


@pytest.mark.parametrize(
    "goal", [{"kind": "dataset", "max_error": 0.1}, {"kind": "find", "class": "a", "recall": 0.8}]
)
def test_a_certificate_rests_on_majorities(desk, goal):
    queue = desk(60, answers_per_item="auto", goal=goal, stopping="auto", max_lag=20)
    commands.import_answers(queue.dispatcher, "old", dict.fromkeys(range(10), "b"), {}, 0)

    def say(name, item):
        return OTHER[queue.truth[item]] if name == "ann" and item % 5 == 0 else queue.truth[item]

    assert Stop("certified") in queue.work("ann", "bob", "cat", say=say).values()
    references = queue.state.references()
    assert [queue.labels()[item] for item in references] == [queue.truth[item] for item in references]
    assert "majority of 3" in queue.state.certificate.reference
    assert len(queue.state.certificates) == 1


def test_a_trusted_person_shares_no_item(desk):
    queue = desk(answers_per_item=3, annotators={"doc": {"trusted": True}, "prof": {"trusted": True}})
    doc, ann, prof, bob = (queue.next(name).item for name in ("doc", "ann", "prof", "bob"))
    assert len({doc, ann, prof}) == 3
    assert bob == ann
