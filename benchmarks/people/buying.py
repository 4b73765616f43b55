"""The answers that `auto` needs for the accuracy of a majority of five, and for ActiveLab's."""

import numpy as np

from benchmarks.people.consensus import first_votes
from benchmarks.people.peers import held_out
from stopwise.queues.events import Weighed
from stopwise.queues.state import QueueState
from stopwise.simulation.people.run import run
from stopwise.simulation.people.team import Recorded

PER_ITEM = np.array([1.25, 1.5, 1.6, 2, 2.4, 2.5, 3])
_BATCH = 0.125
"""Of ActiveLab, as a share of the items."""


def ours(crowd, seed):
    """The error at each number of answers an item. An item without an answer counts as wrong."""
    count = len(crowd.truth)
    spec = crowd.spec(seed=seed, budget=int(PER_ITEM[-1] * count))
    log = run(crowd.task, spec, Recorded.shuffled(crowd.votes, seed), growth=0.05).log
    state, truth, curve = QueueState(spec, crowd.pool.rows), crowd.task.labels, {}
    for event in log:
        state.apply(event)
        if isinstance(event, Weighed):
            curve[state.paid / count] = np.mean([state.name_of(at) != name for at, name in enumerate(truth)])
    return np.interp(PER_ITEM, list(curve), list(curve.values())), state.paid / count


def active_lab(crowd, seed, peers):
    """It starts from one answer to each item, and its classifier is trained again for each batch."""
    given, count = crowd.coded(seed), len(crowd.truth)
    taken, room, curve = np.ones(count, int), np.array([len(votes) for votes in given]), {}
    labels = crowd.majority(first_votes(crowd, seed, 1))
    while True:
        votes = np.array([vote for own, size in zip(given, taken, strict=True) for vote in own[:size]])
        predicted = held_out(crowd, labels)
        if taken.max() > 1:
            labels = peers.ask("crowdlab", votes, predicted).astype(int)
        curve[taken.mean()] = np.mean(labels != crowd.truth)
        if taken.mean() >= PER_ITEM[-1]:
            return np.interp(PER_ITEM, list(curve), list(curve.values()))
        scores = peers.ask("active_lab", votes, predicted) + 1e-9 * np.random.default_rng(seed).random(count)
        order = np.argsort(scores)
        taken[order[(taken < room)[order]][: round(_BATCH * count)]] += 1


def report(crowds, peers, seeds):
    print("| Set | Majority of 5 | auto half | ActiveLab 2 | auto 1.6 | ActiveLab 3 | auto 2.4 |")
    print("|---|---|---|---|---|---|---|")
    for name, crowd in crowds.items():
        rows = []
        for seed in range(crowd.runs(seeds)):
            five, (auto, _), rival = (
                first_votes(crowd, seed, 5),
                ours(crowd, seed),
                active_lab(crowd, seed, peers),
            )
            row = [np.mean(crowd.majority(five) != crowd.truth), len(five) / len(crowd.truth) / 2]
            row[1] = np.interp(row[1], PER_ITEM, auto)
            for answers in (2, 3):
                row += [np.interp(answers, PER_ITEM, rival), np.interp(0.8 * answers, PER_ITEM, auto)]
            rows.append(row)
        print(f"| {name} | {' | '.join(f'{error:.1%}' for error in np.mean(rows, axis=0))} |", flush=True)
