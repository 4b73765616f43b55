from typing import Annotated

from fastapi import APIRouter, Path, Request

from stopwise.contract.labelling import Ask, Released
from stopwise.contract.tokens import Caller, Grant, NewToken, TokenList
from stopwise.server.api.access import Admin, annotator_of, caller_of, runtime_of
from stopwise.server.service import labelling, tokens

router = APIRouter(prefix="/v1", tags=["tokens"])


@router.get("/me")
async def get_caller(request: Request) -> Caller:
    """What this token may do."""
    return caller_of(request, "annotator", "viewer")


@router.post("/me/releases", tags=["labelling"])
def release_everywhere(request: Request, body: Ask) -> Released:
    """Give back the items that an annotator holds in any queue, as when signing out."""
    caller = caller_of(request, "annotator")
    name = annotator_of(caller, body.annotator).name
    return Released(released=labelling.release_everywhere(runtime_of(request).sessions, name, caller.queue))


@router.post("/tokens", status_code=201)
def create_token(runtime: Admin, grant: Grant) -> NewToken:
    return tokens.issue(runtime.app, grant, runtime.sessions.get(grant.queue).id if grant.queue else None)


@router.get("/tokens")
def list_tokens(runtime: Admin) -> TokenList:
    return TokenList(tokens=tokens.list_all(runtime.app))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(runtime: Admin, token_id: Annotated[str, Path(pattern="^[0-9a-f]{16}$")]) -> None:
    """An annotator's items are given back."""
    revoked = tokens.revoke(runtime.app, token_id)
    if revoked.role != "viewer":
        labelling.release_everywhere(runtime.sessions, revoked.name, revoked.queue)
