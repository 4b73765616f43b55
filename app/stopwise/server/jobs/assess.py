"""Bring the stop rule up to date with the log, and publish what it says."""

from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.store import job_queue, log
from stopwise.server.store.job_queue import Claim


def assess(contexts: TrainingContexts, claim: Claim) -> None:
    context = contexts.get(claim.subject)
    assessment = context.engine.assess(context.state)
    with context.app.database.write() as connection:
        log.publish(connection, context.id, assessment)
        log.remember(connection, context.id, assessment)
        job_queue.finish(connection, claim, context.rest)
