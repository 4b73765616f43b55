"""Answers to requests that need a model. A task's kind names the module whose `run` gives its result."""

from importlib import import_module
from typing import Any

from sqlalchemy import select, update

from stopwise.errors import StopwiseError
from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.store import job_queue
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import Claim
from stopwise.server.store.tables import tasks


def perform(contexts: TrainingContexts, claim: Claim) -> None:
    with contexts.app.database.read() as connection:
        task = connection.execute(select(tasks).where(tasks.c.id == claim.subject)).first()
    if not task:
        return _publish(contexts.app, claim, result=None)
    run = import_module(f"{__name__}.{task.kind}").run
    return _publish(contexts.app, claim, result=run(contexts.get(task.queue_id), task.id, **task.arguments))


def give_up(app: AppContext, claim: Claim, error: StopwiseError) -> None:
    _publish(app, claim, error=error.as_json())


def _publish(app: AppContext, claim: Claim, **values: Any) -> None:
    with app.database.write() as connection:
        connection.execute(update(tasks).where(tasks.c.id == claim.subject).values(values))
        job_queue.finish(connection, claim)
