"""Files that a worker writes while they are being sent."""

from collections.abc import AsyncIterator
from typing import IO, Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from stopwise.server.api.access import runtime_of
from stopwise.server.service import tasks
from stopwise.server.service.session import QueueSession
from stopwise.server.store.tasks import Export, Model, Task

_EXPORTS = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_ZIP = "application/zip"


def _gives(*media_types: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media_types}}}}


GIVES_EXPORT, GIVES_MODEL = _gives(*_EXPORTS.values()), _gives(_ZIP)


async def attachment(request: Request, session: QueueSession, task: Export | Model, stem: str) -> Response:
    ending, media_type = (task.format, _EXPORTS[task.format]) if isinstance(task, Export) else ("zip", _ZIP)
    headers = {"Content-Disposition": f'attachment; filename="{stem}.{ending}"', "Cache-Control": "no-store"}
    return StreamingResponse(await output(request, session, task), media_type=media_type, headers=headers)


async def output(
    request: Request, session: QueueSession, task: Task, file: IO[bytes] | None = None
) -> AsyncIterator[bytes]:
    """A task's bytes as its worker writes them. An error before the first is raised here."""
    runtime = runtime_of(request)
    download = tasks.Download(session.app, await runtime.run(tasks.submit, session, task, file))

    async def next_part() -> bytes:
        while (part := await runtime.poll(download.read, 60)) is None:
            pass
        return part

    async def parts(part: bytes) -> AsyncIterator[bytes]:
        while part:
            yield part
            part = await next_part()

    return parts(await next_part())
