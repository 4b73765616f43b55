"""What a queue is for."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from stopwise.contract.base import PositiveAmount, Request, Text, describe
from stopwise.errors import InvalidInput

MetricName = Literal["error", "macro_f1"]
_Share = Annotated[float, Field(json_schema_extra={"exclusiveMinimum": 0, "exclusiveMaximum": 1})]
_Confidence = Annotated[float, Field(ge=0.5, le=0.999999)]


class ModelGoal(Request):
    """The cheapest classifier: minimise error + gamma x labels."""

    kind: Literal["model"] = "model"
    metric: MetricName = "error"
    """With `macro_f1`, 1 - macro-F1 takes the place of error, so that every class counts alike."""
    needs_price: ClassVar[bool] = True


class DatasetGoal(Request):
    """Every item labelled, by people or by the model, with a bound on how many labels are wrong."""

    kind: Literal["dataset"]
    max_error: _Share
    """The share of all items whose label may differ from what the annotators would say."""
    confidence: _Confidence = 0.95
    needs_price: ClassVar[bool] = False

    @field_validator("max_error")
    @classmethod
    def _check(cls, share: float) -> float:
        if not 0 < share < 1:
            raise ValueError(
                "give a share above 0 and below 1, such as 0.02 for 2%. For no errors at all, have people "
                'label everything with "stopping": "never"'
            )
        return share

    def allowed_errors(self, items: int) -> int:
        return int(self.max_error * items + 1e-9)


class FindGoal(Request):
    """The items of one class, likeliest first. It stops by `miss_cost` or by `recall`."""

    model_config = Request.model_config | {"serialize_by_alias": True}

    kind: Literal["find"]
    name: Text = Field(alias="class")
    """The class to find."""
    miss_cost: PositiveAmount | None = None
    """How many labels one missed item is worth."""
    recall: _Share | None = None
    """The share of the class's items to find, with a certificate."""
    confidence: _Confidence = 0.95
    """That the certificate holds."""
    needs_price: ClassVar[bool] = False

    @field_validator("recall")
    @classmethod
    def _check_recall(cls, share: float | None) -> float | None:
        if share is not None and not 0 < share < 1:
            raise ValueError(
                "give a share above 0 and below 1, such as 0.95 for 95%. To find every one, leave it out "
                'and have people read everything with "stopping": "never"'
            )
        return share

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.miss_cost and self.recall:
            raise ValueError("give miss_cost to stop by price or recall to stop with a certificate, not both")
        return self

    def allowed_misses(self, found: float) -> int:
        return int(found * (1 / self.recall - 1) + 1e-9) if self.recall else 0


AnyGoal = ModelGoal | DatasetGoal | FindGoal
GOALS: dict[str, type[AnyGoal]] = {"model": ModelGoal, "dataset": DatasetGoal, "find": FindGoal}


class GoalChange(Request):
    """A goal's numbers. `miss_cost` replaces `recall`, and `recall` replaces `miss_cost`."""

    model_config = FindGoal.model_config

    max_error: _Share | None = None
    confidence: _Confidence | None = None
    miss_cost: PositiveAmount | None = None
    recall: _Share | None = None
    kind: Text | None = None
    metric: Text | None = None
    name: Text | None = Field(None, alias="class")
    """With `kind` and `metric`, it may be sent but cannot change."""


def changed_goal(goal: AnyGoal, change: dict[str, Any]) -> dict[str, Any]:
    """The goal's fields after a `GoalChange`."""
    fields = goal.model_dump()
    for name in ("kind", "metric", "class"):
        if change.get(name, fields.get(name)) != fields.get(name):
            raise InvalidInput(
                "invalid_request", f"goal.{name} cannot change. Make a new queue on the data set."
            )
    if isinstance(goal, FindGoal) and (change.get("miss_cost") or change.get("recall") is not None):
        fields |= {"miss_cost": None, "recall": None}
    try:
        return type(goal).model_validate(fields | change).model_dump()
    except ValidationError as error:
        faults = [each | {"loc": ("goal", *each["loc"])} for each in error.errors()]
        raise InvalidInput("invalid_request", describe(faults)) from None
