"""The part of a queue's state that follows from people's answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from stopwise.contract.spec import QueueSettings
from stopwise.queues import events, versions
from stopwise.queues.answers import Answers, Label
from stopwise.queues.guarantees import AuditRecord
from stopwise.queues.known import KnownLabels
from stopwise.queues.leases import Leases
from stopwise.queues.people import People
from stopwise.queues.records import Activity, Edit, Replaced
from stopwise.queues.versions import Input, Versions
from stopwise.queues.votes import Answer, Panel, Price, Role

_Reading = tuple[str | None, int] | None
"""A label's name and place."""


class AnswerState:
    def __init__(self, spec: QueueSettings, known: KnownLabels) -> None:
        self.spec = spec
        self.known = known
        self.head = 0
        """Events folded so far."""
        self.versions = Versions()

        self.answers = Answers(Panel.of(spec))
        self.labels = self.answers.labels
        """Of the items that people have answered."""
        self.people = People(spec, self.answers.panel)
        self.short: dict[int, int] = {}
        """Items that some people have answered, with how many more must."""
        self.answered_copies: dict[int, set[int]] = {}
        """By first duplicate, the later ones that have been answered by themselves."""
        self.trail: list[Label | events.Imported | events.Measured | Edit] = []
        """What trainers and stop rules follow, in log order."""
        self.replaced: list[Replaced] = []
        self.last_edit: dict[int, events.Answered | events.Undone] = {}
        self.own_edit: dict[tuple[int, str], events.Answered | events.Undone] = {}
        """By item and annotator."""
        self.activity: defaultdict[str, Activity] = defaultdict(Activity)
        self.leases = Leases()
        self.audits: list[AuditRecord] = []
        self._touched: dict[int, int] = {}
        """When each item's answers last changed."""

    @property
    def audit(self) -> AuditRecord | None:
        """That of the present model."""
        return self.audits[-1] if self.audits and not self.audits[-1].end else None

    @property
    def held_out(self) -> Collection[int]:
        return audit.held_out if (audit := self.audit) else ()

    @property
    def takes_votes(self) -> bool:
        """Whether a second person's answer stands beside the first, as against correcting it."""
        return self.answers.panel.size > 1

    @property
    def needs_weighing(self) -> bool:
        people = self.people
        return people.have_voted and bool(self.versions.outdated(people.weighed.seen, versions.CONSENSUS))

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
        """Whether enough people have answered this very row, and could choose from today's classes."""
        return item in self.answers.references

    def references(self) -> list[int]:
        return list(self.answers.references)

    def needs_reference(self, item: int) -> bool:
        audit = self.audit
        return self.answers.panel.is_strict or (audit is not None and item in audit.sample.predictions)

    def wanted(self, item: int) -> int:
        """How many people are to answer an item that is asked about."""
        if item in self.short or not self.takes_votes:
            return self.short.get(item, 1)
        answers, for_reference = self.answers, self.needs_reference(item)
        return answers.panel.missing(answers.by_item.get(item, ()), for_reference=for_reference) or 1

    def has_voted(self, item: int, annotator: str) -> bool:
        """Whether another answer of theirs would add nothing to the item."""
        own = self.answers.of(item, annotator)
        if not own or not self.takes_votes:
            return False
        return self.answers.panel.is_fresh(own) or not self.needs_reference(item)

    def is_paid(self, item: int, annotator: str, *, settles: bool = False) -> bool:
        """Whether their answer to the item now would be bought, as against a correction."""
        is_first = all(answer.role == "imported" for answer in self.answers.by_item.get(item, ()))
        if not self.takes_votes:
            return is_first or item in self.leases.pending
        if self.leases.of(item, annotator):
            return True
        return is_first if settles else not self.has_voted(item, annotator)

    def _note(self, *inputs: Input) -> None:
        self.versions.note(self.head, *inputs)

    def _edit(self, *inputs: Input) -> None:
        self._note(*inputs)
        if not (self.trail and isinstance(last := self.trail[-1], Edit) and last == self._new_edit()):
            self.trail.append(self._new_edit())

    def _new_edit(self) -> Edit:
        return Edit(self.head, self.versions.last(*versions.MODEL))

    def _active(self, event: events.Answered | events.Skipped | events.Undone) -> Activity:
        activity = self.activity[event.annotator]
        activity.last_seen = event.at
        return activity

    def _hand_out(self, lease: events.Leased) -> None:
        self.leases.take(lease, beside_others=self.takes_votes)
        if self.wanted(lease.item) > 1 and not self.leases.pending[lease.item]:
            self.leases.owed.add(lease.item)

    def _give_back(self, event: events.Skipped | events.Released) -> None:
        item, leases = event.item, self.leases
        is_needed = item in self.short or item in leases.owed or self.needs_reference(item)
        if self.takes_votes and item in self.labels and not is_needed:
            leases.release(item, event.annotator)
            leases.drop(item)
            if isinstance(event, events.Skipped):
                self.people.passed[event.annotator].add(item)
        elif isinstance(event, events.Skipped):
            leases.skip(event)
        else:
            leases.release(item, event.annotator)

    def _answer(self, event: events.Answered) -> None:
        item, name, spec, leases = event.item, event.annotator, self.spec, self.leases
        price = None
        if self.is_paid(item, name, settles=event.settles):
            own = spec.annotator(name).price
            money = (spec.prices.label if own is None else own) if spec.prices else None
            price = Price(name, spec.answer_price(name), money)
        was_asked, seconds = item in leases.pending, leases.seconds_held(item, name, event.at)
        answer = Answer(
            name, event.label, event.at, self.head, self.head, self._role(event), event.confidence, price,
            was_asked, seconds,
        )  # fmt: skip
        before, had_reference = self._reading(item), self.has_reference(item)
        self._add(item, answer)
        self._count_in(item, event.at)
        if item in self.short:
            leases.release(item, name)
        else:
            leases.close(item)
        self.last_edit[item] = self.own_edit[item, name] = event
        self._active(event)
        if before is None:
            self._note(*self._inputs_of(item))
            if not was_asked:
                self._edit()
        elif not self._note_correction(item, before) and (not had_reference or self.people.have_voted):
            self._note(Input.LABELS)  # The same label, but now a reference, or surer.
        if name not in self.people.present:
            self.people.present.add(name)
            self._reprice()

    def _role(self, event: events.Answered) -> Role:
        answers = self.answers.by_item.get(event.item, ())
        if not self.takes_votes:
            return "correction" if any(each.annotator != event.annotator for each in answers) else "sole"
        own = self.answers.of(event.item, event.annotator)
        return "correction" if event.settles or (own and own.role == "correction") else "vote"

    def _import_answers(self, event: events.ImportedAnswers) -> None:
        name, readings = event.annotator, {item: self._reading(item) for item in event.labels}
        for item, label in event.labels.items():
            self._add(
                item,
                Answer(name, label, event.at, self.head, self.head, "imported", event.confidence.get(item)),
            )
        self.activity[name].last_seen = self.activity[name].last_seen or event.at
        if name in self.answers.panel.excluded:
            self._note(Input.HISTORY)
            return
        for item in event.labels:
            self._count_in(item, event.at)
            if item not in self.short and item not in self.held_out:
                self.leases.drop(item)
            self._note(Input.LABELS)
        self._note_changes(readings)
        self._edit(Input.HISTORY, Input.TRAINING)

    def _add(self, item: int, answer: Answer) -> None:
        had_label = item in self.labels
        self.answers.add(item, answer)
        self.people.have_voted |= answer.role in ("vote", "imported")
        if (first := int(self.known.rows.duplicates[item])) != item:
            self.answered_copies.setdefault(first, set()).add(item)
        if not had_label and item in self.labels:
            self.trail.append(self.labels[item])

    def _undo(self, event: events.Undone) -> None:
        item, before = event.item, self._reading(event.item)
        gone = [each for each in self.answers.by_item[item] if event.whose in (None, each.annotator)]
        had_reference = self.has_reference(item)
        for answer in gone:
            self.answers.withdraw(item, answer.annotator)
        self.last_edit[item] = self.own_edit[item, event.annotator] = event
        self._active(event).undos += 1
        self._count_in(item, event.at)
        is_lost = had_reference and not self.has_reference(item)
        if not self._note_correction(item, before) and (is_lost or self.people.have_voted):
            self._note(Input.LABELS)
        if self.has_reference(item) or (item in self.labels and self.takes_votes and not gone[-1].was_asked):
            return
        has_label = item in self.labels or self.known.get(item)
        if item in self.held_out or not has_label or (gone[-1].was_asked and (is_lost or self.takes_votes)):
            self.leases.open(item)
            self.leases.owed.add(item)

    def _count_in(self, item: int, at: float) -> None:
        """After its answers have changed: what the audit makes of the item, and who else must answer it."""
        self._touched[item] = self.head
        self.people.doubts.drop(item)
        if self.versions.last(Input.VOTES) < self.head:
            self._note(Input.VOTES)
        if audit := self.audit:
            if reference := self.answers.references.get(item):
                audit.answer(item, reference.label, at)
            else:
                audit.withdraw(item)
        self._recount([item])

    def _recount(self, items: Iterable[int]) -> None:
        panel, leases = self.answers.panel, self.leases
        for item in items if self.takes_votes or self.short else ():
            answers, for_reference = self.answers.by_item.get(item, ()), self.needs_reference(item)
            has_begun = any(map(panel.is_fresh, answers)) if for_reference else bool(answers)
            if has_begun and (missing := panel.missing(answers, for_reference=for_reference)):
                self.short[item] = missing
                leases.open(item)
                if not leases.pending[item]:
                    leases.owed.add(item)
            elif self.short.pop(item, None) and (has_begun or not for_reference or panel.is_strict):
                leases.owed.discard(item)
                leases.drop(item)

    def _weigh(self, event: events.Weighed) -> None:
        """What it says of an item that has been answered since is out of date."""
        people = self.people
        if event.seen < people.weighed.seen:
            return
        people.weighed = replace(event, verdicts={}, skills={})
        people.skills |= event.skills
        readings, is_reweighted = {}, False
        for item, verdict in event.verdicts.items():
            if item in self.labels and self._touched.get(item, 0) <= event.seen:
                readings[item] = self._reading(item)
                is_reweighted |= verdict.weight != self.labels[item].weight
                self.answers.take(item, verdict)
                people.doubts.put(item, verdict.doubt)
        if readings:
            self._note(Input.LABELS)
        if is_reweighted:
            self._note(Input.WEIGHTS, Input.TRAINING)
        self._note_changes(readings)
        if self.answers.panel.is_auto:
            self._reprice()

    def _reseat(self) -> None:
        """After the settings have changed: who counts, and how many must answer."""
        before, panel = self.answers.panel, Panel.of(self.spec, self.versions.last(Input.SPLIT))
        if panel.split != before.split:
            self.answers.split(panel.split)
            self._recount(list(self.short))
        if panel != self.answers.panel:
            readings = {item: self._reading(item) for item in self.labels}
            references = dict(self.answers.references)
            self.trail += self.answers.reseat(panel)
            self.people.have_voted |= self.takes_votes and bool(self.labels)
            for lease in self.leases.all():
                if lease.annotator in panel.excluded:
                    self._give_back(events.Released(lease.at, lease.item, lease.annotator))
            for item in readings.keys() - self.labels.keys():
                self.people.doubts.drop(item)
            self._recount([*self.labels, *self.short])
            self._note_changes(readings)
            has_answered = any(
                self.answers.by_annotator.get(name) for name in panel.excluded ^ before.excluded
            )
            if has_answered or references != self.answers.references or panel.size != before.size:
                self._edit(Input.PANEL, Input.HISTORY, Input.LABELS, Input.TRAINING)
        self._reprice()

    def _reprice(self) -> None:
        before = self.people.label_price
        self.people.reprice(self.spec, self.answers.panel)
        if self.people.label_price != before:
            self._edit(Input.HISTORY)

    def _reading(self, item: int) -> _Reading:
        label = self.labels.get(item)
        return (label.name, label.seq) if label else None

    def _inputs_of(self, item: int) -> versions.Inputs:
        return (Input.LABELS,) if item in self.held_out else (Input.LABELS, Input.TRAINING)

    def _note_changes(self, readings: dict[int, _Reading]) -> None:
        for item, before in readings.items():
            self._note_correction(item, before)

    def _note_correction(self, item: int, before: _Reading) -> bool:
        if before in (None, self._reading(item)):
            return False
        assert before
        self.replaced.append(Replaced(item, *before, self.head))
        self._edit(Input.HISTORY, *self._inputs_of(item))
        return True
