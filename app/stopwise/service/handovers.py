"""Moving a lease to another name."""

import time
from datetime import UTC, datetime

from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import Query
from stopwise.core.board import Board
from stopwise.core.events import Leased
from stopwise.errors import Conflict
from stopwise.service.desk import Desk
from stopwise.service.labelling import show


def hand_over(desk: Desk, request: Handover) -> Query:
    item = desk.find(request.item)

    def command(board: Board) -> Query:
        ledger, now = board.ledger, time.time()
        live = {held: lease.annotator for held, lease in ledger.leases.items() if lease.expires_at > now}
        if item not in ledger.pending:
            raise Conflict("not_held", "This item has not been handed out, or has its answer already.")
        if live.get(item, request.to) not in (request.holder, request.to):
            raise Conflict("held_by_another", "Another annotator holds this item now.")
        if (
            ledger.spec.budget is not None
            and item not in live
            and ledger.paid + len(live) >= ledger.spec.budget
        ):
            raise Conflict("over_budget", f"The budget of {ledger.spec.budget} labels is used up. Raise it.")
        expires_at = now + ledger.spec.lease_seconds
        board.record(Leased(now - request.held_for, item, request.to, expires_at))
        return Query(
            item=show(desk, item),
            revision=ledger.revision(item),
            expires_at=datetime.fromtimestamp(expires_at, UTC),
            lag=board.lag,
        )

    return desk.write(command)
