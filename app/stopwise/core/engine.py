"""A queue's methods at work on its pool, for the service's workers and the simulator alike."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from stopwise.contract.spec import QueueSettings
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.goal import Goal, Step
from stopwise.core.learning import Learner, Training
from stopwise.core.machines.accuracy import accuracies
from stopwise.core.machines.orders import machine_orders
from stopwise.core.machines.pool_model import with_machines
from stopwise.core.pool import Features, Pool
from stopwise.core.rule import Gauge, StopRule
from stopwise.core.sampler import Sampler
from stopwise.core.trainer import Trainer
from stopwise.queues import versions
from stopwise.queues.events import Measured
from stopwise.queues.results import Assessment, Plan
from stopwise.queues.state import QueueState

MakeLearner = Callable[[Features, int], Learner]
MakeSampler = Callable[[QueueSettings], Sampler]


class Engine:
    """Each method is loaded at its first use. One that is given takes the place of its name in `spec`."""

    def __init__(
        self,
        pool: Pool,
        spec: QueueSettings,
        goal: Goal,
        *,
        learner: MakeLearner | None = None,
        sampler: MakeSampler | None = None,
        rule: type[StopRule] | None = None,
        gauges: Sequence[Gauge] = (),
    ) -> None:
        self.pool = pool
        self.goal = goal
        self._spec = spec
        self._given_learner, self._given_sampler, self._given_rule = learner, sampler, rule
        self._given_gauges = gauges

    def train(self, state: QueueState) -> Training:
        return self._trainer.train(state)

    def next_step(self, state: QueueState, now: float) -> Step:
        if not self._given_sampler:
            self.sampler.spec = state.spec
        training = self.train(state)
        pooled = with_machines(state, training)
        step = self.goal.next_step(
            state, pooled if self.goal.labels_the_pool else training, self.sampler, now
        )
        if not isinstance(step, Plan):
            return step
        accuracy = accuracies(state, pooled) if training.own else {}
        return replace(step, machines=machine_orders(state, training), machine_accuracy=accuracy)

    def measure(self, state: QueueState, now: float) -> Measured | None:
        """The gauges' signals, once for each model."""
        last = state.last_measured
        if last and not state.versions.outdated(last.seen or 0, versions.MODEL):
            return None
        training = self.train(state)
        signals = self.goal.signals(state, training) or {
            name: float(value) for read in self._gauges for name, value in read(training).items()
        }
        # That there is nothing to read any more is news too.
        is_news = signals or (last and state.versions.outdated(last.seen or 0, versions.REPLAY))
        return Measured(now, len(training.items), signals, state.head) if is_news else None

    def assess(self, state: QueueState) -> Assessment:
        return self.goal.assess(state) or self._revised(state, self.assessor.assess(state))

    def what_if(self, state: QueueState, gamma: float) -> Assessment:
        """The assessment that would follow a change to this price."""
        if own := self.goal.assess(state):
            return own
        assessor = Assessor(
            self.pool, self._rule, self.sampler, state.spec.changed({"gamma": gamma, "prices": None})
        )
        return self._revised(state, assessor.assess(state, anew=gamma != state.spec.label_price))

    @cached_property
    def sampler(self) -> Sampler:
        return (self._given_sampler or methods.load("sampling", self._spec.sampling))(self._spec)

    @cached_property
    def assessor(self) -> Assessor:
        return Assessor(self.pool, self._rule, self.sampler)

    @cached_property
    def learner(self) -> Learner:
        make: MakeLearner = self._given_learner or methods.load("learners", self._spec.learner)
        return make(self.pool.features, self._spec.seed)

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self.pool, self.learner, self._spec.seed)

    @cached_property
    def _rule(self) -> type[StopRule]:
        return self._given_rule or methods.load("stopping", self._spec.stopping)

    @cached_property
    def _gauges(self) -> list[Gauge]:
        return [gauge for gauge in (*self._given_gauges, self._rule.gauge()) if gauge]

    def _revised(self, state: QueueState, assessment: Assessment) -> Assessment:
        return replace(assessment, outlook=self.goal.revise(state, assessment.outlook))
