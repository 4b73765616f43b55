"""The state of a queue, as a fold of its log. An answer costs constant time."""

from collections import Counter
from collections.abc import Iterable, Set
from math import inf
from typing import Any, Self

from msgspec.structs import replace

from stopwise.contract.spec import QueueSettings
from stopwise.queues import events, versions
from stopwise.queues.answer_state import AnswerState
from stopwise.queues.classes import class_texts, settings_after_merge
from stopwise.queues.guarantees import AuditRecord, CertificateRecord, End
from stopwise.queues.known import KnownLabels, Rows
from stopwise.queues.machines import Machines, with_column
from stopwise.queues.records import Addition, Replaced
from stopwise.queues.versions import Input


class QueueState(AnswerState):
    def __init__(self, spec: QueueSettings, rows: Rows, size: int | None = None) -> None:
        """`size` is the number of rows that the queue began with, if some have been added since."""
        known = KnownLabels(rows, len(rows.duplicates) if size is None else size)
        super().__init__(with_column(spec, rows.suggestions), known)
        self.paused = False
        self.machines = Machines({})
        self.machines.grow(self.known.size, rows, str)
        self.last_measured: events.Measured | None = None
        self._renamed: dict[str, str] = {}
        self._imported = 0
        self.class_texts = class_texts(self.spec)
        """What the model is told of each class. A renaming leaves it, so that the model stays the same."""

        self.draws: dict[int, events.DrawRecord] = {}
        self.checks: dict[int, events.DrawRecord] = {}
        self.random_draws = 0
        self.first_size = self.known.size
        self.additions: list[Addition] = []
        self.draws_at_growth = 0

        self.certificates: list[CertificateRecord] = []
        self.last_snapshot: events.AuditSnapshot | None = None
        self.snapshots: list[int] = []
        """The sequence number of each."""

    def fold(self, log: Iterable[events.Event]) -> Self:
        for event in log:
            self.apply(event)
        return self

    @property
    def paid(self) -> int:
        return self.answers.paid

    @property
    def charged(self) -> int:
        """Against the budget, which counts a machine's answers as the labels that they cost."""
        return self.paid + self.machines.charged(self.spec) if self.machines else self.paid

    @property
    def budget_left(self) -> float:
        return inf if self.spec.budget is None else self.spec.budget - self.charged

    @property
    def owed(self) -> Set[int]:
        """Items that are asked about even if no label pays: an audit's, and those that lack an answer."""
        audit, owed = self.audit, self.leases.owed
        return audit.unanswered | owed if audit and owed else audit.unanswered if audit else owed

    def promised(self, now: float) -> int:
        """The answers that are out or owed."""
        return sum(map(self.wanted, self.leases.live(now).keys() | self.owed))

    def can_pay(self, now: float, item: int | None = None, annotator: str = "") -> bool:
        """For their answer to that item, or to a new one. Held items come first, then those that are owed."""
        if self.spec.budget is None:
            return True
        live = self.leases.all(now)
        holders = {lease.annotator for lease in live if lease.item == item}
        if annotator in holders or (holders and not self.takes_votes):
            return self.budget_left > 0
        return self.budget_left > (len(live) if item in self.owed else self.promised(now))

    @property
    def max_lag(self) -> int:
        if self.spec.max_lag is None:
            return max(8, (len(self.labels) + self._imported) // 10)
        return self.spec.max_lag

    @property
    def certificate(self) -> CertificateRecord | None:
        return self.certificates[-1] if self.certificates and not self.certificates[-1].end else None

    @property
    def snapshot(self) -> events.AuditSnapshot | None:
        """The last one, while it can still lead to a certificate."""
        is_current = self.snapshots and not self.versions.outdated(self.snapshots[-1], versions.SNAPSHOT)
        return self.last_snapshot if is_current else None

    def was_handed_out(self, item: int) -> bool:
        return any(item in part for part in (self.leases.pending, self.labels, self.draws, self.checks))

    def class_counts(self) -> Counter[str | None]:
        return self.answers.counts + self.known.counts(self.labels)

    def current_name(self, name: str) -> str:
        """The class that `name` has become through renaming and merging, unless it is a class again."""
        return self._renamed[name] if name in self._renamed and name not in self.spec.classes else name

    def apply(self, event: events.Event) -> None:
        self.head += 1
        match event:
            case events.Leased():
                self._lease(event)
            case events.Answered():
                self._answer(event)
            case events.Measured():
                self.last_measured = replace(event, seen=self.head - 1) if event.seen is None else event
                self.trail.append(self.last_measured)
                self._note(Input.MEASUREMENTS)
            case events.Skipped():
                self._give_back(event)
                self._active(event).skips += 1
            case events.Released():
                self._give_back(event)
            case events.Undone():
                self._undo(event)
            case events.Imported():
                self._import(event)
            case events.ImportedAnswers():
                self._import_answers(event)
            case events.Weighed():
                self._weigh(event)
            case events.Changed():
                self._change(event.settings)
            case events.Merged():
                self._merge(event.old, event.new)
            case events.Paused():
                self.paused = event.paused
            case events.Grown():
                self._grow(event)
            case events.AuditSnapshot():
                self.last_snapshot = event
                self.snapshots.append(self.head)
                self._note(Input.SAMPLE)
            case events.Certified():
                self._certify(event)
            case events.HeldOut():
                self._start_audit(event)
            case events.Cancelled():
                self._end_audit(End(event.at, "It was cancelled."))
            case events.Superseded():
                self._end_audit(End(event.at, event.reason))
                self._end_certificate(End(event.at, event.reason))
            case _ if isinstance(event, events.MachineEvent):
                self._machine(event)
        if (audit := self.audit) and (cause := self.versions.outdated(audit.seq, versions.AUDIT)):
            self._end_audit(End(event.at, cause.value))
        if (last := self.certificate) and (cause := self.versions.outdated(last.seq, versions.CERTIFICATE)):
            self._end_certificate(End(event.at, cause.value))

    def _lease(self, lease: events.Leased) -> None:
        self._hand_out(lease)
        if draw := lease.stamp:
            (self.checks if draw.lane == "check" else self.draws)[lease.item] = draw
            self.random_draws += draw.lane == "random"

    def _import(self, event: events.Imported) -> None:
        for item in event.labels:
            if earlier := self.known.get(item):
                self.replaced.append(Replaced(item, earlier, 0, self.head))
            if item not in self.held_out and item not in self.short:
                self.leases.close(item)
            self._note(Input.LABELS)
        self.known.update(event.labels)
        self._imported += len(event.labels)
        self.trail.append(event)
        self._edit(Input.HISTORY, Input.TRAINING)

    def _machine(self, event: events.MachineEvent) -> None:
        self.machines.apply(event, self.spec)
        if isinstance(event, events.MachineLeased | events.MachineReleased):
            return
        self._note(Input.MACHINES)
        # The audited model stays as it is. Only an import ends its audit, and only a finished one.
        if isinstance(event, events.MachineImported):
            is_due = not (self.audit and self.audit.unanswered)
        else:
            is_due = not self.audit and self.machines.has_round(event.annotator)
        if is_due and not self.spec.annotator(event.annotator).excluded:
            self._teach()
        elif is_due:
            self.machines.by_name[event.annotator].end_round()

    def _teach(self) -> None:
        self.machines.end_round()
        self._edit(Input.TEACHING, Input.TRAINING)

    def _grow(self, event: events.Grown) -> None:
        if labels := self.class_counts().total():
            self.additions.append(Addition(1 - event.before / event.items, labels))
        self.known.grow(event.items, self.current_name)
        self.machines.grow(event.items, self.known.rows, self.current_name)
        self.draws_at_growth = len(self.draws)
        self._edit(Input.POOL)

    def _change(self, settings: dict[str, Any]) -> None:
        before, self.spec = self.spec, self.spec.changed(settings)
        if settings.keys() != {"instructions"}:  # No model or estimate reads them.
            self._note(Input.SETTINGS)
        if self.machines.heeded(self.spec).keys() != self.machines.heeded(before).keys():
            self._teach()
        if self.spec.goal != before.goal:
            self._note(Input.GOAL)
        if (self.spec.mistake_weights or {}) != (before.mistake_weights or {}):
            self._edit(Input.COSTS)
        if self.spec.class_descriptions != before.class_descriptions and not self.audit:
            self.class_texts = class_texts(self.spec)
            self._edit(Input.TRAINING)
        if self.spec.classes != before.classes:
            self.class_texts = class_texts(self.spec)
            self._edit(Input.CLASSES, Input.SPLIT)
        elif self.spec.label_price != before.label_price:
            self._edit()
        if settings.keys() & {"annotators", "answers_per_item"}:
            self._note(Input.VOTES)
        self._reseat()

    def _merge(self, old: str, new: str) -> None:
        def rename(name: str) -> str:
            return new if name == old else name

        is_merge = new in self.spec.classes
        self.spec = self.spec.changed(settings_after_merge(self.spec, old, new))
        self._renamed = {first: rename(last) for first, last in self._renamed.items()} | {old: new}
        self.answers.rename(old, new)
        self.known.rename(old, new)
        self.machines.rename(old, new)
        self.replaced = [past._replace(name=new) if past.name == old else past for past in self.replaced]
        for draws in (self.draws, self.checks):
            draws |= {
                item: replace(draw, prediction=new) for item, draw in draws.items() if draw.prediction == old
            }
        if snapshot := self.last_snapshot:
            self.last_snapshot = replace(snapshot, classes=list(map(rename, snapshot.classes)))
        self._note(Input.NAMES)
        if is_merge:
            self.class_texts = class_texts(self.spec)
            self._recount(list(self.short))
            self._edit(Input.CLASSES, Input.LABELS, Input.TRAINING)
        elif self.audit:
            self.audit.rename(old, new)
        elif self.certificate:
            self.certificate.log_length, self.certificate.goal = self.head, self.spec.goal

    def _certify(self, figures: events.Certified) -> None:
        number, model = len(self.certificates) + 1, self.last_snapshot.model if self.last_snapshot else None
        reference = self.answers.panel.statement
        self.certificates.append(
            CertificateRecord(
                number, self.head, self.head, figures, len(self.snapshots), model, reference, self.spec.goal
            )
        )
        self._note(Input.SAMPLE)

    def _end_certificate(self, end: End) -> None:
        if self.certificate:
            self.certificate.end = end
            self._note(Input.SAMPLE)

    def _start_audit(self, sample: events.HeldOut) -> None:
        self._end_audit(End(sample.at, "Another audit began."))
        held_out = {*sample.predictions, *self.leases.pending}
        rows = (*sample.predictions, *sample.answered)
        record = AuditRecord(
            number=len(self.audits) + 1,
            seq=self.head,
            sample=sample,
            held_out=held_out,
            answers={item: self.answers.references[item].label for item in sample.answered},
            trained={item: self.labels[item].name for item in held_out if item in self.labels},
            known={item: name for item in rows if (name := self.known.get(item))},
            budget_before=self.spec.budget,
            reference=self.answers.panel.statement,
        )
        self.audits.append(record)
        for item in sample.predictions:
            self.leases.open(item)
        self._recount(sample.predictions)
        if sample.budget:
            self.spec = self.spec.changed({"budget": sample.budget})
        self._note(Input.SAMPLE)

    def _end_audit(self, end: End) -> None:
        """Its answers then train like any others, and what it added to the budget and did not use goes."""
        if not (audit := self.audit):
            return
        audit.end = end
        self.machines.end_round()
        for item in audit.unanswered:
            self.leases.owed.discard(item)
            self.leases.drop(item)
        self._recount(audit.unanswered)
        if audit.budget_before is not None and self.spec.budget == audit.sample.budget:
            needed = self.charged + len(self.leases.all(end.at))
            self.spec = self.spec.changed({"budget": max(audit.budget_before, needed)})
        self._edit(Input.SAMPLE, Input.TRAINING, Input.VOTES)
