"""Start an audit of the present model, unless it has one."""

import time
from typing import Any

from msgspec.structs import replace

from stopwise.errors import Conflict
from stopwise.queues import versions
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.models import keep_model
from stopwise.server.store import tasks


def run(context: TrainingContext, task_id: str, task: tasks.StartAudit) -> dict[str, Any]:
    state = context.state
    if state.audit:
        # Going on until the interval looks good would make it a lie.
        if (size := len(state.audit.sample.predictions)) != task.labels:
            raise Conflict("audit_exists", f"This model has an audit of {size} labels, which is final.")
        return {"number": state.audit.number}

    sample = context.engine.goal.draw_audit(state, context.train(), task.labels, time.time())
    sample = replace(sample, name=task.name, model=keep_model(context))
    with context.app.database.write() as connection:
        if not context.append_if_current(connection, sample, versions.PLAN):
            raise Conflict(
                "still_labelling", "Labels are still coming in. Pause the queue, or wait for its stop."
            )
    context.app.wake_queue_jobs()
    return {"number": len(state.audits) + 1}
