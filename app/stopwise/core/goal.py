"""What a goal must do: say what to ask next, what progress is, and what the final labels are."""

from abc import ABC, abstractmethod

from stopwise.contract.certificates import Certification
from stopwise.contract.figures import ClassFigures
from stopwise.core import class_figures
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.sampler import Sampler
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import AuditSnapshot, Certified, HeldOut
from stopwise.queues.results import Outlook, Plan
from stopwise.queues.state import QueueState

Step = Plan | AuditSnapshot | Certified
"""A plan to publish, or an event to log before planning again."""


class Goal(ABC):
    """Requests use it too, so heavy parts are imported at first use. A cache never changes a result."""

    labels_the_pool = False
    """Whether it is about the pool's own rows, so that its model may read machines' answers to them."""

    def check(self, items: int) -> None:  # noqa: B027 - most goals suit any data set
        """Refuse a data set of this size if the goal makes no sense for it."""

    @abstractmethod
    def next_step(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Step: ...

    @abstractmethod
    def draw_audit(self, state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
        """The sample of an audit of the model, or a refusal."""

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
