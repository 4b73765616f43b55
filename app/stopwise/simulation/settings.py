"""What a simulation compares, and under which conditions."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from stopwise.contract.goals import MetricName
from stopwise.errors import InvalidInput

Checked = TypeVar("Checked", bound=BaseModel)
Share = Annotated[float, Field(ge=0, le=1)]


def _listed(value: Any) -> list[Any]:
    """One value or several, without repeats."""
    is_many = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return list(dict.fromkeys(value)) if is_many else [value]


Gammas = Annotated[
    list[Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]],
    BeforeValidator(_listed),
    Field(min_length=1),
]
Methods = Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    gamma: Gammas = [3e-3, 1e-3, 3e-4, 1e-4]
    """The drop in error rate that one label must buy."""
    learner: Methods = ["auto"]
    """What to train."""
    sampling: Methods = ["auto"]
    """How to pick items."""
    stopping: Methods = ["auto"]
    """When to stop."""
    runs: int = Field(10, ge=1, le=10_000)
    """Shuffles of the data, each with its own seed."""
    folds: int | None = Field(None, ge=2, le=100)
    """Test each shuffle by stratified cross-validation, in place of one split."""
    seed: int = Field(0, ge=0, le=2**30)
    """The first run's seed."""
    max_pool: int = Field(4_000, ge=2)
    """The most items in a run's pool."""
    budget: int | None = Field(None, ge=0, le=2**31 - 1)
    """Hard cap on labels paid for."""
    wrong: Share = 0.0
    """The share of answers that name a wrong class."""
    max_lag: int = Field(0, ge=0, le=1_000)
    """Refit only when the model is more than this many labels behind."""
    annotators: int = Field(1, ge=1, le=500)
    """Items that are out for labelling at once."""
    growth: Share = 0.0
    """Refit only when the labels have grown by this share."""
    tail_growth: Share = 0.1
    """The same once every rule has stopped, when only the learning curve is still wanted."""
    observations: int = 1
    """Random draws in one round of random or mixed sampling."""
    look_ahead: int = 1
    """Rounds that obsv looks ahead."""
    mistake_weights: dict[str, dict[str, float]] | None = None
    """{true class: {predicted class: weight}}: how many ordinary errors a mistake counts as."""
    metric: MetricName = "error"
    """error, or macro_f1 to put 1 - macro-F1 in its place."""
    find: str | None = None
    """Search for the items of this class, in place of training a model."""
    miss_cost: Annotated[list[Annotated[float, Field(gt=0, le=1e15)]], BeforeValidator(_listed)] = []
    """With find, how many labels one missed item is worth. By default 20, 100 and 500."""
    recall: float | None = None
    """With find, the share of the class to certify, in place of a miss cost."""
    confidence: float = 0.95
    """That the recall holds."""
    describe: str | None = None
    """With find, a description of the class to start from."""


def checked(model: type[Checked], values: dict[str, Any]) -> Checked:
    """Validate, with the first fault as a one-line error."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = f"no such setting. Choose from: {', '.join(model.model_fields)}"
        elif fault["loc"]:
            cause += f", not {fault['input']!r:.60}"
        where = f"{fault['loc'][0]}: " if fault["loc"] else ""
        raise InvalidInput("invalid_setting", f"{where}{cause}.") from None
