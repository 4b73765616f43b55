"""Tokens and their roles."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from stopwise.contract.base import Name, Reply, Request, Text

Role = Literal["admin", "annotator", "viewer"]


class Grant(Request):
    role: Role
    name: Text
    """Who holds the token. An annotator's answers are logged under this name."""
    queue: Name | None = None
    """Limits an annotator or a viewer to one queue."""
    reviewer: bool = False
    """Lets an annotator also see, correct and undo other people's answers, and override imported labels."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.role == "admin" and self.queue:
            raise ValueError("an admin token cannot be limited to one queue")
        if self.reviewer and self.role != "annotator":
            raise ValueError("only an annotator can be made a reviewer")
        return self


class Caller(Reply):
    role: Role
    name: str
    queue: str | None
    reviewer: bool = False


class Token(Caller):
    id: str
    created_at: datetime


class NewToken(Token):
    token: str
    """Shown only this once; the service keeps a hash."""


class TokenList(Reply):
    tokens: list[Token]
