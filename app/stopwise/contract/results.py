"""What a queue gives back: labels for the pool, and predictions for new items."""

from typing import Literal

from stopwise.contract.base import Reply

Source = Literal["human", "imported", "model"]


class Prediction(Reply):
    id: str
    label: str | None
    """None only while a queue with open classes has no class."""
    confidence: float


class Predictions(Reply):
    predictions: list[Prediction]
    trained_on: int
