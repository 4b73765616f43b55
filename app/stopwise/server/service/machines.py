"""What requests do with machines' answers, apart from the labelling loop."""

from datetime import UTC, datetime
from statistics import fmean

import numpy as np

from stopwise.contract.figures import Interval
from stopwise.contract.queues import Spent, StopReason
from stopwise.contract.results import Annotator, Stopped
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.machines import SKIPPED, UNNAMEABLE
from stopwise.queues.state import QueueState

_EXCLUDED = "This machine is excluded, so its answers are not used."
_WHY: dict[StopReason, str] = {
    "not_worth_it": "More of this machine's answers are expected to cost more than they would gain.",
    "pool_exhausted": "This machine has been asked about every item.",
    "budget": "The rest of the budget is kept for people. Raise it to go on.",
}


def records(dispatcher: Dispatcher) -> list[Annotator]:
    annotators = dispatcher.state.spec.annotators
    return [_record(dispatcher, name) for name in annotators if annotators[name].kind == "machine"]


def _record(dispatcher: Dispatcher, name: str) -> Annotator:
    state, plan, spec = dispatcher.state, dispatcher.plan, dispatcher.state.spec
    machine, is_excluded = state.machines.of(name), spec.annotator(name).excluded
    codes = machine.answers.codes
    skips = int(np.count_nonzero(codes == SKIPPED))
    said = ((machine.said(item)[1], label.name) for item, label in state.labels.items())
    agreed = [own == label for own, label in said if own and label]
    accuracy = plan.machine_accuracy.get(name) if plan and not is_excluded else None
    return Annotator(
        name=name,
        kind="machine",
        trusted=False,
        excluded=is_excluded,
        answers=machine.asked - skips,
        labels=0,
        unnameable=int(np.count_nonzero(codes == UNNAMEABLE)),
        skips=skips,
        undos=0,
        reviews=0,
        seconds_per_label=None,
        checked=len(agreed),
        agreement=fmean(agreed) if agreed else None,
        model_agreement=None,
        accuracy=Interval(mean=accuracy[0], low=accuracy[1], high=accuracy[2]) if accuracy else None,
        spent=Spent(
            labels=machine.prices.total(),
            cost=machine.cost(),
            money=machine.money(spec.prices) if spec.prices else None,
        ),
        stopped=_stopped(dispatcher, name),
        last_seen=datetime.fromtimestamp(machine.last_seen, UTC) if machine.last_seen else None,
    )


def _stopped(dispatcher: Dispatcher, name: str) -> Stopped | None:
    state, plan = dispatcher.state, dispatcher.current_plan
    if state.spec.annotator(name).excluded:
        return Stopped(reason="excluded", detail=_EXCLUDED)
    order = plan.machines.get(name) if plan else None
    # One whose answers all came free was never asked, and during an audit none is.
    if not order or order.then != "not_worth_it" or state.audit or not state.machines.of(name).prices:
        return None
    if order.is_useless:
        return Stopped(
            reason="inaccurate", detail="Its answers agree with people's no more than guesses would."
        )
    return Stopped(reason="too_dear", detail=_WHY["not_worth_it"])


def why_stopped(state: QueueState, machine: str, reason: StopReason) -> str | None:
    """None where the queue's own words will do."""
    if reason == "not_worth_it" and state.spec.annotator(machine).excluded:
        return _EXCLUDED
    return _WHY.get(reason)
