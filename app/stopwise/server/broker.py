"""The Celery app, with a queue for each kind of job. A message says only that work of its kind is due."""

import logging
import os
import ssl
import threading
import time
from queue import SimpleQueue
from typing import Any

from celery import Celery
from pydantic import SecretStr

from stopwise.server.store.job_queue import JobKind

TASK = "stopwise.drain"
_PAUSE_SECONDS = 0.002
logger = logging.getLogger(__name__)


def queue_of(kind: JobKind) -> str:
    return f"stopwise.{kind}"


def celery_app(url: SecretStr) -> Any:
    # Celery lets these override any setting, and here they can only be another program's.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("stopwise", broker=url.get_secret_value(), set_as_current=False, fixups=[])
    if url.get_secret_value().startswith("rediss:"):
        # Kombu would accept any certificate. Options in the URL replace these, and redis-py then verifies.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_timeout": 2,
            "socket_connect_timeout": 2,
            "priority_steps": [0],
            # The sweep repairs a lost message, so Redis need not track which are unacknowledged.
            "ack_emulation": False,
        },
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


class Waker:
    """Sends from a thread of its own, so that a caller never waits, even on a frozen broker."""

    def __init__(self, app: Any) -> None:
        self._app = app
        self._unsent: set[JobKind] = set()
        self._order: SimpleQueue[JobKind] = SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    def __call__(self, kind: JobKind) -> None:
        if kind not in self._unsent:
            self._unsent.add(kind)
            self._order.put(kind)

    def _run(self) -> None:
        was_working = True
        while True:
            connection = self._app.connection_for_write()
            try:
                connection.ensure_connection(max_retries=0)
                producer = self._app.amqp.Producer(connection)
                if not was_working:
                    logger.info("The broker is back")
                was_working = True
                while True:
                    self._send(producer, self._order.get())
            except Exception as error:
                if was_working:
                    logger.warning("The broker failed; workers find jobs by their sweep meanwhile: %s", error)
                was_working = False
            connection.collect()
            time.sleep(1)

    def _send(self, producer: Any, kind: JobKind) -> None:
        self._unsent.discard(kind)
        # One waiting message is enough, so Redis stays small while workers are busy or gone.
        if not producer.channel.queue_declare(queue_of(kind)).message_count:
            self._app.send_task(TASK, [kind], queue=queue_of(kind), producer=producer)
        if self._order.empty():
            time.sleep(_PAUSE_SECONDS)
