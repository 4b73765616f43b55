"""How often each machine is right, on the items that it has answered.

People mostly label the hard items, so plain agreement with them would understate it. Their labels count for
those items alone, and the pool's model judges the others.
"""

import numpy as np
from scipy.special import betaincinv

from stopwise.core.learning import Training
from stopwise.core.machines.trust import LEAST_TRUST, Trust
from stopwise.queues.machines import coded
from stopwise.queues.state import QueueState

_PROBE = 500
_WORTH_OF_A_PICK = 0.4
"""As how many random draws an item counts that was picked for its doubt."""


def accuracies(state: QueueState, pooled: Training) -> dict[str, tuple[float, float, float]]:
    """With 90% intervals, for those that share an item with the labels. `pooled` is `with_machines`."""
    found = {}
    drawn = [item for item, draw in state.draws.items() if draw.lane == "random"]
    for name, machine in state.machines.heeded(state.spec).items():
        answers = coded(machine.answers, state.spec.classes, state.known.rows.duplicates)
        codes = answers.codes
        is_paired = codes[pooled.items] >= 0
        if not (pairs := np.count_nonzero(is_paired)):
            continue
        rest = pooled.order[codes[pooled.order] >= 0]
        rest = rest[~np.isin(rest, pooled.items)]
        probe = rest[:_PROBE]
        expected = pooled.probabilities(probe)[np.arange(len(probe)), codes[probe]].sum() / max(len(probe), 1)
        hits = np.count_nonzero(codes[pooled.items] == pooled.labels)
        fair = np.count_nonzero(np.isin(pooled.items[is_paired], drawn))
        count = float(fair + _WORTH_OF_A_PICK * (pairs - fair))
        # A machine that teaches nothing has had no say in the picks, which are then fair to it.
        if Trust.of(answers, pooled.items, pooled.labels).chance < LEAST_TRUST:
            expected, count = hits / pairs, float(pairs)
        low, high = betaincinv(expected * count + 0.5, (1 - expected) * count + 0.5, [0.05, 0.95])
        unchecked = np.array([expected, min(low, expected) * (hits > 0), max(high, expected, hits == pairs)])
        mean, low, high = ((hits + len(rest) * unchecked) / (pairs + len(rest))).tolist()
        found[name] = mean, low, high
    return found
