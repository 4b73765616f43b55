"""A queue's log, its newest results and its past estimates."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, func, select, update

from stopwise.contract.queues import PastAssessment
from stopwise.contract.spec import QueueSettings
from stopwise.errors import Conflict, NotFound
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import FORMAT, Answered, Event, Undone
from stopwise.queues.results import Assessment, Plan
from stopwise.server.store.tables import assessments, events, queues, results


class Position(NamedTuple):
    head: int
    published: int


_this_queue = queues.c.id == bindparam("queue")
_POSITION = select(queues.c.head, queues.c.published).where(_this_queue)
_ADVANCE = (
    update(queues)
    .where(_this_queue)
    .values(head=queues.c.head + bindparam("events"), published=queues.c.published + bindparam("results"))
    .returning(queues.c.head, queues.c.published)
)
_APPEND = events.insert().values(format=FORMAT)
_EVENTS = (
    select(events.c.body, events.c.format)
    .where(events.c.queue_id == bindparam("queue"), events.c.seq > bindparam("after"))
    .order_by(events.c.seq)
)
_RESULTS = select(results.c.kind, results.c.body).where(
    results.c.queue_id == bindparam("queue"), results.c.published > bindparam("after")
)
_PUBLISH = update(results).where(results.c.queue_id == bindparam("queue"), results.c.kind == bindparam("of"))
_REMEMBER = assessments.insert()

_event_decoder = msgspec.json.Decoder(Event)


class QueueGone(NotFound):
    def __init__(self) -> None:
        super().__init__("unknown_queue", "The queue has been deleted.")


def create(connection: Connection, queue_id: str) -> None:
    rows = [
        {"queue_id": queue_id, "kind": kind, "published": 0, "body": b""} for kind in ("Plan", "Assessment")
    ]
    connection.execute(results.insert(), rows)


def position(connection: Connection, queue_id: str) -> Position:
    return _position(connection.execute(_POSITION, {"queue": queue_id}).first())


def advance(connection: Connection, queue_id: str, *, events: int = 0, results: int = 0) -> Position:
    """Every write starts here: the update locks the queue's row, which keeps sequence numbers gapless."""
    arguments = {"queue": queue_id, "events": events, "results": results}
    return _position(connection.execute(_ADVANCE, arguments).first())


def _position(row: Sequence[Any] | None) -> Position:
    if row is None:
        raise QueueGone
    return Position(*row)


def append(connection: Connection, queue_id: str, new: Sequence[Event]) -> Position:
    after = advance(connection, queue_id, events=len(new))
    rows = []
    for seq, event in enumerate(new, after.head - len(new) + 1):
        item, revision = (
            (event.item, event.revision) if isinstance(event, Answered | Undone) else (None, None)
        )
        body = msgspec.json.encode(event).decode()
        rows.append({"queue_id": queue_id, "seq": seq, "body": body, "item": item, "revision": revision})
    connection.execute(_APPEND, rows)
    return after


def read(connection: Connection, queue_id: str, after: int, limit: int | None = None) -> list[Event]:
    query = _EVENTS if limit is None else _EVENTS.limit(limit)
    rows = connection.execute(query, {"queue": queue_id, "after": after}).all()
    if any(row[1] > FORMAT for row in rows):
        raise Conflict("other_format", "A newer Stopwise wrote to this queue. Upgrade all parts.")
    return [_event_decoder.decode(row[0]) for row in rows]


def first_settings(connection: Connection, queue_id: str) -> QueueSettings:
    spec = connection.scalar(select(queues.c.spec).where(queues.c.id == queue_id))
    if spec is None:
        raise QueueGone
    return QueueSettings.stored(spec)


def publish(connection: Connection, queue_id: str, result: Plan | Assessment) -> None:
    published = advance(connection, queue_id, results=1).published
    values = {"published": published, "body": msgspec.msgpack.encode(result)}
    connection.execute(_PUBLISH, {"queue": queue_id, "of": type(result).__name__} | values)


def read_results(connection: Connection, queue_id: str, after: int, dispatcher: Dispatcher) -> None:
    for kind, body in connection.execute(_RESULTS, {"queue": queue_id, "after": after}):
        if kind == "Plan":
            dispatcher.plan = msgspec.msgpack.decode(body, type=Plan)
        else:
            dispatcher.assessment = msgspec.msgpack.decode(body, type=Assessment)


def outdated_plan(connection: Connection, queue_id: str) -> dict[str, Any]:
    """The fields of the last plan, whichever release wrote it."""
    body = connection.scalar(
        select(results.c.body).where(results.c.queue_id == queue_id, results.c.kind == "Plan")
    )
    return dict(msgspec.msgpack.decode(body)) if body else {}


def remember(connection: Connection, queue_id: str, assessment: Assessment) -> None:
    """Add to the history of estimates."""
    now = assessment.outlook.now
    values = {
        "labels": assessment.paid,
        "mean": now.mean,
        "low": now.low,
        "high": now.high,
        "at": time.time(),
    }
    connection.execute(_REMEMBER, {"queue_id": queue_id} | values)


def past_assessments(connection: Connection, queue_id: str, step: int) -> list[PastAssessment]:
    """The last estimate made in each stretch of `step` labels."""
    ours = assessments.c.queue_id == queue_id
    latest = select(func.max(assessments.c.at)).where(ours).group_by(assessments.c.labels // step)
    query = select(assessments).where(ours, assessments.c.at.in_(latest)).order_by(assessments.c.labels)
    return [PastAssessment.model_validate(row) for row in connection.execute(query).mappings()]
