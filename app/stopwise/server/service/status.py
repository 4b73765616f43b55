"""A queue's state in the words and numbers that users read."""

import time
from dataclasses import dataclass
from typing import Any

from stopwise.contract import queues as shapes
from stopwise.contract.certificates import Certification
from stopwise.contract.queues import StopReason
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.results import Assessment, CurvePoint, Outlook
from stopwise.server.service.session import QueueSession
from stopwise.server.service.sessions import Sessions
from stopwise.server.store import job_queue
from stopwise.server.store.context import AppContext
from stopwise.server.store.log import Position

_WHY: dict[StopReason, str] = {
    "not_worth_it": "More labels are expected to cost more than the errors they would prevent. "
    "Lower gamma to go on.",
    "budget": "The budget is spent. Raise it to go on.",
    "pool_exhausted": "No item is left to ask about.",
    "certified": "The data set is labelled to the accuracy that was asked for.",
    "paused": "The queue is paused. Resume it to go on.",
}


@dataclass(frozen=True)
class Health:
    alive: bool
    errors: dict[str, str]

    @classmethod
    def of(cls, app: AppContext) -> "Health":
        with app.database.read() as connection:
            return cls(job_queue.has_live_worker(connection), job_queue.errors(connection))


def of(session: QueueSession) -> shapes.QueueStatus:
    health = Health.of(session.app)
    return session.read(lambda dispatcher: _status(session, dispatcher, health))


def of_all(sessions: Sessions, only: str | None = None) -> list[shapes.QueueStatus]:
    health = Health.of(sessions.app)

    def status(session: QueueSession, latest: Position) -> shapes.QueueStatus:
        return session.read(lambda dispatcher: _status(session, dispatcher, health), latest)

    return [status(session, latest) for session, latest in sessions.each(only)]


def stop(dispatcher: Dispatcher, reason: StopReason) -> shapes.Stop:
    unseen = dispatcher.assessment.unseen_classes if dispatcher.assessment else dispatcher.state.spec.classes
    unseen = [name for name in unseen if not dispatcher.state.class_counts[name]]
    warning = f" No label has shown: {', '.join(unseen[:10])}." if unseen and reason != "paused" else ""
    return shapes.Stop(
        reason=reason, detail=_WHY[reason] + warning, unseen_classes=unseen, **_figures(dispatcher)
    )


def forecast(assessment: Assessment, gamma: float) -> shapes.Forecast:
    outlook = assessment.outlook
    stopped = assessment.stopped_at is not None
    return shapes.Forecast(
        gamma=gamma,
        would_stop=stopped,
        expected_error=_interval(outlook.now),
        gain=_gain(outlook, gamma),
        forecast=_labels_to_go(outlook, 0 if stopped else None),
        trained_on=outlook.now.size,
        curve=[shapes.CurvePoint(labels=p.size, mean=p.mean, low=p.low, high=p.high) for p in outlook.curve],
    )


def _status(session: QueueSession, dispatcher: Dispatcher, health: Health) -> shapes.QueueStatus:
    state, spec, stopped = dispatcher.state, dispatcher.state.spec, dispatcher.stop()
    most = session.manifest.distinct - len(state.labels)
    if spec.budget is not None:
        most = min(most, spec.budget - state.paid)
    if stopped and not state.paused:
        most = 0
    now, outlook = time.time(), dispatcher.assessment.outlook if dispatcher.assessment else None
    return shapes.QueueStatus(
        name=session.name,
        dataset=spec.dataset,
        kind=session.manifest.kind,
        items=len(session.items),
        status="paused" if state.paused else "stopped" if stopped else "open",
        stop=stop(dispatcher, stopped.reason) if stopped else None,
        forecast=_labels_to_go(outlook, max(most, 0)) if outlook and spec.goal.kind == "model" else None,
        certification=_certification(dispatcher),
        has_audit=state.audit is not None,
        classes=spec.classes,
        class_counts={name: state.class_counts[name] for name in spec.classes},
        imported=session.manifest.known_count + len(state.labels) - state.paid,
        unnameable=state.class_counts[None],
        leased=sum(lease.expires_at > now for lease in state.leases.values()),
        skipped=sum(map(bool, state.pending.values())),
        trained_on=dispatcher.plan.trained_on if dispatcher.plan else 0,
        fresh=dispatcher.is_fresh,
        workers=shapes.Workers(alive=health.alive, error=health.errors.get(session.id)),
        settings=spec,
        **_figures(dispatcher),
    )


def _certification(dispatcher: Dispatcher) -> Certification | None:
    if dispatcher.state.spec.goal.kind != "dataset":
        return None
    progress = dispatcher.plan.progress if dispatcher.plan else None
    return Certification(
        phase=progress.phase if progress else "training",
        labels_to_go=progress.labels_to_go if progress else None,
        audits=dispatcher.state.freezes,
    )


def _figures(dispatcher: Dispatcher) -> dict[str, Any]:
    state, spec = dispatcher.state, dispatcher.state.spec
    outlook = dispatcher.assessment.outlook if dispatcher.assessment else None
    blind = 1 - 1 / max(len(spec.classes), 2)
    return {
        "labels": state.paid,
        "lag": dispatcher.lag,
        "gamma": spec.label_price if spec.prices else spec.gamma,
        "expected_error": _interval(outlook.now if outlook else CurvePoint(0, blind, 0, 1)),
        "unseen_share": outlook.unseen_share if outlook else None,
        "gain": _gain(outlook, spec.label_price) if outlook else None,
        "spent": shapes.Spent(
            cost=spec.label_price * state.paid,
            money=spec.prices.label * state.paid if spec.prices else None,
        ),
    }


def _interval(point: CurvePoint) -> shapes.Interval:
    return shapes.Interval(mean=point.mean, low=point.low, high=point.high)


def _gain(outlook: Outlook, gamma: float) -> shapes.Gain:
    price = (outlook.horizon + outlook.refusals) * gamma
    return shapes.Gain(labels=outlook.horizon, expected=outlook.gain, refusals=outlook.refusals, price=price)


def _labels_to_go(outlook: Outlook, most: int | None) -> shapes.LabelsToGo | None:
    counts = (0, 0, 0) if most == 0 else outlook.labels_to_go
    if counts is None:
        return None
    labels, low, high = (count if most is None else min(count, most) for count in counts)
    return shapes.LabelsToGo(labels=labels, low=low, high=high)
