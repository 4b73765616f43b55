"""Start an audit of the present model, or report on the one that stands."""

import time
from typing import Any

from stopwise.errors import Conflict, NotFound
from stopwise.goals import audits as audit
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store import job_queue, log


def run(
    context: TrainingContext, task_id: str, confidence: float, labels: int | None = None
) -> dict[str, Any]:
    state = context.state
    if labels and not state.audit:
        _start(context, labels)
    if not state.audit:
        raise NotFound("no_audit", "The present model has no audit. POST here to start one.")
    if labels not in (None, len(state.held_out)):
        # Going on until the interval looks good would make it a lie.
        raise Conflict(
            "audit_exists", f"This model has an audit of {len(state.held_out)} labels, which is final."
        )
    return audit.findings(state, state.audit, confidence).model_dump()


def _start(context: TrainingContext, labels: int) -> None:
    state, training = context.state, context.train()
    trained_at = (state.edition, state.changes)
    with context.app.database.write() as connection:
        log.advance(connection, context.id)
        log.catch_up(connection, context.id, state)
        if (state.edition, state.changes) != trained_at:
            raise Conflict(
                "still_labelling", "Labels are still coming in. Start the audit when they have stopped."
            )
        log.append(
            connection, context.id, [audit.draw(state, training, context.sampler, labels, time.time())]
        )
        job_queue.request(connection, ["retrain", "assess"], context.id)
    context.app.wake("retrain")
    context.app.wake("assess")
    context.catch_up()
