"""What a worker keeps of a queue between jobs. It only saves time: any worker can take any job."""

from functools import cached_property

from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.learning import Training
from stopwise.core.rule import Gauge, StopRule
from stopwise.core.sampler import Sampler
from stopwise.core.trainer import Trainer
from stopwise.server.store import log
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest

_MOST = 128
_MOST_CELLS = 100_000_000
_REST_PER_LABEL = 0.0004
"""Under half of what the quickest answer takes, so a rest cannot use up the lag that a queue allows."""
LONGEST_REST = 0.03


class TrainingContext:
    def __init__(self, app: AppContext, queue_id: str) -> None:
        self.app = app
        self.id = queue_id
        self.measured = -1
        with app.database.read() as connection:
            self.state = log.empty_state(connection, queue_id)
        self._open_pool()

    def _open_pool(self) -> None:
        with self.app.database.read() as connection:
            self.manifest = Manifest.of_queue(connection, self.id)
        self.pool = self.manifest.open_pool(self.app.blobs)
        for built_on_the_pool in ("assessor", "sampler", "gauge", "_trainer"):
            vars(self).pop(built_on_the_pool, None)

    def catch_up(self) -> None:
        with self.app.database.read() as connection:
            log.catch_up(connection, self.id, self.state)
        if self.state.growth and self.state.growth.items > len(self.pool.duplicates):
            self._open_pool()
            self.catch_up()

    @property
    def rest(self) -> float:
        """Seconds between two runs of a job, so that a burst of answers is not slowed by a job for each."""
        return min(self.state.max_lag * _REST_PER_LABEL, LONGEST_REST)

    def train(self) -> Training:
        return self._trainer.train(self.state)

    def new_assessor(self, spec: QueueSpec | None = None) -> Assessor:
        return Assessor(self.pool, self._rule, self.sampler, spec)

    @cached_property
    def assessor(self) -> Assessor:
        return self.new_assessor()

    @cached_property
    def sampler(self) -> Sampler:
        sampler: Sampler = methods.load("sampling", self.state.spec.sampling)(self.state.spec)
        return sampler

    @cached_property
    def gauge(self) -> Gauge | None:
        return self._rule.gauge()

    @cached_property
    def _trainer(self) -> Trainer:
        spec = self.state.spec
        return Trainer(
            self.pool, methods.load("learners", spec.learner)(self.pool.features, spec.seed), spec.seed
        )

    @property
    def _rule(self) -> type[StopRule]:
        rule: type[StopRule] = methods.load("stopping", self.state.spec.stopping)
        return rule


class TrainingContexts:
    """The queues that one kind of job has used most recently."""

    def __init__(self, app: AppContext) -> None:
        self.app = app
        self._kept: dict[str, TrainingContext] = {}

    def get(self, queue_id: str) -> TrainingContext:
        """Caught up with the log."""
        context = self._kept.pop(queue_id, None)
        if not context:
            context = TrainingContext(self.app, queue_id)
            while len(self._kept) >= _MOST or self._cells() > _MOST_CELLS:
                del self._kept[next(iter(self._kept))]
        self._kept[queue_id] = context
        context.catch_up()
        return context

    def clear(self) -> None:
        self._kept.clear()

    def _cells(self) -> int:
        return sum(context.pool.features.matrix.size for context in self._kept.values())
