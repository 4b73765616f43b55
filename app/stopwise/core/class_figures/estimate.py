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
    targets = np.log(np.array([now.mean, now.low, now.high]) + _TINY)
    fitting = [
        np.interp(targets, np.log(1 - known + known * losses + _TINY), _LOG_FACTORS)
        for losses in _losses(spec, confusion)
    ]
    log_factors = np.clip(0, np.min(fitting, axis=0), np.max(fitting, axis=0))
    if log_factors[0] == _LOG_FACTORS[-1]:
        # The model's choices cannot cost that much, so the estimate says nothing of them.
        log_factors = np.array([0, _LOG_FACTORS[0], _LOG_FACTORS[-1]])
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


def _losses(spec: QueueSettings, confusion: Confusion) -> list[Floats]:
    """By factor, in the queue's metric. The least and the most, where it cannot be told exactly."""
    hits, missed, wrong = _scaled(confusion, _LOG_FACTORS)
    if spec.metric != "macro_f1":
        return [wrong @ confusion.costs]
    scores = (2 * hits / (2 * hits + missed + wrong + _TINY)).sum(axis=1)
    # A class without labels scores 0 if it occurs, and else does not count.
    counts = np.count_nonzero(confusion.labels), len(confusion.labels)
    return [(1 - scores / count).clip(0) for count in counts]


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
