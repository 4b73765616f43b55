"""Who answers in a simulation of several people, and what it compares."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from stopwise.contract.annotators import AnswersPerItem
from stopwise.contract.base import Amount
from stopwise.simulation.settings import Share


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    answers_per_item: list[Annotated[AnswersPerItem, BeforeValidator(_number)]] = Field(
        [1, 3, "auto"], min_length=1
    )
    """How many people answer an item."""
    accuracy: list[Share | Literal["random"]] = Field([0.95, 0.85, 0.7], min_length=1, max_length=1_000)
    """For each simulated annotator, the share of their answers that are right, or random."""
    price: list[Amount] = []
    """For each simulated annotator, what an answer costs, as a multiple of gamma."""
    votes: Path | None = None
    """Replay this table of id, annotator and label, in place of simulated annotators."""
    gamma: Amount | None = None
    """The drop in error rate that one answer must buy. Without it, every item is labelled."""
    budget: int | None = Field(None, ge=0, le=2**31 - 1)
    """Hard cap on answers paid for."""
    runs: int = Field(5, ge=1, le=10_000)
    """Shuffles of the data and the answers, each with its own seed."""
    seed: int = Field(0, ge=0, le=2**30)
    """The first run's seed."""
    max_pool: int = Field(4_000, ge=2)
    """The most items in the pool of simulated annotators."""
    growth: Share = 0.05
    """Refit only when the answers have grown by this share."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.votes and self.model_fields_set & {"accuracy", "price"}:
            raise ValueError("give recorded votes or simulated annotators, not both")
        if self.price and len(self.price) != len(self.accuracy):
            raise ValueError(f"give a price for each of the {len(self.accuracy)} annotators")
        most = max((size for size in self.answers_per_item if size != "auto"), default=1)
        if not self.votes and "answers_per_item" in self.model_fields_set and most > len(self.accuracy):
            raise ValueError(f"{most} answers an item need as many annotators, not {len(self.accuracy)}")
        return self
