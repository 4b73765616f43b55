import asyncio
import math
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from stopwise.contract.base import Count
from stopwise.errors import Conflict, StopwiseError
from stopwise.server.api.access import ViewerQueue, runtime_of
from stopwise.server.api.gate import is_still_valid
from stopwise.server.service import history, status
from stopwise.server.service.session import QueueSession
from stopwise.server.store.database import FAILURES
from stopwise.server.store.log import Position, QueueGone

router = APIRouter(prefix="/v1/queues/{queue}", tags=["history and forecasts"])

_LOOK_SECONDS = 0.1
_REVIEW_SECONDS = 2.0
"""How often to look at what can change without a write to the queue: workers, leases and the token."""
_PAGE = 1_000


@router.get("/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    request: Request,
    session: ViewerQueue,
    after: Annotated[Count | None, Query(description="Start after this log entry. Default: now.")] = None,
    seconds: Annotated[float | None, Query(ge=0, le=86_400, description="End after this long.")] = None,
    last_event_id: Annotated[Count | None, Header()] = None,
) -> Response:
    """Server-sent events: `log` for each log entry, and `status` at first and whenever the status changes.

    An event's id is a sequence number of the log. Send the last as `Last-Event-ID` to go on with no gap.
    """
    head = (await runtime_of(request).run(_position, session)).head
    seen = next(start for start in (last_event_id, after, head) if start is not None)
    if seen > head:
        raise Conflict(
            "unknown_event", f"The log ends at {head}. Is that id from another queue of this name?"
        )
    events = _events(request, session, seen, time.monotonic() + (math.inf if seconds is None else seconds))
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, media_type="text/event-stream", headers=headers)


async def _events(request: Request, session: QueueSession, seen: int, end: float) -> AsyncIterator[bytes]:
    run, known, told, review_at = runtime_of(request).run, None, "", 0.0
    try:
        while True:
            is_review = time.monotonic() >= review_at
            if is_review:
                review_at = time.monotonic() + _REVIEW_SECONDS
                if not await is_still_valid(request):
                    return
                yield KEEPALIVE_COMMENT
            latest = await run(_position, session)
            while seen < latest.head:
                seen, page = await run(_page, session, seen)
                yield page
            if latest != known or is_review:
                known, now = latest, (await run(status.of, session)).model_dump_json()
                if now != told:
                    yield format_sse_event(data_str=(told := now), event="status", id=str(seen))
            if time.monotonic() >= end:
                return
            await asyncio.sleep(_LOOK_SECONDS)
    except (StopwiseError, *FAILURES):
        return  # The client connects again, and is then told the cause.


def _position(session: QueueSession) -> Position:
    return session.read(lambda _: session.position)


def _page(session: QueueSession, after: int) -> tuple[int, bytes]:
    entries = history.entries(session, after, _PAGE)
    if not entries:
        raise QueueGone
    events = (format_sse_event(data_str=e.model_dump_json(), event="log", id=str(e.seq)) for e in entries)
    return entries[-1].seq, b"".join(events)
