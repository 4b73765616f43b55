"""The service's jobs, run in step with a simulated queue."""

from collections.abc import Sequence
from math import isnan

from msgspec.structs import replace

from stopwise.consensus.weigher import Weigher
from stopwise.core.engine import Engine
from stopwise.core.learning import Training
from stopwise.queues import machine_commands, versions
from stopwise.queues.dispatch import Dispatcher, Stop, Wait
from stopwise.queues.events import Leased, MachineAnswered, MachineLeased, MachineSkipped
from stopwise.queues.results import Plan
from stopwise.queues.state import QueueState
from stopwise.queues.suggestions import Suggestions
from stopwise.queues.versions import Input
from stopwise.simulation.follower import Follower
from stopwise.simulation.task import Holdout


class Workers:
    """The rule keeps up with every answer; training waits as long as the lag allows."""

    def __init__(
        self,
        engine: Engine,
        state: QueueState,
        holdout: Holdout | None = None,
        followers: Sequence[Follower] = (),
    ) -> None:
        self.engine = engine
        self.dispatcher = Dispatcher(state, assessment=engine.assess(state))
        self.errors: dict[int, float] = {}
        """Test error by labels paid for, at each refit."""
        self._weigher = Weigher(engine)
        self._holdout = holdout
        self._scored: tuple[int, int] | None = None
        self._followers = followers

    def next(self, annotator: str, now: float = 0) -> Leased | Wait | Stop:
        self._assess()
        step = self.dispatcher.next(annotator, now)
        if isinstance(step, Leased | Stop):
            return step
        self.retrain(now)
        if self.dispatcher.state.spec.annotators or self.dispatcher.state.takes_votes:
            # Whose answers pay, and which second opinions do, is read off the outlook.
            self.dispatcher.assessment = self.engine.assess(self.dispatcher.state)
        self._assess()
        return self.dispatcher.next(annotator, now)

    def serve(self, answers: Suggestions) -> bool:
        """Let a machine give these answers for as long as it is asked. Says whether it was asked."""
        dispatcher, name = self.dispatcher, answers.machine
        before = dispatcher.state.machines.of(name).asked
        while True:
            self._assess()
            step = machine_commands.next_item(dispatcher, name, 0, 0)
            if isinstance(step, MachineLeased):
                code, sure = answers.codes[step.item], float(answers.confidence[step.item])
                given = MachineAnswered(
                    0, step.item, name, answers.names[code], None if isnan(sure) else sure
                )
                dispatcher.record(MachineSkipped(0, step.item, name) if code < 0 else given)
            elif step in (Wait("ranking"), Wait("training")):
                self.retrain(0)
            else:
                return dispatcher.state.machines.of(name).asked > before

    def train(self) -> Training:
        state = self.dispatcher.state
        if state.needs_weighing:
            self.dispatcher.record(self._weigher.weigh(state, 0))
        training = self.engine.train(state)
        if self._holdout and self._scored != (scored := (state.paid, state.versions.last(Input.TEACHING))):
            self._scored = scored
            self.errors[state.paid] = self._holdout.error(training, state.spec.classes)
        return training

    def retrain(self, now: float) -> None:
        dispatcher, state, training = self.dispatcher, self.dispatcher.state, self.train()
        is_new = not dispatcher.plan or state.versions.outdated(dispatcher.plan.seen, versions.MODEL)
        while not isinstance(step := self.engine.next_step(state, now), Plan):
            dispatcher.record(step)
        dispatcher.plan = step
        if is_new:
            if measured := self.engine.measure(state, now):
                dispatcher.record(measured)
            for follower in self._followers:
                follower.measure(training)

    def _assess(self) -> None:
        if own := self.engine.goal.assess(self.dispatcher.state):
            self.dispatcher.assessment = own
            return
        # The outlook costs more than the decision, so the last one stays.
        dispatcher, state, assessor = self.dispatcher, self.dispatcher.state, self.engine.assessor
        assert dispatcher.assessment
        stopped_at = assessor.advance(state)
        dispatcher.assessment = replace(
            dispatcher.assessment,
            seen=state.head,
            paid=state.paid,
            stopped_at=stopped_at,
            needs_draws=assessor.needs_draws,
        )
