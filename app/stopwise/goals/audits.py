"""An exact interval for a finished model's error, from random items that are held out of its training."""

import numpy as np
from scipy.special import betaincinv

from stopwise.contract.certificates import Audit
from stopwise.core import planner
from stopwise.core.learning import Training
from stopwise.core.sampler import Sampler
from stopwise.errors import Conflict, InvalidInput
from stopwise.queues.events import HeldOut
from stopwise.queues.state import QueueState


def draw(state: QueueState, training: Training, sampler: Sampler, labels: int, now: float) -> HeldOut:
    if state.spec.goal.kind != "model" or not training.classes:
        raise Conflict("nothing_to_audit", "An audit needs a queue whose goal is the model, with classes.")
    if any(lease.expires_at > now for lease in state.leases.values()):
        raise Conflict(
            "items_held", "Annotators hold items whose answers would change the model. Wait for them."
        )
    if state.spec.budget is not None and state.paid + labels > state.spec.budget:
        raise Conflict("over_budget", f"This audit needs a budget of {state.paid + labels} labels. Raise it.")
    # Only the part of the pool that active picks leave alone is like new data.
    reserved = training.order[: round(sampler.reserved_share * len(training.order))]
    unseen = reserved[~np.isin(reserved, [*training.items, *state.labels, *state.pending])]
    if len(unseen) < labels:
        raise InvalidInput(
            "pool_too_small",
            f"Only {len(unseen)} items are left that are a fair sample. Ask for no more labels than that, "
            "or add items to the data set.",
        )
    picks = planner.picks(state, training, unseen[:labels])
    return HeldOut(now, len(training.items), {pick.item: str(pick.prediction) for pick in picks})


def findings(state: QueueState, audit: HeldOut, confidence: float) -> Audit:
    """Unnameable items have no right answer, and are left out."""
    answers = [state.labels[item] for item in audit.predictions if item in state.labels]
    wrong = [label.name != audit.predictions[label.item] for label in answers if label.name is not None]
    mistakes, right, tail = sum(wrong), wrong.count(False), (1 - confidence) / 2
    error = low = high = None
    if wrong and len(answers) == len(audit.predictions):
        error = mistakes / len(wrong)
        low = float(betaincinv(mistakes, right + 1, tail)) if mistakes else 0.0
        high = float(betaincinv(mistakes + 1, right, 1 - tail)) if right else 1.0
    return Audit(
        trained_on=audit.trained_on,
        labels=len(audit.predictions),
        answered=len(answers),
        mistakes=mistakes,
        confidence=confidence,
        error=error,
        low=low,
        high=high,
    )
