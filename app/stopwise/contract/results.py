"""What a queue gives back: labels for the pool, predictions for new items, and checks on the annotators."""

from datetime import datetime
from typing import Literal

from stopwise.contract.base import Reply
from stopwise.contract.figures import Interval
from stopwise.contract.labelling import Item
from stopwise.contract.queues import Spent

ExportFormat = Literal["jsonl", "csv", "parquet", "xlsx"]


class Prediction(Reply):
    id: str
    label: str | None
    """None only while a queue with open classes has no class."""
    confidence: float
    unnameable: bool | None = None
    """Whether it is probably junk. Present only if the queue has unnameable answers."""
    probabilities: dict[str, float] | None = None
    """Of each class. Present only if asked for."""


class Predictions(Reply):
    predictions: list[Prediction]
    trained_on: int


class Explanation(Reply):
    label: str
    """The most probable class, which is what is explained."""
    png: str
    """In base64: the picture with the detections that spoke for that class."""
    weights: dict[str, float]
    """Each feature type's share of the classifiers that tell this class from others."""


class Suspect(Reply):
    item: Item
    label: str
    annotator: str | None
    """None for an imported label."""
    revision: int
    """Send an answer with this revision to confirm or correct the label."""
    suggested: str
    """The likeliest other class."""
    score: float
    """The chance that the label is wrong, if one label in twenty is."""


class Review(Reply):
    items: list[Suspect]
    """The most suspect first."""
    total: int
    """Human and imported labels that nobody has reviewed."""
    doubtful: int
    """How many of those the model disagrees with."""


class Vote(Reply):
    annotator: str
    label: str | None
    """None for unnameable."""
    confidence: float | None


class Disagreement(Reply):
    item: Item
    revision: int
    label: str | None
    confidence: float
    """With `label`, the consensus."""
    answers: list[Vote]


class Disagreements(Reply):
    items: list[Disagreement]
    """The least sure first."""
    total: int


class Stopped(Reply):
    """Why an annotator gets no items while others do."""

    reason: Literal["excluded", "inaccurate", "too_dear"]
    detail: str


class Annotator(Reply):
    name: str
    kind: Literal["person", "machine"] = "person"
    trusted: bool
    excluded: bool
    answers: int
    """All their current answers: imported ones too, and those that an exclusion has set aside."""
    labels: int
    """Current answers that count and correct nobody, unnameable ones included."""
    unnameable: int
    skips: int
    undos: int
    reviews: int
    """Answers that overrule others'."""
    seconds_per_label: float | None
    """The median time from being handed an item to answering it."""
    checked: int
    """This annotator's answers that another reviewed, or gave a vote beside."""
    agreement: float | None
    """The share of those that the reviewer, or else the other voters, agreed with."""
    model_agreement: float | None
    """The share of answers that equal what the model predicted before it saw them."""
    accuracy: Interval | None
    """On the items that they answered, by others' answers and the model. None until they share one."""
    spent: Spent
    stopped: Stopped | None
    last_seen: datetime | None


class AnnotatorList(Reply):
    annotators: list[Annotator]
