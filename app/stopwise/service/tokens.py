"""Who may call. Tokens are random, so a plain hash of one is safe to store."""

import hashlib
import os
import secrets
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import bindparam, delete, select

from stopwise.contract.tokens import Caller, Grant, NewToken, Token
from stopwise.errors import NotFound
from stopwise.settings import Settings
from stopwise.store.site import Site
from stopwise.store.tables import queues, tokens

_TOKENS = select(
    tokens.c.id, tokens.c.role, tokens.c.name, queues.c.name.label("queue"), tokens.c.created_at
).select_from(tokens.outerjoin(queues))
_BY_HASH = _TOKENS.where(tokens.c.hash == bindparam("hash"))


def admin_token(settings: Settings) -> str:
    if settings.token:
        return settings.token.get_secret_value()
    path = settings.data_dir / "token"
    if not path.exists():
        # Linked into place whole and private, so processes that start together agree on one.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(_new_secret(), file=draft, flush=True)
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def issue(site: Site, grant: Grant, queue_id: str | None) -> NewToken:
    secret, token_id, now = _new_secret(), secrets.token_hex(8), time.time()
    row = {"id": token_id, "hash": _hash(secret), "queue_id": queue_id, "created_at": now}
    with site.database.write() as connection:
        connection.execute(tokens.insert(), row | {"role": grant.role, "name": grant.name})
    return NewToken(
        id=token_id, token=secret, created_at=datetime.fromtimestamp(now, UTC), **grant.model_dump()
    )


def identify(site: Site, secret: str) -> Caller | None:
    with site.database.read() as connection:
        row = connection.execute(_BY_HASH, {"hash": _hash(secret)}).mappings().first()
    return Caller.model_validate(row) if row else None


def list_all(site: Site) -> list[Token]:
    with site.database.read() as connection:
        rows = connection.execute(_TOKENS.order_by(tokens.c.created_at)).mappings()
        return [Token.model_validate(row) for row in rows]


def revoke(site: Site, token_id: str) -> None:
    with site.database.write() as connection:
        if not connection.execute(delete(tokens).where(tokens.c.id == token_id)).rowcount:
            raise NotFound("unknown_token", "No token has that id. GET /v1/tokens lists them.")


def _new_secret() -> str:
    return f"sw_{secrets.token_urlsafe(32)}"


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
