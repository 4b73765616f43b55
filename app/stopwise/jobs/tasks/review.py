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
    by_people = np.isin(training.items, [item for item, label in ledger.labels.items() if label.annotator])
    ranking = rank(judge, training.items, training.labels, training.classes, by_people)
    return {"classes": ledger.spec.classes, "arrays": bench.site.blobs.put_arrays(task_id, ranking)}
