"""Telling the user, on standard error, that a long wait is normal."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..core.jit import COMPILES
from .parallel import checkpoint, run_all


class Progress:
    """Call it with the share done. It stays silent for the first `quiet` seconds."""

    def __init__(self, what: str, quiet: float = 0.0) -> None:
        self.what, self.quiet = what, quiet
        self.started: float | None = None
        self.shown = -1
        # A terminal or a notebook can rewrite a line; a log gets one line for each tenth.
        self.in_place = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in sys.modules
        )

    def __call__(self, done: float) -> None:
        if self.started is None:
            self.started = time.monotonic()  # compiling is over, and does not count
        percent = int(100 * done) if self.in_place else int(10 * done) * 10
        if percent > self.shown and time.monotonic() - self.started >= self.quiet:
            self.shown, line = percent, f"{self.what}: {percent}%"
            end = "" if self.in_place and percent < 100 else "\n"
            print("\r" * self.in_place + line, end=end, file=sys.stderr, flush=True)

    def finish(self) -> None:
        if self.shown >= 0:
            self(1.0)


class Work:
    """Rounds of jobs in threads, behind one bar. Each job is handed a function to report to."""

    def __init__(self, bar: Progress | None, n_jobs: int) -> None:
        self.bar, self.n_jobs, self.done = bar, n_jobs, 0.0

    def run(self, jobs: Sequence[Callable[..., Any]], share: float = 1.0) -> list[Any]:
        """`share` is this round's, of the work that is left."""
        start, parts = self.done, [0.0] * len(jobs)
        self.done += (1 - start) * min(share, 1)

        def show(_: float = 0.0) -> None:
            if self.bar and any(parts):
                self.bar(min(start + (self.done - start) * sum(parts) / len(parts), 0.99))

        def report(i: int, done: float) -> None:
            checkpoint()
            parts[i] = done
            if len(jobs) == 1:
                show()

        ready = [partial(job, partial(report, i)) for i, job in enumerate(jobs)]
        return [ready[0]()] if len(jobs) == 1 else run_all(ready, self.n_jobs, show) if jobs else []

    def finish(self) -> None:
        if self.bar:
            self.bar.finish()


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so if a kernel has to be compiled; loading one from the cache is quick and silent."""
    if not COMPILES:
        yield
        return
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said and started.data["dispatcher"].__module__ == "minilee.fused.kernel":
                self.said = True
                notice = "minilee: compiling a kernel, for this first run only"
                print(notice, file=sys.stderr, flush=True)

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
