"""The state of a queue, as a fold of its log. One event costs constant time."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from stopwise.contract.spec import QueueSpec
from stopwise.queues.events import (
    Answered,
    AuditSnapshot,
    Changed,
    DrawRecord,
    Event,
    Grown,
    HeldOut,
    Imported,
    Leased,
    Measured,
    Merged,
    Paused,
    Skipped,
    Undone,
)


@dataclass(slots=True)
class Label:
    item: int
    name: str | None
    """None for an unnameable item."""
    annotator: str | None
    """None for an imported label."""
    withdrawn: bool = False


class QueueState:
    def __init__(self, spec: QueueSpec, events: Iterable[Event] = ()) -> None:
        self.spec = spec
        self.paused = False
        self.head = 0
        """Events folded so far."""

        self.labels: dict[int, Label] = {}
        self.trail: list[Label | Measured | Grown] = []
        """Labels and measurements in log order. A correction changes its label in place."""
        self.paid = 0
        self.class_counts: Counter[str | None] = Counter()
        self.last_edit: dict[int, Answered | Undone] = {}
        self.renamed: dict[str, str] = {}

        self.draws: dict[int, DrawRecord] = {}
        self.random_draws = 0
        self.leases: dict[int, Leased] = {}
        self.pending: dict[int, set[str]] = {}
        """Items that were handed out and still need an answer, with the annotators who skipped them."""

        self.growth: Grown | None = None
        self.draws_at_growth = 0
        self.frozen: AuditSnapshot | None = None
        self.freezes = 0
        self.audit: HeldOut | None = None
        """Stands until the model changes; its labels then train like any others."""

        self.changes = 0
        """Label changes so far: a model's lag is the number that it has not seen."""
        self.measurements = 0
        self.rewrites = 0
        """Grows whenever the trail changes other than at its end, so that readers start again."""
        self.edition = 0
        """Grows with each change of settings, which outdates every plan and assessment."""

        for event in events:
            self.apply(event)

    def revision(self, item: int) -> int:
        edit = self.last_edit.get(item)
        return edit.revision + 1 if edit else 0

    def is_untouched(self, item: int) -> bool:
        return item not in self.labels and item not in self.pending

    @property
    def held_out(self) -> Collection[int]:
        return self.audit.predictions if self.audit else ()

    def current_name(self, name: str) -> str:
        """The class that `name` has become through renaming and merging."""
        return self.renamed.get(name, name)

    @property
    def max_lag(self) -> int:
        return max(8, len(self.labels) // 10) if self.spec.max_lag is None else self.spec.max_lag

    def apply(self, event: Event) -> None:
        self.head += 1
        match event:
            case Leased():
                self._lease(event)
            case Answered():
                self._answer(event)
            case Measured():
                self.trail.append(event)
                self.measurements += 1
            case Skipped():
                self.leases.pop(event.item, None)
                self.pending[event.item].add(event.annotator)
            case Undone():
                self._withdraw(event.item)
                self.last_edit[event.item] = event
                self.pending[event.item] = set()
                self._count_change(event.item)
            case Imported():
                for item, name in event.labels.items():
                    self._add(Label(item, name, None))
            case Changed():
                self._change(event.settings)
            case Merged():
                self._merge(event.old, event.new)
            case Paused():
                self.paused = event.paused
            case AuditSnapshot():
                self.frozen = event
                self.freezes += 1
                self.edition += 1
            case Grown():
                self.trail.append(event)
                self.growth, self.frozen = event, None
                self.draws_at_growth = len(self.draws)
                self.edition += 1
                self._end_audit()
            case HeldOut():
                self.audit = event
                self.pending |= {item: set() for item in event.predictions}
                self.edition += 1

    def _lease(self, lease: Leased) -> None:
        self.leases[lease.item] = lease
        self.pending.setdefault(lease.item, set())
        if lease.stamp:
            self.draws[lease.item] = lease.stamp
            self.random_draws += lease.stamp.lane == "random"

    def _answer(self, answer: Answered) -> None:
        self.last_edit[answer.item] = answer
        label = self.labels.get(answer.item)
        if label is None or label.annotator is None:
            self._add(Label(answer.item, answer.label, answer.annotator))
            return
        label.annotator = answer.annotator
        if label.name != answer.label:
            self.class_counts[label.name] -= 1
            self.class_counts[answer.label] += 1
            label.name = answer.label
            self._count_change(answer.item)
            self.rewrites += 1

    def _add(self, label: Label) -> None:
        if label.item in self.labels:
            self._withdraw(label.item)
        self.labels[label.item] = label
        self.trail.append(label)
        self.leases.pop(label.item, None)
        self.pending.pop(label.item, None)
        self.class_counts[label.name] += 1
        self.paid += label.annotator is not None
        self._count_change(label.item)

    def _count_change(self, item: int) -> None:
        self.changes += 1
        if item not in self.held_out:
            self._end_audit()

    def _end_audit(self) -> None:
        if self.audit:
            self.audit = None
            self.rewrites += 1

    def _withdraw(self, item: int) -> None:
        label = self.labels.pop(item)
        label.withdrawn = True
        self.class_counts[label.name] -= 1
        self.paid -= label.annotator is not None
        self.rewrites += 1

    def _change(self, settings: dict[str, object]) -> None:
        self.spec = QueueSpec.model_validate(self.spec.model_dump() | settings)
        self.edition += 1
        if "classes" in settings:
            self._end_audit()

    def _merge(self, old: str, new: str) -> None:
        def rename(name: str) -> str:
            return new if name == old else name

        for label in self.labels.values():
            if label.name == old:
                label.name = new
        for item, stamp in self.draws.items():
            if stamp.prediction == old:
                self.draws[item] = replace(stamp, prediction=new)
        if self.frozen:
            self.frozen = replace(self.frozen, classes=list(map(rename, self.frozen.classes)))
        self.class_counts[new] += self.class_counts.pop(old, 0)
        self.renamed = {old: new} | {first: rename(last) for first, last in self.renamed.items()}
        # The surviving class keeps its own weights.
        gone = old if new in self.spec.classes else None
        weights = {
            rename(actual): {rename(guess): weight for guess, weight in row.items() if guess != gone}
            for actual, row in (self.spec.mistake_weights or {}).items()
            if actual != gone
        }
        classes = [rename(name) for name in self.spec.classes if name != gone]
        self._change({"classes": classes, "mistake_weights": weights or None})
