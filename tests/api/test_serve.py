"""`stopwise serve` as a process: its token, its worker and its restarts."""

import os
import re
import signal
import stat
import subprocess
import sys

import httpx

from tests.helpers import Queue, as_csv, blobs, ok, problem, upload
from tests.servers import environment, serving


def test_first_start_makes_a_private_token_and_a_demo(tmp_path):
    with serving(tmp_path, "--demo", token="") as server:
        token = server.process.stdout.readline().strip().partition("#token=")[2]
        assert server.url.startswith("http://127.0.0.1:")
        assert (tmp_path / "token").read_text().strip() == token
        assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
        problem(httpx.get(f"{server.url}/v1/queues"), 401, "no_token")
        problem(server.client("guess").get("/v1/queues"), 401, "bad_token")
        assert httpx.get(f"{server.url}/healthz").is_success
        assert httpx.get(f"{server.url}/readyz").is_success
        reply = ok(server.client(token).post("/v1/queues/demo/next?wait=120", json={"annotator": "a1"}))
        assert reply["kind"] == "query"


def test_labels_survive_the_death_of_the_worker_and_of_the_server(tmp_path):
    features, truth = blobs()
    with serving(tmp_path) as server:
        http = server.client()
        queue = Queue(http, upload(http, as_csv(features)), truth, max_lag=0, stopping="never")
        queue.label(5)
        os.kill(server.worker_pid(), signal.SIGKILL)
        _, held = queue.label(5)
        server.process.kill()
    with serving(tmp_path) as server:
        queue.http = server.client()
        assert queue.status()["labels"] == 10
        assert queue.next()["item"] == held["item"]
        assert len(queue.label(5)[0]) == 5


def test_a_failed_job_shows_until_it_works(tmp_path):
    features, truth = blobs()
    with serving(tmp_path) as server:
        http = server.client()
        dataset = upload(http, as_csv(features))
        matrix = next(p for p in tmp_path.glob("blobs/*/*") if b"'<f4'" in p.read_bytes()[:100])
        hidden = matrix.rename(tmp_path / "hidden")
        queue = Queue(http, dataset, truth)
        while (reply := queue.next(wait=0.1))["reason"] != "job_failed":
            assert reply["kind"] == "wait"
        assert "FileNotFoundError" in queue.status(wait=0)["workers"]["error"]
        hidden.rename(matrix)
        assert queue.next()["kind"] == "query"
        assert queue.status()["workers"] == {"alive": True, "error": None}


def test_a_port_in_use_is_one_line(server, tmp_path):
    port = server.url.rpartition(":")[2]
    command = [sys.executable, "-m", "stopwise", "serve", "--port", port, "--data-dir", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert result.returncode == 1
    assert re.fullmatch(rf"Error: Cannot listen on 127.0.0.1:{port}: .*\n", result.stderr)


def test_the_reference_page_needs_no_other_host(http):
    assets = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)
    assert len(assets) >= 2
    assert all(asset.startswith("/") and http.get(asset).is_success for asset in assets)
