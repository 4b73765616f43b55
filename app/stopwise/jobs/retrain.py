"""Train on every label, and publish the items to ask about next."""

import time

from sqlalchemy import update

from stopwise.core import planner
from stopwise.core.events import Measured
from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda, log
from stopwise.store.agenda import Claim
from stopwise.store.tables import queues


def retrain(benches: Workbenches, claim: Claim) -> None:
    bench = benches.get(claim.subject)
    training = bench.train()
    plan = planner.plan(bench.ledger, training, bench.sampler)
    signals = bench.gauge(training) if bench.gauge else {}

    with bench.site.database.write() as connection:
        log.publish(connection, bench.id, plan)
        # Planning again for the same labels must not count as another model.
        first_look = update(queues).where(queues.c.id == bench.id, queues.c.measured != plan.changes)
        if signals and connection.execute(first_look.values(measured=plan.changes)).rowcount:
            plain = {name: float(value) for name, value in signals.items()}
            log.append(connection, bench.id, [Measured(time.time(), plan.trained_on, plain)])
            agenda.request(connection, ["assess"], bench.id)
        agenda.finish(connection, claim)
    if signals:
        bench.site.wake("assess")
