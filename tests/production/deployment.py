"""A whole installation, each part of which can be killed and started again."""

import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext
from tests.servers import STOPWISE, TOKEN, client, environment, working
from tests.stores import Daemon, PostgreSQL, Redis, eventually, free_port

DATABASES = ("sqlite", "postgresql")


class _Api(Daemon):
    def is_ready(self):
        """Its port opens before it has started, so only a reply shows that it has."""
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.port}/healthz"
            return super().is_ready() and httpx.get(url, timeout=60, trust_env=False).is_success
        return False


class Deployment(ExitStack):
    """An API process for each of `brokered`: one that wakes Celery workers if true, else its own worker."""

    def __init__(self, database, brokered):
        super().__init__()
        self.database, self.brokered = database, brokered
        self.postgresql = self.redis = self.worker = None

    def __enter__(self):
        with ExitStack() as parts:
            self.folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
            self.stored, broker = {"data_dir": self.folder}, {}
            if self.database == "postgresql":
                self.postgresql = parts.enter_context(PostgreSQL())
                self.stored["database_url"] = self.postgresql.new_database()
            self.log = parts.enter_context((self.folder / "log").open("a"))
            if any(self.brokered):
                self.redis = parts.enter_context(Redis())
                broker = {"broker_url": self.redis.url}
                self.worker = parts.enter_context(working(**self.stored, **broker, stderr=self.log))
            self.apis = [parts.enter_context(self._api(broker if uses else {})) for uses in self.brokered]
            self.urls = [f"http://127.0.0.1:{api.port}" for api in self.apis]
            self.http = parts.enter_context(client(self.urls[0]))
            eventually(lambda: self.http.get("/readyz").json().get("worker_alive"))
            self.push(parts.pop_all())
        return self

    def __exit__(self, failure, *details):
        if failure:
            print("The service's log ends:", (self.folder / "log").read_text()[-5_000:], sep="\n")
        return super().__exit__(failure, *details)

    def app(self):
        app = AppContext.open(Settings(**self.stored))
        self.callback(app.database.close)
        return app

    def _api(self, broker):
        port, env = free_port(), environment(token=TOKEN, **self.stored, **broker)
        command = [*STOPWISE, "serve", "--port", port]
        return _Api(command, port, env=env, stdout=subprocess.DEVNULL, stderr=self.log)
