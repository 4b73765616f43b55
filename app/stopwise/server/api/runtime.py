"""What an API process shares between requests, and how a request waits without holding a thread."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar

from stopwise.errors import StopwiseError
from stopwise.server.repeat import repeat
from stopwise.server.service import tasks
from stopwise.server.service.session import QueueSession
from stopwise.server.service.sessions import Sessions
from stopwise.server.store.context import AppContext
from stopwise.server.store.tasks import Task

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_PRUNE_SECONDS = 2


class Runtime:
    def __init__(self, app: AppContext) -> None:
        self.app = app
        self.sessions = Sessions(app)
        repeat(self.sessions.prune, _PRUNE_SECONDS)
        self._threads = ThreadPoolExecutor(64)
        self._watches: dict[tuple[str, int], asyncio.Task[object]] = {}

    async def run(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, partial(function, *args, **kwargs)
        )

    async def in_session(
        self, name: str, work: Callable[[QueueSession], Result]
    ) -> tuple[QueueSession, Result]:
        """For the hot path: the queue's name is looked up only if the remembered session refuses."""

        def attempt() -> tuple[QueueSession, Result]:
            session = self.sessions.remembered(name) or self.sessions.get(name)
            try:
                return session, work(session)
            except StopwiseError:
                if (current := self.sessions.get(name)) is session:
                    raise
                return current, work(current)

        return await self.run(attempt)

    async def poll(self, check: Callable[[], Result | None], seconds: float) -> Result | None:
        """The first thing that `check` gives within the time. Looks become rarer as the wait grows."""
        started = time.monotonic()
        while (found := await self.run(check)) is None and (waited := time.monotonic() - started) < seconds:
            await asyncio.sleep(min(max(waited / 16, 0.001), 0.25))
        return found

    async def fresh(self, session: QueueSession, seconds: float) -> None:
        """Wait for the workers to catch up with the queue."""
        await self.poll(lambda: session.read(lambda dispatcher: dispatcher.is_fresh or None), seconds)

    async def next_result(self, session: QueueSession, seen: int, seconds: float) -> None:
        """Wait for a worker's next result, for a second at most. All who wait for it share one poll."""
        key = (session.id, seen)
        if key not in self._watches:
            watch = self._watches[key] = asyncio.create_task(
                self.poll(lambda: session.has_results_after(seen) or None, 1)
            )
            watch.add_done_callback(lambda _: self._watches.pop(key).cancelled() or watch.exception())
        await asyncio.wait([self._watches[key]], timeout=seconds)

    async def ask_worker(self, session: QueueSession, task: Task) -> dict[str, Any]:
        """The result of a task, for as long as it takes while any worker is alive."""
        task_id = await self.run(tasks.submit, session, task)
        return await self.outcome(partial(tasks.result, self.app, task_id))

    async def outcome(self, check: Callable[..., Result | None]) -> Result:
        """Poll without limit. A worker that is just starting has a moment to show itself."""
        found = await self.poll(partial(check, needs_worker=False), 5)
        while found is None:
            found = await self.poll(partial(check, needs_worker=True), 60)
        return found
