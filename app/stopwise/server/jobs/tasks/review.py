"""Every human or imported label, ranked by how likely it is to be wrong."""

from typing import Any

import numpy as np

from stopwise.consensus.suspects import rank
from stopwise.core import methods
from stopwise.core.row_labels import RowLabels
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store.tasks import Review


def run(context: TrainingContext, task_id: str, task: Review) -> dict[str, Any]:
    state, training = context.state, context.train()
    # Not every learner gives probabilities that are good enough to rank by.
    judge = training.learner
    if state.spec.learner != "auto":
        judge = methods.load("learners", "auto")(training.features, state.spec.seed)
    # An audit's labels do not train the queue's model, but can be wrong like any others.
    items = np.array([*dict.fromkeys([*training.items.tolist(), *state.labels])], np.int64)
    labels = RowLabels.of(state).codes[items]
    ranking = rank(judge, items[labels >= 0], labels[labels >= 0], training.classes)
    return {"classes": state.spec.classes, "arrays": context.app.blobs.put_arrays(task_id, ranking)}
