"""The further signals of a metric under which a rare class can outweigh a common one."""

import numpy as np

from stopwise.core.metrics import MacroF1, Metric
from stopwise.core.pool import Floats, Indices

_ROOM = 3
_TINY = 0.002


def unit_of(metric: Metric, shares: Floats) -> float:
    """The loss that the prior is to read as an error of 1."""
    if isinstance(metric, MacroF1):
        return 1.0
    # Weighted mistakes are read as plain ones on a pool in which dear classes are more common.
    parts = shares * metric.stakes
    if not metric.is_plain:
        # No model costs much more than naming one class for all, however dear a mistake is.
        parts = np.minimum(parts, _ROOM * max((shares @ metric.costs).min(), metric.stakes.min()))
    return float(parts.sum()) or 1.0


def class_signals(
    metric: Metric,
    labels: Indices,
    probabilities: Floats,
    earlier: Indices,
    tested: tuple[Indices, Floats],
    left_out: tuple[Indices, Floats] | None,
) -> dict[str, float]:
    """`probabilities` and the `earlier` model's choices are on one sample of the pool.

    `tested` has the newest labels with the earlier model's probabilities, and `left_out` held-out ones.
    """
    classes, shares = len(metric.costs), probabilities.mean(axis=0)
    counts, unit, usual = np.bincount(labels, minlength=classes), unit_of(metric, shares), shares.argmax()
    choices, risks = metric.decide(probabilities), metric.risks(probabilities).min(axis=1)
    plain = max(1 - float(probabilities[np.arange(len(choices)), choices].mean()), _TINY)
    if isinstance(metric, MacroF1):
        importance = np.full(classes, 1 / classes)
        estimate = 1 - float((2 * metric.thresholds[counts > 0]).clip(max=1).sum()) / classes
        # A random draw shows only whether it was wrong.
        mistake, grain = 1.0, estimate / plain
    else:
        importance = shares * metric.stakes / max(shares @ metric.stakes, 1e-9)
        estimate = float(risks.mean()) / unit
        squares = (probabilities * metric.costs.T[choices] ** 2).sum(axis=1).mean()
        mistake = max(float(squares / max(risks.mean(), 1e-9)), unit)
        grain = mistake / unit

    is_flagged, was_flagged = choices != usual, earlier != usual
    newest, expected = tested[0] != usual, 1 - tested[1][:, usual]
    found = {
        "estimate": estimate,
        "plain_risk": plain,
        "minority": 1 - shares[usual],
        "constant_risk": (shares @ metric.costs[:, counts > 0]).min() / unit,
        "flagged_risk": (risks * is_flagged).mean() / unit,
        "flagged_change": np.sum(is_flagged != was_flagged) / (np.sum(is_flagged | was_flagged) + 1),
        "rarest": 1 / counts[counts > 0].min(),
        "scarcity": importance @ (1 / (counts + 1)),
        "first_wait": 1 / (1 + (labels != labels[0]).argmax()),
        "finds": (newest.sum() + 0.5) / (len(newest) + 1),
        "finds_surprise": (newest.sum() + 1) / (expected.sum() + 1),
    }
    if left_out:
        actual, chances = left_out
        tries, given = np.bincount(actual, minlength=classes), metric.decide(chances)
        hits = np.bincount(actual, given == actual, classes)
        own = np.bincount(actual, chances[np.arange(len(actual)), actual], classes)
        scores = 2 * hits / (tries + np.bincount(given, minlength=classes) + 1)
        found |= {
            "left_out_misses": importance @ (1 - hits / (tries + 0.5)),
            "left_out_doubt": importance @ (1 - own / (tries + 0.5)),
            "left_out_f1": importance @ (1 - scores),
        }
    logs = {name: float(np.log(max(value, 0) + _TINY)) for name, value in found.items()}
    return logs | {"macro_f1": isinstance(metric, MacroF1), "mistake": mistake, "grain": max(grain, 1.0)}
