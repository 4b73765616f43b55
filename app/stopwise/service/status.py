"""A queue's state in the words and numbers that users read."""

import time
from dataclasses import dataclass
from typing import Any

from stopwise.contract import queues as shapes
from stopwise.contract.certificates import Certification
from stopwise.contract.queues import StopReason
from stopwise.core.board import Board
from stopwise.core.results import Assessment, CurvePoint, Outlook
from stopwise.service.desk import Desk
from stopwise.service.desks import Desks
from stopwise.store import agenda
from stopwise.store.log import Position
from stopwise.store.site import Site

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
    def of(cls, site: Site) -> "Health":
        with site.database.read() as connection:
            return cls(agenda.has_live_worker(connection), agenda.errors(connection))


def of(desk: Desk) -> shapes.QueueStatus:
    health = Health.of(desk.site)
    return desk.read(lambda board: _status(desk, board, health))


def of_all(desks: Desks, only: str | None = None) -> list[shapes.QueueStatus]:
    health = Health.of(desks.site)

    def status(desk: Desk, latest: Position) -> shapes.QueueStatus:
        return desk.read(lambda board: _status(desk, board, health), latest)

    return [status(desk, latest) for desk, latest in desks.each(only)]


def stop(board: Board, reason: StopReason) -> shapes.Stop:
    unseen = board.assessment.unseen_classes if board.assessment else board.ledger.spec.classes
    unseen = [name for name in unseen if not board.ledger.class_counts[name]]
    warning = f" No label has shown: {', '.join(unseen[:10])}." if unseen and reason != "paused" else ""
    return shapes.Stop(reason=reason, detail=_WHY[reason] + warning, unseen_classes=unseen, **_figures(board))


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


def _status(desk: Desk, board: Board, health: Health) -> shapes.QueueStatus:
    ledger, spec, stopped = board.ledger, board.ledger.spec, board.stop()
    most = desk.manifest.distinct - len(ledger.labels)
    if spec.budget is not None:
        most = min(most, spec.budget - ledger.paid)
    if stopped and not ledger.paused:
        most = 0
    now, outlook = time.time(), board.assessment.outlook if board.assessment else None
    return shapes.QueueStatus(
        name=desk.name,
        dataset=spec.dataset,
        kind=desk.manifest.kind,
        items=len(desk.items),
        status="paused" if ledger.paused else "stopped" if stopped else "open",
        stop=stop(board, stopped.reason) if stopped else None,
        forecast=_labels_to_go(outlook, max(most, 0)) if outlook and spec.goal.kind == "model" else None,
        certification=_certification(board),
        has_audit=ledger.audit is not None,
        classes=spec.classes,
        class_counts={name: ledger.class_counts[name] for name in spec.classes},
        imported=desk.manifest.given_count + len(ledger.labels) - ledger.paid,
        unnameable=ledger.class_counts[None],
        leased=sum(lease.expires_at > now for lease in ledger.leases.values()),
        skipped=sum(map(bool, ledger.pending.values())),
        trained_on=board.plan.trained_on if board.plan else 0,
        fresh=board.is_fresh,
        workers=shapes.Workers(alive=health.alive, error=health.errors.get(desk.id)),
        settings=spec,
        **_figures(board),
    )


def _certification(board: Board) -> Certification | None:
    if board.ledger.spec.goal.kind != "dataset":
        return None
    progress = board.plan.progress if board.plan else None
    return Certification(
        phase=progress.phase if progress else "training",
        labels_to_go=progress.labels_to_go if progress else None,
        audits=board.ledger.freezes,
    )


def _figures(board: Board) -> dict[str, Any]:
    ledger, spec = board.ledger, board.ledger.spec
    outlook = board.assessment.outlook if board.assessment else None
    blind = 1 - 1 / max(len(spec.classes), 2)
    return {
        "labels": ledger.paid,
        "lag": board.lag,
        "gamma": spec.label_price if spec.prices else spec.gamma,
        "expected_error": _interval(outlook.now if outlook else CurvePoint(0, blind, 0, 1)),
        "unseen_share": outlook.unseen_share if outlook else None,
        "gain": _gain(outlook, spec.label_price) if outlook else None,
        "spent": shapes.Spent(
            cost=spec.label_price * ledger.paid,
            money=spec.prices.label * ledger.paid if spec.prices else None,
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
