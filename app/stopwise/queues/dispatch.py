"""One queue as a request sees it, and the choice between asking, waiting and stopping."""

from dataclasses import dataclass, field

from stopwise.contract.labelling import WaitReason
from stopwise.contract.queues import StopReason
from stopwise.queues.events import DrawRecord, Event, Lane, Leased
from stopwise.queues.results import Assessment, Pick, Plan
from stopwise.queues.state import QueueState


@dataclass(frozen=True)
class Stop:
    reason: StopReason


@dataclass(frozen=True)
class Wait:
    reason: WaitReason


@dataclass
class Dispatcher:
    state: QueueState
    plan: Plan | None = None
    assessment: Assessment | None = None
    unsaved: list[Event] = field(default_factory=list)
    """Events recorded since the owner last stored them."""
    needs_plan: bool = False
    """Set when a lane's list has run out, for the owner to ask for a new one."""

    def record(self, event: Event) -> None:
        self.state.apply(event)
        self.unsaved.append(event)

    @property
    def lag(self) -> int:
        return max(self.plan.lag(self.state), 0) if self.plan else self.state.changes

    @property
    def is_fresh(self) -> bool:
        """Whether the workers have caught up with everything."""
        return self._behind(0) is None

    @property
    def current_assessment(self) -> Assessment | None:
        """The newest assessment, unless the settings have changed since."""
        return self.assessment if self.assessment and self.assessment.edition == self.state.edition else None

    def stop(self, annotator: str | None = None) -> Stop | None:
        state, plan, assessment = self.state, self.plan, self.current_assessment
        if state.paused:
            return Stop("paused")
        if plan and plan.progress and plan.progress.phase == "certified" and self._is_current(plan):
            return Stop("certified")
        if assessment and assessment.stopped_at is not None and not self._is_auditing():
            return Stop("not_worth_it")
        if state.spec.budget is not None and state.paid >= state.spec.budget:
            return Stop("budget")
        if plan and not plan.progress and not state.leases and self._is_used_up(plan):
            # What was skipped is still on offer, but only to those who have not skipped it.
            skippers = state.pending.values()
            if all(annotator in names if annotator else names for names in skippers):
                return Stop("pool_exhausted")
        return None

    def next(self, annotator: str, now: float) -> Leased | Wait | Stop:
        """The annotator's lease, recorded if it is new, or why there is none."""
        state = self.state
        stop, wait = self.stop(annotator), self._behind(state.max_lag)
        # A correction may lift the rule's stop, so a sequential queue waits to know.
        if stop and not (stop.reason == "not_worth_it" and wait and state.max_lag == 0):
            return stop
        live = [lease for lease in state.leases.values() if lease.expires_at > now]
        for lease in reversed(live):
            if lease.annotator == annotator:
                return lease
        if wait:
            return wait
        if state.spec.budget is not None and state.paid + len(live) >= state.spec.budget:
            return Wait("items_held")

        held = {lease.item for lease in live}
        waiting = [item for item in state.pending if item not in held]
        if self._is_auditing():
            waiting = [item for item in waiting if item in state.held_out]
        for item in waiting:
            if annotator not in state.pending[item]:
                return self.lease(item, annotator, now)
        drawn = Wait("items_held") if self._is_auditing() else self._draw(annotator, now)
        if drawn == Wait("items_held") and waiting and (state.spec.goal.kind == "dataset" or state.audit):
            # A guarantee needs an answer for every item drawn, so skipped ones come round again.
            return self.lease(waiting[state.head // 2 % len(waiting)], annotator, now)
        return drawn

    def lease(self, item: int, annotator: str, now: float, stamp: DrawRecord | None = None) -> Leased:
        lease = Leased(now, item, annotator, now + self.state.spec.lease_seconds, stamp)
        self.record(lease)
        return lease

    def _behind(self, allowed: int) -> Wait | None:
        state, plan, assessment = self.state, self.plan, self.current_assessment
        if not plan or plan.edition != state.edition or plan.lag(state) > allowed:
            return Wait("training")
        if not assessment or assessment.lag(state) > allowed:
            return Wait("assessing")
        return None

    def _draw(self, annotator: str, now: float) -> Leased | Wait:
        state, plan = self.state, self.plan
        assert plan
        lanes: list[tuple[Lane, list[Pick], bool]] = [
            ("random", plan.random, plan.more_random),
            ("active", plan.active, plan.more_active),
        ]
        catching_up = self.assessment is not None and self.assessment.needs_draws
        if not catching_up and state.random_draws >= plan.random_share * (len(state.draws) + 1):
            lanes.reverse()
        for lane, picks, more in lanes:
            for pick in picks:
                if state.is_untouched(pick.item):
                    stamp = DrawRecord(lane, pick.prediction, pick.confidence, plan.trained_on)
                    return self.lease(pick.item, annotator, now, stamp)
            if more:
                self.needs_plan = True
                return Wait("ranking")
        return Wait("training" if plan.progress and not self._is_current(plan) else "items_held")

    def _is_current(self, plan: Plan) -> bool:
        return plan.edition == self.state.edition and plan.lag(self.state) <= 0

    def _is_auditing(self) -> bool:
        return any(item in self.state.pending for item in self.state.held_out)

    def _is_used_up(self, plan: Plan) -> bool:
        if plan.more_random or plan.more_active:
            return False
        return not any(self.state.is_untouched(pick.item) for pick in (*plan.random, *plan.active))
