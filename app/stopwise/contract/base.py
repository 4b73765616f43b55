"""Field types and the base of every request body."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
NAME_RULE = "Use 1 to 100 letters, digits, dots, hyphens or underscores, starting with a letter or digit"
MAX_CLASSES = 1_000
MAX_DESCRIPTION = 2_000
_PROSE_PATTERN = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"

# Control characters are refused because PostgreSQL and spreadsheets cannot hold all of them.
Text = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Instructions = Annotated[str, StringConstraints(max_length=20_000, pattern=_PROSE_PATTERN)]
Description = Annotated[str, StringConstraints(max_length=MAX_DESCRIPTION, pattern=_PROSE_PATTERN)]
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
ItemId = Annotated[str, StringConstraints(min_length=1, max_length=1_000)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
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


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's first few errors as sentences that name their fields."""
    sentences = []
    for error in errors[:5]:
        field = ".".join(str(part) for part in error["loc"] if part not in ("body", "query", "path"))
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "json_invalid":
            field, message = "", f"The body is not valid JSON at character {field}"
        elif not field and error["type"] in ("missing", "model_attributes_type", "model_type"):
            message = "The body must be a JSON object, sent with Content-Type: application/json"
        elif error["type"] == "string_pattern_mismatch":
            rules = {NAME_PATTERN: NAME_RULE, _PROSE_PATTERN: "Control characters are not allowed"}
            message = rules.get(error["ctx"]["pattern"], "Control characters and line breaks are not allowed")
        sentences.append(f"{field}: {message}." if field else f"{message}.")
    return " ".join(sentences)
