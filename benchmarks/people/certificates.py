"""How often a data set's certificate holds with several people, against the reference that it states."""

from collections import Counter, defaultdict

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.pool import Features, Pool
from stopwise.goals import goal_of
from stopwise.queues import commands
from stopwise.queues.events import Answered, Leased
from stopwise.queues.state import QueueState
from stopwise.simulation.workers import Workers

ROWS, RUNS, CONFIDENCE = 400, 60, 0.8
ACCURACIES = (0.97, 0.93, 0.9, 0.8)


def majority(said):
    """A tie goes to the first."""
    return Counter(said).most_common(1)[0][0]


def holds(features, truth, answers_per_item, seed):
    random, max_error = np.random.default_rng(seed), (0.03, 0.05, 0.08)[seed % 3]
    rows = random.choice(len(truth), ROWS, replace=False)
    said = np.array([truth[rows] ^ (random.random(ROWS) > accuracy) for accuracy in ACCURACIES])
    goal = {"kind": "dataset", "max_error": max_error, "confidence": CONFIDENCE}
    spec = QueueSpec(
        dataset="d", classes=["0", "1"], goal=goal, answers_per_item=answers_per_item, seed=seed, max_lag=60
    )
    pool = Pool.unlabelled(Features(features[rows]), None)
    state, asked = QueueState(spec, pool.rows), defaultdict(list)
    workers = Workers(Engine(pool, spec, goal_of(spec)), state)
    for person in random.integers(len(said), size=100 * ROWS).tolist():
        if isinstance(step := workers.next(f"p{person}"), Leased):
            item = step.item
            given = Answered(0, item, step.annotator, state.revision(item), str(said[person, item]))
            commands.answer(workers.dispatcher, given, may_review=False)
            asked[item].append(person)
        elif state.certificate:
            break
    assert state.certificate

    predicted, _ = workers.engine.goal.final_predictions(state)
    wrong = 0
    for row in range(ROWS):
        # Those who were asked, and then those who might have come next.
        people = list(dict.fromkeys([*asked[row], *random.permutation(len(said))]))
        label = int(state.labels[row].name) if state.has_reference(row) else predicted[row]
        wrong += label != majority(said[people[: state.answers.panel.size], row])
    return wrong <= max_error * ROWS + 1e-9


if __name__ == "__main__":
    features, truth = load_breast_cancer(return_X_y=True)
    features = scale(features[:, :6]).astype(np.float32)  # Few columns, so that the model errs.
    print("| Answers per item | Certificates | Hold |\n|---|---|---|")
    for answers_per_item in (2, 3, "auto"):
        held = [holds(features, truth, answers_per_item, seed) for seed in range(RUNS)]
        print(f"| {answers_per_item} | {RUNS} | {np.mean(held):.0%} |", flush=True)
