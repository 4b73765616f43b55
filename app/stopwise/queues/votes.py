"""One person's answer, and the rules by which an item's answers settle it. No model has a say in these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from stopwise.contract.spec import QueueSettings

Role = Literal["sole", "vote", "correction", "imported"]
"""A sole answer was given with one answer an item, and a vote with several. A correction overrules others."""

_AUTO_PANEL = 3


class Price(NamedTuple):
    annotator: str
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
    role: Role
    confidence: float | None = None
    price: Price | None = None
    """What it cost then. Correcting someone else is free."""
    was_asked: bool = False
    seconds: float | None = None
    """From being handed the item to answering it."""
    is_confirmed: bool = False
    """Whether its annotator has looked again and said the same."""


def commonest(answers: Sequence[Answer]) -> list[Answer]:
    """Those whose label no other label outnumbers."""
    counts = Counter(answer.label for answer in answers)
    most = max(counts.values())
    return [answer for answer in answers if counts[answer.label] == most]


@dataclass(frozen=True)
class Panel:
    """Its methods are given an item's answers, oldest first."""

    size: int
    """The people whose majority is a reference label."""
    is_auto: bool
    is_strict: bool
    """Whether every item that is asked about needs a reference label, as it does for a guarantee."""
    trusted: frozenset[str]
    excluded: frozenset[str]
    split: int
    """When a class was last added. Earlier answers could not choose it."""

    @classmethod
    def of(cls, spec: QueueSettings, split: int = 0) -> Self:
        people = {name: each for name, each in spec.annotators.items() if each.kind == "person"}
        return cls(
            size=_AUTO_PANEL if spec.answers_per_item == "auto" else spec.answers_per_item,
            is_auto=spec.answers_per_item == "auto",
            is_strict=not spec.goal.needs_price,
            trusted=frozenset(name for name, each in people.items() if each.trusted),
            excluded=frozenset(name for name, each in people.items() if each.excluded),
            split=split,
        )

    @property
    def statement(self) -> str:
        """What a reference label is, in words."""
        if self.size == 1:
            return "a person's answer to that row"
        majority = f"the majority of {self.size} people's answers to that row, a tie going to the first"
        return f"a trusted annotator's answer or else {majority}" if self.trusted else majority

    def ruling(self, answers: Sequence[Answer]) -> Answer | None:
        """The latest answer that settles the item alone."""
        for answer in reversed(answers):
            is_enough = answer.role == "correction" or (answer.role == "sole" and self.size == 1)
            if is_enough or answer.annotator in self.trusted:
                return answer
        return None

    def is_fresh(self, answer: Answer) -> bool:
        """Whether it was given in this queue, with today's classes to choose from."""
        return answer.seq > self.split and answer.role != "imported"

    def reference(self, answers: Sequence[Answer]) -> Answer | None:
        """An answer that gives the reference label, if the item has one."""
        fresh = [answer for answer in answers if self.is_fresh(answer)]
        if ruling := self.ruling(fresh):
            return ruling
        if not fresh or self._lacking(fresh):
            return None
        fresh.sort(key=lambda answer: answer.first_seq)
        return commonest(fresh[: self.size] if self.size > 1 else fresh)[0]

    def missing(self, answers: Sequence[Answer], *, for_reference: bool) -> int:
        """How many more people must answer. Once no reference is needed, `auto` insists on one."""
        if for_reference:
            answers = [answer for answer in answers if self.is_fresh(answer)]
        elif self.is_auto:
            return 0 if answers else 1
        return 0 if self.ruling(answers) else self._lacking(answers)

    def _lacking(self, answers: Sequence[Answer]) -> int:
        if self.is_auto and len(answers) < self.size:
            # Two who agree are a majority whatever the third would say.
            return 2 - max(Counter(answer.label for answer in answers).values(), default=0)
        return max(self.size - len(answers), 0)
