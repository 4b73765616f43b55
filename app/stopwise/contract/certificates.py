"""Guarantees: a certified data set, and the audit of a finished model."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from stopwise.contract.base import Reply, Request, Text
from stopwise.contract.figures import AuditedClass

Phase = Literal["training", "searching", "auditing", "labelling", "certified"]


class Certification(Reply):
    phase: Phase
    """The model trains, a random sample audits it, and then people label what it cannot be trusted with.

    A search is `searching` in place of `training`.
    """
    labels_to_go: int | None
    """Human labels still expected."""
    audits: int


class Superseded(Reply):
    at: datetime
    reason: str


class Guarantee(Reply):
    number: int
    """Counts from 1 in its queue."""
    name: str
    created_at: datetime
    superseded: Superseded | None
    """Set once it no longer describes the queue. It still describes what can be downloaded with it."""
    reference: str = "a person's answer to that row"
    """What it takes as the right label."""


class Certificate(Guarantee):
    """Every figure can be recomputed from the last `frozen` event before it and the answers."""

    statement: str
    max_error: float | None
    recall: float | None
    """One of the two is given, as in the goal."""
    found: int | None
    """With `recall`, the rows that people gave the class."""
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
    """The length of the ranking's top, where the frozen label stands unless a person gave one."""


class CertificateList(Reply):
    certificates: list[Certificate]


class AuditRequest(Request):
    labels: Annotated[int, Field(ge=1, le=10_000)]
    name: Text | None = None


class AuditedMachine(Reply):
    """A machine's answers, beside people's answers to an audit's rows."""

    name: str
    judged: int
    unanswered: int
    """The audit's judged rows for which it named no class. They are left out."""
    mistakes: int
    error: float | None
    low: float | None
    high: float | None
    """With `low`, the Clopper-Pearson interval. All three are given once the audit is finished."""
    confusion: dict[str, dict[str, int]]


class Audit(Guarantee):
    """A test of the model on random rows."""

    finished_at: datetime | None
    trained_on: int
    labels: int
    """The rows that people are asked about."""
    answered: int
    judged: int
    """The denominator: the answered rows and those drawn that had an answer already, less unnameable ones."""
    mistakes: int
    recalled: int
    """Of the mistakes, rows that the model gets right only because it trained on their answers."""
    imported: int
    """Of the judged rows, those with an imported label."""
    imported_mistakes: int
    """How many of those labels the answers contradict."""
    confidence: float
    error: float | None
    low: float | None
    high: float | None
    """With `low`, the Clopper-Pearson interval, whose low end leaves out the `recalled` mistakes.

    All three are given once every row has an answer.
    """
    confusion: dict[str, dict[str, int]]
    """The judged rows, by answer and then by prediction. Pairs that did not occur are left out."""
    per_class: list[AuditedClass] | None
    """Given with `error`."""
    machines: list[AuditedMachine] = []


class AuditList(Reply):
    audits: list[Audit]
