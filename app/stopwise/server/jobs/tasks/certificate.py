"""The certificate of a certified data set."""

from typing import Any

import numpy as np

from stopwise.contract.certificates import Certificate
from stopwise.contract.spec import DatasetGoal
from stopwise.errors import Conflict
from stopwise.goals.dataset.audit_state import certified
from stopwise.server.jobs.context import TrainingContext


def run(context: TrainingContext, task_id: str) -> dict[str, Any]:
    state, goal, items = context.state, context.state.spec.goal, len(context.pool.duplicates)
    if not isinstance(goal, DatasetGoal):
        raise Conflict("not_certified", "Only a queue whose goal is the data set has a certificate.")
    standing, frozen = certified(state), state.frozen
    if not standing or not frozen:
        raise Conflict("not_certified", "The data set is not certified yet. Label until the queue stops.")
    return Certificate(
        statement=f"With {goal.confidence * 100:g}% confidence, at most {frozen.allowed} of the {items} "
        f"exported labels ({goal.max_error * 100:g}%) are wrong. Wrong means that the annotators would have "
        "answered otherwise: their own mistakes are not counted, and imported labels are taken as right.",
        max_error=goal.max_error,
        confidence=goal.confidence,
        items=items,
        model_labelled=int(np.count_nonzero(~np.isin(standing.ranking.items, list(state.labels)))),
        log_length=state.head,
        audits=state.freezes,
        allowed=frozen.allowed,
        ranked=len(standing.ranking.items),
        risk=sum(stage.risk for stage in frozen.stages),
        sampled=standing.stage.sampled if standing.stage else 0,
        tolerated=standing.stage.tolerated if standing.stage else 0,
        kept=standing.kept,
    ).model_dump()
