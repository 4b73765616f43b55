from fastapi import APIRouter

from stopwise.api.access import Managed
from stopwise.contract.handovers import Handover
from stopwise.contract.labelling import Query
from stopwise.service import handovers

router = APIRouter(prefix="/v1/queues/{queue}", tags=["labelling"])


@router.post("/handovers")
def hand_over(desk: Managed, handover: Handover) -> Query:
    """Lease an item that was handed out to another name, so that the right person gets the credit."""
    return handovers.hand_over(desk, handover)
