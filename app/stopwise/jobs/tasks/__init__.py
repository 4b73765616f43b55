"""Answers to requests that need a model. A task's kind names the module whose `run` gives its result."""

from importlib import import_module
from typing import Any

from sqlalchemy import select, update

from stopwise.errors import StopwiseError
from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda
from stopwise.store.agenda import Claim
from stopwise.store.site import Site
from stopwise.store.tables import tasks


def perform(benches: Workbenches, claim: Claim) -> None:
    with benches.site.database.read() as connection:
        task = connection.execute(select(tasks).where(tasks.c.id == claim.subject)).first()
    if not task:
        return _publish(benches.site, claim, result=None)
    run = import_module(f"{__name__}.{task.kind}").run
    return _publish(benches.site, claim, result=run(benches.get(task.queue_id), task.id, **task.arguments))


def give_up(site: Site, claim: Claim, error: StopwiseError) -> None:
    _publish(site, claim, error=error.as_json())


def _publish(site: Site, claim: Claim, **values: Any) -> None:
    with site.database.write() as connection:
        connection.execute(update(tasks).where(tasks.c.id == claim.subject).values(values))
        agenda.finish(connection, claim)
