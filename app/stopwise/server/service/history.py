"""What has happened in a queue."""

from datetime import UTC, datetime

import msgspec
from sqlalchemy import func, select

from stopwise.contract.labelling import AnswerList, ItemState, LogEntry
from stopwise.contract.queues import PastAssessment
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Answered, AuditSnapshot, Event, HeldOut, Imported, Leased
from stopwise.queues.state import QueueState
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession
from stopwise.server.store import log
from stopwise.server.store.tables import assessments


def item(session: QueueSession, item_id: str) -> ItemState:
    position = session.find(item_id)
    return session.read(lambda dispatcher: _state(session, dispatcher.state, position))


def answers(session: QueueSession, annotator: str | None, offset: int, limit: int) -> AnswerList:
    """Current human answers, newest first."""

    def view(dispatcher: Dispatcher) -> AnswerList:
        labels = reversed(dispatcher.state.labels.values())
        items = [label.item for label in labels if label.annotator and annotator in (None, label.annotator)]
        page = [_state(session, dispatcher.state, position) for position in items[offset : offset + limit]]
        return AnswerList(answers=page, total=len(items))

    return session.read(view)


def entries(session: QueueSession, after: int, limit: int) -> list[LogEntry]:
    with session.app.database.read() as connection:
        events = log.read(connection, session.id, after, limit)
    return [_entry(session, seq, event) for seq, event in enumerate(events, after + 1)]


def past_assessments(session: QueueSession, most: int) -> list[PastAssessment]:
    """The last estimate made at each number of labels, thinned evenly."""
    ours = assessments.c.queue_id == session.id
    step = session.read(lambda dispatcher: dispatcher.state.paid) // most + 1
    latest = select(func.max(assessments.c.at)).where(ours).group_by(assessments.c.labels // step)
    query = select(assessments).where(ours, assessments.c.at.in_(latest)).order_by(assessments.c.labels)
    with session.app.database.read() as connection:
        return [PastAssessment.model_validate(row) for row in connection.execute(query).mappings()]


def _state(session: QueueSession, state: QueueState, position: int) -> ItemState:
    label, edit = state.labels.get(position), state.last_edit.get(position)
    answer = edit if isinstance(edit, Answered) else None
    return ItemState(
        item=show(session, position),
        revision=state.revision(position),
        label=label.name if label else None,
        unnameable=label is not None and label.name is None,
        annotator=answer.annotator if answer else None,
        at=datetime.fromtimestamp(answer.at, UTC) if answer else None,
    )


def _entry(session: QueueSession, seq: int, event: Event) -> LogEntry:
    """With item ids in place of positions."""
    fields = msgspec.to_builtins(event)
    if "item" in fields:
        fields["item"] = session.items.id(fields["item"])
    if isinstance(event, Imported):
        fields["labels"] = {session.items.id(position): name for position, name in event.labels.items()}
    if isinstance(event, HeldOut):
        fields["predictions"] = {
            session.items.id(position): name for position, name in event.predictions.items()
        }
    if isinstance(event, AuditSnapshot):
        ranking = Ranking.of(event)
        fields["ranking"] = [session.items.id(position) for position in ranking.items.tolist()]
        fields["predictions"] = ranking.names(slice(None))
        del fields["confidence"]
    if isinstance(event, Leased):
        fields["expires_at"] = datetime.fromtimestamp(event.expires_at, UTC)
    return LogEntry(seq=seq, **fields)
