"""Runs the API, with its own worker where there is no broker."""

import ipaddress
import logging
import socket

import uvicorn

from stopwise.api.app import create_app
from stopwise.errors import Unavailable
from stopwise.service import demo as sample
from stopwise.service.tokens import admin_token
from stopwise.settings import Settings
from stopwise.store.migrate import migrate
from stopwise.store.site import Site
from stopwise_workers.supervisor import Supervisor


def serve(settings: Settings, host: str, port: int, *, demo: bool) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    supervisor = Supervisor(settings)
    site = Site.open(settings, supervisor.wake)
    migrate(site.database)
    supervisor.start()

    name = f"[{address}]" if ":" in address else address
    is_local = ipaddress.ip_address(address).is_loopback
    app = create_app(site, loopback_host=name if is_local else None)
    if demo:
        sample.add(site)
    url = f"http://{'localhost' if ipaddress.ip_address(address).is_unspecified else name}:{port}"
    print(f"Stopwise is at {url}, with its API reference at {url}/docs")
    if not settings.token:
        print(f"Sign in: {url}/#token={admin_token(settings)}")
    print(end="", flush=True)

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
        server_header=False,
    )
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Bound first of all, so that a port in use is reported before anything is started."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2_048)
    except OSError as error:
        raise Unavailable("cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}.") from None
