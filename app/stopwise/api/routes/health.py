from fastapi import APIRouter, Request

from stopwise.api.access import runtime_of
from stopwise.contract.base import Reply
from stopwise.service.status import Health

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
    return Ready(worker_alive=Health.of(runtime_of(request).site).alive)
