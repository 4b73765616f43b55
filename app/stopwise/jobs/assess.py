"""Bring the stop rule up to date with the log, and publish what it says."""

from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda, log
from stopwise.store.agenda import Claim


def assess(benches: Workbenches, claim: Claim) -> None:
    bench = benches.get(claim.subject)
    assessment = bench.assessor.assess(bench.ledger)
    with bench.site.database.write() as connection:
        log.publish(connection, bench.id, assessment)
        log.remember(connection, bench.id, assessment)
        agenda.finish(connection, claim, bench.rest)
