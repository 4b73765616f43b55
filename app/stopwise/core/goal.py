"""What a goal must do: say what to ask next, what progress is, and what the final labels are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from stopwise.contract.certificates import Certification, Phase
from stopwise.contract.figures import ClassFigures, Interval
from stopwise.contract.spec import QueueSettings
from stopwise.core import class_figures
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.sampler import Sampler
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import AuditSnapshot, Certified, HeldOut
from stopwise.queues.results import Assessment, Outlook, Plan
from stopwise.queues.state import QueueState

Step = Plan | AuditSnapshot | Certified
"""A plan to publish, or an event to log before planning again."""


class Finds(NamedTuple):
    found: int
    remaining: Interval


class Unread(NamedTuple):
    """What a search says of each row that has no label."""

    codes: Indices
    confidence: Floats
    chances: Floats
    """That it is a find."""
    ranks: Indices
    """From 1, the likeliest. Identical rows share one."""


class Goal(ABC):
    """Requests use it too, so heavy parts are imported at first use. A cache never changes a result."""

    labels_the_pool = False
    """Whether it is about the pool's own rows, so that its model may read machines' answers to them."""

    def check(self, spec: QueueSettings, items: int) -> None:  # noqa: B027 - a model suits any data set
        """Refuse a goal that makes no sense for these classes, or a data set of this size."""

    @abstractmethod
    def next_step(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Step: ...

    @abstractmethod
    def draw_audit(self, state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
        """The sample of an audit of the model, or a refusal."""

    def signals(self, state: QueueState, training: Training) -> dict[str, float] | None:
        """With `assess`, for a goal that takes the stop rule's place: what to log of each new model."""
        return None

    def assess(self, state: QueueState) -> Assessment | None:
        return None

    def revise(self, state: QueueState, outlook: Outlook) -> Outlook:
        """The stop rule's outlook, with whatever better evidence the goal has."""
        return outlook

    def per_class(self, dispatcher: Dispatcher) -> list[ClassFigures]:
        """Each class's share, recall and precision. By default those of the model, on new data."""
        return class_figures.of(dispatcher)

    def certification(self, dispatcher: Dispatcher) -> Certification | None:
        """The progress of a goal that ends in a certificate."""
        return None

    def final_predictions(self, state: QueueState) -> tuple[Indices, Floats] | None:
        """Each row's class and confidence, if the export is bound to others than the newest model's."""
        return None

    def finds(self, dispatcher: Dispatcher) -> Finds | None:
        """The progress of a search."""
        return None

    def unread(self, state: QueueState, train: Callable[[], Training]) -> Unread | None:
        """The export's ranking, for a search."""
        return None


def certification_of(dispatcher: Dispatcher, first: Phase) -> Certification:
    """`first` is the phase before an audit."""
    state, progress = dispatcher.state, dispatcher.plan.progress if dispatcher.plan else None
    audits = len(state.snapshots)
    if state.certificate:
        return Certification(phase="certified", labels_to_go=0, audits=audits)
    if not progress or progress.phase == "certified":
        return Certification(phase="labelling" if state.snapshot else first, labels_to_go=None, audits=audits)
    answers = round(progress.labels_to_go * state.people.answers_per_label)
    to_go = int(max(min(answers, state.budget_left), 0))
    return Certification(phase=progress.phase, labels_to_go=to_go, audits=audits)
