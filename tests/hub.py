"""A stand-in for the model hub, on a loopback port."""

import hashlib
import json
import threading
import time
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.features.test_models import REFERENCE

MODEL, FIRST, SECOND = "some/model", "1" * 40, "2" * 40


def files_of(name):
    with zipfile.ZipFile(REFERENCE) as archive:
        paths = [path for path in archive.namelist() if path.startswith(f"small/{name}/") and path[-1] != "/"]
        return {path.split("/", 2)[2]: archive.read(path) for path in paths}


@contextmanager
def mock_hub():
    """While `flowing` is clear, the first commit's weights stall half way. They start after `latency`."""
    hub = SimpleNamespace(main=FIRST, commits={FIRST: files_of("dense")}, sent=[], flowing=threading.Event())
    hub.flowing.set()
    hub.latency = 0

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, _, _, route, revision, *rest = self.path.partition("?")[0].split("/")
            if route != "resolve":
                listed = [{"rfilename": name} for name in hub.commits[rest[-1]]]
                commit, body = rest[-1], json.dumps({"id": MODEL, "siblings": listed}).encode()
            else:
                commit = hub.main if revision == "main" else revision
                body = hub.commits[commit]["/".join(rest)]
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            hub.sent.append(self.path)
            is_weights = self.path.endswith(f"{FIRST}/model.safetensors")
            time.sleep(hub.latency if is_weights else 0)
            self.wfile.write(body[: len(body) // 2])
            assert not is_weights or hub.flowing.wait(60)
            self.wfile.write(body[len(body) // 2 :])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            hub.flowing.set()
            server.shutdown()
