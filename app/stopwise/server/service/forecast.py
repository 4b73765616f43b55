"""How many more labels a queue will ask for, and the curve behind that. For status and what-if alike."""

import time
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stopwise.contract import queues as shapes
from stopwise.contract.figures import Interval
from stopwise.goals import goal_of
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.results import Assessment, CurvePoint, Outlook
from stopwise.queues.state import QueueState


def of(dispatcher: Dispatcher, distinct: int, assessment: Assessment, gamma: float) -> shapes.Forecast:
    """As it would be with this assessment. `distinct` counts the data set's items."""
    dispatcher, outlook, now = replace(dispatcher, assessment=assessment), assessment.outlook, time.time()
    stop = dispatcher.stop(now)
    return shapes.Forecast(
        gamma=gamma if outlook.gamma is None else outlook.gamma,
        would_stop=dispatcher.stop_once_resumed(now) is not None,
        stop_reason=stop.reason if stop else None,
        expected_error=interval(outlook.now),
        gain=gain(outlook, dispatcher.state.people.label_price_at(gamma)),
        forecast=labels_to_go(dispatcher, distinct),
        trained_on=outlook.now.size,
        paid=dispatcher.state.paid,
        curve=_curve(dispatcher, distinct, outlook),
    )


def labels_to_go(dispatcher: Dispatcher, distinct: int) -> shapes.LabelsToGo | None:
    """For a paused queue, once it is resumed."""
    state, assessment = dispatcher.state, dispatcher.assessment
    if not assessment or goal_of(state.spec).certification(dispatcher):
        return None
    room, owed = _room(state, distinct), sum(map(state.wanted, dispatcher.owed))
    if dispatcher.stop_once_resumed(time.time()):
        counts = (0, 0, 0)
    elif assessment.stopped_at is not None:
        counts = (owed, owed, owed)
    elif ahead := assessment.outlook.labels_to_go:
        further = (round(count * state.people.answers_per_label) for count in ahead)
        first, second, third = (max(count + _to_audit(state), owed, 1) for count in further)
        counts = (first, second, third)
    else:
        return None
    labels, low, high = (min(count, room) for count in counts)
    return shapes.LabelsToGo(labels=labels, low=low, high=high)


def interval(point: CurvePoint) -> Interval:
    return Interval(mean=point.mean, low=point.low, high=point.high)


def gain(outlook: Outlook, gamma: float) -> shapes.Gain:
    price = (outlook.horizon + outlook.refusals) * (gamma if outlook.gamma is None else outlook.gamma)
    return shapes.Gain(labels=outlook.horizon, expected=outlook.gain, refusals=outlook.refusals, price=price)


def _to_audit(state: QueueState) -> int:
    return sum(map(state.wanted, state.audit.unanswered)) if state.audit else 0


def _paid_for_audit(state: QueueState) -> int:
    if not (audit := state.audit):
        return 0
    given = (answer for item in audit.sample.predictions for answer in state.answers.by_item.get(item, ()))
    return sum(bool(answer.price) and answer.seq > audit.seq for answer in given)


def _room(state: QueueState, distinct: int) -> int:
    """The most labels that the budget and the pool allow."""
    answered: Collection[int] = state.labels
    if distinct < state.known.size:
        answered = set(state.known.rows.duplicates[list(answered)].tolist())
    unlabelled = distinct - len(answered) - state.known.counts(answered).total()
    answers = unlabelled * state.people.answers_per_label + sum(state.short.values())
    return int(max(min(max(answers, len(state.leases.pending)), state.budget_left), 0))


def _curve(dispatcher: Dispatcher, distinct: int, outlook: Outlook) -> list[shapes.CurvePoint]:
    state, now = dispatcher.state, outlook.now
    per_label = (1 + outlook.refusals / outlook.horizon) * state.people.answers_per_label
    audited = _to_audit(state) + _paid_for_audit(state)
    start, end = state.paid + _to_audit(state), state.paid + _room(state, distinct)

    sizes, *errors = np.array([(point.size, point.mean, point.low, point.high) for point in outlook.curve]).T
    last = now.size + max(end - start, 0) / per_label
    shown = np.unique(np.minimum(sizes, last))
    # An audit's labels are paid for, but leave the model as it is.
    paid = (start + (shown - now.size) * per_label - np.where(shown < now.size, audited, 0)).clip(0)
    columns = (shown.round(), paid.round(3), *(np.interp(shown, sizes, error) for error in errors))
    return [
        shapes.CurvePoint(labels=int(size), paid=paid, mean=mean, low=low, high=high)
        for size, paid, mean, low, high in zip(*(column.tolist() for column in columns), strict=True)
    ]
