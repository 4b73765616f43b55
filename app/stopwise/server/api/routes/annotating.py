"""The labelling loop. These routes are hot, so they check access themselves instead of by dependency."""

import time
from dataclasses import replace

from fastapi import APIRouter, Request, Response

from stopwise.contract.base import Reply
from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import (
    Answer,
    Ask,
    AskNext,
    Hold,
    Next,
    Query,
    Receipt,
    Release,
    Released,
    Skip,
    Undo,
    Wait,
)
from stopwise.server.api.access import (
    AdminQueue,
    AnnotatorQueue,
    PathName,
    Patience,
    annotator_of,
    caller_of,
    runtime_of,
)
from stopwise.server.api.runtime import Runtime
from stopwise.server.service import labelling
from stopwise.server.service.labelling import Annotator
from stopwise.server.service.session import QueueSession

router = APIRouter(prefix="/v1/queues/{queue}", tags=["labelling"])


@router.post("/answers", status_code=201, response_model=Receipt, responses={200: {"model": Receipt}})
async def answer(request: Request, queue: PathName, body: Answer, wait: Patience = 0) -> Response:
    """Store an answer, or correct one, and get the next item.

    201 means that the answer is on disk. Sending it again is safe and gives 200. If someone has changed the
    item since `revision`, or now holds it, the reply is 409.
    """
    runtime, annotator = runtime_of(request), _annotator(request, queue, body)
    session, (is_new, receipt) = await runtime.in_session(
        queue, lambda session: labelling.answer(session, annotator, body)
    )
    if isinstance(receipt.next, Wait):
        receipt.next = await _outwait(runtime, session, annotator, receipt.next, wait)
    return _json(receipt, 201 if is_new else 200)


@router.post("/next", response_model=Next)
async def next_item(request: Request, queue: PathName, body: AskNext, wait: Patience = 0) -> Response:
    """Get an item to label, or be told to wait or to stop. An annotator who holds an item gets it again."""
    runtime, annotator = runtime_of(request), _annotator(request, queue, body)
    session, reply = await runtime.in_session(queue, lambda session: labelling.ask(session, annotator))
    return _json(await _outwait(runtime, session, annotator, reply, wait))


@router.post("/skips")
async def skip(request: Request, session: AnnotatorQueue, body: Skip, wait: Patience = 0) -> Receipt:
    """Pass a held item on to another annotator, free of charge. It is not offered to this one again."""
    runtime, annotator = runtime_of(request), _annotator(request, session.name, body)
    receipt = await runtime.run(labelling.skip, session, annotator, body)
    receipt.next = receipt.next and await _outwait(runtime, session, annotator, receipt.next, wait)
    return receipt


@router.post("/undos")
def undo(request: Request, session: AnnotatorQueue, body: Undo) -> Receipt:
    """Take an answer back. The reply's `next` is that item again, unless another label then stands."""
    return labelling.undo(session, _annotator(request, session.name, body), body)


@router.post("/releases")
def release(request: Request, session: AnnotatorQueue, body: Release) -> Released:
    """Give back a held item, or all of them, so that nobody waits for the lease to end."""
    return Released(
        released=labelling.release(session, _annotator(request, session.name, body).name, body.item)
    )


@router.post("/handovers")
def hand_over(session: AdminQueue, handover: Handover) -> Query:
    """Lease an item that was handed out to another name, so that the right person gets the credit."""
    return labelling.hand_over(session, handover)


@router.post("/renewals")
def renew(request: Request, session: AnnotatorQueue, body: Hold) -> Query:
    """Extend the lease on a held item."""
    return labelling.renew(session, _annotator(request, session.name, body), body)


def _annotator(request: Request, queue: str, body: Ask) -> Annotator:
    annotator = annotator_of(caller_of(request, "annotator", queue=queue), body.annotator)
    return replace(annotator, slot=body.slot) if isinstance(body, AskNext | Skip) and body.slot else annotator


async def _outwait(
    runtime: Runtime, session: QueueSession, annotator: Annotator, reply: Next, seconds: float
) -> Next:
    deadline = time.monotonic() + seconds
    while isinstance(reply, labelling.Waiting) and (left := deadline - time.monotonic()) > 0:
        await runtime.next_result(session, reply.published, left)
        reply = await runtime.run(labelling.ask, session, annotator)
    return await runtime.run(labelling.explain, session, reply) if isinstance(reply, Wait) else reply


def _json(reply: Reply, status: int = 200) -> Response:
    return Response(reply.model_dump_json(), status, media_type="application/json")
