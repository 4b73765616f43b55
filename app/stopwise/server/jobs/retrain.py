"""Train on every label, and publish the items to ask about next."""

import time

from stopwise.goals.dataset.steps import next_step
from stopwise.queues.events import AuditSnapshot, Measured
from stopwise.server.jobs.context import TrainingContext, TrainingContexts
from stopwise.server.store import job_queue, log
from stopwise.server.store.job_queue import Claim


def retrain(contexts: TrainingContexts, claim: Claim) -> None:
    context = contexts.get(claim.subject)
    training = context.train()
    plan = next_step(context.state, context.pool, training, context.sampler, time.time())
    if isinstance(plan, AuditSnapshot):
        return _freeze(context, claim, plan)
    signals = context.gauge(training) if context.gauge else {}

    with context.app.database.write() as connection:
        log.publish(connection, context.id, plan)
        # Planning again for the same labels must not count as another model.
        if signals and context.measured != plan.changes:
            context.measured = plan.changes
            plain = {name: float(value) for name, value in signals.items()}
            log.append(connection, context.id, [Measured(time.time(), plan.trained_on, plain)])
            job_queue.request(connection, ["assess"], context.id)
        job_queue.finish(connection, claim, context.rest)
    if signals:
        context.app.wake("assess")
    return None


def _freeze(context: TrainingContext, claim: Claim, frozen: AuditSnapshot) -> None:
    edition = context.state.edition
    with context.app.database.write() as connection:
        log.advance(connection, context.id)
        log.catch_up(connection, context.id, context.state)
        # Answers that came meanwhile do no harm, but other classes or items would.
        if context.state.edition == edition:
            log.append(connection, context.id, [frozen])
        job_queue.request(connection, ["retrain", "assess"], context.id)
        job_queue.finish(connection, claim)
    context.app.wake("retrain")
    context.app.wake("assess")
