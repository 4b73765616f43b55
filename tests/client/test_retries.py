"""The client behind a real proxy that loses replies."""

import socket
import socketserver
import threading
from contextlib import suppress

import httpx
import pytest

import stopwise
from stopwise.errors import Unavailable
from tests.helpers import as_csv, blobs, unique_name


@pytest.fixture
def lossy(server):
    """Its URL. Each request reaches the server, but every other reply is cut off."""
    replies = []

    class Relay(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n")).replace(b"keep-alive", b"close")
            length = head.lower().partition(b"content-length: ")[2].partition(b"\r")[0]
            with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as upstream:
                upstream.sendall(head + b"\r\n" + self.rfile.read(int(length or 0)))
                replies.append(reply := upstream.makefile("rb").read())
            self.wfile.write(reply[: len(reply) * 2 // 3] if len(replies) % 2 else reply)

    with socketserver.TCPServer(("127.0.0.1", 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def test_every_call_happens_once(server, client, lossy, tmp_path):
    patient, name, (features, truth) = stopwise.Client(lossy, server.token), unique_name(), blobs()
    (tmp_path / "items.csv").write_bytes(as_csv(features))
    assert patient.upload(name, tmp_path / "items.csv").items == 300
    queue = patient.create_queue(name, classes=["a", "b"], stopping="never", budget=4, learner="adaboost")
    for query in queue.queries("me"):
        query.answer(truth[int(query.item.id)])
    assert [event.kind for event in queue.log()].count("answered") == 4
    direct = client.queue(name).export(tmp_path / "direct.csv")
    assert queue.export(tmp_path / "retried.csv").read_bytes() == direct.read_bytes()
    queue.delete()
    assert name not in [status.name for status in client.queues()]


def test_a_token_is_never_made_twice(server, client, lossy):
    with suppress(Unavailable):
        stopwise.Client(lossy, server.token).create_token("viewer", name := unique_name())
    assert [token.name for token in client.tokens()].count(name) == 1


def test_a_service_that_is_not_there_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(Unavailable, match=f"No reply from {url}"):
            stopwise.Client(url, "token", retry_seconds=0.2).queues()
