"""One answer and the next item, over HTTP, for each server. Each function yields a step to time."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import httpx

from tests.helpers import Queue
from tests.peers import peer_python
from tests.servers import TOKEN


def call(connection, method, path, body=None, content_type="application/json"):
    """Through the standard library's client, which adds the least time of its own."""
    connection.request(method, path, body, {"Content-Type": content_type, "Authorization": f"Bearer {TOKEN}"})
    response = connection.getresponse()
    content = response.read()
    assert response.status < 300, content
    return json.loads(content)


@contextmanager
def listening(command, cwd=None, **environment):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options = {"env": os.environ | environment, "start_new_session": True, "cwd": cwd, **quiet}
    with subprocess.Popen([*command, str(port)], **options) as process:
        try:
            while process.poll() is None and not _answers(port):
                time.sleep(0.1)
            yield port
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # ASReview does not end when asked to.


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def bare(folder):
    with (
        listening([sys.executable, "-m", "benchmarks.loop.bare", folder / "bare.db"]) as port,
        closing(HTTPConnection("127.0.0.1", port)) as connection,
    ):
        yield lambda: call(connection, "POST", "/answers", json.dumps({"item": "17", "label": "a"}).encode())


@contextmanager
def stopwise(server, dataset, truth, start, **spec):
    """A queue that has `start` answers already. Its step gives the lag of the model that served it."""
    with server.client() as http, closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        queue = Queue(http, dataset, truth, **spec | {"stopping": "never"})
        _, query = queue.label(start)

        def step():
            nonlocal query
            item = query["item"]["id"]
            answer = {"annotator": "a1", "item": item, "revision": 0, "label": truth[int(item)]}
            query = call(connection, "POST", f"{queue.path}/answers?wait=60", json.dumps(answer).encode())[
                "next"
            ]
            return query["lag"]

        yield step


@contextmanager
def asreview(folder, features, labels):
    """It takes only text, so each row becomes words that name its values. The file's upload is timed too."""
    command = [peer_python("asreview", "asreview==3.0.8").with_name("asreview"), "lab", "--host", "127.0.0.1"]
    command += ["--no-browser", "--skip-update-check", "--port"]
    texts = (
        " ".join(f"x{at}is{round(value) + 50}" for at, value in enumerate(row)) for row in features.tolist()
    )
    content = "title,abstract\n" + "\n".join(f"row {number},{text}" for number, text in enumerate(texts))
    with (
        listening(command, folder, ASREVIEW_PATH=str(folder / "asreview")) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as http,
    ):
        started = time.perf_counter()
        created = http.post(
            "/api/projects/create", data={"mode": "oracle"}, files={"file": ("a.csv", content)}
        )
        project = f"/api/projects/{created.raise_for_status().json()['id']}"
        http.put(f"{project}/review", data={"status": "review", "trigger_model": "true"}).raise_for_status()
        while not (record := http.get(f"{project}/get_record").json()["result"]):
            time.sleep(0.05)
        ready = time.perf_counter() - started
        connection = HTTPConnection("127.0.0.1", port)

        def step():
            nonlocal record
            item = record["record_id"]
            form = urlencode({"record_id": item, "label": labels[item], "retrain_model": 1})
            connection.close()
            call(connection, "POST", f"{project}/record/{item}", form, "application/x-www-form-urlencoded")
            record = call(connection, "GET", f"{project}/get_record")["result"]

        yield step, content.encode(), ready
