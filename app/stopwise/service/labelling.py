"""An annotator's calls. Each records its change and takes the next item in one transaction."""

import time
from datetime import UTC, datetime

from pydantic import Field

from stopwise.contract import labelling as shapes
from stopwise.contract.labelling import Next, Receipt, WaitReason
from stopwise.core import edits
from stopwise.core.board import Board, Stop, Wait
from stopwise.core.events import Answered, Leased, Skipped, Undone
from stopwise.errors import Forbidden
from stopwise.service import status
from stopwise.service.desk import Desk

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


def ask(desk: Desk, annotator: str) -> Next:
    return desk.write(lambda board: _next(desk, board, annotator))


def answer(desk: Desk, annotator: str, request: shapes.Answer) -> tuple[bool, Receipt]:
    """Also says whether the answer was new."""
    item = desk.find(request.item)

    def command(board: Board) -> tuple[bool, Receipt]:
        is_new = edits.answer(board, Answered(time.time(), item, annotator, request.revision, request.label))
        following = _next(desk, board, annotator) if request.next else None
        return is_new, Receipt(revision=board.ledger.revision(item), next=following)

    return desk.write(command)


def skip(desk: Desk, annotator: str, request: shapes.Skip) -> Receipt:
    item = desk.find(request.item)

    def command(board: Board) -> Receipt:
        edits.skip(board, Skipped(time.time(), item, annotator))
        following = _next(desk, board, annotator) if request.next else None
        return Receipt(revision=board.ledger.revision(item), next=following)

    return desk.write(command)


def undo(desk: Desk, annotator: str, request: shapes.Undo, *, only_own: bool) -> Receipt:
    item = desk.find(request.item)

    def command(board: Board) -> Receipt:
        last = board.ledger.last_edit.get(item)
        if only_own and last and last.annotator != annotator:
            raise Forbidden("not_yours", "An annotator can undo only their own answers.")
        lease = edits.undo(board, Undone(time.time(), item, annotator, request.revision))
        following = _query(desk, board, lease) if lease else _next(desk, board, annotator)
        return Receipt(revision=board.ledger.revision(item), next=following)

    return desk.write(command)


def renew(desk: Desk, annotator: str, request: shapes.Hold) -> shapes.Query:
    item = desk.find(request.item)
    return desk.write(lambda board: _query(desk, board, edits.renew(board, item, annotator, time.time())))


def explain(desk: Desk, wait: shapes.Wait) -> shapes.Wait:
    """The same wait, unless it is for a worker that is missing or failing."""
    if wait.reason == "items_held":
        return wait
    health = status.Health.of(desk.site)
    if not health.alive:
        return _wait(desk, "no_worker", wait.lag)
    return _wait(desk, "job_failed", wait.lag, health.errors[desk.id]) if desk.id in health.errors else wait


def show(desk: Desk, position: int) -> shapes.Item:
    fields = desk.items.cells[position]
    text_column = desk.manifest.text_column
    return shapes.Item(
        id=desk.items.id(position),
        fields=fields,
        text=str(fields.get(text_column) or "") if text_column else None,
        image=f"/v1/queues/{desk.name}/pictures/{position}" if len(desk.items.pictures) else None,
    )


def _next(desk: Desk, board: Board, annotator: str) -> Next:
    match board.next(annotator, time.time()):
        case Leased() as lease:
            return _query(desk, board, lease)
        case Wait(reason):
            return _wait(desk, reason, board.lag)
        case Stop(reason):
            return status.stop(board, reason)


def _query(desk: Desk, board: Board, lease: Leased) -> shapes.Query:
    return shapes.Query(
        item=show(desk, lease.item),
        revision=board.ledger.revision(lease.item),
        expires_at=datetime.fromtimestamp(lease.expires_at, UTC),
        lag=board.lag,
    )


def _wait(desk: Desk, reason: WaitReason, lag: int, cause: str = "") -> Waiting:
    detail, retry_after = _WAITS[reason]
    published = desk.position.published
    return Waiting(
        reason=reason, detail=detail + cause, retry_after=retry_after, lag=lag, published=published
    )
