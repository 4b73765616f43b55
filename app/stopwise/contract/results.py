"""What a queue gives back: labels for the pool, predictions for new items, and checks on the annotators."""

from datetime import datetime
from typing import Literal

from stopwise.contract.base import Reply
from stopwise.contract.labelling import Item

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


class Annotator(Reply):
    name: str
    labels: int
    """Current answers that this annotator was the first to give, unnameable ones included."""
    unnameable: int
    skips: int
    undos: int
    reviews: int
    """Answers to items that another annotator had answered."""
    seconds_per_label: float | None
    """The median time from being handed an item to answering it."""
    checked: int
    """This annotator's answers that another then confirmed or corrected."""
    agreement: float | None
    """The share of those that were confirmed."""
    model_agreement: float | None
    """The share of answers that equal what the model predicted before it saw them."""
    last_seen: datetime


class AnnotatorList(Reply):
    annotators: list[Annotator]
