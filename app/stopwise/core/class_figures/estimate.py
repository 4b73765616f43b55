"""The means. A model knows where it errs better than how often, so its mistakes are scaled to the error."""

from dataclasses import dataclass

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.pool import Floats
from stopwise.queues.results import Confusion, Outlook

_LOG_FACTORS = np.linspace(-16, 16, 129)
_TINY = 1e-30


@dataclass(frozen=True)
class Estimate:
    means: Floats
    """A row for each class, and a column each for its share, recall and precision."""
    counts: Floats
    """For each mean, how many of the confusion's rows are in its denominator."""
    confusion: Confusion
    log_factor: float
    """Of the mistakes."""
    error: Floats
    """The share of mistakes at the mean and at the ends of the outlook's interval."""
    is_calibrated: bool
    """Only the default learner fits its probabilities to labels that it left out."""


def estimate(spec: QueueSettings, confusion: Confusion, outlook: Outlook) -> Estimate:
    # Items of a class that has not turned up are all mistakes, and are given each class in proportion.
    now, known = outlook.now, 1 - (outlook.unseen_share or 0)
    losses = 1 - known + known * (_scaled(confusion, _LOG_FACTORS)[2] @ confusion.costs)
    targets = np.array([now.mean, now.low, now.high])
    log_factors = np.interp(np.log(targets + _TINY), np.log(losses + _TINY), _LOG_FACTORS)
    hits, missed, wrong = _scaled(confusion, log_factors)
    actual, given = hits[0] + missed[0], hits[0] + wrong[0]
    return Estimate(
        means=np.column_stack(
            [known * actual, hits[0] / (actual + _TINY), known * hits[0] / (given + _TINY)]
        ),
        counts=confusion.rows * np.column_stack([np.ones(len(given)), actual, given]),
        confusion=confusion,
        log_factor=float(log_factors[0]),
        error=wrong.sum(axis=1),
        is_calibrated=spec.learner == "auto",
    )


def _scaled(confusion: Confusion, log_factors: Floats) -> tuple[Floats, Floats, Floats]:
    """Hits, missed and wrong by factor and class, if the odds of a mistake are multiplied by that factor.

    How many items are given each class is known, and stays.
    """
    hits, missed, wrong = np.array([confusion.hits, confusion.missed, confusion.wrong])
    mistakes = np.exp(log_factors)[:, None] * wrong
    kept = (hits + wrong) / (hits + mistakes + _TINY)
    mistakes *= kept
    # A class's missed items are among the other classes' wrong ones, and grow as those do.
    total = mistakes.sum(axis=1, keepdims=True)
    missed = missed * (total - mistakes) / (wrong.sum() - wrong + _TINY)
    return hits * kept, missed * total / (missed.sum(axis=1, keepdims=True) + _TINY), mistakes
