"""Runs the API in one process or several, with its own worker where there is no broker."""

import gc
import ipaddress
import socket
import sys
import threading
from functools import partial

import uvicorn

from stopwise.errors import Unavailable
from stopwise.server import logs
from stopwise.server.api.app import create_api
from stopwise.server.api.etags import ETags
from stopwise.server.api.request_log import RequestLog
from stopwise.server.service import demo as sample
from stopwise.server.service.tokens import admin_token, token_file
from stopwise.server.settings import Settings
from stopwise.server.startup import start
from stopwise.server.store.context import AppContext, Wake, plain_failures
from stopwise.server.supervisor import Supervisor, wake_through, wakes


def serve(settings: Settings, host: str, port: int, *, demo: bool, processes: int = 1) -> None:
    listener = _listen(host, port)
    with Supervisor(settings) as worker, Supervisor(settings) as siblings:
        app = start(settings, _waker(settings, worker.pipe))
        with plain_failures():
            is_new = not token_file(settings).exists()
            token = admin_token(settings)
        if not settings.broker_url:
            worker.start("stopwise_workers.embedded")
        for _ in range(processes - 1):
            shared = (listener.fileno(), worker.pipe)
            siblings.start(__name__, *shared, files=shared)
        server = _server(app, listener)
        if demo and settings.broker_url:
            # It takes a worker, and none may be running yet.
            threading.Thread(target=sample.add, args=[app], daemon=True).start()
        elif demo:
            sample.add(app)

        address, port = listener.getsockname()[:2]
        name = "localhost" if ipaddress.ip_address(address).is_unspecified else _in_url(address)
        url = f"http://{name}:{port}"
        print(f"Stopwise is at {url}, with its API reference at {url}/docs")
        # Redirected output is kept, and read by others. It gets the token only when nobody can know it yet.
        if not settings.token and (is_new or sys.stdout.isatty()):
            print(f"Sign in: {url}/#token={token}")
        elif not settings.token:
            print(f"Sign in with the token in {token_file(settings).resolve()}")
        print(end="", flush=True)
        server.run([listener])


def _serve_as_sibling(listener_file: int, worker_pipe: int) -> None:
    settings, listener = Settings.load(), socket.socket(fileno=listener_file)
    logs.configure(settings)
    server = _server(AppContext.open(settings, _waker(settings, worker_pipe)), listener)

    def end_with_parent() -> None:
        list(wakes())
        server.should_exit = True

    threading.Thread(target=end_with_parent, daemon=True).start()
    server.run([listener])


def _server(app: AppContext, listener: socket.socket) -> uvicorn.Server:
    address = listener.getsockname()[0]
    api = create_api(
        app, loopback_host=_in_url(address) if ipaddress.ip_address(address).is_loopback else None
    )
    config = uvicorn.Config(
        RequestLog(ETags(api), everything=app.settings.log_requests),
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
        server_header=False,
    )
    gc.freeze()  # Otherwise each full collection walks all that was imported, while requests wait.
    return uvicorn.Server(config)


def _waker(settings: Settings, worker_pipe: int) -> Wake:
    if not settings.broker_url:
        return partial(wake_through, worker_pipe)
    from stopwise.server.broker import Waker, celery_app

    return Waker(celery_app(settings.broker_url))


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address


def _listen(host: str, port: int) -> socket.socket:
    """Bound first of all, so that a port in use is reported before anything is started."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2_048)
    except OSError as error:
        raise Unavailable("cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}.") from None


if __name__ == "__main__":
    _serve_as_sibling(*map(int, sys.argv[1:]))
