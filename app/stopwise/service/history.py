"""What has happened in a queue."""

from datetime import UTC, datetime

import msgspec
from sqlalchemy import func, select

from stopwise.contract.labelling import AnswerList, ItemState, LogEntry
from stopwise.contract.queues import PastAssessment
from stopwise.core.board import Board
from stopwise.core.events import Answered, Event, Frozen, HeldOut, Imported, Leased
from stopwise.core.frozen import Ranking
from stopwise.core.ledger import Ledger
from stopwise.service.desk import Desk
from stopwise.service.labelling import show
from stopwise.store import log
from stopwise.store.tables import assessments


def item(desk: Desk, item_id: str) -> ItemState:
    position = desk.find(item_id)
    return desk.read(lambda board: _state(desk, board.ledger, position))


def answers(desk: Desk, annotator: str | None, offset: int, limit: int) -> AnswerList:
    """Current human answers, newest first."""

    def view(board: Board) -> AnswerList:
        labels = reversed(board.ledger.labels.values())
        items = [label.item for label in labels if label.annotator and annotator in (None, label.annotator)]
        page = [_state(desk, board.ledger, position) for position in items[offset : offset + limit]]
        return AnswerList(answers=page, total=len(items))

    return desk.read(view)


def entries(desk: Desk, after: int, limit: int) -> list[LogEntry]:
    with desk.site.database.read() as connection:
        events = log.read(connection, desk.id, after, limit)
    return [_entry(desk, seq, event) for seq, event in enumerate(events, after + 1)]


def past_assessments(desk: Desk, most: int) -> list[PastAssessment]:
    """The last estimate made at each number of labels, thinned evenly."""
    ours = assessments.c.queue_id == desk.id
    step = desk.read(lambda board: board.ledger.paid) // most + 1
    latest = select(func.max(assessments.c.at)).where(ours).group_by(assessments.c.labels // step)
    query = select(assessments).where(ours, assessments.c.at.in_(latest)).order_by(assessments.c.labels)
    with desk.site.database.read() as connection:
        return [PastAssessment.model_validate(row) for row in connection.execute(query).mappings()]


def _state(desk: Desk, ledger: Ledger, position: int) -> ItemState:
    label, edit = ledger.labels.get(position), ledger.last_edit.get(position)
    answer = edit if isinstance(edit, Answered) else None
    return ItemState(
        item=show(desk, position),
        revision=ledger.revision(position),
        label=label.name if label else None,
        unnameable=label is not None and label.name is None,
        annotator=answer.annotator if answer else None,
        at=datetime.fromtimestamp(answer.at, UTC) if answer else None,
    )


def _entry(desk: Desk, seq: int, event: Event) -> LogEntry:
    """With item ids in place of positions."""
    fields = msgspec.to_builtins(event)
    if "item" in fields:
        fields["item"] = desk.items.id(fields["item"])
    if isinstance(event, Imported):
        fields["labels"] = {desk.items.id(position): name for position, name in event.labels.items()}
    if isinstance(event, HeldOut):
        fields["predictions"] = {
            desk.items.id(position): name for position, name in event.predictions.items()
        }
    if isinstance(event, Frozen):
        ranking = Ranking.of(event)
        fields["ranking"] = [desk.items.id(position) for position in ranking.items.tolist()]
        fields["predictions"] = ranking.names(slice(None))
        del fields["confidence"]
    if isinstance(event, Leased):
        fields["expires_at"] = datetime.fromtimestamp(event.expires_at, UTC)
    return LogEntry(seq=seq, **fields)
