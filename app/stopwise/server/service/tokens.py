"""Who may call."""

import os
import secrets
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from stopwise.contract.tokens import Caller, Grant, NewToken, Token
from stopwise.errors import NotFound
from stopwise.server.settings import Settings
from stopwise.server.store import tokens
from stopwise.server.store.context import AppContext


def token_file(settings: Settings) -> Path:
    return settings.data_dir / "token"


def admin_token(settings: Settings) -> str:
    if settings.token:
        return settings.token.get_secret_value()
    path = token_file(settings)
    if not path.exists():
        # Linked into place whole and private, so processes that start together agree on one.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(_new_secret(), file=draft, flush=True)
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def issue(app: AppContext, grant: Grant, queue_id: str | None) -> NewToken:
    new = NewToken(id=secrets.token_hex(8), token=_new_secret(), created_at=datetime.now(UTC), **dict(grant))
    with app.database.write() as connection:
        tokens.add(connection, new, queue_id)
    return new


def identify(app: AppContext, secret: str) -> Caller | None:
    with app.database.read() as connection:
        return tokens.holder(connection, secret)


def list_all(app: AppContext) -> list[Token]:
    with app.database.read() as connection:
        return tokens.list_all(connection)


def revoke(app: AppContext, token_id: str) -> Token:
    with app.database.write() as connection:
        if revoked := tokens.remove(connection, token_id):
            return revoked
    raise NotFound("unknown_token", "No token has that id. GET /v1/tokens lists them.")


def _new_secret() -> str:
    return f"sw_{secrets.token_urlsafe(32)}"
