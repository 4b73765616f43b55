"""The items of one class, likeliest first, until more labels no longer pay or the recall is certified."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from stopwise.contract import goals as shapes
from stopwise.contract.certificates import Certification
from stopwise.contract.figures import ClassFigures, Interval
from stopwise.contract.spec import QueueSettings
from stopwise.core.goal import Finds, Goal, Step, Unread, certification_of
from stopwise.core.learning import Training
from stopwise.core.sampler import Sampler
from stopwise.errors import Conflict, InvalidInput
from stopwise.goals.find import outlook
from stopwise.queues import versions
from stopwise.queues.classes import unknown_class
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import HeldOut
from stopwise.queues.results import Assessment
from stopwise.queues.state import QueueState

if TYPE_CHECKING:
    from stopwise.goals.find.ranking import Ranker
    from stopwise.goals.find.search import Search


class FindGoal(Goal):
    def __init__(self) -> None:
        self._ranker: Ranker | None = None
        self._last: tuple[QueueState, int, Search] | None = None

    def check(self, spec: QueueSettings, items: int) -> None:
        assert isinstance(spec.goal, shapes.FindGoal)
        if spec.goal.name not in spec.classes:
            cause = unknown_class(spec.goal.name, spec.classes)
            raise InvalidInput(
                "unknown_class", f"goal.class: {cause} Name one of them, or add it to classes."
            )

    def next_step(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Step:
        return self._search(state, training).next_step(sampler, now)

    def draw_audit(self, state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
        detail = "A search has no model to audit. To check what it has missed, give its goal a recall."
        raise Conflict("nothing_to_audit", detail)

    def signals(self, state: QueueState, training: Training) -> dict[str, float]:
        return self._search(state, training).forecast().signals()

    def assess(self, state: QueueState) -> Assessment:
        return outlook.assess(state, _goal(state))

    def certification(self, dispatcher: Dispatcher) -> Certification | None:
        return None if _goal(dispatcher.state).recall is None else certification_of(dispatcher, "searching")

    def finds(self, dispatcher: Dispatcher) -> Finds:
        state, assessment = dispatcher.state, dispatcher.assessment
        remaining = (assessment or self.assess(state)).outlook.remaining
        assert remaining
        mean, low, high = remaining
        return Finds(_distinct_counts(state)[_goal(state).name], Interval(mean=mean, low=low, high=high))

    def per_class(self, dispatcher: Dispatcher) -> list[ClassFigures]:
        """Of the search: what was read and given the class, against everything else."""
        state, (found, remaining) = dispatcher.state, self.finds(dispatcher)
        counts = _distinct_counts(state)
        signals = state.last_measured and outlook.Forecast.logged(state.last_measured.signals)
        size = max(signals.read + signals.unread if signals else state.known.size, counts.total())
        missed = [
            min(count, size - counts.total()) for count in (remaining.mean, remaining.low, remaining.high)
        ]

        def figure(values: list[float]) -> Interval:
            return Interval(mean=values[0], low=min(values), high=max(values))

        def of(name: str) -> ClassFigures:
            if name == _goal(state).name:
                shares = [(found + count) / size for count in missed]
                recalls = [found / (found + count) if count else 1 for count in missed]
                precisions = [1.0] if found else [0.5, 0, 1]
            elif len(state.spec.classes) == 2:
                shares, recalls = [1 - (found + count) / size for count in missed], [1.0]
                precisions = [1 - count / max(size - found, 1) for count in missed]
            else:
                known, unread = counts[name] / size, 1 - counts.total() / size
                others = counts.total() - found + len(state.spec.classes) - 1
                expected = (unread - missed[0] / size) * (counts[name] + 1) / others
                shares = [known + expected, known, known + unread]
                recalls = precisions = [0.5, 0, 1]
            return ClassFigures(
                name=name, share=figure(shares), recall=figure(recalls), precision=figure(precisions)
            )

        return [of(name) for name in state.spec.classes]

    def unread(self, state: QueueState, train: Callable[[], Training]) -> Unread:
        return self._search(state, train()).unread()

    def _search(self, state: QueueState, training: Training) -> "Search":
        from stopwise.goals.find.ranking import Ranker
        from stopwise.goals.find.search import Search

        if (
            not self._last
            or self._last[0] is not state
            or state.versions.outdated(self._last[1], versions.PLAN)
        ):
            self._ranker = self._ranker or Ranker(training)
            self._last = state, state.head, Search(state, _goal(state), training, self._ranker)
        return self._last[2]


def _distinct_counts(state: QueueState) -> Counter[str | None]:
    """A certificate may ask about copies. They count once, and as a find if any of them is one."""
    counts, wanted = state.class_counts(), _goal(state).name
    for first, copies in state.answered_copies.items():
        names = [state.labels[item].name for item in (first, *copies) if item in state.labels]
        counts.subtract(sorted(names, key=lambda name: name != wanted)[1:])
    return counts


def _goal(state: QueueState) -> shapes.FindGoal:
    assert isinstance(state.spec.goal, shapes.FindGoal)
    return state.spec.goal
