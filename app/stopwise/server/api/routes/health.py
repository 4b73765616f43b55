from fastapi import APIRouter, Request, Response

from stopwise.contract.base import Reply
from stopwise.server.api.access import caller_of, runtime_of
from stopwise.server.service import metrics
from stopwise.server.service.status import Health

router = APIRouter(tags=["health"])


class Alive(Reply):
    ok: bool = True


class Ready(Alive):
    worker_alive: bool


@router.get("/healthz")
async def get_health() -> Alive:
    """The process is running. Needs no token."""
    return Alive()


@router.get("/readyz")
def get_readiness(request: Request) -> Ready:
    """200 if answers can be stored, which takes the database but no worker or broker. Needs no token."""
    return Ready(worker_alive=Health.of(runtime_of(request).app).alive)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    """For Prometheus. Needs a viewer's or an admin's token, since it names queues."""
    text = metrics.exposition(runtime_of(request).sessions, caller_of(request, "viewer").queue)
    return Response(text, media_type="text/plain; version=0.0.4")
