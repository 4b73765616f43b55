"""What machines have answered, hold and cost. None of it is a label: workers weigh it against people's."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, fsum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stopwise.contract.annotators import patched
from stopwise.contract.spec import Prices, QueueSettings
from stopwise.queues import events
from stopwise.queues.bills import cost_of, money_of
from stopwise.queues.known import Rows
from stopwise.queues.suggestions import Suggestions

UNASKED, SKIPPED, UNNAMEABLE = -1, -2, -3
_LEAST_ROUND, _ROUND_GROWTH = 4, 0.25


class _Price(NamedTuple):
    gamma: float
    money: float | None
    labels: float
    """As a multiple of a label's price."""


def price_in_labels(spec: QueueSettings, name: str) -> float:
    price = spec.annotator(name).price
    if price is None:
        return 1.0
    return (price / spec.prices.label if spec.prices.label else 0.0) if spec.prices else price


def with_column(spec: QueueSettings, column: Suggestions | None) -> QueueSettings:
    """The settings, with the data set's column of suggestions listed as a machine."""
    if not column:
        return spec
    patch = {column.machine: {"kind": "machine", "trusted": False}}
    return spec.changed({"annotators": patched(spec.annotators, patch)})


def round_after(asked: int) -> int:
    """The further answers that the model waits for, since a refit for each would be slow and gain nothing."""
    return max(_LEAST_ROUND, int(_ROUND_GROWTH * asked))


def coded(answers: Suggestions, classes: Sequence[str], duplicates: NDArray[np.int64]) -> Suggestions:
    """By today's classes, with -1 for none of them. A row without an answer has its first duplicate's."""
    code_of = {name: code for code, name in enumerate(classes)}
    codes = np.array([*(code_of.get(name, -1) for name in answers.names), -1, -1, -1])
    count = len(answers.codes)
    shared = answers.of_rows(np.where(answers.codes == UNASKED, duplicates[:count], np.arange(count)))
    return replace(shared, names=classes, codes=codes[shared.codes])


class Machine:
    def __init__(self, name: str, size: int) -> None:
        self.answers = Suggestions(name, [], np.full(size, UNASKED), np.full(size, np.nan, np.float32))
        """Besides classes, its codes may be those above."""
        self.learned = self.answers
        """As they were when the last round ended. The model and the pool's labels rest on these."""
        self.asked = self.asked_when_learned = 0
        """Rows with an answer or a skip."""
        self.held: dict[int, events.MachineLeased] = {}
        self.prices: Counter[_Price] = Counter()
        self.last_seen: float | None = None

    def said(self, row: int) -> tuple[int, str | None]:
        code = int(self.answers.codes[row])
        return code, self.answers.names[code] if code >= 0 else None

    def cost(self) -> float:
        return cost_of(self.prices.items())

    def money(self, prices: Prices) -> float:
        return money_of(self.prices.items(), prices)

    def cost_in_labels(self) -> float:
        return fsum(price.labels * count for price, count in self.prices.items())

    def set(self, rows: Sequence[int], said: Sequence[str | int], confidence: Sequence[float | None]) -> None:
        """`said` are class names, or the codes for none."""
        answers = self.answers
        if answers is self.learned:
            answers = replace(answers, codes=answers.codes.copy(), confidence=answers.confidence.copy())
        names = list(answers.names)
        names += [name for name in dict.fromkeys(said) if isinstance(name, str) and name not in names]
        code_of: Mapping[str | int, int] = {
            name: names.index(name) for name in set(said) if isinstance(name, str)
        }
        self.asked += int(np.count_nonzero(answers.codes[rows] == UNASKED))
        answers.codes[rows] = [code_of.get(each, each) for each in said]
        answers.confidence[rows] = np.array(confidence, float)
        self.answers = replace(answers, names=names)
        for row in rows if self.held else ():
            self.held.pop(row, None)

    def end_round(self) -> None:
        self.learned, self.asked_when_learned = self.answers, self.asked

    def grow(self, added: Suggestions) -> None:
        self.answers = replace(
            self.answers,
            names=[*self.answers.names, *added.names],
            codes=np.append(
                self.answers.codes, np.where(added.codes < 0, UNASKED, added.codes + len(self.answers.names))
            ),
            confidence=np.append(self.answers.confidence, added.confidence),
        )
        self.asked += int(np.count_nonzero(added.codes >= 0))

    def rename(self, old: str, new: str) -> None:
        def renamed(answers: Suggestions) -> Suggestions:
            return replace(answers, names=[new if name == old else name for name in answers.names])

        is_learned, self.learned = self.answers is self.learned, renamed(self.learned)
        self.answers = self.learned if is_learned else renamed(self.answers)


@dataclass
class Machines:
    by_name: dict[str, Machine]
    size: int = 0
    distinct: int = 0

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def of(self, name: str) -> Machine:
        """A new one is not kept until an event names it."""
        return self.by_name.get(name) or Machine(name, self.size)

    def heeded(self, spec: QueueSettings) -> dict[str, Machine]:
        """Those with answers for the model, unless they are excluded."""
        return {
            name: machine
            for name, machine in sorted(self.by_name.items())
            if machine.asked_when_learned and not spec.annotator(name).excluded
        }

    def charged(self, spec: QueueSettings, more: float = 0) -> int:
        """The budget's labels that their answers, given or asked for, have cost; with `more` of them."""
        labels = fsum(
            machine.cost_in_labels() + len(machine.held) * price_in_labels(spec, name)
            for name, machine in self.by_name.items()
        )
        return ceil(labels + more - 1e-9)

    def apply(self, event: events.MachineEvent, spec: QueueSettings) -> None:
        name = event.annotator
        machine = self.by_name[name] = self.of(name)
        machine.last_seen = event.at
        match event:
            case events.MachineLeased():
                machine.held[event.item] = event
            case events.MachineReleased():
                machine.held.pop(event.item, None)
            case events.MachineSkipped():
                machine.set([event.item], [SKIPPED], [None])
            case events.MachineAnswered():
                machine.set([event.item], [event.label or UNNAMEABLE], [event.confidence])
                labels, price = price_in_labels(spec, name), spec.annotator(name).price
                money = (spec.prices.label if price is None else price) if spec.prices else None
                machine.prices[_Price(spec.answer_price(name), money, labels)] += 1
            case events.MachineImported():
                rows = list(event.labels)
                machine.set(rows, list(event.labels.values()), list(map(event.confidence.get, rows)))

    def grow(self, size: int, data: Rows, current_name: Callable[[str], str]) -> None:
        """A file's class names mean what they mean in the queue at the moment that it is added."""
        column = data.suggestions
        if column and column.machine not in self.by_name:
            self.by_name[column.machine] = Machine(column.machine, self.size)
        rows, self.size = np.arange(self.size, size), size
        self.distinct += int(np.count_nonzero(data.duplicates[rows] == rows))
        for name, machine in self.by_name.items():
            if column and name == column.machine:
                machine.grow(replace(column.of_rows(rows), names=list(map(current_name, column.names))))
            else:
                machine.grow(Machine(name, len(rows)).answers)
        self.end_round()

    def has_round(self, name: str) -> bool:
        machine = self.by_name[name]
        before = machine.asked_when_learned
        return machine.asked >= min(before + round_after(before), self.distinct)

    def end_round(self) -> None:
        for machine in self.by_name.values():
            machine.end_round()

    def rename(self, old: str, new: str) -> None:
        for machine in self.by_name.values():
            machine.rename(old, new)
