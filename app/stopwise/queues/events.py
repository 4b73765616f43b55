"""What can happen to a queue. The log of these is the truth, and their JSON is a stored format.

An item is named by its position in the data set; identical items go by the position of the first.
"""

from typing import Any, Literal

from msgspec import Struct

Lane = Literal["random", "active"]


class DrawRecord(Struct, frozen=True):
    """What the model said of an item when it was first drawn, before any model had trained on it."""

    lane: Lane
    prediction: str | None
    confidence: float
    trained_on: int


class _Event(Struct, frozen=True, tag=str.lower, tag_field="kind", omit_defaults=True):
    at: float


class Leased(_Event, frozen=True):
    item: int
    annotator: str
    expires_at: float
    stamp: DrawRecord | None = None


class Skipped(_Event, frozen=True):
    item: int
    annotator: str


class Answered(_Event, frozen=True):
    """A first answer or a correction. No label means that the item is unnameable."""

    item: int
    annotator: str
    revision: int
    label: str | None


class Undone(_Event, frozen=True):
    item: int
    annotator: str
    revision: int


class Imported(_Event, frozen=True):
    labels: dict[int, str]


class Changed(_Event, frozen=True):
    """New values for fields of the queue's settings."""

    settings: dict[str, Any]


class Merged(_Event, frozen=True):
    """Class `old` becomes `new`, which is a plain renaming if `new` did not exist."""

    old: str
    new: str


class Paused(_Event, frozen=True):
    paused: bool


class Measured(_Event, frozen=True):
    """What a stop rule's gauge read off a newly trained model."""

    trained_on: int
    signals: dict[str, float]


class Stage(Struct, frozen=True):
    """A point at which an audit may end."""

    sampled: int
    """How many of the sample's first places need an answer."""
    tolerated: int
    """The model keeps the ranking down to its next mistake in those after this many."""
    risk: float
    """Its share of 1 - confidence."""


class AuditSnapshot(_Event, frozen=True, tag="frozen"):
    """A model's labels for all that is still unlabelled, and the uniform sample that will audit them."""

    trained_on: int
    classes: list[str]
    ranking: bytes
    """Little-endian int32 items, the surest first. An item with copies appears once for each."""
    predictions: bytes
    """For each of those, a little-endian int16 index into `classes`."""
    confidence: bytes
    """For each of those, a little-endian float32."""
    sample: list[int]
    """Places in the ranking, in the order that they are asked about."""
    allowed: int
    """Wrong labels that the whole data set may hold."""
    stages: list[Stage]
    """From the smallest. Their guarantees hold all at once, so the audit may end at whichever is best."""


class HeldOut(_Event, frozen=True):
    """Random items that test the present model, with what it predicts. Their labels do not train it."""

    trained_on: int
    predictions: dict[int, str]


class Grown(_Event, frozen=True):
    """Items were added to the data set, which had `before` and now has `items`."""

    before: int
    items: int


Event = (
    Leased
    | Skipped
    | Answered
    | Undone
    | Imported
    | Changed
    | Merged
    | Paused
    | Measured
    | AuditSnapshot
    | HeldOut
    | Grown
)
