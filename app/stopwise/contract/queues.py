"""A queue's status, and the changes that an admin can make to it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from stopwise.contract.annotators import AnnotatorSettings, AnswersPerItem
from stopwise.contract.base import (
    Amount,
    Count,
    Description,
    Instructions,
    ItemId,
    Probability,
    Reply,
    Request,
    Text,
)
from stopwise.contract.certificates import Certification
from stopwise.contract.datasets import Kind
from stopwise.contract.figures import ClassFigures, Interval
from stopwise.contract.goals import GoalChange
from stopwise.contract.spec import MistakeWeights, Prices, QueueSettings

StopReason = Literal["not_worth_it", "budget", "pool_exhausted", "certified", "paused"]
Source = Literal["human", "imported", "model"]
MAX_IMPORT = 100_000


class Gain(Reply):
    """What the stop rule weighs: more labels pay while `expected` exceeds `price`."""

    labels: int
    """How far ahead the rule looks."""
    expected: float
    """The expected drop in error from that many labels."""
    refusals: float
    """The unnameable items expected on the way, which are paid for too."""
    price: float
    """gamma x (labels + refusals)."""


class Spent(Reply):
    """Each answer counts at its price when it was given. An annotator is shown neither amount."""

    labels: int
    """Paid for, as the budget counts them: a guarantee may ask about an item twice."""
    cost: float | None
    """In units of error rate."""
    money: float | None
    """In the currency of `prices`, if the queue has them."""


class LabelsToGo(Reply):
    """How many more labels the queue is likely to ask for, with a 90% interval."""

    labels: int
    low: int
    high: int


class AuditProgress(Reply):
    labels: int
    answered: int


class Figures(Reply):
    labels: int
    """Items with a current human answer, unnameable ones included."""
    lag: int
    """Label changes that the serving model has not seen."""
    gamma: float | None
    expected_error: Interval
    """On new data. For a search, the share of all items that are of its class and unread."""
    per_class: list[ClassFigures]
    """In the order of the queue's classes."""
    found: int | None
    """For a search, the items that have been given its class. Identical items count once."""
    remaining: Interval | None
    """For a search, how many unread items are of its class."""
    unseen_share: float | None
    """With open classes, the estimated share of items whose class has not turned up yet."""
    gain: Gain | None
    spent: Spent


class Stop(Figures):
    kind: Literal["stop"] = "stop"
    reason: StopReason
    detail: str
    only_you: bool = False
    """Whether the stop is for this annotator alone, while others go on."""
    unseen_classes: list[str]
    """Classes that no label has shown, which the model therefore never predicts."""


class Workers(Reply):
    alive: bool
    error: str | None
    """Why the queue's last job failed. It is tried again until it works."""


class QueueStatus(Figures):
    name: str
    dataset: str
    kind: Kind
    items: int
    status: Literal["open", "stopped", "paused"]
    stop: Stop | None
    forecast: LabelsToGo | None
    certification: Certification | None
    """For a queue whose goal is the data set, or a recall."""
    has_audit: bool
    """Whether the current model has an audit, finished or not."""
    audit: AuditProgress | None = None
    """How many random rows that audit asks about, and how many of them have an answer."""
    classes: list[str]
    class_counts: dict[str, int]
    """Human and imported labels by class, with those that came with the data set."""
    imported: int
    """Free labels, from the data set's label column or imported later, that no answer overrides."""
    rows: dict[Source, int] | None
    """The export's rows by `source`, duplicates included, as of the serving model."""
    unnameable: int | None
    """Where people vote, an annotator gets null, and empty `class_counts` and `per_class`."""
    leased: int
    skipped: int
    """Skipped items that are waiting for another annotator."""
    awaiting_others: int = 0
    """Items that have some of the answers that `answers_per_item` asks for, but not all."""
    trained_on: int
    fresh: bool
    """Whether the model and the estimate have caught up with every label and setting."""
    workers: Workers
    settings: QueueSettings


class QueueList(Reply):
    queues: list[QueueStatus]


class QueueChange(Request):
    """Only the fields that are sent change. Gamma replaces prices, and prices replace gamma."""

    gamma: Amount | None = None
    prices: Prices | None = None
    budget: Count | None = None
    max_lag: Count | None = None
    paused: bool | None = None
    goal: GoalChange | None = None
    mistake_weights: MistakeWeights | None = None
    """Replaces all the weights."""
    annotators: dict[Text, AnnotatorSettings | None] | None = None
    """Only the names and fields that are sent change. Null for a name takes it off the list."""
    answers_per_item: AnswersPerItem = 1
    instructions: Instructions | None = None
    class_descriptions: dict[Text, Description] | None = None
    """Replaces all the descriptions."""


class NewClass(Request):
    name: Text
    force: bool = False
    """Add it even if it differs from a class only in case, spacing or encoding."""


class ClassMerge(Request):
    old: Text
    new: Text
    """An existing class to merge into, or a new name."""
    force: bool = False
    """Take a new name even if it differs from a class only in case, spacing or encoding."""


class KnownLabel(Request):
    item: ItemId
    label: Text
    confidence: Probability | None = None
    """How sure the annotator was."""
    annotator: Text | None = None
    """Whose answer it is, in place of the import's `annotator`."""


class LabelImport(Request):
    labels: Annotated[list[KnownLabel], Field(max_length=MAX_IMPORT)]
    annotator: Text | None = None
    """With a name, the labels are that annotator's answers, which are paid for already."""


class ImportResult(Reply):
    imported: int
    unchanged: int
    """Items that already had this label, or a human answer."""


class CurvePoint(Interval):
    labels: int
    """Training labels, imported ones included."""
    paid: float
    """The labels paid for by then. Total cost is `mean` + gamma x `paid`."""


class Forecast(Reply):
    """The learning curve as now believed, and what it means at a given gamma."""

    gamma: float
    would_stop: bool
    """For any reason but a pause: the price, the budget or the pool."""
    stop_reason: StopReason | None
    """What the status would give."""
    expected_error: Interval
    gain: Gain
    forecast: LabelsToGo | None
    trained_on: int
    paid: int
    """The labels paid for so far, as the curve counts them."""
    curve: list[CurvePoint]
    """It ends where the budget or the pool does."""


class FindList(Reply):
    """A search's curve."""

    at: list[int]
    """For each item that people found, how many items had been labelled by then, that one included."""


class PastAssessment(Interval):
    labels: int
    at: datetime


class AssessmentList(Reply):
    assessments: list[PastAssessment]
