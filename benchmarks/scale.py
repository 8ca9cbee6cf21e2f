"""Memory, growth with the rows, start-up, and the use of several cores.

python benchmarks/scale.py [memory] [start] [cores]
"""

import sys
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np
from measuring import in_new_process, peak_gigabytes, print_header, print_row, take_turns, timed

import minilee
from minilee.core import train
from minilee.methods.lee import network
from minilee.util.parallel import cores

LARGE = (1_000_000, 10_000, 200)  # categories


def table(n, sizes):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.permutation(n) % k for k in sizes])
    return X, sum(rng.normal(size=k)[X[:, j]] for j, k in enumerate(sizes)) + rng.normal(size=n)


def second_epoch(X, y):
    """The default model, and the seconds of its second epoch: the first also sets things up."""
    model, moments = minilee.LEERegressor(epochs=2, verbose=False), {}
    noting = partial(train, progress=lambda done: moments.update({done: time.perf_counter()}))
    with mock.patch.object(network, "train", lambda *a, progress, **k: noting(*a, **k)):
        model.fit(X, y)
    return model, moments[1] - moments[0.5]


def lee():
    X, y = table(10**7, LARGE)
    predict = timed(second_epoch(X, y)[0].predict, X)[0]
    peak, tables = peak_gigabytes(), (table(10**6, LARGE), (X, y))
    print(*np.median([[second_epoch(*t)[1] for t in tables] for _ in range(5)], 0), predict, peak)


def classic(name, n):
    """For the growth, both sizes make ten sweeps: how many a table needs depends on the table."""
    X, y = table(n, (n // 20, 1000, 20))
    model = getattr(minilee, name)()
    model.fit_transform(X[:999] % 9, y[:999])  # loads any compiled code
    seconds, sweeps = timed(model.fit_transform, X, y)[0], getattr(model, "n_iter_", 0)
    if sweeps:
        model.set_params(max_iter=10, tol=1e-300)
    fixed = take_turns({name: partial(model.fit_transform, X, y)})[name]
    print(seconds, sweeps, fixed, peak_gigabytes())


def measure(call):
    """Each in a process of its own, so that the peak memory is its own."""
    printed = in_new_process(f"import scale; scale.{call}", PYTHONWARNINGS="ignore")
    return [float(word) for word in printed.split()]


def memory_and_growth():
    print_header(
        "Method", "Rows", "Categories", "Peak memory", "Time", "Against a tenth of the rows"
    )
    small, epoch, predict, peak = measure("lee()")
    took = f"{epoch:.1f} s an epoch, {predict:.0f} s to predict"
    print_row(
        "LEERegressor", "10,000,000", "1,000,000", f"{peak:.2f} GB", took, f"{epoch / small:.1f}×"
    )
    for name in ("MORALS", "HOMALS", "TargetEncoder", "CatBoostEncoder", "HashingEncoder"):
        small, large = (measure(f"classic({name!r}, {n})") for n in (10**5, 10**6))
        seconds, sweeps, fixed, peak = large
        took = f"{seconds:.1f} s" + f", {sweeps:.0f} sweeps" * (sweeps > 0)
        print_row(name, "1,000,000", "50,000", f"{peak:.2f} GB", took, f"{fixed / small[2]:.1f}×")


def start_up():
    first = "import minilee as m; X = [['a'], ['b']] * 9; m.LEERegressor(verbose=False)"
    first += ".fit(X, [0, 1] * 9).predict(X)"
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (timed(partial(in_new_process, first, NUMBA_CACHE_DIR=cache))[0] for _ in "12")
    print(f"\nA first fit and predict: {cold:.1f} s with compilation, {warm:.1f} s from the cache")
    names = ("minilee", "numba")
    seconds = take_turns({name: partial(in_new_process, f"import {name}") for name in names}, 15)
    print(f"import minilee: {seconds['minilee'] / seconds['numba']:.2f}× import numba")


def several_cores():
    from minilee.commands.study.paper import reproduce

    X, y = minilee.datasets.hotel_rates()
    models = {n: minilee.LEERegressor(n_jobs=n, verbose=False, random_state=0) for n in (1, None)}
    one, every = take_turns({n: partial(m.fit, X, y) for n, m in models.items()}, 3).values()
    same = "the same" if np.array_equal(*(m.predict(X) for m in models.values())) else "DIFFERENT"
    print(f"A default fit on the hotel table: {every:.1f} s, {one / every:.1f}× as fast, {same}")

    hotel = partial(minilee.compare, *minilee.datasets.hotel_rates())
    for name, job in (("reproduce", reproduce), ("compare on the hotel table", hotel)):
        (one, alone), (every, together) = (
            timed(partial(job, n_jobs=jobs, verbose=False)) for jobs in (1, None)
        )
        same = "the same" if alone.results == together.results else "DIFFERENT"
        print(
            f"{name}: {every:.0f} s on {cores()} cores, {one / every:.1f}× as fast, {same} results"
        )


if __name__ == "__main__":
    parts = {"memory": memory_and_growth, "start": start_up, "cores": several_cores}
    for part in sys.argv[1:] or parts:
        parts[part]()
