"""Independent fits on all cores. The kernels release the GIL, so threads are enough."""

import ctypes
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")
Watch = Callable[[float], None]


class _Stopped(BaseException):
    """Ends a worker's fit. No `except Exception` should catch it."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _openblas() -> tuple[Any, Any] | None:
    """The functions that read and set its number of threads, if NumPy's BLAS has them."""
    try:
        library = ctypes.CDLL(sys.modules["numpy.linalg._umath_linalg"].__file__)
    except (KeyError, OSError):
        return None
    for form in ("scipy_openblas_{}64_", "openblas_{}64_", "openblas_{}"):
        names = [form.format(f"{verb}_num_threads") for verb in ("get", "set")]
        if all(hasattr(library, name) for name in names):
            return getattr(library, names[0]), getattr(library, names[1])
    return None


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """OpenBLAS's idle threads spin after each product, on the cores that the other fits need."""
    get_threads, set_threads = _openblas() or (lambda: 1, lambda count: None)
    before = get_threads()
    set_threads(1)
    try:
        yield
    finally:
        set_threads(before)


@_one_blas_thread()
def run_all(
    jobs: Sequence[Callable[[Watch], Result]], n_jobs: int | None, progress: Watch | None = None
) -> list[Result]:
    """The jobs' results, in order. Each job must call its argument now and then.

    The calling thread only waits, so it takes Ctrl-C at once, even while a kernel compiles.
    """
    waiting, stop = iter(list(enumerate(jobs))), threading.Event()
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()

    def watch(done: float) -> None:
        if stop.is_set():
            raise _Stopped

    def work() -> None:
        for i, job in waiting:
            try:
                watch(0)
                finished.put((i, job(watch), None))
            except BaseException as error:
                finished.put((i, None, error))
                return

    results: dict[int, Result] = {}
    try:
        for _ in range(min(n_jobs or cores(), len(jobs))):
            threading.Thread(target=work, daemon=True).start()
        while len(results) < len(jobs):
            try:
                i, results[i], error = finished.get(timeout=0.2)
            except queue.Empty:
                continue
            if error:
                raise error
            if progress:
                progress(len(results) / len(jobs))
    finally:
        stop.set()
    return [results[i] for i in range(len(jobs))]
