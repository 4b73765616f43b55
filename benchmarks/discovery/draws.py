"""What screening does to the random lane: `mixed` sampling, 400 queries, 40% junk, pools of up to 2,000."""

import numpy as np

from benchmarks.discovery import sets
from stopwise.core import methods
from stopwise.simulation.discovery.study import jobs
from stopwise.simulation.replay import Conditions, replay
from stopwise.stopping.never import Never


def run(data, runs):
    print("pool | junk in the draws | nameable items put off | bias of the error")
    for name in sets.NAMES:
        scenario = sets.scenario(
            data, name, learner="gp", max_pool=2_000, queries=200 if name == "caltech7" else 400
        )
        figures = [_measure(job) for job in jobs(scenario, [methods.load("sampling", "mixed")], range(runs))]
        print(name, "{:.1%} | {:.1%} | {:+.4f}".format(*np.mean(figures, axis=0)), sep=" | ", flush=True)


def _measure(job):
    run = replay(job.task, job.spec, Conditions(growth=0.1), sampler=job.sampler, rule=Never)
    labels, order, state = np.array(job.task.labels, object), run.training.order, run.state
    drawn = np.isin(order, [item for item, stamp in state.draws.items() if stamp.lane == "random"])
    reached = order[: np.flatnonzero(drawn)[-1] + 1]
    is_junk, drawn = np.equal(labels[reached], None), drawn[: len(reached)]
    # A model that has seen none of these items scores the draws, and what a plain lane would have drawn.
    unseen = ~np.isin(run.training.items, reached)
    model = run.training.learner.fit(
        run.training.items[unseen], run.training.labels[unseen], run.training.classes
    )
    chosen = model.probabilities(job.task.pool.features, reached).argmax(axis=1)
    wrong = np.array(state.spec.classes, object)[chosen] != labels[reached]
    return (
        is_junk[drawn].mean(),
        1 - drawn[~is_junk].mean(),
        wrong[drawn & ~is_junk].mean() - wrong[~is_junk].mean(),
    )
