"""A mock of a chat endpoint. real_llm.py checks it against the protocol's own client."""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def token(text, share=1.0, others=None):
    def one(text, share):
        spelt = text if isinstance(text, bytes) else text.encode()
        return {"token": spelt.decode(errors="replace"), "logprob": math.log(share), "bytes": list(spelt)}

    listed = {text: share} | (others or {})
    return one(text, share) | {"top_logprobs": [one(*each) for each in listed.items()]}


def completion(content, tokens=None, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, "refusal": None},
        "logprobs": tokens and {"content": tokens, "refusal": None},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"}
    return 200, {}, head | {"choices": [choice], "usage": usage}


def naming(label, rival="?"):
    """With a probability of 0.8 beside the rival's 0.2."""
    tokens = [token('{"class": "'), token(label, 0.8, {rival: 0.2}), token('"}')]
    return completion(json.dumps({"class": label}), tokens)


def error(status, message, code=None, param=None, headers=None):
    body = {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}
    return status, headers or {}, body


class Chat:
    """Gives the replies in `script`, then what `reply` makes of a request. None drops the connection."""

    def __init__(self):
        self.url, self.script, self.reply = "", [], lambda body: naming("a", "b")
        self.requests, self.times, self.keys = [], [], set()
        self.open = self.most_open = 0
        self.lock = threading.Lock()

    def handle(self, path, key, body):
        with self.lock:
            self.requests.append(body)
            self.times.append(time.monotonic())
            self.keys.add(key)
            self.open += 1
            self.most_open = max(self.most_open, self.open)
            scripted = [self.script.pop(0)] if self.script else []
        try:
            if path != "/v1/chat/completions":
                return error(404, "Invalid URL")
            return scripted[0] if scripted else self.reply(body)
        finally:
            with self.lock:
                self.open -= 1


@contextmanager
def mock_chat():
    chat = Chat()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not (reply := chat.handle(self.path, self.headers["Authorization"], body)):
                return
            content = json.dumps(reply[2]).encode()
            with suppress(ConnectionError):
                self.send_response(reply[0])
                for header in (
                    {"Content-Type": "application/json", "Content-Length": len(content)} | reply[1]
                ).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        chat.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield chat
        finally:
            server.shutdown()
