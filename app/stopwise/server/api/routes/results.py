from base64 import b64decode
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from stopwise.contract.queues import Source
from stopwise.contract.results import Explanation, ExportFormat, Predictions
from stopwise.errors import InvalidInput
from stopwise.server.api.access import ViewerQueue, runtime_of
from stopwise.server.api.downloads import GIVES_EXPORT, GIVES_MODEL, attachment, output
from stopwise.server.api.uploads import LaterFile
from stopwise.server.store.tasks import Explain, Export, Model, Predict

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])

_CATCH_UP_SECONDS = 10


@router.get("/export", **GIVES_EXPORT)
async def export_labels(
    request: Request,
    session: ViewerQueue,
    format: ExportFormat = "jsonl",
    columns: bool = False,
    source: Source | None = None,
    escape: bool = True,
    probabilities: bool = False,
    answers: bool = False,
) -> Response:
    """A row per item, in file order: `id`, `label`, `source` (human, imported or model), `confidence`.

    `annotator` names whoever gave the label. With `answers`, there is a row for every answer instead.
    A queue that has unnameable answers adds `unnameable`. The data set's identifiers follow, or with
    `columns` all its columns. `source` keeps only those rows. Without `escape`, CSV cells that a spreadsheet
    would run get no apostrophe. `probabilities` adds each class's: as an object in JSON Lines, and else
    in a column `probability_CLASS`.
    """
    if answers and (columns or source or probabilities):
        raise InvalidInput("invalid_request", "answers goes with neither columns, source nor probabilities.")
    task = Export(format, columns, source=source, escape=escape, probabilities=probabilities, answers=answers)
    return await attachment(request, session, task, session.name)


@router.get("/model", **GIVES_MODEL)
async def download_model(request: Request, session: ViewerQueue) -> Response:
    """The model of every label so far, for `stopwise.load_model` and `stopwise predict`."""
    # The card should quote an estimate that has seen the same labels.
    await runtime_of(request).fresh(session, _CATCH_UP_SECONDS)
    return await attachment(request, session, Model(), session.name)


@router.post("/predict", response_model=Predictions)
async def predict(
    request: Request, session: ViewerQueue, form: LaterFile, probabilities: bool = False
) -> Response:
    """Predictions for a file in the data set's form, in file order, from a model of every label so far."""
    task = Predict(form.filename, form.options, probabilities=probabilities)
    parts = await output(request, session, task, form.file.file)
    return StreamingResponse(parts, media_type="application/json")


@router.get("/explanation", response_model=Explanation, responses={200: {"content": {"image/png": {}}}})
async def explain(
    request: Request, session: ViewerQueue, item: str, format: Literal["json", "png"] = "json"
) -> Explanation | Response:
    """Why the model gives an image its class. Needs `features=classic`, and AdaBoost or LPBoost."""
    runtime = runtime_of(request)
    found = Explanation(**await runtime.ask_worker(session, Explain(await runtime.run(session.find, item))))
    return Response(b64decode(found.png), media_type="image/png") if format == "png" else found
