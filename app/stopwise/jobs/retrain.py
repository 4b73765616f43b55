"""Train on every label, and publish the items to ask about next."""

import time

from sqlalchemy import update

from stopwise.certification.steps import next_step
from stopwise.core.events import Frozen, Measured
from stopwise.jobs.workbench import Workbench, Workbenches
from stopwise.store import agenda, log
from stopwise.store.agenda import Claim
from stopwise.store.tables import queues


def retrain(benches: Workbenches, claim: Claim) -> None:
    bench = benches.get(claim.subject)
    training = bench.train()
    plan = next_step(bench.ledger, bench.pool, training, bench.sampler, time.time())
    if isinstance(plan, Frozen):
        return _freeze(bench, claim, plan)
    signals = bench.gauge(training) if bench.gauge else {}

    with bench.site.database.write() as connection:
        log.publish(connection, bench.id, plan)
        # Planning again for the same labels must not count as another model.
        first_look = update(queues).where(queues.c.id == bench.id, queues.c.measured != plan.changes)
        if signals and connection.execute(first_look.values(measured=plan.changes)).rowcount:
            plain = {name: float(value) for name, value in signals.items()}
            log.append(connection, bench.id, [Measured(time.time(), plan.trained_on, plain)])
            agenda.request(connection, ["assess"], bench.id)
        agenda.finish(connection, claim, bench.rest)
    if signals:
        bench.site.wake("assess")
    return None


def _freeze(bench: Workbench, claim: Claim, frozen: Frozen) -> None:
    edition = bench.ledger.edition
    with bench.site.database.write() as connection:
        log.advance(connection, bench.id)
        log.catch_up(connection, bench.id, bench.ledger)
        # Answers that came meanwhile do no harm, but other classes or items would.
        if bench.ledger.edition == edition:
            log.append(connection, bench.id, [frozen])
        agenda.request(connection, ["retrain", "assess"], bench.id)
        agenda.finish(connection, claim)
    bench.site.wake("retrain")
    bench.site.wake("assess")
