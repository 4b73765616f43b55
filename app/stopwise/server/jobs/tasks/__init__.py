"""Answers to requests that need a worker. A task's kind names the module whose `run` gives its result."""

from importlib import import_module
from typing import Any

from stopwise.errors import StopwiseError
from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.store import job_queue, tasks
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import Claim


def perform(contexts: TrainingContexts, claim: Claim) -> None:
    with contexts.app.database.read() as connection:
        row = tasks.get(connection, claim.subject)
    if not row:
        return _publish(contexts.app, claim, {})
    # By name, so that a worker pays only for the imports of the tasks that it runs.
    run = import_module(f"{__name__}.{row.task.kind}").run
    context = contexts.get(row.queue_id)
    context.weigh()
    return _publish(contexts.app, claim, run(context, claim.subject, row.task))


def give_up(app: AppContext, claim: Claim, error: StopwiseError) -> None:
    _publish(app, claim, error)


def _publish(app: AppContext, claim: Claim, outcome: dict[str, Any] | StopwiseError) -> None:
    with app.database.write() as connection:
        tasks.publish(connection, claim.subject, outcome)
        job_queue.finish(connection, claim)
