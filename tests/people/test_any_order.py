"""Whatever people and admins do, in whatever order, the books balance and the queue can be finished."""

from collections import Counter
from contextlib import suppress
from random import Random

import msgspec
import numpy as np
import pytest

from stopwise.errors import StopwiseError
from stopwise.queues import commands
from stopwise.queues.answers import Label
from stopwise.queues.dispatch import Stop
from stopwise.queues.events import Event, Leased, Skipped
from stopwise.queues.state import QueueState

NAMES = ["ann", "bob", "cat", "dan"]


def act(queue, random, now):
    dispatcher, state, name, item = queue.dispatcher, queue.state, random.choice(NAMES), random.randrange(16)
    label = random.choice([*state.spec.classes, *state.spec.classes, None])
    match random.randrange(16):
        case 0:
            queue.answer(name, state.item_of(item), label, settles=random.random() < 0.3)
        case 1:
            queue.undo(name, state.item_of(item))
        case 2:
            queue.change(annotators={name: {random.choice(["excluded", "trusted"]): random.random() < 0.4}})
        case 3:
            queue.change(answers_per_item=random.choice([1, 2, 3, "auto"]))
        case 4:
            commands.import_answers(dispatcher, name, {item: state.spec.classes[0]}, {}, now)
        case 5 if random.random() < 0.3:
            commands.merge_classes(dispatcher, *random.sample(["a", "b", "c", "d"], 2), now)
        case 5 if random.random() < 0.3:
            commands.declare_class(dispatcher, random.choice("abcd"), now)
        case 6 if not state.audit and random.random() < 0.4:
            dispatcher.record(queue.workers.engine.goal.draw_audit(state, queue.workers.train(), 2, now))
        case 7:
            commands.release(dispatcher, name, now)
        case move if isinstance(step := queue.next(name, now), Leased):
            if move == 8:
                commands.skip(dispatcher, Skipped(now, step.item, name))
            elif move > 10:
                queue.answer(name, step.item, label)


def check(state):
    answers, panel = state.answers, state.answers.panel
    counted = {
        (item, name): answer
        for name, given in answers.by_annotator.items()
        for item, answer in given.items()
        if name not in panel.excluded
    }
    assert counted == {
        (item, each.annotator): each for item, given in answers.by_item.items() for each in given
    }
    in_trail = [step.item for step in state.trail if isinstance(step, Label) and not step.withdrawn]
    assert sorted(in_trail) == sorted(state.labels)
    assert +answers.counts == Counter(label.name for label in state.labels.values())
    assert set(+answers.counts) <= {*state.spec.classes, None}
    assert answers.references == {
        item: reference for item, given in answers.by_item.items() if (reference := panel.reference(given))
    }
    assert state.short.keys() | state.leases.owed | state.leases.held.keys() <= state.leases.pending.keys()
    if audit := state.audit:
        assert audit.unanswered <= state.leases.pending.keys() - answers.references.keys()


@pytest.mark.parametrize("seed", range(24))
def test_any_order(desk, seed):
    goal = {"kind": "dataset", "max_error": 0.2} if seed % 3 == 0 else {"kind": "model"}
    duplicates = np.array([0, 0, *range(2, 16)])
    queue = desk(16, duplicates=duplicates, is_blank=True, answers_per_item=2, sampling="random", goal=goal)
    random = Random(seed)
    for step in range(80):
        with suppress(StopwiseError):
            act(queue, random, step * 30)
        check(queue.state)

    queue.change(annotators=None)
    for name in NAMES:
        commands.release(queue.dispatcher, name, 0)
    steps = queue.work(*NAMES, "eve", "fay", "gus", say=lambda *_: queue.state.spec.classes[0])
    assert all(isinstance(step, Stop) for step in steps.values()), steps
    assert queue.dispatcher.stop(0)
    assert not queue.state.short
    log = msgspec.json.decode(msgspec.json.encode(queue.dispatcher.unsaved), type=list[Event])
    again = QueueState(queue.spec, queue.pool.rows).fold(log)
    assert (again.labels, again.paid) == (queue.state.labels, queue.state.paid)
