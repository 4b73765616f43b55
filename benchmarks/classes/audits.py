"""An audit's corrected shares, beside counting the export and counting the audit's rows alone."""

import numpy as np

from benchmarks.defaults.setups import spec_of
from stopwise.core.learning import predict
from stopwise.core.pool import Pool
from stopwise.goals import audits
from stopwise.goals.binomial import exact_interval
from stopwise.queues.events import Answered
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

_TRAINING, _AUDIT = 100, 200


def lines(runs: list[tuple[str, Pool, int]]) -> list[str]:
    export, alone, corrected = np.mean([_scores(labelled, seed) for _, labelled, seed in runs], axis=0)
    return [
        "| Share from | Mean miss | 90% interval holds | Mean width |\n|---|---|---|---|",
        f"| The export, counted | {export[0]:.2%} | | |",
        "| The audit's rows alone | {:.2%} | {:.0%} | {:.1%} |".format(*alone),
        "| The audit's `share` | {:.2%} | {:.0%} | {:.1%} |".format(*corrected),
    ]


def _scores(labelled: Pool, seed: int) -> np.ndarray:
    spec = spec_of(labelled, seed, budget=_TRAINING, stopping="auto")
    run = replay(Task.split(labelled, seed), spec, Conditions(growth=0.1))
    state, training, labels = run.state, run.training, run.task.labels
    actual = np.array([spec.classes.index(name) for name in labels])
    exported = predict(training.model, training.metric, training.features, np.arange(len(actual)))[0]
    exported[training.items] = training.labels
    truth, counted = (
        np.bincount(codes, minlength=training.classes) / len(codes) for codes in (actual, exported)
    )

    state.apply(sample := audits.draw(state, training, _AUDIT, 0))
    for row in sample.predictions:
        state.apply(Answered(0, row, "a1", state.revision(row), labels[row]))
    found = audits.findings(state.audit, 0.9)
    alone = [
        (one.rows / found.judged, *exact_interval(one.rows, one.rows, found.judged, 0.9))
        for one in found.per_class
    ]
    corrected = [(one.share.mean, one.share.low, one.share.high) for one in found.per_class]
    mean, low, high = np.array([np.tile(counted, (3, 1)).T, alone, corrected]).transpose(2, 0, 1)
    return np.array([abs(mean - truth), (low <= truth) & (truth <= high), high - low]).mean(axis=2).T
