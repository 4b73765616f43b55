"""An exact interval for a finished model's error, from random items that are held out of its training."""

import numpy as np
from scipy.special import betaincinv

from stopwise.contract.certificates import Audit
from stopwise.core import planner
from stopwise.core.events import HeldOut
from stopwise.core.learning import Training
from stopwise.core.ledger import Ledger
from stopwise.core.sampler import Sampler
from stopwise.errors import Conflict, InvalidInput


def draw(ledger: Ledger, training: Training, sampler: Sampler, labels: int, now: float) -> HeldOut:
    if ledger.spec.goal.kind != "model" or not training.classes:
        raise Conflict("nothing_to_audit", "An audit needs a queue whose goal is the model, with classes.")
    if any(lease.expires_at > now for lease in ledger.leases.values()):
        raise Conflict(
            "items_held", "Annotators hold items whose answers would change the model. Wait for them."
        )
    if ledger.spec.budget is not None and ledger.paid + labels > ledger.spec.budget:
        raise Conflict(
            "over_budget", f"This audit needs a budget of {ledger.paid + labels} labels. Raise it."
        )
    # Only the part of the pool that active picks leave alone is like new data.
    reserved = training.order[: round(sampler.reserved_share * len(training.order))]
    unseen = reserved[~np.isin(reserved, [*training.items, *ledger.labels, *ledger.pending])]
    if len(unseen) < labels:
        raise InvalidInput(
            "pool_too_small",
            f"Only {len(unseen)} items are left that are a fair sample. Ask for no more labels than that, "
            "or add items to the data set.",
        )
    picks = planner.picks(ledger, training, unseen[:labels])
    return HeldOut(now, len(training.items), {pick.item: str(pick.prediction) for pick in picks})


def findings(ledger: Ledger, audit: HeldOut, confidence: float) -> Audit:
    """Unnameable items have no right answer, and are left out."""
    answers = [ledger.labels[item] for item in audit.predictions if item in ledger.labels]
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
