"""What to ask each machine about next, and whether its answers still pay."""

from math import inf

import numpy as np

from stopwise.contract.labelling import MAX_SLOTS
from stopwise.core.learning import Training
from stopwise.core.machines.student import Student
from stopwise.core.machines.taught import Taught
from stopwise.core.machines.trust import Trust
from stopwise.core.pool import Indices
from stopwise.queues.machines import UNASKED, coded, price_in_labels, round_after
from stopwise.queues.results import Afterwards, MachineOrder
from stopwise.queues.state import QueueState

_MOST_LISTED = 2 * MAX_SLOTS
_TRIAL, _MOST_ON_TRIAL = 0.2, 5.0
"""What a machine may cost, in labels, until it is taken on: at even odds of skill, and at most."""
_MOST_ODDS = 6
_GOOD, _PROMISING, _USELESS = 0.98, 0.7, 0.1
"""The chances of skill at which it is taken on; taken on if its answers show a pattern; and given up."""
_GAIN = 0.28
"""Twice the answers lower the error by about this share of what the last doubling changed."""
_HEAD_START = 0.04
"""The share of the error that may go into a student before the labels can show its worth."""
_SAVED = 0.5
"""The labels that one answer of a perfect machine saves on the way to a guarantee."""
_BUDGET_SHARE = 1 / 3
_PROBE = 500
_CANDIDATES = 4_000
_EVENNESS, _LEAN = 0.1, 4


def machine_orders(state: QueueState, training: Training) -> dict[str, MachineOrder]:
    return {
        name: _order(state, training, name)
        for name, each in state.spec.annotators.items()
        if each.kind == "machine" and not each.excluded
    }


def _order(state: QueueState, training: Training, name: str) -> MachineOrder:
    machine, spec, price = state.machines.of(name), state.spec, price_in_labels(state.spec, name)
    answers = coded(machine.answers, spec.classes, state.known.rows.duplicates)

    def unasked(rows: Indices) -> Indices:
        is_new = (machine.answers.codes[rows] == UNASKED) & (answers.codes[rows] < 0)
        return rows.compress(is_new)

    if state.audit:
        # The audited model must stay as it is, so only what scores the machine is of use.
        sample = state.audit.sample
        return _listed(unasked(np.array([*sample.predictions, *sample.answered])), "not_worth_it")
    left = unasked(training.order)
    if not len(left) or not price or (spec.goal.needs_price and not spec.label_price):
        return _listed(left, "pool_exhausted")

    trust, labelled = Trust.of(answers, training.items, training.labels), unasked(training.items)
    student = _student_of(training)
    if trust.chance < (_PROMISING if student and student.pattern > _GOOD else _GOOD):
        room = int(_MOST_ON_TRIAL / price) + 8 - machine.asked
        if trust.chance < _USELESS or room <= 0:
            return MachineOrder([], "not_worth_it", is_useless=True)
        odds = min(trust.chance / (1 - trust.chance), _MOST_ODDS)
        on_trial = int(_TRIAL * odds / price) - machine.asked - len(labelled)
        trial = left[~np.isin(left, labelled)][: max(on_trial, 0)]
        return _listed(np.append(labelled, trial)[:room], "needs_people", machine.asked)

    if spec.goal.needs_price:
        wanted = _for_the_model(state, training, name)
        left = _instructive(training, left)
    else:
        wanted = inf if price < _SAVED * trust.skill else 0
    affordable = inf if spec.budget is None else _BUDGET_SHARE * spec.budget / price - machine.asked
    if wanted > 0 and affordable < 1:
        return MachineOrder([], "budget")
    # The model learns at the end of a round, so one that is half done is finished.
    end_of_round = machine.asked_when_learned + round_after(machine.asked_when_learned)
    count = min(inf if wanted == inf else end_of_round - machine.asked, affordable, len(left))
    if wanted <= 0 and machine.asked - machine.asked_when_learned < end_of_round - machine.asked:
        return MachineOrder([], "not_worth_it")
    return _listed(left[: int(count)], "ranking", machine.asked)


def _instructive(training: Training, items: Indices) -> Indices:
    """First those that no machine has answered, drawn with a lean towards the model's doubts."""
    if not (student := _student_of(training)):
        return items
    taught = student.lesson.items
    items = items[np.argsort(np.isin(items, taught), kind="stable")][:_CANDIDATES]
    doubt = 1 - training.probabilities(items).max(axis=1)
    lean = (doubt + _EVENNESS * doubt.mean() + 1e-9) ** _LEAN
    luck = np.random.default_rng(len(taught)).exponential(size=len(items))
    return items[np.lexsort((luck / lean, np.isin(items, taught)))]


def _for_the_model(state: QueueState, training: Training, name: str) -> float:
    """How many more answers are expected to pay, from how fast the student is still changing."""
    model, price = training.model, state.spec.answer_price(name)
    chances = training.probabilities(training.order[:_PROBE])
    risks = training.metric.risks(chances).min(axis=1).mean()
    asked = state.machines.of(name).asked
    if not isinstance(model, Taught):
        return float(_HEAD_START * risks / price - asked)
    assert isinstance(model.student, Student)
    if len(model.student.lesson.items) >= training.learner.most_taught:
        return 0
    stake = risks / max(1 - chances.max(axis=1).mean(), 1e-9)
    worth = max(
        _GAIN * model.student.change * model.student.pattern * model.share * stake, _HEAD_START * risks
    )
    # Once it foretells the machine well, more answers mostly teach it the machine's mistakes.
    worth *= 1 - model.hidden
    return float(worth / price - max(asked, len(model.student.lesson.items)))


def _student_of(training: Training) -> Student | None:
    student = training.model.student if isinstance(training.model, Taught) else None
    return student if isinstance(student, Student) else None


def _listed(items: Indices, then: Afterwards, asked: int | None = None) -> MachineOrder:
    """With the number `asked` so far, the machine is to get no more items than these."""
    until = None if asked is None else asked + len(items)
    return MachineOrder(
        items[:_MOST_LISTED].tolist(), "ranking" if len(items) > _MOST_LISTED else then, until=until
    )
