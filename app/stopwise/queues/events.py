"""What can happen to a queue. The log of these is the truth, and their JSON is a stored format.

An item is named by its position in the data set. Duplicates go by the position of the first, unless a
guarantee asks about one of the others.
"""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 2
"""Stored beside each event. An event of format 1 is read with the defaults of the fields that it lacks."""

Lane = Literal["random", "active", "check"]


class DrawRecord(Struct, frozen=True):
    """What the model said of an item when it was first drawn, before any model had trained on it.

    In the lane `check`, the prediction is the label that the item had from a file, a duplicate or the like.
    """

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


class Released(_Event, frozen=True):
    """The item is given back unread, and may come to the same annotator again."""

    item: int
    annotator: str


class Answered(_Event, frozen=True):
    """A first answer or a correction. No label means that the item is unnameable."""

    item: int
    annotator: str
    revision: int
    label: str | None
    confidence: float | None = None
    settles: bool = False
    """Whether it overrules the other answers, where several people answer an item."""


class Undone(_Event, frozen=True):
    item: int
    annotator: str
    revision: int
    whose: str | None = None
    """Whose answer is withdrawn. None, as in format 1, withdraws everyone's."""


class Imported(_Event, frozen=True):
    labels: dict[int, str]


class ImportedAnswers(_Event, frozen=True, tag="imported_answers"):
    """One annotator's, which were given and paid for elsewhere."""

    annotator: str
    labels: dict[int, str]
    confidence: dict[int, float] = {}


class MachineLeased(_Event, frozen=True, tag="machine_leased"):
    item: int
    annotator: str
    expires_at: float
    slot: int = 0


class MachineReleased(_Event, frozen=True, tag="machine_released"):
    item: int
    annotator: str


class MachineSkipped(_Event, frozen=True, tag="machine_skipped"):
    """The machine is not asked about the item again."""

    item: int
    annotator: str


class MachineAnswered(_Event, frozen=True, tag="machine_answered"):
    item: int
    annotator: str
    label: str | None
    confidence: float | None = None


class MachineImported(_Event, frozen=True, tag="machine_imported"):
    """A machine's answers, which were paid for elsewhere."""

    annotator: str
    labels: dict[int, str]
    confidence: dict[int, float] = {}


MachineEvent = MachineLeased | MachineReleased | MachineSkipped | MachineAnswered | MachineImported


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
    seen: int | None = None
    """The length of the log that the model was made from; by default, all before this event."""


class Verdict(Struct, frozen=True, array_like=True, gc=False):
    """The consensus on an item."""

    label: str | None
    confidence: float
    weight: float
    doubt: float
    """What a further answer is expected to gain, from 0 to 1."""


class Skill(Struct, frozen=True, array_like=True):
    """A person's accuracy with a 90% interval."""

    mean: float
    low: float
    high: float
    is_poor: bool = False
    """Whether their answers are all but surely worth much less than others', price for price."""


class Weighed(_Event, frozen=True):
    """What a worker made of the answers in the first `seen` events, as far as that has changed."""

    seen: int
    verdicts: dict[int, Verdict] = {}
    skills: dict[str, Skill] = {}
    first_gain: float = 1.0
    """What the first answer to a new item gains, on the scale of `Verdict.doubt`."""
    answers_per_label: float = 1.0


class Stage(Struct, frozen=True):
    """A point at which an audit may end."""

    sampled: int
    """How many of the sample's first places need an answer."""
    tolerated: int
    """The model keeps the ranking down to its next mistake in those after this many."""
    risk: float
    """Its share of 1 - confidence."""


class AuditSnapshot(_Event, frozen=True, tag="frozen"):
    """The labels of all rows that no person has answered, and the uniform sample that will audit them."""

    trained_on: int
    classes: list[str]
    ranking: bytes
    """Little-endian int32 rows, the surest first."""
    predictions: bytes
    """For each of those, a little-endian int16 index into `classes`, or -1 for none."""
    confidence: bytes
    """For each of those, a little-endian float32."""
    sample: list[int]
    """Places in the ranking, in the order that they are asked about."""
    allowed: int
    """Wrong labels that the whole data set may hold."""
    stages: list[Stage]
    """From the smallest. Their guarantees hold all at once, so the audit may end at whichever is best."""
    model: str | None = None
    """The blob of the model, as it is downloaded."""


class Certified(_Event, frozen=True):
    """The figures of a certificate, which are those of `contract.certificates.Certificate`."""

    items: int
    model_labelled: int
    allowed: int
    ranked: int
    risk: float
    sampled: int
    tolerated: int
    kept: int
    found: int | None = None


class HeldOut(_Event, frozen=True):
    """Random rows that test the present model, with what it predicts. Their answers do not train it."""

    trained_on: int
    predictions: dict[int, str]
    """For the rows that people are asked about."""
    answered: dict[int, str] = {}
    """For the rows that had an answer already. No prediction is by a model that trained on its row."""
    recalled: dict[int, str] = {}
    """For those of `answered`, what the model itself says, having trained on them."""
    name: str | None = None
    budget: int | None = None
    """What the queue's budget is raised to, if it had no room."""
    model: str | None = None
    imported: dict[int, str] = {}
    """For those of `predictions` that the model trained on, what it says itself."""
    class_rows: dict[str, int] = {}
    """Of all the rows, how many the model gives each class. Empty if they were not counted."""


class Cancelled(_Event, frozen=True):
    """The open audit is given up."""


class Superseded(_Event, frozen=True):
    """The standing audit or certificate is withdrawn, for a reason that no other event shows."""

    reason: str


class Grown(_Event, frozen=True):
    """Items were added to the data set, which had `before` and now has `items`."""

    before: int
    items: int


Event = (
    Leased
    | Skipped
    | Released
    | Answered
    | Undone
    | Imported
    | ImportedAnswers
    | MachineEvent
    | Changed
    | Merged
    | Paused
    | Measured
    | Weighed
    | AuditSnapshot
    | Certified
    | HeldOut
    | Cancelled
    | Superseded
    | Grown
)
