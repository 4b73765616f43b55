"""An annotator's calls. Each records its change and takes the next item in one transaction."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from stopwise.contract import labelling as shapes
from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import Next, Receipt, WaitReason
from stopwise.errors import Conflict
from stopwise.queues import commands, machine_commands
from stopwise.queues.dispatch import Dispatcher, Stop, Wait
from stopwise.queues.events import (
    Answered,
    Leased,
    MachineAnswered,
    MachineLeased,
    MachineSkipped,
    Skipped,
    Undone,
)
from stopwise.server.service import machines, status
from stopwise.server.service.session import QueueSession, Result
from stopwise.server.service.sessions import Sessions
from stopwise.server.store.log import QueueGone

_WAITS: dict[WaitReason, tuple[str, float]] = {
    "training": ("The model is catching up with the labels.", 0.05),
    "assessing": ("The error estimate is catching up with the labels.", 0.02),
    "ranking": ("More items are being chosen.", 0.05),
    "items_held": ("All that is left to label is held by others, or was just skipped.", 1.0),
    "needs_others": ("You have answered all that is left, and it needs other people's answers too. ", 2.0),
    "needs_people": ("People must answer more before it is known whether this machine's answers pay.", 2.0),
    "no_worker": ("No worker is running. Answers are still stored; start a worker to get more items.", 2.0),
    "job_failed": ("A job failed and will be tried again: ", 2.0),
}
_THANKS = "Thank you for your work. This queue needs no more answers from you."


class Waiting(shapes.Wait):
    published: int = Field(exclude=True)
    """The count of worker results when this was decided; asking again is of use once it grows."""


@dataclass(frozen=True)
class Annotator:
    name: str
    may_review: bool = True
    sees_all: bool = True
    slot: int = 0

    def is_machine(self, dispatcher: Dispatcher) -> bool:
        return machine_commands.is_machine(dispatcher.state.spec, self.name, self.slot)


def ask(session: QueueSession, annotator: Annotator) -> Next:
    return session.write(lambda dispatcher: _next(session, dispatcher, annotator))


def answer(session: QueueSession, annotator: Annotator, request: shapes.Answer) -> tuple[bool, Receipt]:
    """Also says whether the answer was new."""

    def command(dispatcher: Dispatcher, item: int) -> tuple[bool, Receipt]:
        now, name, label, sure = time.time(), annotator.name, request.label, request.confidence
        if annotator.is_machine(dispatcher):
            is_new = machine_commands.answer(dispatcher, MachineAnswered(now, item, name, label, sure))
        else:
            given = Answered(now, item, name, request.revision, label, sure, request.settles)
            is_new = commands.answer(dispatcher, given, may_review=annotator.may_review)
        following = _next(session, dispatcher, annotator) if request.next else None
        return is_new, Receipt(revision=_revision(dispatcher, annotator.name, item), next=following)

    return _on_item(session, request.item, command, annotator.name)


def skip(session: QueueSession, annotator: Annotator, request: shapes.Skip) -> Receipt:
    def command(dispatcher: Dispatcher, item: int) -> Receipt:
        if annotator.is_machine(dispatcher):
            machine_commands.skip(dispatcher, MachineSkipped(time.time(), item, annotator.name))
        else:
            commands.skip(dispatcher, Skipped(time.time(), item, annotator.name))
        following = _next(session, dispatcher, annotator) if request.next else None
        return Receipt(revision=_revision(dispatcher, annotator.name, item), next=following)

    return _on_item(session, request.item, command, annotator.name)


def undo(session: QueueSession, annotator: Annotator, request: shapes.Undo) -> Receipt:
    def command(dispatcher: Dispatcher, item: int) -> Receipt:
        if annotator.is_machine(dispatcher):
            raise Conflict("already_answered", "A machine cannot undo. An import replaces its answers.")
        undone = Undone(time.time(), item, annotator.name, request.revision)
        lease = commands.undo(dispatcher, undone, may_review=annotator.may_review)
        following = _query(session, dispatcher, lease) if lease else _next(session, dispatcher, annotator)
        return Receipt(revision=dispatcher.state.revision(item), next=following)

    return _on_item(session, request.item, command)


def renew(session: QueueSession, annotator: Annotator, request: shapes.Hold) -> shapes.Query:
    def command(dispatcher: Dispatcher, item: int) -> shapes.Query:
        extend = machine_commands.renew if annotator.is_machine(dispatcher) else commands.renew
        return _query(session, dispatcher, extend(dispatcher, item, annotator.name, time.time()))

    return _on_item(session, request.item, command, annotator.name)


def hand_over(session: QueueSession, request: Handover) -> shapes.Query:
    def command(dispatcher: Dispatcher, item: int) -> shapes.Query:
        lease = commands.hand_over(
            dispatcher, item, request.holder, request.to, time.time(), request.held_for
        )
        return _query(session, dispatcher, lease)

    return _on_item(session, request.item, command)


def release(session: QueueSession, annotator: str, item_id: str | None = None) -> int:
    def command(dispatcher: Dispatcher, item: int | None = None) -> int:
        rules = machine_commands if Annotator(annotator).is_machine(dispatcher) else commands
        released: int = rules.release(dispatcher, annotator, time.time(), item)
        return released

    return session.write(command) if item_id is None else _on_item(session, item_id, command, annotator)


def release_everywhere(sessions: Sessions, annotator: str, only: str | None) -> int:
    released = 0
    for session, _ in sessions.each(only):
        with suppress(QueueGone):
            released += release(session, annotator)
    return released


def _on_item(
    session: QueueSession, item_id: str, command: Callable[[Dispatcher, int], Result], annotator: str = ""
) -> Result:
    def on_item(dispatcher: Dispatcher) -> Result:
        state = dispatcher.state
        if machine_commands.is_machine(state.spec, annotator):
            return command(dispatcher, machine_commands.item_of(state, annotator, row))
        return command(dispatcher, state.item_of(row))

    row = session.find(item_id)
    return session.write(on_item)


def _revision(dispatcher: Dispatcher, annotator: str, item: int) -> int:
    """A machine's answers are apart from the item's label and its revisions."""
    state = dispatcher.state
    return 0 if machine_commands.is_machine(state.spec, annotator) else state.revision(item)


def explain(session: QueueSession, wait: shapes.Wait) -> shapes.Wait:
    """The same wait, unless it is for a worker that is missing or failing."""
    if wait.reason in ("needs_others", "items_held", "needs_people"):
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
        columns=[name for name in fields if name != session.manifest.recipe.get("id_column")],
        text=str(fields.get(text_column) or "") if text_column else None,
        image=f"/v1/queues/{session.name}/pictures/{position}" if len(session.items.pictures) else None,
    )


def _next(session: QueueSession, dispatcher: Dispatcher, annotator: Annotator) -> Next:
    if annotator.is_machine(dispatcher):
        return _next_of_machine(session, dispatcher, annotator)
    match dispatcher.next(annotator.name, time.time()):
        case Leased() as lease:
            return _query(session, dispatcher, lease)
        case Wait(reason):
            cause = _lack_of_people(dispatcher) if reason == "needs_others" else ""
            return _wait(session, reason, dispatcher.lag, cause)
        case Stop(reason, only_you):
            stop = status.stop(dispatcher, reason, sees_all=annotator.sees_all)
            return stop.model_copy(update={"detail": _THANKS, "only_you": True}) if only_you else stop


def _lack_of_people(dispatcher: Dispatcher) -> str:
    state = dispatcher.state
    working = len(state.people.present.intersection(state.people.active))
    return (
        f"An item takes up to {state.answers.panel.size} people, and {working} can answer so far. "
        "An admin can settle those items, invite more people, lower answers_per_item, "
        "or mark someone as trusted."
    )


def _next_of_machine(session: QueueSession, dispatcher: Dispatcher, machine: Annotator) -> Next:
    match machine_commands.next_item(dispatcher, machine.name, machine.slot, time.time()):
        case MachineLeased() as lease:
            return _query(session, dispatcher, lease)
        case Wait(reason):
            return _wait(session, reason, dispatcher.lag)
        case Stop(reason):
            stop = status.stop(dispatcher, reason, sees_all=machine.sees_all)
            stop.detail = machines.why_stopped(dispatcher.state, machine.name, reason) or stop.detail
            return stop


def _query(session: QueueSession, dispatcher: Dispatcher, lease: Leased | MachineLeased) -> shapes.Query:
    return shapes.Query(
        item=show(session, lease.item),
        revision=_revision(dispatcher, lease.annotator, lease.item),
        expires_at=datetime.fromtimestamp(lease.expires_at, UTC),
        lag=dispatcher.lag,
    )


def _wait(session: QueueSession, reason: WaitReason, lag: int, cause: str = "") -> Waiting:
    detail, retry_after = _WAITS[reason]
    published = session.position.published
    return Waiting(
        reason=reason, detail=detail + cause, retry_after=retry_after, lag=lag, published=published
    )
