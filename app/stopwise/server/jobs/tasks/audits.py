"""The findings of every audit."""

from typing import Any

from stopwise.goals.audits import findings
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store import tasks


def run(context: TrainingContext, task_id: str, task: tasks.Audits) -> dict[str, Any]:
    return {
        "audits": [findings(audit, task.confidence).model_dump(mode="json") for audit in context.state.audits]
    }
