"""An ETag on every JSON reply to a GET, so that a poll of something unchanged gets 304 and no body."""

import hashlib

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class ETags:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not scope["path"].startswith("/v1"):
            return await self._app(scope, receive, send)
        held: list[Message] = []

        async def tagging_send(message: Message) -> None:
            if message.get("status") == 200 and _is_untagged_json(Headers(raw=message["headers"])):
                return held.append(message)
            if held:
                start = held.pop()
                if not message.get("more_body"):
                    _tag(start, message, Headers(scope=scope).get("if-none-match", ""))
                await send(start)
            return await send(message)

        return await self._app(scope, receive, tagging_send)


def _is_untagged_json(headers: Headers) -> bool:
    return headers.get("content-type") == "application/json" and "etag" not in headers


def _tag(start: Message, body: Message, known: str) -> None:
    headers = MutableHeaders(scope=start)
    headers["etag"] = tag = f'"{hashlib.sha256(body.get("body", b"")).hexdigest()[:32]}"'
    headers.setdefault("cache-control", "private, no-cache")
    if tag in known or known == "*":
        start["status"], body["body"] = 304, b""
        del headers["content-length"], headers["content-type"]
