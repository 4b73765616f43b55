"""What passes between an annotator and a queue."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from stopwise.contract.base import Count, ItemId, Probability, Reply, Request, Text
from stopwise.contract.queues import Stop

MAX_SLOTS = 256
WaitReason = Literal[
    "training",
    "assessing",
    "ranking",
    "items_held",
    "needs_others",
    "needs_people",
    "no_worker",
    "job_failed",
]


class Item(Reply):
    id: str
    fields: dict[str, Any]
    """Its cells by column name, in the file's order."""
    columns: list[str] = []
    """The fields to show an annotator, in order. The id column is left out, as it may name the class."""
    text: str | None = None
    image: str | None = None
    """Path of a JPEG, which needs the same token."""


class Query(Reply):
    kind: Literal["query"] = "query"
    item: Item
    revision: int
    """Send this back with the answer."""
    expires_at: datetime
    lag: int
    """Label changes that the serving model has not seen."""


class Wait(Reply):
    kind: Literal["wait"] = "wait"
    reason: WaitReason
    detail: str
    retry_after: float
    lag: int


Next = Annotated[Query | Wait | Stop, Field(discriminator="kind")]


class Ask(Request):
    annotator: Text | None = None
    """Who is labelling. An annotator's token fixes this; with any other token it is required."""


Slot = Annotated[int, Field(ge=0, le=MAX_SLOTS - 1, description="A machine holds one item in each slot.")]


class AskNext(Ask):
    slot: Slot = 0


class Hold(Ask):
    item: ItemId


class Release(Ask):
    item: ItemId | None = None
    """Default: all that the annotator holds."""


class Released(Reply):
    released: int


class Skip(Hold):
    next: bool = True
    """Whether to be given the next item in the reply."""
    slot: Slot = 0


class Undo(Hold):
    revision: Count
    """The item's current revision, as given in the reply to the answer."""


class Answer(Skip):
    revision: Count
    """The revision that the query gave. To correct an answer, send the item's current revision."""
    label: Text | None = None
    unnameable: bool = False
    """Nobody could give this item a class. It is paid for, but is no evidence of the error."""
    confidence: Probability | None = None
    """How sure the annotator is."""
    settles: bool = False
    """Where several people answer an item: overrule them. For reviewers, and free like any correction."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.label is None) != self.unnameable:
            raise ValueError("give either label or unnameable: true")
        return self


class Receipt(Reply):
    revision: int
    """The item's revision now, for a later correction or undo."""
    next: Next | None


class ItemState(Reply):
    """An annotator who is no reviewer is shown their own answer, and no other label."""

    item: Item
    revision: int
    label: str | None
    unnameable: bool
    source: Literal["human", "imported"] | None
    annotator: str | None
    at: datetime | None


class AnswerList(Reply):
    answers: list[ItemState]
    total: int


class LogEntry(Reply):
    """The other fields depend on the kind."""

    model_config = Reply.model_config | {"extra": "allow"}

    seq: int
    kind: str
    at: datetime


class Log(Reply):
    events: list[LogEntry]
