"""What each annotator has done, as a fold of the log."""

from collections import defaultdict
from dataclasses import dataclass, field

from stopwise.queues.events import Answered, Event, Leased, Merged, Skipped, Undone


@dataclass(slots=True)
class Work:
    """One item's answers since it was last undone."""

    annotator: str
    label: str | None
    """The first annotator's last word."""
    seconds: float | None
    reviewer: str | None = None
    verdict: str | None = None
    """The reviewer's label."""
    reviewed: bool = False
    """Whether anyone has looked again: another annotator, or the first to say the same once more."""


@dataclass(slots=True)
class Activity:
    last_seen: float = 0
    skips: int = 0
    undos: int = 0


@dataclass
class AnnotatorStats:
    head: int = 0
    work: dict[int, Work] = field(default_factory=dict)
    activity: defaultdict[str, Activity] = field(default_factory=lambda: defaultdict(Activity))
    predictions: dict[int, str] = field(default_factory=dict)
    _handed: dict[int, Leased] = field(default_factory=dict)

    def apply(self, event: Event) -> None:
        self.head += 1
        if isinstance(event, Answered | Skipped | Undone):
            self.activity[event.annotator].last_seen = event.at
        match event:
            case Leased():
                self._lease(event)
            case Answered():
                self._answer(event)
            case Skipped():
                self._handed.pop(event.item, None)
                self.activity[event.annotator].skips += 1
            case Undone():
                del self.work[event.item]
                self.activity[event.annotator].undos += 1
            case Merged():
                self._rename(event.old, event.new)

    def _lease(self, lease: Leased) -> None:
        held = self._handed.get(lease.item)
        # A renewal does not restart the clock.
        if not held or held.annotator != lease.annotator:
            self._handed[lease.item] = lease
        if lease.stamp and lease.stamp.trained_on and lease.stamp.prediction:
            self.predictions[lease.item] = lease.stamp.prediction

    def _answer(self, answer: Answered) -> None:
        work, held = self.work.get(answer.item), self._handed.pop(answer.item, None)
        if not work:
            seconds = answer.at - held.at if held and held.annotator == answer.annotator else None
            self.work[answer.item] = Work(answer.annotator, answer.label, seconds)
        elif answer.annotator != work.annotator:
            work.reviewer, work.verdict, work.reviewed = answer.annotator, answer.label, True
        elif not work.reviewer:
            work.reviewed, work.label = work.label == answer.label, answer.label

    def _rename(self, old: str, new: str) -> None:
        for work in self.work.values():
            work.label, work.verdict = (new if name == old else name for name in (work.label, work.verdict))
        self.predictions = {item: new if name == old else name for item, name in self.predictions.items()}
