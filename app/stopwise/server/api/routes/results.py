from base64 import b64decode
from collections.abc import AsyncIterator
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from stopwise.contract.results import Explanation, ExportFormat, Predictions
from stopwise.server.api.access import ViewerQueue, runtime_of
from stopwise.server.api.uploads import LaterFile
from stopwise.server.service import status, tasks
from stopwise.server.service.session import QueueSession

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])

_CATCH_UP_SECONDS = 10
_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def _gives(*media_types: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media_types}}}}


@router.get("/export", **_gives(*_MEDIA_TYPES.values()))
async def export_labels(
    request: Request, session: ViewerQueue, format: ExportFormat = "jsonl", columns: bool = False
) -> Response:
    """A row per item, in file order: `id`, `label`, `source` (human, imported or model), `confidence`.

    A queue that has unnameable answers adds `unnameable`. With `columns`, the data set's own columns follow.
    """
    parts = await _output(request, session, "export", format=format, columns=columns)
    return _attachment(parts, _MEDIA_TYPES[format], f"{session.name}.{format}")


@router.get("/model", **_gives("application/zip"))
async def download_model(request: Request, session: ViewerQueue) -> Response:
    """The model of every label so far, for `stopwise.load_model` and `stopwise predict`."""
    runtime = runtime_of(request)
    # The card should quote an estimate that has seen the same labels.
    await runtime.poll(
        lambda: session.read(lambda dispatcher: dispatcher.is_fresh or None), _CATCH_UP_SECONDS
    )
    error = (await runtime.run(status.of, session)).expected_error.model_dump()
    parts = await _output(request, session, "model", queue=session.name, expected_error=error)
    return _attachment(parts, "application/zip", f"{session.name}.zip")


@router.post("/predict", response_model=Predictions)
async def predict(request: Request, session: ViewerQueue, form: LaterFile) -> Response:
    """Predictions for a file in the data set's form, in file order, from a model of every label so far."""
    parts = await _output(
        request, session, "predict", file=form.file.file, filename=form.filename, options=form.options
    )
    return StreamingResponse(parts, media_type="application/json")


@router.get("/explanation", response_model=Explanation, responses={200: {"content": {"image/png": {}}}})
async def explain(
    request: Request, session: ViewerQueue, item: str, format: Literal["json", "png"] = "json"
) -> Explanation | Response:
    """Why the model gives an image its class. Needs `features=classic`, and AdaBoost or LPBoost."""
    runtime = runtime_of(request)
    found = Explanation(
        **await runtime.ask_worker(session, "explain", item=await runtime.run(session.find, item))
    )
    return Response(b64decode(found.png), media_type="image/png") if format == "png" else found


def _attachment(parts: AsyncIterator[bytes], media_type: str, filename: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"', "Cache-Control": "no-store"}
    return StreamingResponse(parts, media_type=media_type, headers=headers)


async def _output(
    request: Request, session: QueueSession, kind: str, file: Any = None, **arguments: Any
) -> AsyncIterator[bytes]:
    """A task's bytes as its worker writes them. An error before the first is raised here."""
    runtime = runtime_of(request)
    download = tasks.Download(session.app, await runtime.run(tasks.submit, session, kind, arguments, file))

    async def next_part() -> bytes:
        while (part := await runtime.poll(download.read, 60)) is None:
            pass
        return part

    async def parts(part: bytes) -> AsyncIterator[bytes]:
        while part:
            yield part
            part = await next_part()

    return parts(await next_part())
