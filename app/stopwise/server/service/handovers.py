"""Moving a lease to another name."""

import time
from datetime import UTC, datetime

from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import Query
from stopwise.errors import Conflict
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Leased
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession


def hand_over(session: QueueSession, request: Handover) -> Query:
    item = session.find(request.item)

    def command(dispatcher: Dispatcher) -> Query:
        state, now = dispatcher.state, time.time()
        live = {held: lease.annotator for held, lease in state.leases.items() if lease.expires_at > now}
        if item not in state.pending:
            raise Conflict("not_held", "This item has not been handed out, or has its answer already.")
        if live.get(item, request.to) not in (request.holder, request.to):
            raise Conflict("held_by_another", "Another annotator holds this item now.")
        if state.spec.budget is not None and item not in live and state.paid + len(live) >= state.spec.budget:
            raise Conflict("over_budget", f"The budget of {state.spec.budget} labels is used up. Raise it.")
        expires_at = now + state.spec.lease_seconds
        dispatcher.record(Leased(now - request.held_for, item, request.to, expires_at))
        return Query(
            item=show(session, item),
            revision=state.revision(item),
            expires_at=datetime.fromtimestamp(expires_at, UTC),
            lag=dispatcher.lag,
        )

    return session.write(command)
