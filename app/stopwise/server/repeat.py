"""Steps that a process takes in the background, and tries again whatever goes wrong."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stopwise.server.store.database import FAILURES, cause

logger = logging.getLogger(__name__)


def repeat(step: Callable[[], object], seconds: float) -> None:
    def loop() -> None:
        while True:
            with surviving():
                step()
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()


@contextmanager
def surviving() -> Iterator[None]:
    try:
        yield
    except FAILURES as failure:
        logger.warning("The database failed, and will be tried again: %s", cause(failure))
        time.sleep(0.5)
    except Exception:
        logger.exception("A background step failed, and will be tried again")
        time.sleep(0.5)
