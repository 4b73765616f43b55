"""The means. A model knows where it errs better than how often, so its mistakes are scaled to the error."""

from dataclasses import dataclass

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.pool import Floats
from stopwise.queues.results import Confusion, Outlook

_LOG_FACTORS = np.linspace(-16, 16, 129)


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
    hits, missed, wrong = np.array([confusion.hits, confusion.missed, confusion.wrong])
    # Items of a class that has not turned up are all mistakes, and are given each class in proportion.
    unseen = outlook.unseen_share or 0.0
    losses = unseen + (1 - unseen) * _losses(spec, confusion, np.exp(_LOG_FACTORS)[:, None])
    now = outlook.now
    log_factors = np.interp(
        np.log(np.array([now.mean, now.low, now.high]) + 1e-12), np.log(losses), _LOG_FACTORS
    )
    factors = np.exp(log_factors)
    totals = hits.sum() + factors * missed.sum()
    actual, given = hits + factors[0] * missed, hits + factors[0] * wrong
    shares = (1 - unseen) * actual / totals[0]
    return Estimate(
        means=np.column_stack([shares, hits / actual, (1 - unseen) * hits / given.clip(1e-300)]),
        counts=confusion.rows * np.column_stack([np.ones(len(hits)), shares, hits + wrong]),
        confusion=confusion,
        log_factor=float(log_factors[0]),
        error=1 - hits.sum() / totals,
        is_calibrated=spec.learner == "auto",
    )


def _losses(spec: QueueSettings, confusion: Confusion, factors: Floats) -> Floats:
    """In the queue's metric, with the mistakes multiplied by each factor."""
    mistakes = factors[:, 0] * sum(confusion.missed)
    losses: Floats = confusion.cost * mistakes / (sum(confusion.hits) + mistakes)
    return losses
