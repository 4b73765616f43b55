"""Who answers a queue's items, at what price, and how many people answer each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from stopwise.contract.base import Amount, Request

MAX_ANNOTATORS = 10_000
MAX_ANSWERS_PER_ITEM = 100


class AnnotatorSettings(Request):
    kind: Literal["person", "machine"] = "person"
    price: Amount | None = None
    """Of one answer: in the currency of `prices`, or else a multiple of gamma. Default: the queue's."""
    trusted: bool = False
    """With several answers an item, this person's answer settles it."""
    excluded: bool = False
    """Their answers count for nothing and they get no items, until this is false again."""


def _check_answers_per_item(value: Any) -> Any:
    if value != "auto" and not (type(value) is int and 1 <= value <= MAX_ANSWERS_PER_ITEM):
        raise ValueError(f'give a whole number from 1 to {MAX_ANSWERS_PER_ITEM}, or "auto"')
    return value


AnswersPerItem = Annotated[
    Annotated[int, Field(ge=1, le=MAX_ANSWERS_PER_ITEM)] | Literal["auto"],
    BeforeValidator(_check_answers_per_item),
]


def annotators_fault(annotators: Mapping[str, AnnotatorSettings]) -> str | None:
    if len(annotators) > MAX_ANNOTATORS:
        return f"annotators may list at most {MAX_ANNOTATORS} names"
    for name, each in annotators.items():
        if each.trusted and each.kind == "machine":
            return f"{name!r} is a machine, and only a person can be trusted to settle an item"
    return None


def patched(
    annotators: Mapping[str, AnnotatorSettings], patch: Mapping[str, dict[str, Any] | None] | None
) -> dict[str, dict[str, Any]]:
    """As a JSON merge patch does it: what is not named stays, and None removes."""
    if patch is None:
        return {}
    found = {name: each.model_dump(exclude_defaults=True) for name, each in annotators.items()}
    for name, fields in patch.items():
        if fields is None:
            found.pop(name, None)
        else:
            found[name] = found.get(name, {}) | fields
    return found
