"""An audit's shares, over many samples of a pool whose truth is known."""

import numpy as np
import pytest

from stopwise.goals.audits import findings
from stopwise.goals.binomial import exact_interval
from stopwise.queues.events import HeldOut
from stopwise.queues.guarantees import AuditRecord

NAMES = np.array(["a", "b", "c", None])


def audit(actual, given, seed, *, counted=True):
    rows = np.random.default_rng(seed).choice(len(actual), 150, replace=False).tolist()
    counts = dict(zip("abc", np.bincount(given, minlength=3).tolist(), strict=True)) if counted else {}
    sample = HeldOut(0, 0, dict(zip(rows, NAMES[given[rows]], strict=True)), class_rows=counts)
    record = AuditRecord(1, 0, sample, set(), {}, {}, {}, None, "A person's answer.")
    for row in rows:
        record.answer(row, NAMES[actual[row]], 0)
    return findings(record, 0.9)


def world(mistakes):
    """The model takes "b" for "a", seldom gives "c", and gives "b" to the tenth that is unnameable."""
    rng = np.random.default_rng(0)
    actual = rng.choice(4, 20_000, p=[0.55, 0.33, 0.02, 0.1])
    given = np.where(rng.random(len(actual)) < np.array([0, mistakes, 0.7, 0])[actual], 0, actual)
    return actual, np.where(given == 3, 1, given)


@pytest.mark.parametrize(("mistakes", "narrower"), [(0.05, 0.7), (0.35, 0.85), (1, 1.1)])
def test_shares_are_corrected_for_the_models_mistakes(mistakes, narrower):
    actual, given = world(mistakes)
    truth = np.bincount(actual)[:3] / np.count_nonzero(actual < 3)
    audits = [audit(actual, given, seed) for seed in range(200)]
    found = np.array([[list(dict(one.share).values()) for one in each.per_class] for each in audits])
    means, lows, highs = found.transpose(2, 0, 1)
    assert means.sum(axis=1) == pytest.approx(1)
    assert means.mean(axis=0) == pytest.approx(truth, abs=0.01)
    assert (((lows <= truth) & (truth <= highs)).mean(axis=0) > 0.87).all()
    alone = [np.ptp(exact_interval(*[one.per_class[1].rows] * 2, one.judged, 0.9)) for one in audits]
    assert np.mean(highs[:, 1] - lows[:, 1]) < narrower * np.mean(alone)


def test_an_audit_that_counted_no_rows_gives_its_samples_shares():
    found = audit(*world(1), 0, counted=False)
    b = found.per_class[1]
    assert (b.share.low, b.share.high) == pytest.approx(exact_interval(b.rows, b.rows, found.judged, 0.9))
    assert (b.share.mean, b.recall.mean, b.precision) == (pytest.approx(b.rows / found.judged), 0, None)
