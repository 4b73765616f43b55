"""Who may call a route, as parameter types: the route says `session: ViewerQueue` and the role is checked."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from stopwise.contract.base import NAME_PATTERN
from stopwise.contract.tokens import Caller, Role
from stopwise.errors import Forbidden, InvalidInput
from stopwise.server.api.runtime import Runtime
from stopwise.server.service.labelling import Annotator
from stopwise.server.service.session import QueueSession

PathName = Annotated[str, Path(pattern=NAME_PATTERN)]
Patience = Annotated[float, Query(ge=0, le=3_600, description="Seconds to hold the request for a worker.")]


def caller_of(request: Request, *roles: Role, queue: str | None = None) -> Caller:
    """The caller, if an admin or of one of `roles`, and not limited to another queue."""
    caller: Caller = request.scope["stopwise.caller"]
    if caller.role not in ("admin", *roles):
        raise Forbidden(
            "wrong_role", f"This needs the role {' or '.join(('admin', *roles))}, not {caller.role}."
        )
    if queue and caller.queue not in (None, queue):
        raise Forbidden("wrong_queue", f"This token is limited to the queue {caller.queue!r}.")
    return caller


def annotator_of(caller: Caller, claimed: str | None) -> Annotator:
    if caller.role == "annotator":
        if claimed not in (None, caller.name):
            raise Forbidden("wrong_annotator", f"This token labels as {caller.name!r}. Leave annotator out.")
        return Annotator(caller.name, may_review=caller.reviewer, sees_all=False)
    if claimed is None:
        raise InvalidInput("invalid_request", "annotator: Field required.")
    return Annotator(claimed)


def sees_all(request: Request) -> bool:
    return caller_of(request, "annotator", "viewer").role != "annotator"


def limited_to(request: Request) -> str | None:
    """The name whose answers alone the caller may see, if there is such a limit."""
    caller = caller_of(request, "annotator", "viewer")
    return caller.name if caller.role == "annotator" and not caller.reviewer else None


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def _runtime_for(*roles: Role) -> Callable[[Request], Awaitable[Runtime]]:
    async def allowed(request: Request) -> Runtime:
        caller_of(request, *roles)
        return runtime_of(request)

    return allowed


def _session_for(*roles: Role) -> Callable[[Request, str], Awaitable[QueueSession]]:
    async def allowed(request: Request, queue: PathName) -> QueueSession:
        caller_of(request, *roles, queue=queue)
        runtime = runtime_of(request)
        return await runtime.run(runtime.sessions.get, queue)

    return allowed


Admin = Annotated[Runtime, Depends(_runtime_for())]
Anyone = Annotated[Runtime, Depends(_runtime_for("annotator", "viewer"))]

AdminQueue = Annotated[QueueSession, Depends(_session_for())]
ViewerQueue = Annotated[QueueSession, Depends(_session_for("viewer"))]
AnnotatorQueue = Annotated[QueueSession, Depends(_session_for("annotator"))]
AnyQueue = Annotated[QueueSession, Depends(_session_for("annotator", "viewer"))]
