"""The answers that `auto` needs for the accuracy of a majority of five, and for ActiveLab's."""

from dataclasses import replace

import numpy as np

from benchmarks.people.consensus import first_votes
from benchmarks.people.peers import held_out
from stopwise.core.engine import Engine
from stopwise.goals import goal_of
from stopwise.queues.events import Answered, Weighed
from stopwise.queues.state import QueueState
from stopwise.simulation.people.run import run
from stopwise.simulation.people.team import Recorded

PER_ITEM = np.array([2, 3])
"""ActiveLab's answers an item."""
_BATCH = 0.125
"""Of ActiveLab, as a share of the items."""


def ours(crowd, seed, per_item):
    """The export's error at each number of answers an item, as of the last consensus within it."""
    count = len(crowd.truth)
    spec = crowd.spec(seed=seed, budget=int(max(per_item) * count))
    done = run(crowd.task, spec, Recorded.shuffled(crowd.votes, seed), growth=0.05)
    paid = np.cumsum([isinstance(event, Answered) for event in done.log])
    is_weighed, errors = np.array([isinstance(event, Weighed) for event in done.log]), []
    for answers in per_item:
        end = np.flatnonzero(is_weighed & (paid <= answers * count))[-1] + 1
        state = QueueState(spec, crowd.pool.rows).fold(done.log[:end])
        training = Engine(crowd.pool, spec, goal_of(spec)).train(state)
        errors.append(replace(done, state=state, training=training).label_error)
    return errors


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
            five, rival = first_votes(crowd, seed, 5), active_lab(crowd, seed, peers)
            half, *auto = ours(crowd, seed, [len(five) / len(crowd.truth) / 2, *0.8 * PER_ITEM])
            rows.append(
                [np.mean(crowd.majority(five) != crowd.truth), half, rival[0], auto[0], rival[1], auto[1]]
            )
        print(f"| {name} | {' | '.join(f'{error:.1%}' for error in np.mean(rows, axis=0))} |", flush=True)
