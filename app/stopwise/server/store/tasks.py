"""Questions that need a worker, and their answers. A type's tag names its module in `jobs.tasks`."""

import time
from typing import Any, ClassVar, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, func, select, update

from stopwise.contract.queues import Source
from stopwise.contract.results import ExportFormat
from stopwise.errors import StopwiseError
from stopwise.queues import versions
from stopwise.server.store import job_queue, log
from stopwise.server.store.database import insert
from stopwise.server.store.tables import tasks


class _Task(msgspec.Struct, frozen=True, tag_field="kind"):
    inputs: ClassVar[versions.Inputs] = versions.PLAN
    """Asking again costs nothing until one of these changes."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Audits(_Task, frozen=True, tag="audits"):
    confidence: float


class StartAudit(_Task, frozen=True, tag="start_audit"):
    labels: int
    name: str | None


class Explain(_Task, frozen=True, tag="explain"):
    item: int


class Export(_Task, frozen=True, tag="export"):
    inputs = (*versions.PLAN, versions.Input.VOTES, versions.Input.HISTORY)
    format: ExportFormat
    columns: bool
    certificate: int | None = None
    """The number of the certificate whose labels are wanted, in place of today's."""
    source: Source | None = None
    escape: bool = True
    answers: bool = False
    """Every answer, in place of each item's label."""
    probabilities: bool = False


class Model(_Task, frozen=True, tag="model"):
    inputs = versions.ASSESSMENT
    audit: int | None = None
    certificate: int | None = None
    """The number of the audit or certificate whose model is wanted, in place of today's."""


class Predict(_Task, frozen=True, tag="predict"):
    filename: str
    options: dict[str, Any]
    upload: str = ""
    """The file's blob."""
    probabilities: bool = False


class Review(_Task, frozen=True, tag="review"):
    pass


class WhatIf(_Task, frozen=True, tag="what_if"):
    inputs = versions.ASSESSMENT
    gamma: float


Task = Audits | StartAudit | Explain | Export | Model | Predict | Review | WhatIf


class TaskRow(NamedTuple):
    queue_id: str
    task: Task


def add(connection: Connection, task_id: str, queue_id: str, task: Task, question: str) -> str:
    """Gives its id, or that of an earlier task with the same `question` that has not failed."""
    log.advance(connection, queue_id)
    connection.execute(delete(tasks).where(tasks.c.question == question, tasks.c.error.is_not(None)))
    asked = {"asked_at": time.time()}
    row = {"id": task_id, "queue_id": queue_id, "question": question, "kind": task.kind}
    statement = insert(connection, tasks).values(row | asked | {"arguments": msgspec.to_builtins(task)})
    statement = statement.on_conflict_do_update(index_elements=["question"], set_=asked)
    stored: str = connection.execute(statement.returning(tasks.c.id)).scalar_one()
    if stored == task_id:
        job_queue.add(connection, "task", task_id)
    return stored


def get(connection: Connection, task_id: str) -> TaskRow | None:
    row = connection.execute(select(tasks).where(tasks.c.id == task_id)).first()
    return TaskRow(row.queue_id, msgspec.convert(row.arguments, Task)) if row else None


def result(connection: Connection, task_id: str) -> dict[str, Any] | None:
    """None until the task has published something; its error is raised."""
    row = connection.execute(select(tasks.c.result, tasks.c.error).where(tasks.c.id == task_id)).first()
    if row is None:
        raise log.QueueGone
    if row.error:
        raise StopwiseError.from_json(row.error)
    outcome: dict[str, Any] | None = row.result
    return outcome


def publish_part(connection: Connection, task_id: str, result: dict[str, Any]) -> None:
    # A worker that has lost its claim must not overwrite the finished result of another.
    unfinished = func.coalesce(tasks.c.result["partial"].as_boolean(), tasks.c.result.is_(None))
    statement = update(tasks).where(tasks.c.id == task_id, unfinished)
    connection.execute(statement.values(result=result | {"partial": True}))


def publish(connection: Connection, task_id: str, outcome: dict[str, Any] | StopwiseError) -> None:
    values = {"error": outcome.as_json()} if isinstance(outcome, StopwiseError) else {"result": outcome}
    connection.execute(update(tasks).where(tasks.c.id == task_id).values(values))
