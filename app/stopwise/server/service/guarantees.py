"""A queue's certificates, and the choice among its audits."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

from stopwise.contract.certificates import Audit, Certificate, Superseded
from stopwise.contract.goals import DatasetGoal, FindGoal
from stopwise.errors import Conflict, NotFound
from stopwise.goals import goal_of
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Certified
from stopwise.queues.guarantees import CertificateRecord
from stopwise.server.service.session import QueueSession

Kept = TypeVar("Kept", Audit, Certificate)


def certificates(session: QueueSession) -> list[Certificate]:
    def view(dispatcher: Dispatcher) -> list[Certificate]:
        state = dispatcher.state
        if not state.certificates and not goal_of(state.spec).certification(dispatcher):
            raise Conflict(
                "not_certified", "Only a queue whose goal is the data set or a recall has a certificate."
            )
        return [_certificate(record) for record in state.certificates]

    return session.read(view)


def standing_certificate(kept: Sequence[Certificate]) -> Certificate:
    if not kept or kept[-1].superseded:
        detail = "The queue is not certified now. Label until it stops."
        raise Conflict("not_certified", detail + _earlier(kept, "certificates"))
    return kept[-1]


def standing_audit(kept: Sequence[Audit]) -> Audit:
    if not kept or kept[-1].superseded:
        raise NotFound(
            "no_audit", "The present model has no audit. POST here to start one." + _earlier(kept, "audits")
        )
    return kept[-1]


def numbered(kept: Sequence[Kept], number: int) -> Kept:
    if number > len(kept):
        raise NotFound("unknown_guarantee", f"There is no number {number}; the queue has {len(kept)}.")
    return kept[number - 1]


def _earlier(kept: Sequence[Kept], route: str) -> str:
    if not kept or not (superseded := kept[-1].superseded):
        return ""
    return f" {kept[-1].name!r} is superseded, and kept at {route}/{kept[-1].number}. {superseded.reason}"


def _certificate(record: CertificateRecord) -> Certificate:
    figures, goal = record.figures, record.goal
    assert isinstance(goal, DatasetGoal | FindGoal)
    return Certificate(
        number=record.number,
        name=f"Certificate {record.number}",
        created_at=datetime.fromtimestamp(figures.at, UTC),
        superseded=Superseded.model_validate(record.end._asdict()) if record.end else None,
        statement=f"With {goal.confidence * 100:g}% confidence, {_claim(goal, figures)}: "
        f"their own mistakes are not counted. The reference for a row is {record.reference}.",
        reference=record.reference,
        max_error=goal.max_error if isinstance(goal, DatasetGoal) else None,
        recall=goal.recall if isinstance(goal, FindGoal) else None,
        confidence=goal.confidence,
        log_length=record.log_length,
        audits=record.audits,
        **{name: getattr(figures, name) for name in figures.__struct_fields__ if name != "at"},
    )


def _claim(goal: DatasetGoal | FindGoal, figures: Certified) -> str:
    if isinstance(goal, DatasetGoal):
        labels = f"{figures.allowed} of the {figures.items} exported labels ({goal.max_error * 100:g}%)"
        meaning = "Wrong means that the annotators would have answered that row otherwise"
        return f"at most {labels} are wrong. {meaning}"
    assert goal.recall
    rows = f"{goal.recall * 100:g}% of the rows that the annotators would call {goal.name!r}"
    return f"at least {rows} have been found"
