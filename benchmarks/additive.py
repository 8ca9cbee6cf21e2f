"""The additive model's time and memory beside a default LEE fit, and the time of `importance`.

    python benchmarks/additive.py [million] [importance] [--rows 1000000]

Times are CPU seconds on one core. Each fit of the large table has a process of its own.
"""

import argparse
import warnings

import numpy as np
from measuring import (
    best_of,
    cpu_timed,
    in_new_process,
    peak_gigabytes,
    pin_to_one_core,
    print_header,
    print_row,
)

from minilee import AdditiveClassifier, AdditiveRegressor, LEERegressor


def table(n, sizes):
    rng = np.random.default_rng(0)
    X = rng.integers(sizes, size=(n, len(sizes)), dtype=np.int32)
    return X, rng.normal(
        sum(rng.normal(size=k)[codes] for k, codes in zip(sizes, X.T, strict=True))
    )


def one_fit(name, n):
    """Print the seconds and the peak memory, bounds included."""
    options = {"categorical": [0, 1, 2]}
    lee = LEERegressor(verbose=False, random_state=0, **options)
    models = {
        "Additive": AdditiveRegressor(**options),
        "Additive, two classes": AdditiveClassifier(**options),
        "LEE": lee,
    }
    for size, categories in [(300, [30, 10, 5]), (n, [n // 10, 1000, 20])]:  # first, load kernels
        X, y = table(size, categories)
        seconds, _ = cpu_timed(models[name].fit, X, y > 0 if "classes" in name else y)
    print(seconds, peak_gigabytes())


def million(n):
    print_header(f"{n:,} rows; {n // 10:,}, 1,000 and 20 categories", "Time", "Peak memory")
    for name in ("Additive", "Additive, two classes", "LEE"):
        printed = in_new_process(f"import additive; additive.one_fit({name!r}, {n})")
        seconds, gigabytes = map(float, printed.split())
        print_row(name, f"{seconds:.1f} s", f"{gigabytes:.2f} GB")


def importance():
    def on_columns(m):
        X, y = table(20_000, [50] * m)
        model = LEERegressor(categorical=range(m), epochs=1, verbose=False).fit(X, y)
        return lambda: model.importance(X, y)

    seconds = best_of({m: on_columns(m) for m in (10, 100)}, repeats=3)
    print_header("importance, 10 label columns", "100 columns", "Ratio")
    print_row(f"{seconds[10]:.2f} s", f"{seconds[100]:.2f} s", f"{seconds[100] / seconds[10]:.0f}×")


if __name__ == "__main__":
    pin_to_one_core()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["million", "importance"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # one epoch beats no constant
    if "million" in given.parts:
        million(given.rows)
    if "importance" in given.parts:
        importance()
