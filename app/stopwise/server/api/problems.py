"""Every error leaves as an RFC 9457 problem document."""

import errno
import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from stopwise import errors
from stopwise.contract.base import Problem, describe
from stopwise.server.store import database
from stopwise.server.store.blobs import BlobsUnreachable

MEDIA_TYPE = "application/problem+json"
logger = logging.getLogger(__name__)

_STATUSES: dict[type[Exception], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in {
        "4XX": "Refused, and nothing changed. `code` is stable, and `detail` says what to do.",
        "503": "The database, the disk or a worker is not available. It is safe to send the request again.",
    }.items()
}


def respond(error: Exception) -> Response:
    headers: dict[str, str] = {}
    match error:
        case HTTPException(__cause__=errors.StopwiseError() | OSError() as refusal):
            return respond(refusal)
        case errors.StopwiseError(code=code, detail=detail):
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        case RequestValidationError():
            status, code, detail = 422, "invalid_request", describe(error.errors())
        case HTTPException(status_code=status):
            code, headers = HTTPStatus(status).name.lower(), dict(error.headers or {})
            detail = f"{error.detail.rstrip('.')}. /docs lists the routes and what they take."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            status, code, detail = 503, "disk_full", "The disk is full. Free some space and send this again."
        case BlobsUnreachable():
            logger.warning("%s", error)
            status, code, detail = 503, "blobs_unavailable", "The file store failed. Send this again later."
        case FileNotFoundError():
            logger.warning("A stored file is missing: %s", error)
            status, code = 503, "blob_missing"
            detail = "A stored file is missing. If this lasts, check STOPWISE_DATA_DIR and STOPWISE_BLOB_URL."
        case database.Refused():
            logger.warning("The database refused a write: %s", database.cause(error))
            status, code = 409, "changed_meanwhile"
            detail = "Another request changed or deleted what this one needs. Send it again."
        case _ if isinstance(error, database.FAILURES):
            logger.warning("The database failed: %s", database.cause(error))
            status, code = 503, "database_unavailable"
            detail = "The database is unreachable or its disk is full. It is safe to send this again."
        case _:
            status, code, detail = 500, "internal_error", "Stopwise failed. Its log has the cause."
    problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=_printable(detail))
    return Response(problem.model_dump_json(), status, headers | _HEADERS.get(status, {}), MEDIA_TYPE)


def _printable(text: str) -> str:
    # A detail may quote input that is not valid Unicode.
    return text.encode(errors="replace").decode()


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        response = respond(error)
        # The server logs what reaches the last handler, but an OSError has a handler of its own.
        if response.status_code == 500 and isinstance(error, OSError):
            logger.error("A request failed", exc_info=error)
        return response

    expected = (errors.StopwiseError, RequestValidationError, HTTPException, OSError)
    for kind in (*expected, *database.FAILURES, database.Refused, Exception):
        app.add_exception_handler(kind, handle)
