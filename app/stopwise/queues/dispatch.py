"""One queue as a request sees it, and the choice between asking, waiting and stopping."""

from collections.abc import Set
from dataclasses import dataclass, field

from stopwise.contract.labelling import WaitReason
from stopwise.contract.queues import StopReason
from stopwise.queues import turns, versions
from stopwise.queues.events import DrawRecord, Event, Lane, Leased
from stopwise.queues.results import Assessment, Pick, Plan
from stopwise.queues.state import QueueState
from stopwise.queues.versions import Input

_SKIP_SECONDS = 2.0
"""For each skip, the head start that others get before an item returns to whoever skipped it."""


@dataclass(frozen=True)
class Stop:
    reason: StopReason
    only_you: bool = False
    """Whether others go on."""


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
        lag, seen = self.state.versions.lag, self.plan.seen if self.plan else 0
        return lag(seen, Input.LABELS) + lag(seen, Input.TEACHING)

    @property
    def is_fresh(self) -> bool:
        """Whether the workers have caught up with everything."""
        return self._behind(0) is None

    @property
    def current_plan(self) -> Plan | None:
        return self.plan if self.plan and self._applies(self.plan) else None

    @property
    def current_assessment(self) -> Assessment | None:
        return self.assessment if self.assessment and self._applies(self.assessment) else None

    @property
    def owed(self) -> Set[int]:
        """The items that are asked about even after the rule has said stop."""
        state, assessment = self.state, self.current_assessment
        if not assessment or not assessment.needs_held:
            return state.owed
        return state.owed | {item for item, skips in state.leases.pending.items() if not skips}

    def stop(self, now: float, annotator: str | None = None) -> Stop | None:
        return Stop("paused") if self.state.paused else self.stop_once_resumed(now, annotator)

    def stop_once_resumed(self, now: float, annotator: str | None = None) -> Stop | None:
        if self.state.certificate:
            return Stop("certified")
        if self._rule_says_stop() and not self.owed:
            return Stop("not_worth_it")
        if self.state.budget_left <= 0:
            return Stop("budget")
        return Stop("pool_exhausted") if self._is_exhausted(now, annotator) else None

    def next(self, annotator: str, now: float) -> Leased | Wait | Stop:
        """The annotator's lease, recorded if it is new, or why there is none."""
        state = self.state
        if stop := self.stop(now, annotator):
            # People act on a stop and its figures, so it waits for every label to be taken in.
            return stop if state.paused else self._behind(0) or stop
        live = state.leases.all(now)
        for lease in reversed(live):
            if lease.annotator == annotator:
                return lease
        dismissal = turns.dismissal(state, self.assessment, annotator)
        if dismissal in ("excluded", "inaccurate"):
            return Stop("not_worth_it", only_you=True)
        if wait := self._behind(state.max_lag):
            return wait
        if state.budget_left <= len(live):
            return Wait("items_held")

        only_owed = dismissal or self._is_auditing() or self._rule_says_stop() or not state.can_pay(now)
        pending = state.leases.pending
        wanted = self.owed if only_owed else pending
        skipped = []
        for item in turns.vacancies(state, annotator, live):
            if item in wanted:
                if annotator not in pending[item]:
                    return self.lease(item, annotator, now)
                skipped.append((item, pending[item][annotator]))
        if dismissal:
            return Stop("not_worth_it", only_you=True)
        drawn = Wait("items_held") if only_owed else self._choose(annotator, now)
        if drawn == Wait("items_held") and self._needs_every_answer():
            for item, own in skipped:
                if now >= own.last_at + min(own.times * _SKIP_SECONDS, state.spec.lease_seconds):
                    return self.lease(item, annotator, now)
        if drawn == Wait("items_held") and turns.awaits_others(state, annotator, live):
            return Wait("needs_others")
        return drawn

    def lease(self, item: int, annotator: str, now: float, draw: DrawRecord | None = None) -> Leased:
        lease = Leased(now, item, annotator, now + self.state.spec.lease_seconds, draw)
        self.record(lease)
        return lease

    def _applies(self, result: Plan | Assessment) -> bool:
        return not self.state.versions.outdated(result.seen, versions.SETUP)

    def _behind(self, allowed: int) -> Wait | None:
        if not self.current_plan or self.lag > allowed or (not allowed and self.state.needs_weighing):
            return Wait("training")
        lag, assessment = self.state.versions.lag, self.current_assessment
        if (
            not assessment
            or lag(assessment.seen, Input.LABELS) + lag(assessment.seen, Input.MEASUREMENTS) > allowed
        ):
            return Wait("assessing")
        return None

    def _choose(self, annotator: str, now: float) -> Leased | Wait:
        """A second opinion that beats a new item; else a new item; else a second opinion that pays."""
        item = turns.second_opinion(self.state, self.assessment, annotator, has_rival=True)
        if item is None:
            if (drawn := self._draw(annotator, now)) != Wait("items_held"):
                return drawn
            item = turns.second_opinion(self.state, self.assessment, annotator, has_rival=False)
        return Wait("items_held") if item is None else self.lease(item, annotator, now)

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
                if self._is_open(pick):
                    draw = DrawRecord(
                        "check" if pick.is_check else lane, pick.prediction, pick.confidence, plan.trained_on
                    )
                    is_first = pick.is_check or pick.item not in state.draws
                    return self.lease(pick.item, annotator, now, draw if is_first else None)
            if more:
                self.needs_plan = True
                return Wait("ranking")
        return Wait("training" if plan.progress and self.lag else "items_held")

    def _is_open(self, pick: Pick) -> bool:
        state = self.state
        if pick.item in state.leases.pending or state.has_reference(pick.item):
            return False
        return pick.is_check or not (pick.item in state.labels or state.known.get(pick.item))

    def _rule_says_stop(self) -> bool:
        assessment = self.current_assessment
        return assessment is not None and assessment.stopped_at is not None

    def _is_auditing(self) -> bool:
        return bool((audit := self.state.audit) and audit.unanswered)

    def _needs_every_answer(self) -> bool:
        """A guarantee does, so skipped items come round again."""
        return self._is_auditing() or bool(self.plan and self.plan.progress)

    def _is_exhausted(self, now: float, annotator: str | None) -> bool:
        plan, leases = self.plan, self.state.leases
        if not plan or plan.more_random or plan.more_active or not self.current_plan:
            return False
        if (
            self._needs_every_answer()
            or leases.live(now)
            or any(map(self._is_open, plan.random + plan.active))
        ):
            return False
        return not turns.has_work_left(self.state, self.assessment, annotator)
