"""Every human label, ranked by how likely it is to be wrong."""

from typing import Any

import numpy as np

from stopwise.consensus.suspects import rank
from stopwise.core import methods
from stopwise.server.jobs.context import TrainingContext


def run(context: TrainingContext, task_id: str) -> dict[str, Any]:
    state, training = context.state, context.train()
    # Not every learner gives probabilities that are good enough to rank by.
    judge = training.learner
    if state.spec.learner != "auto":
        judge = methods.load("learners", "auto")(training.features, state.spec.seed)
    # An audit's labels do not train the queue's model, but can be wrong like any others.
    audited = {
        item: name for item in state.labels.keys() & state.held_out if (name := state.labels[item].name)
    }
    items = np.append(training.items, np.fromiter(audited, np.int64))
    labels = np.append(
        training.labels, np.fromiter(map(state.spec.classes.index, audited.values()), np.int64)
    )
    by_people = np.isin(items, [item for item, label in state.labels.items() if label.annotator])
    ranking = rank(judge, items, labels, training.classes, by_people)
    return {"classes": state.spec.classes, "arrays": context.app.blobs.put_arrays(task_id, ranking)}
