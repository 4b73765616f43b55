"""Guarantees: a certified data set, and the audit of a finished model."""

from typing import Annotated, Literal

from pydantic import Field

from stopwise.contract.base import Reply, Request

Phase = Literal["training", "auditing", "labelling", "certified"]


class Certification(Reply):
    phase: Phase
    """The model trains, a random sample audits it, and then people label what it cannot be trusted with."""
    labels_to_go: int | None
    """Human labels still expected."""
    audits: int


class Certificate(Reply):
    """Every figure can be recomputed from the log's last `frozen` event and the answers."""

    statement: str
    max_error: float
    confidence: float
    items: int
    model_labelled: int
    log_length: int
    """The certificate holds for the log up to this sequence number."""
    audits: int
    risk: float
    """The last audit's share of 1 - confidence."""
    allowed: int
    ranked: int
    sampled: int
    tolerated: int
    """With `sampled`, the stage of the audit that the guarantee rests on; both 0 if it needs none."""
    kept: int
    """The length of the ranking's top, where the model's label stands unless a person gave one."""


class AuditRequest(Request):
    labels: Annotated[int, Field(ge=1, le=10_000)]


class Audit(Reply):
    """A test of the model on random items that it has not seen."""

    trained_on: int
    labels: int
    answered: int
    mistakes: int
    confidence: float
    error: float | None
    low: float | None
    high: float | None
    """With `low`, the exact (Clopper-Pearson) interval. Given once every item has an answer."""
