from typing import Annotated

from fastapi import APIRouter, Query, Request

from stopwise.contract.certificates import Audit, AuditRequest, Certificate
from stopwise.server.api.access import AdminQueue, ViewerQueue, runtime_of

router = APIRouter(prefix="/v1/queues/{queue}", tags=["guarantees"])

Confidence = Annotated[float, Query(ge=0.5, le=0.999999)]


@router.get("/certificate")
async def get_certificate(request: Request, session: ViewerQueue) -> Certificate:
    """The guarantee on the export of a queue that has stopped as `certified`."""
    return Certificate(**await runtime_of(request).ask_worker(session, "certificate"))


@router.post("/audit")
async def start_audit(
    request: Request, session: AdminQueue, audit: AuditRequest, confidence: Confidence = 0.95
) -> Audit:
    """Test the present model on so many random items, which `next` then hands out.

    Their labels are paid for, but do not train the model unless other labels change it, which ends the audit.
    """
    return Audit(
        **await runtime_of(request).ask_worker(session, "audit", confidence=confidence, labels=audit.labels)
    )


@router.get("/audit")
async def get_audit(request: Request, session: ViewerQueue, confidence: Confidence = 0.95) -> Audit:
    """The audit's progress and, once it is complete, the exact interval for the model's error."""
    return Audit(**await runtime_of(request).ask_worker(session, "audit", confidence=confidence))
