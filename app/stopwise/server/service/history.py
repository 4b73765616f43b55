"""What has happened in a queue."""

from datetime import UTC, datetime

import msgspec
from msgspec.structs import asdict

from stopwise.contract.goals import FindGoal
from stopwise.contract.labelling import AnswerList, ItemState, LogEntry
from stopwise.contract.queues import FindList, PastAssessment
from stopwise.errors import Conflict
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import (
    AuditSnapshot,
    Event,
    HeldOut,
    Imported,
    ImportedAnswers,
    Leased,
    MachineImported,
    MachineLeased,
    Weighed,
)
from stopwise.queues.state import QueueState
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession
from stopwise.server.store import log


def item(session: QueueSession, item_id: str, only_of: str | None) -> ItemState:
    """With `only_of`, that annotator's answer in place of the item's label."""
    row = session.find(item_id)
    return session.read(lambda dispatcher: _state(session, dispatcher.state, row, only_of))


def answers(session: QueueSession, annotator: str | None, offset: int, limit: int) -> AnswerList:
    """One annotator's answers, or else each item's label, newest item first."""

    def view(dispatcher: Dispatcher) -> AnswerList:
        state = dispatcher.state
        items = [
            item for item in reversed(state.labels) if annotator is None or state.answers.of(item, annotator)
        ]
        page = [_state(session, state, item, annotator) for item in items[offset : offset + limit]]
        return AnswerList(answers=page, total=len(items))

    return session.read(view)


def entries(session: QueueSession, after: int, limit: int) -> list[LogEntry]:
    with session.app.database.read() as connection:
        events = log.read(connection, session.id, after, limit)
    return [_entry(session, seq, event) for seq, event in enumerate(events, after + 1)]


def past_assessments(session: QueueSession, most: int) -> list[PastAssessment]:
    """The last estimate made at each number of labels, thinned evenly."""
    step = session.read(lambda dispatcher: dispatcher.state.paid) // most + 1
    with session.app.database.read() as connection:
        return log.past_assessments(connection, session.id, step)


def finds(session: QueueSession) -> FindList:
    def view(dispatcher: Dispatcher) -> FindList:
        state = dispatcher.state
        if not isinstance(goal := state.spec.goal, FindGoal):
            raise Conflict("not_a_search", "Only a queue whose goal is of the kind find has finds.")
        first: dict[int, int] = {}
        for at, (item, label) in enumerate(state.labels.items(), 1):
            if label.name == goal.name:
                first.setdefault(int(state.known.rows.duplicates[item]), at)
        return FindList(at=list(first.values()))

    return session.read(view)


def _state(session: QueueSession, state: QueueState, row: int, only_of: str | None) -> ItemState:
    item = state.item_of(row)
    if only_of is not None:
        answer = state.answers.of(item, only_of)
        name = answer.label if answer else None
    elif (answered := state.answered_for(row)) is not None:
        answers, name = state.answers.by_item[answered], state.labels[answered].name
        answer = next((each for each in reversed(answers) if each.label == name), answers[-1])
    else:
        answer, name = None, state.known.get(row)
    return ItemState(
        item=show(session, item),
        revision=state.revision(item),
        label=name,
        unnameable=answer is not None and name is None,
        source="human" if answer else "imported" if name else None,
        annotator=answer.annotator if answer else None,
        at=datetime.fromtimestamp(answer.at, UTC) if answer else None,
    )


def _entry(session: QueueSession, seq: int, event: Event) -> LogEntry:
    """With item ids in place of positions."""
    fields = msgspec.to_builtins(event)
    if "item" in fields:
        fields["item"] = session.items.id(fields["item"])
    fields.pop("model", None)
    if isinstance(event, Imported | ImportedAnswers | MachineImported | HeldOut):
        for name in fields.keys() & {
            "labels",
            "predictions",
            "answered",
            "recalled",
            "imported",
            "confidence",
        }:
            fields[name] = {session.items.id(row): label for row, label in getattr(event, name).items()}
    if isinstance(event, Weighed):
        fields["verdicts"] = {session.items.id(row): asdict(each) for row, each in event.verdicts.items()}
        fields["skills"] = {name: asdict(each) for name, each in event.skills.items()}
    if isinstance(event, AuditSnapshot):
        ranking = Ranking.of(event)
        fields["ranking"] = [session.items.id(position) for position in ranking.items.tolist()]
        fields["predictions"] = ranking.names()
        del fields["confidence"]
    if isinstance(event, Leased | MachineLeased):
        fields["expires_at"] = datetime.fromtimestamp(event.expires_at, UTC)
    return LogEntry(seq=seq, **fields)
