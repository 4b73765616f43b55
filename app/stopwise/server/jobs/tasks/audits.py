"""The findings of every audit."""

from typing import Any

from stopwise.goals.audit_machines import audited_machines
from stopwise.goals.audits import findings
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store import tasks


def run(context: TrainingContext, task_id: str, task: tasks.Audits) -> dict[str, Any]:
    audits = []
    for record in context.state.audits:
        audit = findings(record, task.confidence)
        audit.machines = audited_machines(context.state, record, task.confidence)
        audits.append(audit.model_dump(mode="json"))
    return {"audits": audits}
