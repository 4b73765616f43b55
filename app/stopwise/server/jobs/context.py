"""What a worker keeps of a queue between jobs. It only saves time: any worker can take any job."""

import gc
import time
from dataclasses import replace

from stopwise.consensus.weigher import Weigher
from stopwise.core.engine import Engine
from stopwise.core.learning import Training
from stopwise.features.dataset import Encoder
from stopwise.features.text.encoding import text_features
from stopwise.goals import goal_of
from stopwise.queues.events import Event
from stopwise.queues.versions import SETUP, Inputs
from stopwise.server.jobs.confusions import Confusions
from stopwise.server.store import job_queue, log, queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Connection
from stopwise.server.store.replica import Replica

_MOST = 128
_MOST_CELLS = 100_000_000
_REST_PER_LABEL = 0.0004
"""Under half of what the quickest answer takes, so a rest cannot use up the lag that a queue allows."""
LONGEST_REST = 0.03
_LOOK_SECONDS = 2


class TrainingContext:
    def __init__(self, app: AppContext, queue_id: str) -> None:
        self.app = app
        self.id = queue_id
        with app.database.read() as connection:
            self._replica = Replica(connection, app.blobs, queue_id)
        self.state = self._replica.state
        self._open_pool()

    def catch_up(self) -> None:
        with self.app.database.read() as connection:
            self._replica.catch_up(connection)
        if self._replica.manifest is not self.manifest:
            self._open_pool()
        if len(self.pool.duplicates) > self.state.known.size:
            self.catch_up()  # Items were added between the reads of the log and of the manifest.

    @property
    def rest(self) -> float:
        """Seconds between two runs of a job, so that a burst of answers is not slowed by a job for each."""
        return min(self.state.max_lag * _REST_PER_LABEL, LONGEST_REST)

    def train(self) -> Training:
        return self.engine.train(self.state)

    def weigh(self) -> None:
        """Log the consensus, if answers have come since the last. Answers that come meanwhile do no harm."""
        is_logged = False
        while self.state.needs_weighing and not is_logged:
            weighed = self._weigher.weigh(self.state, time.time())
            with self.app.database.write() as connection:
                is_logged = self.append_if_current(connection, weighed, SETUP)
            self.app.wake_queue_jobs()
            self.catch_up()

    def append_if_current(self, connection: Connection, event: Event, inputs: Inputs) -> bool:
        """Log what was made from the state, unless one of its inputs has changed meanwhile."""
        seen = self.state.head
        log.advance(connection, self.id)
        self._replica.catch_up(connection)
        if self.state.versions.outdated(seen, inputs):
            return False
        log.append(connection, self.id, [event])
        job_queue.request(connection, job_queue.QUEUE_JOBS, self.id)
        return True

    def _open_pool(self) -> None:
        self.manifest = self._replica.manifest
        self.encoder = Encoder(self.manifest.recipe, self.app.blobs.arrays(self.manifest.encoder))
        pool = self.manifest.open_pool(self.app.blobs)
        self.pool = replace(pool, features=replace(pool.features, of_texts=text_features(self.encoder)))
        self.engine = Engine(self.pool, self.state.spec, goal_of(self.state.spec))
        self._weigher = Weigher(self.engine)
        self.confusions = Confusions(self.engine)


class TrainingContexts:
    """The queues that one kind of job has used most recently."""

    def __init__(self, app: AppContext) -> None:
        self.app = app
        self._kept: dict[str, TrainingContext] = {}
        self._looked_at = 0.0

    def get(self, queue_id: str) -> TrainingContext:
        """Caught up with the log."""
        context = self._kept.pop(queue_id, None)
        if not context:
            context = TrainingContext(self.app, queue_id)
            while len(self._kept) >= _MOST or self._cells() > _MOST_CELLS:
                del self._kept[next(iter(self._kept))]
        self._kept[queue_id] = context
        context.catch_up()
        return context

    def forget_deleted(self) -> None:
        """The disk gets a deleted file's space back only when no process has it mapped."""
        if not self._kept or time.monotonic() < self._looked_at + _LOOK_SECONDS:
            return
        self._looked_at = time.monotonic()
        with self.app.database.read() as connection:
            deleted = self._kept.keys() - queues.ids(connection)
        for queue_id in deleted:
            del self._kept[queue_id]
        if deleted:
            gc.collect()  # Methods refer to themselves, and an idle process would never collect them.

    def clear(self) -> None:
        self._kept.clear()

    def _cells(self) -> int:
        return sum(context.pool.features.matrix.size for context in self._kept.values())
