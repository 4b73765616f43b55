"""Field types and the base of every request body."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
MAX_CLASSES = 1_000

# Control characters are refused because PostgreSQL and spreadsheets cannot hold all of them.
Text = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
ItemId = Annotated[str, StringConstraints(min_length=1, max_length=1_000)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
PositiveAmount = Annotated[float, Field(ge=1e-15, le=1e15, allow_inf_nan=False)]


class Request(BaseModel):
    """A misspelt field or a value of the wrong type is refused, never ignored or guessed at."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Fault(Reply):
    code: str
    """Stable; programs may branch on it."""
    detail: str
    """What went wrong and what to do."""


class Problem(Fault):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
