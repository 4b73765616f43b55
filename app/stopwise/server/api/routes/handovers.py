from fastapi import APIRouter

from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import Query
from stopwise.server.api.access import AdminQueue
from stopwise.server.service import handovers

router = APIRouter(prefix="/v1/queues/{queue}", tags=["labelling"])


@router.post("/handovers")
def hand_over(session: AdminQueue, handover: Handover) -> Query:
    """Lease an item that was handed out to another name, so that the right person gets the credit."""
    return handovers.hand_over(session, handover)
