"""What to ask each machine about next, and whether its answers still pay."""

import numpy as np

from stopwise.contract.labelling import MAX_SLOTS
from stopwise.core.learning import Training
from stopwise.queues.machines import UNASKED
from stopwise.queues.results import MachineOrder
from stopwise.queues.state import QueueState

_MOST_LISTED = 2 * MAX_SLOTS


def machine_orders(state: QueueState, training: Training) -> dict[str, MachineOrder]:
    listed = state.spec.annotators.items()
    return {
        name: _order(state, training, name)
        for name, each in listed
        if each.kind == "machine" and not each.excluded
    }


def _order(state: QueueState, training: Training, name: str) -> MachineOrder:
    items = training.order[state.machines.of(name).answers.codes[training.order] == UNASKED]
    items = items[np.argsort(~np.isin(items, training.items), kind="stable")]
    return MachineOrder(
        items[:_MOST_LISTED].tolist(), "ranking" if len(items) > _MOST_LISTED else "pool_exhausted"
    )
