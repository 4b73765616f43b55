"""A queue's settings."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from stopwise.contract.annotators import AnnotatorSettings, AnswersPerItem, annotators_fault
from stopwise.contract.base import (
    MAX_CLASSES,
    Amount,
    Count,
    Description,
    Instructions,
    Name,
    PositiveAmount,
    Request,
    Text,
)
from stopwise.contract.datasets import NO_CLASS
from stopwise.contract.goals import GOALS, AnyGoal, FindGoal, MetricName, ModelGoal

MAX_DRAWS_AHEAD = 100
"""The work of looking ahead grows with the square of this."""

_UNLISTED = AnnotatorSettings()

MistakeWeights = dict[Text, dict[Text, Amount]]


class Prices(Request):
    """In any one currency. gamma = label / (error x predictions)."""

    label: Amount
    """What one label costs."""
    error: PositiveAmount
    """What one wrong prediction costs."""
    predictions: PositiveAmount
    """How many predictions the model will make."""


class QueueSettings(Request):
    """As a queue has them. An annotator is not shown `gamma`, `prices` or `annotators`."""

    dataset: Name
    classes: Annotated[list[Text], Field(max_length=MAX_CLASSES)] = []
    """At least two, unless `open_classes` is set. Default: the data set's known labels."""
    instructions: Instructions | None = None
    """What annotators should do, as plain text."""
    class_descriptions: dict[Text, Description] | None = None
    """`{class: text}`: what belongs in a class. Shown to annotators."""
    gamma: Amount | None = None
    """The drop in error rate that one label must buy. Give this or `prices`."""
    prices: Prices | None = None
    mistake_weights: MistakeWeights | None = None
    """`{true class: {predicted class: weight}}`: how many ordinary errors a mistake counts as (default 1)."""
    learner: Text = "auto"
    sampling: Text = "auto"
    stopping: Text = "auto"
    budget: Count | None = None
    """Hard cap on labels paid for."""
    max_lag: Count | None = None
    """Labels that the serving model may be behind; 0 is sequential. Default: 8, or a tenth of the labels."""
    seed: Count = 0
    open_classes: bool = False
    """Whether an answer may name a new class."""
    goal: Annotated[AnyGoal, Field(discriminator="kind")] = ModelGoal()
    annotators: dict[Text, AnnotatorSettings] = {}
    """By name. Anyone who is not listed is a person at the queue's price."""
    answers_per_item: AnswersPerItem = 1
    """How many people answer an item. With `auto`, a further answer is bought where it beats a new item."""
    lease_seconds: Annotated[float, Field(gt=0, le=30 * 86_400)] = 600
    """How long an annotator may hold an item before it goes to another."""
    observations: Annotated[int, Field(ge=1, le=1_000)] = 1
    """Random draws in one round of `random` or `mixed` sampling."""
    look_ahead: Annotated[int, Field(ge=1, le=1_000)] = 1
    """Rounds that `obsv` looks ahead."""

    @property
    def metric(self) -> MetricName:
        return self.goal.metric if isinstance(self.goal, ModelGoal) else "error"

    @property
    def label_price(self) -> float:
        """Gamma, however it was given; 0 where labels have no price."""
        if self.prices:
            return self.prices.label / (self.prices.error * self.prices.predictions)
        return self.gamma or 0.0

    def annotator(self, name: str) -> AnnotatorSettings:
        return self.annotators.get(name, _UNLISTED)

    def answer_price(self, annotator: str) -> float:
        """In units of error rate, like `label_price`."""
        price = self.annotator(annotator).price
        if price is None:
            return self.label_price
        return (
            price / (self.prices.error * self.prices.predictions) if self.prices else price * self.label_price
        )

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> "QueueSettings":
        """Unchecked: a queue must open whatever a later release refuses in a request."""
        values = dict(values)
        if values.get("prices"):
            values["prices"] = Prices.model_construct(**values["prices"])
        if goal := values.get("goal"):
            values["goal"] = GOALS[goal["kind"]].model_construct(**goal)
        values["annotators"] = {
            name: AnnotatorSettings.model_construct(**fields)
            for name, fields in values.get("annotators", {}).items()
        }
        return QueueSettings.model_construct(**values)

    def changed(self, values: Mapping[str, Any]) -> "QueueSettings":
        return self.stored(self.model_dump() | dict(values))

    def takes_label(self, name: str) -> bool:
        """Whether a file's label is one at all for a queue that began with these settings."""
        return name != NO_CLASS or self.open_classes or name in self.classes

    def price_fault(self) -> str | None:
        if self.gamma is not None and self.prices:
            return "give gamma or prices, not both"
        if self.gamma is None and not self.prices and self.stopping != "never" and self.goal.needs_price:
            return "give gamma or prices, so that the queue knows when to stop"
        if isinstance(self.goal, FindGoal):
            if self.stopping not in ("auto", "never"):
                return f"a search stops by its miss_cost or recall, not {self.stopping!r}. Leave out stopping"
            if not (self.goal.miss_cost or self.goal.recall or self.stopping == "never"):
                return "give the goal a miss_cost or a recall, so that the queue knows when to stop"
        return None

    def metric_fault(self) -> str | None:
        if self.metric == "macro_f1" and self.mistake_weights:
            return "macro_f1 weighs the classes itself. Give that metric or mistake_weights, not both"
        if self.metric == "macro_f1" and self.stopping != "auto":
            return (
                f"{self.stopping!r} cannot estimate macro_f1. Leave out stopping; for a queue that never "
                "stops by itself, give a gamma of 0"
            )
        for actual, row in (self.mistake_weights or {}).items():
            if unknown := sorted({actual, *row} - set(self.classes)):
                return f"mistake_weights names {unknown[0]!r}, which is not in classes"
            if row.get(actual):
                return f"mistake_weights gives the right answer {actual!r} a weight"
        return None


class QueueSpec(QueueSettings):
    """The settings of a new queue."""

    force: bool = Field(False, exclude=True)
    """Make it even though a column that is learned from seems to hold the answers."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        # Classes that are left out come from the data set, and the weights are checked then.
        checked = self if self.classes else self.model_copy(update={"mistake_weights": None})
        if fault := self.price_fault() or checked.metric_fault() or annotators_fault(self.annotators):
            raise ValueError(fault)
        if len(self.classes) == 1 and not self.open_classes:
            raise ValueError("classes needs at least two names, unless open_classes is true")
        if (self.look_ahead - 1) * self.observations > MAX_DRAWS_AHEAD:
            raise ValueError(f"(look_ahead - 1) x observations may be at most {MAX_DRAWS_AHEAD}")
        if repeated := [name for name, count in Counter(self.classes).items() if count > 1]:
            raise ValueError(f"classes repeats {repeated[0]!r}")
        return self
