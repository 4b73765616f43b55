"""A log record for a request: who asked for what, and how it went. Never its headers, query or body."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)


class RequestLog:
    def __init__(self, app: ASGIApp, *, everything: bool) -> None:
        self._app = app
        self._lowest_status = 0 if everything else 500

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def noting_send(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.start" and message["status"] >= self._lowest_status:
                caller = scope.get("stopwise.caller")
                fields = {
                    "method": scope["method"],
                    "path": scope["path"][:300],
                    "status": message["status"],
                    "ms": round((time.perf_counter() - started) * 1e3, 1),
                    "caller": caller and caller.name,
                }
                level = logging.WARNING if message["status"] >= 500 else logging.INFO
                logger.log(level, "Request", extra={"fields": fields})

        await self._app(scope, receive, noting_send)
