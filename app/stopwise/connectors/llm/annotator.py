"""Takes items from a queue, asks the model about them, and brings its answers back."""

import hashlib
import json
import logging
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from weakref import WeakValueDictionary

from stopwise.client import Client, Queue
from stopwise.connectors.llm.completion import Usage, verdict
from stopwise.connectors.llm.endpoint import Closed, Endpoint, ItemRefused
from stopwise.connectors.llm.journal import Journal, Reply
from stopwise.connectors.llm.question import Json, question
from stopwise.contract.labelling import Item, Query, Wait
from stopwise.contract.queues import Stop
from stopwise.errors import Conflict, InvalidInput, Unavailable

logger = logging.getLogger(__name__)
MOST_SKIPS_IN_A_ROW = 20
_REPORT_SECONDS = 30


def register(client: Client, queue: Queue, name: str, price: float | None) -> None:
    """List `name` as a machine. Only an admin can; with another token the service checks that it is one."""
    if client.me().role != "admin":
        if price is not None:
            raise InvalidInput("bad_option", "Only an admin's token can set --price.")
        return
    listed = queue.status().settings.annotators.get(name)
    if listed.kind == "person" if listed else any(each.name == name for each in queue.annotators()):
        raise Conflict("not_a_machine", f"{name!r} is a person in this queue. Choose another --annotator.")
    entry = {"kind": "machine"} | ({} if price is None else {"price": price})
    if queue.change(annotators={name: entry}).settings.annotators[name].price is None:
        logger.warning("The queue takes an answer of %s to cost as much as a person's. Set --price.", name)


class Annotator:
    def __init__(
        self, queue: Queue, name: str, endpoint: Endpoint, journal: Journal, limit: int | None = None
    ) -> None:
        self.counts = Counter(answers=0, skips=0)
        self._queue = queue
        self._name = name
        self._endpoint = endpoint
        self._journal = journal
        self._limit = limit
        self._requests = self._skips_in_a_row = 0
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._ending = threading.Event()
        self._last_wait = ""

    def run(self, concurrency: int) -> Stop | None:
        """Until the queue stops, or else the limit is reached. Replies under way are always waited for."""
        with ThreadPoolExecutor(concurrency) as threads:
            # The service refuses slots from 1 up to anyone but a machine.
            slots = [threads.submit(self._work, slot) for slot in range(1, concurrency + 1)]
            try:
                while wait(slots, _REPORT_SECONDS, FIRST_EXCEPTION).not_done:
                    if any(slot.done() and slot.exception() for slot in slots):
                        break
                    logger.info("%(answers)d answers and %(skips)d skips so far.", self.counts)
            finally:
                self._ending.set()
                self._endpoint.close()
        stops = [slot.result() for slot in slots]
        self._queue.release(annotator=self._name)
        return stops[0] if all(stops) else None

    def _work(self, slot: int) -> Stop | None:
        with suppress(Closed):
            while not self._ending.is_set():
                match reply := self._queue.next(self._name, slot=slot, wait=1):
                    case Query():
                        self._label(reply, slot)
                    case Stop() if reply.reason != "paused":
                        return reply
                    case _:
                        if self._last_wait != reply.detail:
                            self._last_wait = reply.detail
                            logger.info("Waiting: %s", reply.detail)
                        self._ending.wait(reply.retry_after if isinstance(reply, Wait) else 1)
        return None

    def _label(self, query: Query, slot: int) -> None:
        item = query.item
        try:
            reply, why = self._reply(item), "The reply names no class"
        except ItemRefused as refusal:
            reply, why = Reply(None, None, 0, 0), str(refusal)
        try:
            if reply.label is None:
                logger.warning("Item %r is skipped. %s.", item.id, why)
                self._queue.skip(item.id, self._name, slot=slot)
            else:
                self._queue.answer(
                    item.id, query.revision, reply.label, self._name, confidence=reply.confidence, slot=slot
                )
        except Conflict as conflict:
            logger.warning("The reply on item %r is kept for later: %s", item.id, conflict)
            time.sleep(1)
            return
        with self._lock:
            self.counts["skips" if reply.label is None else "answers"] += 1
            self._skips_in_a_row = self._skips_in_a_row + 1 if reply.label is None else 0
            if self._skips_in_a_row >= MOST_SKIPS_IN_A_ROW:
                detail = f"{MOST_SKIPS_IN_A_ROW} items in a row got no class, so no more are paid for. {why}."
                raise Unavailable("llm_no_answers", detail)

    def _reply(self, item: Item) -> Reply:
        settings = self._queue.status().settings
        if len(settings.classes) < 2:
            raise InvalidInput("too_few_classes", "A model needs two classes to choose from. Add them first.")
        asked = question(settings, item, self._queue.picture)
        key = hashlib.sha256(json.dumps([self._endpoint.fields, asked], sort_keys=True).encode()).hexdigest()
        with self._lock:
            asking = self._asking.setdefault(key, threading.Lock())
        with asking:
            if not (reply := self._journal.get(key)):
                self._journal.add(key, reply := self._buy(asked, settings.classes))
        return reply

    def _buy(self, asked: Json, classes: list[str]) -> Reply:
        with self._lock:
            if self._requests == self._limit:
                self._ending.set()
                raise Closed
            self._requests += 1
        completion = self._endpoint.complete(asked)
        usage = completion.usage or Usage()
        return Reply(*verdict(completion.choices[0], classes), usage.prompt_tokens, usage.completion_tokens)
