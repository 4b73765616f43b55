"""What people said, what that cost, and the labels that it adds up to."""

import dataclasses
from collections import Counter, defaultdict

from msgspec.structs import replace

from stopwise.contract.spec import Prices
from stopwise.queues.bills import cost_of, money_of
from stopwise.queues.events import Verdict
from stopwise.queues.votes import Answer, Panel, Price, commonest


@dataclasses.dataclass(slots=True)
class Label:
    """What an item's answers add up to. A correction changes it in place."""

    item: int
    name: str | None
    weight: float = 1.0
    """How much a learner is to trust it, up to 1."""
    seq: int = 0
    """When the item got its first answer."""
    is_imported: bool = False
    """Whether that answer was."""
    confidence: float = 1.0
    withdrawn: bool = False


class Answers:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.by_item: dict[int, tuple[Answer, ...]] = {}
        """Those that count: at most one for each annotator, oldest first."""
        self.by_annotator: dict[str, dict[int, Answer]] = {}
        """Excluded annotators' too."""
        self.labels: dict[int, Label] = {}
        self.references: dict[int, Answer] = {}
        """For each item that has a reference label, an answer that gives it."""
        self.counts: Counter[str | None] = Counter()
        """Labels by class."""
        self.paid = 0
        self._prices: Counter[Price] = Counter()
        self._set_aside: dict[int, Label] = {}
        """Labels that rested on excluded annotators alone. They come back in their old places."""

    def of(self, item: int, annotator: str) -> Answer | None:
        return answers.get(item) if (answers := self.by_annotator.get(annotator)) else None

    def settled_by(self, item: int) -> Answer | None:
        """The answer that is the item's label whatever the consensus says."""
        return (self.panel.is_strict and self.references.get(item)) or self.panel.ruling(self.by_item[item])

    def add(self, item: int, answer: Answer) -> None:
        """In place of its annotator's earlier answer, whose price it takes over if it has none."""
        self._count(answer.price, 1)
        earlier = self.of(item, answer.annotator)
        if earlier and earlier.role != "imported":
            answer = replace(
                answer,
                first_seq=earlier.first_seq,
                price=answer.price or earlier.price,
                was_asked=answer.was_asked or earlier.was_asked,
                seconds=earlier.seconds,
                is_confirmed=earlier.label == answer.label,
            )
        self.by_annotator.setdefault(answer.annotator, {})[item] = answer
        if answer.annotator not in self.panel.excluded:
            self._set_aside.pop(item, None)
            self._set(item, [*(each for each in self.by_item.get(item, ()) if each is not earlier), answer])

    def withdraw(self, item: int, annotator: str) -> None:
        """Its price is given back, unless a free correction stands in its place."""
        gone = self.by_annotator[annotator].pop(item)
        rest = [answer for answer in self.by_item[item] if answer is not gone]
        heir = next((at for at, answer in enumerate(rest) if answer.role != "imported"), None)
        if heir is not None and not any(answer.price for answer in rest):
            rest[heir] = self.by_annotator[rest[heir].annotator][item] = replace(rest[heir], price=gone.price)
        else:
            self._count(gone.price, -1)
        self._set(item, rest)

    def rename(self, old: str, new: str) -> None:
        for answers in self.by_annotator.values():
            answers |= {item: replace(each, label=new) for item, each in answers.items() if each.label == old}
        self.counts[new] += self.counts.pop(old, 0)
        for item, label in self.labels.items():
            given = self.by_item[item]
            label.name = new if label.name == old else label.name
            if any(answer.label == old for answer in given):
                renamed = [self.by_annotator[answer.annotator][item] for answer in given]
                self._set(item, renamed, is_changed=False)

    def split(self, seq: int) -> None:
        """A class was added, which no answer so far could choose."""
        self.panel = dataclasses.replace(self.panel, split=seq)
        self.references.clear()

    def reseat(self, panel: Panel) -> list[Label]:
        """Decide every label by other rules, and give those that are new. What was paid stays paid."""
        earlier = self.labels.keys() | self._set_aside.keys()
        self.panel, found = panel, defaultdict[int, list[Answer]](list)
        for name in self.by_annotator.keys() - panel.excluded:
            for item, answer in self.by_annotator[name].items():
                found[item].append(answer)
        for item in self.labels.keys() - found.keys():
            self._set_aside[item] = self.labels[item]
            self._set(item, [])
        for item in sorted(found):
            answers = sorted(found[item], key=lambda each: each.seq)
            self._set(item, answers, is_changed=tuple(answers) != self.by_item.get(item))
        ordered = sorted(self.labels.items(), key=lambda pair: pair[1].seq)
        self.labels.clear()
        self.labels.update(ordered)
        return [label for item, label in ordered if item not in earlier]

    def take(self, item: int, verdict: Verdict) -> None:
        label, settled = self.labels[item], self.settled_by(item)
        self._name(label, settled.label if settled else verdict.label)
        label.confidence, label.weight = verdict.confidence, verdict.weight

    def cost(self) -> float:
        """In units of error rate."""
        return cost_of(self._prices.items())

    def money(self, prices: Prices) -> float:
        return money_of(self._prices.items(), prices)

    def spend(self, prices: Prices | None) -> dict[str, tuple[int, float, float | None]]:
        """By annotator: `paid`, `cost` and `money`."""
        bills = defaultdict[str, list[tuple[Price, int]]](list)
        for price, count in self._prices.items():
            bills[price.annotator].append((price, count))
        return {
            name: (sum(count for _, count in bill), cost_of(bill), money_of(bill, prices) if prices else None)
            for name, bill in bills.items()
        }

    def _count(self, price: Price | None, step: int) -> None:
        if price:
            self._prices[price] += step
            self.paid += step

    def _set(self, item: int, answers: list[Answer], *, is_changed: bool = True) -> None:
        if reference := self.panel.reference(answers):
            self.references[item] = reference
        else:
            self.references.pop(item, None)
        if not answers:
            del self.by_item[item]
            gone = self.labels.pop(item)
            gone.withdrawn = True
            self.counts[gone.name] -= 1
            return
        self.by_item[item] = tuple(answers)
        if not (label := self.labels.get(item)):
            first = answers[0]
            label = self._set_aside.pop(item, None) or Label(
                item, None, 1, first.seq, first.role == "imported"
            )
            self.labels[item], label.name, label.withdrawn = label, first.label, False
            self.counts[label.name] += 1
        if settled := self.settled_by(item):
            self._name(label, settled.label)
        elif is_changed and label.name not in (leading := [answer.label for answer in commonest(answers)]):
            self._name(label, leading[0])  # Until a worker has weighed the answers.

    def _name(self, label: Label, name: str | None) -> None:
        self.counts[label.name] -= 1
        self.counts[name] += 1
        label.name = name
