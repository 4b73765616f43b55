"""What is checked before a request's body is read: the host, the token and the size."""

import re
import secrets
from collections.abc import Collection

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stopwise.contract.tokens import Caller
from stopwise.errors import Forbidden, StopwiseError, TooLarge, Unauthenticated
from stopwise.server.api import problems
from stopwise.server.api.access import runtime_of
from stopwise.server.api.runtime import Runtime
from stopwise.server.service import tokens
from stopwise.server.store.database import FAILURES

GUARDED = ("/v1", "/metrics")
"""Paths that start with one of these need a token."""
MAX_JSON_BYTES = 16 * 2**20
_UPLOADS = re.compile(r"/v1/(datasets/[^/]+(/items)?|queues/[^/]+/predict)")
_ADMIN = Caller(role="admin", name="admin", queue=None)
_SAFE_HEADERS = [(b"x-content-type-options", b"nosniff")]


class Gate:
    def __init__(self, app: ASGIApp, runtime: Runtime, admin_token: str, hosts: Collection[str]) -> None:
        """With no `hosts`, any Host header will do."""
        self._app = app
        self._runtime = runtime
        self._admin_token = admin_token.encode()
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = Headers(scope=scope), scope["path"]
        is_upload = _UPLOADS.fullmatch(path)
        room = self._runtime.app.settings.max_upload_bytes if is_upload else MAX_JSON_BYTES
        limit = room

        async def limited_receive() -> Message:
            nonlocal room
            message = await receive()
            room -= len(message.get("body", b""))
            if room < 0:
                raise _too_large(limit)
            return message

        async def safe_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFE_HEADERS]
            await send(message)

        try:
            self._check_host(headers.get("host", ""))
            if path.startswith(GUARDED):
                scope["stopwise.caller"] = await self._identify(_bearer(headers.get("authorization", "")))
            if int(headers.get("content-length", 0)) > limit:
                raise _too_large(limit)
        except (StopwiseError, *FAILURES) as refusal:
            return await problems.respond(refusal)(scope, receive, safe_send)
        return await self._app(scope, limited_receive, safe_send)

    def _check_host(self, host: str) -> None:
        # A web page could otherwise reach a loopback server through a name that it controls.
        if self._hosts and re.sub(r":\d+$", "", host).lower() not in self._hosts:
            raise Forbidden("unknown_host", f"To serve the host {host!r}, add it to STOPWISE_ALLOWED_HOSTS.")

    async def _identify(self, secret: str) -> Caller:
        if secrets.compare_digest(secret.encode("latin-1"), self._admin_token):
            return _ADMIN
        caller = await self._runtime.run(tokens.identify, self._runtime.app, secret)
        if not caller:
            raise Unauthenticated("bad_token", "This token is unknown or has been revoked.")
        return caller


async def is_still_valid(request: Request) -> bool:
    """For a reply without end: whether its token has not been revoked since the gate let it in."""
    if request.scope["stopwise.caller"] is _ADMIN:
        return True
    runtime, secret = runtime_of(request), _bearer(request.headers["authorization"])
    return await runtime.run(tokens.identify, runtime.app, secret) is not None


def _bearer(authorization: str) -> str:
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("no_token", "Send the header `Authorization: Bearer TOKEN`.")
    return secret.strip()


def _too_large(limit: int) -> TooLarge:
    return TooLarge("body_too_large", f"This route takes a body of at most {limit:,} bytes.")
