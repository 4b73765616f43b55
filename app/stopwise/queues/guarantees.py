"""A queue's audits and certificates. They were paid for, so each is kept when it no longer stands."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from stopwise.contract.goals import AnyGoal
from stopwise.queues.events import Certified, HeldOut


class End(NamedTuple):
    at: float
    reason: str


@dataclass
class AuditRecord:
    number: int
    seq: int
    sample: HeldOut
    held_out: set[int]
    """Items whose answers do not train while it stands: its own, and any that were out already."""
    answers: dict[int, str | None]
    """Of the sample's rows. They stay as they are once the audit has ended."""
    trained: dict[int, str | None]
    """The earlier answers of those that it asks about again, which the model goes on training on."""
    known: dict[int, str]
    """The sample's imported labels."""
    budget_before: int | None
    reference: str
    """What it takes as right, in words."""
    finished_at: float | None = None
    end: End | None = None
    unanswered: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.unanswered = set(self.sample.predictions)

    @property
    def answered(self) -> int:
        """Of the rows that it asks about."""
        return len(self.sample.predictions) - len(self.unanswered)

    def answer(self, item: int, name: str | None, at: float) -> None:
        if item in self.sample.predictions:
            self.answers[item] = name
            self.unanswered.discard(item)
            self.finished_at = None if self.unanswered else at

    def withdraw(self, item: int) -> None:
        if item in self.sample.predictions:
            self.answers.pop(item, None)
            self.unanswered.add(item)
            self.finished_at = None

    def rename(self, old: str, new: str) -> None:
        def renamed(labels: dict[int, Any]) -> dict[int, Any]:
            return {item: new if name == old else name for item, name in labels.items()}

        parts = {
            part: renamed(getattr(self.sample, part))
            for part in ("predictions", "answered", "recalled", "imported")
        }
        counts = {new if name == old else name: rows for name, rows in self.sample.class_rows.items()}
        self.sample = replace(self.sample, class_rows=counts, **parts)
        self.answers, self.trained, self.known = (
            renamed(self.answers),
            renamed(self.trained),
            renamed(self.known),
        )


@dataclass
class CertificateRecord:
    number: int
    seq: int
    log_length: int
    """Up to its own event, or to the last renaming while it stood."""
    figures: Certified
    audits: int
    model: str | None
    reference: str
    goal: AnyGoal
    end: End | None = None
