import time
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from stopwise.contract.certificates import Audit, AuditList, AuditRequest, Certificate, CertificateList
from stopwise.contract.queues import Source
from stopwise.contract.results import ExportFormat
from stopwise.queues import commands
from stopwise.server.api.access import AdminQueue, ViewerQueue, runtime_of
from stopwise.server.api.downloads import GIVES_EXPORT, GIVES_MODEL, attachment
from stopwise.server.service import guarantees
from stopwise.server.store import tasks

router = APIRouter(prefix="/v1/queues/{queue}", tags=["guarantees"])

Confidence = Annotated[float, Query(ge=0.5, le=0.999999)]
Number = Annotated[int, Path(ge=1)]
_CATCH_UP_SECONDS = 10


@router.get("/certificate")
async def get_certificate(request: Request, session: ViewerQueue) -> Certificate:
    """The guarantee on the export of a queue that has stopped as `certified`."""
    # After a correction, a worker may be about to give a new one.
    await runtime_of(request).fresh(session, _CATCH_UP_SECONDS)
    return guarantees.standing_certificate(await runtime_of(request).run(guarantees.certificates, session))


@router.get("/certificates")
def list_certificates(session: ViewerQueue) -> CertificateList:
    """Every certificate that the queue has given, oldest first, superseded ones too."""
    return CertificateList(certificates=guarantees.certificates(session))


@router.get("/certificates/{number}")
def get_numbered_certificate(session: ViewerQueue, number: Number) -> Certificate:
    return guarantees.numbered(guarantees.certificates(session), number)


@router.get("/certificates/{number}/export", **GIVES_EXPORT)
async def export_certified_labels(
    request: Request,
    session: ViewerQueue,
    number: Number,
    format: ExportFormat = "jsonl",
    columns: bool = False,
    source: Source | None = None,
    escape: bool = True,
    probabilities: bool = False,
) -> Response:
    """The labels that the certificate is about, as they were then."""
    await runtime_of(request).run(get_numbered_certificate, session, number)
    task = tasks.Export(format, columns, number, source, escape, probabilities=probabilities)
    return await attachment(request, session, task, f"{session.name}-certificate-{number}")


@router.get("/certificates/{number}/model", **GIVES_MODEL)
async def download_certified_model(request: Request, session: ViewerQueue, number: Number) -> Response:
    """The model that gave the certificate's labels."""
    await runtime_of(request).run(get_numbered_certificate, session, number)
    return await attachment(
        request, session, tasks.Model(certificate=number), f"{session.name}-certificate-{number}"
    )


@router.post("/audit")
async def start_audit(
    request: Request, session: AdminQueue, audit: AuditRequest, confidence: Confidence = 0.95
) -> Audit:
    """Test the present model on so many random rows, which `next` then hands out.

    Their labels are paid for, and raise the budget if it has no room. They do not train the model unless
    other labels change it, which supersedes the audit.
    """
    started = await runtime_of(request).ask_worker(session, tasks.StartAudit(audit.labels, audit.name))
    return await get_numbered_audit(request, session, started["number"], confidence)


@router.get("/audit")
async def get_audit(request: Request, session: ViewerQueue, confidence: Confidence = 0.95) -> Audit:
    """The present model's audit: its progress and, once it is complete, the interval for the error."""
    return guarantees.standing_audit((await list_audits(request, session, confidence)).audits)


@router.delete("/audit", status_code=204)
def cancel_audit(session: AdminQueue) -> None:
    """Give up an unfinished audit. The answers so far are kept, and train the model."""
    session.write(lambda dispatcher: commands.cancel_audit(dispatcher, time.time()))


@router.get("/audits")
async def list_audits(request: Request, session: ViewerQueue, confidence: Confidence = 0.95) -> AuditList:
    """Every audit, oldest first, superseded and cancelled ones too."""
    return AuditList(**await runtime_of(request).ask_worker(session, tasks.Audits(confidence)))


@router.get("/audits/{number}")
async def get_numbered_audit(
    request: Request, session: ViewerQueue, number: Number, confidence: Confidence = 0.95
) -> Audit:
    return guarantees.numbered((await list_audits(request, session, confidence)).audits, number)


@router.get("/audits/{number}/model", **GIVES_MODEL)
async def download_audited_model(request: Request, session: ViewerQueue, number: Number) -> Response:
    """The model that the audit tested, with the result on its card."""
    await get_numbered_audit(request, session, number)
    return await attachment(request, session, tasks.Model(audit=number), f"{session.name}-audit-{number}")
