"""Real `stopwise serve` processes, for tests and benchmarks."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

TOKEN = "test-token"


@dataclass
class Server:
    url: str
    data_dir: Path
    process: subprocess.Popen
    token: str = TOKEN

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)

    def worker_pid(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return next((int(pid) for task in tasks for pid in task.read_text().split()), None)


def environment(**settings):
    """This process's environment, with only the given Stopwise settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STOPWISE_")}
    return inherited | {f"STOPWISE_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def serving(data_dir, *arguments, port=0, **settings):
    command = [
        sys.executable,
        "-m",
        "stopwise",
        "serve",
        "--port",
        str(port),
        "--data-dir",
        data_dir,
        *arguments,
    ]
    env = environment(**{"token": TOKEN} | settings)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://[^\s,]+", process.stdout.readline())
            assert url, "The server did not start"
            yield Server(url[0], Path(data_dir), process)
        finally:
            process.terminate()
