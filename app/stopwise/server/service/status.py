"""A queue's state in the words and numbers that users read."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from stopwise.contract import queues as shapes
from stopwise.contract.goals import FindGoal
from stopwise.contract.queues import StopReason
from stopwise.goals import goal_of
from stopwise.queues.answers import Answers
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.guarantees import AuditRecord
from stopwise.queues.machines import Machine
from stopwise.queues.results import CurvePoint
from stopwise.queues.state import QueueState
from stopwise.server.service import forecast
from stopwise.server.service.session import QueueSession
from stopwise.server.service.sessions import Sessions
from stopwise.server.store import job_queue
from stopwise.server.store.context import AppContext
from stopwise.server.store.log import QueueGone

_WHY: dict[StopReason, str] = {
    "not_worth_it": "More labels are expected to cost more than the errors they would prevent. "
    "Lower gamma to go on.",
    "budget": "The budget is spent. Raise it to go on.",
    "pool_exhausted": "No item is left to ask about.",
    "certified": "The data set is labelled to the accuracy that was asked for.",
    "paused": "The queue is paused. Resume it to go on.",
}
_WHY_SEARCH: dict[StopReason, str] = {
    "not_worth_it": "More labels are expected to cost more than the finds they would bring. "
    "Raise miss_cost to go on.",
    "certified": "The search has the recall that was asked for.",
}


@dataclass(frozen=True)
class Health:
    alive: bool
    errors: dict[str, str]

    @classmethod
    def of(cls, app: AppContext) -> "Health":
        with app.database.read() as connection:
            return cls(job_queue.has_live_worker(connection), job_queue.errors(connection))


def of(session: QueueSession, *, sees_all: bool = True) -> shapes.QueueStatus:
    health = Health.of(session.app)
    return session.read(lambda dispatcher: _status(session, dispatcher, health, sees_all))


def of_all(sessions: Sessions, only: str | None = None, *, sees_all: bool = True) -> list[shapes.QueueStatus]:
    health, found = Health.of(sessions.app), []
    for session, latest in sessions.each(only):
        with suppress(QueueGone):
            found.append(session.read(partial(_status, session, health=health, sees_all=sees_all), latest))
    return found


def stop(dispatcher: Dispatcher, reason: StopReason, *, sees_all: bool = True) -> shapes.Stop:
    counts = dispatcher.state.class_counts()
    unseen = [name for name in dispatcher.state.spec.classes if not counts[name]]
    warning = f" No label has shown: {', '.join(unseen[:10])}." if unseen and reason != "paused" else ""
    figures = _figures(dispatcher, sees_all)
    why = _WHY[reason]
    if isinstance(goal := dispatcher.state.spec.goal, FindGoal):
        why, warning = _WHY_SEARCH.get(reason, why), f" Found: {figures['found']:,} of {goal.name!r}."
    return shapes.Stop(reason=reason, detail=why + warning, unseen_classes=unseen, **figures)


def _status(
    session: QueueSession, dispatcher: Dispatcher, health: Health, sees_all: bool
) -> shapes.QueueStatus:
    state, spec, now = dispatcher.state, dispatcher.state.spec, time.time()
    stopped, known, plan = dispatcher.stop(now), state.known.counts(state.labels), dispatcher.plan
    sees_labels = _sees_labels(state, sees_all)
    return shapes.QueueStatus(
        name=session.name,
        dataset=spec.dataset,
        kind=session.manifest.kind,
        items=state.known.size,
        status="paused" if state.paused else "stopped" if stopped else "open",
        stop=stop(dispatcher, stopped.reason, sees_all=sees_all) if stopped else None,
        forecast=forecast.labels_to_go(dispatcher, session.manifest.distinct),
        certification=goal_of(spec).certification(dispatcher),
        has_audit=state.audit is not None,
        audit=_progress(state.audit) if state.audit else None,
        classes=spec.classes,
        class_counts={name: state.answers.counts[name] + known[name] for name in spec.classes if sees_labels},
        imported=known.total(),
        rows=plan.sources if plan else None,
        unnameable=state.answers.counts[None] if sees_labels else None,
        leased=len(state.leases.all(now)),
        skipped=sum(map(bool, state.leases.pending.values())),
        awaiting_others=len(state.short),
        trained_on=plan.trained_on if plan else 0,
        fresh=dispatcher.is_fresh,
        workers=shapes.Workers(alive=health.alive, error=health.errors.get(session.id)),
        settings=spec if sees_all else spec.changed({"gamma": None, "prices": None, "annotators": {}}),
        **_figures(dispatcher, sees_all),
    )


def _sees_labels(state: QueueState, sees_all: bool) -> bool:
    """Where people vote, a count by class would give away what another has just said of the same item."""
    return sees_all or not state.takes_votes


def _progress(audit: AuditRecord) -> shapes.AuditProgress:
    return shapes.AuditProgress(labels=len(audit.sample.predictions), answered=audit.answered)


def _figures(dispatcher: Dispatcher, sees_all: bool) -> dict[str, Any]:
    state, spec = dispatcher.state, dispatcher.state.spec
    outlook = dispatcher.assessment.outlook if dispatcher.assessment else None
    goal = goal_of(spec)
    finds = goal.finds(dispatcher)
    blind = 1 - 1 / max(len(spec.classes), 2)
    figures = {
        "labels": len(state.labels),
        "lag": dispatcher.lag,
        "expected_error": forecast.interval(outlook.now if outlook else CurvePoint(0, blind, 0, 1)),
        "per_class": goal.per_class(dispatcher) if _sees_labels(state, sees_all) else [],
        "found": finds and finds.found,
        "remaining": finds and finds.remaining,
        "unseen_share": outlook.unseen_share if outlook else None,
    }
    if not sees_all:
        return figures | {
            "gamma": None,
            "gain": None,
            "spent": shapes.Spent(labels=state.charged, cost=None, money=None),
        }
    payees: list[Answers | Machine] = [state.answers, *state.machines.by_name.values()]
    money = sum(each.money(spec.prices) for each in payees) if spec.prices else None
    return figures | {
        "gamma": spec.label_price if spec.prices else spec.gamma,
        "gain": forecast.gain(outlook, state.people.label_price) if outlook else None,
        "spent": shapes.Spent(labels=state.charged, cost=sum(each.cost() for each in payees), money=money),
    }
