"""What a queue knows of the people who answer it: their skill, what a label costs, and where doubt is."""

from collections import defaultdict
from collections.abc import Iterator

from stopwise.contract.spec import QueueSettings
from stopwise.queues.events import Skill, Weighed
from stopwise.queues.votes import Panel

_LEVELS = 100


class Doubts:
    """For each weighed item, what a further answer is expected to gain. Kept in order, a level at a time."""

    def __init__(self) -> None:
        self.of: dict[int, float] = {}
        self._levels: list[dict[int, None]] = [{} for _ in range(_LEVELS + 1)]

    def put(self, item: int, gain: float) -> None:
        self.drop(item)
        self.of[item] = gain
        self._levels[round(gain * _LEVELS)][item] = None

    def drop(self, item: int) -> None:
        if (gain := self.of.pop(item, None)) is not None:
            del self._levels[round(gain * _LEVELS)][item]

    def above(self, least: float) -> Iterator[int]:
        """The greatest gain first."""
        for level in reversed(self._levels[int(min(least, 1) * _LEVELS) + 1 :]):
            yield from level


class People:
    def __init__(self, spec: QueueSettings, panel: Panel) -> None:
        self.have_voted = False
        """Whether any label has rested on a consensus."""
        self.present: set[str] = set()
        """Those who have answered in the queue itself."""
        self.weighed = Weighed(0, 0)
        """The last time, without its verdicts and skills."""
        self.skills: dict[str, Skill] = {}
        self.doubts = Doubts()
        self.passed: defaultdict[str, set[int]] = defaultdict(set)
        """By annotator, the second opinions that they skipped."""
        self.reprice(spec, panel)

    def is_poor(self, name: str) -> bool:
        skill = self.skills.get(name)
        return skill is not None and skill.is_poor

    def reprice(self, spec: QueueSettings, panel: Panel) -> None:
        """A label is priced as the cheapest people would give it. Dearer ones stop before the queue does."""
        self._spec, self._panel = spec, panel
        listed = {name for name, each in spec.annotators.items() if each.kind == "person"}
        names = {name for name in listed | self.present if not (panel.is_auto and self.is_poor(name))}
        names -= panel.excluded
        self.active = sorted(names, key=lambda name: (spec.answer_price(name), name))
        """The cheapest first."""
        self.answers_per_label = self.weighed.answers_per_label if panel.is_auto else panel.size
        cheapest = [*self.active[:1], *(panel.trusted & names)]
        self.label_price = min(map(self.price_through, cheapest), default=self.price_through(None))
        """In units of error rate."""

    def price_through(self, name: str | None) -> float:
        """Of a label for which that person is asked, with the cheapest others where more are needed."""
        spec, panel = self._spec, self._panel
        own = spec.label_price if name is None else spec.answer_price(name)
        if panel.size == 1 or name in panel.trusted:
            return own
        if panel.is_auto:
            return own * self.answers_per_label
        others = [spec.answer_price(each) for each in self.active[: panel.size] if each != name]
        return own + sum((others + [spec.label_price] * panel.size)[: panel.size - 1])

    def label_price_at(self, gamma: float) -> float:
        """Were the queue's gamma this, with everyone's price moving in step."""
        own = self._spec.label_price
        return self.label_price * gamma / own if own else self.label_price + gamma
