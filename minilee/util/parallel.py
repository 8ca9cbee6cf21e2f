"""Independent fits on all cores. The kernels release the GIL, so threads are enough."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")

_worker = threading.local()


class _Stopped(BaseException):
    """Ends a worker's fit. No `except Exception` should catch it."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint(done: float = 0.0) -> None:
    """A long job calls this now and then, and ends here once nobody waits for its result."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise _Stopped


def run_all(
    jobs: Sequence[Callable[[], Result]],
    n_jobs: int | None,
    progress: Callable[[float], None] | None = None,
) -> list[Result]:
    """The jobs' results, in order. `progress` hears the share that is done.

    The calling thread only waits, so it takes Ctrl-C at once, even while a kernel compiles.
    """
    stop = threading.Event()
    pool = ThreadPoolExecutor(n_jobs or cores(), initializer=lambda: setattr(_worker, "stop", stop))
    try:
        futures = [pool.submit(job) for job in jobs]
        waiting = set(futures)
        while waiting:
            finished, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
            checkpoint()
            for future in finished:
                future.result()  # the first error ends them all
            if progress:
                progress(1 - len(waiting) / len(jobs))
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
