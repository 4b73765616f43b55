"""An annotator's calls. Each records its change and takes the next item in one transaction."""

import time
from datetime import UTC, datetime

from pydantic import Field

from stopwise.contract import labelling as shapes
from stopwise.contract.labelling import Next, Receipt, WaitReason
from stopwise.errors import Forbidden
from stopwise.queues import commands
from stopwise.queues.dispatch import Dispatcher, Stop, Wait
from stopwise.queues.events import Answered, Leased, Skipped, Undone
from stopwise.server.service import status
from stopwise.server.service.session import QueueSession

_WAITS: dict[WaitReason, tuple[str, float]] = {
    "training": ("The model is catching up with the labels.", 0.05),
    "assessing": ("The error estimate is catching up with the labels.", 0.02),
    "ranking": ("More items are being chosen.", 0.05),
    "items_held": ("Other annotators hold all that is left to label.", 1.0),
    "no_worker": ("No worker is running. Answers are still stored; start a worker to get more items.", 2.0),
    "job_failed": ("A job failed and will be tried again: ", 2.0),
}


class Waiting(shapes.Wait):
    published: int = Field(exclude=True)
    """The count of worker results when this was decided; asking again is of use once it grows."""


def ask(session: QueueSession, annotator: str) -> Next:
    return session.write(lambda dispatcher: _next(session, dispatcher, annotator))


def answer(session: QueueSession, annotator: str, request: shapes.Answer) -> tuple[bool, Receipt]:
    """Also says whether the answer was new."""
    item = session.find(request.item)

    def command(dispatcher: Dispatcher) -> tuple[bool, Receipt]:
        is_new = commands.answer(
            dispatcher, Answered(time.time(), item, annotator, request.revision, request.label)
        )
        following = _next(session, dispatcher, annotator) if request.next else None
        return is_new, Receipt(revision=dispatcher.state.revision(item), next=following)

    return session.write(command)


def skip(session: QueueSession, annotator: str, request: shapes.Skip) -> Receipt:
    item = session.find(request.item)

    def command(dispatcher: Dispatcher) -> Receipt:
        commands.skip(dispatcher, Skipped(time.time(), item, annotator))
        following = _next(session, dispatcher, annotator) if request.next else None
        return Receipt(revision=dispatcher.state.revision(item), next=following)

    return session.write(command)


def undo(session: QueueSession, annotator: str, request: shapes.Undo, *, only_own: bool) -> Receipt:
    item = session.find(request.item)

    def command(dispatcher: Dispatcher) -> Receipt:
        last = dispatcher.state.last_edit.get(item)
        if only_own and last and last.annotator != annotator:
            raise Forbidden("not_yours", "An annotator can undo only their own answers.")
        lease = commands.undo(dispatcher, Undone(time.time(), item, annotator, request.revision))
        following = _query(session, dispatcher, lease) if lease else _next(session, dispatcher, annotator)
        return Receipt(revision=dispatcher.state.revision(item), next=following)

    return session.write(command)


def renew(session: QueueSession, annotator: str, request: shapes.Hold) -> shapes.Query:
    item = session.find(request.item)
    return session.write(
        lambda dispatcher: _query(
            session, dispatcher, commands.renew(dispatcher, item, annotator, time.time())
        )
    )


def explain(session: QueueSession, wait: shapes.Wait) -> shapes.Wait:
    """The same wait, unless it is for a worker that is missing or failing."""
    if wait.reason == "items_held":
        return wait
    health = status.Health.of(session.app)
    if not health.alive:
        return _wait(session, "no_worker", wait.lag)
    return (
        _wait(session, "job_failed", wait.lag, health.errors[session.id])
        if session.id in health.errors
        else wait
    )


def show(session: QueueSession, position: int) -> shapes.Item:
    fields = session.items.cells[position]
    text_column = session.manifest.text_column
    return shapes.Item(
        id=session.items.id(position),
        fields=fields,
        text=str(fields.get(text_column) or "") if text_column else None,
        image=f"/v1/queues/{session.name}/pictures/{position}" if len(session.items.pictures) else None,
    )


def _next(session: QueueSession, dispatcher: Dispatcher, annotator: str) -> Next:
    match dispatcher.next(annotator, time.time()):
        case Leased() as lease:
            return _query(session, dispatcher, lease)
        case Wait(reason):
            return _wait(session, reason, dispatcher.lag)
        case Stop(reason):
            return status.stop(dispatcher, reason)


def _query(session: QueueSession, dispatcher: Dispatcher, lease: Leased) -> shapes.Query:
    return shapes.Query(
        item=show(session, lease.item),
        revision=dispatcher.state.revision(lease.item),
        expires_at=datetime.fromtimestamp(lease.expires_at, UTC),
        lag=dispatcher.lag,
    )


def _wait(session: QueueSession, reason: WaitReason, lag: int, cause: str = "") -> Waiting:
    detail, retry_after = _WAITS[reason]
    published = session.position.published
    return Waiting(
        reason=reason, detail=detail + cause, retry_after=retry_after, lag=lag, published=published
    )
