"""Every human label, ranked by how likely it is to be wrong."""

from typing import Any

import numpy as np

from stopwise import methods
from stopwise.core.suspects import rank
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str) -> dict[str, Any]:
    ledger, training = bench.ledger, bench.train()
    # Not every learner gives probabilities that are good enough to rank by.
    judge = training.learner
    if ledger.spec.learner != "auto":
        judge = methods.load("learners", "auto")(training.features, ledger.spec.seed)
    # An audit's labels do not train the queue's model, but can be wrong like any others.
    audited = {
        item: name for item in ledger.labels.keys() & ledger.held_out if (name := ledger.labels[item].name)
    }
    items = np.append(training.items, np.fromiter(audited, np.int64))
    labels = np.append(
        training.labels, np.fromiter(map(ledger.spec.classes.index, audited.values()), np.int64)
    )
    by_people = np.isin(items, [item for item, label in ledger.labels.items() if label.annotator])
    ranking = rank(judge, items, labels, training.classes, by_people)
    return {"classes": ledger.spec.classes, "arrays": bench.site.blobs.put_arrays(task_id, ranking)}
