"""The client's time over raw HTTP, and, with --studio, an upload beside Label Studio's.

uv run python -m benchmarks.client DATA [--studio]
"""

import gzip
import json
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import stopwise
from tests.connectors.studio import running_studio
from tests.helpers import blobs, ok
from tests.servers import serving

CALLS = 500
ROWS = 20_000
UPLOADS = 3


def timed(call, *arguments, clock=time.perf_counter):
    started = clock()
    call(*arguments)
    return clock() - started


def overhead(server, client):
    """Each way repeats the same answer, so the service does the same work for all and trains nothing."""
    client.upload("small", blobs()[0])
    queue = client.create_queue("small", classes=["a", "b"], stopping="never")
    item = next(queue.queries("me")).item.id
    queue.answer(item, 0, "a", "me")
    queue.status(wait=600)
    path, body = (
        "/v1/queues/small/answers?wait=20",
        {"annotator": "me", "item": item, "revision": 0, "label": "a"},
    )
    headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
    http, bare = server.client(), HTTPConnection(client.url.host, client.url.port)

    def standard_library():
        bare.request("POST", path, json.dumps(body), headers)
        assert json.load(bare.getresponse())["next"]["kind"] == "query"

    ways = {
        "http.client": standard_library,
        "httpx": lambda: ok(http.post(path, json=body)),
        "stopwise.Client": lambda: queue.answer(item, 0, "a", "me", next=True),
    }
    for what, clock in {"elapsed": time.perf_counter, "of the caller's processor": time.process_time}.items():
        rounds = [[timed(call, clock=clock) for call in ways.values()] for _ in range(CALLS)]
        for name, seconds in zip(ways, zip(*rounds, strict=True), strict=True):
            print(f"{name:16} {median(seconds) * 1e3:.2f} ms {what}")


def uploads(client, path, classes, folder):
    """From the start of the upload until the first item is in an annotator's hands."""

    def in_stopwise(name):
        client.upload(name, path)
        next(client.create_queue(name, classes=classes, gamma=1e-4).queries("me"))

    def in_studio(name):
        choices = "".join(f'<Choice value="{label}"/>' for label in classes)
        column = next(filter(str.isidentifier, path.read_text().partition("\n")[0].split(",")))
        config = (
            f'<View><Text name="t" value="${column}"/><Choices name="c" toName="t">{choices}</Choices></View>'
        )
        project = ok(owner.post("/api/projects/", json={"title": name, "label_config": config}))["id"]
        with path.open("rb") as file:
            assert (
                ok(owner.post(f"/api/projects/{project}/import", files={"file": file}))["task_count"] == ROWS
            )
        ok(owner.get(f"/api/projects/{project}/next"))

    with running_studio(folder / "studio") as studio:
        owner = studio.session()
        for name in (f"upload{number}" for number in range(UPLOADS)):
            print(f"Stopwise {timed(in_stopwise, name):.2f} s, Label Studio {timed(in_studio, name):.2f} s")


def main(data):
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, "data")) as server:
        client = stopwise.Client(server.url, server.token)
        overhead(server, client)
        if "--studio" in sys.argv:
            lines = gzip.decompress((data / "tables" / "letter.csv.gz").read_bytes()).decode().splitlines()
            rows, _, labels = zip(*(line.rpartition(",") for line in lines[: ROWS + 1]), strict=True)
            (path := Path(scratch, "letter.csv")).write_text("\n".join(rows))
            uploads(client, path, sorted(set(labels[1:])), Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
