"""Real `stopwise` processes, for tests and benchmarks."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.stores import Daemon, children

TOKEN = "test-token"
STOPWISE = [sys.executable, "-m", "stopwise"]


@dataclass
class Server:
    url: str
    data_dir: Path
    process: subprocess.Popen
    token: str = TOKEN

    def client(self, token=None):
        return client(self.url, token or self.token)

    def worker_pid(self):
        return next(iter(children(self.process.pid)), None)


def client(url, token=TOKEN):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=180, trust_env=False)


def environment(**settings):
    """This process's environment, with only the given Stopwise settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STOPWISE_")}
    return inherited | {f"STOPWISE_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def serving(data_dir, *arguments, port=0, stderr=None, **settings):
    command = [*STOPWISE, "serve", "--port", str(port), "--data-dir", data_dir, *arguments]
    env = environment(**{"token": TOKEN} | settings)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            url = re.search(r"http://[^\s,]+", process.stdout.readline())
            assert url, "The server did not start"
            yield Server(url[0], Path(data_dir), process)
        finally:
            process.terminate()


class _Workers(Daemon):
    def is_ready(self):
        """Until it has children, it would exit if the database went away."""
        return bool(children(self.process.pid))


def working(data_dir, *arguments, stderr=None, **settings):
    """`stopwise worker`, as a context manager."""
    command = [*STOPWISE, "worker", "--data-dir", data_dir, *arguments]
    return _Workers(command, env=environment(**settings), stderr=stderr)


def run(*arguments, **settings):
    """A command that ends by itself."""
    command = [*STOPWISE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment(**settings), timeout=180)
