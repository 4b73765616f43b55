"""Runs independent jobs on every core."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context, parent_process
from multiprocessing.reduction import ForkingPickler
from threading import Thread
from types import ModuleType
from typing import TypeVar

from threadpoolctl import threadpool_limits

Job = TypeVar("Job")
Result = TypeVar("Result")
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """Results in the order of the jobs. Work that another process cannot import runs in threads."""
    with threadpool_limits(1):
        if workers == 1:
            yield from map(work, jobs)
            return
        # A process that has run Numba or OpenMP cannot safely fork.
        executor: Executor = (
            ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
            if _is_importable(work)
            else ThreadPoolExecutor(workers)
        )
        waiting: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                with _main_hidden():
                    waiting.append(executor.submit(work, job))
                # Jobs hold data, so only a few are made ahead.
                if len(waiting) > 8 * workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            executor.shutdown(cancel_futures=True)


def _start_worker() -> None:
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))  # For libraries that load later.
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _is_importable(work: object) -> bool:
    try:
        return b"__main__" not in bytes(ForkingPickler.dumps(work))
    except Exception:
        return False


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A new process would otherwise run the caller's script again, unless it has a `__main__` guard."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
