from typing import Literal

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import FileResponse, StreamingResponse

from stopwise.api.access import Watched, runtime_of
from stopwise.contract.results import Predictions
from stopwise.service import export

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])

_FORMATS = {"jsonl": (export.jsonl, "application/x-ndjson"), "csv": (export.comma_separated, "text/csv")}


@router.get(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in _FORMATS.values()}}},
)
async def export_labels(
    request: Request, desk: Watched, format: Literal["jsonl", "csv"] = "jsonl"
) -> Response:
    """A row per item, in file order: `id`, `label`, `source` (human, imported or model), `confidence`."""
    labelled = await runtime_of(request).ask_worker(desk, "label_pool")
    write, media_type = _FORMATS[format]
    headers = {"Content-Disposition": f'attachment; filename="{desk.name}.{format}"'}
    return StreamingResponse(write(desk, labelled), media_type=media_type, headers=headers)


@router.post("/predict", response_model=Predictions)
async def predict(request: Request, desk: Watched, file: UploadFile) -> Response:
    """Predictions for a file in the data set's form, in file order, from a model of every label so far."""
    runtime = runtime_of(request)
    filename = "".join(filter(str.isprintable, file.filename or ""))[-200:]
    outcome = await runtime.ask_worker(desk, "predict", file.file, filename=filename)
    return FileResponse(
        await runtime.run(desk.site.blobs.path, outcome["reply"]), media_type="application/json"
    )
