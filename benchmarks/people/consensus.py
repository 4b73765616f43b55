"""The error of the consensus on the same votes, beside the majority, Crowd-Kit's Dawid-Skene and CROWDLAB."""

import numpy as np

from benchmarks.people.peers import held_out
from stopwise.consensus.weigher import Weigher
from stopwise.core.engine import Engine
from stopwise.goals import goal_of
from stopwise.queues.events import ImportedAnswers
from stopwise.queues.state import QueueState

SIZES = (2, 3, 5, None)


def first_votes(crowd, seed, size):
    return np.array([vote for given in crowd.coded(seed) for vote in given[:size]])


def ours(crowd, votes):
    """Each item's label and confidence, once the votes have been imported."""
    state = QueueState(crowd.spec(), crowd.pool.rows)
    for annotator in np.unique(votes[:, 1]):
        own = votes[votes[:, 1] == annotator].tolist()
        state.apply(ImportedAnswers(0, f"w{annotator}", {item: crowd.classes[code] for item, _, code in own}))
    state.apply(Weigher(Engine(crowd.pool, state.spec, goal_of(state.spec))).weigh(state, 0))
    labels = [state.labels[item] for item in range(len(crowd.truth))]
    return np.array([crowd.classes.index(each.name) for each in labels]), [each.confidence for each in labels]


def report(crowds, peers, seeds):
    print("| Set | Votes an item | Majority | Dawid-Skene | CROWDLAB | Stopwise | Its stated error |")
    print("|---|---|---|---|---|---|---|")
    for name, crowd in crowds.items():
        for size in SIZES:
            rows = []
            for seed in range(crowd.runs(seeds) if size else 1):
                votes = first_votes(crowd, seed, size)
                majority, (labels, confidence) = crowd.majority(votes), ours(crowd, votes)
                crowdlab = peers.ask("crowdlab", votes, held_out(crowd, majority))
                found = (majority, peers.ask("dawid_skene", votes), crowdlab, labels)
                rows.append([*(np.mean(each != crowd.truth) for each in found), 1 - np.mean(confidence)])
            cells = " | ".join(f"{error:.1%}" for error in np.mean(rows, axis=0))
            print(f"| {name} | {size or 'all'} | {cells} |", flush=True)
