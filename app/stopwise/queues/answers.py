"""What people said, what that cost, and the labels that it adds up to."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stopwise.contract.spec import Prices


class Price(NamedTuple):
    gamma: float
    money: float | None


class Answer(Struct, frozen=True, gc=False):
    """An annotator's last word on an item."""

    annotator: str
    label: str | None
    """None for an unnameable item."""
    at: float
    seq: int
    first_seq: int
    """When this annotator first answered the item."""
    price: Price | None
    """What it cost then. Correcting someone else is free."""
    was_asked: bool
    seconds: float | None
    """From being handed the item to answering it."""
    is_confirmed: bool
    """Whether its annotator has looked again and said the same."""


class Consensus(NamedTuple):
    name: str | None
    weight: float = 1.0
    """How much a learner is to trust it, up to 1."""


Aggregator = Callable[[Sequence[Answer]], Consensus]
"""Is given an item's answers, at least one, oldest first."""


@dataclass(slots=True)
class Label:
    """What an item's answers add up to. A correction changes it in place."""

    item: int
    name: str | None
    weight: float = 1.0
    seq: int = 0
    """When the item got its first answer."""
    withdrawn: bool = False


class Answers:
    def __init__(self, aggregator: Aggregator) -> None:
        self.by_item: dict[int, tuple[Answer, ...]] = {}
        """At most one for each annotator, oldest first."""
        self.labels: dict[int, Label] = {}
        self.counts: Counter[str | None] = Counter()
        """Labels by class."""
        self.paid = 0
        self._prices: Counter[Price] = Counter()
        self._aggregator = aggregator

    def of(self, item: int, annotator: str) -> Answer | None:
        return next((answer for answer in self.by_item.get(item, ()) if answer.annotator == annotator), None)

    def add(self, item: int, answer: Answer) -> None:
        """In place of its annotator's earlier answer, whose price it takes over if it has none."""
        self._count(answer.price, 1)
        if earlier := self.of(item, answer.annotator):
            answer = replace(
                answer,
                first_seq=earlier.first_seq,
                price=answer.price or earlier.price,
                was_asked=answer.was_asked or earlier.was_asked,
                seconds=earlier.seconds,
                is_confirmed=earlier.label == answer.label,
            )
        self._set(item, [*(other for other in self.by_item.get(item, ()) if other is not earlier), answer])

    def withdraw(self, item: int, annotator: str) -> None:
        """Its price is given back, unless a free correction stands in its place."""
        gone = self.of(item, annotator)
        assert gone
        rest = [answer for answer in self.by_item[item] if answer is not gone]
        if rest and not any(answer.price for answer in rest):
            rest[0] = replace(rest[0], price=gone.price)
        else:
            self._count(gone.price, -1)
        self._set(item, rest)

    def rename(self, old: str, new: str) -> None:
        for item, answers in self.by_item.items():
            if any(answer.label == old for answer in answers):
                self._set(item, [replace(each, label=new) if each.label == old else each for each in answers])

    def cost(self) -> float:
        """In units of error rate."""
        return fsum(price.gamma * count for price, count in self._prices.items())

    def money(self, prices: Prices) -> float:
        """An answer that was bought at a bare gamma counts as what that much error is worth now."""
        worth = prices.error * prices.predictions
        return fsum(
            (price.gamma * worth if price.money is None else price.money) * count
            for price, count in self._prices.items()
        )

    def _count(self, price: Price | None, step: int) -> None:
        if price:
            self._prices[price] += step
            self.paid += step

    def _set(self, item: int, answers: list[Answer]) -> None:
        if label := self.labels.get(item):
            self.counts[label.name] -= 1
        if not answers:
            del self.by_item[item]
            self.labels.pop(item).withdrawn = True
            return
        self.by_item[item] = tuple(answers)
        label = label or self.labels.setdefault(item, Label(item, None, seq=answers[0].seq))
        label.name, label.weight = self._aggregator(answers)
        self.counts[label.name] += 1
