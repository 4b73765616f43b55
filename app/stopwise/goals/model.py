"""The cheapest classifier: label until the stop rule says that labels no longer pay."""

from msgspec.structs import replace

from stopwise.core.goal import Goal
from stopwise.core.learning import Training
from stopwise.core.sampler import Sampler
from stopwise.queues.events import HeldOut
from stopwise.queues.results import Outlook, Plan
from stopwise.queues.state import QueueState
from stopwise.sampling import _lanes


class ModelGoal(Goal):
    def next_step(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Plan:
        return _lanes.plan(state, training, sampler)

    def draw_audit(self, state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
        from stopwise.goals import audits

        return audits.draw(state, training, labels, now)

    def revise(self, state: QueueState, outlook: Outlook) -> Outlook:
        """A finished audit is better evidence than any belief."""
        if not state.audit or state.audit.unanswered:
            return outlook
        from stopwise.goals import audits

        estimate = audits.estimate(state, state.audit, outlook.now.size)
        return (
            replace(outlook.at(estimate), audited=audits.class_bounds(state.audit)) if estimate else outlook
        )
