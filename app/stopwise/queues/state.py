"""The state of a queue, as a fold of its log. An answer costs constant time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Set
from math import inf
from typing import Any, Self

from msgspec.structs import replace

from stopwise.contract.spec import QueueSettings
from stopwise.queues import events, versions
from stopwise.queues.answers import Aggregator, Answer, Answers, Label, Price
from stopwise.queues.classes import settings_after_merge
from stopwise.queues.guarantees import AuditRecord, CertificateRecord, End
from stopwise.queues.known import KnownLabels, Rows
from stopwise.queues.leases import Leases
from stopwise.queues.machines import Machines, with_column
from stopwise.queues.records import Activity, Addition, Edit, Replaced
from stopwise.queues.versions import Input, Versions


class QueueState:
    def __init__(
        self, spec: QueueSettings, rows: Rows, aggregator: Aggregator, size: int | None = None
    ) -> None:
        """`size` is the number of rows that the queue began with, if some have been added since."""
        self.spec = with_column(spec, rows.suggestions)
        self.paused = False
        self.head = 0
        """Events folded so far."""
        self.versions = Versions()

        self.answers = Answers(aggregator)
        self.labels = self.answers.labels
        """Of the items that people have answered."""
        self.answered_copies: dict[int, set[int]] = {}
        """By first duplicate, the later ones that have been answered by themselves."""
        self.known = KnownLabels(rows, len(rows.duplicates) if size is None else size)
        self.machines = Machines({})
        self.machines.grow(self.known.size, rows, str)
        self.trail: list[Label | events.Imported | events.Measured | Edit] = []
        """What trainers and stop rules follow, in log order."""
        self.replaced: list[Replaced] = []
        self.last_edit: dict[int, events.Answered | events.Undone] = {}
        self.activity: defaultdict[str, Activity] = defaultdict(Activity)
        self.last_measured: events.Measured | None = None
        self._renamed: dict[str, str] = {}
        self._imported = 0

        self.leases = Leases()
        self.draws: dict[int, events.DrawRecord] = {}
        self.checks: dict[int, events.DrawRecord] = {}
        self.random_draws = 0
        self.first_size = self.known.size
        self.additions: list[Addition] = []
        self.draws_at_growth = 0

        self.audits: list[AuditRecord] = []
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
        """Items that are asked about even if no label pays: an audit's, and those whose answer was undone."""
        audit, undone = self.audit, self.leases.undone
        return audit.unanswered | undone if audit and undone else audit.unanswered if audit else undone

    def can_pay(self, now: float, item: int | None = None) -> bool:
        """For an answer to that item, or to a new one. Held items come first, then those that are owed."""
        if self.spec.budget is None:
            return True
        live, owed = self.leases.live(now).keys(), self.owed
        return self.budget_left > (0 if item in live else len(live) if item in owed else len(live | owed))

    @property
    def max_lag(self) -> int:
        if self.spec.max_lag is None:
            return max(8, (len(self.labels) + self._imported) // 10)
        return self.spec.max_lag

    @property
    def audit(self) -> AuditRecord | None:
        """That of the present model."""
        return self.audits[-1] if self.audits and not self.audits[-1].end else None

    @property
    def held_out(self) -> Collection[int]:
        return audit.held_out if (audit := self.audit) else ()

    @property
    def certificate(self) -> CertificateRecord | None:
        return self.certificates[-1] if self.certificates and not self.certificates[-1].end else None

    @property
    def snapshot(self) -> events.AuditSnapshot | None:
        """The last one, while it can still lead to a certificate."""
        is_current = self.snapshots and not self.versions.outdated(self.snapshots[-1], versions.SNAPSHOT)
        return self.last_snapshot if is_current else None

    def item_of(self, row: int) -> int:
        """The first of the row's duplicates, until a guarantee has asked about them one by one."""
        first = int(self.known.rows.duplicates[row])
        is_apart = row in self.last_edit or row in self.leases.pending or first in self.answered_copies
        return row if is_apart else first

    def answered_for(self, row: int) -> int | None:
        """The item whose label the row has: itself, or else a duplicate with their commonest label."""
        if row in self.labels:
            return row
        first = int(self.known.rows.duplicates[row])
        return self.commonest([first, *self.answered_copies.get(first, ())])

    def commonest(self, items: list[int]) -> int | None:
        """The first of these that has the commonest of their labels; None if none has an answer."""
        answered = sorted(item for item in items if item in self.labels)
        votes = Counter(self.labels[item].name for item in answered)
        return max(answered, key=lambda item: votes[self.labels[item].name], default=None)

    def revision(self, item: int) -> int:
        edit = self.last_edit.get(item)
        return edit.revision + 1 if edit else 0

    def name_of(self, item: int) -> str | None:
        """Its label, from people or else from a file."""
        return self.labels[item].name if item in self.labels else self.known.get(item)

    def has_reference(self, item: int) -> bool:
        """Whether a person has answered this very row, and could choose from today's classes."""
        answers = self.answers.by_item.get(item)
        return answers is not None and answers[-1].seq > self.versions.last(Input.SPLIT)

    def references(self) -> list[int]:
        split = self.versions.last(Input.SPLIT)
        return [item for item, answers in self.answers.by_item.items() if answers[-1].seq > split]

    def was_handed_out(self, item: int) -> bool:
        return any(item in part for part in (self.leases.pending, self.labels, self.draws, self.checks))

    def is_paid(self, item: int) -> bool:
        """Whether an answer to the item now would be bought, as against a correction."""
        return item not in self.labels or item in self.leases.pending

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
                self.leases.skip(event)
                self._active(event).skips += 1
            case events.Released():
                self.leases.release(event.item)
            case events.Undone():
                self._undo(event)
            case events.Imported():
                self._import(event)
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

    def _note(self, *inputs: Input) -> None:
        self.versions.note(self.head, *inputs)

    def _edit(self, *inputs: Input) -> None:
        self._note(*inputs)
        self.trail.append(Edit(self.head, self.versions.last(*versions.MODEL)))

    def _active(self, event: events.Answered | events.Skipped | events.Undone) -> Activity:
        activity = self.activity[event.annotator]
        activity.last_seen = event.at
        return activity

    def _lease(self, lease: events.Leased) -> None:
        self.leases.take(lease)
        if draw := lease.stamp:
            (self.checks if draw.lane == "check" else self.draws)[lease.item] = draw
            self.random_draws += draw.lane == "random"

    def _answer(self, event: events.Answered) -> None:
        item, spec, before = event.item, self.spec, self._reading(event.item)
        price = (
            Price(spec.label_price, spec.prices.label if spec.prices else None)
            if self.is_paid(item)
            else None
        )
        was_asked, seconds = (
            item in self.leases.pending,
            self.leases.seconds_held(item, event.annotator, event.at),
        )
        answer = Answer(
            event.annotator, event.label, event.at, self.head, self.head, price, was_asked, seconds, False
        )
        had_reference = self.has_reference(item)
        self.answers.add(item, answer)
        if (first := int(self.known.rows.duplicates[item])) != item:
            self.answered_copies.setdefault(first, set()).add(item)
        self.leases.close(item)
        self.last_edit[item] = event
        self._active(event)
        if audit := self.audit:
            audit.answer(item, self.labels[item].name, event.at)
        if before is None:
            self.trail.append(self.labels[item])
            self._note(*self._inputs_of(item))
            if not was_asked:
                self._edit()
        elif not self._note_correction(item, before) and not had_reference:
            self._note(Input.LABELS)  # The same label, but now a reference.

    def _undo(self, event: events.Undone) -> None:
        item, before = event.item, self._reading(event.item)
        gone = [each for each in self.answers.by_item[item] if event.whose in (None, each.annotator)]
        had_reference = self.has_reference(item)
        for answer in gone:
            self.answers.withdraw(item, answer.annotator)
        self.last_edit[item] = event
        self._active(event).undos += 1
        assert before
        is_changed = self._note_correction(item, before)
        if self.has_reference(item):
            if self.audit:
                self.audit.answer(item, self.labels[item].name, event.at)
            return
        if self.audit:
            self.audit.withdraw(item)
        if had_reference and not is_changed:
            self._note(Input.LABELS)
        has_label = item in self.labels or self.known.get(item)
        if item in self.held_out or not has_label or (had_reference and gone[-1].was_asked):
            self.leases.open(item)
            self.leases.undone.add(item)

    def _reading(self, item: int) -> tuple[str | None, float, int] | None:
        label = self.labels.get(item)
        return (label.name, label.weight, label.seq) if label else None

    def _inputs_of(self, item: int) -> versions.Inputs:
        return (Input.LABELS,) if item in self.held_out else (Input.LABELS, Input.TRAINING)

    def _note_correction(self, item: int, before: tuple[str | None, float, int]) -> bool:
        if before == self._reading(item):
            return False
        self.replaced.append(Replaced(item, before[0], before[2], self.head))
        self._edit(Input.HISTORY, *self._inputs_of(item))
        return True

    def _import(self, event: events.Imported) -> None:
        for item in event.labels:
            if earlier := self.known.get(item):
                self.replaced.append(Replaced(item, earlier, 0, self.head))
            if item not in self.held_out:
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
        if self.spec.classes != before.classes:
            self._edit(Input.CLASSES, Input.SPLIT)
        elif self.spec.label_price != before.label_price:
            self._edit()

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
            self._edit(Input.CLASSES, Input.LABELS, Input.TRAINING)
        elif self.audit:
            self.audit.rename(old, new)
        elif self.certificate:
            self.certificate.log_length = self.head

    def _certify(self, figures: events.Certified) -> None:
        number, model = len(self.certificates) + 1, self.last_snapshot.model if self.last_snapshot else None
        self.certificates.append(
            CertificateRecord(number, self.head, self.head, figures, len(self.snapshots), model)
        )
        self._note(Input.SAMPLE)

    def _end_certificate(self, end: End) -> None:
        if self.certificate:
            self.certificate.end = end
            self._note(Input.SAMPLE)

    def _start_audit(self, sample: events.HeldOut) -> None:
        self._end_audit(End(sample.at, "Another audit began."))
        held_out = {*sample.predictions, *(self.leases.pending.keys() - self.labels.keys())}
        rows = (*sample.predictions, *sample.answered)
        record = AuditRecord(
            number=len(self.audits) + 1,
            seq=self.head,
            sample=sample,
            held_out=held_out,
            answers={item: self.labels[item].name for item in sample.answered},
            trained={item: self.labels[item].name for item in sample.predictions if item in self.labels},
            known={item: name for item in rows if (name := self.known.get(item))},
            budget_before=self.spec.budget,
        )
        self.audits.append(record)
        for item in sample.predictions:
            self.leases.open(item)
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
            self.leases.drop(item)
        if audit.budget_before is not None and self.spec.budget == audit.sample.budget:
            needed = self.charged + len(self.leases.live(end.at))
            self.spec = self.spec.changed({"budget": max(audit.budget_before, needed)})
        self._edit(Input.SAMPLE, Input.TRAINING)
