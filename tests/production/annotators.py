"""Annotators who answer at once and retry until they get a reply, on bare sockets that cost little CPU."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from tests.servers import TOKEN


class Annotators:
    """Everyone who labels one queue, with a record of what the service told them."""

    def __init__(self, urls, queue, token=TOKEN):
        self.ports = [urlsplit(url).port for url in urls]
        self.queue, self.token = queue, token
        self.allowed = 0
        """Annotators pause once this many answers have been sent."""
        self.sent = 0
        self.acknowledged = []
        """(item, annotator, label)."""
        self.seconds = []
        """From each answer to the next item, with any retries and waits."""
        self.shown = defaultdict(set)
        self.retries = Counter()
        self.is_done = False

    async def label(self, answers, annotators=1):
        """Send so many more answers, and give their times."""
        before = len(self.seconds)
        self.allowed, self.is_done = self.sent + answers, True
        await self.work(annotators)
        return self.seconds[before:]

    async def work(self, annotators):
        async with asyncio.TaskGroup() as group:
            for number in range(annotators):
                group.create_task(self._annotate(f"a{number}", number))

    async def _annotate(self, name, number):
        line = _Line(self, self.ports[number % len(self.ports)])
        try:
            query = await self._query(line, name, None)
            while self.sent < self.allowed or not self.is_done:
                if self.sent >= self.allowed:
                    await asyncio.sleep(0.02)
                    continue
                self.sent += 1
                item, started = query["item"]["id"], time.perf_counter()
                label = self.queue.truth[int(item)]
                answer = {"annotator": name, "item": item, "revision": query["revision"], "label": label}
                receipt = await line.post("answers", answer)
                self.acknowledged.append((item, name, label))
                query = await self._query(line, name, receipt["next"])
                self.seconds.append(time.perf_counter() - started)
        finally:
            line.close()

    async def _query(self, line, name, reply):
        deadline = time.monotonic() + 300
        while not reply or reply["kind"] == "wait":
            assert time.monotonic() < deadline, reply
            reply = await line.post("next", {"annotator": name})
        assert reply["kind"] == "query", reply
        self.shown[reply["item"]["id"]].add(name)
        return reply


class _Line:
    """One kept-alive connection, which moves to any API process when it breaks."""

    def __init__(self, annotators, port):
        self.annotators, self.port, self.streams = annotators, port, None

    async def post(self, route, body):
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            try:
                status, reply = await self._exchange(route, msgspec.json.encode(body))
            except (OSError, asyncio.IncompleteReadError):
                status = "no reply"
                self.close()
                self.port = random.choice(self.annotators.ports)
            if status in (200, 201):
                return msgspec.json.decode(reply)
            assert status in (503, "no reply"), (status, reply)
            self.annotators.retries[status] += 1
            await asyncio.sleep(0.25)
        raise TimeoutError("The service did not come back")

    async def _exchange(self, route, body):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        head = (
            f"POST {self.annotators.queue.path}/{route}?wait=10 HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {self.annotators.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(head.encode() + body)
        reply = await reader.readuntil(b"\r\n\r\n")
        length = reply.lower().partition(b"content-length:")[2].partition(b"\r")[0]
        return int(reply[9:12]), await reader.readexactly(int(length))

    def close(self):
        if self.streams:
            with suppress(OSError):
                self.streams[1].close()
        self.streams = None
