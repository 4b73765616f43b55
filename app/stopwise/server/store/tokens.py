"""Tokens. They are random, so a plain hash of one is safe to store."""

import hashlib

from sqlalchemy import Connection, bindparam, delete, select

from stopwise.contract.tokens import Caller, NewToken, Token
from stopwise.server.store.tables import queues, tokens

_TOKENS = select(
    tokens.c.id,
    tokens.c.role,
    tokens.c.name,
    tokens.c.reviewer,
    queues.c.name.label("queue"),
    tokens.c.created_at,
).select_from(tokens.outerjoin(queues))
_BY_HASH = _TOKENS.where(tokens.c.hash == bindparam("hash"))


def add(connection: Connection, new: NewToken, queue_id: str | None) -> None:
    row = {"hash": _hash(new.token), "queue_id": queue_id, "created_at": new.created_at.timestamp()}
    connection.execute(tokens.insert(), row | new.model_dump(include={"id", "role", "name", "reviewer"}))


def holder(connection: Connection, secret: str) -> Caller | None:
    row = connection.execute(_BY_HASH, {"hash": _hash(secret)}).mappings().first()
    return Caller.model_validate(row) if row else None


def list_all(connection: Connection) -> list[Token]:
    rows = connection.execute(_TOKENS.order_by(tokens.c.created_at)).mappings()
    return [Token.model_validate(row) for row in rows]


def remove(connection: Connection, token_id: str) -> Token | None:
    row = connection.execute(_TOKENS.where(tokens.c.id == token_id)).mappings().first()
    connection.execute(delete(tokens).where(tokens.c.id == token_id))
    return Token.model_validate(row) if row else None


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
