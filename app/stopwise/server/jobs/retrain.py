"""Train on every label, and publish the items to ask about next."""

import time

from msgspec.structs import replace

from stopwise.core.row_labels import count_sources
from stopwise.queues import versions
from stopwise.queues.events import AuditSnapshot, Certified
from stopwise.queues.results import Plan
from stopwise.server.jobs.context import TrainingContext, TrainingContexts
from stopwise.server.store import job_queue, log
from stopwise.server.store.job_queue import Claim


def retrain(contexts: TrainingContexts, claim: Claim) -> None:
    context = contexts.get(claim.subject)
    context.weigh()
    step = context.engine.next_step(context.state, time.time())
    if isinstance(step, Plan):
        _publish(context, claim, step)
    else:
        _log(context, claim, step)


def _publish(context: TrainingContext, claim: Claim, plan: Plan) -> None:
    plan = replace(plan, sources=count_sources(context.state))
    measured = context.engine.measure(context.state, time.time())
    if context.state.spec.goal.kind != "find":
        plan = replace(plan, confusion=context.confusions.current(context.state, plan, measured))
    with context.app.database.write() as connection:
        log.publish(connection, context.id, plan)
        if measured:
            log.append(connection, context.id, [measured])
            job_queue.request(connection, ["assess"], context.id)
        job_queue.finish(connection, claim, context.rest)
    if measured:
        context.app.wake("assess")


def _log(context: TrainingContext, claim: Claim, event: AuditSnapshot | Certified) -> None:
    """The job then runs again."""
    inputs = versions.PLAN
    if isinstance(event, AuditSnapshot):
        from stopwise.server.jobs.models import keep_model

        # Answers that come meanwhile do a snapshot no harm.
        event, inputs = replace(event, model=keep_model(context)), versions.SETUP
    with context.app.database.write() as connection:
        context.append_if_current(connection, event, inputs)
        job_queue.finish(connection, claim)
    context.app.wake_queue_jobs()
